"""Finds a teacher's model in a folder or on the Hugging Face Hub, and says what it is. PyTorch is not needed."""

import json
import logging
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lexitag.errors import LexitagError
from lexitag.lexicon.pretrained_sources import fetch_from_hub, file_digest, origin_of
from lexitag.teacher.settings import RECOMMENDED_ENCODER

log = logging.getLogger(__name__)

_FILES = ("README.md", "*.json", "*.txt", "*.model", "*.safetensors")
"""Never a pickle, and never code."""


class Checkpoint(NamedTuple):
    """A transformer's files on this machine."""

    folder: Path
    origin: dict[str, str | None]
    """Its `source`, `revision` and `licence`."""
    has_head: bool
    """Whether it is a ready-made tagger, and not just an encoder."""


def find_checkpoint(name: str) -> Checkpoint:
    """The model of that folder or Hub name, which is downloaded unless it is in the Hugging Face cache."""
    has_head = is_ready_made(name)
    folder = files_of(name)
    if not (weights := sorted(folder.glob("*.safetensors"))):
        raise LexitagError("this model has no .safetensors weights. Pickled ones can run code, and are not read.", name)
    is_local = Path(name).expanduser().is_dir()
    named = (folder.resolve().name, file_digest(weights[0])) if is_local else (name, folder.name)
    return Checkpoint(folder, origin_of(*named, folder / "README.md"), has_head)


def files_of(name: str, wanted: tuple[str, ...] = _FILES) -> Path:
    """The folder of that name, or the one in the Hugging Face cache that has those files of the Hub model."""
    local = Path(name).expanduser()
    return local if local.is_dir() else _download(name, wanted)


def is_ready_made(name: str) -> bool:
    """Whether the model has a token-classification head."""
    return any(each.endswith("ForTokenClassification") for each in _configuration(name).get("architectures") or [])


def own_labels(name: str) -> list[str]:
    """The labels of a ready-made tagger. A configuration that names none stands for transformers' default two."""
    return list((_configuration(name).get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}).values())


def _configuration(name: str) -> dict[str, Any]:
    """The model's config.json. Of a Hub model, only that file is downloaded."""
    folder = files_of(name, ("config.json",))
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise LexitagError("this is no transformer: its config.json is missing or damaged.", name) from error


@cache
def _download(name: str, files: tuple[str, ...]) -> Path:
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?(@\S+)?", name) or Path(name).exists():
        raise LexitagError(f"a teacher is a model's folder, or a Hub name such as {RECOMMENDED_ENCODER}.", name)
    if len(files) > 1:
        log.info("fetching %s, unless it is in the Hugging Face cache", name)
    model, _, revision = name.partition("@")
    return fetch_from_hub(model, revision or None, list(files))
