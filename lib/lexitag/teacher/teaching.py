"""Has the teacher label raw text, a batch at a time, and keeps each batch. Spark and one process do it alike."""

import json
import logging
import tempfile
import time
import zlib
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lexitag.data.text.documents import batches, text_key
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.progress import Progress, duration
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.picking import (
    candidate_sentences,
    labelled_keys,
    most_instructive_first,
    sample_tokens,
    sampled_documents,
    within_budget,
)
from lexitag.teacher.preparing import Teacher, TeacherFacts, dev_f1, load_teacher, prepare_teacher, teacher_identity
from lexitag.teacher.records import TaughtFile
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.inputs import Inputs

log = logging.getLogger(__name__)

_MODEL_CHUNK, _FUNCTION_CHUNK = 8000, 1000
"""Tokens that a teacher is given at once. A model's rounding depends on its chunk, so no clock may decide this."""
_BATCH_SECONDS = 60
"""About how much work is done between two writes, and so the most that a killed run loses."""
_PRECISION_TOKENS = 4000


class Chunk(NamedTuple):
    """The teacher's answer for some sentences."""

    sentences: list[Sentence | None]
    seconds: float
    """Of one core."""


class Taught(NamedTuple):
    """The sentences that a teacher labelled, in the order of their documents."""

    sentences: list[Sentence]
    facts: TeacherFacts


def label_chunk(teacher: Teacher, sentences: Sequence[Sentence]) -> Chunk:
    """The time is the processor's, or the clock's for a teacher that mostly waits, as for a GPU or a server."""
    clock, processor = time.monotonic(), time.process_time()
    found = teacher.label(sentences)
    waited, worked = time.monotonic() - clock, time.process_time() - processor
    return Chunk(found, worked if 10 * worked > waited else waited)


def still_valid(taught: Iterable[Sentence], documents: Container[int], inputs: Inputs) -> list[Sentence]:
    """Of sentences that were taught before, those that the raw text still holds and that have no labels by now."""
    excluded = labelled_keys(inputs.splits)
    return [each for each in taught if each.document in documents and text_key(each.tokens) not in excluded]


def new_picks(
    inputs: Inputs, settings: TeacherSettings, documents: dict[int, str], earlier: Sequence[Sentence]
) -> list[Sentence]:
    """The sentences to label now, so that with those that were taught `earlier` they fill the budget."""
    left, taught = settings.tokens - sum(map(len, earlier)), {text_key(each.tokens) for each in earlier}
    if left < min(settings.tokens // 100, 100):  # the rest of a budget that was filled before
        return []
    sample = sampled_documents(documents.values(), sample_tokens(settings))
    candidates = candidate_sentences(sample, inputs.tokeniser, labelled_keys(inputs.splits))
    ranked = most_instructive_first(candidates, inputs)
    return within_budget((each for each in ranked if text_key(each.tokens) not in taught), left)


def with_precision(settings: TeacherSettings, folder: Path, picks: Sequence[Sentence]) -> TeacherSettings:
    """The settings with the arithmetic that the model is to label in."""
    if not settings.model or not picks:
        return settings
    from lexitag.teacher.transformer import labelling_precision

    precision = labelling_precision(folder, settings.precision, within_budget(picks, _PRECISION_TOKENS))
    return settings.model_copy(update={"precision": precision})


def teach(
    picks: Sequence[Sentence],
    settings: TeacherSettings,
    label: Callable[[list[list[Sentence]]], Iterable[Chunk]],
    keep: Callable[[list[Sentence]], object],
    cores: int = 1,
) -> dict[str, Any]:
    """Give chunks of the picks to `label`, and each batch of labelled sentences to `keep`.

    It returns the fields of `TeacherFacts` that it has measured: the `speed`, and how many sentences `failed`.
    """
    chunks = list(batches(picks, _MODEL_CHUNK if settings.model else _FUNCTION_CHUNK))
    total, done, failed, seconds, count = sum(map(len, picks)), 0, 0, 0.0, cores
    progress = Progress("the teacher is labelling")
    while chunks:
        batch, chunks, started = chunks[:count], chunks[count:], time.monotonic()
        answers = list(label(batch))
        found = [sentence for each in answers for sentence in each.sentences]
        keep([each for each in found if each])
        tokens, waited = sum(len(each) for chunk in batch for each in chunk), time.monotonic() - started
        seconds, failed = seconds + sum(each.seconds for each in answers), failed + found.count(None)
        if not done:
            least = seconds / tokens * total / cores if cores > 1 else waited / tokens * total  # loading is paid once
            log.info("the teacher will label %s tokens, in about %s", f"{total:,}", duration(least))
        done, count = done + tokens, cores * max(1, min(int(count / cores * _BATCH_SECONDS / waited), 100))
        progress(done / total)
    if failed:
        log.warning("the teacher failed on %s of %s sentences, which are left out", f"{failed:,}", f"{len(picks):,}")
    return {"speed": round(total / max(seconds, 1e-6)), "failed": failed} if total else {}


def taught_by_list(inputs: Inputs, settings: TeacherSettings, documents: dict[int, str], facts: TeacherFacts) -> Taught:
    """A list is quick, and what it teaches depends on the lexicon, so its labels are never reused."""
    assert settings.names
    teacher = ListTeacher(settings.names, settings.label_map)
    tokeniser = inputs.tokeniser if inputs.splits.train.sentences else teacher.tokeniser(inputs.settings.tokeniser)
    candidates = candidate_sentences(documents, tokeniser, labelled_keys(inputs.splits))
    facts = facts._replace(dev_f1=dev_f1(teacher, inputs.splits, settings))
    return Taught(within_budget(teacher.lessons(candidates, inputs.lexicon, tokeniser), settings.tokens), facts)


def in_document_order(sentences: Iterable[Sentence], settings: TeacherSettings) -> list[Sentence]:
    """Of sentences in the order in which they were taught, those that fit the budget, sorted as they were written."""
    if not (found := within_budget(sentences, settings.tokens)):
        raise LexitagError("the teacher has labelled nothing. Is the raw text empty, or all in the labelled files?")
    return sorted(found, key=lambda each: (each.document, each.lines[0]))


def teach_locally(inputs: Inputs, settings: TeacherSettings, texts: Iterable[str]) -> Taught:
    """Prepare the teacher and have it label some of the texts in this process, as far as the cache lacks that."""
    modules = str(Path.cwd())
    with ExitStack() as stack:
        cache = settings.cache or stack.enter_context(tempfile.TemporaryDirectory(prefix="lexitag-"))
        folder = Path(cache, teacher_identity(settings, inputs.splits, inputs.settings.seed, modules))
        dev = zlib.crc32(json.dumps([(each.tokens, each.labels) for each in inputs.splits.dev.sentences]).encode())
        model, noted, file = folder / "model", folder / f"facts-{dev:08x}.json", TaughtFile(folder / "taught.jsonl")
        model.mkdir(parents=True, exist_ok=True)
        stored = file.read()
        documents = sampled_documents(texts, sample_tokens(settings), {each.document for each in stored})
        if not documents:
            raise LexitagError("the raw text is empty, so the teacher has nothing to label.")
        if not noted.exists():
            noted.write_text(json.dumps(prepare_teacher(inputs, settings, model, modules)._asdict()))
        facts = TeacherFacts(**json.loads(noted.read_text()))
        if settings.names:
            sentences, facts = taught_by_list(inputs, settings, documents, facts)
            return Taught(in_document_order(sentences, settings), facts)
        earlier = still_valid(stored, documents, inputs)
        if picks := new_picks(inputs, settings, documents, earlier):
            teacher = load_teacher(with_precision(settings, model, picks), model, modules)

            def keep(sentences: list[Sentence]) -> None:
                file.add(sentences)
                earlier.extend(sentences)

            facts = facts._replace(**teach(picks, settings, partial(map, partial(label_chunk, teacher)), keep))
            noted.write_text(json.dumps(facts._asdict()))
        return Taught(in_document_order(earlier, settings), facts)
