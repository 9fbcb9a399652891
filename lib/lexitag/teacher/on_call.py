"""The teacher on call: the student tags everything, and asks the teacher about the sentences that it doubts most."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from importlib.util import find_spec
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from lexitag.data.text.documents import batches, in_context
from lexitag.data.text.labels import OUTSIDE, Scheme, labels_of, spans_of
from lexitag.data.text.sentence import Answered, LabelSource, Possible, Sentence
from lexitag.errors import LexitagError
from lexitag.settings import Settings, merged
from lexitag.tagger.calling import DEFAULT_SHARE, doubts_of
from lexitag.tagger.corrections import ScoredSpan
from lexitag.tagger.model import Model
from lexitag.tagger.protocol import Scored
from lexitag.tagger.running_text import TeacherSpan
from lexitag.teacher.hub import files_of, find_checkpoint, is_ready_made, own_labels
from lexitag.teacher.lesson import Teacher
from lexitag.teacher.panel import Panel
from lexitag.teacher.preparing import NEEDS_PYTORCH, TeacherFacts, load_teacher, origins_of
from lexitag.teacher.probabilities import ForeignLabels
from lexitag.teacher.prompt import opening_messages
from lexitag.teacher.settings import TeacherSettings, teacher_key

log = logging.getLogger(__name__)

Key = TypeVar("Key")
Result = TypeVar("Result")

_DOCUMENT_CAP = 1.5, 100
_RUN_CAP = 2.0, 2000
"""At most this many times the share of the tokens so far is sent, and so many tokens more."""
_ASKED_TOKENS = {"model": 1, "function": 1000, "language_model": 5000}
"""A transformer gets one sentence at a time, since its rounding would depend on the others of a batch."""
_SETTABLE = {"teacher": {"language_model", "types", "label_map", "modules", "timeout", "precision"}}


class _Section(Settings):
    teacher: TeacherSettings


class Call(NamedTuple):
    """Which teacher is on call, and for what share of the tokens."""

    settings: TeacherSettings
    share: float
    version: str
    """The version of the model's entities with this teacher and share."""

    @classmethod
    def of(cls, model: Model, teacher: Any, share: float | None, changes: Mapping[str, Any]) -> Self:
        """Check that `teacher` can be on call for the model. `changes` are settings, by their dotted keys."""
        share = DEFAULT_SHARE if share is None else share
        if not 0 <= share <= 1:
            raise LexitagError(f"the teacher's share is a number from 0 to 1, such as 0.2, and not {share:g}.")
        settings = _settings(model, fspath(teacher) if isinstance(teacher, PathLike) else teacher, changes)
        if model.calling and not model.calling.weight:
            log.warning("this model's teacher did not help on the checked sentences, so it is not asked")
        facts = None
        if settings.model:
            _check_transformer(model, settings)
            facts = TeacherFacts(find_checkpoint(settings.model).origin)
        if settings.language_model:
            settings.language_model.key()
        (origin,) = origins_of(settings, facts, _modules(settings)).values()
        grounds = json.dumps(
            [origin["revision"] or origin["source"], settings.function_name, share, settings.label_map, settings.types]
        )
        return cls(settings, share, f"{model.version}+{hashlib.sha256(grounds.encode()).hexdigest()[:8]}")

    def load(self) -> Teacher:
        """Load the teacher into this process."""
        if self.settings.language_model:
            return _ServerOnCall(self.settings)
        folder = files_of(self.settings.model) if self.settings.model else Path()
        return load_teacher(self.settings, folder, _modules(self.settings))


def _modules(settings: TeacherSettings) -> str:
    return str(Path(settings.modules or ".").absolute())


def _settings(model: Model, teacher: Any, changes: Mapping[str, Any]) -> TeacherSettings:
    """The named teacher, with the model's own map of types and descriptions unless `changes` has others."""
    if not (calling := model.calling):
        raise LexitagError("only a model that was built with a teacher can have one on call. Build it again with one.")
    given = merged({}, changes)
    for section, values in given.items():
        if not isinstance(values, Mapping) or not _SETTABLE.get(section, set()).issuperset(values):
            raise LexitagError(f"tagging takes only the settings teacher.{', '.join(sorted(_SETTABLE['teacher']))}.")
    key = teacher_key(teacher)
    stored: dict[str, Any] = {key: teacher, "teacher.label_map": calling.label_map}
    if key != "teacher.model":
        stored["teacher.types"] = calling.descriptions
    if key.startswith("teacher.language_model") and calling.language_model:
        stored["teacher.language_model.name"] = calling.language_model
    return _Section.parse(merged(merged({}, stored), given)).teacher


def _check_transformer(model: Model, settings: TeacherSettings) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise LexitagError(NEEDS_PYTORCH)
    if not is_ready_made(name := settings.model or ""):
        where = "the folder `teacher` of the workspace, or the one that `train` named"
        raise LexitagError(f"this encoder gives no labels. Name its fine-tuned copy: {where}.", name)
    theirs = ForeignLabels(own_labels(name), settings.label_map).types
    if set(theirs).isdisjoint(model.labels):
        message = f"its types ({', '.join(theirs)}) are none of the model's ({', '.join(model.labels)})."
        raise LexitagError(f"{message} Rename them with the setting teacher.label_map.", name)


class _ServerOnCall:
    """A language model that gets each sentence in a request of its own, so that no other one can sway its answer."""

    def __init__(self, settings: TeacherSettings) -> None:
        from lexitag.teacher.language_model import LanguageModel

        self._model = LanguageModel(settings, opening_messages(settings, []))

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        chunks = (chunk for some in self._model.label_all([[each] for each in sentences]) for chunk in some)
        answers = {tuple(each.tokens): each for chunk in chunks for each in chunk.sentences if each.labels}
        return [answers.get(tuple(each.tokens)) for each in sentences]


class Caller:
    """Picks the sentences for the teacher, and gets its answers. If the teacher fails, the student's labels stand."""

    def __init__(self, model: Model, call: Call, teacher: Teacher) -> None:
        assert model.calling
        self._model = model
        self._call = call
        self._teacher = teacher
        self._threshold = model.calling.threshold(call.share) if model.calling.weight else float("inf")
        (self._kind,) = call.settings.members
        spoken = model.calling.types.get(self._kind, model.labels)
        is_partial = model.scheme is not Scheme.PLAIN and not set(spoken).issuperset(model.labels)
        self._source = LabelSource(checked=False, types=frozenset(spoken) if is_partial else None)
        self._has_stopped = False
        self.counts = Counter[str]()
        """The `COUNTS` of all documents so far."""
        self.by_document: dict[int, Counter[str]] | None = None
        """If a caller sets this to a dictionary, it gets the `COUNTS` of each document, by its number."""

    def answered(self, stream: Iterable[tuple[Key, Sequence[Sentence]]]) -> Iterator[tuple[Key, list[Sentence]]]:
        """Yield the batches again, with an `Answered` sentence in the place of each that the teacher has answered."""
        assert self._model.crf_tagger
        doubts = partial(self._model.in_batches, partial(doubts_of, self._model.crf_tagger))
        documents = defaultdict[int, Counter[str]](Counter)
        for (key, sentences), found in in_context((((key, own), own) for key, own in stream), doubts):
            pairs = zip(sentences, found, strict=True)
            places = [
                n for n, (each, doubt) in enumerate(pairs) if self._is_sent(each, doubt, documents[each.document])
            ]
            answers = self._answers([sentences[place] for place in places])
            result = list(sentences)
            for place in places:
                sentence = sentences[place]
                if answer := answers.get(tuple(sentence.tokens)):
                    result[place] = replace(answer, document=sentence.document)
                else:
                    self._count("failed", sentence, documents[sentence.document])
            if self.by_document is not None:
                self.by_document |= documents
            for finished in list(documents)[:-1]:
                del documents[finished]
            yield key, result

    def _is_sent(self, sentence: Sentence, doubt: float, document: Counter[str]) -> bool:
        self._count("tokens", sentence, document)
        if doubt <= self._threshold:
            return False
        is_within = all(
            counts["sent"] + len(sentence) <= factor * self._call.share * counts["tokens"] + spare
            for counts, (factor, spare) in ((document, _DOCUMENT_CAP), (self.counts, _RUN_CAP))
        )
        self._count("sent" if is_within else "capped", sentence, document)
        return is_within

    def _count(self, name: str, sentence: Sentence, document: Counter[str]) -> None:
        document[name] += len(sentence)
        self.counts[name] += len(sentence)

    def _answers(self, sentences: Sequence[Sentence]) -> dict[tuple[str, ...], Answered]:
        """The teacher's answers, by their tokens. A teacher that has given up is not asked again."""
        asked = [Sentence(tokens) for tokens in dict.fromkeys(tuple(each.tokens) for each in sentences)]
        found = {}
        try:
            for group in () if self._has_stopped else batches(asked, _ASKED_TOKENS[self._kind]):
                for answer in filter(None, self._teacher.label(group)):
                    found[tuple(answer.tokens)] = self._in_own_types(answer)
        except Exception as error:  # whatever the teacher does, the text is still tagged
            self._has_stopped = True
            log.warning("the teacher has failed, so the student tags the rest alone: %s", error)
        return found

    def _in_own_types(self, answer: Sentence) -> Answered:
        """The answer with its types renamed as in training, and without those that the student lacks."""
        own = {self._kind: [answer]}
        (answer,) = Panel(self._call.settings, self._model.labels, own).verdicts(own)
        return as_answer(self._model, answer, self._source)


def as_answer(model: Model, labelled: Sentence, source: LabelSource) -> Answered:
    """A teacher's labels as the model can join them. An entity of another type is none, and another tag is open."""
    known = set(model.labels)
    possible: dict[int, Possible] = dict(labelled.possible or {})
    if model.scheme is Scheme.PLAIN:
        labels = list(labelled.labels)
        possible |= {place: {} for place, label in enumerate(labels) if label not in known}
    else:
        labels = labels_of((span for span in spans_of(labelled.labels) if span.label in known), len(labelled))
        possible = {n: own for n, own in possible.items() if labels[n] != OUTSIDE or labelled.labels[n] == OUTSIDE}
    return Answered(labelled.tokens, labels, document=labelled.document, source=source, possible=possible or None)


def with_teacher_weight(model: Model, weight: float) -> Model:
    """The model that joins a teacher's answers with its own scores, by that weight."""
    assert model.crf_tagger
    return replace(model, tagger=model.crf_tagger.with_teacher_weight(weight))


@dataclass(frozen=True, eq=False, repr=False)
class ModelWithTeacher(Model):
    """A model that tags streams of text with a teacher on call."""

    caller: Caller = field(kw_only=True)

    @classmethod
    def of(cls, model: Model, call: Call, teacher: Teacher) -> Self:
        assert model.calling
        joining = with_teacher_weight(model, model.calling.weight)
        parts = {each.name: getattr(joining, each.name) for each in fields(Model)}
        return cls(**parts, caller=Caller(model, call, teacher))

    def streamed(
        self,
        stream: Iterable[tuple[Key, Sequence[Sentence]]],
        predict: Callable[[Sequence[Sentence]], list[Result]],
        processes: int = 1,
    ) -> Iterator[tuple[Key, list[Result]]]:
        """Nearly all the time is the teacher's, which has its own ways to use more cores, so `processes` is ignored."""
        return in_context(self.caller.answered(stream), predict)

    def spans(self, sentences: Sequence[Sentence], scored: Sequence[Scored] = ()) -> list[list[ScoredSpan]]:
        found = super().spans(sentences, scored)
        for sentence, own in zip(sentences, found, strict=True):
            if isinstance(sentence, Answered):
                theirs = self.entities_of(sentence.labels)
                own[:] = [(TeacherSpan(*span) if span in theirs else span, confidence) for span, confidence in own]
        return found
