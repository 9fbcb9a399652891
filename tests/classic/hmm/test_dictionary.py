import pytest

from lexitag.classic.hmm.dictionary import read_dictionary
from lexitag.errors import LexitagError


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.limits.TRIGRAM_TAGS", 3)

    def read(text):
        (tmp_path / "words").write_text(text, encoding="utf-8")
        return read_dictionary(tmp_path / "words")

    return read


def test_rows_add_up_and_a_tab_lets_a_word_hold_spaces(read):
    words, tags, counts = read("é V N A\n\nin to \tA\ne\u0301 N\né N\n")
    assert (words, tags, counts.tolist()) == (["in to", "é"], ["A", "N", "V"], [[1, 0, 0], [1, 3, 1]])


@pytest.mark.parametrize(
    ("text", "message"), [("a N\nb\n", "words:2: this row has no tag"), ("\n", "is empty"), ("a A B C D", "limit is 3")]
)
def test_a_bad_dictionary_is_refused(read, text, message):
    with pytest.raises(LexitagError, match=message):
        read(text)
