import csv
import json

import pytest

from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.mistakes import mistakes
from lexitag.evaluation.predicting import Compared


def row(text, gold, found, line=1):
    tokens = text.split()
    sentence = Sentence(tokens, lines=range(line, line + len(tokens)))
    return Compared(sentence, [Span(*each) for each in gold], [(Span(*each), 0.7) for each in found])


def test_each_kind_with_its_words_and_line():
    gold = [(0, 1, "A"), (1, 2, "A"), (3, 4, "A"), (4, 7, "A")]
    found = [(0, 1, "A"), (2, 3, "B"), (3, 4, "B"), (4, 5, "A"), (6, 8, "A")]
    listed = mistakes([row("a b c d e f g h i", gold, found, 11)])
    assert [(each.kind, each.gold, each.predicted, each.confidence, each.line) for each in listed] == [
        ("missed", "b", None, None, 12),
        ("spurious", None, "c", 0.7, 13),
        ("type", "d", "d", 0.7, 14),
        ("extent", "e f g", "e", 0.7, 15),
        ("extent", "e f g", "g h", 0.7, 15),
    ]
    assert (listed[-1].before, listed[-1].text, listed[-1].after) == ("a b c d", "e f g h", "i")


def test_the_commonest_come_first_in_any_letter_case():
    rows = [row(text, [(0, 1, "A")], [], line) for line, text in enumerate(["once", "Twice", "other", "twice"], 1)]
    assert [(each.line, each.times) for each in mistakes(rows)] == [(2, 2), (4, 2), (1, 1), (3, 1)]


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold.conll").write_text("we O\nsold O\nthe O\n=1+<script> B-ODD\nto O\nanna O\n. O\n")
    return tmp_path / "gold.conll"


def test_the_three_files_hold_the_same_mistakes_as_text(cli, model, gold, tmp_path):
    for name in ("e.jsonl", "e.csv", "e.html"):
        assert cli("evaluate", model, gold, "--errors", tmp_path / name).code == 0
    lines = list(map(json.loads, (tmp_path / "e.jsonl").read_text().splitlines()))
    assert [(each["kind"], each["text"], each["line"], each["file"]) for each in lines] == [
        ("missed", "=1+<script>", 4, str(gold)),
        ("spurious", "anna", 6, str(gold)),
    ]
    assert [each["text"] for each in csv.DictReader((tmp_path / "e.csv").open())] == ["'=1+<script>", "anna"]
    page = (tmp_path / "e.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page


def test_evaluate_takes_corrections(cli, model, gold, tmp_path):
    (tmp_path / "always").write_text("=1+<script>\tODD\n")
    (tmp_path / "never").write_text("anna\n")
    lists = ["--always", tmp_path / "always", "--never", tmp_path / "never", "--errors", tmp_path / "e.jsonl"]
    assert json.loads(cli("evaluate", model, gold, "--json", *lists).out)["f1"] == 1
    assert (tmp_path / "e.jsonl").read_text() == ""
    assert json.loads(cli("evaluate", model, gold, "--json", "--min-confidence", 1).out)["predicted"] == 0


@pytest.mark.parametrize(
    ("name", "more", "message"), [("e.xlsx", [], ".csv"), ("e.csv", ["--from-text"], "own tokens")]
)
def test_what_cannot_be_listed_is_refused(cli, model, gold, tmp_path, name, more, message):
    code, _, err = cli("evaluate", model, gold, "--errors", tmp_path / name, *more)
    assert (code, message in err, (tmp_path / name).exists()) == (2, True, False)
