"""Reads pretrained vectors from the Hugging Face Hub, a folder or a text file, and cuts them down to the data."""

import errno
import hashlib
import json
import logging
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from threadpoolctl import threadpool_limits

from lexitag.data.formats.files import decoded, split_lines
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.lexicon.clustering import k_means, nearest_centres
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import CLUSTER_SIZES, RECOMMENDED, Pieces, Pretrained, piece_ids, subword_tokenizer
from lexitag.lexicon.vectors import Bytes, Floats, as_bytes, unit_rows

log = logging.getLogger(__name__)

_DIMENSIONS = 256
_FITTED_ROWS = 30_000
_LEAST_SCRIPT_SHARE = 0.005
_LEAST_COVERED_SHARE = 1 / 3
"""Of the training words' letters, the share that must fall into pieces of whole characters."""
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?(@[\w./-]+)?")
_TABLE_NAMES = [
    re.compile(r"(^|\.)(word_embeddings|embed_tokens|embed_in|tok_embeddings|token_embedding|wte|shared)\.weight$"),
    re.compile(r"(^|\.)embeddings?\.weight$|^embeddings$"),
]
"""What a table of subword embeddings is called, the surest names first."""
_TOKENIZER_FILES = ("tokenizer.json", "vocab.txt", "tokenizer_config.json")
_SHARD_INDEX = "model.safetensors.index.json"
_NUMBER_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1"}
_PART_OF_CHARACTER = re.compile("\ufffd|<0x[0-9A-F]{2}>")
_UNDECODED = re.compile("[\udc80-\udcff]")
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
_LICENCE = re.compile(r"\A---.*?^license:[ \t]*[\"']?([^\n\"']+)", re.MULTILINE | re.DOTALL)


def word_counts(sentences: Iterable[Sentence]) -> Counter[str]:
    """Count the normalised words, but for those of sentences that were made from others."""
    return Counter(normalise(token) for each in sentences if not each.source.is_copy for token in each.tokens)


def read_pretrained(source: str, words: Counter[str], max_words: int) -> Pretrained:
    """Read the vectors for the scripts that the training file's `words` use, centred and reduced by PCA."""
    path = Path(source).expanduser()
    table: Pieces | Lexicon
    with threadpool_limits(1):
        if path.is_file():
            origin = origin_of(path.name, file_digest(path), None)
            table = _read_words(path, _in_scripts_of(words), max_words)
        else:
            folder = path if path.is_dir() else downloaded(source)
            table, weights = read_pieces(folder, source, words)
            named = (
                (folder.resolve().name, file_digest(weights))
                if folder is path
                else (source.partition("@")[0], folder.name)
            )
            origin = origin_of(*named, folder / "README.md")
        assert table.vectors is not None
        return Pretrained(origin, table, cluster_rows(table.vectors))


def source_identity(source: str) -> object:
    """Return a value that changes when the vectors do: local files' sizes and times, or the Hub name as given."""
    path = Path(source).expanduser()
    if path.exists():
        files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    if not _HUB_NAME.fullmatch(source) or source.endswith((".vec", ".txt", ".gz")):
        raise LexitagError("there is no such file or folder of pretrained vectors.", source)
    return source


def downloaded(source: str) -> Path:
    """Fetch a Hub model's tokenizer, card and table of embeddings, and return their folder in the cache.

    `source` is a name, or `name@revision`. The folder is named after the revision's commit.
    """
    source_identity(source)
    log.info("fetching %s, unless it is in the Hugging Face cache", source)
    name, _, revision = source.partition("@")
    folder = fetch_from_hub(name, revision or None, ["README.md", *_TOKENIZER_FILES, "model.safetensors", _SHARD_INDEX])
    if (folder / _SHARD_INDEX).is_file() and not (folder / "model.safetensors").is_file():
        try:
            shards = dict(json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"])
        except (ValueError, LookupError, TypeError) as error:
            raise LexitagError(f"its {_SHARD_INDEX} is damaged ({error}).", source) from error
        fetch_from_hub(name, folder.name, [shards[_table_name(shards, source)]])
    return folder


def fetch_from_hub(name: str, revision: str | None, files: list[str]) -> Path:
    """Download the files that match these patterns, unless they are in the cache, and return their folder."""
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=files))
    except errors.GatedRepoError as error:
        message = "this model is gated. Accept its terms on the Hugging Face Hub, and set HF_TOKEN to your token."
        raise LexitagError(message, name) from error
    except errors.RevisionNotFoundError as error:
        raise LexitagError(f"this model has no revision {revision}. Name a branch, tag or commit.", name) from error
    except Exception as error:  # the Hub's client raises those of whichever HTTP library it uses
        if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
            message = f"the Hugging Face cache cannot be written ({error.strerror}). Set HF_HOME to a folder with room."
            raise LexitagError(message, name) from error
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
    """Return a function that tells whether all of a string's letters are of scripts that the words use much."""
    counts: Counter[str | None] = Counter()
    for word, count in words.items():
        counts.update(dict.fromkeys(map(_script, word), count))
    scripts = {None} | {script for script, count in counts.items() if count >= _LEAST_SCRIPT_SHARE * words.total()}
    return lambda string: scripts.issuperset(map(_script, string))


def read_pieces(folder: Path, source: str, words: Counter[str]) -> tuple[Pieces, Path]:
    """Return a model's input vectors for the pieces in the words' scripts, and the file that holds them."""
    wanted = _in_scripts_of(words)
    try:
        values: dict[str, Any] = _tokenizer_values(folder) | {"padding": None, "truncation": None}
        tokenizer = subword_tokenizer(description := json.dumps(values, ensure_ascii=False, separators=(",", ":")))
    except Exception as error:  # tokenizers raises nothing narrower
        raise LexitagError(f"its {_tokenizer_file(folder).name} is missing or damaged ({error}).", source) from error
    table, file = _subword_table(folder, source)
    size, added = tokenizer.get_vocab_size(), {token["id"] for token in values.get("added_tokens", ())}
    if not added.issuperset(range(len(table), size)):  # a token that was added after training often has no row
        raise LexitagError(f"its tokenizer has {size:,} pieces, but its table only {len(table):,} rows.", source)
    spellings = [tokenizer.decode([piece]).strip() if piece < len(table) else "" for piece in range(size)]
    if _covered_share(tokenizer, values["model"], spellings, list(words)) < _LEAST_COVERED_SHARE:
        raise LexitagError("its pieces do not cover the training file's script. Name a multilingual model.", source)
    kept = np.array([bool(spelling) and wanted(spelling) for spelling in spellings])
    # The rows that are kept for words of another script would show that a rare name was in the training file.
    used = piece_ids(tokenizer, [word for word, count in words.items() if count > 1])[0]
    kept[[piece for piece in np.unique(used) if spellings[piece]]] = True
    rows, vectors = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32), np.asarray(table[np.flatnonzero(kept)])
    if vectors.dtype == np.uint16:  # numpy has no bfloat16, which is the upper half of a float32
        vectors = (vectors.astype(np.uint32) << 16).view(np.float32)
    return Pieces(zlib.compress(description.encode()), rows, _reduce_to_bytes(vectors, source)), file


def _tokenizer_file(folder: Path) -> Path:
    whole = folder / "tokenizer.json"
    vocabulary = folder / "vocab.txt"
    return vocabulary if vocabulary.is_file() and not whole.is_file() else whole


def _tokenizer_values(folder: Path) -> dict[str, Any]:
    """The folder's tokenizer.json, or the one that BERT's older vocab.txt and its settings stand for."""
    if (file := _tokenizer_file(folder)).suffix == ".json":
        return dict(json.loads(file.read_bytes()))
    from tokenizers import BertWordPieceTokenizer

    settings = folder / "tokenizer_config.json"
    stated = json.loads(settings.read_bytes()) if settings.is_file() else {}
    pieces = BertWordPieceTokenizer(str(file)).get_vocab()
    has_capitals = any(piece != piece.lower() for piece in pieces if piece.isascii() and piece.isalpha())
    tokenizer = BertWordPieceTokenizer(
        pieces,
        lowercase=stated.get("do_lower_case", not has_capitals),
        strip_accents=stated.get("strip_accents"),
        handle_chinese_chars=stated.get("tokenize_chinese_chars", True),
    )
    return dict(json.loads(tokenizer.to_str()))


def _covered_share(tokenizer: Any, model: dict[str, Any], spellings: list[str], words: list[str]) -> float:
    """Return the share of the words' letters that are spelt with neither lone bytes nor the unknown piece."""
    pieces, counts = np.unique(piece_ids(tokenizer, words)[0], return_counts=True)
    covered = 0
    for piece, count in zip(pieces.tolist(), counts.tolist(), strict=True):
        is_unknown = piece == model.get("unk_id") or spellings[piece] == model.get("unk_token")
        if not is_unknown:
            covered += count * sum(map(str.isalpha, _PART_OF_CHARACTER.sub("", spellings[piece])))
    letters = sum(map(str.isalpha, "".join(words)))
    return covered / letters if letters else 1.0


def _subword_table(folder: Path, source: str) -> tuple[Any, Path]:
    """Return the table of embeddings, mapped from its file so that only the rows in use are read, and that file."""
    files: dict[str, Path] = {}
    for file in sorted(folder.glob("*.safetensors"), reverse=True):
        try:
            with safe_open(file, "numpy") as tensors:
                files |= dict.fromkeys(tensors.keys(), file)
        except SafetensorError as error:
            raise LexitagError(f"{file.name} is damaged ({error}). Fetch it again.", source) from error
    name = _table_name(files, source)
    with files[name].open("rb") as opened:  # safetensors has checked this header, but cannot give numpy a bfloat16
        entry = json.loads(opened.read(int.from_bytes(opened.read(8), "little")))[name]
        offset = opened.tell() + entry["data_offsets"][0]
    # model2vec's bytes all have one scale. A transformer's need the scales that are stored beside them.
    if entry["dtype"] not in _NUMBER_TYPES or (entry["dtype"] == "I8" and name != "embeddings"):
        message = f"its table {name} is quantised ({entry['dtype']}). Name the model that it was made from."
        raise LexitagError(message, source)
    if len(entry["shape"]) != 2 or 0 in entry["shape"]:
        raise LexitagError(f"its tensor {name} is not a table with a row for each piece.", source)
    return np.memmap(files[name], _NUMBER_TYPES[entry["dtype"]], "r", offset, tuple(entry["shape"])), files[name]


def _table_name(names: Collection[str], source: str) -> str:
    """Return the name of the table of subword embeddings among a model's tensors."""
    for pattern in _TABLE_NAMES:
        if found := sorted(filter(pattern.search, names)):
            return found[0]
    raise LexitagError("this holds no .safetensors file with a table of subword embeddings.", source)


def _read_words(path: Path, wanted: Callable[[str], bool], max_words: int) -> Lexicon:
    """Read fastText's and word2vec's text form: a word and its numbers on each line, the commonest first."""
    found: dict[str, Floats] = {}
    width = rows = promised = undecoded = 0
    for number, line in enumerate(_lines_of_any_bytes(path), 1):
        fields = line.rstrip().replace("\t", " ").split(" ")
        if not width and len(fields) == 2 and "".join(fields).isdecimal() and fields[0]:
            promised = int(fields[0])
            continue
        if not line.strip():
            continue
        width, rows = width or len(fields) - 1, rows + 1
        spelling = " ".join(fields[:-width])
        try:
            if not 0 < width < len(fields):
                raise ValueError
            if _UNDECODED.search(spelling):  # word2vec cuts a long word short, even in the middle of a character
                undecoded += 1
            elif (word := normalise(spelling)) not in found and wanted(word):
                found[word] = np.array(fields[-width:], np.float32)
        except ValueError as error:
            numbers = f"{width} numbers" if found else "its numbers"
            raise LexitagError(f"this is not a word and {numbers}, as in a .vec text file.", path, number) from error
        if len(found) == max_words:
            break
    if len(found) < max_words and rows < promised:
        raise LexitagError(
            f"this file is cut short: its first line counts {promised:,} words, and it has {rows:,}. "
            "Copy it again or, if you shortened it, delete that line.",
            path,
            1,
        )
    if undecoded:
        log.warning("%s: %s word(s) are not UTF-8, and were left out", path, f"{undecoded:,}")
    if len(found) < 2:
        raise LexitagError("this holds no vectors for words in the training file's script.", path)
    return Lexicon(
        list(found), np.zeros(len(found)), vectors=_reduce_to_bytes(np.stack(list(found.values())), str(path))
    )


def _lines_of_any_bytes(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        yield from split_lines(decoded(file, path, "utf-8", "surrogateescape"), path)


def _reduce_to_bytes(table: Any, source: str) -> Bytes:
    table = table.astype(np.float32)
    if table.ndim != 2 or not np.isfinite(table).all():
        raise LexitagError("its vectors are damaged: they are not rows of finite numbers.", source)
    table -= table.mean(axis=0)
    if table.shape[1] > _DIMENSIONS:
        sample = _sample_rows(table)
        table = table @ np.linalg.eigh(sample.T @ sample)[1][:, : -_DIMENSIONS - 1 : -1]
    return as_bytes(table)


def _sample_rows(rows: Any) -> Any:
    return rows[:: -(-len(rows) // _FITTED_ROWS)]


def cluster_rows(vectors: Bytes) -> dict[str, Any]:
    """Each row's cluster, in a partition of each of the `CLUSTER_SIZES`."""
    rows, random = unit_rows(vectors), np.random.default_rng(0)
    centres = {str(size): k_means(_sample_rows(rows), size, random) for size in CLUSTER_SIZES}
    return {name: nearest_centres(rows, each).astype(np.int16) for name, each in centres.items()}
