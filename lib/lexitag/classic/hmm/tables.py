"""Tables of counts and probabilities, dense and sparse."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexitag.classic.trellis import Doubles
from lexitag.storage.state_dict import StateDict


def normalised(counts: NDArray[Any], axis: int = -1) -> Doubles:
    """Scale counts to sum to 1 along the axis. Where they are all zero, the result is uniform."""
    counts = np.where(counts.sum(axis=axis, keepdims=True) > 0, counts, 1.0)
    return counts / counts.sum(axis=axis, keepdims=True)


def tallied(
    rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int], weights: Doubles | None = None
) -> csr_array:
    return csr_array((np.ones(len(rows)) if weights is None else weights, (rows, columns)), shape=shape)


def by_column(counts: csr_array) -> csr_array:
    """Each column scaled to sum to 1, with the same cells stored."""
    scaled = counts.data / counts.sum(axis=0)[counts.indices]
    return csr_array((scaled, counts.indices, counts.indptr), shape=counts.shape)


def cells_of(table: csr_array, rows: NDArray[Any], columns: NDArray[Any]) -> Doubles:
    return np.asarray(table[rows, columns], np.float64) if len(rows) else np.zeros(0)


def sparse_parts(table: csr_array) -> StateDict:
    arrays = {"data": table.data.astype(np.float32), "columns": table.indices.astype(np.int32)}
    return StateDict(arrays=arrays | {"starts": table.indptr.astype(np.int64)})


def sparse_from(stored: StateDict, shape: tuple[int, int], filled: bool = False) -> csr_array:
    """Load a sparse table that `sparse_parts` stored. With `filled`, an empty row is refused."""
    data = stored.array("data", np.float32, (None,)).astype(np.float64)
    columns, starts = (
        stored.array("columns", np.int32, (len(data),), (0, shape[1])),
        stored.array("starts", np.int64, (shape[0] + 1,)),
    )
    if starts[0] or starts[-1] != len(data) or (np.diff(starts) < filled).any():
        raise ValueError("a table's rows are out of order")
    return csr_array((data, columns, starts), shape=shape)
