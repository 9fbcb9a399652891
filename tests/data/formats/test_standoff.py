import pytest

from lexitag.data.formats.labelled import read_labelled
from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, NAMES, SPANS, TEXT, names, warned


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


def note(tag, text=f"<![CDATA[{TEXT}]]>", shift=0):
    tags = "".join(tag.format(start + shift, end + shift, label, TEXT[start:end]) + "\n" for start, end, label in SPANS)
    return f'<?xml version="1.0"?>\n<Study>\n<TEXT>{text}</TEXT>\n<TAGS>\n{tags}</TAGS>\n</Study>\n'


TAG = '<NAME id="P" start="{0}" end="{1}" text="{3}" TYPE="{2}" comment=""/>'
NOTES = {
    "typed": note(TAG),
    "named": note('<{2} start="{0}" end="{1}" TYPE=""/>', TEXT),
    "ranges": note('<{2} spans="{0}~{1}" text="{3}"/><NOTE spans="-1~-1"/>'),
    "nested": note('<GROUP id="d"><{2} begin="{0}" end="{1}"/></GROUP><LINK fromID="a" fromText="Li"/>'),
    "children": note("<tag><start>{0}</start><end>{1}</end><type>{2}</type><text>{3}</text></tag>"),
    "CRLF counted": note(TAG, f"<![CDATA[\n\n{TEXT}\n]]>", 4).replace("\n", "\r\n"),
    "CRLF added": "\r\n" + note(TAG, f"<![CDATA[\n\n{TEXT}\n]]>", 2).replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", NOTES)
def test_xml_with_a_text_and_offsets(load, name):
    assert load("a.xml", NOTES[name]).labels == [LABELS]


def test_a_folder_of_xml_has_a_document_a_file_however_long_its_text(tmp_path):
    (tmp_path / "a.xml").write_text(note(TAG, " " * 60_000 + TEXT, 60_000))
    (tmp_path / "b.XML").write_text(note("", "It rained"))
    data = read_labelled(tmp_path)
    assert (data.labels, [each.document for each in data.sentences]) == ([LABELS, ["O"] * 2], [0, 1])
    assert names(read_labelled(tmp_path / "a.xml")) == NAMES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (note(TAG).replace('"21"', '"20"').replace('"25"', '"24"'), ":6: the text at this span's offsets"),
        (note('<{2} start="{0}" end="{1}"/>', "Unquestionably extraordinary weather"), ":5: .*cuts a word"),
        (note('<{2} start="{0}"/>'), ":5: <PER> needs a start and an end"),
        (note('<{2} at="{0}"/>'), ":3: no tag beside this text"),
        (note(TAG).replace("TEXT>", "Sofa>"), "has no <TEXT>.*in the shape"),
    ],
)
def test_xml_whose_offsets_cannot_be_followed_is_refused(load, content, message):
    with pytest.raises(LexitagError, match=message):
        load("a.xml", content)
