import io

import pytest

from lexitag.data.formats.predictions import read_predictions
from lexitag.data.formats.writers import writer_for
from lexitag.evaluation.scores import score
from tests.data.formats.reading import TEXT, names, rows


def written(data, format):
    writer_for(format, None, annotated=True)(out := io.StringIO(), data.sentences, data.scheme)
    return out.getvalue()


def test_a_sentence_of_open_tokens_is_left_out_and_they_do_not_decide_the_scheme(load):
    data = load("a.conll", rows(TEXT, "- - - - - -") + "\n" + rows(TEXT, "- - - - O B-LOC"))
    assert (data.scheme, [each.open_tokens for each in data.sentences]) == ("iob2", [[0, 1, 2, 3]])


@pytest.mark.parametrize("format", ["columns", "csv"])
def test_rows_keep_open_tokens(load, format):
    data = load("a.conll", rows(TEXT, "- - - O O B-LOC"))
    (back,) = load("b", written(data, format), format=format).sentences
    assert (back.labels, back.open_tokens) == (data.labels[0], [0, 1, 2])


@pytest.mark.parametrize("format", ["jsonl", "label-studio", "muc"])
def test_text_is_cut_at_open_tokens(load, format):
    back = load("b", written(load("a.conll", rows(TEXT, "- - - O O B-LOC")), format), format=format)
    assert ([each.tokens for each in back.sentences], names(back)) == ([["sailed", "to", "Köln"]], [("Köln", "LOC")])


@pytest.mark.parametrize("tags", [[None, "VERB", "PROPN"], [None, "B-X", "B-LOC"]])
def test_rows_are_cut_where_a_dash_would_be_read_as_a_label(load, tags):
    data = load("a.json", [{"tokens": ["Li", "left", "Köln"], "tags": tags}])
    assert written(data, "columns") == rows("left Köln", tags[1:]) + "\n"


def test_a_file_of_predictions_is_judged_only_where_it_has_gold_labels(tmp_path):
    (tmp_path / "a").write_text(rows("a b c d e f g", "- O - B-X O B-X O", "B-X O B-X I-X O B-X O"))
    scores = score(*read_predictions(tmp_path / "a", "utf-8"))
    assert (scores.correct, scores.predicted, scores.gold, scores.tokens) == (1, 2, 2, 6)
