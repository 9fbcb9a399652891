"""Gathers the tables about words into the folder `lexicon`, which needs no Spark to read."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import functions as F

from lexitag.lexicon.class_affixes import CANDIDATES, AffixClassifier
from lexitag.lexicon.classes import WordClasses
from lexitag.lexicon.lexicon import SIMILAR_WORDS, Lexicon
from lexitag.lexicon.storage import LEXICON_FOLDER, save_lexicon
from lexitag.lexicon.vectors import Bytes, as_bytes
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import Stage
from lexitag.spark_runtime.versions import to_arrow

_MOST_TRIGRAMS = 300_000


def run(job: Job) -> dict[str, Any]:
    vocabulary, read = job.vocabulary, job.workspace.read_table
    similar = _matrix(
        to_arrow(read("thesaurus").select("id", "similar_ids")), "similar_ids", len(vocabulary), SIMILAR_WORDS
    )
    clusters, vectors = {}, None
    if job.sees("clusters"):
        table = to_arrow(read("clusters").drop("word")).sort_by("id").drop_columns("id")
        clusters = {name: table[name].to_numpy() for name in table.column_names}
        vectors = _vectors(job)
    lexicon = Lexicon(vocabulary.words, vocabulary.counts, similar, _classes(job), clusters, vectors)
    with job.workspace.writing_folder(LEXICON_FOLDER) as folder:
        save_lexicon(lexicon, folder)
    return {"words": len(lexicon), "with similar words": int((similar[:, 0] >= 0).sum())}


def _classes(job: Job) -> WordClasses:
    words, table = job.vocabulary.words, to_arrow(job.workspace.read_table("classes").drop("word"))
    candidates = _matrix(table, "classes", len(words), CANDIDATES).astype(np.int16)
    shares = np.maximum(_matrix(table, "shares", len(words), CANDIDATES), 0).astype(np.uint8)
    order = ["first", "second", "third"]
    commonest = job.workspace.read_table("class_trigrams").orderBy(F.desc("count"), *order).limit(_MOST_TRIGRAMS)
    seen = to_arrow(commonest).sort_by([(name, "ascending") for name in order])
    trigrams = np.stack([seen[name].to_numpy() for name in order], axis=1).astype(np.int16)
    known = np.flatnonzero(candidates[:, 0] >= 0)
    affixes = AffixClassifier.learn([words[word] for word in known], candidates[known, 0])
    counts = seen["count"].to_numpy().astype(np.float32)
    return WordClasses(int(candidates.max()) + 1, candidates, shares, trigrams, counts, affixes)


def _vectors(job: Job) -> Bytes:
    common = job.workspace.read_table("vectors").where(F.col("id") < job.project.vectors.max_words)
    table = to_arrow(common.select("id", "vector")).sort_by("id")
    return as_bytes(pc.list_flatten(table["vector"]).to_numpy().reshape(len(table), -1))


def _matrix(table: pa.Table, column: str, size: int, width: int) -> NDArray[np.int32]:
    """Each id's list as a row, cut or padded with -1."""
    matrix = np.full((size, width), -1, np.int32)
    rows = pc.list_flatten(pc.list_slice(table[column], 0, width, return_fixed_size_list=True)).fill_null(-1)
    matrix[table["id"].to_numpy()] = rows.to_numpy().reshape(-1, width)
    return matrix


STAGE = Stage(
    run,
    needs=("vocabulary", "thesaurus", "classes", "clusters"),
    settings=("vectors.max_words",),
    files=(LEXICON_FOLDER,),
    applies=lambda project: project.has_lexicon,
)
