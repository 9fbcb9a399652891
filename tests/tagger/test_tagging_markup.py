"""Text with markup or odd typography gets the entities of its plain text."""

import json

import pytest

import lexitag
from tests import samples

TEXTS = {
    None: "yesterday an\u200bna met b&#111; in ｐａｒｉｓ .",
    "html": "<p class='x'>yesterday an\u200bna met <b>b&#111;</b>\nin <a href='paris'>ｐａｒｉｓ</a> .</p>",
    "markdown": "> yesterday an\u200bna met **b&#111;**\n> in [ｐａｒｉｓ](/paris) .",
}


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linear")
    lexitag.train(samples.sentences(300, novel=0.3), settings={"network.enabled": False}).save(folder)
    return folder


@pytest.mark.parametrize("markup", TEXTS)
def test_the_labels_and_confidences_are_those_of_the_plain_text(linear, markup):
    model, text = lexitag.load(linear), TEXTS[markup]
    found, plain = model.entities(text, markup=markup), model.entities("yesterday anna met bo in paris .")
    assert [(each.label, each.confidence) for each in found] == [(each.label, each.confidence) for each in plain]
    assert [text[each.start : each.end] for each in found] == [each.text for each in found]
    assert [each.text for each in found] == ["an\u200bna", "b&#111;", "ｐａｒｉｓ"]


@pytest.mark.parametrize("markup", TEXTS)
def test_a_long_document_in_blocks_gives_the_same_entities_and_all_its_text(linear, markup, monkeypatch):
    model, text = lexitag.load(linear), "\n\n".join([TEXTS[markup]] * 200)
    whole = model.entities(text, markup)
    monkeypatch.setattr("lexitag.tagger.running_text.BLOCK_CHARACTERS", 2000)
    blocks = list(next(model.tag_texts([[text]], markup)))
    assert (len(whole), len(blocks) > 2, "".join(block.text for block in blocks)) == (600, True, text)
    assert [entity for block in blocks for entity in block.entities] == whole


@pytest.mark.parametrize(
    ("name", "flags", "markup"),
    [("a.HTML", [], "html"), ("a.md", [], "markdown"), ("a.txt", ["--format", "html"], "html")],
)
def test_the_command_takes_markup_by_extension_or_by_name(cli, linear, tmp_path, name, flags, markup):
    (tmp_path / name).write_text(TEXTS[markup], encoding="utf-8")
    result = cli("tag", linear, tmp_path / name, *flags)
    found = [lexitag.Entity(**each) for each in json.loads(result.out)["entities"]]
    assert found == lexitag.load(linear).entities(TEXTS[markup], markup)
    assert "looks like" not in result.err


def test_markup_that_is_tagged_as_plain_text_gets_one_warning(linear, caplog):
    model = lexitag.load(linear)
    for text in (TEXTS[None], TEXTS["html"], TEXTS["html"]):
        model.entities(text)
    assert [message[:25] for message in caplog.messages] == ["this text looks like html"]


def test_an_empty_page_has_no_entities_and_an_unknown_markup_is_refused(linear):
    assert list(lexitag.load(linear).iter_entities(["", "<p></p>"], "html")) == [[], []]
    with pytest.raises(lexitag.LexitagError, match="Did you mean html"):
        lexitag.load(linear).entities("a", markup="htm")
