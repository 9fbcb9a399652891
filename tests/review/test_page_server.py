"""What the checking page's server deals, saves and refuses."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lexitag.data.tasks import read_tasks
from lexitag.data.text.labels import Span
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.review.page.desk import AHEAD, SILENT_SECONDS, Desk
from lexitag.review.page.server import application, serve
from tests.review import desks


@pytest.fixture
def new_desk(model, tmp_path):
    return lambda **options: Desk(desks.checking(model, tmp_path, **options))


@pytest.fixture
def client(new_desk):
    return application(new_desk(), "secret").test_client()


def post(client, action, **values):
    return client.post(f"/{action}?token=secret", json={"tab": "one"} | values)


def keys(desk, tab):
    return [card["key"] for card in desk.deal(tab)["cards"]]


def saved(folder):
    return read_tasks(folder / "answers.jsonl")


def test_sentences_come_in_the_drawn_order_and_keep_the_servers_role_and_weight(client, model, tmp_path):
    expected = desks.checking(model, tmp_path).upcoming(35)
    for _ in expected:
        card = post(client, "deal").json["cards"][0]
        assert post(client, "answer", key=card["key"], label=card["proposals"][0], role="teach", weight=9).json
    assert saved(tmp_path) == expected
    assert [task.role for task in expected] == ["judge"] * 30 + ["teach"] * 5
    assert len({task.weight for task in expected}) > 10
    assert post(client, "score").json["f1"] == 1


def test_a_skipped_sentence_that_judges_is_made_up_for_before_any_teaches(new_desk):
    desk = new_desk(judging=2)
    assert desk.answer("one", keys(desk, "one")[0], None)
    assert [card["role"] for card in desk.deal("one")["cards"]] == ["judge", "judge", "teach"]


def test_nothing_tells_whose_proposal_is_whose(new_desk):
    tasks = desks.sample()

    opinions = {task.text: replace(task, label=()).sentence(Tokeniser()) for task in tasks.reserved}
    desk = new_desk(tasks=tasks, opinions=opinions)
    cards = [card for tab in "abcdefghij" for card in desk.deal(tab)["cards"]]
    assert set(cards[0]) == {"key", "text", "before", "after", "document", "role", "proposals"}
    assert 8 < sum(card["proposals"].index(()) for card in cards) < 22


def test_the_sentences_of_a_closed_or_silent_tab_come_back_first(new_desk, monkeypatch):
    desk = new_desk()
    first = keys(desk, "closed")
    second = keys(desk, "silent")
    assert len({*first, *second}) == 2 * AHEAD
    desk.leave("closed")
    assert keys(desk, "third") == first

    later = time.monotonic() + SILENT_SECONDS + 1
    monkeypatch.setattr("lexitag.review.page.desk.monotonic", lambda: later)
    assert keys(desk, "third") == first
    assert keys(desk, "fourth") == second


@pytest.mark.parametrize("servers", [1, 2])
def test_the_first_answer_stands_and_only_its_tab_can_undo_it(new_desk, tmp_path, servers):
    slow = new_desk()
    quick = slow if servers == 1 else new_desk()
    key = keys(slow, "slow")[0]
    slow.leave("slow")
    assert keys(quick, "quick")[0] == key
    assert quick.answer("quick", key, [Span(0, 1, "PER")])
    assert not slow.answer("slow", key, [])
    assert not slow.undo("slow", key)
    assert [task.label for task in saved(tmp_path)] == [(Span(0, 1, "PER"),)]

    assert key not in keys(quick, "quick")
    assert quick.undo("quick", key)
    assert (saved(tmp_path), keys(quick, "quick")[0]) == ([], key)
    assert slow.answer("slow", key, [Span(0, 1, "PER")])
    assert not quick.undo("quick", key)


def test_busy_tabs_of_two_servers_share_the_work_and_lose_nothing(new_desk, tmp_path):
    def work(desk, tab):
        return [desk.answer(tab, keys(desk, tab)[0], []) for _ in range(7)]

    servers = [new_desk(), new_desk()]
    with ThreadPoolExecutor(4) as pool:
        kept = list(pool.map(work, servers * 2, "abcd"))
    assert kept == [[True] * 7] * 4
    assert len(saved(tmp_path)) == len((tmp_path / "answers.jsonl").read_text().splitlines()) == 28
    for desk in servers:
        desk.close()
    assert {file.name for file in (tmp_path / ".locks").iterdir()} <= {"answers"}


@pytest.mark.parametrize(
    "values",
    [
        {"label": [[0, 999, "PER"]]},
        {"label": [[-1, 3, "PER"]]},
        {"label": [[0.5, 3, "PER"]]},
        {"label": [[0, 3, ""]]},
        {"label": [[0, 3, "two words"]]},
        {"label": [[0, 3, "A\nB"]]},
        {"label": [[0, 3, "X" * 41]]},
        {"label": [[0, 13, "PER"], [5, 20, "LOC"]]},
        {"label": "PER"},
        {"label": [], "key": "unknown"},
        {},
    ],
    ids=json.dumps,
)
def test_a_faulty_answer_is_refused(client, tmp_path, values):
    key = post(client, "deal").json["cards"][0]["key"]
    assert post(client, "answer", **{"key": key} | values).status_code == 400
    assert saved(tmp_path) == []


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ("", {}),
        ("?token=", {}),
        ("?token=secreť", {}),
        ("?token=secret", {"Origin": "http://example.test"}),
        ("?token=secret", {"Origin": "http://localhost:81"}),
        ("?token=secret", {"Origin": "null"}),
        ("?token=secret", {"Host": "example.test"}),
        ("?token=secret", {"Host": "localhost.example.test", "Origin": "http://localhost.example.test"}),
    ],
)
def test_strangers_are_refused(client, tmp_path, query, headers):
    key = post(client, "deal").json["cards"][0]["key"]
    assert client.get(f"/{query}", headers=headers).status_code == 403
    for action in ("deal", "answer", "undo", "leave", "score"):
        response = client.post(f"/{action}{query}", json={"tab": "one", "key": key, "label": []}, headers=headers)
        assert response.status_code == 403
    assert saved(tmp_path) == []


def test_the_page_may_load_nothing_from_elsewhere(client):
    with client.get("/?token=secret") as response:
        rules = [rule.split() for rule in response.headers["Content-Security-Policy"].split(";")]
    assert ["default-src", "'none'"] in rules and ["frame-ancestors", "'none'"] in rules
    assert {source for rule in rules for source in rule[1:]} == {"'none'", "'self'", "'script'"}


def test_a_damaged_file_is_named_and_left_as_it_is(client, tmp_path):
    key = post(client, "deal").json["cards"][0]["key"]
    (tmp_path / "answers.jsonl").write_text("{oops\n")
    response = post(client, "answer", key=key, label=[])
    assert (response.status_code, "answers.jsonl:1" in response.text) == (500, True)
    assert (tmp_path / "answers.jsonl").read_text() == "{oops\n"


def test_a_port_that_is_taken_gets_a_message(model, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(LexitagError, match="Leave out --port"):
        serve(desks.checking(model, tmp_path), taken.getsockname()[1], print)


@pytest.mark.parametrize("option", ["--port=0", "--no-browser"])
def test_the_pages_options_are_refused_where_no_page_opens(cli, option):
    assert "are for the page" in cli("check", "project.toml", "-n", 5, option).err
