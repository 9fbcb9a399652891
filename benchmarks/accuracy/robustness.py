"""Labelled sets turned into each kind of text: other letter cases, odd typography, markup, tables, mail and logs."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import lexitag
from benchmarks.corpora import split_files
from benchmarks.tables import print_table, run_parts
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.labels import Span, spans_of
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.robustness import robustness
from lexitag.evaluation.scores import score_spans
from lexitag.tagger.model import Model

TRAINING_TOKENS = 100_000
_NAMES = 300
_LOG_LINES = 500
_DOCUMENT_SENTENCES = 10


class Language(NamedTuple):
    """A set's types, and the words that stand around a name. The `{}` is where it goes."""

    person: str
    place: str
    organisation: str
    sentence: str
    hello: str
    dear: str


SETS = {
    "en/ner": Language("Person", "Location", "Organization", "They said that {} had left.", "Hi {},", "Dear {},"),
    "de/germeval": Language("PER", "LOC", "ORG", "Sie sagten, dass {} gegangen sei.", "Hallo {},", "Liebe {},"),
    "african/twi": Language("PER", "LOC", "ORG", "Wɔkaa sɛ {} akɔ.", "Maakye {},", "Ɔdɔfo {},"),
}

Labelled = tuple[str, list[Span]]
"""A text, and its entities' offsets."""


def filled(form: str, *names: tuple[str, str]) -> Labelled:
    """Put each pair of a name and its type at the next `{}` of the form."""
    text, *rest = form.split("{}")
    spans = []
    for (name, label), after in zip(names, rest, strict=True):
        spans.append(Span(len(text), len(text) + len(name), label))
        text += name + after
    return text, spans


def f1(model: Model, texts: Sequence[Labelled]) -> float:
    found = model.iter_entities(text for text, _ in texts)
    spans = ([Span(each.start, each.end, each.label) for each in entities] for entities in found)
    return 100 * score_spans(zip((gold for _, gold in texts), spans, strict=True)).f1


def names_by_type(data: Dataset) -> dict[str, list[str]]:
    """Each type's mentions as they are printed, in random order."""
    names = defaultdict(list)
    for sentence in data.sentences:
        text, places = printed(sentence)
        for start, end, label in spans_of(sentence.labels):
            names[label].append(text[places[start][0] : places[end - 1][1]])
    return {label: random.Random(0).sample(own, len(own)) for label, own in names.items()}


def table_scores(model: Model, data: Dataset, language: Language) -> dict[str, float]:
    """Score tables of ten rows, each with a person, an organisation and a place."""
    names = names_by_type(data)
    types = language.person, language.organisation, language.place
    rows = list(zip(*([(name, label) for name in names[label][:_NAMES]] for label in types), strict=False))
    tables = [rows[first : first + 10] for first in range(0, len(rows), 10)]

    def aligned(table: list[tuple[tuple[str, str], ...]]) -> str:
        widths = [max(len(row[column][0]) for row in table) + 2 for column in range(3)]
        padded = (
            ["{}" + " " * (width - len(name)) for (name, _), width in zip(row, widths, strict=True)] for row in table
        )
        return "\n".join(map("".join, padded))

    forms: dict[str, Callable[[list[tuple[tuple[str, str], ...]]], str]] = {
        "a cell a line": lambda table: "{}\n\n" * 3 * len(table),
        "cells parted by tabs": lambda table: "{}\t{}\t{}\n" * len(table),
        "cells parted by spaces": aligned,
    }
    return {
        kind: f1(model, [filled(form(table), *(cell for row in table for cell in row)) for table in tables])
        for kind, form in forms.items()
    }


def people_scores(model: Model, data: Dataset, language: Language) -> dict[str, float]:
    """Score each distinct name of two words, in a sentence and as mail and lists have it. Each is a document."""
    pairs = (name.split() for name in dict.fromkeys(names_by_type(data)[language.person]))
    people = [pair for pair in pairs if len(pair) == 2 and all(word.isalpha() and word.istitle() for word in pair)]
    initials = "ABCDEFGHJKLMNOPRSTW"
    forms: dict[str, Callable[[str, str], tuple[str, ...]]] = {
        "a person in a sentence": lambda given, last: (language.sentence, f"{given} {last}"),
        "`A. K. Surname` in a sentence": lambda given, last: (
            language.sentence,
            f"{given[0]}. {initials[len(given + last) % len(initials)]}. {last}",
        ),
        "a name, a dash, an address": lambda given, last: (f"{{}} - {given.lower()}@example.org", f"{given} {last}"),
        "`Hi X,`": lambda given, _: (language.hello, given),
        "`Dear X Y,`": lambda given, last: (language.dear, f"{given} {last}"),
        "`X Y,`": lambda given, last: ("{},", f"{given} {last}"),
        "`Surname, X`": lambda given, last: ("{}, {}", last, given),
        "a given name alone": lambda given, _: ("{}", given),
    }
    scores = {}
    for kind, form in forms.items():
        written = (form(*pair) for pair in people[:_NAMES])
        scores[kind] = f1(model, [filled(text, *((name, language.person) for name in own)) for text, *own in written])
    return scores


def false_entities_in_log(model: Model) -> int:
    draw = random.Random(0)
    levels = "INFO", "WARN", "DEBUG", "ERROR"
    sources = "[worker-3]", "[main]", "[pool-2-thread-1]", "db.session:"
    messages = ["Cache miss", "Connection reset by peer", "NullPointerException in handler", "Retrying request"]
    messages += ["Started HttpServer on port 8080", "GET /api/v2/items 200", "Timeout after 30s", "User logged in"]
    lines = (
        f"{draw.choice(levels)} {draw.choice(sources)} {draw.choice(messages)} id={draw.getrandbits(32):08x}\n"
        for _ in range(_LOG_LINES)
    )
    return len(model.entities("".join(lines)))


def names_of_two_types(model: Model, data: Dataset) -> str:
    """Count the names that a text of ten sentences has more than once, and those of them that get several types."""
    texts = [printed(each)[0] for each in data.sentences]
    bounds = pairwise(range(0, len(texts) + _DOCUMENT_SENTENCES, _DOCUMENT_SENTENCES))
    types = defaultdict(Counter[str])
    for number, entities in enumerate(model.iter_entities(" ".join(texts[start:end]) for start, end in bounds)):
        for entity in entities:
            types[number, entity.text][entity.label] += 1
    repeated = [counts for counts in types.values() if counts.total() > 1]
    return f"{sum(len(counts) > 1 for counts in repeated)} of {len(repeated)}"


def layout_scores(model: Model, data: Dataset, language: Language) -> dict[str, object]:
    places = dict.fromkeys(names_by_type(data)[language.place])
    return {
        **table_scores(model, data, language),
        **people_scores(model, data, language),
        "a place alone": f1(model, [filled("{}", (name, language.place)) for name in places]),
        f"false entities in {_LOG_LINES} log lines": false_entities_in_log(model),
        "repeated names with two types": names_of_two_types(model, data),
    }


@cache
def trained(data: Path, name: str) -> tuple[Model, Dataset]:
    """Return the default model of a set's first `TRAINING_TOKENS`, without raw text, and the test set."""
    files = split_files(data, name) or {
        split: data / name / f"worldwide-{split}.conll.gz" for split in ("train", "dev", "test")
    }
    sentences = read_labelled(files["train"]).head(TRAINING_TOKENS).sentences
    return lexitag.train(sentences, dev=files["dev"]), read_labelled(files["test"])


def kinds_of_text(data: Path) -> None:
    def rows() -> Iterator[list[object]]:
        for row in zip(*(robustness(*trained(data, name)) for name in SETS), strict=True):
            yield [row[0].kind, *(100 * (each.f1 if each.kind == "clean" else each.share or 0.0) for each in row)]

    print_table("Clean F1, and each kind of text in % of that", ["Text", *SETS], rows())


def layouts(data: Path) -> None:
    columns = [layout_scores(*trained(data, name), language) for name, language in SETS.items()]
    rows = ([kind, *(column[kind] for column in columns)] for kind in columns[0])
    print_table("F1 on the test sets' names in other surroundings", ["Text", *SETS], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"sets": kinds_of_text, "layouts": layouts})
