from collections import Counter

import numpy as np
import pytest

from lexitag.classic.hmm.suffixes import SuffixClasses, distances, square_root_smoothed
from lexitag.errors import LexitagError


@pytest.fixture
def classes(tmp_path):
    (tmp_path / "suffixes").write_text("# past and plural\n\nPAST ed ed>e ied>y\ns s\nagain s\n")
    return SuffixClasses.read(tmp_path / "suffixes")


def test_a_word_has_the_longest_suffix_that_leaves_three_letters(classes):
    assert list(map(classes.class_of, ["a", "shed", "asked", "cried", "its", "cats"])) == [0, 0, 1, 1, 0, 2]


@pytest.mark.parametrize(
    ("word", "relatives", "vector"),
    [
        ("stopped", {"stop": 1, "stopped": 2, "stops": 4, "stoppeds": 8}, [1, 2, 4, 4, 2, 0, 8, 8]),
        ("baked", {"bake": 1, "bak": 2, "bakes": 4, "ba": 8}, [3, 0, 4, 4, 0, 0, 0, 0]),
        ("tried", {"try": 1, "tr": 2}, [1, 0, 0, 0, 0, 0, 0, 0]),
        ("carry", {"carry": 1, "carried": 2, "carryy": 4, "carries": 8}, [0, 0, 0, 0, 1, 2, 0, 0]),
    ],
)
def test_a_vector_counts_the_forms_of_the_stem_and_then_of_the_word(classes, word, relatives, vector):
    assert classes.vector(word, relatives) == vector


@pytest.mark.parametrize("row", ["ed", "ed ed >e"])
def test_a_bad_row_is_named(tmp_path, row):
    (tmp_path / "suffixes").write_text(f"s s\n{row}\n")
    with pytest.raises(LexitagError, match="suffixes:2: write a class's name"):
        SuffixClasses.read(tmp_path / "suffixes")


def test_distances_follow_the_papers_definitions():
    rows = np.vstack([np.random.default_rng(0).choice([0, 0, 1, 5], (8, 4)), [0, 0, 0, 0], [0, 1, 0, 0]])
    relative = np.array([row / (row.sum() or 1) for row in rows])
    one, other = relative[:, None], relative[None, 3:]
    unshared = (one > 0) != (other > 0)
    binary, frequency = unshared.sum(axis=2), (abs(one - other) * np.where(unshared, 2, 1)).sum(axis=2)
    for measure, expected in {"bin": binary, "rfreq": frequency, "both": binary + frequency}.items():
        assert distances(rows, rows[3:], measure) == pytest.approx(expected)


def test_square_root_smoothing_gives_the_lectures_figures():
    assert square_root_smoothed(np.array([[0.1, 0, 0.7, 0.2]]))[0] == pytest.approx([0.241, 0, 0.418, 0.341], abs=5e-4)


def test_vectors_count_a_words_relatives():
    classes = SuffixClasses.read(None)
    counts = Counter({"create": 10, "creation": 20, "created": 30, "purified": 7, "occurrence": 5, "house": 99})
    assert set(classes.vector("creation", counts)) == {0, 10, 20, 30}
    assert 7 in classes.vector("purify", counts)
    assert 5 in classes.vector("occur", counts)
    assert classes.class_of("government") != classes.class_of("different")
    one, other = np.array([[1, 3, 0]]), np.array([[2, 0, 2]])
    assert distances(one, other, "bin") == 2
    assert distances(one, other, "rfreq") == pytest.approx(0.25 + 2 * (0.75 + 0.5))
