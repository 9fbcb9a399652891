"""The search for templates: the tables `candidates` and `front`, and the file `selection.json`."""

import json
from typing import Any

import pyarrow as pa

from lexitag.building.student import with_taught
from lexitag.data.text.labels import Scheme
from lexitag.errors import LexitagError
from lexitag.lexicon.pretrained import CLUSTER_SIZES, piece_columns
from lexitag.pipeline.selections import SELECTION, stored_selection
from lexitag.pipeline.stages.job import Job, digest
from lexitag.pipeline.stages.slack import LABELS_SLACK
from lexitag.pipeline.stages.stage import SETS, Stage
from lexitag.pipeline.stages.teach import read_taught
from lexitag.pipeline.stages.train import pretrained_identity
from lexitag.search.selection import Candidate
from lexitag.search.settings import SearchSettings
from lexitag.search.spark_search import SparkSearch
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.dictionary import DICTIONARY_COLUMNS
from lexitag.tagger.features.lexical import lexical_columns
from lexitag.tagger.features.pool import default_lines, offered, paragraphs

_CHECKPOINT = "state/search.json"
_BATCH = 5000
_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("number", "generation", "template_count"), pa.int32()),
        **dict.fromkeys(("precision", "recall", "f1", "speed", "megabytes"), pa.float64()),
        "templates": pa.list_(pa.string()),
        "settings": pa.string(),
    }
)


def run(job: Job) -> dict[str, Any]:
    project, workspace, plan = job.project, job.workspace, job.plan
    if job.sees("teach"):
        plan = with_taught(plan, project.teacher, read_taught(job))
    pool = plan.pool(job.lexicon)
    names = list(map(str, pool.widened().templates))
    earlier = stored_selection(workspace) if project.search.reuse else None
    if earlier and set(earlier.pool) <= set(names):
        return {"reused": True}
    checkpoint = workspace.read_json(_CHECKPOINT) or {}
    counts = checkpoint["counts"] if checkpoint.get("fingerprint") == workspace.fingerprint else {}
    resumed, written = len(counts), 0

    def write(candidates: list[Candidate]) -> None:
        nonlocal written
        workspace.write_table("candidates", _table(candidates[written:], names), append=written > 0)
        written = len(candidates)

    def save(candidates: list[Candidate]) -> None:
        job.check_lock()
        workspace.write_json(_CHECKPOINT, {"fingerprint": workspace.fingerprint, "counts": counts})
        if len(candidates) >= written + _BATCH:
            write(candidates)

    search = SparkSearch(
        job.spark,
        project.model.kind,
        pool,
        project.crf,
        project.search,
        project.seed,
        counts,
        save,
        network=project.has_network,
    )
    selection, candidates = search.run(plan.main_set, plan.tuning)
    write(candidates)
    members = pa.array(range(1, len(selection.front) + 1), pa.int32())
    workspace.write_table("front", _table(selection.front, names).add_column(0, "member", members))
    workspace.write_bytes(SELECTION, selection.model_dump_json().encode())
    best = round(100 * max(candidate.dev.f1 for candidate in candidates), 2)
    times = {f"seconds in {name}": round(seconds, 1) for name, seconds in search.seconds.items()}
    return {
        "templates": len(selection.pool),
        "candidates": len(candidates),
        "resumed": resumed,
        "best dev F1": best,
        **times,
    }


def _table(candidates: list[Candidate], names: list[str]) -> pa.Table:
    rows = [
        {
            **each.model_dump(),
            **each.dev.model_dump(),
            "template_count": len(each.templates),
            "templates": [names[position] for position in each.templates],
            "settings": json.dumps(each.settings),
        }
        for each in candidates
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def _inputs(job: Job) -> dict[str, Any]:
    project = job.project
    found: dict[str, Any] = {"the tuned settings": project.search.tuned(project.model.kind, project.crf)}
    found["the kind of labels"] = job.plan.data.scheme is Scheme.PLAIN, job.plan.data.column_count
    if not project.features.template:
        found["the default templates"] = digest([default_lines(), paragraphs("wider.template")])
    return found | pretrained_identity(job)


def _check(job: Job) -> None:
    project = job.project
    if not project.has_labels and not project.teacher.is_set:
        raise LexitagError("the setting labelled.train is missing. With no labels at all, name a [teacher].")
    lexical = lexical_columns(project.clusters.names) if project.has_lexicon else {}
    pieces = piece_columns(CLUSTER_SIZES if project.vectors.pretrained or project.inherits_vectors else ())
    names = [*Columns().names, *lexical, *pieces, *project.features.lists, *project.features.patterns]
    names += [name for name in DICTIONARY_COLUMNS if name not in names and project.features.template]
    offered(names, job.plan.data.column_count, project.features)


STAGE = Stage(
    run,
    version=6,
    needs=("lexicon", "teach", "inherit"),
    settings=(
        "model",
        "features",
        "crf",
        "seed",
        "vectors",
        "network.enabled",
        "network.weight",
        "teacher",
        *(f"search.{name}" for name in SearchSettings.model_fields if name not in SearchSettings.CHOICE),
    ),
    inputs=_inputs,
    parts=lambda project: SETS if project.teacher.is_set else ("train", "tuning", "model_labelled"),
    tables=("candidates", "front"),
    files=(SELECTION,),
    applies=lambda project: project.has_search,
    check=_check,
    slack=LABELS_SLACK,
)
