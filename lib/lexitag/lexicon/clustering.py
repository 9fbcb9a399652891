"""Spherical k-means over word vectors."""

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from lexitag.lexicon.vectors import Floats, unit_rows

_ROUNDS = 8


def k_means(vectors: Floats, size: int, random: np.random.Generator) -> Floats:
    """Return up to `size` cluster centres of unit length. They start from randomly drawn rows."""
    vectors = unit_rows(vectors)
    centres = vectors[random.permutation(len(vectors))[:size]]
    for _ in range(_ROUNDS):
        places = nearest_centres(vectors, centres), np.arange(len(vectors))
        members = scipy.sparse.csr_array((np.ones(len(vectors), np.float32), places), (len(centres), len(vectors)))
        centres = unit_rows(members @ vectors + np.float32(1e-3) * centres)
    return centres


def nearest_centres(vectors: Floats, centres: Floats) -> NDArray[np.int64]:
    pieces = np.array_split(vectors, 1 + len(vectors) // 2000)
    return np.concatenate([(piece @ centres.T).argmax(axis=1) for piece in pieces])
