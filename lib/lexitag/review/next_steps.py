"""Advice for a model, at the cost of a few quick trainings. `train` and `run` both come here, so they agree."""

from collections.abc import Sequence

from lexitag.data.text.labels import Scheme, labels_of
from lexitag.data.text.nesting import outer_and_inner
from lexitag.evaluation.forecast import FEWEST_SENTENCES, quick_curve
from lexitag.lexicon.lexicon import Lexicon
from lexitag.review.advice import Advice
from lexitag.review.commands import Commands
from lexitag.tagger.features.pool import Pool
from lexitag.training.estimating import Estimate
from lexitag.training.settings import Training


def advice_for(
    estimate: Estimate,
    settings: Training,
    commands: Commands,
    lexicon: Lexicon | None,
    raw_paths: Sequence[str] = (),
    has_curve: bool = True,
) -> Advice:
    """The curve has the default templates, so that the advice does not depend on what a search has chosen."""
    splits, curve = estimate.splits, None
    train, dev = splits.train, splits.dev
    if (
        has_curve
        and settings.kind.fit
        and len(train.sentences) >= FEWEST_SENTENCES
        and train.sentences[0].source.checked
    ):
        curve = quick_curve(train, dev, Pool.of(train, lexicon), settings.seed)
    scheme = Scheme.PLAIN if dev.scheme is Scheme.PLAIN else Scheme.IOB2
    pairs = zip(dev.sentences, estimate.pairs, strict=False)
    predicted = [labels_of(outer_and_inner(found)[0], len(each), scheme) for each, (_, found) in pairs]
    return Advice(splits, predicted, settings, commands, curve, lexicon, raw_paths, estimate)
