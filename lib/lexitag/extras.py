"""Which part of the light install, lexitag-skinny, brings each library. `make dist` builds its metadata from this."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lexitag.errors import LexitagError

if TYPE_CHECKING:
    from importlib.metadata import Distribution

EXTRAS = {
    "train": [
        "huggingface-hub",
        "jinja2",
        "openai",
        "openpyxl",
        "platformdirs",
        "pyarrow",
        "safetensors",
        "scikit-learn",
        "scipy",
    ],
    "cluster": ["matplotlib", "pandas", "pymoo"],
    "spark": ["delta-spark", "filelock", "flask", "pyspark", "waitress"],
}
"""Each extra also brings those before it. Every other dependency is needed for tagging."""

_KINDS_THAT_NEED_SCIPY = ("hmm", "contextual-hmm", "kupiec", "utbl", "adapted-hmm")
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "py4j": "pyspark"}


@contextmanager
def naming_extras(needs_spark: bool = False) -> Iterator[None]:
    """Turn the failed import of an optional library into a message that names the extra to install.

    Work that `needs_spark` is told the extra that brings all it needs, whichever library is missed first.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        library = _DISTRIBUTIONS.get(module, module.replace("_", "-"))
        extra = next((name for name, libraries in EXTRAS.items() if library in libraries), None)
        if extra is None:
            raise
        if needs_spark:
            extra = "cluster" if extra != "spark" and find_spec("pyspark") else "spark"
        raise LexitagError(f"this needs {library}, which is not installed. Install lexitag-skinny[{extra}].") from error


def installed_distribution() -> "Distribution":
    """Return the metadata of the whole install or of the light one, whichever this is."""
    from importlib import metadata

    installed = [each for name in ("lexitag", "lexitag-skinny") for each in metadata.distributions(name=name)]
    if not installed:
        raise LexitagError("packaging reads lexitag's list of requirements, so install lexitag with pip first.")
    return installed[0]


def tagging_requirements(kind: str) -> dict[str, str]:
    """By name, those of this lexitag's requirements that a model of this kind needs for tagging."""
    optional = {library for libraries in EXTRAS.values() for library in libraries}
    requirements = {}
    for line in installed_distribution().requires or ():
        name, is_extra = re.split(r"[^\w.-]", line)[0], "extra ==" in line
        if name == "scipy" and kind in _KINDS_THAT_NEED_SCIPY:
            requirements[name] = line.partition(";")[0]
        elif not is_extra and name not in optional:
            requirements[name] = line
    return requirements
