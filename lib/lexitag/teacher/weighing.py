"""Finds what a teacher's answers are worth beside a model's own scores, and what having it on call would give."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from lexitag.data.tasks import text_spans, with_text_spans
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import Scheme
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Answered, Dataset, Sentence
from lexitag.evaluation.judging import Opinions
from lexitag.evaluation.predicting import judged
from lexitag.evaluation.scores import score
from lexitag.tagger.calling import doubts_of
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.model import BATCH_TOKENS, Model
from lexitag.teacher.on_call import as_answer, with_teacher_weight
from lexitag.teacher.probabilities import iob2_labels, labelled_sentences
from lexitag.training.weighting import smooth

USUAL_WEIGHT = 0.6
"""The teacher's weight where no checked sentence can show its worth."""
_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_SHARES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0)
_QUANTILES = 101


class Hearing(NamedTuple):
    """Labelled sentences, each with the teacher's answer, on which a model is tried with that teacher."""

    data: Dataset
    answers: Sequence[Answered]

    @classmethod
    def of(cls, model: Model, data: Dataset, opinions: Opinions) -> "Hearing":
        """Those of the data's sentences that the teacher has answered."""
        sentences = []
        answers = []
        for sentence in data.sentences:
            if not (opinion := opinions.get(printed(sentence)[0])):
                continue
            if list(opinion.tokens) != list(sentence.tokens):
                if model.scheme is Scheme.PLAIN:
                    continue
                opinion = replace(with_text_spans(sentence, text_spans(opinion)), possible=None, source=opinion.source)
            sentences.append(sentence)
            answers.append(as_answer(model, replace(opinion, document=sentence.document), opinion.source))
        return cls(replace(data, sentences=sentences), answers)

    def f1(self, model: Model, weight: float, is_asked: Iterable[bool] | None = None) -> float:
        """The model's F1 if it joins the teacher's answers by that weight, in all sentences or in those marked."""
        sentences = self.data.sentences
        triples = zip(sentences, self.answers, repeat(True) if is_asked is None else is_asked, strict=False)
        found = with_teacher_weight(model, weight).predict([answer if asked else own for own, answer, asked in triples])
        return score(self.data.labels, judged(sentences, found), self.data.scheme).f1

    def curve(self, model: Model, weight: float) -> list[tuple[float, float]]:
        """Shares of the tokens, each with the model's F1 if the teacher answers its most doubted ones up to that."""
        if not (sentences := self.data.sentences):
            return []
        order = np.argsort(doubts(model, sentences), kind="stable")[::-1]
        shares = np.empty(len(order))
        shares[order] = np.cumsum([len(sentences[place]) for place in order]) / self.data.token_count
        return [(share, self.f1(model, weight, shares <= share)) for share in _SHARES]

    def best_weight(self, model: Model) -> float:
        """The teacher's weight of the best F1. Scores are smoothed, so that a lucky point cannot win."""
        scores = [self.f1(model, weight) for weight in _WEIGHTS]
        best = int(smooth(scores).argmax())
        return _WEIGHTS[best] if scores[best] > scores[0] else 0.0


def doubts(model: Model, sentences: Sequence[Sentence]) -> list[float]:
    assert model.crf_tagger
    return model.in_batches(partial(doubts_of, model.crf_tagger), sentences)


def doubt_quantiles(model: Model, sentences: Sequence[Sentence]) -> list[float]:
    """The doubt at each percentile of these sentences' tokens, to three digits."""
    by_token = np.repeat(doubts(model, sentences), list(map(len, sentences)))
    return [float(f"{each:.3g}") for each in np.quantile(by_token, np.linspace(0, 1, _QUANTILES))]


def second_opinions(model: Model, weight: float, taught: Sequence[Sentence]) -> list[Sentence]:
    """The taught sentences with the probabilities that the teacher and the model give together.

    A sentence that the teacher left partly open, or whose entities nest, stays as it is.
    """
    joining = with_teacher_weight(model, weight)
    assert joining.crf_tagger
    found = []
    for batch in batches(taught, BATCH_TOKENS):
        answers = [as_answer(model, each, each.source) for each in batch]
        joined = joining.in_batches(partial(_with_probabilities, joining.crf_tagger), answers)
        for sentence, own in zip(batch, joined, strict=True):
            is_kept = sentence.inner or sentence.open_tokens or sentence.source.types is not None
            found.append(sentence if is_kept else replace(sentence, labels=own.labels, possible=own.possible))
    return found


def _with_probabilities(tagger: CrfTagger, sentences: Sequence[Sentence]) -> list[Sentence]:
    lattice = tagger.lattice(sentences)
    states = tagger.crf.states
    labels = iob2_labels(states)
    columns = list(map(labels.index, states.written))
    probabilities = tagger.crf.marginals(lattice.scores, lattice.bounds, columns, len(labels), tagger.temperature)
    return labelled_sentences(sentences, probabilities, states)
