import pytest

from lexitag.classic.crfpp.macros import Line, expanded, read_lines
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError


def test_boundary_markers_count_the_distance_past_the_edge():
    lines = [Line.parse(text, 2) for text in ("U1:%x[-2,0]/%x[2,1]", "U", "B%x[-8,0]%x[8,0]")]
    assert list(expanded(lines, [Sentence(["a", "b", "c"], columns=[["x", "y", "z"]])])) == [
        ["U1:_B-2/z", "U1:_B-1/_B+1", "U1:a/_B+2"],
        ["U"] * 3,
        ["B_B-8_B+6", "B_B-7_B+7", "B_B-6_B+8"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("B\nU:%x[0,2]", ":2: there is no column 2: the training file has 0 to 1 "),
        ("B\nU:%x[+1,0]", ":2: a macro is written"),
        ("B\nU:%x[9,0]", ":2: a template reaches at most 8"),
        ("B\n U:%x[0,0]", ":2: a template starts with U or B"),
        (" # nothing\n\n", "holds 0 templates"),
        ("U\nB\nB1", "holds 3 templates"),
    ],
)
def test_a_bad_template_is_refused_with_its_line(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr("lexitag.limits.TEMPLATES", 2)
    (file := tmp_path / "template").write_text("U\nB")
    assert len(read_lines(file, 2)) == 2
    file.write_text(text)
    with pytest.raises(LexitagError, match=message):
        read_lines(file, 2)
