"""Secrets are planted in the training data, and looked for in all that a model stores."""

import zlib

import numpy as np
import pyarrow as pa

import lexitag
from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.hashing import keys_of, lines_of
from lexitag.lexicon.induction.sentences import TRAINING_FILE
from lexitag.lexicon.induction.settings import VocabularySettings
from lexitag.lexicon.induction.vocabulary import number_words
from lexitag.tagger.profile import word_hashes
from tests import samples

NAME, CARD, WORD = "Zyxquorth", "4929173650284417", "gonorrhoea"


def is_stored(word, folder):
    """Whether any file has the word: spelt out, compressed, or as either of the hashes that models use."""
    forms = [word, word.lower()]
    traces = [each.tobytes() for each in (*keys_of(lines_of(forms)), *word_hashes(forms))]
    traces += [form.encode() for form in forms]
    contents = [file.read_bytes() for file in folder.iterdir()]
    contents += [zlib.decompress(np.load(file).tobytes()) for file in folder.glob("*compressed*")]
    return any(trace in content for trace in traces for content in contents)


def test_a_model_holds_nothing_of_a_token_that_occurs_once(tmp_path):
    secret = Sentence(["yesterday", NAME, "paid", CARD, "for", WORD], ["O", "B-PER", "O", "O", "O", "O"])
    train = [*samples.sentences(300), secret]
    lexitag.train(train, dev=samples.sentences(30, 1), settings={"network.enabled": False}).save(tmp_path)
    assert [word for word in ("yesterday", NAME, CARD, WORD) if is_stored(word, tmp_path)] == ["yesterday"]


def test_the_profile_holds_no_name_and_no_number_however_common():
    secrets = [Sentence([NAME, "paid", CARD, word], ["B-PER", "O", "O", "O"]) for word in samples.SYLLABLES]
    repeated = [Sentence([WORD], ["O"])] * 9
    model = lexitag.train([*samples.sentences(50), *secrets, *repeated], settings={"network.enabled": False})
    assert np.isin(word_hashes(["paid", NAME, CARD, WORD]), model.profile.words).tolist() == [True, False, False, False]


def test_the_lexicon_holds_no_word_of_one_sentence_and_no_rare_identifier(spark):
    rows = [
        ("raw", f"{NAME}'s here"),
        (TRAINING_FILE, f"{NAME}'s here ."),
        ("raw", f"{WORD} , again {WORD}"),
        *(("raw", f"{word} here {CARD} ada@example.org 1984") for word in samples.SYLLABLES[:19]),
        *(("raw", f"{word}{word} 1,000,000") for word in samples.SYLLABLES[:20]),
        (TRAINING_FILE, "labelled once"),
        (TRAINING_FILE, "labelled twice"),
        ("raw", "labelled twice"),
    ]
    corpus = pa.table({"file": [file for file, _ in rows], "tokens": [text.split() for _, text in rows]})
    vocabulary, _ = number_words(spark.createDataFrame(corpus), VocabularySettings())
    counts = dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))
    assert counts == {"here": 21, "1,000,000": 20, "1984": 19, "labelled": 2}
