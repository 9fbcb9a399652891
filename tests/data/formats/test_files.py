import pytest

from lexitag.data.formats.files import text_lines, whole_text
from lexitag.errors import LexitagError


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("latin-1", "Köln"),
        ("utf-8-sig", "Köln"),
        ("cp932", "東京"),
        ("utf_16_be", "Köln"),
        ("cp437", "Köln"),
        ("sjis", "東京"),
    ],
)
def test_encodings_go_by_pythons_names_too(tmp_path, encoding, text):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert whole_text(tmp_path / "a", encoding) == text


@pytest.mark.parametrize("encoding", ["hex", "rot13", "undefined", "klingon", "a\0"])
def test_a_name_that_is_no_text_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "a").write_text("a")
    with pytest.raises(LexitagError, match="unknown encoding"):
        whole_text(tmp_path / "a", encoding)


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b"a\rb\nc\r\n\r\nd", ["a\rb", "c", "", "d"]),
        (b"a\rb\r", ["a", "b"]),
        (b"a" * 65535 + b"\r\nb", ["a" * 65535, "b"]),
    ],
    ids=["mixed", "only CR", "CRLF between pieces"],
)
def test_a_lone_cr_ends_a_line_only_in_a_file_without_lf(tmp_path, content, lines):
    (tmp_path / "a").write_bytes(content)
    assert list(text_lines(tmp_path / "a")) == lines
