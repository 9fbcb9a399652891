import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.formats.label_repair import labelled_parts, settle_labels
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.text.labels import Scheme, convert
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, TEXT, TOKENS, names, rows, warned


@pytest.mark.parametrize(
    ("labels", "scheme"),
    [
        ("B-PER M-PER E-PER O O S-LOC", "bmes"),
        ("B_PER M_PER E_PER O O W_LOC", "bmes"),
        ("PER-B PER-I PER-I O O LOC-B", "iob2"),
        ("PER_B PER_M PER_E O O LOC_S", "bmes"),
        ("PER-B PER-I PER-I Other Other LOC-B", "iob2"),
        *((f"B-PER I-PER I-PER {word} {word} B-LOC", "iob2") for word in ["Other", "_", "-", "NONE", "lain", "О"]),
        ("B-PER I-PER I-PER O _ B-LOC", "iob2"),
        ("B-PER I-PER I-PER B-O I-O B-LOC", "iob2"),
        ("B-PER I-PER|B-X I-PER|I-X O O B-LOC", "iob2"),
    ],
)
def test_each_spelling_gives_the_same_spans(load, labels, scheme):
    data = load("a.txt", rows(TEXT, labels))
    assert (data.labels, data.scheme) == ([LABELS], scheme)


def test_bare_types_among_another_word_for_outside_are_spans(load):
    assert names(load("a.txt", rows(TEXT, "PER other other other other LOC"))) == [("Zoë", "PER"), ("Köln", "LOC")]


def test_word_segmentation_has_spans_without_a_type(load):
    data = load("a.txt", rows("图 书 馆 在 北 京", "B M E S B E"))
    assert ([name for name, _ in names(data)], data.scheme) == (["图 书 馆", "在", "北 京"], Scheme.BMES)


@pytest.mark.parametrize("tags", ["NN - VB _ IN NN", "N-S V-I ADJ P D N", "title title other date M-X note"])
def test_plain_tags_stay_as_they_are(load, tags):
    data = load("a.txt", rows(TEXT, tags))
    assert (data.labels, data.scheme) == ([tags.split()], Scheme.PLAIN)


@pytest.mark.parametrize("labels", ["B-P I-P B-I O B-O I-O", "B-PER O B-OTHER I-OTHER O O"])
def test_a_type_may_be_called_o_or_other(load, labels):
    assert load("a.txt", rows(TEXT, labels)).labels == [labels.split()]


@pytest.mark.parametrize(
    ("labels", "parts"),
    [
        ("B-PER I-PER L-PER O - U-LOC", ["Zoë van Li sailed", "Köln"]),
        ("B-PER - L-PER O O U-LOC", ["sailed to Köln"]),
        ("- I-PER I-PER O B-X B-LOC", ["sailed to Köln"]),
    ],
)
def test_a_token_that_is_not_labelled_teaches_nothing(load, labels, parts):
    data = load("a.txt", rows(TEXT, "a b c d e f", labels))
    (sentence,) = data.sentences
    assert " ".join(sentence.tokens) == TEXT and {sentence.labels[place] for place in sentence.open_tokens} == {"O"}
    cut = list(labelled_parts(sentence))
    assert [" ".join(each.tokens) for each in cut] == parts
    assert (cut[-1].lines[-1], cut[-1].columns[0][-1], cut[-1].possible) == (6, "f", None)
    assert warned(data, f"not labelled, left open: {6 - sum(map(len, cut))}")


@given(
    st.lists(st.sampled_from(["O", "B-X", "I-X", "B-Yy"]), max_size=12),
    st.sampled_from([Scheme.IOB2, Scheme.BIOES, Scheme.BMES, Scheme.BILOU]),
    st.booleans(),
    st.sampled_from(["O", "_", "Other", "NIL"]),
)
def test_any_scheme_affix_and_outside_read_back(labels, scheme, suffixed, outside):
    labels = convert(["B-X", "I-X", "O", *labels], Scheme.IOB2)
    written = [f"{each[2:]}-{each[0]}" if suffixed else each for each in convert(labels, scheme)]
    written = [outside if label == "O" else each for each, label in zip(written, labels, strict=True)]
    sentences = [Sentence(written, written, (), range(len(written)))]
    settle_labels(sentences, Reading("a", ReadOptions()), None)
    assert sentences[0].labels == labels


def test_bmes_is_written_as_it_is_read(cli, tmp_path):
    (tmp_path / "a.txt").write_text(rows(TEXT, LABELS))
    assert cli("convert", tmp_path / "a.txt", "--scheme", "bmes").out.split()[1:6:2] == ["B-PER", "M-PER", "E-PER"]


@pytest.mark.parametrize("gold", ["PER-B PER-I PER-I Other Other LOC-B", "B-PER I-PER L-PER - O U-LOC"])
def test_score_reads_gold_in_any_spelling(cli, tmp_path, gold):
    (tmp_path / "a.txt").write_text(rows(TOKENS, gold, [*LABELS[:5], "O"]))
    scores = json.loads(cli("score", tmp_path / "a.txt", "--json").out)
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


def test_a_label_that_may_be_outside_or_a_type_is_refused_with_the_flag(load):
    content = rows(TEXT, "B-PER X X X X O")
    with pytest.raises(LexitagError, match=r"a.txt:2: .*--map X=O"):
        load("a.txt", content)
    assert names(load("a.txt", content, label_map={"X": "O"})) == [("Zoë", "PER")]
    assert len(names(load("a.txt", content, label_map={"X": "I-X"}))) == 2
