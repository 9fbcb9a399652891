import pytest

from lexitag.errors import LexitagError
from lexitag.tagger.features.settings import FeatureSettings


@pytest.mark.parametrize(
    ("allowed", "refused", "message"),
    [
        ({"min_count": 1}, {"min_count": 0}, "min_count"),
        ({"infrequent_below": 1}, {"infrequent_below": 0}, "infrequent_below"),
        ({"patterns": {"a1": "x"}}, {"patterns": {"1a": "x"}}, "not 1a"),
        ({"patterns": {"year": "x"}}, {"patterns": {"Year": "x"}}, "not Year"),
        ({"patterns": {"year": "(x)"}}, {"patterns": {"year": "(x"}}, "not a regular expression"),
    ],
)
def test_what_is_allowed_and_what_is_just_not(allowed, refused, message):
    assert FeatureSettings.parse(allowed).model_dump(exclude_unset=True) == allowed
    with pytest.raises(LexitagError, match=message):
        FeatureSettings.parse(refused)
