import numpy as np
import pytest

from lexitag.classic.hmm.corpus import SentenceBatch, lines_as_sentences
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from tests.classic.hmm.small import corpus_of


def test_words_are_counted_in_their_normal_form_and_the_commonest_kept(monkeypatch):
    monkeypatch.setattr("lexitag.classic.hmm.corpus.MOST_WORDS", 3)
    assert list(corpus_of("c é b", "e\u0301 a").word_counts().items()) == [("é", 2), ("a", 1), ("b", 1)]


def test_a_total_sums_over_every_batch_each_time(monkeypatch):
    monkeypatch.setattr("lexitag.classic.hmm.corpus.BATCH_TOKENS", 3)
    with corpus_of("1 2", "3", "4 5 6", "7 8", "9 10", "11").encoded(int) as total:
        for _ in range(2):
            assert total(lambda batch: [1, [batch.symbols.sum(), len(batch.bounds) - 1]]) == [4, [66, 6]]


def test_neighbours_stop_at_a_sentences_edge():
    batch = SentenceBatch.of([["1", "2", "3"], ["4"], ["5", "6"]], int)
    assert np.array([batch.shifted(batch.symbols, by, 0) for by in (-1, 1)]).tolist() == [
        [0, 1, 2, 0, 0, 5],
        [2, 3, 0, 0, 6, 0],
    ]


@pytest.mark.parametrize(("text", "message"), [("a b\na b c\n", "raw:2: this line is over"), ("\n", "holds no text")])
def test_an_empty_file_and_an_overlong_line_are_named(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr("lexitag.limits.SENTENCE_TOKENS", 2)
    (tmp_path / "raw").write_text(text)
    with pytest.raises(LexitagError, match=message):
        list(lines_as_sentences([tmp_path / "raw"], Tokeniser(), "utf-8"))
