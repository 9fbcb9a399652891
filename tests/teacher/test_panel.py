"""Checking one teacher's labels, and joining those of several."""

import pytest

import lexitag
from lexitag.teacher.function import FunctionTeacher
from lexitag.teacher.panel import Panel
from lexitag.teacher.settings import TeacherSettings
from tests import samples
from tests.teacher.tiny import sentence


def same(found, wanted):
    return (found.labels, found.possible) == (sentence(wanted).labels, sentence(wanted).possible)


@pytest.mark.parametrize(
    ("answer", "settings", "wanted"),
    [
        ([("Ada", "B-NAME"), ("Okoro", "I-NAME"), ("Bo", "B-NAME")], {}, "[Ada Okoro/NAME] [Bo/NAME] left Kano"),
        ([("Ada", "NAME-B"), ("Okoro", "NAME-I"), ("Bo", "O")], {}, "[Ada Okoro/NAME] Bo left Kano"),
        ([(0, 2, "B-X"), (2, 3, "B-X"), (4, 9, "E-X"), (10, 12, "S-X")], {}, "[Ada Okoro/X] [Bo/X] left Kano"),
        ([("Ada", "Name"), ("Bo", "NAME"), ("Kano", "NAME")], {}, "[Ada/NAME] Okoro [Bo/NAME] left [Kano/NAME]"),
        ([("Ada", "E-MAIL"), ("Okoro", "E-MAIL")], {}, "[Ada/E-MAIL] [Okoro/E-MAIL] Bo left Kano"),
        ([("Ada", "B-CELL")], {"types": {"B-CELL": "a cell"}}, "[Ada/B-CELL] Okoro Bo left Kano"),
        ([("Bo", "per"), ("Kano", "CITY")], {"types": {"PER": "a person"}}, "Ada Okoro [Bo/PER] left ?Kano"),
        (
            [("Bo", "PER"), ("Kano", "B-City"), ("left", "VERB")],
            {"types": {"PER": "a person", "LOC": "a place"}, "label_map": {"CITY": "LOC", "VERB": "O"}},
            "Ada Okoro [Bo/PER] left [Kano/LOC]",
        ),
    ],
)
def test_a_functions_labels_are_joined_respelt_renamed_or_left_open(answer, settings, wanted):
    answers = {"function": FunctionTeacher(lambda texts: [answer]).label([sentence("Ada Okoro Bo left Kano")])}
    panel = Panel(TeacherSettings(function="a:b", **settings), [], answers)
    (found,) = panel.verdicts(answers)
    assert same(found, wanted) and not found.inner
    assert panel.unasked == ({"CITY": 1} if "?" in wanted else {})


def test_the_users_spelling_of_a_type_wins():
    answers = {"function": [sentence("[Ada/PER] left")]}
    assert same(Panel(TeacherSettings(function="a:b"), ["Per"], answers).verdicts(answers)[0], "[Ada/Per] left")


@pytest.mark.parametrize(
    ("model", "function", "names", "wanted"),
    [
        ("[a/PER] b c", "a [b/DRUG] c", "a b [c/ILL]", "[a/PER] [b/DRUG] [c/ILL]"),
        ("[a/PER] b c", "[a/DRUG] b c", "a b [c/ILL]", "?a b [c/ILL]"),
        ("[a/PER] b c", "a b c", "[a b/ILL] c", "?a ?b c"),
        ("[a/LOC] [b/LOC] c", "[a/LOC] b c", "a b c", "[a/LOC] ?b c"),
        ("[a b/LOC] c", "[a/LOC] b c", "a b c", "?a ?b c"),
        ("[a/LOC] b c", "?a b ?c", "a b c", "[a/LOC] b ?c"),
        ("[a/PER] b c", "a b c", "a [b/PER] c", "[a/PER] ?b c"),
    ],
)
def test_each_teacher_speaks_for_its_own_types_and_disputes_stay_open(model, function, names, wanted):
    answers = {
        "model": [sentence(model), sentence("[x/PER] [y/LOC] z")],
        "function": [sentence(function), sentence("x [y/LOC] [z/DRUG]")],
        "names": [sentence(names), sentence("[v/ILL] [w/PER]")],
    }
    panel = Panel(TeacherSettings(model="m", function="a:b", names="n"), [], answers)
    found, unlisted, listed = panel.verdicts(answers)
    assert same(found, wanted)
    assert [each.source.types for each in (found, unlisted, listed)] == [None, {"PER", "LOC", "DRUG"}, {"ILL"}]


def test_a_tagger_a_list_and_a_language_model_teach_one_model(ready_made, server, raw, tmp_path):
    (tmp_path / "things.csv").write_text("name;type\n" + "".join(f"{w};THING\n" for w in samples.vocabulary()["THING"]))
    find = server.find
    server.find = lambda text: [(words, "PLACE") for words, kind in find(text) if kind == "LOC"]
    teacher = {"language_model": {"url": server.url, "name": "chat"}, "types": {"PLACE": "a place"}, "tokens": 4000}
    settings = {"teacher": teacher | {"label_map": {"LOC": "O"}}, "network.enabled": False}
    model = lexitag.train(teacher=ready_made, names=tmp_path / "things.csv", raw=raw, settings=settings)
    person, place, thing = (words[7] for words in samples.vocabulary().values())
    found = model.entities(f"{person} lives near {place} with a {thing} .")
    assert [(each.text, each.label) for each in found] == [(person, "PER"), (place, "PLACE"), (thing, "THING")]
    assert model.teacher["source"] == f"{ready_made.name} + chat + things.csv"
