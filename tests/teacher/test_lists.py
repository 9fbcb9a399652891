from itertools import pairwise

import numpy as np
import pytest

import lexitag
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.phrases import Phrases
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.name_grammar import NameGrammar
from tests import samples


def test_a_list_and_raw_text_give_a_model_that_finds_names_beyond_the_list(tmp_path):
    names = [f"Mc{word}" for word in samples.vocabulary()["PER"]]
    (tmp_path / "names").write_text("".join(f"{name}\tPER\n" for name in [*names, "Will"]) + "never seen\nAS\n")
    lines = (f"As {name} said , we will meet {other} ." for name, other in pairwise(names))
    (tmp_path / "raw.txt").write_text("\n".join(lines))
    model = lexitag.train(names=tmp_path / "names", raw=tmp_path / "raw.txt", settings={"network.enabled": False})
    found = model.entities("As Mcqueen said , we will meet Never Seen .")
    assert [(each.text, each.label) for each in found] == [("Mcqueen", "PER"), ("Never Seen", "NAME")]


@pytest.mark.parametrize(("raw", "message"), [("nobody here", "none of these names"), (None, "Give that with --raw")])
def test_a_list_with_nothing_to_label_is_refused(tmp_path, raw, message):
    (tmp_path / "names").write_text("Ada\n")
    (tmp_path / "raw").write_text(raw or "")
    with pytest.raises(lexitag.LexitagError, match=message):
        lexitag.train(names=tmp_path / "names", raw=[tmp_path / "raw"] if raw else [])


NAMES = ["Marfan syndrome", "Rett syndrome", "renal cancer", "familial renal cancer", "familial gout", "asthma"]
PLAIN = [
    Sentence(["the", "of", "in", "(", ")", "-", *(f"w{n % 300}" for n in range(start, start + 30))])
    for start in range(900)
]


def widened(text, reverse=False, lexicon=None):
    """The names, and the open tokens. Reversed, the list and the text are those of a language with heads first."""
    step = -1 if reverse else 1
    names, tokens = [(name.split()[::step], "D") for name in NAMES], text.split()[::step]
    matches = map(Span._make, Phrases((" ".join(name), label) for name, label in names).find(tokens))
    spans, possible = NameGrammar(names, PLAIN, lexicon).widened(tokens, list(matches))
    return {" ".join(tokens[start:end][::step]) for start, end, _ in spans}, {
        tokens[n] for n, each in possible.items() if not each
    }


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("text", "names", "open_words"),
    [
        ("the renal syndrome of the", {"renal syndrome"}, set()),
        ("in familial asthma of", {"familial asthma"}, set()),
        ("in severe asthma cases", {"asthma"}, {"severe"}),
        ("the Lesch - Nyhan syndrome", set(), {"Nyhan", "syndrome"}),
        ("the X - familial gout", {"X - familial gout"}, set()),
        ("the syndrome of the renal w1", set(), set()),
    ],
)
def test_heads_take_in_their_modifiers_and_doubtful_words_stay_open(text, names, open_words, reverse):
    assert widened(text, reverse) == (names, open_words)


def test_an_abbreviation_after_a_name_is_one_too():
    assert widened("the Rett syndrome ( RS ) of w1 ( WO )")[0] == {"Rett syndrome", "RS"}


def test_the_thesaurus_grows_the_list(tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.teacher.lists.COMMON_WORDS", 0)
    (tmp_path / "names").write_text("gout\nasthma\n")
    lexicon = Lexicon(["gout", "asthma", "lupus", "table"], np.ones(4), np.array([[1, 2], [0, 2], [0, 1], [0, 2]]))
    text = [Sentence(["with", word], lines=[0, 0]) for word in lexicon.words]
    for given, names in ((None, {"gout", "asthma"}), (lexicon, {"gout", "asthma", "lupus"})):
        taught = ListTeacher(tmp_path / "names", {}).lessons(text, given, Tokeniser())
        assert {each.tokens[1] for each in taught if each.labels[1] != "O"} == names


def test_a_short_list_is_called_so_with_the_thesauruss_candidates(tmp_path, caplog):
    (tmp_path / "names").write_text("gout\tILL\nasthma\tILL\n")
    lexicon = Lexicon(["gout", "asthma", "table", "lupus"], np.ones(4), np.array([[2, 3], [0, 3], [0, 1], [0, 2]]))
    ListTeacher(tmp_path / "names", {}).lessons([Sentence(["with", "gout"], lines=[0, 0])], lexicon, Tokeniser())
    assert "too short to teach ILL: the raw text has 1 such" in caplog.text and "right: lupus, table\n" in caplog.text
