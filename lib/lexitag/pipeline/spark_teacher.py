"""A model or a function as the teacher, in Spark tasks."""

import shutil
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkFiles, TaskContext

from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.pipeline.stages.teacher import TEACHER_FOLDER
from lexitag.pipeline.workspace import Workspace
from lexitag.storage.files import is_uri
from lexitag.teacher.lesson import Chunk, Teacher, label_chunk
from lexitag.teacher.preparing import load_teacher
from lexitag.teacher.settings import TeacherSettings

_BATCH_SECONDS = 60
"""About how much work one Spark job does, and so the most that a killed run loses."""

_loaded: dict[tuple[str, int | None], Teacher] = {}
"""The teacher that this Python worker has loaded, by its run and its GPU. Spark keeps workers from task to task."""


class _Recipe(NamedTuple):
    """What a worker needs to load the teacher."""

    settings: TeacherSettings
    cpu_precision: str
    """The arithmetic that the driver chose. It does not hold for a worker with a GPU."""
    location: str
    """The model's folder or, if that is no absolute path, the name of the archive that Spark has unpacked."""
    modules: str
    run: str


class SparkTeacher:
    """Labels chunks of sentences on the executors."""

    def __init__(
        self, workspace: Workspace, settings: TeacherSettings, cpu_precision: str, modules: str, key: str
    ) -> None:
        """`modules` may hold the function's module, and `key` identifies the model."""
        self._context = workspace.spark.sparkContext
        location = workspace.location(TEACHER_FOLDER)
        if settings.model and is_uri(location):
            # Spark never replaces a file that a session has added, so each model gets a name of its own.
            location = f"teacher-{key}.tar"
            archive = Path(SparkFiles.getRootDirectory(), "lexitag-archives", location)
            if not archive.exists():
                with workspace.reading_folder(TEACHER_FOLDER) as folder:
                    shutil.make_archive(str(archive.with_suffix("")), "tar", folder)
                self._context.addArchive(archive.as_uri())
        module = sys.modules.get((settings.function_name or "").partition(":")[0])
        file = Path(getattr(module, "__file__", None) or "")
        if file.parent == Path(modules) and not str(self._context.master).startswith("local"):
            self._context.addPyFile(str(file))
        self._recipe = _Recipe(settings, cpu_precision, location, modules, uuid.uuid4().hex)

    def label(self, chunks: Sequence[Sequence[Sentence]]) -> Iterator[list[Chunk]]:
        """Yield the answers of one Spark job after another. The first has a chunk for each core."""
        recipe = self._recipe

        def label_one(sentences: Sequence[Sentence]) -> Chunk | str:
            try:
                return label_chunk(_worker_teacher(recipe), sentences)
            except LexitagError as error:  # Spark would try the task again, and bury the message in a stack trace
                return str(error)

        cores = self._context.defaultParallelism
        rounds = 1
        while batch := chunks[: rounds * cores]:
            chunks = chunks[len(batch) :]
            started = time.monotonic()
            answers = self._context.parallelize(batch, len(batch)).map(label_one).collect()
            rounds = max(1, min(int(rounds * _BATCH_SECONDS / max(time.monotonic() - started, 1e-3)), 100))
            yield [each for each in answers if not isinstance(each, str)]
            if faults := [each for each in answers if isinstance(each, str)]:
                raise LexitagError(faults[0])


def _worker_teacher(recipe: _Recipe) -> Teacher:
    task = TaskContext.get()
    given = task.resources().get("gpu") if task else None
    gpu = int(given.addresses[0]) if given and given.addresses[0].isdecimal() else None
    if (recipe.run, gpu) not in _loaded:
        _loaded.clear()
        settings = recipe.settings
        if settings.model:
            from lexitag.teacher.transformer import device, use_gpu

            if device() == "cpu":
                settings = settings.model_copy(update={"precision": recipe.cpu_precision})
            elif gpu is not None:
                use_gpu(gpu)
        folder = recipe.location if Path(recipe.location).is_absolute() else SparkFiles.get(recipe.location)
        _loaded[recipe.run, gpu] = load_teacher(settings, Path(folder), recipe.modules)
    return _loaded[recipe.run, gpu]
