import pytest

from lexitag.classic.hmm.settings import HmmSettings
from lexitag.errors import LexitagError


@pytest.mark.parametrize(
    ("names", "allowed", "refused"),
    [
        ("states restarts", [1], [0]),
        ("iterations smoothing context_weight", [0], [-1]),
        ("stay stay_inside cut", [0, 0.99], [-0.1, 1]),
        ("ending common_share", [0.01, 0.99], [0, 1]),
        ("raw_weight damping", [0.01, 1], [0, 1.1]),
        ("least_tag_share", [0, 1], [-0.1, 1.1]),
        ("boundary_tokens", [["."]], [[]]),
    ],
)
def test_counts_and_probabilities_keep_to_their_ranges(names, allowed, refused):
    for name in names.split():
        assert [getattr(HmmSettings.parse({name: value}, "project"), name) for value in allowed] == allowed
        for value in refused:
            with pytest.raises(LexitagError, match=name):
                HmmSettings.parse({name: value}, "project")
