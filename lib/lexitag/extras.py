"""Which part of the light install, lexitag-skinny, brings each library. `make dist` builds its metadata from this."""

from collections.abc import Iterator
from contextlib import contextmanager

from lexitag.errors import LexitagError

EXTRAS = {
    "train": [
        "conllu",
        "huggingface-hub",
        "jinja2",
        "openpyxl",
        "pyarrow",
        "python-crfsuite",
        "safetensors",
        "scikit-learn",
        "scipy",
    ],
    "cluster": ["matplotlib", "pandas", "pymoo"],
    "spark": ["delta-spark", "pyspark"],
}
"""Each extra also brings those before it. Every other dependency is needed for tagging."""

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "pycrfsuite": "python-crfsuite", "py4j": "pyspark"}


@contextmanager
def naming_extras() -> Iterator[None]:
    """Turn the failed import of an optional library into a message that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        library = _DISTRIBUTIONS.get(module, module.replace("_", "-"))
        extra = next((name for name, libraries in EXTRAS.items() if library in libraries), None)
        if extra is None:
            raise
        raise LexitagError(f"this needs {library}, which is not installed. Install lexitag-skinny[{extra}].") from error
