"""A language model as the teacher, against a stand-in on this machine that answers by a rule."""

import json
import random
import stat
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexitag
from benchmarks.teachers.stand_in import as_json, completion, failure
from lexitag import LexitagError
from lexitag.building.planning import make_plan
from lexitag.data.raw_sample import RawDocument
from lexitag.data.splits import Splits, no_labels
from lexitag.data.text.sentence import Sentence
from lexitag.teacher.in_process import teach_locally
from lexitag.teacher.language_model import LanguageModel
from lexitag.teacher.prompt import entities_in, labelled_passage
from lexitag.teacher.settings import TrainingWithTeacher
from tests import samples
from tests.teacher.tiny import KINDS, TYPES, sentence

KEY = "sk-a-very-secret-key"
DOCUMENTS = [RawDocument("", " ".join(each.tokens)) for each in samples.sentences(1500, 30)]
ADA = as_json([("Ada", "PER")])


def settings_for(server, model=None, **teacher):
    language_model = {"url": server.url, "name": "chat", **(model or {})}
    return TrainingWithTeacher.parse(
        {"teacher": {"language_model": language_model, "types": TYPES, "tokens": 4000} | teacher}
    )


def teach(server, train=None, dev=None, **changes):
    server.requests.clear()
    settings = settings_for(server, **changes)
    plan = make_plan(settings, Splits(train or no_labels(), dev or no_labels(), no_labels()))
    return teach_locally(plan, settings.teacher, DOCUMENTS)


def is_right(taught):
    return all(
        [label[2:] for label in s.labels] == [KINDS.get(word, "") for word in s.tokens] for s in taught.sentences
    )


def test_described_types_and_a_url_give_a_model_and_the_key_is_kept_nowhere(
    cli, server, raw, tmp_path, teacher_cache, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.seconds = 0.03
    teacher = ["language_model.name=chat", "language_model.concurrency=3", "tokens=5000"]
    teacher += [f"types.{name}={description}" for name, description in TYPES.items()]
    settings = ["--set=network.enabled=false", *(f"--set=teacher.{each}" for each in teacher)]
    code, out, err = cli("train", "--model", tmp_path / "model", "--teacher", server.url, "--raw", raw, *settings)
    test = [each for each in samples.sentences(300, 40) if "I-PER" not in each.labels]
    assert code == 0 and lexitag.evaluate(tmp_path / "model", [test]).f1 > 0.95
    count = len(server.requests)
    assert f"goes to chat at {server.url}, in {count} requests" in err.partition("is labelling")[0]
    assert f"has used {count} requests, {300 * count:,} input tokens, {40 * count:,} output tokens" in err
    assert server.most_at_once == 3 and len(server.sentences) > 10 * count

    request = server.requests[0]
    assert (request["model"], request["authorization"]) == ("chat", f"Bearer {KEY}")
    assert all(each in request["messages"][0]["content"] for each in TYPES.values())
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["entities"]["items"]["properties"]["type"]["enum"] == list(TYPES)
    (folder,) = teacher_cache.iterdir()
    assert str(folder) in err and stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert KEY not in out + err
    assert not any(KEY.encode() in file.read_bytes() for file in [*folder.iterdir(), *(tmp_path / "model").iterdir()])
    assert server.url not in (tmp_path / "model/manifest.json").read_text()


@pytest.mark.parametrize(
    "answer",
    [
        ADA,
        f"```json\n{ADA}\n```",
        f"Here you are:\n```\n{ADA}\n```\nAnything else?",
        f'<think>Perhaps {{"entities": []}}.</think>\n{ADA}',
        f"no opening mark</think>```json{ADA}```",
        f"Sure! {ADA} That is all.",
        '[{"text": " Ada", "type": "PER", "why": "a name"}]',
    ],
)
def test_an_answer_is_read_in_a_fence_or_after_thinking(answer):
    assert entities_in(answer) == [("Ada", "PER")]


@pytest.mark.parametrize(
    "response",
    [
        completion('{"entities": []}', "length"),
        completion('{"entities": []}', "content_filter"),
        completion('{"entities": []}', refusal="No."),
        completion(None),
        completion("There are none."),
        completion('I will not answer as {"entities": []} here.'),
        completion('<think>so far {"entities": []}'),
        completion('{"entities": null}'),
        completion("{}"),
        completion('{"entities": ["Ada"]}'),
        completion(as_json([("Grace", "PER")])),
        (200, {"choices": []}),
        (200, {"error": {"message": "overloaded"}}),
        (200, "<html>Sign in</html>"),
    ],
)
def test_a_bad_answer_is_never_read_as_no_entities(server, response):
    teacher = LanguageModel(settings_for(server).teacher, [])
    assert teacher.label([sentence("Ada left")])[0].labels == ["O", "O"]
    server.fault = lambda request: response
    assert teacher.label([sentence("Ada left")]) == [None]


@given(st.lists(st.sampled_from([*'{}[]":, ', "entities", "text", "type", "```", "</think>", "null", ADA])))
def test_any_answer_is_read_or_refused(pieces):
    try:
        assert set(entities_in("".join(pieces))) <= {("Ada", "PER")}
    except ValueError as error:
        assert "answer" in str(error)


@pytest.mark.parametrize(
    ("entities", "wanted"),
    [
        ([("Paris", "PER"), ("Paris", "LOC")], "[Paris/PER] met us in [Paris/LOC] | US Bank of Lagos"),
        ([("Paris", "LOC"), ("US", "LOC")], "[Paris/LOC] met us in [Paris/LOC] | [US/LOC] Bank of Lagos"),
        ([("Paris", "PER"), ("Paris", "LOC"), ("Paris", "LOC")], "?Paris met us in ?Paris | US Bank of Lagos"),
        ([("Lagos", "LOC"), ("Bank of Lagos", "ORG")], "Paris met us in Paris | US [Bank of Lagos/ORG]"),
        ([("US", "LOC"), ("Lagoss", "LOC"), ("Kano", "LOC")], "Paris met us in Paris | [US/LOC] Bank of ?Lagos"),
        ([("Paris US", "ORG")], "Paris met us in ?Paris | ?US Bank of Lagos"),
    ],
)
def test_the_answers_words_are_found_in_their_sentences(entities, wanted):
    found = labelled_passage(
        [Sentence(each.split()) for each in ("Paris met us in Paris", "US Bank of Lagos")], entities
    )
    expected = list(map(sentence, wanted.split("|")))
    assert [(each.labels, each.possible) for each in found] == [(each.labels, each.possible) for each in expected]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (
            failure(401, f"Incorrect API key provided: {KEY[:9]}***"),
            "refuses the key in the environment variable MY_KEY",
        ),
        (failure(403, f"{KEY} may not use this"), r"\[the key\] may not use this"),
        (failure(404, "The model `chat` does not exist"), "Check the model's name, chat"),
        (failure(400, "Invalid model: chat"), "Check the model's name, chat"),
    ],
)
def test_a_wrong_key_or_name_stops_at_the_first_request(server, monkeypatch, caplog, response, message):
    with pytest.raises(LexitagError, match="MY_KEY holds no key"):
        teach(server, model={"key_variable": "MY_KEY"})
    monkeypatch.setenv("MY_KEY", KEY + "\n")
    server.fault = lambda request: response
    with pytest.raises(LexitagError, match=message) as raised:
        teach(server, model={"key_variable": "MY_KEY"})
    assert len(server.requests) == 1 and KEY[:9] not in str(raised.value) + caplog.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": {"url": f"http://me:{KEY}@127.0.0.1/v1"}}, "no password or key"),
        ({"model": {"url": f"http://127.0.0.1/v1?key={KEY}"}}, "no password or key"),
        ({"model": {"key_variable": KEY}}, "not the key itself"),
        ({"model": {"key": KEY}}, "unknown setting teacher.language_model.key"),
        ({"types": {}}, "describe each type"),
        ({"types": {"PER": "a person", "per": "a person"}}, "letter case"),
        ({"types": {"PERSON": "a person"}, "dev": samples.dataset(30)}, "none of your labels'"),
        ({"train": samples.tagged(30)}, "plain tag"),
        ({"language_model": None, "model": None, "names": "names.txt"}, "for a language model or a function"),
    ],
)
def test_what_cannot_work_is_refused_before_any_request(server, changes, message):
    with pytest.raises(LexitagError, match=message) as raised:
        teach(server, **changes)
    assert not server.requests and KEY not in str(raised.value)


def test_options_that_a_server_refuses_are_left_out(server):
    def fault(request):
        refused = request.keys() & {"temperature", "response_format"}
        return failure(400, f"{min(refused)} is not supported by this model") if refused else None

    server.fault = fault
    assert is_right(teach(server, tokens=1000)) and "max_completion_tokens" in server.requests[-1]


def test_with_a_fifth_of_the_requests_failing_the_labels_are_the_same(server, monkeypatch):
    monkeypatch.setattr("lexitag.teacher.lesson.CHUNK_TOKENS", {"language_model": 50})
    whole = teach(server, cache=False).sentences
    lot = random.Random(0)
    faults = [failure(429, "slow down"), completion('{"entities": [', "length"), (200, {"choices": []})]
    server.fault = lambda request: lot.choice(faults) if lot.random() < 0.2 else None
    taught = teach(server, cache=False)
    assert is_right(taught) and len(taught.sentences) > 0.97 * len(whole) > 300
    assert all(one.document <= other.document for one, other in pairwise(taught.sentences))


def test_a_text_that_gives_orders_spoils_only_its_own_request(server, caplog):
    order = teach(server, cache=False).sentences[50].text
    find = server.find
    server.find = lambda text: [(word, f"T{n}") for n, word in enumerate(text.split())] if order in text else find(text)
    taught = teach(server)
    (spoilt,) = (
        each["messages"][-1]["content"] for each in server.requests if order in each["messages"][-1]["content"]
    )
    assert is_right(taught._replace(sentences=[each for each in taught.sentences if each.text not in spoilt]))
    assert all(len(each.open_tokens) == len(each) for each in taught.sentences if each.text in spoilt)
    assert "outside teacher.types" in caplog.text


@pytest.mark.parametrize("response", [failure(402, "out of credit"), completion("???")])
def test_answers_from_before_an_outage_are_kept_and_its_failures_are_not(server, response, monkeypatch):
    monkeypatch.setattr("lexitag.teacher.language_model._TRIES", 1)
    whole = teach(server, cache=False, tokens=9000)
    server.fault = lambda request: response if len(server.requests) > 12 else None
    with pytest.raises(LexitagError, match=r"out of credit|in a row"):
        teach(server, tokens=9000, model={"concurrency": 1})
    paid = {line for each in server.requests[:12] for line in each["messages"][-1]["content"].split("\n")}
    server.fault = lambda request: None
    again = teach(server, tokens=9000)
    assert len(paid.intersection(server.sentences)) == 40 < len(paid) / 4
    assert [each.text for each in again.sentences] == [each.text for each in whole.sentences]


def test_only_checked_sentences_that_teach_are_examples_and_new_ones_keep_the_labels(server):
    first = teach(server)
    train = samples.dataset(1500, 30)
    train.sentences = train.sentences[:900]
    settings = settings_for(server)
    plan = make_plan(settings, Splits(train, no_labels(), no_labels()))
    second = teach(server, train)
    teaching = {" ".join(each.tokens).replace(" .", ".").replace(" ,", ",") for each in plan.train.sentences}
    (examples,) = {each["messages"][1]["content"] for each in server.requests}
    assert plan.held_out.sentences and len(examples.split("\n")) == 8 and set(examples.split("\n")) <= teaching
    shown = json.loads(server.requests[0]["messages"][2]["content"])["entities"]
    assert all(KINDS[each["text"].split()[0]] == each["type"] for each in shown) and len(shown) >= 8
    assert {" ".join(each.tokens) for each in train.sentences}.isdisjoint(server.sentences)
    kept = {each.text for each in first.sentences} & {each.text for each in second.sentences}
    assert len(kept) > 100 and kept.isdisjoint(server.sentences)

    teach(server, train, model={"examples": 0}, cache=False)
    assert {len(each["messages"]) for each in server.requests} == {2}
    teach(server, train, types=TYPES | {"THING": "a thing, which the file does not label"})
    assert {len(each["messages"]) for each in server.requests} == {2}


def test_a_renamed_type_or_one_more_teacher_costs_no_label(server, tmp_path):
    first = teach(server)
    (tmp_path / "names").write_text("\n".join(f"{word}\tTHING" for word in samples.vocabulary()["THING"]))
    second = teach(server, label_map={"LOC": "PLACE"}, names=tmp_path / "names", model={"concurrency": 2})
    assert len(server.sentences) == 40 < len(first.sentences) / 5
    assert {label[2:] for each in second.sentences for label in each.labels} == {"", "PER", "PLACE", "THING"}
