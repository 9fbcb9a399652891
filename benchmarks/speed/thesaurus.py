"""The thesaurus of hi/raw, against the same method in plain Spark SQL."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from benchmarks.speed.ratio import Ratio, seconds_of, timed
from lexitag.lexicon.induction.thesaurus import similar_words
from lexitag.spark_runtime.session import spark_session

PLAIN_SETTINGS = ["thesaurus.contexts=['left','right']", "thesaurus.min_pair_count=2", "thesaurus.neighbours=200"]
PRUNED = """
WITH lines AS (SELECT split(trim(value), ' +') AS t FROM raw),
tokens AS (SELECT t, posexplode(t) AS (i, word) FROM lines),
seen AS (SELECT word, explode(array(concat('L', coalesce(get(t, i - 1), '')), concat('R', coalesce(get(t, i + 1),
'')))) AS context FROM tokens),
pairs AS (SELECT word, context, CAST(count(*) AS DOUBLE) AS n FROM seen GROUP BY word, context),
words AS (SELECT word, sum(n) AS nw FROM pairs GROUP BY word),
contexts AS (SELECT context, sum(n) AS nc FROM pairs GROUP BY context HAVING count_if(n >= 2) <= 1000),
scored AS (
    SELECT word, context, n * log2((SELECT sum(nw) FROM words) * n / (nw * nc)) AS lmi
    FROM pairs JOIN words USING (word) JOIN contexts USING (context) WHERE n >= 2)
SELECT word, context FROM (
    SELECT *, row_number() OVER (PARTITION BY word ORDER BY lmi DESC, context) AS place FROM scored WHERE lmi > 0)
WHERE place <= 1000
"""
SELF_JOIN = """
SELECT word, other, shared FROM (
    SELECT *, row_number() OVER (PARTITION BY word ORDER BY shared DESC, other) AS place FROM (
        SELECT a.word, b.word AS other, count(*) AS shared
        FROM pruned a JOIN pruned b ON a.context = b.context AND a.word != b.word GROUP BY a.word, b.word))
WHERE place <= 200
"""


def plain_sql(raw: str, folder: str) -> None:
    """With the JVM's optimising compiler, which the generated code of its joins needs."""
    spark = spark_session()
    spark.read.text(raw).createTempView("raw")
    spark.sql(PRUNED).write.parquet(f"{folder}/pruned")
    spark.read.parquet(f"{folder}/pruned").createTempView("pruned")
    spark.sql(SELF_JOIN).write.parquet(f"{folder}/similar")


def similarity(spark: SparkSession, table: str, folder: str) -> Ratio:
    vectors = spark.read.format("delta").load(table)
    sides = F.explode(F.zip_with("before", "after", lambda before, after: before.cast("long") * 2**22 + after))
    vectors.select("word", sides.alias("context")).localCheckpoint().createTempView("pruned")
    seconds, _ = timed(lambda: similar_words(vectors, 200, 10**8).write.parquet(f"{folder}/ours", "overwrite"), 2)
    peer_seconds, _ = timed(lambda: spark.sql(SELF_JOIN).write.parquet(f"{folder}/theirs"))
    ours = spark.read.parquet(f"{folder}/ours").select("word", F.inline(F.arrays_zip("similar", "shared")))
    digests = [
        tuple(
            rows.select(
                F.count("*"), F.bit_xor(F.xxhash64(*(F.col(name).cast("long") for name in rows.columns)))
            ).first()
        )
        for rows in (ours, spark.read.parquet(f"{folder}/theirs"))
    ]
    beside = f"{digests[0][0]:,} rows, {'equal' if digests[0] == digests[1] else 'DIFFERENT'}"
    return Ratio("the similarity step", "a self-join of the same table", seconds, peer_seconds, beside=beside)


def measure(data: Path) -> Iterator[Ratio]:
    with TemporaryDirectory() as scratch:
        project = Path(scratch, "project.toml")
        project.write_text(f"corpus.paths = '{data / 'hi/raw'}'")
        peer = seconds_of("-m", __name__, data / "hi/raw", scratch)
        settings = (f"--set={each}" for each in ["workspace=same", *PLAIN_SETTINGS])
        seconds = seconds_of("-m", "lexitag", "thesaurus", project, *settings)
        yield Ratio("ingest and thesaurus", "plain Spark SQL", seconds, peer, beside="whole processes")
        yield similarity(spark_session(), f"{scratch}/same/tables/contexts", scratch)


if __name__ == "__main__":
    plain_sql(*sys.argv[1:])
