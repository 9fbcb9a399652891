"""Trains the `InnerTagger` of a model whose training data has entities inside entities."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lexitag.data.splits import Splits, no_labels
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of
from lexitag.data.text.nesting import within
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.inner import InnerTagger, entity_as_sentence
from lexitag.training.inputs import Inputs, fit_model
from lexitag.training.settings import ContextSettings, ModelSettings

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


def train_inner_tagger(inputs: Inputs, outer: Columns, depth: int) -> InnerTagger:
    """Train a linear CRF, with the lexicon and the pretrained vectors that the outer tagger has kept."""
    settings, data = inputs.settings, _examples(inputs.data, with_outer=True)
    dev = _examples(inputs.splits.dev, with_outer=False)
    is_enough = sum(len(each.inner) for each in inputs.splits.dev.sentences) >= _FEWEST_TO_FIT
    changes = {
        "model": ModelSettings(),
        "features": settings.features.model_copy(update={"template": None, "lists": {}, "patterns": {}}),
        "network": settings.network.model_copy(update={"enabled": False}),
        "context": ContextSettings(weight=0),
        "crf": CrfSettings(recall_margin=_RECALL_MARGIN),
    }
    settings = settings.model_copy(update=changes)
    pool = Pool.of(data, outer.lexicon, settings.features, outer.pretrained)
    tagger = fit_model(Inputs(settings, Splits(data, dev if is_enough else no_labels()), pool=pool)).tagger
    assert isinstance(tagger, CrfTagger)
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
        for holder, held in _holders(layers) if sentence.source.name in nesting else ():
            examples.append(_labelled(entity_as_sentence(sentence, holder, len(examples)), held, sentence))
        for span in layers[0] if layers and with_outer else ():
            alone = entity_as_sentence(sentence, span, len(examples))
            alone.columns = [*alone.columns[:-1], [OUTSIDE] * len(alone)]
            examples.append(_labelled(alone, [Span(0, len(alone), span.label)], sentence, _OUTER_WEIGHT))
    return Dataset(examples, Scheme.IOB2)


def _holders(layers: Sequence[Sequence[Span]]) -> Iterator[tuple[Span, list[Span]]]:
    """Yield each span with those directly inside it, whose positions count from its start."""
    for layer, below in zip(layers, [*layers[1:], ()], strict=False):
        yield from ((span, within(below, span.start, span.end)) for span in layer)


def _labelled(example: Sentence, spans: Sequence[Span], origin: Sentence, weight: float = 1.0) -> Sentence:
    source = origin.source._replace(types=None, weight=weight * origin.source.weight)
    return replace(example, labels=labels_of(spans, len(example)), source=source)
