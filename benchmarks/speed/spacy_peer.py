"""spaCy's small pipeline as a peer: its CNN entity recogniser, without word vectors, trained on the same file."""

import json
import random
import time
from pathlib import Path

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from benchmarks.corpora import WORK, split_files
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.scores import score

EPOCHS = 12
_BATCH = 32


def trained(data: Path, name: str) -> tuple[spacy.Language, dict]:
    """The epoch that is best on dev, with its test `f1`, CPU `seconds` and `megabytes`. It is kept on disk."""
    folder = WORK / "spacy" / name.replace("/", "-")
    if not (result := folder.with_suffix(".json")).exists():
        folder.mkdir(parents=True, exist_ok=True)
        train, dev, test = (read_labelled(path, quiet=True) for path in split_files(data, name).values())
        seconds = _train(spacy.blank(name.split("/")[0]), train, dev, folder)
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        result.write_text(
            json.dumps({"f1": _f1(spacy.load(folder), test), "seconds": seconds, "megabytes": size / 1e6})
        )
    return spacy.load(folder), json.loads(result.read_text())


def documents(nlp: spacy.Language, data: Dataset) -> list[Doc]:
    return [Doc(nlp.vocab, list(each.tokens)) for each in data.sentences]


def _train(nlp: spacy.Language, train: Dataset, dev: Dataset, folder: Path) -> float:
    spacy.util.fix_random_seed(0)
    nlp.add_pipe("ner")
    gold = [Doc(nlp.vocab, list(each.tokens), ents=list(each.labels)) for each in train.sentences]
    examples = list(map(Example, documents(nlp, train), gold))
    optimiser, seconds, best = nlp.initialize(lambda: examples), 0.0, -1.0
    for _ in range(EPOCHS):
        started = time.process_time()
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, _BATCH):
            nlp.update(batch, sgd=optimiser, drop=0.1)
        seconds += time.process_time() - started
        if (f1 := _f1(nlp, dev)) > best:
            best = f1
            nlp.to_disk(folder)
    return seconds


def _f1(nlp: spacy.Language, data: Dataset) -> float:
    tagged = nlp.pipe(documents(nlp, data))
    labels = [[f"{each.ent_iob_}-{each.ent_type_}" if each.ent_type_ else "O" for each in doc] for doc in tagged]
    return 100 * score(data.labels, labels, data.scheme).f1
