"""The network's two optimisers: Adam for its layers, and a sparse RMSProp for its embeddings."""

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, load, splat, store, total
from lexitag.tagger.crf.lattice import Floats


@kernel
def adam(weights: Floats, gradient: Floats, means: Floats, squares: Floats, step: int, rate: float) -> None:
    """Take one Adam step, counted from 1, with betas of 0.9 and 0.99 and a decoupled weight decay of 0.1."""
    size = np.float32(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    for at in range(len(weights)):
        slope = gradient[at] + np.float32(1e-12)  # keeps the averages clear of subnormal floats, which are slow
        means[at] += np.float32(0.1) * (slope - means[at])
        squares[at] += np.float32(0.01) * (slope * slope - squares[at])
        weights[at] = np.float32(1 - 0.1 * rate) * weights[at] - size * means[at] / np.sqrt(
            squares[at] + np.float32(1e-10)
        )


@kernel
def sparse_rmsprop(
    embeddings: Floats,
    keys: NDArray[np.int32],
    errors: Floats,
    sums: Floats,
    squares: Floats,
    last_steps: NDArray[np.int64],
    step: int,
    rate: float,
) -> None:
    """Update only the batch's embeddings, with one decaying sum of squares a row. `sums` is scratch, left at zero."""
    width = embeddings.shape[1]
    for token in range(len(keys)):
        for key in keys[token]:
            for block in range(0, width if key >= 0 else 0, LANES):
                at = key * width + block
                store(sums, at, load(sums, at) + load(errors, token * width + block))
    for key in keys.reshape(-1):
        if key < 0 or last_steps[key] == step:
            continue
        square = splat(0.0)
        for at in range(key * width, (key + 1) * width, LANES):
            square = square + load(sums, at) * load(sums, at)
        squares[key] = squares[key] * np.exp(-0.001 * (step - last_steps[key])) + total(square) / width
        size, last_steps[key] = splat(rate / np.sqrt(squares[key] + 1e-3)), step
        for at in range(key * width, (key + 1) * width, LANES):
            store(embeddings, at, load(embeddings, at) - size * load(sums, at))
            store(sums, at, splat(0.0))
