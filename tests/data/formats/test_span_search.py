import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.formats.records import read_records
from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, NAMES, SPANS, TEXT, TOKENS, names, warned
from tests.data.formats.test_records import lines, table

BY_TYPE = {"PER": ["Zoë van Li"], "LOC": ["Köln"], "ORG": []}
LISTED = [{"entity": words, "type": label} for words, label in NAMES]


def each(describe):
    return [describe(start, end, label, TEXT[start:end]) for start, end, label in SPANS]


def in_bytes(offset):
    return len(TEXT[:offset].encode())


RECORDS = {
    "camel case": {"Entities": each(lambda s, e, t, w: {"BeginOffset": s, "EndOffset": e, "Type": t, "Score": 0.5})},
    "length": {"found": each(lambda s, e, t, w: {"offset": s, "length": e - s, "category": t, "subcategory": "x"})},
    "deep": {"job": {"result": {"items": each(lambda s, e, t, w: {"start": s, "stop": e, "kind": t})}}},
    "offsets below": {"objects": each(lambda s, e, t, w: {"name": t, "location": {"start": s, "end": e - 1}})},
    "all below": {
        "result": each(lambda s, e, t, w: {"type": "labels", "value": {"start": s, "end": e, "labels": [t]}})
    },
    "mentions": {
        "entities": each(
            lambda s, e, t, w: {"name": "x", "type": t, "mentions": [{"text": {"content": w, "begin": in_bytes(s)}}]}
        )
    },
    "lists of one": {"entities": each(lambda s, e, t, w: {"type": t, "text": [w], "offsets": [[s, e]]})},
    "columns": {"entities": {"start": [0, 21], "end": [10, 25], "label": ["PER", "LOC"]}},
    "type first": {"entities": each(lambda s, e, t, w: [t, s, e])},
    "words first": {"entities": each(lambda s, e, t, w: [w, t, s, e])},
    "offsets by type": {"entities": {"PER": [[0, 10]], "LOC": [{"start": 21, "end": 25}]}},
    "offsets by type and words": {"label": {"PER": {"Zoë van Li": [[0, 9]]}, "LOC": {"Köln": [[21, 24]]}}},
    "normal forms": {"entities": each(lambda s, e, t, w: {"start": s, "end": e, "value": "other", "entity": t})},
    "bytes": {"spans": each(lambda s, e, t, w: {"start": in_bytes(s), "end": in_bytes(e), "label": t, "text": w})},
    "both countings": {"spans": each(lambda s, e, t, w: {"token_start": 0, "start": s, "end": e, "label": t})},
    "one without offsets": {"x": [{"class": "PER", "text": NAMES[0][0], "at": None}, [21, 25, "LOC"]]},
    "tokens, exclusive": {"tokens": TOKENS, "entities": [[0, 3, "PER"], [5, 6, "LOC"]]},
    "tokens, inclusive": {"tokens": TOKENS, "entities": [[0, 2, "PER"], [5, 5, "LOC"]]},
    "tokens by key": {
        "spans": [{"token_start": s, "token_end": e, "tag": t} for s, e, t in [(0, 2, "PER"), (5, 5, "LOC")]]
    },
    "strings by type": {"answer": BY_TYPE},
    "strings as fields": {"id": "Li", "topic": "travel", **BY_TYPE},
    "one string a type": {"output": {"PER": "Zoë van Li", "LOC": "Köln", "ORG": "None"}},
    "types by string": {"entities": dict(NAMES)},
    "strings in a list": {"reply": {"names": LISTED}},
    "strings with text": {"entities": [{"text": words, "label": label} for words, label in NAMES]},
    "pairs": {"entities": NAMES},
    "pairs, type first": {"entities": [pair[::-1] for pair in NAMES]},
    "a type with its strings": {"entities": [{"type": label, "values": [words]} for words, label in NAMES]},
    "an object a string": {"entities": [{label: words} for words, label in NAMES]},
    "JSON in a string": {"response": json.dumps(BY_TYPE)},
    "a code block": {"response": f"Here they are:\n```json\n{json.dumps(LISTED)}\n```"},
    "Python in a string": {"response": str(NAMES)},
}


@pytest.mark.parametrize("text_field", ["text", "passage"])
@pytest.mark.parametrize("name", RECORDS)
def test_entities_are_found_anywhere_in_a_record(load, name, text_field):
    data = load("a.jsonl", lines({text_field: TEXT, **RECORDS[name]}))
    assert ([one.tokens for one in data.sentences], data.labels) == ([TOKENS], [LABELS])


TABLES = {
    "spans.csv": table(["id", "Text", "Start", "End", "Label"], *([1, TEXT, *span] for span in SPANS)),
    "spans.tsv": table(
        ["sentence", "word", "start", "end", "type"], *each(lambda s, e, t, w: [TEXT, w, s, e, t]), delimiter="\t"
    ),
    "spans.jsonl": lines(*each(lambda s, e, t, w: {"text": TEXT, "start": s, "end": e, "label": t})),
    "strings.csv": table(["text", "entity", "type"], *([TEXT, *pair] for pair in NAMES), delimiter=";"),
    "types.csv": table(["text", "PER", "LOC", "ORG", "year"], [TEXT, "Zoë van Li", "Köln; köln", "", 1999]),
    "answers.csv": table(["input", "output"], [TEXT, json.dumps(BY_TYPE)]),
    "tokens.json": [{"sentences": [TOKENS], "ner": [[[0, 2, "PER"], [5, 5, "LOC"]]]}],
}


@pytest.mark.parametrize("name", TABLES)
def test_rows_and_columns_of_entities(load, name):
    data = load(name, TABLES[name])
    assert ([one.tokens for one in data.sentences], data.labels) == ([TOKENS], [LABELS])


def test_of_two_texts_the_user_chooses(load):
    record = [{"passage": TEXT, "note": f"{TEXT} too", "entities": BY_TYPE}]
    with pytest.raises(LexitagError, match="--token-column"):
        load("a.json", record)
    assert names(load("a.json", record, token_column="passage")) == NAMES


@pytest.mark.parametrize("row", ["2,It was cold,n/a,2,X", "2,It was cold,0,2,"])
def test_a_row_with_half_a_span_is_refused(load, row):
    with pytest.raises(LexitagError, match=r"a.csv:4: each span"):
        load("a.csv", TABLES["spans.csv"] + row)


def test_a_row_whose_string_is_not_in_its_text_teaches_no_outside(load):
    data = load("a.csv", TABLES["strings.csv"] + f"{TEXT};Bonn;LOC\n")
    assert (names(data), data.sentences[0].open_tokens) == (NAMES, [3, 4])


def test_a_row_without_a_span_is_a_text_without_entities(load):
    assert load("a.csv", TABLES["spans.csv"] + "2,It was cold,,,\n").labels == [LABELS, ["O"] * 3]


def test_a_string_that_is_not_in_its_text_leaves_the_other_tokens_open(load):
    data = load("a.jsonl", lines({"text": "Li saw Bonn, Bonner and Bonn", "out": {"PER": ["Lee"], "LOC": ["bonn"]}}))
    assert (names(data), data.sentences[0].open_tokens) == ([("Bonn", "LOC")] * 2, [0, 1, 3, 4, 5])
    assert warned(data, "not in their text, whose record's other tokens stay open: 1")


def test_words_with_two_types_are_open_and_a_longer_string_wins(load):
    answer = {"PER": ["Jordan"], "LOC": ["Jordan", "York"], "ORG": ["York Times"]}
    data = load("a.jsonl", lines({"text": "Jordan read York Times in York", "entities": answer}))
    assert (names(data), data.sentences[0].open_tokens) == ([("York Times", "ORG"), ("York", "LOC")], [0])


def test_an_empty_answer_has_no_entities_and_a_broken_one_is_left_out(load):
    answers = [json.dumps(BY_TYPE), "{}", '{"PER": []}', '{"PER": ["Zo', None]
    data = load("a.jsonl", lines(*({"text": TEXT, "output": answer} for answer in answers)))
    assert (data.labels, warned(data, "nobody has labelled, left out: 2")) == ([LABELS, ["O"] * 6, ["O"] * 6], True)


def test_ends_of_token_spans_that_nothing_decides_need_the_format(load):
    record = [{"tokens": TOKENS, "ner": [[0, 2, "PER"]]}]
    with pytest.raises(LexitagError, match=r"a.json:2: .*--format json:tokens-inclusive"):
        load("a.json", record)
    assert names(load("a.json", record, format="json:tokens-inclusive")) == NAMES[:1]
    assert names(load("a.json", record, format="json:tokens")) == [("Zoë van", "PER")]


def test_wrong_offsets_can_be_ignored(load):
    record = [{"text": TEXT, "entities": each(lambda s, e, t, w: {"start": 7, "end": 9, "label": t, "text": w})}]
    with pytest.raises(LexitagError, match="--format json:strings"):
        load("a.json", record)
    assert names(load("a.json", record, format="json:strings")) == NAMES


def test_of_two_fields_of_one_name_the_user_chooses(load):
    record = [{"text": TEXT, "gold": {"spans": SPANS}, "guess": {"spans": SPANS[:1]}}]
    with pytest.raises(LexitagError, match=r"gold\.spans and guess\.spans"):
        load("a.json", record)
    assert names(load("a.json", record, label_column="guess.spans")) == NAMES[:1]


def test_inclusive_ends_show_in_a_script_without_capitals(load):
    data = load("a.json", [{"text": "मोहन कल जयपुर गया", "spans": [[0, 3, "PER"], [8, 12, "LOC"]]}])
    assert names(data) == [("मोहन", "PER"), ("जयपुर", "LOC")]


def test_text_is_split_as_the_tokeniser_settings_say(load):
    record = [{"text": "Li is well-known", "spans": [[0, 2, "PER"]]}]
    assert load("a.json", record, tokeniser={"word_joiners": ""}).sentences[0].tokens[2:] == ["well", "-", "known"]


def test_text_without_spaces_has_a_token_for_each_character(load):
    assert load("a.json", [{"text": "他去上海了", "spans": [[2, 4, "LOC"]]}]).sentences[0].tokens == list("他去上海了")


KEYS = st.from_regex("start|end|offset|length|type|labels|text|name|value|entities|PER|tokens|span|ab", fullmatch=True)
VALUES = st.recursive(
    st.sampled_from([None, 0, 2, 5, -1, 1e999, True, "", "2", "X", "ab", "[]", '{"X": "cd"}']),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4), st.sampled_from([{"text": "ab cd"}, {"tokens": ["ab", "cd"]}]))
def test_any_record_gives_its_own_text_or_our_error(fields, text):
    try:
        sentences = read_records([(1, {"entities": [fields]} | text), (2, fields | text)], Reading("a", ReadOptions()))
    except LexitagError as error:
        assert str(error).startswith("a:")
    else:
        assert all("".join(one.tokens) == "abcd" and len(one.labels) == len(one) for one in sentences)
