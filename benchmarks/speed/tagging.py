"""Training on bn/news with its lexicon, and tagging with the default model and the linear one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path

import pycrfsuite

import lexitag
from benchmarks.corpora import WORK, lexicon_folder, megabytes, split_files
from benchmarks.speed import crfsuite, spacy_peer
from benchmarks.speed.ratio import Ratio, timed
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset
from lexitag.tagger.model import Model

_ROUNDS = 4
"""All sides take turns, so that a slow spell of the machine hits them alike. Each one's best time counts."""
_MODELS = {"linear": {"network_enabled": False}, "default": {}, "no-lexicon": {"has_lexicon": False}}


def bengali_model(data: Path, has_lexicon: bool = True, **settings: object) -> tuple[float, Model]:
    """The seconds that `lexitag.train` takes, and its model."""
    workspace, files = lexicon_folder(data, "bn/news"), split_files(data, "bn/news")
    given = {name.replace("_", "."): value for name, value in settings.items()}
    return timed(
        lambda: lexitag.train(
            files["train"], dev=files["dev"], lexicon=workspace if has_lexicon else None, settings=given
        )
    )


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
    bengali_model(data, network_epochs=1)  # compiles
    works = {"CRFsuite": lambda: timed(lambda: [tagger.tag(crfsuite.attributes(each)) for each in sentences])[0]}
    for name, settings in _MODELS.items():
        seconds, model = bengali_model(data, **settings)
        model.save(WORK / f"bengali-{name}")
        f1, always = (100 * lexitag.evaluate(each, test).f1 for each in (model, _with_network_always(model)))
        beside = f"F1 {f1:.2f} against {peer.f1:.1f}; {always:.2f} with any network always running"
        beside += f"; it runs on {model.tagger.network_share(text.sentences):.0%}; {megabytes(model):.0f} MB"
        yield Ratio(f"training, {name}", "CRFsuite, L-BFGS", seconds, peer.training_seconds, beside)
        works[f"in bulk, {name}"] = partial(on_new_text, model, lambda fresh: fresh.predict(text.sentences))
        works[f"a sentence a call, {name}"] = partial(
            on_new_text, model, lambda fresh: list(map(fresh.tag, sentences)), 1
        )
    rounds = [[work() for work in works.values()] for _ in range(_ROUNDS)]
    best = dict(zip(works, map(min, *rounds), strict=True))
    theirs = best.pop("CRFsuite")
    for name, ours in best.items():
        beside = f"{text.token_count / ours:,.0f} tokens a second against {text.token_count / theirs:,.0f}"
        yield Ratio(name, "CRFsuite with its attributes", ours, theirs, beside)


def _with_network_always(model: Model) -> Model:
    return replace(model, tagger=replace(model.tagger, sure_lead=inf))


def default_model(data: Path) -> Path:
    """The folder of the default model, which is trained only if there is none."""
    if not (folder := WORK / "bengali-default").exists():
        bengali_model(data)[1].save(folder)
    return folder


def against_spacy(data: Path) -> Iterator[Ratio]:
    """Both sides split the text into tokens too."""
    nlp, result = spacy_peer.trained(data, "bn/news")
    model, texts = Model.load(default_model(data)), [printed(each)[0] for each in unseen_text(data).sentences[:5000]]
    model.entities(texts[0])
    ours = on_new_text(model, lambda fresh: list(map(fresh.entities, texts[:2000])), 1)
    theirs, _ = timed(lambda: [nlp(text).ents for text in texts[:2000]])
    beside = "its F1 {f1:.1f}, {seconds:.0f} CPU s of training, {megabytes:.0f} MB".format(**result)
    yield Ratio("entities of a short text, a call each", "spaCy's small pipeline", ours, theirs, beside)
    ours = on_new_text(model, lambda fresh: list(fresh.iter_entities(texts)), 1)
    theirs, count = timed(lambda: sum(map(len, nlp.pipe(texts))))
    yield Ratio("the same in bulk", "the same", ours, theirs, f"its {count / theirs:,.0f} tokens a second")
