"""A spaCy pipeline component: `nlp.add_pipe("lexitag", config={"model": FOLDER})`. spaCy finds it by an entry point."""

from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from lexitag.loading import load
from lexitag.tagger.model import Model
from lexitag.tagger.running_text import Entity


class EntityTagger:
    """Sets `doc.ents`, with any id as `kb_id_`. Earlier entities stay where none of the model's overlaps them.

    If the model's entities nest, `doc.ents` has the outer ones, and the span group `spans_key` has them all.
    """

    def __init__(self, folder: str, spans_key: str) -> None:
        self.folder = folder
        self.spans_key = spans_key
        self._model: Model | None = None

    def _opened(self) -> Model:
        """The model, opened at first use, since a saved pipeline replaces it with its own copy.

        This is not a property named `model`: spaCy reads that one to test for a trainable component.
        """
        if self._model is None:
            self._model = load(self.folder)
        return self._model

    def __call__(self, doc: Doc) -> Doc:
        return self._with_entities(doc, self._opened().entities(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """Tag a stream of documents. `batch_size` is ignored, since the model makes its own batches."""
        docs, ahead = tee(docs)
        return map(self._with_entities, docs, self._opened().iter_entities(doc.text for doc in ahead))

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        self._opened().save(path)

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> Self:
        self._model = load(path)
        return self

    def to_bytes(self, exclude: Iterable[str] = ()) -> bytes:
        """The files of the model's folder, in spaCy's own serialisation."""
        with TemporaryDirectory(prefix="lexitag-") as folder:
            self._opened().save(folder)
            return bytes(srsly.msgpack_dumps({file.name: file.read_bytes() for file in sorted(Path(folder).iterdir())}))

    def from_bytes(self, content: bytes, exclude: Iterable[str] = ()) -> Self:
        with TemporaryDirectory(prefix="lexitag-") as folder:
            for name, file in srsly.msgpack_loads(content).items():
                Path(folder, Path(name).name).write_bytes(file)
            return self.from_disk(folder)

    def _with_entities(self, doc: Doc, entities: list[Entity]) -> Doc:
        """An entity that ends inside one of spaCy's tokens grows to that token's edge."""
        spans = [
            span
            for each in entities
            if (
                span := doc.char_span(
                    each.start, each.end, each.label or "SPAN", each.id or "", alignment_mode="expand"
                )
            )
        ]
        if self._opened().inner:
            doc.spans[self.spans_key] = spans
        own = filter_spans(spans)
        taken = {token.i for span in own for token in span}
        doc.set_ents([*own, *(span for span in doc.ents if taken.isdisjoint(range(span.start, span.end)))])
        return doc


@Language.factory(
    "lexitag",
    default_config={"spans_key": "sc"},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type", "token.ent_kb_id"],
)
def make_component(nlp: Language, name: str, model: str, spans_key: str) -> EntityTagger:
    return EntityTagger(model, spans_key)
