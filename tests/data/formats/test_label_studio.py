import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, NAMES, TEXT, names
from tests.data.formats.test_records import OTHER, VALUES

PATHS = [
    {key: value[key] for key in ("start", "end", "text")} | {"taxonomy": [["name", *value["labels"]]]}
    for value in VALUES
]
RAVI = {"start": 0, "end": 4, "text": "Ravi", "labels": ["PER"]}


def results(values, to_name="text"):
    return [{"id": f"{to_name}{place}", "to_name": to_name, "value": value} for place, value in enumerate(values)]


def task(*own, **data):
    return {"id": 1, "data": data or {"text": TEXT}, "annotations": [{"result": result} for result in own]}


def test_a_taxonomy_gives_its_leaf_as_the_type(load):
    assert names(load("a.json", [task(results(PATHS))])) == NAMES
    assert names(load("min.json", [{"text": TEXT, "annotation_id": 1, "taxonomy": PATHS}])) == NAMES


def test_what_describes_a_region_or_the_whole_text_is_no_span(load):
    details = [value | {"taxonomy": [["sure"]]} for value in PATHS] + [{"taxonomy": [["travel"]]}]
    comment = {"start": 0, "end": 10, "text": ["a comment"]}
    data = load("a.json", [task(results(VALUES) + results(details) + results([comment]))])
    assert (data.labels, list(data.sentences[0].inner)) == ([LABELS], [])


def test_a_span_of_another_kind_is_refused_and_not_dropped(load):
    span = {"start": "/p[1]", "end": "/p[1]", "startOffset": 0, "endOffset": 4, "hypertextlabels": ["PER"]}
    with pytest.raises(LexitagError, match="each span"):
        load("a.json", [task(results([span]))])


def test_the_ground_truth_wins_over_a_later_annotation(load):
    own = task(results(VALUES), [])
    own["annotations"][0]["ground_truth"] = True
    assert names(load("a.json", [own])) == NAMES


@pytest.mark.parametrize("to_names", [("title", "body"), ("first", "second")])
def test_spans_go_to_the_field_that_they_mark(load, to_names):
    tasks = [task(results([RAVI], to_names[0]) + results(VALUES, to_names[1]), title=OTHER, body=TEXT, text="Not this")]
    assert load("a.json", tasks).labels == [["B-PER", "O", "O"], LABELS]
    assert load("a.json", tasks, token_column="body").labels == [LABELS]


def test_without_quotes_the_name_decides_or_else_the_user(load):
    bare = [{key: value[key] for key in ("start", "end", "labels")} for value in VALUES]
    data = {"body": TEXT, "other": "The weather was fine all day long"}
    assert names(load("a.json", [task(results(bare, "body"), **data)])) == NAMES
    with pytest.raises(LexitagError, match="body and other fit alike"):
        load("a.json", [task(results(bare), **data)])
    assert names(load("a.json", [task(results(bare), **data)], token_column="body")) == NAMES


@pytest.mark.parametrize("address", ["https://files.example/texts/first-one.txt", "/data/upload/3/first-one.txt"])
def test_an_address_in_place_of_the_text_is_refused(load, address):
    span = {"start": 0, "end": 5, "labels": ["PER"]}
    for tasks in ([task(results([span]), url=address)], [{"text": address, "annotation_id": 1, "label": [span]}]):
        with pytest.raises(LexitagError, match="valueType=url"):
            load("a.json", tasks)
