import numpy as np
import pytest

from lexitag.errors import LexitagError
from lexitag.tagger.crf.states import States
from tests.tagger.crf.small import labelled


def test_spans_are_bioes_inside_and_iob2_outside():
    states = States.of(labelled("a/B-Y b/O c/B-X"))
    assert states.names == ["B-X", "I-X", "E-X", "S-X", "B-Y", "I-Y", "E-Y", "S-Y", "O"]
    assert states.numbers([["B-X", "I-X", "I-X", "B-Y"], ["O", "B-Z"]]).tolist() == [0, 1, 2, 7, 8, -1]
    assert states.written.tolist() == ["B-X", "I-X", "I-X", "B-X", "B-Y", "I-Y", "I-Y", "B-Y", "O"]


def test_only_valid_spans_are_allowed():
    states = States.of(labelled("a/B-X b/B-Y"))
    rows = zip([*states.names, "first", "last"], states.allowed, strict=True)
    after = {name: [states.names[place] for place in np.flatnonzero(row)] for name, row in rows}
    assert after["B-X"] == after["I-X"] == ["I-X", "E-X"]
    assert after["first"] == after["O"] == after["E-X"] == after["S-Y"] == ["B-X", "S-X", "B-Y", "S-Y", "O"]
    assert after["last"] == ["E-X", "S-X", "E-Y", "S-Y", "O"]


def test_plain_tags_may_follow_freely_and_all_but_o_are_scored():
    states = States.of(labelled("a/IN b/IN c/IN d/O e/O f/EX g/B"))
    assert states.names == states.written.tolist() == ["B", "EX", "O", "IN"]
    assert states.allowed.all()
    assert states.closes.tolist() == [True, True, False, True]


def test_more_entity_types_than_the_limit_are_refused():
    rows = [f"a/B-T{number}" for number in range(501)]
    assert len(States.of(labelled(*rows[:500]))) == 2001
    with pytest.raises(LexitagError, match="501 entity types, and the limit is 500"):
        States.of(labelled(*rows))
