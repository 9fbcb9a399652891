"""Probable mistakes in a labelled file: where a model that never saw the sentence is sure of something else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import judged
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.tagger import Disagreement, log_odds
from lexitag.tagger.kinds import check_inputs
from lexitag.tagger.model import Model
from lexitag.tagger.network.training import default_epochs
from lexitag.training.fitting import USUAL_NETWORK_WEIGHT, fit_model
from lexitag.training.plan import Plan
from lexitag.training.settings import ContextSettings

_FOLDS = 5
_EPOCHS_DIVISOR = 4
"""Each fold's network makes this fraction of the usual passes, so that all five cost about what one usual does."""


class Doubt(NamedTuple):
    sentence: int
    start: int
    end: int
    proposed: list[str]
    log_odds: float
    """The log-odds of the proposed labels against the file's labels."""


def doubts(plan: Plan, lexicon: Lexicon | None = None) -> list[Doubt]:
    """Return likely label errors, strongest first. Folds are dealt round-robin, so other mentions count as evidence."""
    data, found = plan.data, []
    check_inputs(plan.settings.model.kind, {"train": True, "lexicon": lexicon})
    if len(data.sentences) < _FOLDS:
        raise LexitagError(f"an audit needs at least {_FOLDS} sentences.", data.source)
    settings = plan.settings
    if settings.kind.fit:  # there is no dev set to fit the weights on
        weight = USUAL_NETWORK_WEIGHT if settings.network.weight is None else settings.network.weight
        epochs = settings.network.epochs or -(-default_epochs(data.token_count) // _EPOCHS_DIVISOR)
        given = {
            "network": settings.network.model_copy(update={"weight": weight, "epochs": epochs}),
            "context": ContextSettings(weight=0),
        }
        plan = replace(plan, settings=settings.model_copy(update=given))
    pool = plan.pool(lexicon) if settings.kind.fit else None
    folds = np.arange(len(data.sentences)) % _FOLDS
    for fold in range(_FOLDS):
        model = fit_model(replace(plan, train=data.subset(np.flatnonzero(folds != fold))), pool=pool)
        numbers = np.flatnonzero(folds == fold).tolist()
        for number, each in zip(numbers, _disagreements(model, data.subset(numbers).sentences), strict=True):
            (unjudged,) = judged([data.sentences[number]], [each.labels])
            for start, end, odds in each.stretches():
                if not data.sentences[number].is_partial or unjudged[start:end] != list(
                    data.sentences[number].labels[start:end]
                ):
                    found.append(Doubt(number, start, end, each.labels[start:end], odds))
    # Odds for each step into or out of a token: their sum would put every long, unusual name first.
    return sorted(found, key=lambda doubt: -doubt.log_odds / (doubt.end - doubt.start + 1))


def _disagreements(model: Model, sentences: Sequence[Sentence]) -> list[Disagreement]:
    """Compare predictions with the file's labels. A kind that cannot score those gives its own labels' log-odds."""
    if model.crf_tagger:
        return model.crf_tagger.disagreements(sentences)
    found = []
    for sentence, (labels, confidences) in zip(sentences, model.predict_scored(sentences), strict=True):
        differs = np.array(labels) != np.array(sentence.labels)
        found.append(Disagreement(labels, differs.tolist(), (log_odds(np.array(confidences)) * differs).tolist()))
    return found
