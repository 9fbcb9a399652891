"""The table `taught`: some of the corpus with each teacher's answers. Only what is new is labelled."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from lexitag.data.raw_sample import Sample
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.pipeline.corpus.ledger import Ledger
from lexitag.pipeline.stages.inherit import read_inherited
from lexitag.pipeline.stages.job import OPINIONS, SAMPLE, Job, digest
from lexitag.pipeline.stages.stage import SETS, Stage
from lexitag.pipeline.stages.teacher import FACTS, TEACHER_FOLDER
from lexitag.teacher.in_process import start_here
from lexitag.teacher.lesson import Labeller, Store, key_of
from lexitag.teacher.picking import sample_tokens
from lexitag.teacher.preparing import (
    TeacherFacts,
    joint_facts,
    origins_of,
    teacher_identities,
    with_precision,
)
from lexitag.teacher.records import OPINIONS_FILE, TAUGHT_FILE, CachedAnswers, row_of, sentence_of
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import Classroom, Taught, lessons_of, panel_of, teach, teaching_sentences

log = logging.getLogger(__name__)

TAUGHT = "taught"
MEASURED = "state/teacher-facts.json"
_ANSWERS = "state/teacher-answers.json"
"""Each teacher's own answers for the sentences that do not teach. `OPINIONS` has what they come to together."""
_CHANGES = "state/teacher-changes.json"
"""For each kind of teacher, how often its answers were found to have changed although its settings had not."""
_FEW_TOKENS = 5000
"""So few new sentences, such as those just checked, are labelled on the driver, and start no Spark."""
_SCHEMA = pa.schema(
    {
        "teacher": pa.string(),
        **dict.fromkeys(("rank", "document", "position"), pa.int64()),
        "text": pa.string(),
        **dict.fromkeys(("tokens", "labels"), pa.list_(pa.string())),
        "inner": pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32(), "label": pa.string()})),
        "probabilities": pa.list_(pa.struct({"token": pa.int32(), "label": pa.string(), "probability": pa.float64()})),
    }
)


def run(job: Job) -> dict[str, Any]:
    workspace = job.workspace
    settings = job.project.teacher
    model = TeacherFacts.from_values(workspace.read_json(f"{TEACHER_FOLDER}/{FACTS}")) if settings.model else None
    facts = joint_facts(settings, model, job.modules)
    identities = teacher_identities(settings, job.plan, job.modules)
    changes = workspace.read_json(_CHANGES) or {}
    keys = {
        kind: digest([identities[kind], origin, *range(changes.get(kind, 0))])
        for kind, origin in origins_of(settings, model, job.modules).items()
    }
    if (earlier := workspace.read_json(MEASURED)) and earlier["origin"] == facts.origin:
        facts = facts._replace(speed=earlier["speed"])
    table = _TaughtTable(job)
    opinions = _AnswerFile(job)
    if settings.cache:
        folders = {keys[kind]: Path(settings.cache, identities[kind]).expanduser() for kind in keys}
        _take_over(folders, table, opinions)
    before = {each.text for each in table.read() if key_of(each) in keys.values()}

    grounds = _grounds(job, keys)
    is_settled = bool(earlier and earlier.get("grounds") == grounds and before)

    if earlier and not is_settled:
        workspace.write_json(MEASURED, earlier | {"grounds": None})  # so that a run which is killed settles nothing
    documents = partial(job.raw_sample, sample_tokens(settings))
    start = partial(_start, job, keys.get("model", ""), _FEW_TOKENS if is_settled else 0)
    classroom = Classroom(documents, keys, table, opinions, start, is_settled)
    taught = teach(job.plan, settings, facts, classroom, job.lexicon, job.sample)
    workspace.write_json(OPINIONS, {"rows": list(map(row_of, taught.opinions.values()))})
    workspace.write_json(MEASURED, taught.facts._asdict() | {"budget": taught.budget, "keys": keys, "grounds": grounds})
    workspace.write_json(_CHANGES, changes)
    return {
        "sentences": len(taught.sentences),
        "tokens": sum(map(len, taught.sentences)),
        "sentences reused": sum(each.text in before for each in taught.sentences),
        "failed": taught.facts.failed,
        **(taught.facts.used or {}),
    }


def _start(job: Job, key: str, most_here: int, settings: TeacherSettings, first: Sequence[Sentence]) -> Labeller:
    """A teacher that labels up to `most_here` tokens at a time on the driver, and any more on Spark."""

    def its_files() -> AbstractContextManager[Path]:
        return job.workspace.reading_folder(TEACHER_FOLDER) if settings.model else nullcontext(Path())

    @cache
    def loaded(is_here: bool) -> Labeller:
        from lexitag.pipeline.spark_teacher import SparkTeacher

        with its_files() as folder:
            if is_here:
                return start_here(folder, job.modules, settings, first)
            precision = with_precision(settings, folder, first).precision
        return Labeller(SparkTeacher(job.workspace, settings, precision, job.modules, key).label)

    return Labeller(lambda chunks: loaded(sum(len(each) for own in chunks for each in own) <= most_here).label(chunks))


def _grounds(job: Job, keys: Mapping[str, str]) -> str:
    """A hash of all that picks the sentences to teach, but for the labels. While it stays, the corpus is not read."""
    stages = [job.fingerprint_of("ingest"), job.fingerprint_of("lexicon"), Ledger.read(job.workspace).churn]
    settings = job.project.teacher.model_dump(mode="json")
    return digest([keys, stages, settings, job.sample.to_values(), job.plan.tokeniser.to_values()])


def _take_over(folders: Mapping[str, Path], table: Store, opinions: Store) -> None:
    """Copy in what `train` has cached of each teacher that the table has nothing of. `folders` are by their keys."""
    known = set(map(key_of, table.read()))
    new = {key: folder for key, folder in folders.items() if key not in known}
    if cached := CachedAnswers(new, TAUGHT_FILE).read():
        opinions.add(CachedAnswers(new, OPINIONS_FILE).read())
        table.add(cached)
    if new:
        log.info("teacher.cache holds %s labelled sentences of this teacher", f"{len(cached):,}")


def read_taught(job: Job) -> Taught:
    """What this stage has left, as far as the budget goes."""
    measured = job.workspace.read_json(MEASURED)
    stored = _TaughtTable(job).read()
    panel = panel_of(job.plan, job.project.teacher, measured["keys"], [*_AnswerFile(job).read(), *stored])
    sentences = teaching_sentences(panel, measured["keys"], stored, measured["budget"])
    facts = TeacherFacts.from_values(measured)
    sample = Sample.from_values(job.workspace.read_json(SAMPLE))  # this stage's fingerprint covers it
    return Taught(sentences, facts, job.opinions, sample, types=panel.types_by_kind, vectors=read_inherited(job))


def _look(job: Job, is_current: bool) -> None:
    """Make the stage due if a function or a server has changed its answers. A stage that runs finds that out itself."""
    settings = job.project.teacher
    if not is_current and settings.language_model:
        settings.language_model.key()
    if not is_current or job.project.rebuild.purge:  # the stored sentences may hold deleted text
        return
    keys = job.workspace.read_json(MEASURED)["keys"]
    changes = job.workspace.read_json(_CHANGES)
    answers = _AnswerFile(job).read()
    for lesson in lessons_of(job.plan, settings, keys, partial(start_here, Path(), job.modules)):
        if lesson.has_changed(answers):
            changes[lesson.kind] = changes.get(lesson.kind, 0) + 1
            job.workspace.write_json(_CHANGES, changes)


def _check(job: Job) -> None:
    if not job.project.has_corpus:
        raise LexitagError("a teacher labels raw text. Name that as corpus.paths.")
    if job.project.teacher.cache is False:
        raise LexitagError("a project always keeps its teacher's labels, in its workspace. Leave teacher.cache out.")


def _inputs(job: Job) -> dict[str, Any]:
    identities = teacher_identities(job.project.teacher, job.plan, job.modules)
    return {"the teacher": identities, "what the teacher answers": job.workspace.read_json(_CHANGES) or None}


class _TaughtTable:
    """The table as a `Store`."""

    pause = 20.0

    def __init__(self, job: Job) -> None:
        self._job = job
        self._sentences: list[Sentence] = []
        if not job.workspace.has_table(TAUGHT):
            self._write([], append=False)
            return
        table = job.workspace.read_arrow(TAUGHT, _SCHEMA.names).sort_by("rank")
        self._sentences = [sentence_of(row) for batch in table.to_batches(5000) for row in batch.to_pylist()]

    def read(self) -> list[Sentence]:
        return list(self._sentences)

    def add(self, sentences: Sequence[Sentence]) -> None:
        self._write(sentences, append=True)

    def forget(self, key: str) -> None:
        self.keep_only([each for each in self._sentences if key_of(each) != key])

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        if sentences != self._sentences:
            self._sentences = []
            self._write(sentences, append=False)

    def _write(self, sentences: Sequence[Sentence], append: bool) -> None:
        self._job.check_lock()
        rows = [row_of(each) | {"rank": rank} for rank, each in enumerate(sentences, len(self._sentences))]
        self._job.workspace.write_table(TAUGHT, pa.Table.from_pylist(rows, _SCHEMA), append=append)
        self._sentences += sentences


class _AnswerFile:
    """The file `_ANSWERS` as a `Store`. It is small, and can be read without Spark."""

    pause = 5.0

    def __init__(self, job: Job) -> None:
        self._workspace = job.workspace
        self._rows = job.workspace.read_json(_ANSWERS) or []

    def read(self) -> list[Sentence]:
        return list(map(sentence_of, self._rows))

    def add(self, sentences: Sequence[Sentence]) -> None:
        self._rows.extend(map(row_of, sentences))
        self._workspace.write_json(_ANSWERS, self._rows)

    def forget(self, key: str) -> None:
        self.keep_only([each for each in self.read() if key_of(each) != key])

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        self._rows = []
        self.add(sentences)


STAGE = Stage(
    run,
    version=5,
    needs=("lexicon", "sample", "teacher"),
    settings=("teacher", "crf", "seed"),
    parts=SETS,
    inputs=_inputs,
    tables=(TAUGHT,),
    files=(MEASURED, OPINIONS, _ANSWERS, _CHANGES),
    applies=lambda project: project.teacher.is_set,
    check=_check,
    look=_look,
)
