"""Reads pretrained vectors from the Hugging Face Hub, a folder or a text file, and cuts them down to the data."""

import hashlib
import json
import logging
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, deserialize, safe_open
from threadpoolctl import threadpool_limits

from lexitag.data.formats.files import text_lines
from lexitag.data.text.normalise import normalise
from lexitag.errors import LexitagError
from lexitag.lexicon.clustering import k_means, nearest_centres
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import CLUSTER_SIZES, RECOMMENDED, Pieces, Pretrained, piece_ids, subword_tokenizer
from lexitag.lexicon.vectors import Bytes, Floats, as_bytes, unit_rows

log = logging.getLogger(__name__)

_DIMENSIONS = 256
_FITTED_ROWS = 30_000
_LEAST_SCRIPT_SHARE = 0.005
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_TABLE_NAME = re.compile(r"(^|\.)(word_embeddings|embed_tokens|tok_embeddings|wte|shared)\.weight$|^embeddings$")
_LICENCE = re.compile(r"\A---.*?^license:[ \t]*[\"']?([^\n\"']+)", re.MULTILINE | re.DOTALL)


def read_pretrained(source: str, words: Counter[str], max_words: int) -> Pretrained:
    """The vectors for the scripts that `words` are written in, centred and reduced by PCA."""
    path, wanted = Path(source).expanduser(), _in_scripts_of(words)
    table: Pieces | Lexicon
    with threadpool_limits(1):
        if path.is_file():
            origin, table = origin_of(path.name, file_digest(path), None), _read_words(path, wanted, max_words)
        else:
            folder = path if path.is_dir() else downloaded(source)
            table, weights = _read_pieces(folder, source, words, wanted)
            named = (folder.resolve().name, file_digest(weights)) if folder is path else (source, folder.name)
            origin = origin_of(*named, folder / "README.md")
        assert table.vectors is not None
        return Pretrained(origin, table, _clusters(table.vectors))


def source_identity(source: str) -> object:
    """What changes when the vectors do: the sizes and times of local files, or a Hub name. It fetches nothing."""
    path = Path(source).expanduser()
    if path.exists():
        files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    if not _HUB_NAME.fullmatch(source) or source.endswith((".vec", ".txt", ".gz")):
        raise LexitagError("there is no such file or folder of pretrained vectors.", source)
    return source


def downloaded(name: str) -> Path:
    """The folder of a Hub model in the cache, which is named after its revision."""
    from huggingface_hub import snapshot_download

    source_identity(name)
    log.info("fetching %s, unless it is in the Hugging Face cache", name)
    try:
        return Path(snapshot_download(name, allow_patterns=["README.md", "tokenizer.json", "model*.safetensors"]))
    except Exception as error:  # the Hub's client raises those of whichever HTTP library it uses
        raise LexitagError(
            f"this is no file or folder, and the Hugging Face Hub did not give it ({type(error).__name__}). "
            f"Check the network and the name, which looks like {RECOMMENDED}.",
            name,
        ) from error


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def origin_of(source: str, revision: str, card: Path | None) -> dict[str, str | None]:
    """Return what a model records about a source: its name, its revision, and the licence in its model card."""
    named = _LICENCE.search(card.read_text("utf-8", "replace")) if card and card.is_file() else None
    return {"source": source, "revision": revision, "licence": named[1].strip() if named else None}


@cache
def _script(character: str) -> str | None:
    return unicodedata.name(character, "unnamed").split()[0] if character.isalpha() else None


def _in_scripts_of(words: Counter[str]) -> Callable[[str], bool]:
    """A test of whether all of a string's letters are of scripts that the words use much."""
    counts: Counter[str | None] = Counter()
    for word, count in words.items():
        counts.update(dict.fromkeys(map(_script, word), count))
    scripts = {None} | {script for script, count in counts.items() if count >= _LEAST_SCRIPT_SHARE * words.total()}
    return lambda string: scripts.issuperset(map(_script, string))


def _read_pieces(folder: Path, source: str, words: Iterable[str], wanted: Callable[[str], bool]) -> tuple[Pieces, Path]:
    try:
        values = json.loads((folder / "tokenizer.json").read_bytes()) | {"padding": None, "truncation": None}
        tokenizer = subword_tokenizer(description := json.dumps(values, ensure_ascii=False, separators=(",", ":")))
    except Exception as error:  # tokenizers raises nothing narrower
        raise LexitagError(f"its tokenizer.json is missing or damaged ({error}).", source) from error
    table, file = _subword_table(folder, source)
    if len(table) < (size := tokenizer.get_vocab_size()):
        raise LexitagError(f"its tokenizer has {size:,} pieces, but its table only {len(table):,} rows.", source)
    spellings = [tokenizer.decode([piece]) for piece in range(size)]
    kept = np.array([bool(spelling.strip()) and wanted(spelling) for spelling in spellings])
    used = piece_ids(tokenizer, list(words))[0]
    kept[[piece for piece in np.unique(used) if spellings[piece].strip()]] = True
    if kept[used].mean() < 0.1:
        raise LexitagError("its pieces do not cover the training file's script. Name a multilingual model.", source)
    rows = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    return Pieces(zlib.compress(description.encode()), rows, _reduced(table[np.flatnonzero(kept)], source)), file


def _subword_table(folder: Path, source: str) -> tuple[Any, Path]:
    for file in sorted(folder.glob("*.safetensors")):
        try:
            with safe_open(file, "numpy") as tensors:
                for name in filter(_TABLE_NAME.search, tensors.keys()):
                    if tensors.get_slice(name).get_dtype() != "BF16":
                        return tensors.get_tensor(name), file
                    found = dict(deserialize(file.read_bytes()))[name]  # numpy has no bfloat16: it is half a float32
                    halves = np.frombuffer(found["data"], np.uint16).astype(np.uint32) << 16
                    return halves.view(np.float32).reshape(found["shape"]), file
        except SafetensorError as error:
            raise LexitagError(f"{file.name} is damaged ({error}). Fetch it again.", source) from error
    raise LexitagError("this holds no .safetensors file with a table of subword embeddings.", source)


def _read_words(path: Path, wanted: Callable[[str], bool], max_words: int) -> Lexicon:
    """fastText's and word2vec's text form: a word and its numbers on each line, the commonest first."""
    found: dict[str, Floats] = {}
    width = 0
    for number, line in enumerate(text_lines(path, "utf-8"), 1):
        fields = line.rstrip().replace("\t", " ").split(" ")
        if not line.strip() or (not width and len(fields) == 2 and "".join(fields).isdecimal()):
            continue
        width = width or len(fields) - 1
        word = normalise(" ".join(fields[:-width]))
        try:
            if not 0 < width < len(fields):
                raise ValueError
            if word not in found and wanted(word):
                found[word] = np.array(fields[-width:], np.float32)
        except ValueError as error:
            numbers = f"{width} numbers" if found else "its numbers"
            raise LexitagError(f"this is not a word and {numbers}, as in a .vec text file.", path, number) from error
        if len(found) == max_words:
            break
    if len(found) < 2:
        raise LexitagError("this holds no vectors for words in the training file's script.", path)
    return Lexicon(list(found), np.zeros(len(found)), vectors=_reduced(np.stack(list(found.values())), str(path)))


def _reduced(table: Any, source: str) -> Bytes:
    table = table.astype(np.float32)
    if table.ndim != 2 or not np.isfinite(table).all():
        raise LexitagError("its vectors are damaged: they are not rows of finite numbers.", source)
    table -= table.mean(axis=0)
    if table.shape[1] > _DIMENSIONS:
        sample = _sample(table)
        table = table @ np.linalg.eigh(sample.T @ sample)[1][:, : -_DIMENSIONS - 1 : -1]
    return as_bytes(table)


def _sample(rows: Any) -> Any:
    return rows[:: -(-len(rows) // _FITTED_ROWS)]


def _clusters(vectors: Bytes) -> dict[str, Any]:
    rows, random = unit_rows(vectors), np.random.default_rng(0)
    centres = {str(size): k_means(_sample(rows), size, random) for size in CLUSTER_SIZES}
    return {name: nearest_centres(rows, each).astype(np.int16) for name, each in centres.items()}
