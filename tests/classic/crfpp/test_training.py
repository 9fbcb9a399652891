import numpy as np
import pytest

from lexitag.classic.crfpp.macros import Line
from lexitag.classic.crfpp.training import Learner, read_training
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from tests.tagger.crf.small import labelled

DATA = labelled("a/N b/V", "c/V a/N b/N")


def learner(*lines, data=DATA, least_count=1):
    return Learner([Line.parse(line, 1) for line in lines], data, least_count)


def test_rare_attributes_and_links_into_a_first_token_stand_for_none():
    problem = learner("U%x[0,0]", "B%x[0,0]", least_count=2).problem
    assert (problem.attribute_count, problem.attributes.ravel().tolist()) == (2, [0, 1, 2, 0, 1])
    assert (problem.link_count, problem.links.ravel().tolist()) == (1, [1, 0, 1, 1, 0])
    assert (problem.gold.tolist(), problem.bounds.tolist()) == ([0, 1, 1, 0, 0], [0, 2, 5])
    assert learner("B").problem.links.tolist() == [[0]]


@pytest.mark.parametrize(("labels", "written"), [(("N", "V"), "N"), (("S-X", "O"), "B-X")])
def test_without_a_penalty_a_words_probability_is_its_share_in_training(labels, written):
    data = labelled(*[f"a/{labels[0]}"] * 3, f"a/{labels[1]}", *["b/B-X"] * (written == "B-X"))
    seen = []
    tagger = learner("U%x[0,0]", data=data).train(0, 0, 50, 0, 1, lambda *each: seen.append(each))
    assert tagger.predict_scored([Sentence(["a"])]) == [([written], pytest.approx([0.75], abs=0.01))]
    assert (seen[0][0], tagger.width) == (0, 1)
    assert seen[0][1].objective == pytest.approx(data.token_count * np.log(len(tagger.labels)))


def test_the_first_column_is_the_token_and_the_last_the_label(tmp_path):
    (file := tmp_path / "train").write_text("1 x y S-X\n")
    (sentence,) = read_training(file).sentences
    assert [*map(list, (sentence.tokens, *sentence.columns, sentence.labels))] == [["1"], ["x"], ["y"], ["S-X"]]
    file.write_text("a N\n")
    assert read_training(file).column_count == 0
    for text in ("", "a\nb\n"):
        file.write_text(text)
        with pytest.raises(LexitagError):
            read_training(file)


@pytest.mark.parametrize(
    ("limit", "most", "message"), [("LABELS", 2, "2 different labels"), ("WEIGHTS", 10, "10 weights")]
)
def test_limits(monkeypatch, limit, most, message):
    monkeypatch.setattr(f"lexitag.limits.{limit}", most)
    assert learner("U%x[0,0]", "B").weight_count == 3 * 2 + 2 * 2
    monkeypatch.setattr(f"lexitag.limits.{limit}", most - 1)
    with pytest.raises(LexitagError, match=message):
        learner("U%x[0,0]", "B")
