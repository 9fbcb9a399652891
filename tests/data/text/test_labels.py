import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from lexitag.data.text.labels import Scheme, convert, detect_scheme, labels_of, runs_of, spans_of, split_label, units_of

SPANS = [(0, 3, "X"), (3, 4, "X"), (4, 6, "Y"), (7, 8, "Y")]
WRITTEN = {
    Scheme.IOB1: "I-X I-X I-X B-X I-Y I-Y O I-Y",
    Scheme.IOB2: "B-X I-X I-X B-X B-Y I-Y O B-Y",
    Scheme.BIOES: "B-X I-X E-X S-X B-Y E-Y O S-Y",
    Scheme.BILOU: "B-X I-X L-X U-X B-Y L-Y O U-Y",
    Scheme.BMES: "B-X M-X E-X S-X B-Y E-Y O S-Y",
}


@pytest.mark.parametrize("scheme", WRITTEN)
def test_each_scheme_is_written_read_and_recognised(scheme):
    labels = WRITTEN[scheme].split()
    assert labels_of(SPANS, 8, scheme) == convert(WRITTEN[Scheme.IOB2].split(), scheme) == labels
    assert (spans_of(labels), detect_scheme([labels])) == (SPANS, scheme)


@given(st.lists(st.sampled_from(["O", *(f"{prefix}-{name}" for prefix in "BIES" for name in "XY")])))
def test_any_labels_give_the_spans_that_seqeval_finds(labels):
    assert spans_of(labels) == [(start, last + 1, name) for name, start, last in get_entities(labels)]


def test_plain_tags_as_tokens_and_as_runs():
    labels = ["N", "N", "O", "V", "N"]
    assert units_of(labels, Scheme.PLAIN) == [(0, 1, "N"), (1, 2, "N"), (3, 4, "V"), (4, 5, "N")]
    assert runs_of(labels) == [(0, 2, "N"), (3, 4, "V"), (4, 5, "N")]
    assert labels_of(runs_of(labels), 5, Scheme.IO) == convert(labels, Scheme.PLAIN) == labels


def test_a_prefix_is_one_known_letter_and_a_hyphen():
    expected = {"B-X-Y": ("B", "X-Y"), "B": ("B", ""), "B-": ("", "B-"), "X-Y": ("", "X-Y"), "BOX": ("", "BOX")}
    assert {label: split_label(label) for label in expected} == expected


@pytest.mark.parametrize(
    ("labels", "scheme"),
    [
        ("N V O", Scheme.PLAIN),
        ("N V N O O", Scheme.IO),
        ("N V B-X", Scheme.PLAIN),
        ("N B-X", Scheme.IOB2),
        ("S-X S-X B-X", Scheme.BIOES),
        ("S-X B-X", Scheme.IOB2),
        ("I-X O I-X B-X", Scheme.IOB1),
        ("I-X B-X", Scheme.IOB2),
    ],
)
def test_the_majority_of_labels_decides_the_scheme(labels, scheme):
    assert detect_scheme([labels.split()]) == scheme
