"""What redaction leaks of people in English news, and what redaction and ids cost in speed."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

import lexitag
from benchmarks.accuracy.linking import listed_names
from benchmarks.corpora import WORK
from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.printing import printed
from lexitag.evaluation.leaks import Share, leak_curve
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model
from lexitag.tagger.patterns import READY
from lexitag.tagger.redaction import Redactor

_REPEATS = 7


def default_model(data: Path) -> Model:
    """The default model of en/ner, which is trained only if there is none."""
    folder = WORK / "accuracy/en-ner"
    if not folder.exists():
        train, dev = (data / f"en/ner/worldwide-{name}.conll.gz" for name in ("train", "dev"))
        lexitag.train(train, dev=dev).save(folder)
    return lexitag.load(folder)


def curve(data: Path) -> None:
    def percent(share: Share) -> str:
        return f"{100 * share.share:.2f} ({100 * share.low:.1f} to {100 * share.high:.1f})"

    header = ["Hide above", "People readable, %", "Wholly readable", "Documents with a leak", "Other tokens hidden"]
    for split in ("dev", "test"):
        rows = leak_curve(default_model(data), read_labelled(data / f"en/ner/worldwide-{split}.conll.gz"), ["Person"])
        print_table(f"Redaction, {split}", header, ([f"{least:g}", *map(percent, found)] for least, found in rows))


def speed(data: Path) -> None:
    """The least CPU time of several rounds, on the dev set. The ids are of its own names, and of some diseases."""
    model = default_model(data)
    sentences = read_labelled(data / "en/ner/worldwide-dev.conll.gz").sentences
    paragraphs = [printed(each)[0] for each in sentences]
    texts = ["\n\n".join(paragraphs[first : first + 15]) for first in range(0, len(paragraphs), 15)]
    names = sorted({entity.text for entities in model.iter_entities(texts) for entity in entities})[::2]
    with_ids = model.corrected(Corrections(ids=[*zip(names, names, strict=True), *listed_names(data)], variants=True))
    with_patterns = model.corrected(Corrections(patterns={name.upper(): name for name in READY}))
    ways: dict[str, Callable[[], Iterable[object]]] = {
        "tagging": lambda: model.iter_entities(texts),
        "with every ready pattern": lambda: with_patterns.iter_entities(texts),
        "with ids": lambda: with_ids.iter_entities(texts),
        "redacting people": lambda: Redactor(model, ["Person"]).documents(texts, "auto"),
        "redacting people, with ids": lambda: Redactor(with_ids, ["Person"]).documents(texts, "auto"),
        "redacting all types, with ids": lambda: Redactor(with_ids).documents(texts, "auto"),
    }
    seconds = dict.fromkeys(ways, float("inf"))
    for _ in range(_REPEATS):
        for name, work in ways.items():
            started = time.process_time()
            deque(work(), maxlen=0)
            seconds[name] = min(seconds[name], time.process_time() - started)
    tokens = sum(map(len, sentences))
    rows = ([name, round(tokens / own), seconds["tagging"] / own] for name, own in seconds.items())
    print_table("Speed", ["Work", "Tokens a CPU second", "Share of tagging's"], rows)
