import json
import pickle
import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexitag
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.patterns import READY, TooSlow, pattern_entities, without_overlaps
from tests import samples

RULES = {name: name for name in READY} | {"ssn": {"regex": r"\d{3}-\d\d-\d{4}"}}
MATCHES = {
    "email": ["ANNA@CLINIC.DE", "o'neil.b+x@mail.a-b.co.uk", "josé@clínica.es"],
    "url": ["https://a.org/x_(y)?q=1&r=2", "WWW.example.com/a"],
    "ip": ["192.168.0.1", "2001:db8::8a2e:370:7334", "::ffff:10.0.0.1"],
    "card": ["4111 1111 1111 1111", "3782-822463-10005", "5555555555554444"],
    "iban": ["DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "NO93 8601 1117 947"],
    "date": ["2024-01-31", "31.1.2024", "1/31/24", "2024年1月5日"],
    "phone": [
        "555-0134 ext. 22",
        "+49 (0)30 901820",
        "(212) 555-0134",
        "+33 1 23 45 67 89",
        "030/901820",
        "2125550134",
    ],
    "ssn": ["078-05-1120"],
}
OTHERS = [
    "1990-1995",
    "3.14159265",
    "1 000 000",
    "12,345,678",
    "120/80",
    "10:30:15",
    "1.2.3",
    "999.1.1.1",
    "a@b",
    "std::a",
]
OTHERS += ["31/31/2024", "4111 1111 1111 1112", "DE88 3704 0044 0532 0130 00", "1234567"]


def found(text, rules=RULES):
    return [(each.label, each.text) for each in without_overlaps(pattern_entities(rules, text))]


@pytest.mark.parametrize(("label", "text"), [(label, text) for label, texts in MATCHES.items() for text in texts])
def test_each_kind_is_found_whole_in_any_digits(label, text):
    for zero in "0०٠０":
        written = text.translate({ord("0") + digit: ord(zero) + digit for digit in range(10)})
        for frame in ("{}", "See {}.", "it ({}), or", "请看{}。", "<{}>"):
            assert found(frame.format(written)) == [(label, written)]


@pytest.mark.parametrize("text", OTHERS)
def test_what_only_looks_alike_is_left(text):
    rules = {name: name for name in READY if name != "phone" or len(text) < 16}
    assert found(f"It was {text} then.", rules) == []


def test_neighbouring_numbers_are_told_apart():
    text = "4111 1111 1111 1111 123 and BE68 5390 0754 7034 from 2024-01-31 10:30, 555-0134, 555-0135"
    assert [label for label, _ in found(text)] == ["card", "iban", "date", "phone", "phone"]
    assert [label for label, _ in found("7,555-0134,555-0135,DOB1/2/1960,9")] == ["phone", "phone", "date"]


@given(st.lists(st.sampled_from([*"0123 -./:()+x@aDE٣", "12", "2024", "ext", "::", "DE89"]), max_size=30))
def test_no_text_makes_a_ready_pattern_fail(pieces):
    text = "".join(pieces)
    assert all(each.text and each.text == text[each.start : each.end] for each in pattern_entities(RULES, text))


@given(st.integers(10**14, 10**15 - 1))
def test_just_one_check_digit_makes_a_card(number):
    assert sum(bool(found(f"{number}{digit}", {"card": "card"})) for digit in range(10)) == 1


@pytest.mark.parametrize("unit", ["a", "a.", "a@", "1", "1 ", "1111 ", "1.", "a:", "www.", "(", "AB12 ", "http://("])
def test_ready_patterns_finish_on_text_that_is_made_to_hang_them(unit):
    text = "@ www. 1.1 1111 " + unit * (20_000 // len(unit))
    assert all(text[each.start : each.end] == each.text for each in pattern_entities(RULES, text))


def test_an_expression_that_would_hang_is_stopped():
    with pytest.raises(TooSlow, match="the pattern SLOW"):
        pattern_entities({"SLOW": {"regex": "(a|aa)+c"}}, "a" * 80 + "!c")


def test_patterns_are_stored_and_match_across_tokens_blocks_and_markup(cli, tmp_path, monkeypatch):
    rules = {"PHONE": "phone", "RECORD": {"regex": r"(?<=#)RX \d+\. A"}}
    settings = {"network.enabled": False, "output.patterns": rules}
    lexitag.train(samples.sentences(100), settings=settings).save(tmp_path / "model")
    model = pickle.loads(pickle.dumps(lexitag.load(tmp_path / "model")))
    assert json.loads((tmp_path / "model/manifest.json").read_text())["format_version"] > 3
    assert model.labels == ("LOC", "PER", "PHONE", "RECORD")
    monkeypatch.setattr("lexitag.tagger.running_text.BLOCK_CHARACTERS", 200)
    monkeypatch.setattr("lexitag.limits.DOCUMENT_CHARACTERS", 100_000)
    lot = random.Random(0)
    text = " ".join(f"we sold the thing to anna . #RX {lot.randrange(9999)}. Abc" for _ in range(50))
    (tmp_path / "a.txt").write_text(text)
    entities = json.loads(cli("tag", tmp_path / "model", tmp_path / "a.txt").out)["entities"]
    assert [each["label"] for each in entities].count("RECORD") == 50
    assert all(text[each["start"] : each["end"]] == each["text"] for each in entities)
    assert all(one["end"] <= other["start"] for one, other in pairwise(entities))
    phones = [each.text for each in model.entities("<p id='555-0199'><b>555</b>-0134</p>", "html")]
    assert phones == ["555</b>-0134"]


def test_a_pattern_of_a_type_that_nobody_labelled_costs_no_score(model):
    plain, gold = lexitag.load(model), samples.sentences(50, 3)
    with_pattern = plain.corrected(Corrections(patterns={"WORD": {"regex": r"\bthe\b"}}))
    assert lexitag.evaluate(with_pattern, gold, from_text=True).f1 == lexitag.evaluate(plain, gold, from_text=True).f1


@pytest.mark.parametrize("phrase", [r"RX-\d{6}", "RX-[0-9]+", "RX.*"])
def test_an_expression_among_the_phrases_gets_a_message(cli, model, tmp_path, phrase):
    (tmp_path / "always.txt").write_text(f"C++ (U.S.) [sic]\tORG\n{phrase}\tRECORD\n")
    code, _, err = cli("tag", model, tmp_path / "always.txt", "--always", tmp_path / "always.txt")
    assert (code, f"always.txt:2: {phrase} looks like a regular expression" in err) == (2, True)
    with pytest.raises(lexitag.LexitagError, match=r"output\.patterns"):
        lexitag.load(model, always={phrase: "RECORD"})
