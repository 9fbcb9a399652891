"""The checking page in Chromium, used as a person would use it."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from lexitag.data.raw_sample import Sample
from lexitag.data.tasks import Task, read_tasks
from lexitag.data.text.labels import Span
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.review.page.desk import Desk
from lexitag.review.page.server import application
from tests.review import desks

OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PLACE_OF_WORDS = """(sentence, words) => {
    const range = new Range();
    const start = sentence.textContent.indexOf(words);
    range.setStart(sentence.firstChild, start);
    range.setEnd(sentence.firstChild, start + words.length);
    return range.getBoundingClientRect().toJSON();
}"""
LOC = "1"
PER = "2"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=OFF_THE_NETWORK, chromium_sandbox=not is_root
        )
        yield browser.new_context()


@pytest.fixture
def open_tab(browser):
    """Opens an address. No tab may raise an error, break its content policy or ask for anything from elsewhere."""
    faults = []

    def open_tab(address):
        page = browser.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda sent: urlsplit(sent.url)[:2] != urlsplit(address)[:2] and faults.append(sent.url))
        page.goto(address)
        page.wait_for_selector(".sentence")
        return page

    yield open_tab
    for page in browser.pages:
        page.close()
    assert faults == []


@pytest.fixture
def served(model, tmp_path):
    """Starts a server in this process, and returns its address."""
    servers = []

    def served(**options):
        app = application(Desk(desks.checking(model, tmp_path, **options)), "secret")
        servers.append(server := make_server("127.0.0.1", 0, app, threaded=True))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return f"http://127.0.0.1:{server.port}/?token=secret"

    yield served
    for server in servers:
        server.shutdown()


@pytest.fixture
def showing(open_tab, served):
    """Opens the page on one sentence, in which the model finds only the names that it is given."""

    def showing(text, names=None, opinions=None, **context):
        tasks = Sample([Task(text, role="judge", **context)])
        return open_tab(served(tasks=tasks, opinions=opinions, min_confidence=1, always=names))

    return showing


@pytest.fixture
def started(model, tmp_path):
    """Starts the command as a process of its own, and returns that with the address that it printed."""
    processes = []

    def started(*options):
        command = [sys.executable, "-m", "tests.review.desks", model, tmp_path, *options]
        environment = os.environ | {"BROWSER": f"sh -c 'echo \"$0\" > {tmp_path}/opened' %s", "PYTHONUNBUFFERED": ""}
        root = Path(__file__).parents[2]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, cwd=root))
        return processes[-1], processes[-1].stdout.readline().strip()

    yield started
    for process in processes:
        process.kill()
        process.communicate()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def shown(page):
    return page.locator(".active .sentence").text_content()


def go_on(page, key="Enter"):
    """Press a key that leads to another sentence, and return the one that was on the screen."""
    text = shown(page)
    press(page, key)
    expect(page.locator(".active .sentence")).not_to_have_text(text)
    return text


def place(page, words, across=0.5):
    box = page.locator(".active .sentence").evaluate(PLACE_OF_WORDS, words)
    return box["x"] + across * box["width"], box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def handle(page, edge):
    box = page.locator(f"[data-edge={edge}]").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def pick(page, name):
    page.locator("#menu button", has_text=name).click()


def saved(folder):
    return read_tasks(folder / "answers.jsonl")


def accepted(page, folder):
    """Accept the only sentence, and return the words and type of each entity that was saved."""
    press(page, "Enter")
    expect(page.locator("#finished")).to_be_visible()
    [task] = saved(folder)
    return [(task.text[start:end], label) for start, end, label in task.label]


def test_the_mouse_adds_removes_resizes_retypes_and_nests(showing, tmp_path):
    text = "Today Doctor Ada Byron left the Bank of New Aria for Oslo ."
    page = showing(text, {"Today": "PER", "Doctor Ada": "PER", "Oslo": "PER"}, document="letter-7")
    page.mouse.click(*place(page, "Today"))
    pick(page, "Remove")
    page.mouse.click(*place(page, "Oslo"))
    pick(page, "LOC")
    page.mouse.click(*place(page, "Ada"))
    drag(page, handle(page, "end"), place(page, "Byron", 0.9))
    drag(page, handle(page, "start"), place(page, "Ada", 0.1))
    drag(page, place(page, "Aria"), place(page, "Bank"))
    pick(page, "New…")
    page.keyboard.type("big firm\n")
    drag(page, place(page, "New"), place(page, "Aria"))
    pick(page, "LOC")
    entities = [("Ada Byron", "PER"), ("Bank of New Aria", "big_firm"), ("New Aria", "LOC"), ("Oslo", "LOC")]
    assert accepted(page, tmp_path) == entities
    assert (saved(tmp_path)[0].document, saved(tmp_path)[0].types) == ("letter-7", ("LOC", "PER", "big_firm"))


def test_the_keys_do_the_same(showing, tmp_path):
    text = "Today Doctor Ada Byron left the Bank of New Aria for Oslo ."
    page = showing(text, {"Today": "PER", "Doctor Ada": "PER", "Byron": "PER", "Oslo": "PER"})
    press(page, f"ArrowUp {LOC} ArrowDown Delete ArrowDown Shift+ArrowRight Control+Shift+ArrowRight")
    press(page, "ArrowRight " * 3 + "Shift+ArrowRight " * 3 + "t")
    page.keyboard.type("ORG\n")
    press(page, f"ArrowRight ArrowLeft Shift+ArrowLeft {LOC} Shift+Digit{PER} Escape ArrowUp Delete z")
    entities = [("Ada Byron", "PER"), ("Bank of New Aria", "ORG"), ("New Aria", "LOC"), ("New Aria", "PER")]
    assert accepted(page, tmp_path) == [*entities, ("Oslo", "LOC")]


def test_a_new_mark_replaces_those_that_it_cuts_or_corrects(showing, tmp_path):
    page = showing("Queen Ada saw Old Port Aria", {"Queen Ada": "PER", "Old Port": "PER"})
    press(page, f"ArrowRight ArrowRight {PER} ArrowRight ArrowRight ArrowRight Shift+ArrowRight {LOC}")
    assert accepted(page, tmp_path) == [("Ada", "PER"), ("Port Aria", "LOC")]


def test_right_to_left_text_is_followed_by_keys_and_handles(showing, tmp_path):
    page = showing("BBC: زار محمد علي حسن مدينة أبو ظبي وبغداد أمس")
    assert place(page, "BBC")[0] > place(page, "أمس")[0]
    press(page, "ArrowLeft " * 4 + f"{PER} Shift+ArrowLeft Shift+ArrowLeft Shift+ArrowRight")
    page.mouse.click(*place(page, "أبو"))
    press(page, LOC)
    assert handle(page, "start")[0] > handle(page, "end")[0]
    drag(page, handle(page, "end"), place(page, "ظبي", 0.1))
    press(page, f"ArrowLeft {LOC} l Control+Shift+ArrowLeft")
    assert accepted(page, tmp_path) == [("محمد علي", "PER"), ("أبو ظبي", "LOC"), ("بغداد", "LOC")]


def test_unspaced_scripts_and_emoji_go_by_grapheme(showing, tmp_path):
    family = "👨\u200d👩\u200d👧"
    page = showing(f"{family}🇹🇭𠮷田在北京市见น้ำฝน 🎉 Zoe\u0308 left Oslo", {"Oslo": "LOC"})
    press(page, f"ArrowRight {PER} ArrowRight ArrowRight Shift+ArrowRight {PER}")
    drag(page, place(page, "北"), place(page, "京"))
    pick(page, "LOC")
    drag(page, handle(page, "end"), place(page, "市", 1))
    press(page, f"ArrowRight ArrowRight {PER} ArrowRight ArrowRight ArrowRight ArrowRight {PER}")
    entities = [(family, "PER"), ("𠮷田", "PER"), ("北京市", "LOC"), ("น้ำ", "PER"), ("Zoe\u0308", "PER")]
    assert accepted(page, tmp_path) == [*entities, ("Oslo", "LOC")]


def test_either_of_two_versions_can_be_accepted(showing, tmp_path):
    task = Task("Ada left Oslo")
    opinions = {task.text: task.labelled([Span(9, 13, "LOC")]).sentence(Tokeniser())}
    page = showing(task.text, {"Ada": "PER"}, opinions)
    words = page.inner_text("body").lower()
    assert "teacher" not in words and "student" not in words
    versions = page.locator(".version .label").all_text_contents()
    entities = {"PER": [("Ada", "PER")], "LOC": [("Oslo", "LOC")]}
    assert sorted(versions) == ["LOC", "PER"]
    assert accepted(page, tmp_path) == entities[versions[0]]
    press(page, "z")
    page.locator(".version:not(.active) .canvas").click()
    assert accepted(page, tmp_path) == entities[versions[1]]


def test_text_that_looks_like_code_stays_text(showing, tmp_path):
    code = "</p><script>document.title='x'</script><img src=x onerror=alert(1)> &amp; {{ 7*7 }} \u202eAda"
    page = showing(f"Ada {code}", before=f"{code} ", after=f" {code}", document=code)
    press(page, "ArrowRight t")
    page.keyboard.type("<img>\n")
    for selector in (".sentence", "#before", "#after", "#document"):
        assert code in page.locator(selector).text_content()
    assert page.locator("body img, body script").count() == 0
    assert accepted(page, tmp_path) == [("Ada", "<img>")]


def test_undo_takes_back_changes_answers_and_skips(open_tab, served, tmp_path):
    page = open_tab(served())
    first = go_on(page)
    second = go_on(page, "s")
    assert [(task.text, task.label is None) for task in saved(tmp_path)] == [(first, False), (second, True)]
    expect(page.locator("#count")).to_have_text("1 of 30")
    third = go_on(page, "z")
    assert (shown(page), len(saved(tmp_path))) == (second, 1)
    go_on(page, "Control+z")
    assert (shown(page), saved(tmp_path)) == (first, [])
    assert [go_on(page) for _ in range(3)] == [first, second, third] == [task.text for task in saved(tmp_path)]


def test_two_tabs_get_different_sentences_and_a_closed_tabs_come_back(open_tab, served, tmp_path):
    address = served()
    one = open_tab(address)
    two = open_tab(address)
    texts = [go_on(page) for page in (one, two, two, one)]
    assert [task.text for task in saved(tmp_path)] == texts and len(set(texts)) == 4
    left = shown(one)
    one.close(run_before_unload=True)
    assert left in (go_on(two) for _ in range(10))


def test_a_killed_server_loses_nothing_and_ctrl_c_ends_with_the_score(open_tab, started, tmp_path):
    process, address = started("--no-browser")
    assert [each.laddr.ip for each in psutil.Process(process.pid).net_connections()] == ["127.0.0.1"]
    page = open_tab(address)
    texts = [go_on(page) for _ in range(3)]
    process.kill()
    process.wait()
    unsaved = shown(page)
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("This answer was not saved")
    assert (shown(page), [task.text for task in saved(tmp_path)]) == (unsaved, texts)
    assert not (tmp_path / "opened").exists()

    port = urlsplit(address).port
    process, new_address = started(f"--port={port}")
    assert urlsplit(new_address).port == port and new_address != address
    page = open_tab(new_address)
    expect(page.locator("#count")).to_have_text("3 of 30")
    texts += [go_on(page) for _ in range(17)]
    expect(page.locator("#score")).to_have_text("100.0")
    expect(page.locator("#range")).to_contain_text("and 100.0 (95% interval)")
    assert len(set(texts)) == 20 and (tmp_path / "opened").read_text().strip() == new_address

    process.send_signal(signal.SIGINT)
    out, _ = process.communicate(timeout=60)
    assert (process.returncode, "F1: 100.00 (95% interval" in out) == (0, True)
    assert out.endswith("Next: lexitag run project.toml\n")
