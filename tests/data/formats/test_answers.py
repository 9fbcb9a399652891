"""What services and language models answer, and which field is the text."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, NAMES, SPANS, TEXT, names, warned
from tests.data.formats.test_records import OTHER, lines, table
from tests.data.formats.test_span_search import BY_TYPE, LISTED, each

ANSWER = json.dumps(BY_TYPE)
GOOD = {
    "by type": {"response": BY_TYPE},
    "in a string": {"response": ANSWER},
    "listed": {"response": {"entities": LISTED}},
    "candidates": {"response": {"candidates": [{"content": {"parts": [{"text": ANSWER}]}}]}},
    "typed parts": {"response": {"type": "message", "content": [{"type": "text", "text": ANSWER}]}},
    "own fields": BY_TYPE,
}
FAILED = {
    "details": {"response": {"error": {"code": 503, "details": []}}},
    "a message with a word of the text": {"response": {"error": "Nothing left, retry"}},
    "no candidates": {"response": {"candidates": []}},
    "no choices": {"response": json.dumps({"choices": [], "usage": {}})},
    "null types": {"response": {"PER": None, "LOC": None}, "PER": None, "LOC": None, "notes": []},
    "an empty string": {"response": ""},
    "an error beside empty lists": {"response": {"entities": [], "PER": []}, "PER": [], "error": "timeout"},
    "a status": {"response": {}, "LOC": [], "status": "FAILED"},
    "a status code": {"response": {}, "status_code": 429},
    "no success": {"response": {"entities": [], "success": False}},
    "nothing": {},
}


@pytest.mark.parametrize("good", GOOD)
@pytest.mark.parametrize("failed", FAILED)
def test_a_failed_answer_is_not_taught_as_a_text_without_entities(load, good, failed):
    data = load("a.jsonl", lines({"text": OTHER} | FAILED[failed], {"text": TEXT} | GOOD[good]))
    assert (data.labels, warned(data, "left out: 1")) == ([LABELS], True)


@pytest.mark.parametrize(
    ("good", "none"),
    [
        (GOOD["by type"], {"response": {"PER": [], "LOC": None}, "error": None}),
        (GOOD["by type"], {"response": {"PER": "None", "LOC": ""}, "status": "ok"}),
        (GOOD["listed"], {"response": {"entities": [], "errors": []}}),
        (GOOD["own fields"], {"PER": [], "LOC": []}),
        ({"entities": {"start": [0, 21], "end": [10, 25], "tag": ["PER", "LOC"]}}, {"entities": {"start": []}}),
        ({"spans": each(lambda s, e, t, w: {"at": {"start": s, "end": e, "label": t}})}, {"spans": []}),
    ],
)
def test_an_empty_value_where_others_have_entities_means_none(load, good, none):
    assert load("a.jsonl", lines({"text": TEXT} | good, {"text": OTHER} | none)).labels == [LABELS, ["O"] * 3]


@pytest.mark.parametrize("failed", ["details", "no candidates", "null types", "an error beside empty lists"])
def test_a_file_of_failed_answers_is_refused(load, failed):
    with pytest.raises(LexitagError, match=r"no field holds|holds no labelled"):
        load("a.jsonl", lines({"text": OTHER} | FAILED[failed]))


def test_error_may_be_a_type_and_a_null_type_leaves_its_words_open(load):
    assert names(load("a.json", [{"text": "A timeout came", "out": {"ERROR": ["timeout"]}}])) == [("timeout", "ERROR")]
    data = load("a.json", [{"text": TEXT, "entities": [LISTED[0], {"entity": "Köln", "type": None}]}])
    assert (names(data), data.sentences[0].open_tokens) == (NAMES[:1], [5])


def chat(*turns, roles=("user", "assistant")):
    return [{"role": roles[place % 2], "content": content} for place, content in enumerate(turns)]


CHATS = {
    "plain": {"messages": [{"role": "system", "content": "Find the names, such as Li."}, *chat(TEXT, ANSWER)]},
    "parts": {"messages": chat([{"type": "text", "text": TEXT}], [{"type": "text", "text": f"```\n{ANSWER}```"}])},
    "offsets": {"id": "a b", "messages": chat(TEXT, json.dumps({"entities": SPANS}))},
    "an object": {"messages": chat(TEXT, BY_TYPE)},
    "prose around": {"dialog": chat(TEXT, f"I found {json.dumps(LISTED)}. Anything else?")},
    "an instruction": {"messages": chat(f"List the names.\nText: {TEXT}", ANSWER)},
    "written out too": {"text": f"<user>{TEXT}<bot>{ANSWER}", "messages": chat(TEXT, ANSWER)},
    "the text beside it": {"text": TEXT, "messages": chat(f"Who is in '{TEXT}'?", ANSWER)},
    "ShareGPT": {"conversations": [{"from": "human", "value": TEXT}, {"from": "gpt", "value": ANSWER}]},
    "Gemini": {"contents": [{"role": r, "parts": [{"text": t}]} for r, t in [("user", TEXT), ("model", ANSWER)]]},
    "a call": {"messages": [*chat(TEXT), {"role": "assistant", "tool_calls": [{"function": {"arguments": ANSWER}}]}]},
    "a tool": {"messages": chat(TEXT, [{"type": "tool_use", "input": BY_TYPE}])},
    "wrapped": {"name": "my set", "rows": [{"messages": chat(TEXT, ANSWER)}]},
}


@pytest.mark.parametrize("name", CHATS)
def test_a_chat_is_the_users_text_and_the_answers_entities(load, name):
    assert load("a.jsonl", lines(CHATS[name])).labels == [LABELS]


def test_a_chat_may_be_in_parquet_or_in_a_cell(load):
    pq.write_table(pa.Table.from_pylist([CHATS["plain"]]), file := io.BytesIO())
    assert load("a.parquet", file.getvalue()).labels == [LABELS]
    assert load("a.csv", table(["id", "messages"], [1, json.dumps(chat(TEXT, ANSWER))])).labels == [LABELS]


def test_what_every_chat_repeats_is_read_once_or_not_at_all(load):
    def asked(text):
        return f"List the names in this text: {text}\nAnswer in JSON."

    example = [asked(OTHER), '{"PER": ["Ravi"], "LOC": ["Pune"]}']
    turns = [(TEXT, ANSWER), ("It rained", '{"PER": []}'), ("Li ran", "I cannot help with that.")]
    chats = [chat(*example, asked(text), answer) for text, answer in turns] + [chat(asked("Om ran"))]
    data = load("a.jsonl", lines(*({"messages": messages} for messages in chats)))
    assert [" ".join(one.tokens) for one in data.sentences] == [OTHER, TEXT, "It rained"]
    assert (len(names(data)), warned(data, "left out: 2"), warned(data, "taken off")) == (4, True, True)


QUOTED = each(lambda s, e, t, w: {"entity_type": t, "entity_value": w, "start_at": s, "end_at": e})
MASKED = "[SOME ONE] sailed to [PLACE], as we were told"


@pytest.mark.parametrize(
    "record",
    [
        {"redacted": MASKED, "original": TEXT, "spans": QUOTED},
        {"text": MASKED, "original": TEXT, "spans": QUOTED},
        {"remark": "a much longer field that says something else", "passage": TEXT, "entities": BY_TYPE},
        {"heading": "A trip", "body": TEXT, "entities": SPANS},
    ],
)
def test_the_text_is_the_field_that_the_entities_confirm(load, record):
    assert load("a.json", [record]).labels == [LABELS]


BLOCKS = each(lambda s, e, t, w: {"Parts": [{"Block": "b", "Begin": 0, "End": e - s}], "Text": w, "Type": t})


@pytest.mark.parametrize(
    "record",
    [
        {"File": "some notes of the year.pdf", "Entities": BLOCKS},
        {"Subject": "some notes of the year", "Entities": BLOCKS},
        {"Subject": "the accounts of nineteen ninety", "Entities": SPANS},
        {"File": "my notes.txt", "Entities": [[0, 2, "PER"]]},
        {"File": "notes of the year.pdf", "Entities": LISTED, "Comments": []},
        {"first": TEXT, "second": f"{TEXT} again", "entities": BY_TYPE},
    ],
)
def test_a_text_that_nothing_confirms_is_refused_with_a_shape_that_is_read(load, record):
    with pytest.raises(LexitagError, match=r"confirm no other.*--token-column") as raised:
        load("a.json", [record])
    assert names(load("b.jsonl", str(raised.value).partition("a record a line: ")[2])) == [("Ada", "PER")]


def test_miscounted_offsets_are_refused_whatever_the_key_of_their_words(load):
    record = [{"text": TEXT, "entities": [{"word": "Köln", "start": 19, "end": 23, "type": "LOC"}]}]
    with pytest.raises(LexitagError, match="json:strings"):
        load("a.json", record)


def test_lists_nested_without_end_are_refused(load):
    with pytest.raises(LexitagError, match="nested too deeply"):
        load("a.json", '{"text": "a b", "entities": ' + "[" * 600 + "]" * 600 + "}")
