"""Our spectral word vectors against skip-gram vectors with subwords, as the network's input on bn/news."""

import time
from copy import copy
from pathlib import Path

import numpy as np

from benchmarks.corpora import finished
from benchmarks.tables import print_table
from lexitag.evaluation.predicting import evaluate
from lexitag.lexicon.vectors import as_bytes
from lexitag.training.fitting import fit_model


def compare(data: Path) -> None:
    """Both come from the workspace's corpus, and the rest of the lexicon stays. It needs gensim, which no extra has."""
    from gensim.models import FastText

    job = finished(data, "bn/news", "lexicon")
    corpus = job.workspace.read_table("corpus").select("tokens").distinct().toArrow()["tokens"].to_pylist()
    started = time.process_time()
    learned = FastText(
        sorted(corpus), sg=1, vector_size=100, window=2, min_count=2, epochs=3, workers=1, bucket=500_000
    )
    print(f"skip-gram took {time.process_time() - started:.0f} CPU s")
    table = learned.wv[job.lexicon.words[: len(job.lexicon.vectors)]]
    skip_gram, spectral = as_bytes(table - table.mean(axis=0)), job.lexicon.vectors
    rows = []
    for name, vectors in {
        "spectral": spectral,
        "skip-gram": skip_gram,
        "both": np.hstack([spectral, skip_gram]),
    }.items():
        lexicon = copy(job.lexicon)
        lexicon.vectors = vectors
        model = fit_model(job.plan, lexicon)
        rows.append([name, 100 * evaluate(model, job.plan.dev).f1])
    print_table("Word vectors", ["Vectors", "Dev F1"], rows)
