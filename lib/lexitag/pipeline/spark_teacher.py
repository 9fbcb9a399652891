"""A teacher in Spark tasks: one that labels text for a student, or one that is on call."""

import sys
import tarfile
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, Self

from pyspark import SparkContext, SparkFiles, TaskContext
from pyspark.sql import SparkSession

from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.pipeline.stages.teacher import TEACHER_FOLDER
from lexitag.pipeline.workspace import Workspace
from lexitag.spark_runtime.jvm import is_local
from lexitag.storage.files import is_uri
from lexitag.storage.locations import downloaded_folder
from lexitag.tables import spark_files
from lexitag.tagger.model import Model
from lexitag.teacher.hub import files_of
from lexitag.teacher.lesson import Chunk, Teacher, label_chunk
from lexitag.teacher.on_call import Call, ModelWithTeacher
from lexitag.teacher.preparing import load_teacher
from lexitag.teacher.settings import TeacherSettings

_BATCH_SECONDS = 60
"""About how much work one Spark job does, and so the most that a killed run loses."""

_loaded: dict[tuple[str, int | None], Teacher] = {}
"""The teacher that this Python worker has loaded, by its run and its GPU. Spark keeps workers from task to task."""


class Recipe(NamedTuple):
    """What a worker needs to load the teacher."""

    settings: TeacherSettings
    cpu_precision: str
    """The arithmetic that the driver chose. It does not hold for a worker with a GPU."""
    location: str
    """The model's absolute path, or the name of an archive that Spark has unpacked. If empty, the worker fetches it."""
    modules: str
    run: str


def send_folder(context: SparkContext, reading: AbstractContextManager[Path], key: str) -> str:
    """Have Spark unpack a copy of a model's folder on each executor, and return its name there."""
    name = f"teacher-{key}.tar"  # Spark never replaces a file that a session has added
    archive = Path(SparkFiles.getRootDirectory(), "lexitag-archives", name)
    if not archive.exists():
        archive.parent.mkdir(exist_ok=True)
        with reading as folder, tarfile.open(archive, "w", dereference=True) as packed:
            packed.add(folder, ".")
        context.addArchive(archive.as_uri())
    return name


def send_module(context: SparkContext, settings: TeacherSettings, modules: str) -> None:
    """Send the function's module to the executors, if it is a file of the folder `modules`."""
    module = sys.modules.get((settings.function_name or "").partition(":")[0])
    file = Path(getattr(module, "__file__", None) or "")
    if file.parent == Path(modules) and not is_local(context.master):
        context.addPyFile(str(file))


class SparkTeacher:
    """Labels chunks of sentences on the executors."""

    def __init__(
        self, workspace: Workspace, settings: TeacherSettings, cpu_precision: str, modules: str, key: str
    ) -> None:
        """`modules` may hold the function's module, and `key` identifies the model."""
        self._context = workspace.spark.sparkContext
        location = workspace.location(TEACHER_FOLDER)
        if settings.model and is_uri(location):
            location = send_folder(self._context, workspace.reading_folder(TEACHER_FOLDER), key)
        send_module(self._context, settings, modules)
        self._recipe = Recipe(settings, cpu_precision, location, modules, uuid.uuid4().hex)

    def label(self, chunks: Sequence[Sequence[Sentence]]) -> Iterator[list[Chunk]]:
        """Yield the answers of one Spark job after another. The first has a chunk for each core."""
        recipe = self._recipe

        def label_one(sentences: Sequence[Sentence]) -> Chunk | str:
            try:
                return label_chunk(worker_teacher(recipe), sentences)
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


def worker_teacher(recipe: Recipe) -> Teacher:
    """The recipe's teacher, which this Python worker loads once, on the GPU of its task if that has one."""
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
        folder = Path(recipe.location)
        if settings.model and not folder.is_absolute():
            folder = Path(SparkFiles.get(recipe.location)) if recipe.location else files_of(settings.model)
        _loaded[recipe.run, gpu] = load_teacher(settings, folder, recipe.modules)
    return _loaded[recipe.run, gpu]


class SparkCall(NamedTuple):
    """A teacher on call in Spark tasks."""

    call: Call
    recipe: Recipe

    @classmethod
    def of(
        cls, spark: SparkSession, model: Model, teacher: Any, share: float | None, changes: Mapping[str, Any]
    ) -> Self:
        """Check the teacher on the driver, and send its files to the executors. The rest is as in `Call.of`.

        Spark Connect takes no files, so its executors must find the teacher under the name that is given.
        """
        is_classic = isinstance(spark, SparkSession)
        is_remote = isinstance(teacher, str) and is_uri(teacher) and not teacher.startswith(("http:", "https:"))
        if is_remote and not is_classic:
            raise LexitagError("through Spark Connect, name a teacher by its Hub name or by a path of the executors.")
        with ExitStack() as stack:
            if is_remote:
                teacher = stack.enter_context(downloaded_folder(spark_files.SparkFiles(spark), teacher))
            call = Call.of(model, teacher, share, changes)
            settings = call.settings
            modules = str(Path(settings.modules or ".").absolute())
            location = ""
            if settings.model and Path(settings.model).is_dir():
                location = str(Path(settings.model).absolute())
            if is_classic:
                context = spark.sparkContext
                send_module(context, settings, modules)
                if settings.model and (is_remote or not is_local(context.master)):
                    key = call.version.partition("+")[2]
                    location = send_folder(context, nullcontext(files_of(settings.model)), key)
        return cls(call, Recipe(settings, settings.precision, location, modules, uuid.uuid4().hex))

    def calling(self, model: Model) -> ModelWithTeacher:
        """In a task: the model with its teacher."""
        teacher = self.call.load() if self.call.settings.language_model else worker_teacher(self.recipe)
        return ModelWithTeacher.of(model, self.call, teacher)
