"""Tagging documents in Spark."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator
from os import PathLike, fspath
from pathlib import Path

from lexitag import limits
from lexitag.errors import LexitagError
from lexitag.extras import naming_extras
from lexitag.kernels.cache import adopt_kernels, kernels_in_use
from lexitag.storage.files import absolute, is_uri
from lexitag.storage.locations import downloaded_folder
from lexitag.tagger.model import Model

with naming_extras():
    from pyspark.sql import Column, DataFrame, SparkSession  # isort: skip
    import pyarrow as pa
    from pyspark.sql import functions as F
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StringType, StructField, StructType

    from lexitag.spark_runtime.versions import is_valid_utf8
    from lexitag.tables.reading import named_column
    from lexitag.tables.spark_files import SparkFiles

__all__ = ["tag_dataframe"]

_ENTITY = {
    "start": pa.int32(),
    "end": pa.int32(),
    "label": pa.string(),
    "text": pa.string(),
    "confidence": pa.float64(),
}
_RESULTS = ("entities", "reason", "model_version")
_USABLE = "_lexitag_text"
_CONNECT_MODEL_BYTES = 125_000_000
"""A request to Spark Connect may hold 128 MiB."""

_unpickled: dict[str, Model] = {}
"""The last model that this Python worker was sent, with the look-up tables that it has built."""


def tag_dataframe(
    df: DataFrame, model: Model | str | PathLike[str], *, text_column: str = "text", id_column: str | None = None
) -> DataFrame:
    """Tag each row's text. Returns the rows of `df` with the columns `entities`, `reason` and `model_version` added.

    A document that was not tagged has no entities, and a reason. `model` is a loaded one, or a folder's path or URI.
    With `id_column`, that is the only one of `df`'s columns that is kept. Entities have an `id` if the model holds ids.
    `df` may be streaming, and its session may be one of Spark Connect.

        tagged = tag_dataframe(articles, "hdfs:///work/hindi/model", text_column="body")
    """
    return tag_rows(df, model, text_column, id_column)


def tag_rows(
    df: DataFrame,
    model: Model | str | PathLike[str],
    text_column: str,
    id_column: str | None,
    *,
    always_ids: bool = False,
    on_batch: Callable[[int], None] | None = None,
) -> DataFrame:
    """`tag_dataframe` with two more options.

    With `always_ids`, entities have the field `id` even if the model holds no ids. Each task calls `on_batch` with the
    number of rows of every batch that it has tagged.
    """
    text, spark = named_column(df, text_column), df.sparkSession
    if not isinstance(df.select(text).schema[0].dataType, StringType):
        raise LexitagError(f"the column {text_column} does not hold strings. Cast it, or name another.")
    kept = [named_column(df, name) for name in ([id_column] if id_column else df.columns)]
    if taken := set(_RESULTS).intersection(map(str.lower, df.select(*kept).columns)):
        raise LexitagError(f"there is a column {min(taken)} already. Rename it, or name an id column to keep alone.")
    if not isinstance(model, Model):
        model = load_through_spark(spark, model)
    model.check_takes_text()
    # The model goes with the function: Spark Connect has no broadcast variables, and Spark broadcasts a large function.
    pickled = pickle.dumps(model)
    if len(pickled) > _CONNECT_MODEL_BYTES and not isinstance(spark, SparkSession):
        raise LexitagError(
            f"this model takes {len(pickled):,} bytes, and the limit through Spark Connect is "
            f"{_CONNECT_MODEL_BYTES:,}. Build a smaller one, or use a classic session."
        )
    key = hashlib.sha256(pickled).hexdigest()
    kernels = {}
    if isinstance(spark, SparkSession) and str(spark.sparkContext.master).partition("[")[0] != "local":
        model.warm_up()  # an executor is often new, and compiling would take it far longer than its first task
        kernels = kernels_in_use()
    listed = pa.list_(pa.struct(_ENTITY | ({"id": pa.string()} if always_ids or model.corrections.ids else {})))

    def tag(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        adopt_kernels(kernels)
        for batch in batches:
            texts = batch[_USABLE].to_pylist()
            found = _unpickle_once(key, pickled).iter_entities(text for text in texts if text is not None)
            entities = [[] if text is None else list(map(vars, next(found))) for text in texts]
            if on_batch:
                on_batch(len(texts))
            yield batch.drop_columns(_USABLE).append_column("entities", pa.array(entities, listed))

    reason = _reason_to_skip(spark, text)
    rows = df.select(*kept, reason.alias("reason"), F.when(reason.isNull(), text).alias(_USABLE))
    schema = StructType([*rows.schema.fields[:-1], StructField("entities", from_arrow_type(listed))])
    return rows.mapInArrow(tag, schema).withColumn("model_version", F.lit(model.version))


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
