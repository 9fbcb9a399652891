"""Advice for a model that was trained from local files, at the cost of a few quick trainings."""

from lexitag.data.splits import LabelledSettings, Splits, hold_out
from lexitag.evaluation.forecast import FEWEST_SENTENCES, quick_curve
from lexitag.evaluation.predicting import predictions
from lexitag.evaluation.scores import Scores
from lexitag.evaluation.thresholds import without_thresholds
from lexitag.review.advice import Advice, Step
from lexitag.review.commands import Commands
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from lexitag.training.inputs import Inputs


def next_steps(model: Model, inputs: Inputs, commands: Commands) -> tuple[Scores | None, list[Step]]:
    """The model's scores on dev, and the steps.

    Without a dev set there are no scores, and the steps rest on a quick model's mistakes on held-out sentences.
    """
    train, dev, tagger = inputs.train, inputs.dev, model.tagger
    if not isinstance(tagger, CrfTagger) or len(train.sentences) < FEWEST_SENTENCES:
        return None, []
    if not dev:
        train, dev = hold_out(train, LabelledSettings().dev_share)
    pool = Pool(tagger.encoder.columns, tagger.encoder.templates, inputs.settings.features.min_count or 2)
    curve = quick_curve(train, dev, pool, inputs.settings.seed)
    predicted = predictions(without_thresholds(model), dev) if inputs.dev else curve.predicted
    advice = Advice(Splits(train, dev, dev.subset([])), predicted, inputs.settings, commands, curve, inputs.lexicon)
    return advice.scores if inputs.dev else None, advice.steps()
