import numpy as np
import pytest

from lexitag.data.text.sentence import Sentence
from lexitag.tagger.crf.states import States
from lexitag.teacher.probabilities import ForeignLabels, labelled_sentences


def test_the_likeliest_valid_labels_are_taken_and_doubts_are_kept():
    rows = np.array([[0.4, 0.0, 0.6], [0.0, 0.995, 0.005], [0.0, 0.0, 1.0]], np.float32)
    (found,) = labelled_sentences([Sentence(["a", "b", "c"])], rows, States.of_types("X"))
    assert (found.labels, found.possible) == (["B-X", "I-X", "O"], {0: {"B-X": 0.4, "O": 0.6}})


@pytest.mark.parametrize(
    "written",
    [
        "B-PER I-PER O B-LOC B-LOC B-MISC",
        "I-PER I-PER O I-LOC B-LOC I-MISC",
        "B-PER E-PER O S-LOC S-LOC S-MISC",
        "B-PER L-PER O U-LOC U-LOC U-MISC",
        "PER-B PER-I O LOC-B LOC-B MISC-B",
        "B_PER I_PER O B_LOC B_LOC B_MISC",
        "LABEL_1 LABEL_2 LABEL_0 LABEL_3 LABEL_3 LABEL_0",
    ],
)
def test_any_scheme_becomes_iob2_with_types_renamed_and_dropped(written):
    own = sorted(set(written.split()))
    numbered = {f"LABEL_{n}": label for n, label in enumerate(["O", "B-PER", "I-PER", "B-PLACE"])}
    labels = ForeignLabels(own, {"LOC": "PLACE", "MISC": "O"} | numbered)
    rows = labels.translated(np.eye(len(own), dtype=np.float32)[[own.index(each) for each in written.split()]], [0, 6])
    (found,) = labelled_sentences([Sentence("abcdef")], rows, labels.states)
    assert (found.labels, found.possible) == (["B-PER", "I-PER", "O", "B-PLACE", "B-PLACE", "O"], None)


def test_types_without_prefixes_beside_o_are_spans_and_other_tags_are_plain():
    assert ForeignLabels(["O", "PER"], {}).states.spans
    assert ForeignLabels(["LABEL_0", "LABEL_1"], {"LABEL_0": "O", "LABEL_1": "PER"}).states.spans
    assert not ForeignLabels(["NOUN", "PUNCT"], {"PUNCT": "O"}).states.spans
    assert ForeignLabels(["NOUN", "PROPN", "VERB"], {"PROPN": "NOUN"}).states == States(["NOUN", "VERB"], False)
