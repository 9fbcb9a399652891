"""Advice for a model that was trained from local files, at the cost of a few quick trainings."""

from lexitag.data.splits import DEV_SHARE
from lexitag.evaluation.forecast import FEWEST_SENTENCES, quick_curve
from lexitag.evaluation.predicting import predictions
from lexitag.evaluation.thresholds import without_thresholds
from lexitag.review.advice import Advice
from lexitag.review.commands import Commands
from lexitag.tagger.features.pool import Pool
from lexitag.training.inputs import Inputs
from lexitag.training.train import Trained


def advice_for(trained: Trained, inputs: Inputs, commands: Commands) -> Advice | None:
    """The model's scores on dev and the next steps, or None for a kind or a training set that allows neither."""
    splits, settings, tagger = trained.splits, inputs.settings, trained.model.crf_tagger
    if not tagger or len(splits.train.sentences) < FEWEST_SENTENCES:
        return None
    if not splits.dev.sentences:  # there were too few entities to fit on, so a quick model's mistakes must do
        splits = splits.holding_out(DEV_SHARE)
    pool = Pool(tagger.encoder.columns, tagger.encoder.templates, settings.features.min_count or 2)
    is_checked = all(each.source.checked for each in splits.train.sentences)
    curve = quick_curve(splits.train, splits.dev, pool, settings.seed) if is_checked else None
    if curve and not trained.splits.dev.sentences:
        return Advice(splits, curve.predicted, settings, commands, curve, inputs.lexicon)
    predicted = predictions(without_thresholds(trained.judged), splits.dev)
    return Advice(splits, predicted, settings, commands, curve, inputs.lexicon)
