"""The names of numbered tags, from a data set's metadata or from a file beside it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lexitag.data.formats.files import whole_text
from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.span_search import parsed, whole_number
from lexitag.data.text.labels import OUTSIDE

_NAMES = re.compile(r"(ner.)?(id.?(2|to).?)?(label|tag|class)e?s?(.?(names|list|map|(2|to).?id))?", re.IGNORECASE)
"""Matches the name of a file or key such as label, tags, id2label, label_to_id and tag_names."""
_METADATA_FILES = ("config.json", "dataset_info.json", "dataset_infos.json")
_WRAPPERS = ("default", "info", "features", "feature", "names")
_ENOUGH_TO_EXPECT_OUTSIDE = 50


def names_in(value: Any, field: str) -> dict[str, str]:
    """Find the names of a field's tags in JSON, as a list or as a table either way round. Return them by number."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        value = {str(number): name for number, name in enumerate(value)}
    if not isinstance(value, dict):
        return {}
    if None not in map(whole_number, value.values()) and not all(str(key).isdecimal() for key in value):
        value = {str(whole_number(number)): name for name, number in value.items()}
    if all(str(key).isdecimal() and isinstance(name, str) for key, name in value.items()):
        return {str(key): name for key, name in value.items()}
    inner = (
        each for key, each in value.items() if str(key).casefold() in (field, *_WRAPPERS) or _NAMES.fullmatch(str(key))
    )
    return next(filter(None, (names_in(each, field) for each in inner)), {})


def name_numbers(labels: Sequence[str], field: str, reading: Reading) -> Sequence[str]:
    """If all these labels are numbers that the user has not named, name them from the file or one beside it.

    The names must cover every number, and O must be the commonest tag. Other labels are returned as they are.
    """
    counts = Counter(label for label in labels if label != UNLABELLED)
    path = Path(reading.path)
    are_numbers = all(label.isdecimal() and label not in reading.options.label_map for label in counts)
    if not (counts and are_numbers and path.exists()):
        return labels
    files = sorted(file for file in (path if path.is_dir() else path.parent).iterdir() if file != path)
    tables = {file.name: names for file in files if (names := _names_of(file, field))}
    own = [names for each in reading.wrappers if OUTSIDE in (names := names_in(each, field)).values()]
    tables = {"the file's own list": own[0]} if own else tables
    if not tables:
        return labels
    (file, names), *_ = tables.items()
    commonest = max(counts, key=counts.__getitem__)
    if unnamed := sorted(counts.keys() - names.keys()):
        fault = f"{file} has no name for {unnamed[0]}"
    elif any(other != names for other in tables.values()):
        fault = f"{' and '.join(tables)} name them differently"
    elif OUTSIDE in names.values() and names[commonest] != OUTSIDE and counts.total() >= _ENOUGH_TO_EXPECT_OUTSIDE:
        fault = f"by {file} the commonest, {commonest}, would be {names[commonest]} and not O"
    else:
        reading.notes.append(f"the labels are numbers, and were named from {file}")
        return [names.get(label, label) for label in labels]
    raise reading.error(f"the labels are numbers, and {fault}. Name each one: --map 0=O --map 1=B-PER, and so on.")


def _names_of(file: Path, field: str) -> dict[str, str]:
    """Read the names in a file of JSON, or of a name a line. A model's config.json must have them under id2label."""
    is_named = _NAMES.fullmatch(file.stem) and file.suffix.lower() in (".json", ".txt")
    text = whole_text(file) if (is_named or file.name in _METADATA_FILES) and file.is_file() else ""
    if file.stem.lower() == "config" and '"id2label"' not in text:
        return {}
    lines = [line.strip() for line in text.strip().splitlines()]
    return names_in(lines if all(re.fullmatch(r"[^\s\[\]{},]+", line) for line in lines) else parsed(text), field)
