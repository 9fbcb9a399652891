"""A model with the [output] section stored in it: its lists and patterns, and thresholds that are given or fitted."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from lexitag.data.text.labels import units_of
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError, NotPublished, suggest
from lexitag.evaluation.leaks import leak_curve
from lexitag.evaluation.predicting import Compared, compared
from lexitag.evaluation.thresholds import Measure, Ranking, without_thresholds
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model
from lexitag.training.output_settings import OutputSettings

log = logging.getLogger(__name__)


def check_output(settings: OutputSettings, train: Dataset) -> None:
    """Raise at a list that cannot be read or at a type that the training data lacks, before anything is trained."""
    Corrections.read(settings.always, settings.never, settings.ids)
    if train.sentences and settings.types:
        _check_types(
            settings,
            {span.label for each in train.sentences for span in [*units_of(each.labels, train.scheme), *each.inner]},
        )


def _check_types(settings: OutputSettings, known: Collection[str]) -> None:
    if unknown := sorted(settings.types.difference(known, settings.patterns)):
        raise LexitagError(f"[output] names the type {unknown[0]}, which is not labelled. {suggest(unknown[0], known)}")


def with_output(
    model: Model, settings: OutputSettings, dev: Dataset | None, before_refit: Model | None = None
) -> Model:
    """Return the model with the lists and thresholds of the [output] section.

    A threshold for a target, such as a recall, is fitted on `dev`. If the model was trained on `dev` too,
    `before_refit` is the model from before that, and it is returned instead: the threshold holds only for it.

    Raises:
        NotPublished: If a target is out of the model's reach. The model must then be kept back.
    """
    model = before_refit if before_refit and settings.targets else model
    _check_types(settings, model.labels)
    least = settings.min_confidence
    corrections = replace(
        Corrections.read(settings.always, settings.never, settings.ids),
        min_confidence=0.0 if isinstance(least, Mapping) else least,
        thresholds=least if isinstance(least, Mapping) else {},
        patterns=settings.patterns,
    )
    model = model.corrected(corrections, corrections.min_confidence, settings.alternatives)
    corrections = replace(model.corrections, thresholds=corrections.thresholds)
    if settings.targets:
        if not dev or not dev.sentences:
            raise LexitagError(f"output.{settings.targets[0][0]} is fitted on held-out sentences. Name a dev file.")
        corrections = _fit_thresholds(model.with_corrections(corrections), settings, dev)
    return model.with_corrections(corrections)


def _fit_thresholds(model: Model, settings: OutputSettings, dev: Dataset) -> Corrections:
    @cache
    def rows(alternatives: bool) -> list[Compared]:
        return compared(without_thresholds(model, alternatives), dev)

    corrections = model.corrections
    for measure, label, wanted in settings.targets:
        what = f"output.{measure}" + (f" for {label}" if label else "")
        if measure == "hidden":
            least = _fit_hiding(what, model.with_corrections(corrections), dev, label, wanted)
            corrections = replace(corrections, hide_above={**corrections.hide_above, label or "": least})
            continue
        ranking = Ranking.of(rows(settings.alternatives), label)
        if not ranking.gold:
            raise LexitagError(f"{what} cannot be fitted: the held-out sentences have no such entity. Label more.")
        if measure == "recall" and ranking.lower_bound(measure, 0) < wanted and model.has_alternatives:
            wider = Ranking.of(rows(True), label)
            if wider.at(0).correct > ranking.at(0).correct:
                types = {*corrections.alternatives, *(model.labels if label is None else [label])}
                corrections = replace(corrections, alternatives=sorted(types))
                ranking = wider
        least = ranking.threshold(measure, wanted)
        if label is None:
            corrections = replace(corrections, min_confidence=least)
        else:
            corrections = replace(corrections, thresholds={**corrections.thresholds, label: least})
        _check_outcome(what, ranking, measure, wanted, least)
    return corrections


def _fit_hiding(what: str, model: Model, dev: Dataset, label: str | None, wanted: float) -> float:
    """Return the highest threshold at which redaction hides the wanted share of new text nine times in ten."""
    for threshold, found in leak_curve(model, dev, None if label is None else [label]):
        outcome = (
            f"a threshold of {threshold:g} hides {1 - found.identifiers.share:.1%} of {found.identifiers.whole:,} "
            f"held-out entities and {found.other_text.share:.1%} of the other tokens, and at least "
            f"{1 - found.identifiers.high:.1%} of new entities nine times in ten"
        )
        if 1 - found.identifiers.high >= wanted:
            log.info("%s: %s", what, outcome)
            return threshold
        if not found.identifiers.part:
            break
    raise NotPublished(f"{what}: {wanted:g} cannot be promised, so the model is kept back; {outcome}. Label more.")


def _check_outcome(what: str, ranking: Ranking, measure: Measure, wanted: float, least: float) -> None:
    counts = ranking.at(least)
    bound = ranking.lower_bound(measure, least)
    outcome = (
        f"a least confidence of {least:g} gives precision {counts.precision:.3f} and recall {counts.recall:.3f} on "
        f"held-out sentences, and a {measure} of at least {bound:.3f} on new text nine times in ten"
    )
    if bound >= wanted:
        log.info("%s: %s", what, outcome)
    elif getattr(counts, measure) >= wanted:
        message = "%s: the %d held-out entities are too few to promise %g, so label more of them; %s"
        log.warning(message, what, ranking.gold, wanted, outcome)
    else:
        raise NotPublished(f"{what}: {wanted:g} is out of this model's reach, so it is kept back; {outcome}.")
