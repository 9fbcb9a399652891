"""Training as crf_learn does it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from lexitag import limits
from lexitag.classic.crfpp.macros import Line, expanded
from lexitag.classic.crfpp.tagger import CrfppTagger
from lexitag.data.formats.columns import read_blocks
from lexitag.data.formats.files import Source, text_lines
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.text.labels import Scheme, detect_scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.tagger.crf.engines import check_size
from lexitag.tagger.crf.likelihood import Problem, Solution, solutions


def read_training(path: Source, encoding: str = "utf-8") -> Dataset:
    """Read a training file as CRF++ does: the token is the first column, and labels stay as they are written."""
    layout, blocks = read_blocks(
        text_lines(path, encoding), str(path), ReadOptions(token_column="0", label_column="-1")
    )
    sentences = [layout.sentence(block, range(1, layout.width - 1), True) for block in blocks if block.rows]
    if not sentences or layout.width < 2:
        raise LexitagError("this file holds no rows with a token and a label.", path)
    return Dataset(sentences, detect_scheme([sentence.labels for sentence in sentences]), str(path))


class Learner:
    def __init__(self, lines: Sequence[Line], data: Dataset, least_count: int = 1) -> None:
        self._lines, self._data = lines, data
        self.labels = sorted({label for labels in data.labels for label in labels})
        if (size := len(self.labels)) > limits.LABELS:
            raise LexitagError(
                f"this file has {size:,} different labels, and the limit is {limits.LABELS:,}.", data.source
            )
        bounds = np.cumsum([0, *map(len, data.sentences)])
        unigrams, bigrams = ([line for line in lines if line.text[0] == kind] for kind in "UB")
        self._unigrams, attributes = _number_attributes(unigrams, data.sentences, least_count, bounds[:0])
        self._bigrams, links = _number_attributes(bigrams, data.sentences, least_count, bounds[:-1])
        if not any(line.cells for line in bigrams):
            links = links.min(axis=0, keepdims=True)
        self.weight_count = (len(self._unigrams) + len(self._bigrams) * size) * size
        check_size(self.weight_count)
        number = {label: place for place, label in enumerate(self.labels)}
        gold = np.array([number[label] for labels in data.labels for label in labels], np.int32)
        anything = np.ones((size + 2, size), bool)
        self.problem = Problem(attributes, len(self._unigrams), links, len(self._bigrams), gold, bounds, anything)

    def train(
        self, l1: float, l2: float, iterations: int, eta: float, threads: int, watch: Callable[[int, Solution], None]
    ) -> CrfppTagger:
        for iteration, solution in enumerate(solutions(self.problem, l1, l2, iterations, eta, threads)):
            watch(iteration, solution)
        spans = self._data.scheme is not Scheme.PLAIN
        names = self._unigrams, self._bigrams
        return CrfppTagger(self._lines, self._data.column_count + 1, self.labels, spans, *names, *solution[1:])


def _number_attributes(
    lines: Sequence[Line], sentences: Sequence[Sentence], least_count: int, silent: NDArray[np.int64]
) -> tuple[list[str], NDArray[np.int32]]:
    """Return the frequent enough attributes, and each token's numbers among them. Tokens in `silent` get none."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    found = np.zeros((sum(map(len, sentences)), len(lines)), np.int32)
    for place, attributes in enumerate(expanded(lines, sentences)):
        found[:, place] = list(map(numbers.__getitem__, attributes))
    found[silent] = len(numbers)
    kept = np.bincount(found.ravel(), minlength=len(numbers))[: len(numbers)] >= max(least_count, 1)
    renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, kept.sum()), kept.sum()).astype(np.int32)
    return [name for name, keep in zip(numbers, kept.tolist(), strict=True) if keep], renumbered[found]
