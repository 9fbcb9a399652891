import pytest

from lexitag.errors import LexitagError
from lexitag.tagger.crf.settings import CrfSettings


@pytest.mark.parametrize(
    ("names", "allowed", "refused"),
    [
        ("epochs iterations", [1], [0]),
        ("margin sharing l1 l2", [0], [-0.1]),
        ("rate", [0.01], [0]),
        ("dropout", [0, 0.9], [-0.1, 1]),
        ("recall_margin", [-10, 10], [-10.5, 10.5]),
    ],
)
def test_counts_and_probabilities_keep_to_their_ranges(names, allowed, refused):
    for name in names.split():
        assert [getattr(CrfSettings.parse({name: value}, "project"), name) for value in allowed] == allowed
        for value in refused:
            with pytest.raises(LexitagError, match=name):
                CrfSettings.parse({name: value}, "project")
