"""Local copies of the small inputs that a project names by URI, such as its labelled files."""

import shutil
import tempfile
from atexit import register as at_exit
from collections.abc import Mapping
from pathlib import Path

from lexitag.errors import LexitagError
from lexitag.storage.files import split_uri
from lexitag.storage.locations import hadoop_files

_PREFIX = "lexitag-copy-"


def local_copy(uri: str, spark_settings: Mapping[str, str]) -> Path:
    """Download a file or folder until this process ends. The copy's path ends like the URI, for clear messages."""
    scratch = tempfile.mkdtemp(prefix=_PREFIX)
    at_exit(shutil.rmtree, scratch, ignore_errors=True)
    copy = Path(scratch, *(part for part in split_uri(uri)[1].split("/") if part != ".."), "").absolute()
    copy.parent.mkdir(parents=True, exist_ok=True)
    if not hadoop_files(uri, spark_settings).download(uri, copy):
        raise LexitagError("there is no such file or folder.", uri)
    return copy


def lasting_name(path: Path) -> str:
    """How to name a file in a command that is run later: a copy will be gone, so it goes by its bare name."""
    return path.name if str(path).startswith(str(Path(tempfile.gettempdir(), _PREFIX))) else str(path)
