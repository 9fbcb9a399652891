import pytest

from lexitag.data.formats.labelled import read_labelled
from lexitag.errors import LexitagError
from tests.data.formats.reading import names, warned


@pytest.mark.parametrize(
    ("text", "start"),
    [("\ufeffSo\nZoë ran", 4), ("\ufeffSo\nZoë ran", 3), ("So\r\nZoë ran", 3), ("So\nZoë ran", 4), ("😀 Zoë ran", 3)],
)
def test_quotes_show_what_the_offsets_count(load, tmp_path, text, start):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert names(load("a.ann", f"\ufeffT1\tPER {start} {start + 3}\tZoë\n")) == [("Zoë", "PER")]


def test_each_pair_is_a_document_unless_nobody_labelled_it(tmp_path):
    for name, spans in {"a": "T1\tPER 0 3\tZoë\n", "b": "\n", "c": "T1\tPER 0 3\tZoë\n"}.items():
        (tmp_path / f"{name}.txt").write_text("Zoë ran. She won.")
        (tmp_path / f"{name}.{'ANN' if name == 'c' else 'ann'}").write_text(spans)
    data = read_labelled(tmp_path)
    assert ([each.document for each in data.sentences], warned(data, "is empty")) == ([0, 0, 1, 1], True)
    with pytest.raises(LexitagError, match=r"no labelled sentences.*\.ann is empty"):
        read_labelled(tmp_path / "b.ann")
