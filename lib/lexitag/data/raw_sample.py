"""A sample of the raw text that stays the same from night to night, and the part of it that is reserved for judging."""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, Self

from lexitag.data.formats.files import decoded
from lexitag.data.formats.raw import FAULTS, CorpusSettings, RawFormat, csv_table, file_records, texts_of
from lexitag.data.tasks import Task
from lexitag.data.text.documents import text_key
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError

HASHES = 2**62
SAMPLE_TOKENS = 1_500_000
"""How much of the raw text the sentences to check are taken from."""
RESERVED_SHARE = 0.1
RESERVED_TOKENS = 30_000
"""The most reserved text that is kept at hand, for a teacher to label and for people to check."""
_PASSAGE_SENTENCES = 50
"""A long document is reserved, or not, in passages of so many sentences."""
_CANDIDATES = 4000
_CONTEXT_CHARACTERS = 600
_LONGEST_SENTENCE = 1000
"""A longer one is a table or a list that the tokeniser could not split."""


class RawDocument(NamedTuple):
    """A line or a row of the raw text."""

    id: str
    """The value of its id column, or else its file's name and its number there."""
    text: str


Documents = Mapping[int, RawDocument]
"""Documents by their `text_hash`, lowest first."""


class Sample(NamedTuple):
    """The sentences of a corpus that people may be asked to check."""

    reserved: Sequence[Task] = ()
    """A fair sample of the reserved text, in random order. No model learns from these."""
    candidates: Sequence[Task] = ()
    """Some of the other sentences."""

    @classmethod
    def of(cls, documents: Documents, tokeniser: Tokeniser, reserved_tokens: int = RESERVED_TOKENS) -> Self:
        reserved: dict[str, tuple[Task, int]] = {}
        candidates: dict[str, Task] = {}
        for number, document in documents.items():
            is_short = len(document.text) < 2 * _PASSAGE_SENTENCES
            if len(candidates) >= _CANDIDATES and is_short and not is_reserved(number, 0):
                continue
            for sentence, start, end in placed_sentences(number, document, tokeniser):
                if is_reserved(number, sentence.lines[0]):
                    task = replace(_in_context(document, start, end), role="judge")
                    reserved.setdefault(text_key(sentence.tokens), (task, len(sentence)))
                elif len(candidates) < _CANDIDATES:
                    candidates.setdefault(text_key(sentence.tokens), _in_context(document, start, end))
        kept = []
        for key in sorted(reserved, key=text_hash):
            task, size = reserved[key]
            if (reserved_tokens := reserved_tokens - size) >= 0:
                kept.append(task)
        return cls(kept, [task for key, task in candidates.items() if key not in reserved])

    def to_values(self) -> list[list[dict[str, Any]]]:
        return [[task.to_values() for task in tasks] for tasks in self]

    @classmethod
    def from_values(cls, values: list[list[dict[str, Any]]]) -> Self:
        return cls(*(list(map(Task.from_values, rows)) for rows in values))


def _in_context(document: RawDocument, start: int, end: int) -> Task:
    text = document.text
    before = text[max(start - _CONTEXT_CHARACTERS, 0) : start]
    return Task(text[start:end], document.id, before, text[end : end + _CONTEXT_CHARACTERS])


def text_hash(text: str) -> int:
    """A number below `HASHES` that depends on the text alone. It gives a document its place in the sample."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()) % HASHES


def is_reserved(document: int, position: int) -> bool:
    """Whether the sentence at that position of the document with that hash may judge, and so must never teach."""
    return text_hash(f"{document} {position // _PASSAGE_SENTENCES}") < RESERVED_SHARE * HASHES


def placed_sentences(number: int, document: RawDocument, tokeniser: Tokeniser) -> Iterator[tuple[Sentence, int, int]]:
    """Yield a document's sentences in plain typography, each with its start and end in the document as it came.

    A sentence's `document` is `number`, and its `lines` hold its position in the document.
    """
    plain = tokeniser.plain(document.text)
    for position, places in enumerate(tokeniser.offsets(plain.text)):
        if len(places) <= _LONGEST_SENTENCE:
            tokens = [plain.text[start:end] for start, end in places]
            start = places[0][0]
            end = places[-1][1]
            sentence = Sentence(tokens, lines=[position] * len(tokens), text=plain.text[start:end], document=number)
            yield sentence, *plain.original_span(start, end)


def sampled_documents(documents: Iterable[RawDocument], tokens: int, wanted: Collection[int] = ()) -> Documents:
    """Return the documents of the lowest hashes that hold about so many tokens, and any that are `wanted`.

    A larger sample holds every smaller one.
    """
    heap: list[tuple[int, int]] = []
    kept: dict[int, RawDocument] = {}
    found: dict[int, RawDocument] = {}
    total = 0
    for document in documents:
        if (number := text_hash(document.text)) in wanted:
            found.setdefault(number, document)
        if number in kept or (total >= tokens and number > -heap[0][0]):
            continue
        kept[number] = document
        size = max(len(document.text.split()), len(document.text) // 20)
        heapq.heappush(heap, (-number, size))
        total += size
        while total - heap[0][1] >= tokens:
            highest, size = heapq.heappop(heap)
            total -= size
            del kept[-highest]
    return dict(sorted((kept | found).items()))


def local_documents(paths: Iterable[Path], corpus: CorpusSettings) -> Iterator[RawDocument]:
    """Yield the lines or rows of local files and folders, which are read as those of a project's corpus are."""
    for path in paths:
        for file in sorted(each for each in path.rglob("[!._]*") if each.is_file()) if path.is_dir() else [path]:
            if corpus.format_of(str(file)) == "parquet":
                raise LexitagError("Parquet is read on Spark. Give it to `lexitag run --raw`.", file)
            dropped = Counter[str]()
            count = 0
            with file.open("rb") as opened:
                for document in file_documents(opened, str(file), corpus, dropped):
                    count += 1
                    yield document
            if (bad := sum(dropped[fault] for fault in FAULTS)) > corpus.max_bad_share * (count + bad):
                cause = max(FAULTS, key=dropped.__getitem__)
                raise LexitagError(f"{bad:,} lines of this file cannot be used ({cause}). Check --encoding.", file)


def file_documents(file: IO[bytes], path: str, corpus: CorpusSettings, dropped: Counter[str]) -> Iterator[RawDocument]:
    """Yield the usable lines or rows of one file. The others are counted in `dropped`, by reason."""
    kind = corpus.format_of(path)
    ids = _csv_ids(file, path, corpus) if kind == "csv" else []
    name = PurePath(path).name
    for number, record in enumerate(file_records(file, path, corpus)):
        own = ids[number] if number < len(ids) else ""
        yield from record_documents(record, own, f"{name}:{number + 1}", kind, corpus, dropped)


def record_documents(
    record: bytes, own_id: str | None, place: str, kind: RawFormat, corpus: CorpusSettings, dropped: Counter[str]
) -> Iterator[RawDocument]:
    """Yield the texts of one record. Their id is the record's own if it has one, and else its `place`."""
    for text in texts_of([record], kind, corpus, dropped):
        if kind == "jsonl":
            with suppress(ValueError):
                fields = json.loads(record)
                own_id = fields.get(id_column(fields))
        yield RawDocument(place if own_id in (None, "") else str(own_id), text)


def id_column(names: Iterable[str]) -> str | None:
    """The column that holds a document's id: the one named `id`, or else the first whose name ends in `_id`."""
    ids = [name for name in names if f"_{name.lower()}".endswith("_id")]
    return min(ids, key=lambda name: name.lower() != "id", default=None)


def _csv_ids(file: IO[bytes], path: str, corpus: CorpusSettings) -> list[str]:
    """Each row's id, if the file has a column of them. The file is left at its start."""
    text = "".join(decoded(file, path, corpus.encoding, "replace"))
    file.seek(0)
    names, rows = csv_table(text, corpus.text_column.casefold(), path)
    if not (column := id_column(names)):
        return []
    place = names.index(column)
    return [row[place] if len(row) > place else "" for row in rows]
