"""Trains the `InnerTagger` of a model whose training data has entities inside entities."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of
from lexitag.data.text.nesting import within
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import calibrated, train_tagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.inner import InnerTagger, entity_as_sentence
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

_FEWEST_SPANS = 3
"""A layer with fewer spans is taken for a slip of the annotators."""
_RECALL_MARGIN, _OUTER_WEIGHT = 8.0, 0.3
"""Most entities hold none, so the tagger is pushed to find them. An outer entity counts less as an example."""
_FEWEST_TO_FIT = 30
"""With fewer inner entities on dev, typical confidences are used."""


def supported_depth(data: Dataset) -> int:
    """The number of layers that have enough spans to be learned, with the outer one."""
    counts = Counter(n for each in data.sentences if each.inner for n, layer in enumerate(each.layers) for _ in layer)
    return next(number for number in range(1, len(counts) + 2) if counts[number] < _FEWEST_SPANS)


def warn_of_unlearned_layers(data: Dataset, depth: int) -> None:
    """Say how many of the data's spans lie deeper than the layers that a model gives."""
    if count := sum(len(layer) for each in data.sentences if each.inner for layer in each.layers[depth:]):
        cause = "only the kinds crf, maxent and svm can" if depth < supported_depth(data) else "they are too few to"
        log.warning("%s span(s) inside others are left out: %s learn their layer", f"{count:,}", cause)


def inner_token_share(data: Dataset) -> float:
    """How many tokens the inner tagger reads for each one of the text: those of every entity that may hold another."""
    depth = supported_depth(data)
    layers = (layer for each in data.sentences for layer in each.layers[: depth - 1]) if depth > 1 else ()
    return sum(end - start for layer in layers for start, end, _ in layer) / max(data.token_count, 1)


def train_inner_tagger(plan: Plan, outer: Columns, depth: int, like: InnerTagger | None = None) -> InnerTagger:
    """Train a linear CRF, with the lexicon and the pretrained vectors that the outer tagger has kept.

    Its confidences are calibrated as those of `like` are, or else on the sentences that tune.
    """
    data = _examples(plan.data, with_outer=True)
    features = plan.settings.features.model_copy(update={"template": None, "lists": {}, "patterns": {}})
    pool = Pool.of(data, outer.lexicon, features, outer.pretrained)
    pool = replace(pool, min_count=Pool.least_count(plan.data, features))
    with threadpool_limits(1):
        tagger = train_tagger("crf", data, pool, CrfSettings(recall_margin=_RECALL_MARGIN), plan.settings.seed)
    if like:
        tagger = replace(tagger, calibration=like.tagger.calibration)
    elif sum(len(each.inner) for each in plan.tuning.sentences) >= _FEWEST_TO_FIT:
        tagger = calibrated(tagger, _examples(plan.tuning, with_outer=False))
    return InnerTagger(tagger, depth)


def _examples(data: Dataset, with_outer: bool) -> Dataset:
    """Each entity as a sentence, labelled with the entities directly inside it.

    A file that nests nothing is taken not to label inner entities. `with_outer` adds each outermost entity as the only
    one inside nothing: most names are far commoner on their own than inside another.
    """
    nesting = {each.source.name for each in data.sentences if each.inner}
    examples: list[Sentence] = []
    for sentence in data.sentences:
        layers = sentence.layers
        nests = sentence.source.name in nesting
        for number, (holder, held) in enumerate(_holders(layers) if nests else ()):
            example = entity_as_sentence(sentence, holder, len(examples))
            examples.append(_labelled(example, held, sentence, is_copy=number >= len(layers[0])))
        for span in layers[0] if layers and with_outer else ():
            alone = entity_as_sentence(sentence, span, len(examples))
            alone.columns = [*alone.columns[:-1], [OUTSIDE] * len(alone)]
            examples.append(_labelled(alone, [Span(0, len(alone), span.label)], sentence, nests, _OUTER_WEIGHT))
    return Dataset(examples, Scheme.IOB2)


def _holders(layers: Sequence[Sequence[Span]]) -> Iterator[tuple[Span, list[Span]]]:
    """Yield each span with those directly inside it, whose positions count from its start."""
    for layer, below in zip(layers, [*layers[1:], ()], strict=False):
        yield from ((span, within(below, span.start, span.end)) for span in layer)


def _labelled(example: Sentence, spans: Sequence[Span], origin: Sentence, is_copy: bool, weight: float = 1) -> Sentence:
    """An example `is_copy` if an earlier one holds the same tokens of the text."""
    old = origin.source
    source = old._replace(types=None, weight=weight * old.weight, is_copy=is_copy or old.is_copy)
    return replace(example, labels=labels_of(spans, len(example)), source=source)
