"""Finds the entities inside entities. Each entity's tokens are tagged as a sentence of their own, layer by layer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Self

from lexitag.data.text.labels import Scheme, Span, labels_of, spans_of
from lexitag.data.text.sentence import Sentence
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.corrections import ScoredSpan

if TYPE_CHECKING:
    from lexitag.tagger.crf.tagger import CrfTagger
    from lexitag.tagger.features.columns import Columns

SHARED = ("lexicon", "pretrained")
"""The parts of the outer tagger's columns that the inner one reads too. They are stored once."""


def entity_as_sentence(sentence: Sentence, span: Span, document: int = 0) -> Sentence:
    """Return an entity's tokens and their columns, with one more column: the entity's own label, in BIOES."""
    start, end, name = span
    own = labels_of([Span(0, end - start, name)], end - start, Scheme.BIOES)
    columns = [*(column[start:end] for column in sentence.columns), own]
    return Sentence(sentence.tokens[start:end], (), columns, document=document)


class InnerTagger(NamedTuple):
    """One tagger serves every inner layer, so that a deep layer with few examples learns from the others."""

    tagger: "CrfTagger"
    depth: int
    """The number of layers that it gives, with the outer one."""

    def spans(self, sentences: Sequence[Sentence], outer: Sequence[Sequence[Span]]) -> list[list[ScoredSpan]]:
        """Return the entities inside each sentence's `outer` ones, a layer after the other."""
        found: list[dict[Span, float]] = [{} for _ in sentences]
        holders = [(number, span) for number, spans in enumerate(outer) for span in spans]
        for _ in range(self.depth - 1):
            parts = [entity_as_sentence(sentences[number], span) for number, span in holders]
            pairs, holders = zip(holders, self.tagger.predict_scored(parts) if parts else (), strict=True), []
            for (number, holder), (labels, confidences) in pairs:
                for start, end, name in spans_of(labels):
                    span = Span(holder.start + start, holder.start + end, name)
                    if span not in found[number] and span not in outer[number]:
                        found[number][span] = round(min(confidences[start:end]), 4)
                        holders.append((number, span))
        return [list(own.items()) for own in found]

    def to_state_dict(self) -> StateDict:
        stored = self.tagger.to_state_dict()
        arrays = {name: array for name, array in stored.arrays.items() if name.split(".")[0] not in SHARED}
        values = {name: value for name, value in stored.values.items() if name not in SHARED}
        shared = [name for name in SHARED if name in stored.values]
        return StateDict(values | {"depth": self.depth, "shared": shared}, arrays)

    @classmethod
    def from_state_dict(cls, stored: StateDict, outer: "Columns") -> Self:
        """`outer` are the columns of the outer tagger."""
        from lexitag.tagger.crf.tagger import CrfTagger
        from lexitag.tagger.features.columns import Columns

        shared = {name: getattr(outer, name) for name in SHARED if name in stored.values["shared"]}
        columns = replace(Columns.from_state_dict(stored), **shared)
        return cls(CrfTagger.from_state_dict(stored, columns), int(stored.values["depth"]))
