"""One EM iteration of a 13-state HMM on 115,000 tokens of citations, against hmmlearn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from benchmarks.speed.ratio import Ratio, timed
from lexitag.classic.hmm.corpus import LocalCorpus, SentenceBatch
from lexitag.classic.hmm.field_learning import FieldLearner, expectations
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.data.formats.files import text_lines


def measure(data: Path) -> Iterator[Ratio]:
    records = [line.split() for line in text_lines(data / "fields/citations-unlabelled-rexa.txt") if line.strip()]
    corpus, settings = LocalCorpus(lambda: records), HmmSettings(transitions="learned", boundary="none", smoothing=0)
    learner = FieldLearner(list("abcdefghijklm"), corpus.word_counts(), settings)
    start = learner.start(np.random.default_rng(0))
    with corpus.encoded(learner.blank.encode) as total:

        def iteration() -> float:
            likelihood, *counts = total(partial(expectations, [start.tagger]))[0]
            learner.maximised(start, *counts)
            return likelihood

        seconds, ours = timed(iteration, 5)
    symbols, bounds = SentenceBatch.of(records, learner.blank.encode)
    for implementation in ("log", "scaling"):

        def theirs(implementation: str = implementation) -> float:
            peer = CategoricalHMM(
                13, n_features=len(start.own), n_iter=1, init_params="", implementation=implementation
            )
            peer.startprob_, peer.transmat_, peer.emissionprob_ = start.tagger.first, start.tagger.links[0], start.own.T
            return peer.fit(symbols[:, None], np.diff(bounds)).monitor_.history[-1]

        peer_seconds, likelihood = timed(theirs, 2)
        name = f"hmmlearn, {implementation}" + " (its default)" * (implementation == "log")
        yield Ratio("an EM iteration", name, seconds, peer_seconds, f"log-likelihood {ours:.1f} and {likelihood:.1f}")
