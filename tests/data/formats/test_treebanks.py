import pytest

from tests.data.formats.reading import names, warned


def conllu(*words):
    return "".join(f"{number}\t{form}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}\n" for number, form, tag, misc in words)


TREE = conllu(
    (1, "Zoë", "PROPN", "NE=B-PER"),
    (2, "vive", "VERB", "_"),
    ("3-4", "Dalmare", "_", "SpaceAfter=No|NE=B-LOC"),
    (3, "Dal", "ADP", "_"),
    (4, "mare", "NOUN", "_"),
    (5, ".", "PUNCT", "NE=O"),
)


def test_names_in_misc_are_pointed_out(load):
    data = load("a.conllu", TREE)
    assert (data.labels[0][:2], warned(data, "MISC has names: --label-column ne")) == (["PROPN", "VERB"], True)


@pytest.mark.parametrize("choice", ["ne", "NE", "misc"])
def test_a_multiword_tokens_label_goes_to_its_words(load, choice):
    assert names(load("a.conllu", TREE, label_column=choice)) == [("Zoë", "PER"), ("Dal mare", "LOC")]


def test_names_are_read_where_there_are_no_parts_of_speech(load):
    assert names(load("a.conllu", conllu((1, "Zoë", "_", "B-PER"), (2, "vive", "_", "O")))) == [("Zoë", "PER")]


def test_a_word_without_a_part_of_speech_teaches_nothing(load):
    (sentence,) = load("a.conllu", TREE.replace("VERB", "_")).sentences
    assert (sentence.labels, sentence.open_tokens) == (["PROPN", "O", "ADP", "NOUN", "PUNCT"], [1])


def test_tagging_labels_the_words_and_not_the_multiword_token(cli, model, load, tmp_path):
    (tmp_path / "a.conllu").write_text(TREE)
    tagged = cli("tag", model, tmp_path / "a.conllu").out
    assert [line.count("\t") for line in tagged.splitlines()] == [10, 10, 9, 10, 10, 10]
    assert load("b.conllu", tagged).sentences[0].tokens == ["Zoë", "vive", "Dal", "mare", "."]
