import json

import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, TEXT, TOKENS, names, rows, warned

NOTES = "ok ok _ _ _ unsure"
POS = "NNP NNP NNP VBD TO NNP"
INNER = "O O B-LOC O O O"
LAYOUTS = {
    "layers.tsv": rows(TEXT, LABELS, INNER, "O O O O O O"),
    "innermost-first.tsv": rows(TEXT, "O O B-LOC O O B-LOC", "B-PER I-PER I-PER O O O", "O O O O O O"),
    "titled.tsv": "My names\n\nword\ttag\n" + rows(TEXT, LABELS),
    "commas.tsv": rows(TEXT, LABELS, separator=","),
    "empty-layer.tsv": rows(TEXT, LABELS, "O O O O O O"),
    "ragged.txt": rows(TEXT, LABELS, separator=" ").replace("Li I-PER", "Li I-PER B-LOC"),
    "mostly-nested.txt": rows(TEXT, LABELS, separator=" ").replace("PER", "PER B-X").replace("LOC", "LOC B-X"),
    "header.tsv": "token\tlabel\tnote\n" + rows(TEXT, LABELS, NOTES),
    "blank-notes.tsv": "token\tlabel\tnote\n" + rows(TEXT, LABELS, ["ok", *[""] * 5]),
    "label-first-header.tsv": "label\tword\n" + rows(LABELS, TEXT),
    "other-names.tsv": "Wort\tEtikett\n" + rows(TEXT, LABELS),
    "spans-before-pos.tsv": "word\tbio\tpos\n" + rows(TEXT, LABELS, POS),
    "label-first.txt": rows(LABELS, TEXT),
    "notes.tsv": rows(TEXT, LABELS, NOTES),
    "constant.tsv": rows(TEXT, LABELS, ["ann"] * 6),
    "offsets.tsv": rows([3, 7, 11, 14, 21, 24], TEXT, LABELS),
    "plus.conllu": "# global.columns = ID FORM NER\n" + rows(range(1, 7), TEXT, LABELS),
    "multiword.iob2": "1-2\tZoëvan\t_\n" + rows(range(1, 7), TEXT, LABELS),
    "tabs.csv": rows(TEXT, LABELS),
    "spaces.csv": rows(TEXT, LABELS, separator=" "),
    "headless.csv": rows(TEXT, LABELS, separator=";"),
    "commas.txt": "word,tag\n" + rows(TEXT, LABELS, separator=","),
    "index.csv": ",text,bio,comment\n" + rows(range(6), TEXT, LABELS, NOTES, separator=","),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_tokens_and_labels_are_found_and_nothing_else_is_a_feature(load, name):
    data = load(name, LAYOUTS[name])
    assert ([list(each.tokens) for each in data.sentences], data.labels, data.column_count) == ([TOKENS], [LABELS], 0)


@pytest.mark.parametrize("name", ["layers.tsv", "innermost-first.tsv", "ragged.txt"])
def test_inner_spans_are_kept(load, name):
    assert load(name, LAYOUTS[name]).sentences[0].inner == [(2, 3, "LOC")]


@pytest.mark.parametrize("before", ["B-NP I-NP I-NP B-VP B-PP B-NP", POS, " ".join(LABELS)])
def test_chunks_tags_or_gold_labels_before_the_last_column_are_no_outer_layer(load, before):
    data = load("a.conll", rows(TEXT, before, "O O O O O B-LOC"))
    assert (names(data), data.column_count) == ([("Köln", "LOC")], 1)


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", ",")])
def test_a_column_of_sentence_numbers_needs_no_header(load, name, separator):
    data = load(name, rows("s1 s1 s1 s1 s2 s2", TEXT, LABELS, separator=separator))
    assert [" ".join(each.tokens) for each in data.sentences] == ["Zoë van Li sailed", "to Köln"]


def test_spans_beside_other_tags_are_refused_until_one_is_named(load):
    with pytest.raises(LexitagError, match="--label-column 1 or --label-column 2"):
        load("a.tsv", rows(TEXT, LABELS, POS))
    assert load("a.tsv", rows(TEXT, LABELS, POS), label_column="2").labels == [POS.split()]


WORDS = [f"{first}{second}word" for first in "abcdefgh" for second in "abcdefgh"]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["seen"] * 64, "only the value 'seen'"),
        ([word[:-1] for word in WORDS], "the words again"),
        ([word[::-1] for word in WORDS], "free text"),
        ([str(place // 8) for place in range(64)], "numbers that count up"),
    ],
)
def test_a_column_that_holds_no_labels_is_refused_unless_named(load, values, cause):
    with pytest.raises(LexitagError, match=f"a.tsv:1: .*{cause}.*--label-column"):
        load("a.tsv", rows(WORDS, values))
    assert load("a.tsv", rows(WORDS, values), label_column="-1").token_count == 64


def test_a_table_that_classifies_whole_texts_is_refused(load):
    with pytest.raises(LexitagError, match=r"a.csv:2: .*holds whole texts"):
        load("a.csv", f"text,label\n{TEXT},travel\nIt rained all day,weather\n")


def test_a_file_without_entities_is_read_with_a_warning_and_trains_nothing(cli, load, tmp_path):
    assert warned(load("a.tsv", rows(TEXT, "O O O O O O")), "no token is in an entity")
    code, _, err = cli("train", "--model", tmp_path / "model", "--train", tmp_path / "a.tsv")
    assert (code, "nothing to learn" in err, (tmp_path / "model").exists()) == (2, True, False)


@pytest.mark.parametrize(("labels", "part"), [("1 2 2 0 0 3", "are numbers"), ("PER x x x x x", "x covers 83%")])
def test_labels_that_may_stand_for_others_get_a_warning(load, labels, part):
    assert warned(load("a.tsv", rows(TEXT, labels)), part)


def test_inspect_says_what_it_took_and_why(cli, tmp_path):
    (tmp_path / "a.tsv").write_text(rows(TEXT, "PER-B PER-I PER-I _ _ LOC-B", "O O O O O O"))
    assert json.loads(cli("inspect", tmp_path / "a.tsv", "--json").out)["choices"] == {
        "tokens": "column 0, the first",
        "labels": "column 1, the outermost of nested layers",
        "scheme": "iob2 written as suffixes, since spans open with B",
        "outside": "_, since no label is O and the other labels mark spans",
    }
    assert "taken for labels: column 1" in cli("inspect", tmp_path / "a.tsv").out
