import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.teacher.pieces import Splitter, Window, like_lengths

WORDS = st.sampled_from(["the", "train", "xyz", "q" * 90, "\u200b", "[SEP]", "ढाका", ".", "\ud800"])


@pytest.fixture(scope="module")
def tokenizer(encoder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(encoder)


@given(st.lists(st.lists(WORDS, min_size=1, max_size=60), min_size=1, max_size=3), st.integers(8, 40))
def test_each_word_is_labelled_once_at_its_first_piece_in_a_window_that_fits(tokenizer, sentences, longest):
    windows = Splitter(tokenizer, longest, False).windows(sentences)
    assert [(each.sentence, word) for each in windows for word in each.words] == [
        (number, word) for number, words in enumerate(sentences) for word in range(len(words))
    ]
    first = {"xyz": "x", "q" * 90: "q", "\u200b": "[UNK]", "[SEP]": "[UNK]", "ढाका": "[UNK]", "\ud800": "[UNK]"}
    for each in windows:
        pieces, words = tokenizer.convert_ids_to_tokens(each.pieces), sentences[each.sentence]
        assert len(pieces) <= longest and (pieces[0], pieces[-1], pieces.count("[SEP]")) == ("[CLS]", "[SEP]", 1)
        assert [pieces[place] for place in each.firsts] == [first.get(words[n], words[n]) for n in each.words]


def test_a_word_in_the_middle_of_a_long_sentence_has_context_on_both_sides(tokenizer):
    windows = Splitter(tokenizer, 42, False).windows([["the"] * 200])
    assert (
        all(each.firsts[0] > 10 and len(each.pieces) - each.firsts[-1] > 10 for each in windows[1:-1]) and windows[2:]
    )


def test_batches_hold_every_window_and_little_padding():
    random = np.random.default_rng(0)
    windows = [Window(number, [0] * length, range(0), []) for number, length in enumerate(random.integers(5, 60, 500))]
    batches = like_lengths(windows, 400, random)
    assert sorted(each.sentence for batch in batches for each in batch) == list(range(500))
    padded = [len(batch) * max(len(each.pieces) for each in batch) for batch in batches]
    assert max(padded) < 500 and sum(padded) < 1.1 * sum(len(each.pieces) for each in windows)
