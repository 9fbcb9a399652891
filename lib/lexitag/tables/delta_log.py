"""Which files a Delta table has, and which it has gained and lost since a version, read from its log without Spark."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lexitag.storage.files import Files, absolute, is_uri
from lexitag.tables.sources import DELTA_LOG, delta_commits


class Bookmark(NamedTuple):
    """How far a Delta table has been read. All values are JSON's."""

    folder: str
    version: int
    commit: str
    """A hash of that version's commit. It differs if the table has been made anew."""


def bookmark_at(folder: str, version: int, files: Files) -> Bookmark | None:
    """None if the log lacks that commit."""
    content = files.read(_commit(folder, version))
    return None if content is None else Bookmark(folder, version, hashlib.sha256(content).hexdigest()[:16])


def changed_files(since: Bookmark, version: int, files: Files) -> dict[str, int] | None:
    """Map each file whose rows were added to 1, and each whose rows were removed to -1.

    Files that only rearrange rows, as those of OPTIMIZE do, are left out. None means that whole files cannot tell what
    changed: the history is gone, the schema changed, or rows were deleted by a deletion vector.
    """
    if version < since.version or bookmark_at(since.folder, since.version, files) != since:
        return None
    signs = Counter[str]()
    for number in range(since.version + 1, version + 1):
        if (content := files.read(_commit(since.folder, number))) is None:
            return None
        for action in map(json.loads, filter(bytes.strip, content.splitlines())):
            file = action.get("add") or action.get("remove") or {}
            if "metaData" in action or (file.get("dataChange") and file.get("deletionVector")):
                return None
            if file.get("dataChange"):
                signs[_location(since.folder, file["path"])] += 1 if "add" in action else -1
    changed = {location: sign for location, sign in signs.items() if sign}
    return changed if all(abs(sign) == 1 and files.exists(each) for each, sign in changed.items()) else None


def current_files(folder: str, files: Files) -> list[str] | None:
    """The Parquet files that hold exactly the rows of an unpartitioned table's newest version.

    None means that they cannot be told: the commits since it was last overwritten are gone, or it has deletion
    vectors.
    """
    added: list[str] = []
    removed: set[str] = set()
    for number in range(int(delta_commits(folder, files)[-1].removesuffix(".json")), -1, -1):
        if (content := files.read(_commit(folder, number))) is None:
            return None
        actions = list(map(json.loads, filter(bytes.strip, content.splitlines())))
        new = [action["add"] for action in actions if "add" in action]
        if any(each.get("deletionVector") for each in new):
            return None
        added += [each["path"] for each in new if each["path"] not in removed]
        removed.update(action["remove"]["path"] for action in actions if "remove" in action)
        hows = (action["commitInfo"].get("operationParameters", {}) for action in actions if "commitInfo" in action)
        if any(how.get("mode") == "Overwrite" and "predicate" not in how for how in hows):
            break
    return [_location(folder, path) for path in dict.fromkeys(added)]


def _commit(folder: str, version: int) -> str:
    return f"{folder}/{DELTA_LOG}/{version:020}.json"


def _location(folder: str, path: str) -> str:
    """The log writes a path as a URI, which is relative to the table unless the table is a shallow clone."""
    if path.startswith("file:"):
        return absolute(path, Path())
    return unquote(path) if is_uri(path) else f"{folder}/{unquote(path)}"
