"""Chinese Whispers (Biemann 2006): each node takes the label that weighs most among its neighbours.

In a round, a random half of the nodes update. If all did at once, two linked nodes would swap labels for ever;
one at a time, as in the paper, cannot be distributed. A node keeps its label in a tie, and other ties are drawn by lot.
Weights are whole numbers and the lots are arithmetic on the seed, so both forms give exactly the same labels.
"""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lexitag.kernels.compiled import kernel
from lexitag.spark_runtime.versions import from_arrow, to_arrow

log = logging.getLogger(__name__)

_PRIME = 2**31 - 1


def chinese_whispers(edges: DataFrame, rounds: int, driver_edges: int, seed: int) -> DataFrame:
    """Cluster the graph `edges(source, target, weight)`, and return `node, label`. A label is the id of some node.

    Edges are undirected, and the positive weights of repeated ones add up. Up to `driver_edges` of them are
    clustered in memory, and any more by DataFrame iterations.
    """
    edges = edges.select(*(F.col(name).cast("int") for name in ("source", "target", "weight"))).checkpoint()
    if edges.count() > driver_edges:
        return _whisper_in_frames(edges, rounds, seed)
    sources, targets, weights = (column.to_numpy() for column in to_arrow(edges).columns)
    nodes, labels = whisper_in_memory(sources, targets, weights, rounds, seed)
    return from_arrow(edges.sparkSession, pa.table({"node": nodes, "label": labels}))


def whisper_in_memory(
    sources: NDArray[np.integer], targets: NDArray[np.integer], weights: NDArray[np.integer], rounds: int, seed: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Run Chinese Whispers in memory. Return the nodes that have an edge, sorted, and their labels."""
    nodes = np.union1d(np.unique(sources), np.unique(targets)).astype(np.int32)
    ends = (np.searchsorted(nodes, end).astype(np.int32) for end in (sources, targets))
    directed = scipy.sparse.csr_array((weights.astype(np.int64), tuple(ends)), shape=(len(nodes), len(nodes)))
    graph = directed + directed.T
    labels = np.arange(len(nodes), dtype=np.int32)
    for factor, shift in _draws(rounds, seed):
        lots = _lot(nodes.astype(np.int64), factor, shift)
        wanted = _heaviest_labels(graph.indptr, graph.indices, graph.data, labels, lots)
        if np.array_equal(wanted, labels):
            break
        labels = np.where(lots < _PRIME // 2, wanted, labels)
    return nodes, nodes[labels]


def _whisper_in_frames(edges: DataFrame, rounds: int, seed: int) -> DataFrame:
    """Run Chinese Whispers on DataFrames: messages go along edges and are aggregated at nodes, as in GraphFrames."""
    reverse = edges.select(F.col("target").alias("source"), F.col("source").alias("target"), "weight")
    links = edges.union(reverse)
    labels = links.select(F.col("source").alias("node")).distinct().withColumn("label", F.col("node"))
    # A weightless loop tells each node its own label. Joining the labels a second time would square Spark's
    # estimate of their size in every round, checkpoint or not, until planning never ends.
    loops = labels.select(F.col("node").alias("source"), F.col("node").alias("target"), F.lit(0).alias("weight"))
    links = links.union(loops).repartition("source").checkpoint()
    for number, (factor, shift) in enumerate(_draws(rounds, seed), 1):
        messages = links.join(labels.withColumnRenamed("node", "source"), "source")
        own = F.max(F.col("source") == F.col("target")).alias("own")
        votes = messages.groupBy(F.col("target").alias("node"), "label").agg(F.sum("weight").alias("weight"), own)
        preference = F.struct("weight", "own", _lot(F.col("label").cast("long"), factor, shift))
        choices = votes.groupBy("node").agg(
            F.max_by("label", preference).alias("wanted"), F.max_by("label", "own").alias("held")
        )
        choices = choices.checkpoint()
        updates = _lot(F.col("node").cast("long"), factor, shift) < _PRIME // 2
        labels = choices.select("node", F.when(updates, F.col("wanted")).otherwise(F.col("held")).alias("label"))
        log.debug("Chinese Whispers: round %d of at most %d", number, rounds)
        if choices.where(F.col("wanted") != F.col("held")).isEmpty():
            break
    return labels


def _draws(rounds: int, seed: int) -> Iterator[list[int]]:
    generator = np.random.default_rng(seed)
    return (generator.integers(1, _PRIME, 2).tolist() for _ in range(rounds))


def _lot(ids: Any, factor: int, shift: int) -> Any:
    """Return a distinct pseudo-random number below _PRIME for each id. It works in numpy and in Spark."""
    return (ids * factor + shift) % _PRIME


@kernel
def _heaviest_labels(
    offsets: NDArray[np.integer],
    neighbours: NDArray[np.integer],
    weights: NDArray[np.int64],
    labels: NDArray[np.int32],
    lots: NDArray[np.int64],
) -> NDArray[np.int32]:
    wanted = labels.copy()
    votes = np.zeros(len(labels), np.int64)
    for node, held in enumerate(labels):
        # votes[label] = sum of the weights of the edges to nodes with that label
        for edge in range(offsets[node], offsets[node + 1]):
            votes[labels[neighbours[edge]]] += weights[edge]
        best, most = held, votes[held]
        for edge in range(offsets[node], offsets[node + 1]):
            label = labels[neighbours[edge]]
            if votes[label] > most or (votes[label] == most and best != held and lots[label] > lots[best]):
                best, most = label, votes[label]
            votes[label] = 0
        wanted[node] = best
    return wanted
