"""Training on bn/news with its lexicon, and tagging with the default model and the linear one."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pycrfsuite

import lexitag
from benchmarks.corpora import WORK, finished, megabytes, split_files
from benchmarks.speed import crfsuite, spacy_peer
from benchmarks.speed.ratio import Ratio, timed
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset
from lexitag.tagger.model import Model

_KNOWN = 3000


def bengali_model(data: Path, **settings: object) -> tuple[float, Model]:
    """The seconds that `lexitag.train` takes, and its model."""
    workspace, files = finished(data, "bn/news", "lexicon").workspace.root, split_files(data, "bn/news")
    given = {name.replace("_", "."): value for name, value in settings.items()}
    return timed(lambda: lexitag.train(files["train"], dev=files["dev"], lexicon=workspace, settings=given))


def unseen_text(data: Path) -> Dataset:
    return read_labelled(data / "bn/karim/train.conll.gz", quiet=True).subset(range(15_000))


def on_new_text(model: Model, work: Callable[[Model], object], repeats: int = 2) -> float:
    """The seconds that `work` takes with a copy of the model that is ready to tag, but has no word in its cache."""
    times = []
    for _ in range(repeats):
        fresh = Model.from_state_dict(model.to_state_dict())
        fresh.tag(["a", "a"])
        times.append(timed(partial(work, fresh))[0])
    return min(times)


def measure(data: Path) -> Iterator[Ratio]:
    peer, text, test = crfsuite.trained(data / "bn/news"), unseen_text(data), data / "bn/news/test.conll.gz"
    tagger, sentences = pycrfsuite.Tagger(), [each.tokens for each in text.sentences]
    tagger.open_inmemory(peer.model)
    theirs, _ = timed(lambda: [tagger.tag(crfsuite.attributes(each)) for each in sentences])
    their_known, _ = timed(lambda: [tagger.tag(crfsuite.attributes(each)) for each in sentences[:_KNOWN]])
    print(f"CRFsuite: {len(peer.model) / 1e6:.1f} MB, {text.token_count / theirs:,.0f} tokens a second")
    bengali_model(data, network_epochs=1)  # compiles
    for name, enabled in {"linear": False, "default": True}.items():
        seconds, model = bengali_model(data, network_enabled=enabled)
        f1 = f"F1 {100 * lexitag.evaluate(model, test).f1:.1f} against {peer.f1:.1f}; {megabytes(model):.0f} MB"
        yield Ratio(f"training, {name}", "CRFsuite, L-BFGS", seconds, peer.training_seconds, f1)
        ours = on_new_text(model, lambda fresh: fresh.predict(text.sentences))
        beside = f"{text.token_count / ours:,.0f} tokens a second"
        yield Ratio(f"in bulk, {name}", "CRFsuite with its attributes", ours, theirs, beside)
        ours = on_new_text(model, lambda fresh: list(map(fresh.tag, sentences)), 1)
        yield Ratio(f"a sentence a call, {name}", "the same", ours, theirs, f"{1e6 * ours / len(sentences):.0f} µs")
        ours, _ = timed(lambda model=model: list(map(model.tag, sentences[:_KNOWN])), 2)
        yield Ratio(f"the same, known words, {name}", "the same", ours, their_known, f"{1e6 * ours / _KNOWN:.0f} µs")
    yield from _against_spacy(data, model, [printed(each)[0] for each in text.sentences[:5000]])
    model.save(folder := str(WORK / "bengali-model"))

    def process(code: str) -> float:
        return timed(lambda: subprocess.run([sys.executable, "-c", code], check=True), 3)[0]

    ours = process(f"import lexitag; lexitag.load({folder!r}).tag({list(sentences[0])!r})")
    yield Ratio("load and tag one sentence", "import numpy, numba", ours, process("import numpy, numba"))


def _against_spacy(data: Path, model: Model, texts: list[str]) -> Iterator[Ratio]:
    """Both sides split the text into tokens too."""
    nlp, result = spacy_peer.trained(data, "bn/news")
    model.entities(texts[0])
    ours = on_new_text(model, lambda fresh: list(map(fresh.entities, texts[:2000])), 1)
    theirs, _ = timed(lambda: [nlp(text).ents for text in texts[:2000]])
    beside = "its F1 {f1:.1f}, {seconds:.0f} CPU s of training, {megabytes:.0f} MB".format(**result)
    yield Ratio("entities of a short text, a call each", "spaCy's small pipeline", ours, theirs, beside)
    ours = on_new_text(model, lambda fresh: list(fresh.iter_entities(texts)), 1)
    theirs, count = timed(lambda: sum(map(len, nlp.pipe(texts))))
    yield Ratio("the same in bulk", "the same", ours, theirs, f"its {count / theirs:,.0f} tokens a second")
