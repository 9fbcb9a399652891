import re
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from lexitag import LexitagError
from lexitag.data.text.sentence import Sentence
from lexitag.teacher.function import FunctionTeacher, load_function

ADA = Sentence(["Ada", "Okoro", "left", "Lagos", "."], text="Ada Okoro left Lagos.")
LABELS = ["B-PER", "I-PER", "O", "B-LOC", "O"]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("lexitag.teacher.function._PAUSES", (0, 0))


def answering(answer):
    return FunctionTeacher(lambda texts: [answer] * len(texts)).label([ADA])[0]


@pytest.mark.parametrize(
    "answer",
    [
        [(0, 9, "PER"), (15, 20, "LOC")],
        [["Lagos", "LOC"], ["Ada Okoro", "PER"], ["Ada", "LOC"]],
        [(np.int64(1), np.int64(7), "PER"), ("Lagos", "LOC"), ("left", "O")],
    ],
)
def test_offsets_and_words_give_the_same_labels(answer):
    found = answering(answer)
    assert (found.labels, found.possible) == (LABELS, None)


def test_words_that_the_text_lacks_leave_the_other_tokens_open():
    assert answering([("Lagos", "LOC"), ("Ada Okora", "PER")]).open_tokens == [0, 1, 2, 4]


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "PER",
        {"PER": "Ada"},
        [None],
        [(0, 99, "X")],
        [(3, 3, "X")],
        [("Ada", "")],
        [("Kano", "LOC")],
        [(0.5, 3, "X")],
    ],
)
def test_nonsense_is_never_read_as_no_entities(answer):
    assert answering(answer) is None
    assert answering([]).labels == ["O"] * 5


def test_a_failed_call_is_tried_again_and_one_bad_text_spoils_no_other():
    calls = []

    def flaky(texts):
        calls.append(len(texts))
        if len(calls) == 1 or "poison" in texts:
            raise TimeoutError
        return [[] for _ in texts]

    assert all(FunctionTeacher(flaky).label([ADA] * 3)) and calls == [3, 3]
    assert [bool(each) for each in FunctionTeacher(flaky).label([ADA, Sentence(["poison"]), ADA])] == [
        True,
        False,
        True,
    ]


def test_a_function_that_always_fails_stops_the_run_with_its_error():
    with pytest.raises(LexitagError, match="in a row: ZeroDivisionError"):
        FunctionTeacher(lambda texts: 1 / 0).label([ADA] * 500)


@pytest.mark.parametrize("name", ["nowhere:find", "math:pi", "math:nothing", "not a name"])
def test_a_name_that_is_no_function_is_refused(name):
    with pytest.raises(LexitagError, match="module:name"):
        load_function(name, ".")


def test_a_function_that_hangs_is_reported_and_then_stopped(monkeypatch, caplog):
    def hanging(texts):
        while True:
            with suppress(Exception):
                time.sleep(60)

    monkeypatch.setattr("lexitag.teacher.function._PATIENCE", 0)
    with pytest.raises(LexitagError, match=r"no answer for 1 texts in 0\.3 seconds"):
        FunctionTeacher(hanging, 0.3).label([ADA])
    assert "has not answered" in caplog.text


def test_the_manuals_function_teaches(monkeypatch):
    """spaCy's model is a ruler here."""
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "DRUG", "pattern": "aspirin"}])
    monkeypatch.setattr(spacy, "load", lambda name: nlp)
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (Path(__file__).parents[2] / "docs/teachers.md").read_text())
    defined = {}
    exec(code, defined)
    (taught,) = FunctionTeacher(defined["by_spacy"]).label([Sentence(["Take", "aspirin", "."])])
    assert taught.labels == ["O", "B-DRUG", "O"]
