"""The vectors that a student inherits: for each word piece, what the teacher's first and upper layers make of it.

A teacher's upper layers hold what it has learned of names, which its table of input vectors hardly shows. So each
piece is put through the teacher once, as a sentence of its own.
"""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from lexitag.data.raw_sample import Sample
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import Pieces, Pretrained, piece_ids
from lexitag.lexicon.pretrained_sources import cluster_rows, read_pieces, word_counts
from lexitag.lexicon.vectors import Floats, as_bytes, unit_rows
from lexitag.storage.model_folder import read_folder, refusing_damage, write_folder
from lexitag.storage.state_dict import StateDict

log = logging.getLogger(__name__)

_INPUT_DIMENSIONS = 48
_LAYER_DIMENSIONS = {2 / 3: 64, 1.0: 16}
"""For the layer at each share of the teacher's depth, how many principal components are kept."""
_MOST_ASKED = 30_000
"""So many pieces go through the teacher. The others' upper layers are estimated from their input vectors."""
_RIDGE = 0.01


def corpus_words(sample: Sample, lexicon: Lexicon | None) -> Counter[str]:
    """The words of the raw text with their counts: the lexicon's, or else those of the sample."""
    if lexicon:
        return Counter(dict(zip(lexicon.words, lexicon.counts.tolist(), strict=True)))
    return word_counts(task.sentence(Tokeniser()) for tasks in sample for task in tasks)


def inherited_vectors(
    folder: Path, precision: str, origin: Mapping[str, str | None], words: Counter[str]
) -> Pretrained | None:
    """The vectors of the transformer in that folder for the scripts of these words, or None if it can give none."""
    from lexitag.teacher.transformer import piece_states

    try:
        with threadpool_limits(1):
            pieces, _ = read_pieces(folder, str(folder), words)
    except LexitagError as error:
        log.info("the student goes without its teacher's vectors: %s", str(error).removeprefix(f"{folder}: "))
        return None
    asked = _most_used(pieces, words)
    layers = piece_states(folder, precision, asked.tolist(), list(_LAYER_DIMENSIONS))
    with threadpool_limits(1):
        inputs = unit_rows(pieces.vectors)
        known = np.hstack(list(map(_principal_components, layers, _LAYER_DIMENSIONS.values())))
        given = inputs[pieces.rows[asked]]
        upper = inputs @ np.linalg.solve(given.T @ given + _RIDGE * np.eye(inputs.shape[1]), given.T @ known)
        upper[pieces.rows[asked]] = known
        vectors = as_bytes(np.hstack([unit_rows(pieces.vectors[:, :_INPUT_DIMENSIONS]), upper], dtype=np.float32))
        return Pretrained(origin, replace(pieces, vectors=vectors), cluster_rows(vectors))


def _most_used(pieces: Pieces, words: Counter[str]) -> np.ndarray:
    """The ids of the kept pieces that the most distinct words have. Ties go to the lower id, which is the commoner."""
    uses = np.bincount(piece_ids(pieces.tokenizer, list(words))[0], minlength=len(pieces.rows))
    kept = np.flatnonzero(pieces.rows >= 0)
    return np.sort(kept[np.argsort(-uses[kept], kind="stable")[:_MOST_ASKED]])


def _principal_components(states: Floats, count: int) -> Floats:
    """The first components of the standardised states, scaled so that a row has the length 1 on average."""
    standard = (states - states.mean(axis=0)) / (states.std(axis=0) + 1e-9)
    reduced = standard @ np.linalg.eigh(standard.T @ standard)[1][:, : -count - 1 : -1]
    return reduced / np.sqrt((reduced**2).sum(axis=1).mean() + 1e-12)


def save_vectors(vectors: Pretrained | None, folder: Path) -> None:
    """Write the vectors to a folder, or note there that the teacher gives none."""
    stored = StateDict({"kind": "vectors"})
    if vectors:
        stored.put_nested("vectors", vectors.to_state_dict())
    write_folder(folder, stored)


def load_vectors(folder: Path) -> Pretrained | None:
    with refusing_damage(folder):
        stored = read_folder(folder)
        return Pretrained.from_state_dict(stored.nested("vectors")) if "vectors" in stored.values else None
