"""Raw files and tables as the table `corpus`. Only what is new or changed is read."""

import logging
from collections import Counter
from functools import reduce
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lexitag.data.formats.raw import FAULTS
from lexitag.errors import LexitagError
from lexitag.lexicon.induction.sentences import RECORDS, UNREADABLE, raw_sentences
from lexitag.pipeline.corpus.ledger import LEDGER, Ledger
from lexitag.pipeline.corpus.records import check_text_column, corpus_records
from lexitag.pipeline.corpus.table_changes import TableChange, bookmark_of, change_by_files, change_by_hashes
from lexitag.pipeline.stages.job import Job, digest
from lexitag.pipeline.stages.stage import Stage
from lexitag.spark_runtime.versions import from_arrow
from lexitag.tables.delta_log import Bookmark, bookmark_at, changed_files
from lexitag.tables.sources import CorpusTable, Source

log = logging.getLogger(__name__)

_CORPUS = "corpus"
_SIZES = ("sentences", "tokens")


def _sources(job: Job) -> dict[str, Source]:
    """The sources by their ids. A file's id changes whenever its rows would, and a table's if it is read otherwise."""
    reading = job.project.corpus.model_dump(exclude={"paths", "max_bad_share"}), job.corpus_tokeniser.version
    return {digest([each.location if isinstance(each, CorpusTable) else each, reading]): each for each in job.raw_files}


def run(job: Job) -> dict[str, Any]:
    workspace = job.workspace
    sources = _sources(job)
    ledger = Ledger.read(workspace)
    if job.corpus_tokeniser is not job.stored_tokeniser:
        job.corpus_tokeniser.write(workspace)
    stored = _stored_sources(job, ledger)
    tables = {name: source for name, source in sources.items() if isinstance(source, CorpusTable)}
    kept = {name for name in sources if name in stored and name in ledger.counts}
    kept |= {
        name for name in sources.keys() - tables.keys() if not ledger.counts.get(name, {"tokens": 1}).get("tokens")
    }
    signs = {name: _changed_files(job, ledger, name, tables[name]) for name in kept & tables.keys()}
    changed = {name: own for name, own in signs.items() if own != {}}
    fresh = sorted(sources.keys() - kept)
    counts = {name: Counter(ledger.counts[name] if name in kept else {}) for name in sources}
    if fresh or changed or stored - kept or not workspace.has_table(_CORPUS):
        with workspace.checkpointing():
            _update(job, sources, ledger, counts, _Work(fresh, changed, kept, stored - kept))
    totals = _checked_totals(job, {sources[name].location: own for name, own in counts.items()})
    ledger.tables = {name: _position(job, ledger, name, table, signs.get(name)) for name, table in tables.items()}
    ledger.counts = {name: dict(own) for name, own in counts.items()}
    ledger.is_settled = True
    ledger.write(workspace)
    sizes = {name: totals.pop(name, 0) for name in _SIZES}
    read = len(fresh) + sum(1 if own is None else len(own) for own in changed.values())
    return {"files": len(sources), "files read": read, **sizes, "dropped lines": dict(totals)}


def _stored_sources(job: Job, ledger: Ledger) -> set[str]:
    """The sources of which the table has sentences."""
    if not job.workspace.has_table(_CORPUS):
        return set()
    if ledger.is_settled:
        return {name for name, counts in ledger.counts.items() if counts.get("sentences")}
    return {row.source for row in job.workspace.read_table(_CORPUS).select("source").distinct().collect()}


def _changed_files(job: Job, ledger: Ledger, name: str, table: CorpusTable) -> dict[str, int] | None:
    """The files that the table has gained and lost since it was read, or None if only its rows can tell."""
    position = ledger.tables.get(name, {})
    if position.get("state") == list(table):
        return {}
    if not position.get("bookmark") or table.version is None:
        return None
    if CorpusTable(*position["state"]).home != table.home:  # the bookmark is in the log of a table that was dropped
        return None
    bookmark = Bookmark(*position["bookmark"])
    return changed_files(bookmark, table.version, job.files_of(bookmark.folder))


def _position(job: Job, ledger: Ledger, name: str, table: CorpusTable, signs: dict[str, int] | None) -> dict[str, Any]:
    """Where the table has been read up to. If its log told what changed, Spark need not be asked about it again."""
    if signs is None:
        return {"state": list(table), "bookmark": bookmark_of(job.spark, table, job.project.corpus, job.files_of)}
    folder, *_ = ledger.tables[name]["bookmark"] or [None]
    return {"state": list(table), "bookmark": folder and bookmark_at(folder, table.version or 0, job.files_of(folder))}


class _Work(NamedTuple):
    """What a run has to do, by the ids of the sources."""

    fresh: list[str]
    """Those to read whole."""
    changed: dict[str, dict[str, int] | None]
    """The tables to bring up to date, each with its `_changed_files`."""
    kept: set[str]
    stale: set[str]
    """Those whose sentences must go."""


def _update(job: Job, sources: dict[str, Source], ledger: Ledger, counts: dict[str, Counter[str]], work: _Work) -> None:
    """Change the table and `counts`. Nothing is written unless the new corpus can be used."""
    workspace = job.workspace
    names = {source.location: name for name, source in sources.items()}
    changes = {name: _change(job, name, sources[name], signs, counts[name]) for name, signs in work.changed.items()}
    rows = _read(job, [sources[name] for name in work.fresh], list(changes.values())).persist(StorageLevel.DISK_ONLY)
    try:
        gone = {name: each.gone for name, each in changes.items() if each.gone is not None}
        removed = {name: _sizes(texts) for name, texts in gone.items()}
        added = _counted(rows)
        for name, own in removed.items():
            counts[name].subtract(own)
        for file, own in added.items():
            counts[names[file]].update(own)
        _check_columns(job, {sources[name]: counts[name] for name in work.fresh})
        _checked_totals(job, {sources[name].location: own for name, own in counts.items()})
        ids = from_arrow(job.spark, pa.table({"file": list(names), "source": list(names.values())}))
        sentences = rows.where(F.col("line").isNotNull()).join(F.broadcast(ids), "file")
        table = sentences.select("source", "file", F.split("line", "\t").alias("tokens"), "text_hash", "position")
        ledger.churn += sum(own["tokens"] for own in removed.values())
        ledger.churn += _difference(job, table, work.stale) if work.stale else sum(n["tokens"] for n in added.values())
        unsure = {name: position for name, position in ledger.tables.items() if name not in [*changes, *work.fresh]}
        Ledger(ledger.counts | {name: dict(own) for name, own in counts.items()}, unsure, ledger.churn).write(workspace)
        for name in (name for name, own in removed.items() if own["sentences"]):
            workspace.delete_rows(_CORPUS, gone[name].select(F.lit(name).alias("source"), "text_hash"))
        if not work.kept or not workspace.has_table(_CORPUS):
            workspace.write_table(_CORPUS, table, indexed=2)
            return
        if work.stale:
            lost = f"source IN ({', '.join(map(repr, sorted(work.stale)))})"
            workspace.write_table(_CORPUS, table.limit(0), replace_where=lost)
        if any(own["sentences"] for own in added.values()):
            workspace.write_table(_CORPUS, table, append=True)
    finally:
        rows.unpersist()


def _change(job: Job, name: str, table: Source, signs: dict[str, int] | None, counts: Counter[str]) -> TableChange:
    """Work out how a table has changed, and take the dropped rows that it no longer has out of its `counts`."""
    assert isinstance(table, CorpusTable)
    held = job.workspace.read_table(_CORPUS).where(F.col("source") == name)
    if signs is not None:
        change = change_by_files(table, signs, held, job.project.corpus, job.files_of)
        if change.unused is not None:
            dropped = raw_sentences(change.unused, job.project.corpus, job.corpus_tokeniser.tokeniser)
            counts.subtract(_counted(dropped.where("reason IS NOT NULL")).get(table.location, {}))
        return change
    log.info("%s: no log says which of its files changed, so its texts are compared with the corpus", table.location)
    counts.clear()  # its dropped rows are all read again
    counts.update(_sizes(held.select(F.lit(1).alias("sentences"), F.size("tokens").alias("tokens"))))
    return change_by_hashes(table, held, job.project.corpus, job.files_of)


def _read(job: Job, sources: list[Source], changes: list[TableChange]) -> DataFrame:
    frames = [each.added.repartition(job.spark.sparkContext.defaultParallelism) for each in changes]
    if filled := [each for each in sources if isinstance(each, CorpusTable) or each.size]:
        frames.append(corpus_records(job.spark, filled, job.project.corpus, job.files_of))
    records = reduce(DataFrame.union, frames) if frames else from_arrow(job.spark, RECORDS.empty_table())
    return raw_sentences(records, job.project.corpus, job.corpus_tokeniser.tokeniser)


def _sizes(frame: DataFrame) -> Counter[str]:
    (row,) = frame.agg(*map(F.sum, _SIZES)).collect()
    return Counter({name: count or 0 for name, count in zip(_SIZES, row, strict=True)})


def _difference(job: Job, new: DataFrame, stale: set[str]) -> int:
    """The tokens by which new sentences differ from those of stale sources, most of which an edited file keeps."""
    old = job.workspace.read_table(_CORPUS).where(F.col("source").isin(sorted(stale)))
    sides = (
        frame.select(F.xxhash64("tokens").alias("hash"), (sign * F.size("tokens")).alias("size"))
        for frame, sign in ((new, 1), (old, -1))
    )
    net = reduce(DataFrame.union, sides).groupBy("hash").agg(F.sum("size").alias("size"))
    return net.agg(F.sum(F.abs("size"))).collect()[0][0] or 0


def _check_columns(job: Job, fresh: dict[Source, Counter[str]]) -> None:
    corpus = job.project.corpus
    for file, counts in fresh.items():
        if (
            counts.keys() == {"empty"}
            and not isinstance(file, CorpusTable)
            and corpus.format_of(file.location) == "parquet"
        ):
            check_text_column(job.spark, file.location, corpus, job.files_of(file.location))


def _counted(rows: DataFrame) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = {}
    for file, reason, row_count, total in rows.groupBy("file", "reason").agg(F.count("*"), F.sum("count")).collect():
        if reason and reason.startswith(UNREADABLE):
            raise LexitagError(reason.removeprefix(UNREADABLE))
        found.setdefault(file, Counter()).update(
            {reason: total} if reason else {"sentences": row_count, "tokens": total}
        )
    return found


def _checked_totals(job: Job, by_file: dict[str, Counter[str]]) -> Counter[str]:
    totals: Counter[str] = sum(by_file.values(), Counter())
    bad = {file: sum(counts[fault] for fault in FAULTS) for file, counts in by_file.items()}
    usable = totals["sentences"] + totals["not sampled"]
    if sum(bad.values()) > job.project.corpus.max_bad_share * (usable + sum(bad.values())):
        worst = max(bad, key=bad.__getitem__)
        raise LexitagError(
            f"{bad[worst]:,} lines of this file cannot be used ({max(FAULTS, key=by_file[worst].__getitem__)}), "
            "which takes the corpus over corpus.max_bad_share. "
            "Check corpus.encoding, corpus.format and corpus.text_column.",
            worst,
        )
    if not totals["sentences"]:
        raise LexitagError("the files of corpus.paths hold no text, or corpus.sample leaves none of it.")
    return totals


STAGE = Stage(
    run,
    version=4,
    settings=("corpus.max_bad_share",),
    inputs=lambda job: {"the raw files or their tokenisation": digest(_sources(job))},
    sees_all=True,
    tables=(_CORPUS,),
    files=(LEDGER,),
    applies=lambda project: project.has_corpus,
)
