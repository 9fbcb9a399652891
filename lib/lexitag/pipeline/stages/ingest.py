"""Raw files and tables, and the training file's words, as the table `corpus`. Only what is new or changed is read."""

import logging
from collections import Counter
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lexitag.data.formats.raw import FAULTS
from lexitag.data.text.normalise import normalise
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.lexicon.induction.sentences import TRAINING_FILE, UNREADABLE, raw_sentences
from lexitag.pipeline.stages.stage import Job, Stage, digest
from lexitag.pipeline.workspace.records import check_text_column, corpus_records
from lexitag.pipeline.workspace.sources import CorpusTable
from lexitag.spark_versions import from_arrow
from lexitag.training.hmm import raw_tokeniser

log = logging.getLogger(__name__)

_LEDGER = "state/corpus-files.json"
"""What was counted in each source. It is written before the table's commit, so it covers whatever the table holds."""

Ledger = dict[str, dict[str, int]]


def _training_lines(job: Job) -> list[str]:
    """A lexicon is learned from the training file's words too."""
    sentences = job.splits.train.sentences if job.project.has_lexicon else []
    return ["\t".join(map(normalise, sentence.tokens)) for sentence in sentences]


def _tokeniser(job: Job) -> Tokeniser:
    return raw_tokeniser(job.tokeniser, job.project.tokeniser) if job.project.kind.takes("raw") else job.tokeniser


def _sources(job: Job) -> dict[str, str]:
    """For each file, an id that changes whenever its rows would."""
    reading = job.project.corpus.model_dump(exclude={"paths", "max_bad_share"}), _tokeniser(job).to_values()
    sources = {file.location: digest([*file, reading]) for file in job.raw_files}
    lines = _training_lines(job)
    return sources | ({TRAINING_FILE: digest(lines)} if lines else {})


def run(job: Job) -> dict[str, Any]:
    workspace, sources = job.workspace, _sources(job)
    ledger: Ledger = workspace.read_json(_LEDGER) or {}
    stored = set()
    if workspace.has_table("corpus"):
        stored = {row.source for row in workspace.read_table("corpus").select("source").distinct().collect()}
    whole = {source for source, counts in ledger.items() if source in stored or not counts.get("sentences")}
    kept = sorted(whole.intersection(sources.values()))
    fresh = {file: source for file, source in sources.items() if source not in kept}
    rows = _read(job, fresh).persist(StorageLevel.DISK_ONLY)
    try:
        ledger |= _counted(rows, fresh)
        _check_columns(job, fresh, ledger)
        totals = _checked_totals(job, {file: ledger[source] for file, source in sources.items()})
        workspace.write_json(_LEDGER, {source: ledger[source] for source in {*stored, *sources.values()} & set(ledger)})
        if fresh or stored != stored.intersection(kept):
            ids = from_arrow(job.spark, pa.table({"file": list(sources), "source": list(sources.values())}))
            sentences = rows.where(F.col("line").isNotNull()).join(F.broadcast(ids), "file")
            stale = f"source NOT IN ({', '.join(map(repr, kept))})" if kept and stored else None
            table = sentences.select("source", "file", F.split("line", "\t").alias("tokens"))
            workspace.write_table("corpus", table, replace_where=stale)
    finally:
        rows.unpersist()
    sizes = {name: totals.pop(name, 0) for name in ("sentences", "tokens")}
    return {"files": len(sources), "files read": len(fresh), **sizes, "dropped lines": dict(totals)}


def _read(job: Job, fresh: dict[str, str]) -> DataFrame:
    lines = _training_lines(job) if TRAINING_FILE in fresh else []
    own = from_arrow(job.spark, pa.table({"line": pa.array(lines, pa.string())})).coalesce(1)
    tokens = F.size(F.split("line", "\t")).cast("long").alias("count")
    rows = own.select(F.lit(TRAINING_FILE).alias("file"), "line", F.lit(None).cast("string").alias("reason"), tokens)
    sources = [
        each for each in job.raw_files if each.location in fresh and (isinstance(each, CorpusTable) or each.size)
    ]
    if not sources:
        return rows
    records = corpus_records(job.spark, sources, job.project.corpus, job.files_of)
    return rows.union(raw_sentences(records, job.project.corpus, _tokeniser(job)))


def _check_columns(job: Job, fresh: dict[str, str], ledger: Ledger) -> None:
    corpus = job.project.corpus
    for file in job.raw_files:
        is_blank = file.location in fresh and ledger[fresh[file.location]].keys() == {"empty"}
        if is_blank and not isinstance(file, CorpusTable) and corpus.format_of(file.location) == "parquet":
            check_text_column(job.spark, file.location, corpus, job.files_of(file.location))


def _counted(rows: DataFrame, fresh: dict[str, str]) -> Ledger:
    ledger: Ledger = {source: {} for source in fresh.values()}
    for file, reason, row_count, total in rows.groupBy("file", "reason").agg(F.count("*"), F.sum("count")).collect():
        if reason and reason.startswith(UNREADABLE):
            raise LexitagError(reason.removeprefix(UNREADABLE))
        ledger[fresh[file]] |= {reason: total} if reason else {"sentences": row_count, "tokens": total}
    return ledger


def _checked_totals(job: Job, by_file: Ledger) -> Counter[str]:
    raw = {file: Counter(counts) for file, counts in by_file.items() if file != TRAINING_FILE}
    totals: Counter[str] = sum(raw.values(), Counter())
    bad = {file: sum(counts[fault] for fault in FAULTS) for file, counts in raw.items()}
    usable = totals["sentences"] + totals["not sampled"]
    if sum(bad.values()) > job.project.corpus.max_bad_share * (usable + sum(bad.values())):
        worst = max(bad, key=bad.__getitem__)
        raise LexitagError(
            f"{bad[worst]:,} lines of this file cannot be used ({max(FAULTS, key=raw[worst].__getitem__)}), "
            "which takes the corpus over corpus.max_bad_share. "
            "Check corpus.encoding, corpus.format and corpus.text_column.",
            worst,
        )
    if not totals["sentences"]:
        raise LexitagError("the files of corpus.paths hold no text, or corpus.sample leaves none of it.")
    return totals + Counter(by_file.get(TRAINING_FILE, {}))


STAGE = Stage(
    run,
    version=2,
    settings=("corpus.max_bad_share",),
    inputs=lambda job: {"the raw files, their tokenisation or the training file's words": digest(_sources(job))},
    tables=("corpus",),
    applies=lambda project: project.has_corpus,
)
