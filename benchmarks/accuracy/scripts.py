"""Nested entities in German, and Thai and Chinese from text without spaces."""

from collections.abc import Iterator
from pathlib import Path

import pycrfsuite

import lexitag
from benchmarks.corpora import WORK, lexicon_of, split_files
from benchmarks.speed import crfsuite
from benchmarks.speed.ratio import timed
from benchmarks.speed.tagging import on_new_text
from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.scores import Counts
from lexitag.tagger.model import Model

LANGUAGES = ("zh", "th")


def nested(data: Path) -> None:
    """GermEval's own measure sums the counts of both layers, in each of which a span must be on the right one."""
    lexicon_of(data, "de/germeval")
    files = split_files(data, "de/germeval-nested")
    model = lexitag.train(files["train"], dev=files["dev"], lexicon=WORK / "accuracy/de-germeval")
    model.save(WORK / "nested")
    scores = lexitag.evaluate(model, files["test"])
    both = Counts(*(sum(getattr(each, name) for each in scores.by_layer) for name in ("correct", "predicted", "gold")))
    rows = zip(
        ("outer", "inner", "both, as GermEval counts", "both, on any layer"),
        (*scores.by_layer, both, scores),
        strict=True,
    )
    header = ["Layer", "Precision", "Recall", "F1"]
    print_table(
        "de/germeval-nested", header, ([name, 100 * c.precision, 100 * c.recall, 100 * c.f1] for name, c in rows)
    )


def unspaced(data: Path) -> None:
    """Each language's model from its file of words, and from its spans over text. There is no raw text."""

    def rows() -> Iterator[list[object]]:
        for language in LANGUAGES:
            for ending in ("conll", "jsonl"):
                train, dev, test = (data / language / f"{split}.{ending}.gz" for split in ("train", "dev", "test"))
                model = lexitag.train(train, dev=dev)
                model.save(WORK / f"unspaced-{language}-{ending}")
                on_words = 100 * lexitag.evaluate(model, test).f1 if ending == "conll" else ""
                from_text = 100 * lexitag.evaluate(model, data / language / "test.jsonl.gz").f1
                yield [language, train.name, model.tokeniser.conventions.units, on_words, from_text]

    print_table("Test F1", ["Data", "Trained on", "Units", "On the gold words", "From text"], rows())


def unspaced_speed(data: Path) -> None:
    """CRFsuite is given our units, and works out its attributes. Run `unspaced` first."""

    def row(language: str, ending: str) -> list[object]:
        model = Model.load(WORK / f"unspaced-{language}-{ending}")
        texts = [each.text for each in read_labelled(data / language / "train.jsonl.gz", quiet=True).sentences]
        units = [Sentence(each, document=n) for n, text in enumerate(texts) for each in model.tokeniser.split(text)]
        model.entities(texts[0])
        on_units = on_new_text(model, lambda fresh: fresh.predict(units), 1)
        on_text = on_new_text(model, lambda fresh: list(fresh.iter_entities(texts)), 1)
        trainer, file = pycrfsuite.Trainer("ap", {"max_iterations": 2}, verbose=False), str(WORK / "unspaced.crfsuite")
        for each in units[:1000]:
            trainer.append(crfsuite.attributes(each.tokens), model.tag(each.tokens))
        trainer.train(file)
        with pycrfsuite.Tagger().open(file) as peer:
            theirs, _ = timed(lambda: [peer.tag(crfsuite.attributes(each.tokens)) for each in units])
        return [language, model.tokeniser.conventions.units, theirs / on_units, theirs / on_text]

    rows = (row(language, ending) for language in LANGUAGES for ending in ("conll", "jsonl"))
    print_table("Times CRFsuite's speed", ["Data", "Units", "Given the same units", "From the text"], rows)


PARTS = {"nested": nested, "unspaced": unspaced, "unspaced-speed": unspaced_speed}
