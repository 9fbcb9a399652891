import json
import pickle
import random
from itertools import accumulate, chain

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import lexitag
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.conventions import Conventions
from lexitag.data.text.labels import Scheme, spans_of
from lexitag.data.text.recutting import recut
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.tokeniser import Tokeniser, locate
from lexitag.lexicon.hashing import keys_of, lines_of
from lexitag.lexicon.storage import load_lexicon
from lexitag.tagger.features.dictionary import dictionary_keys, dictionary_values
from tests import samples

UNITS = ("characters", "clusters", "words")
LETTERS = {
    "Thai": "กขคงจชดตทนบปพมยรลวสห",
    "Khmer": "កខគឃងចឆជញដតថទនបផពមយរ",
    "Chinese": "".join(map(chr, range(0x5200, 0x5240))),
}
QUICK = {"network.enabled": False}
ALPHABET = "เไกนะาำัิ่์ๆ๑ ສະົບ ខ្មែរ។ မြန်္ာ။ བོད་། 北𠮷野ッー。 aB1.,-\u0301\u200d\u200b\ufe0f😀"


def made_up(count, script, seed=0):
    """The sample's sentences, with each word but `LOC`'s first spelt in that script, and a Latin word and a number."""

    def spelt(word):
        lot = random.Random(word)
        return word if word == "." else "".join(lot.choices(LETTERS[script], k=lot.randint(2, 4)))

    found = samples.sentences(count, seed, slice(15))
    return [Sentence(["DSI", *map(spelt, each.tokens[:-1]), "2018"], ["O", *each.labels]) for each in found]


def write_spans(path, sentences):
    def record(sentence):
        ends = [0, *accumulate(map(len, sentence.tokens))]
        spans = [[ends[start], ends[end], label] for start, end, label in spans_of(sentence.labels)]
        return json.dumps({"text": "".join(sentence.tokens), "label": spans}) + "\n"

    path.write_text("".join(map(record, sentences)))
    return path


class JoinsAll:
    def starts(self, pieces):
        return [False] * len(pieces)


def tokens(text, units, **more):
    return Tokeniser(Conventions(units=units, **more)).split(text)


@given(st.text(ALPHABET, max_size=30), st.sampled_from([*UNITS, "learned"]))
def test_no_letter_is_lost_and_no_cut_falls_inside_a_grapheme_cluster(text, units):
    text = regex.sub(r"(?<!\p{L}\p{M}*)[\p{M}ำ\u200d]+", "", "ก" + text)  # marks that stand on nothing
    places = list(chain(*Tokeniser(Conventions(units=units), JoinsAll() if units == "learned" else None).offsets(text)))
    inside = {place for cluster in regex.finditer(r"\X", text) for place in range(cluster.start() + 1, cluster.end())}
    assert inside.isdisjoint(start for start, _ in places) and inside.isdisjoint(end for _, end in places)
    assert regex.findall(r"\p{L}", "".join(text[start:end] for start, end in places)) == regex.findall(r"\p{L}", text)


@pytest.mark.parametrize(
    ("text", "units", "expected"),
    [
        ("เขาไปวันจันทร์ที่3", "clusters", "เขา ไป วัน จัน ทร์ ที่ 3"),
        ("เขาไปตลาดกับAda", "words", "เขา ไป ตลาด กับ Ada"),
        ("2018年iPhone在北京", "characters", "2018 年 iPhone 在 北 京"),
        ("ខ្មែរ", "characters", "ខ្មែ រ"),
        ("မြန်မာနိုင်ငံ", "clusters", "မြန် မာ နိုင် ငံ"),
        ("བོད་སྐད", "clusters", "བོད ་ སྐད"),
    ],
)
def test_units(text, units, expected):
    assert list(chain(*tokens(text, units))) == expected.split()


def test_a_mark_ends_a_sentence_but_a_thai_abbreviations_dot_does_not():
    assert [len(tokens(text, "words")) for text in ("他来了。她走了", "ខ្ញុំទៅ។ គាត់មក", "เวลา 10 น. เขามา")] == [2, 2, 1]


def test_thai_sentences_end_at_spaces_before_usual_openings_or_when_they_grow_long():
    clause = "เขาไปตลาดกับเพื่อนในตอนเช้าของวันจันทร์"
    text = f"{clause} สมชาย ใจดี {clause} ทั้งนี้{clause}"
    assert ["".join(each)[:7] for each in tokens(text, "words", openers=("ทั้ง",))] == [clause[:7], "ทั้งนี้"]
    lengths = [len("".join(each)) for each in tokens(" ".join([clause] * 100), "words")]
    assert max(lengths) < 500 and all(length % len(clause) == 0 for length in lengths)


@pytest.mark.parametrize("script", LETTERS)
def test_where_words_end_is_learned_from_a_file_of_words_and_stored(tmp_path, script):
    train, test = (
        samples.write(tmp_path / "a.conll", Dataset(made_up(300, script), Scheme.IOB2)),
        made_up(40, script, 1),
    )
    lexitag.train(train, settings=QUICK).save(tmp_path / "model")
    model = pickle.loads(pickle.dumps(lexitag.load(tmp_path / "model")))
    assert sum(model.tokeniser.split("".join(each.tokens)) == [each.tokens] for each in test) >= 38
    assert lexitag.evaluate(model, write_spans(tmp_path / "test.jsonl", test)).f1 > 0.95
    assert model.tokeniser.declared(tokenised=True).split(word := "".join(test[0].tokens[1:3])) == [[word]]


@pytest.mark.parametrize("script", LETTERS)
def test_spans_over_text_need_no_setting(tmp_path, script):
    model = lexitag.train(write_spans(tmp_path / "a.jsonl", made_up(300, script)), settings=QUICK)
    assert lexitag.evaluate(model, write_spans(tmp_path / "test.jsonl", made_up(40, script, 1))).f1 > 0.95


def test_dictionary_words_are_chosen_where_they_do_better_and_a_setting_overrules_that(corpora):
    train, dev = (list(chain(*lexitag.read(corpora / f"th/{name}.jsonl.gz")))[:300] for name in ("train", "dev"))
    assert lexitag.train(train, dev=dev, settings=QUICK).tokeniser.conventions.units == "words"
    given = QUICK | {"tokeniser.units": "characters"}
    assert lexitag.train(train, dev=dev, settings=given).tokeniser.conventions.units == "characters"


@pytest.mark.parametrize("units", UNITS)
def test_other_units_leave_the_spans_where_they_are_in_the_text(tmp_path, units):
    record = {"text": "เขาไปธนาคารกรุงเทพวันนี้", "label": [[5, 18, "ORG"], [11, 18, "LOC"], [18, 21, "DAY"]]}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    sentence = recut(read_labelled(tmp_path / "a.jsonl").sentences[0], Tokeniser(Conventions(units=units)))
    (places,) = locate([sentence.tokens], record["text"])
    found = [[places[start][0], places[end - 1][1], label] for layer in sentence.layers for start, end, label in layer]
    assert sorted(found) == record["label"]


def test_the_lexicon_is_learned_on_the_segmenters_words(cli, spark, tmp_path):
    samples.write(tmp_path / "train.conll", Dataset(made_up(300, "Thai"), Scheme.IOB2))
    raw = made_up(500, "Thai", 5)
    (tmp_path / "raw.txt").write_text("".join("".join(each.tokens) + "\n" for each in raw))
    (project := tmp_path / "p.toml").write_text(
        'workspace = "work"\ncorpus.paths = "raw.txt"\nlabelled.train = "train.conll"\nclusters.sizes = []\n'
    )
    assert cli("lexicon", project).code == 0
    words, true = set(load_lexicon(tmp_path / "work").words), {token for each in raw for token in each.tokens}
    assert len(words & true) > 0.9 * len(words | true)


@given(
    st.lists(
        st.lists(st.sampled_from([*"北京大学生的𠮷", "เขา", "ไป", "ต", "ลา", "ด", "ab", "12"]), min_size=1),
        min_size=1,
        max_size=4,
    )
)
def test_the_dictionarys_keys_are_those_of_its_values(sentences):
    sentences = [Sentence(each) for each in sentences]
    assert dictionary_keys(sentences).T.tolist() == [
        keys_of(lines_of(each)).tolist() for each in dictionary_values(sentences)
    ]


def test_a_piece_knows_its_dictionary_word():
    places, words, ends, before, after = dictionary_values([Sentence(["เขา", "ต", "ลา", "ด"])])
    assert (places, words[1], ends[1], before[1], after[0]) == (["S1", "B3", "M3", "E3"], "ตลาด", "ด", "เขา", "ตลาด")
