"""Which features weighed most for each entity."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lexitag.data.text.documents import batches, in_context
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.units import run_together
from lexitag.errors import LexitagError
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.features.showing import shown_columns
from lexitag.tagger.model import Model

_BATCH_TOKENS = 5000


class Explanation(NamedTuple):
    text: str
    label: str
    confidence: float
    features: list[tuple[str, float]]
    """Each feature and what it adds to the entity's score over O, or the commonest tag. Largest magnitude first.

    The network and the document context count as one feature each. Where the templates' weights leave no doubt, the
    network does not run, and `the clear lead` takes its place.
    """


def explain(model: Model, sentences: Iterable[Sentence]) -> Iterator[Explanation]:
    """Yield an explanation for every outer entity that the model finds in the sentences, in order."""
    if not (tagger := model.crf_tagger):
        raise LexitagError(f"explain is for the kinds crf, maxent and svm, and this model is {model.tagger.kind}.")
    stream = ((None, batch) for batch in batches(sentences, _BATCH_TOKENS))
    for _, found in in_context(stream, lambda batch: _explain_batch(model, tagger, batch)):
        yield from (explanation for each in found for explanation in each)


def _explain_batch(model: Model, tagger: CrfTagger, sentences: Sequence[Sentence]) -> list[list[Explanation]]:
    read = model.in_usual_case(sentences)
    encoder, crf, (bounds, _, parts, path, leads) = tagger.encoder, tagger.crf, tagger.lattice(read)
    weights = crf.attribute_weights(encoder.encode(read).attributes(tagger.slots), path)
    by_template = np.add.reduceat(weights, np.cumsum([0, *map(len, encoder.layout.steps)]), axis=1)
    by_scorer = {name: part[np.arange(len(path)), path] - part[:, len(crf.states) - 1] for name, part in parts.items()}
    shown = shown_columns(encoder.columns, encoder.templates, read)
    explained: list[list[Explanation]] = []
    for sentence, first, spans in zip(sentences, bounds.tolist(), model.outer_layer.spans(sentences), strict=False):
        names = {"network": "clear lead"} if leads[len(explained)] > tagger.sure_lead else {}
        explained.append([])
        for span, confidence in spans:
            found: dict[str, float] = defaultdict(float)
            for place in range(span.start, span.end):
                for name, added in by_scorer.items():
                    found[f"the {names.get(name, name)}"] += float(added[first + place])
                for template, weight in zip(encoder.templates, by_template[first + place].tolist(), strict=False):
                    cells = [(place + row, shown[column]) for row, column in template.cells]
                    value = "/".join(each[first + at] if 0 <= at < len(sentence) else "(edge)" for at, each in cells)
                    found[f"{sentence.tokens[place]}: {template} = {value}"] += weight
            features = [(name, round(weight, 3)) for name, weight in found.items() if weight]
            text = run_together(sentence.tokens[span.start : span.end])
            features.sort(key=lambda feature: -abs(feature[1]))
            explained[-1].append(Explanation(text, span.label, confidence, features))
    return explained
