"""Tagging documents in Spark."""

import hashlib
import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lexitag import limits
from lexitag.data.text.markup import MarkupChoice, checked_choice
from lexitag.errors import LexitagError
from lexitag.extras import naming_extras
from lexitag.kernels.cache import adopt_kernels, kernels_in_use
from lexitag.storage.files import absolute, is_uri
from lexitag.storage.locations import downloaded_folder
from lexitag.tagger.calling import COUNTS
from lexitag.tagger.model import Model
from lexitag.tagger.patterns import TooSlow
from lexitag.tagger.redaction import Redactor
from lexitag.workers import collect_cycles_rarely

with naming_extras(needs_spark=True):
    from pyspark.sql import Column, DataFrame, SparkSession  # isort: skip
    import pyarrow as pa
    from pyspark.sql import functions as F
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StringType, StructField, StructType

    from lexitag.spark_runtime.jvm import is_local
    from lexitag.spark_runtime.versions import is_valid_utf8
    from lexitag.tables.reading import named_column
    from lexitag.tables.spark_files import SparkFiles

if TYPE_CHECKING:
    from lexitag.pipeline.spark_teacher import SparkCall
    from lexitag.teacher.on_call import ModelWithTeacher

__all__ = ["tag_dataframe"]

_ENTITY = {
    "start": pa.int32(),
    "end": pa.int32(),
    "label": pa.string(),
    "text": pa.string(),
    "confidence": pa.float64(),
}
_TOO_SLOW = "pattern too slow"
_ROWS = 1000
"""A task hands back so many rows at a time, so that the JVM writes them while it tags the next."""
_USABLE = "_lexitag_text"
_CONNECT_MODEL_BYTES = 125_000_000
"""A request to Spark Connect may hold 128 MiB."""

_unpickled: dict[str, Model] = {}
"""The last model that this Python worker was sent, with the look-up tables that it has built."""


class Options(NamedTuple):
    """How documents are read and redacted. The members are the arguments of `Model.redact`."""

    markup: MarkupChoice = "auto"
    redacts: bool = False
    types: list[str] | None = None
    key: str | bytes | None = None


class Tagging(NamedTuple):
    """All that decides a document's row."""

    model: Model
    options: Options = Options()
    call: "SparkCall | None" = None
    always_ids: bool = False
    """Whether entities have the field `id` even if the model holds no ids."""
    always_calls: bool = False
    """Whether rows have the fields of a teacher on call even if there is none."""

    @property
    def version(self) -> str:
        return self.call.call.version if self.call else self.model.version

    def columns(self) -> dict[str, pa.DataType]:
        """The columns that tasks add."""
        has_calls = self.call or self.always_calls
        entity = _ENTITY | ({"id": pa.string()} if self.always_ids or self.model.corrections.ids else {})
        entity |= {"found_by": pa.string()} if has_calls else {}
        added = {"reason": pa.string(), "entities": pa.list_(pa.struct(entity))}
        added |= {"redacted": pa.string()} if self.options.redacts else {}
        return added | ({"on_call": pa.struct(dict.fromkeys(COUNTS, pa.int32()))} if has_calls else {})


def tag_dataframe(
    df: DataFrame,
    model: Model | str | PathLike[str],
    *,
    text_column: str = "text",
    id_column: str | None = None,
    markup: MarkupChoice = "auto",
    redact: bool | str | Iterable[str] = False,
    key: str | bytes | None = None,
    teacher: str | PathLike[str] | Callable[[list[str]], Any] | None = None,
    teacher_share: float | None = None,
    settings: Mapping[str, Any] | None = None,
) -> DataFrame:
    """Tag each row's text. Returns the rows of `df` with the columns `entities`, `reason` and `model_version` added.

    A document that was not tagged has no entities, and a reason. Entities have an `id` if the model holds ids.

    Args:
        df: The documents. It may be streaming, and its session may be one of Spark Connect.
        model: A loaded model, or a folder's path or URI.
        text_column: The column to tag.
        id_column: If given, the only one of `df`'s columns that is kept.
        markup: `"html"`, `"markdown"` or None. By default it is recognised in each row.
        redact: True, or the types to hide. The column `redacted` then replaces the text, and entities have no text.
        key: A secret for pseudonyms, as in `Model.redact`.
        teacher: A teacher to have on call: a URL, a Hugging Face name, a folder or a function. Entities then have
            `found_by`, and the column `on_call` counts each row's tokens: all, `sent`, `failed` and `capped`.
        teacher_share: The share of the tokens that the teacher is asked about; 0.2 by default.
        settings: The teacher's settings, by their keys in a project file.

    Example:
        >>> tagged = tag_dataframe(articles, "hdfs:///work/hindi/model", text_column="body")
    """
    if key is not None and redact is False:
        raise LexitagError("key is for redaction. Add redact=True.")
    types = None if isinstance(redact, bool) else [redact] if isinstance(redact, str) else list(redact)
    loaded = model if isinstance(model, Model) else load_through_spark(df.sparkSession, model)
    options = Options(checked_choice(markup), redact is not False, types, key)
    if teacher is None and (teacher_share is not None or settings):
        raise LexitagError("teacher_share and settings are for a teacher on call. Add teacher.")
    call = call_for(df.sparkSession, loaded, options, teacher, teacher_share, settings or {})
    return tag_rows(df, Tagging(loaded, options, call), text_column, id_column)


def call_for(
    spark: SparkSession, model: Model, options: Options, teacher: Any, share: float | None, settings: Mapping[str, Any]
) -> "SparkCall | None":
    """Make the teacher ready to be on call in tasks, if there is one."""
    if teacher is None:
        return None
    if options.redacts:
        raise LexitagError("redaction hides whatever is in doubt, so it asks no teacher. Leave the teacher out.")
    with naming_extras(needs_spark=True):
        from lexitag.pipeline.spark_teacher import SparkCall

    return SparkCall.of(spark, model, teacher, share, settings)


def text_of(df: DataFrame, name: str) -> Column:
    """Return the column of texts, after checking that there is one."""
    text = named_column(df, name)
    if not isinstance(df.select(text).schema[0].dataType, StringType):
        raise LexitagError(f"the column {name} does not hold strings. Cast it, or name another.")
    return text


def tag_rows(
    df: DataFrame,
    tagging: Tagging,
    text_column: str,
    id_column: str | None,
    on_batch: Callable[[int], None] | None = None,
) -> DataFrame:
    """The work of `tag_dataframe`. Each task calls `on_batch` with the number of rows of every batch it has tagged."""
    model, options, call = tagging[:3]
    spark = df.sparkSession
    text = text_of(df, text_column)
    names = [id_column] if id_column else df.columns
    kept = [named_column(df, name) for name in names if not options.redacts or name.lower() != text_column.lower()]
    results = tagging.columns()
    if taken := {*results, "model_version"}.intersection(map(str.lower, df.select(*kept).columns)):
        raise LexitagError(f"there is a column {min(taken)} already. Rename it, or name an id column to keep alone.")
    model.check_takes_text()
    if options.redacts:
        model.redact("Ada left.", options.types, key=options.key)  # checks those here, and compiles for the executors
    # The model goes with the function: Spark Connect has no broadcast variables, and Spark broadcasts a large function.
    pickled = pickle.dumps(model)
    digest = hashlib.sha256(pickled).hexdigest()
    kernels = {}
    if not isinstance(spark, SparkSession) or not is_local(spark.sparkContext.master):
        model.warm_up()  # an executor is often new, and compiling would take it far longer than its first task
        kernels = kernels_in_use()
    size = len(pickled) + sum(map(len, kernels.values()))
    if size > _CONNECT_MODEL_BYTES and not isinstance(spark, SparkSession):
        raise LexitagError(
            f"this model takes {size:,} bytes, and the limit through Spark Connect is "
            f"{_CONNECT_MODEL_BYTES:,}. Build a smaller one, or use a classic session."
        )

    def tag(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        adopt_kernels(kernels)
        own = _unpickle_once(digest, pickled)
        calling = call.calling(own) if call else None
        collect_cycles_rarely()
        slices = (whole.slice(first, _ROWS) for whole in batches for first in range(0, len(whole), _ROWS))
        for batch in slices:
            texts = batch[_USABLE].drop_null().to_pylist()
            found = _with_counts(calling, texts, options) if calling else _results(own, texts, options)
            rows = [_untagged(reason) if reason else next(found) for reason in batch["reason"].to_pylist()]
            if on_batch:
                on_batch(len(rows))
            added = [pa.array([row.get(name) for row in rows], kind) for name, kind in results.items()]
            yield pa.record_batch([*batch.columns[:-2], *added], names=[*batch.schema.names[:-2], *results])

    reason = _reason_to_skip(spark, text)
    rows = df.select(*kept, reason.alias("reason"), F.when(reason.isNull(), text).alias(_USABLE))
    added = (StructField(name, from_arrow_type(kind)) for name, kind in results.items())
    schema = StructType([*rows.schema.fields[:-2], *added])
    return rows.mapInArrow(tag, schema).withColumn("model_version", F.lit(tagging.version))


def _results(model: Model, texts: list[str], options: Options) -> Iterator[dict[str, Any]]:
    """Yield each text's values for the columns that tagging adds."""
    if not options.redacts:
        for blocks in model.tag_texts(([text] for text in texts), options.markup):
            try:
                yield {"entities": [vars(entity) for block in blocks for entity in block.entities]}
            except TooSlow:
                yield _untagged(_TOO_SLOW)
        return
    redactor = Redactor(model, options.types, options.key)
    for result in redactor.documents(texts, options.markup):
        if isinstance(result, LexitagError):
            yield _untagged(_TOO_SLOW)
            continue
        ids = (None if each.label in redactor.types else each.id for each in result.entities)
        entities = [vars(each) | {"text": None, "id": id} for each, id in zip(result.entities, ids, strict=True)]
        yield {"entities": entities, "redacted": result.text}


def _with_counts(model: "ModelWithTeacher", texts: list[str], options: Options) -> Iterator[dict[str, Any]]:
    """Yield what `_results` does, with the counts of each text's tokens."""
    counts = model.caller.by_document = defaultdict(Counter)
    for number, values in enumerate(_results(model, texts, options)):
        yield values | {"on_call": {name: counts[number][name] for name in COUNTS}}


def _untagged(reason: str) -> dict[str, Any]:
    return {"reason": reason, "entities": []}


def load_through_spark(spark: SparkSession, folder: str | PathLike[str]) -> Model:
    """Open a model. A path is read on this machine, and a URI by the cluster, with the cluster's credentials."""
    location = absolute(fspath(folder), Path.cwd())
    if not is_uri(location):
        return Model.load(location)
    with downloaded_folder(SparkFiles(spark), location) as copy:
        return Model.load(copy)


def _unpickle_once(key: str, pickled: bytes) -> Model:
    if key not in _unpickled:
        _unpickled.clear()
        _unpickled[key] = pickle.loads(pickled)
    return _unpickled[key]


def _reason_to_skip(spark: SparkSession, text: Column) -> Column:
    return (
        F.when(text.isNull(), "null")
        .when(~is_valid_utf8(spark, text), "not UTF-8")
        .when(F.length(text) > limits.DOCUMENT_CHARACTERS, "too long")
        .when(~text.rlike(r"(?U)\S"), "empty")
    )
