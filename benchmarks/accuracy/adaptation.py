"""Parts of speech from web text to biomedicine: the model of Miller, Torii and Vijay-Shanker, and ours."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.accuracy.hmm import trained, words_of
from benchmarks.tables import print_table
from lexitag.classic.hmm.adapted import AdaptedTagger
from lexitag.classic.hmm.adapted_learning import damped_em
from lexitag.classic.hmm.corpus import LocalCorpus
from lexitag.data.formats.files import text_lines
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import folds_of
from lexitag.tagger.protocol import Tagger

TEST_SENTENCES = 1819
DEV_STEP = 8
"""Dev is every eighth sentence before the test part."""
COMMON_TAGS = {"-LRB-": "(", "-RRB-": ")", "TO": "IN", "NNP": "NN", "NNPS": "NNS", "HYPH": ":"}
PUBLISHED = {"order": 1, "blend": False, "context_weight": 0, "iterations": 3}
"""The lecture gives neither the damping nor the passes, so those were chosen on dev."""


def mapped(labels: list) -> np.ndarray:
    return np.array([COMMON_TAGS.get(tag, tag) for tag in chain.from_iterable(labels)])


def accuracy(tagger: Tagger, data: Dataset) -> float:
    return 100 * float(np.mean(mapped(data.labels) == mapped(tagger.predict(data.sentences))))


def corpora(data: Path) -> tuple[Dataset, Dataset, list]:
    raw = [line.split() for path in sorted((data / "bio/raw").iterdir()) for line in text_lines(path) if line.strip()]
    return read_labelled(data / "en/pos/train.conll.gz"), read_labelled(data / "bio/pos.conll.gz"), raw


def coverage(tagger: AdaptedTagger, genia: Dataset) -> str:
    """Of GENIA's pairs of word and tag, the percentage that the lexicon holds: by types, and by tokens."""
    pairs = Counter(zip(map(normalise, chain.from_iterable(words_of(genia))), mapped(genia.labels), strict=True))
    tags, table = mapped([tagger.tags]), tagger.emissions.tolil()
    held = [tag in tags[table.rows[tagger.symbols(word)]] for word, tag in pairs]
    return f"{100 * np.mean(held):.2f}; {100 * np.average(held, weights=list(pairs.values())):.2f}"


def compare(data: Path) -> None:
    source, genia, raw = corpora(data)
    test, folds = replace(genia, sentences=genia.sentences[-TEST_SENTENCES:]), folds_of(genia, 5)
    plain = accuracy(trained("hmm", source).tagger, test)

    def row(name: str, settings: dict, by_folds: bool) -> list:
        tagger = trained("adapted-hmm", source, raw, **settings).tagger
        found = accuracy(tagger, test)
        folded = (
            accuracy(
                trained(
                    "adapted-hmm", source, raw + words_of(genia.subset(np.flatnonzero(folds != k))), **settings
                ).tagger,
                genia.subset(np.flatnonzero(folds == k)),
            )
            for k in range(5)
        )
        return [
            name,
            found,
            100 * (found - plain) / (100 - plain),
            coverage(tagger, genia),
            mean(folded) if by_folds else "",
        ]

    arms = [
        ("the paper's model", PUBLISHED, True),
        ("+ blend", {"order": 1, "context_weight": 0}, False),
        ("+ contexts", {"order": 1}, False),
        ("+ second order, the default", {}, True),
    ]
    header = ["Model", "Test", "Errors removed, %", "Pairs in the lexicon: types; tokens", "5 folds"]
    print_table("From en/pos to GENIA", header, chain([["hmm", plain, "", "", ""]], (row(*arm) for arm in arms)))


def more_em(data: Path) -> None:
    """Undamped EM on a tenth of the raw text, from three starts. The last has learned from GENIA's own labels."""
    source, genia, raw = corpora(data)
    places = np.arange(len(genia.sentences) - TEST_SENTENCES)
    dev, rest = genia.subset(places[places % DEV_STEP == 0]), genia.subset(places[places % DEV_STEP > 0])
    taught, sample = trained("hmm", rest).tagger, raw[::10]
    starts = {
        "the paper's model": trained("adapted-hmm", source, raw, **PUBLISHED | {"iterations": 0}).tagger,
        "ours": trained("adapted-hmm", source, raw, iterations=0).tagger,
        "hmm from GENIA's labels": AdaptedTagger(
            taught.tags, False, taught.symbols, taught.transitions, taught.emissions
        ),
    }
    gold, tokens = mapped(dev.labels), sum(map(len, sample))

    def rows() -> Iterator[list]:
        for name, model in starts.items():
            with LocalCorpus(lambda: sample).encoded(model.symbols) as total:
                for done, (likelihood, following) in enumerate(islice(damped_em(model, total, 1), 9)):
                    if done in (0, 1, 2, 4, 8):
                        found = mapped(model.predict(dev.sentences))
                        nouns_as_adjectives = np.count_nonzero((gold == "NN") & (found == "JJ"))
                        yield [
                            name,
                            done,
                            f"{likelihood / tokens:.3f}",
                            100 * np.mean(found == gold),
                            nouns_as_adjectives,
                        ]
                    model = following

    header = ["Start", "Passes", "Log-likelihood a token", "Accuracy", "Nouns tagged as adjectives"]
    print_table(f"More EM, on {len(gold):,} dev tokens of GENIA", header, rows())
