"""The files of a data set as Hugging Face lays them out, with every split in one folder."""

import re
from pathlib import Path, PurePosixPath

from lexitag.data.formats.files import extension
from lexitag.errors import LexitagError

EVERY_SPLIT = "all"
_SPLITS = {"train": "train", "validation": "dev", "valid": "dev", "val": "dev", "dev": "dev", "test": "test"}
_NUMBERED = re.compile(r"-[0-9]{5}-of-[0-9]{5}")


def split_of(location: str) -> str | None:
    """`train`, `dev` or `test`, for names such as `test-00000-of-00002.parquet`, `test.jsonl` and `test/0.parquet`."""
    path = PurePosixPath(location)
    if extension(path) not in (".parquet", ".jsonl", ".json", ".csv") and not _NUMBERED.search(path.name):
        return None
    return _SPLITS.get(re.split("[-_.]", path.name.lower())[0]) or _SPLITS.get(path.parent.name.lower())


def parquet_shards(folder: Path, split: str | None) -> list[Path]:
    """A folder's files in order. If it holds several splits, those of the one asked for."""
    if (folder / "_delta_log").is_dir():
        raise LexitagError("this is a Delta table, whose files keep its deleted rows. Export it as Parquet.", folder)
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    files = [file for file in files if not any(part[0] in "._" for part in file.relative_to(folder).parts)]
    files = [file for file in files if file.suffix == ".parquet"] or files
    splits = {file: split_of(file.relative_to(folder).as_posix()) for file in files}
    held = sorted(set(filter(None, splits.values())))
    if len(held) < 2 or split == EVERY_SPLIT:
        return files
    if split not in held:
        remedy = f"It has no {split} split." if split else f"Name one file, such as {files[-1].name}."
        raise LexitagError(f"this folder holds the splits {' and '.join(held)}. {remedy}", folder)
    return [file for file in files if splits[file] == split]
