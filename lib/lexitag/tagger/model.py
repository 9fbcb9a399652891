"""A trained model: a tagger, with the label scheme and the tokeniser that it was trained for."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from lexitag.data.text.checking import checked_list, checked_string, checked_strings, is_list
from lexitag.data.text.documents import batches, in_context
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of, runs_of, split_label, units_of
from lexitag.data.text.markup import Markup, MarkupChoice, checked_choice, checked_markup, evident_markup
from lexitag.data.text.nesting import layers_of, outer_and_inner
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.storage.model_folder import read_folder, refusing_damage, version_of, write_folder
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.calling import Calling
from lexitag.tagger.corrections import Corrections, ScoredSpan
from lexitag.tagger.inner import InnerTagger
from lexitag.tagger.kinds import KINDS, tagger_class
from lexitag.tagger.letter_case import CaseRestorer
from lexitag.tagger.profile import Profile
from lexitag.tagger.protocol import Scored, Tagger
from lexitag.tagger.running_text import Entity, TaggedBlock, tagged_documents
from lexitag.tagger.segmenter import put_tokeniser, stored_tokeniser

if TYPE_CHECKING:
    from lexitag.tagger.crf.tagger import CrfTagger
    from lexitag.tagger.finishing import Finisher

log = logging.getLogger(__name__)

BATCH_TOKENS = 50_000
_BATCH_SCORES = 5_000_000
_LEAST_REPEATS = 0.3

Key = TypeVar("Key")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model, which finds entities in text and labels tokens.

    Get one from `lexitag.train` or `lexitag.load`. Members that docs/python.md does not name may change.
    """

    tagger: Tagger
    scheme: Scheme
    column_count: int = 0
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    runs: bool = False
    """Whether consecutive tokens with the same plain tag form one entity: true of fields, not of parts of speech."""
    corrections: Corrections = field(default_factory=Corrections)
    loaded_version: str = ""
    """The version in the folder that it was loaded from. Whatever changes the model must clear it."""
    profile: Profile | None = None
    teacher: Mapping[str, str | None] | None = None
    """The `source`, `revision` and `licence` of the teacher whose labels it learned from, if there was one."""
    restorer: CaseRestorer | None = None
    inner: InnerTagger | None = None
    """What finds nested entities, if the training data had any."""
    calling: Calling | None = None
    """What it needs to have a teacher on call, if it was built with one."""

    @classmethod
    def trained(cls, tagger: Tagger, data: Dataset, tokeniser: Tokeniser) -> Self:
        """Wrap a tagger that was trained on `data`, and take the label scheme and the columns from that."""
        repeats = sum(before == now for labels in data.labels for before, now in pairwise(labels))
        runs = data.scheme is Scheme.PLAIN and repeats >= _LEAST_REPEATS * data.token_count
        return cls(tagger, data.scheme, data.column_count, tokeniser, runs)

    def __repr__(self) -> str:
        return f"<lexitag.Model {self.tagger.kind}: {', '.join(self.labels)}>"

    @cached_property
    def version(self) -> str:
        """A hash of the model's content, its corrections included. Models that tag differently differ in it."""
        return self.loaded_version or version_of(self.to_state_dict())

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types, or the plain tags, sorted."""
        tags = {*self.tagger.tags, *(self.inner.tagger.tags if self.inner else ())}
        types = tags if self.scheme is Scheme.PLAIN else {split_label(tag)[1] for tag in tags - {OUTSIDE}}
        return tuple(sorted({*types, *self.corrections.patterns}))

    @property
    def depth(self) -> int:
        """The number of layers of entities that it finds, which is 1 unless they nest."""
        return self.inner.depth if self.inner else 1

    @property
    def outer_layer(self) -> Self:
        """The model without the entities inside others."""
        return replace(self, inner=None, loaded_version="") if self.inner else self

    @property
    def crf_tagger(self) -> "CrfTagger | None":
        """The tagger, if its kind scores tokens by feature templates, as crf, maxent and svm do."""
        return cast("CrfTagger", self.tagger) if KINDS[self.tagger.kind].fit else None

    def tag(self, tokens: Sequence[str], columns: Sequence[Sequence[str]] = ()) -> list[str]:
        """Return a label for each token of one sentence, in the training file's scheme.

        Of nested entities, it gives the outer ones.

        Args:
            tokens: The sentence's words and punctuation marks.
            columns: If the training file had further columns, such as a part of speech, each one's value for every
                token.

        Example:
            >>> model.tag(["Ada", "Okoro", "left"])
            ['B-PER', 'I-PER', 'O']
        """
        if isinstance(tokens, str):
            raise LexitagError("tag takes a list of tokens. For running text, call entities.")
        sentence = self._sentence(tokens, columns, "tokens", "columns")
        return self.written_labels([sentence])[0] if sentence else []

    def tag_document(
        self, sentences: Iterable[Sequence[str] | Sentence], columns: Sequence[Sequence[Sequence[str]]] = ()
    ) -> list[list[str]]:
        """Return the labels of each sentence of one document. A name's other mentions in it count as evidence.

        Args:
            sentences: Lists of tokens, or a document that `lexitag.read` gave.
            columns: For a model that needs further columns, what `tag` takes for each sentence.

        Example:
            >>> model.tag_document([["Ada", "left"], ["She", "flew"]])
            [['B-PER', 'O'], ['O', 'O']]
        """
        given, further = checked_list(sentences, "sentences"), checked_list(columns, "columns")
        if further and len(further) != len(given):
            raise LexitagError(f"there are {len(given)} sentences, but columns for {len(further)}.")
        checked = []
        for place, each in enumerate(given):
            tokens, own = (each.tokens, each.columns[: self.column_count]) if isinstance(each, Sentence) else (each, ())
            own = further[place] if further else own
            checked.append(self._sentence(tokens, own, f"sentences[{place}]", f"columns[{place}]"))
        labels = iter(self.written_labels(list(filter(None, checked))))
        return [next(labels) if sentence else [] for sentence in checked]

    def entities(self, text: str, markup: Markup | None = None) -> list[Entity]:
        """Return the entities of one document, in order, with offsets into `text` as it is given.

        If the model's entities nest, an outer one comes before those inside it.

        Args:
            text: Running text of any length.
            markup: `"html"` or `"markdown"` if the text has markup, whose tags and marks are then no words.

        Example:
            >>> [(each.start, each.text, each.label) for each in model.entities("<p>Ada left.</p>", markup="html")]
            [(3, 'Ada', 'PER')]
        """
        return next(self.iter_entities([checked_string(text, "the text")], markup))

    def iter_entities(self, texts: Iterable[str], markup: Markup | None = None) -> Iterator[list[Entity]]:
        """Yield the entities of each document. It reads ahead, and is much faster than calling `entities` for each.

        Args:
            texts: The documents, as a list or a stream of any length.
            markup: `"html"` or `"markdown"` if they have markup.

        Example:
            >>> [len(entities) for entities in model.iter_entities(["Ada left.", "It rained."])]
            [1, 0]
        """
        if not isinstance(texts, Iterable) or isinstance(texts, str | bytes):
            raise LexitagError("iter_entities takes many texts. For one, call entities.")
        checked = ([checked_string(text, f"texts[{place}]")] for place, text in enumerate(texts))
        documents = self.tag_texts(checked, checked_markup(markup))
        return ([entity for block in blocks for entity in block.entities] for blocks in documents)

    def redact(
        self,
        text: str,
        types: Iterable[str] | None = None,
        *,
        key: str | bytes | None = None,
        markup: MarkupChoice = "auto",
    ) -> str:
        """Return a document with its entities replaced by their labels. Where the model is in doubt, it hides.

        Args:
            text: Running text of up to ten million characters.
            types: The types to hide. By default all of them.
            key: A secret. With it, each name gets a pseudonym that is the same in every document: `[PER-3fa9c1d2e4]`.
            markup: `"html"`, `"markdown"` or None. By default it is recognised.

        Example:
            >>> model.redact("Ada Okoro left Lagos.", ["PER"])
            '[PER] left Lagos.'
        """
        from lexitag.tagger.redaction import Redactor

        return Redactor(self, types, key).redacted(checked_string(text, "the text"), checked_choice(markup)).text

    def lookup(self, word: str) -> dict[str, Any]:
        """Return what the raw text says of a word: its `count`, `similar` words, `class` and some `class_words`.

        Args:
            word: One token, in its own letter case. One that the lexicon lacks has the count 0.

        Example:
            >>> model.lookup("Lagos")["similar"]
            ['Kano', 'Abuja', 'Accra']
        """
        lexicon = getattr(self.tagger, "lexicon", None)
        if lexicon is None:
            raise LexitagError("this model has no lexicon: it was trained without raw text.")
        return dict(lexicon.entry(checked_string(word, "the word")))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model, with its corrections, to a folder that `lexitag.load` opens.

        Args:
            folder: A folder that is new, is empty or holds a model, which is replaced. Any other is refused.

        Example:
            >>> model.save("models/names")
        """
        write_folder(Path(folder), self.to_state_dict())

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """Return the tagger's own IOB2 labels or plain tags, without corrections."""
        return self.in_batches(self.tagger.predict, sentences)

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]:
        """Return what `predict` does, with a confidence for each token."""
        return self.in_batches(self.tagger.predict_scored, sentences)

    def spans(self, sentences: Sequence[Sentence], scored: Sequence[Scored] = ()) -> list[list[ScoredSpan]]:
        """Return each sentence's entities over tokens, with their confidences, after corrections. They may nest.

        A caller that has the result of `predict_scored` already gives it as `scored`.
        """
        found = [
            [(span, round(min(confidences[span.start : span.end]), 4)) for span in self.entities_of(labels)]
            for labels, confidences in scored or self.predict_scored(sentences)
        ]
        if types := self.corrections.alternatives:
            from lexitag.tagger.alternatives import alternative_spans

            others = self.in_batches(partial(alternative_spans, cast("CrfTagger", self.crf_tagger)), sentences)
            found = [
                sorted(own + [each for each in more if each[0].label in types])
                for own, more in zip(found, others, strict=True)
            ]
        kept = [self.corrections.applied(own, each.tokens) for own, each in zip(found, sentences, strict=True)]
        return self._with_inner_spans(sentences, found, kept) if self.inner else kept

    def _with_inner_spans(
        self, sentences: Sequence[Sentence], found: list[list[ScoredSpan]], kept: list[list[ScoredSpan]]
    ) -> list[list[ScoredSpan]]:
        """Add the entities inside the outer ones. One stays even if a correction has taken away the one around it."""
        assert self.inner
        holders = [[span for span, _ in own] for own in kept]
        for spans, before in zip(holders, found, strict=True) if self.corrections else ():
            taken = {place for start, end, _ in spans for place in range(start, end)}
            spans += [span for span, _ in before if taken.isdisjoint(range(span.start, span.end))]
        inside = self.inner.spans(self.in_usual_case(sentences), holders)
        return [
            self.corrections.nested(outer, inner, each.tokens)
            for each, outer, inner in zip(sentences, kept, inside, strict=True)
        ]

    def written_layers(self, sentences: Sequence[Sentence]) -> list[list[list[str]]]:
        """Return each sentence's `written_labels`, and then labels for each inner layer."""
        if not self.inner:
            return [[labels] for labels in self.written_labels(sentences)]
        layers = (layers_of(span for span, _ in found) + [[]] * self.depth for found in self.spans(sentences))
        return [
            [labels_of(layer, len(sentence), self.scheme) for layer in own[: self.depth]]
            for sentence, own in zip(sentences, layers, strict=True)
        ]

    def entities_of(self, labels: Sequence[str]) -> list[Span]:
        """The spans of a sentence's IOB2 labels or plain tags, as this model counts entities."""
        return runs_of(labels) if self.runs else units_of(labels, self.scheme)

    @property
    def has_alternatives(self) -> bool:
        """Whether it can give spans that its best path leaves out."""
        return self.scheme is not Scheme.PLAIN and self.crf_tagger is not None

    def corrected(self, lists: Corrections, min_confidence: float | None = None, alternatives: bool = False) -> Self:
        """Return the model with further corrections laid over its own."""
        if alternatives and not self.has_alternatives:
            raise LexitagError("only a model of spans, of the kind crf, maxent or svm, gives alternatives.")
        corrections = self.corrections.overruled(lists, min_confidence)
        return self.with_corrections(replace(corrections, alternatives=self.labels) if alternatives else corrections)

    def uncorrected(self) -> Self:
        """Return the model without its lists and thresholds."""
        return self.with_corrections(Corrections())

    def with_corrections(self, corrections: Corrections) -> Self:
        """Return the model with these corrections in place of its own, and with a new `version` if they differ."""
        if corrections.to_values() == self.corrections.to_values():
            return self
        return replace(self, corrections=corrections, loaded_version="")

    def written_labels(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """Return the outer layer's labels in the scheme of the training file, after corrections."""
        if self.corrections:
            spans = [outer_and_inner(span for span, _ in scored)[0] for scored in self.spans(sentences)]
        elif self.scheme in (Scheme.PLAIN, Scheme.IOB2):
            return self.predict(sentences)
        else:
            spans = [units_of(labels, self.scheme) for labels in self.predict(sentences)]
        return [labels_of(each, len(sentence), self.scheme) for each, sentence in zip(spans, sentences, strict=True)]

    def tag_texts(
        self, documents: Iterable[Iterable[str]], markup: MarkupChoice = None, processes: int = 1
    ) -> Iterator[Iterator[TaggedBlock]]:
        """Tag documents of any length, each given as pieces of its text, and yield each one's tagged blocks."""
        self.check_takes_text()
        id_of = self.corrections.id_of if self.corrections.ids else None
        documents = documents if markup else map(self._warn_of_markup, documents)
        spans = partial(self.streamed, predict=self.spans, processes=processes)
        tag = partial(tagged_documents, tokeniser=self.tokeniser, spans=spans, id_of=id_of)
        if markup == "auto" or self.corrections.patterns or self.corrections.variants:
            return self.finisher.documents(documents, markup, tag)
        return tag(documents, markup=markup)

    def streamed(
        self,
        stream: Iterable[tuple[Key, Sequence[Sentence]]],
        predict: Callable[[Sequence[Sentence]], list[Result]],
        processes: int = 1,
    ) -> Iterator[tuple[Key, list[Result]]]:
        """Yield each batch's key and what `predict`, a method of this model, gives for its sentences in context."""
        return in_context(stream, predict, processes)

    @cached_property
    def finisher(self) -> "Finisher":
        from lexitag.tagger.finishing import Finisher

        return Finisher(self.corrections)

    def _warn_of_markup(self, pieces: Iterable[str]) -> Iterator[str]:
        """Pass a document's pieces on, and warn once for this model if the first one clearly has markup."""
        for number, piece in enumerate(pieces):
            if not number and (markup := evident_markup(piece)) and markup not in self._warned_markups:
                self._warned_markups.add(markup)
                log.warning(
                    "this text looks like %s, but is tagged as plain text, so its markup counts as words. "
                    'Give --format %s, or markup="%s" in Python.',
                    *[markup] * 3,
                )
            yield piece

    @cached_property
    def _warned_markups(self) -> set[Markup]:
        return set()

    def warm_up(self) -> None:
        """Run the kernels that tagging text takes, so that `kernels_in_use` has them."""
        text = "Ada left Ada . She left , and 北京 ไป .\n\nada left it here"
        list(self.iter_entities([text, text]))
        if self.inner:
            self.inner.spans([Sentence(["Ada"])], [[Span(0, 1, self.labels[0])]])

    def check_takes_text(self) -> None:
        """Raise if the model needs further columns, which running text cannot give it."""
        if self.column_count:
            raise LexitagError(
                f"this model was trained with {self.column_count} further column(s), which plain text lacks. "
                "Give it a column file, or train one on tokens and labels alone."
            )

    def in_usual_case(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """Return the sentences as the tagger is to read them, with their letter case restored where it is odd."""
        return self.restorer.restored(sentences, getattr(self.tagger, "lexicon", None)) if self.restorer else sentences

    def in_batches(
        self, predict: Callable[[Sequence[Sentence]], list[Result]], sentences: Sequence[Sentence]
    ) -> list[Result]:
        """Return what `predict` gives for each sentence in its usual letter case, within bounded memory."""
        if len(sentences) == 1:
            return predict(self.in_usual_case(sentences))
        size = min(BATCH_TOKENS, _BATCH_SCORES // len(self.tagger.tags))
        stream = ((None, batch) for batch in batches(sentences, size))
        found = in_context(stream, lambda batch: predict(self.in_usual_case(batch)))
        return [result for _, results in found for result in results]

    def _sentence(self, tokens: Any, columns: Any, name: str, columns_name: str) -> Sentence:
        tokens, columns = checked_strings(tokens, name), checked_list(columns, columns_name)
        if not columns and not self.column_count:
            return Sentence(tokens)
        if tokens and len(columns) == self.column_count and all(map(is_list, columns)):
            columns = [checked_strings(column, f"{columns_name}[{place}]") for place, column in enumerate(columns)]
            if all(len(column) == len(tokens) for column in columns):
                return Sentence(tokens, columns=columns)
        if tokens:
            raise LexitagError(
                f"{columns_name}: this model takes {self.column_count} further column(s), "
                "each with a value for every token."
            )
        return Sentence(())

    def to_state_dict(self) -> StateDict:
        stored = StateDict({"kind": self.tagger.kind, "scheme": self.scheme.value, "column_count": self.column_count})
        stored.values["runs"] = self.runs
        put_tokeniser(stored, self.tokeniser)
        stored.put_nested("tagger", self.tagger.to_state_dict())
        if corrections := self.corrections.to_values():
            stored.values["corrections"] = corrections
        if self.teacher:
            stored.values["teacher"] = dict(self.teacher)
        if self.calling:
            stored.values["calling"] = self.calling._asdict()
        if self.restorer:
            stored.put_nested("letter_case", self.restorer.to_state_dict())
        if self.inner:
            stored.put_nested("inner", self.inner.to_state_dict())
        if self.profile:
            stored.put_nested("profile", self.profile.to_state_dict())
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        values = stored.values
        tagger = tagger_class(values["kind"]).from_state_dict(stored.nested("tagger"))
        return cls(
            tagger,
            Scheme(values["scheme"]),
            int(values["column_count"]),
            stored_tokeniser(stored),
            bool(values["runs"]),
            Corrections.from_values(values.get("corrections", {})),
            values.get("version", ""),
            Profile.from_state_dict(stored.nested("profile")) if "profile" in values else None,
            values.get("teacher"),
            CaseRestorer.from_state_dict(stored.nested("letter_case")) if "letter_case" in values else None,
            InnerTagger.from_state_dict(stored.nested("inner"), cast("CrfTagger", tagger).columns)
            if "inner" in values
            else None,
            Calling.from_values(values["calling"]) if "calling" in values else None,
        )

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[StateDict]]:
        """Pickle the model in its stored form, without the look-up tables that it has built."""
        stored = self.to_state_dict()
        stored.values["version"] = self.loaded_version
        return type(self).from_state_dict, (stored,)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        with refusing_damage(Path(folder)):
            return cls.from_state_dict(read_folder(Path(folder)))
