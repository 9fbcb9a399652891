import pytest

from lexitag.data.text.sentence import Sentence
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.patterns import Pattern
from tests import samples
from tests.tagger.features.checking import column

TOKENS = ["ring", "020", "7946", "0018", "in", "Greenville"]


@pytest.mark.parametrize(
    ("expression", "found"),
    [
        (r"\d{3}( \d{4})+", [(1, 4)]),
        (r"^\d+\s\d+$", [(1, 3)]),
        (r".*ville", [(5, 6)]),
        (r"[^\s\d].*e", [(5, 6)]),
        (r"(?x) .* ville", [(5, 6)]),
    ],
)
def test_only_a_pattern_with_a_space_runs_over_tokens(expression, found):
    assert [match[:2] for match in Pattern("name", expression).find(TOKENS)] == found


@pytest.mark.parametrize(("is_older", "distinct"), [(False, [3, 2]), (True, [1, 1])])
def test_an_older_model_matches_as_it_did(is_older, distinct):
    stored = Columns(lists={"city": [("İzmir", "")]}, patterns={"phone": r"\d+ \d+"}).to_state_dict()
    if is_older:
        del stored.values["matching"]
    columns, rows = Columns.from_state_dict(stored), [Sentence([*TOKENS, "İZMİR"])]
    assert [len(set(column(name, rows, columns))) for name in ("phone", "city")] == distinct


def test_training_says_how_often_each_list_and_pattern_matched(cli, tmp_path):
    train = samples.write(tmp_path / "a.conll", samples.dataset(20))
    with train.open("a") as file:
        file.write("Xanadu\tB-LOC\n7\tO\nqq\tO\nXANADU\tB-LOC\n")
    (tmp_path / "list").write_text("xanadu\n")
    settings = [f"features.lists.city='{tmp_path / 'list'}'", "features.patterns={dose='7 q+', none='zz zz'}"]
    err = cli("train", "--model", tmp_path / "model", "--train", train, *(f"--set={each}" for each in settings)).err
    assert all(part in err for part in ("city matched 2 times", "dose matched 1 time ", "none matched 0 times"))
