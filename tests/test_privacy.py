"""Secrets are planted in the training data, and looked for in all that a model stores."""

import zlib

import numpy as np
import pyarrow as pa

import lexitag
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.hashing import keys_of, lines_of
from lexitag.lexicon.induction.sentences import TRAINING_FILE
from lexitag.lexicon.induction.settings import VocabularySettings
from lexitag.lexicon.induction.vocabulary import number_words
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.features.templates import Cell, Template
from lexitag.tagger.profile import word_hashes
from tests import samples

NAME, CARD, WORD = "Zyxquorth", "4929173650284417", "gonorrhoea"
QUICK = {"network.epochs": 2, "search.prune": False}


def is_stored(word, folder):
    """Whether any file has the word: spelt out, compressed, or as any of the hashes that models use."""
    forms = [word, word.lower()]
    templates = [Template((Cell(0, name),)) for name in ("0", "lower")]
    values = Encoder.fit(Columns(), templates, [Sentence([word])])[0].vocabularies.values()
    traces = [each.tobytes() for each in (*keys_of(lines_of(forms)), *word_hashes(forms), *values)]
    traces += [form.encode() for form in forms]
    contents = [file.read_bytes() for file in folder.iterdir()]
    contents += [zlib.decompress(np.load(file).tobytes()) for file in folder.glob("*compressed*")]
    return any(trace in content for trace in traces for content in contents)


def test_a_model_holds_nothing_of_a_token_that_occurs_once(tmp_path):
    secret = Sentence(["yesterday", NAME, "paid", CARD, "for", WORD], ["O", "B-PER", "O", "O", "O", "O"])
    train = [*samples.sentences(300), secret]
    lexitag.train(train, dev=samples.sentences(30, 1), settings={"network.enabled": False}).save(tmp_path)
    assert [word for word in ("yesterday", NAME, CARD, WORD) if is_stored(word, tmp_path)] == ["yesterday"]


def once_only(count, letters):
    random = np.random.default_rng(0)
    return ["".join(random.choice(list(letters), 9)).capitalize() for _ in range(count)]


def any_type(name):
    """A type that only the word itself gives away, so that a model gains by keeping the word."""
    return ("PER", "LOC")[zlib.crc32(name.encode()) % 2]


def test_a_nested_model_holds_nothing_of_a_name_that_occurs_once(tmp_path):
    names = once_only(60, "bcdfgxyzq")
    labels = ["O", "B-ORG", "I-ORG", "I-ORG"]
    nested = [Sentence(["at", "Bank", "of", name], labels, inner=(Span(3, 4, any_type(name)),)) for name in names]
    model = lexitag.train([*nested, *samples.sentences(300)], dev=samples.sentences(30, 1), settings=QUICK)
    model.save(tmp_path)
    assert model.inner
    assert [word for word in ("Bank", *names) if is_stored(word, tmp_path)] == ["Bank"]


def test_a_model_that_segments_holds_nothing_of_a_word_that_occurs_once(tmp_path):
    names = once_only(300, "กขคงจฉชซดตถทนบปผพมยรลวสห")
    train = [Sentence(["วันนี้", "คุณ", name, "ไป", "ตลาด"], ["O", "O", f"B-{any_type(name)}", "O", "O"]) for name in names]
    lexitag.train(train, settings=QUICK).save(tmp_path)
    assert [word for word in ("ตลาด", *names) if is_stored(word, tmp_path)] == ["ตลาด"]


def test_the_student_of_a_list_holds_nothing_of_a_word_that_the_raw_text_has_once(tmp_path):
    words = [word.lower() for word in once_only(20, "bcdfgxyzq")]
    listed = once_only(30, "aeilmnort")
    lines = [f"{word} {listed[n % 30]} yesterday ." for n, word in enumerate(words)]
    lines += [f"Then {listed[n % 30]} went to market {n % 97} times , {n % 11} ." for n in range(400)]
    (tmp_path / "raw.txt").write_text("\n".join(lines))
    (tmp_path / "names.tsv").write_text("".join(f"{name}\t{any_type(name)}\n" for name in listed))
    model = lexitag.train(raw=tmp_path / "raw.txt", names=tmp_path / "names.tsv", settings=QUICK)
    model.save(tmp_path / "model")
    assert [word for word in ("market", *words) if is_stored(word, tmp_path / "model")] == ["market"]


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
