"""The teacher in Spark tasks."""

import sys
from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import SparkSession

from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.storage.files import is_uri
from lexitag.teacher.preparing import Teacher, load_teacher
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import Chunk, label_chunk

_loaded: dict[str, Teacher] = {}
"""The teacher that this Python worker has loaded. Spark keeps its workers from one task to the next."""


class SparkTeacher:
    """Labels chunks of sentences on the executors, which read the model from the workspace."""

    def __init__(self, spark: SparkSession, settings: TeacherSettings, location: str, modules: str, key: str) -> None:
        """`location` is the teacher's folder, `modules` may hold its function's module, and `key` identifies it."""
        self._context, self.cores = spark.sparkContext, spark.sparkContext.defaultParallelism
        self._teacher = settings, location, modules, f"{key} {settings.precision}"
        if settings.model and is_uri(location):
            self._context.addFile(location, recursive=True)
        module = sys.modules.get((settings.function_name or "").partition(":")[0])
        file = Path(getattr(module, "__file__", None) or "")
        if file.parent == Path(modules) and not str(self._context.master).startswith("local"):
            self._context.addPyFile(str(file))

    def label(self, chunks: list[list[Sentence]]) -> list[Chunk]:
        settings, location, modules, key = self._teacher

        def label_one(sentences: list[Sentence]) -> Chunk | str:
            try:
                return label_chunk(_worker_teacher(settings, location, modules, key), sentences)
            except LexitagError as error:  # Spark would try the task again, and bury the message in a stack trace
                return str(error)

        answers = self._context.parallelize(chunks, len(chunks)).map(label_one).collect()
        if faults := [each for each in answers if isinstance(each, str)]:
            raise LexitagError(faults[0])
        return [each for each in answers if not isinstance(each, str)]


def _worker_teacher(settings: TeacherSettings, location: str, modules: str, key: str) -> Teacher:
    if key not in _loaded:
        _loaded.clear()
        folder = SparkFiles.get(location.rpartition("/")[2]) if is_uri(location) else location
        _loaded[key] = load_teacher(settings, Path(folder), modules)
    return _loaded[key]
