import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexitag
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.crf.tagger import ScorerWeights
from lexitag.tagger.other_mentions import other_mentions
from lexitag.tagger.redaction import Redactor
from lexitag.tagger.suspects import scored_with_suspects
from tests import samples

SENTENCE = "We sold the thing to Mary Wilson ."


@pytest.fixture(scope="module")
def names():
    trained = lexitag.train(samples.capitalised(300).sentences, settings={"network.enabled": False})
    return trained.corrected(Corrections(patterns={"EMAIL": "email"}))


@pytest.fixture(scope="module")
def listed(names):
    """It finds a listed name, and takes no token on suspicion."""
    never = [(word, "") for word in ("Wilson", "WILSON", "Wilsons", "wilson", "Mary")]
    return names.corrected(Corrections(always=[("Mary Wilson", "X")], never=never, hide_above={"": 1}))


def test_only_the_chosen_types_change(names):
    text = "Yesterday Anna met Bo Dahl in Paris .\r\n\r\n\tWe sold  the thing to a@b.org . 😀"
    assert names.redact(text, ["PER", "EMAIL"]) == re.sub("Anna|Bo Dahl", "[PER]", text).replace("a@b.org", "[EMAIL]")
    assert "in [LOC] ." in names.redact(text)
    with pytest.raises(lexitag.LexitagError, match="Did you mean PER"):
        names.redact(text, "PERS")


def test_a_names_other_mentions_and_parts_go_too(listed):
    redacted = listed.redact(f"Wilson thinks so. {SENTENCE} WILSON, the Wilsons, wilson's and Mary, not Marx.", "X")
    assert redacted == "[X] thinks so. We sold the thing to [X] . [X], the [X], [X]'s and [X], not Marx."


def test_ordinary_words_of_a_name_stay_elsewhere():
    text = "The Bank of Will Day. The day of the will, the Bank of Will Day, the end. Will, 王小明说"
    found = {"The Bank of Will Day": "ORG", "王小明": "PER"}
    spans = other_mentions(text, found, {"the", "of", "will", "day"}.__contains__)
    assert {text[start:end] for start, end, _ in spans} == {*found, "the Bank of Will Day", "Bank", "Will", "Day"}


def test_a_pseudonym_depends_on_the_name_and_the_key_alone(names, listed):
    def code(name, key, frame="We sold the thing to {} ."):
        return re.findall(r"\[PER-(\w+)]", names.redact(frame.format(name), ["PER"], key=key))[-1]

    assert code("Anna Bo", "k") == code("Anna Bo", b"k", "Yesterday Kalo met {} in Paris .")
    assert len({code("Anna Bo", "k"), code("Anna Bo", "other"), code("Anna Da", "k")}) == 3
    first, second = re.findall(r"\[X-\w{10}]", listed.redact("Mary Wilson left. MARY WILSON left.", "X", key="k"))
    assert first == second


def test_no_threshold_on_entities_lets_a_name_through(names):
    strict = names.corrected(Corrections(), min_confidence=1)
    assert (strict.entities(SENTENCE), strict.redact(SENTENCE)) == ([], "We sold the thing to [PER] .")


def test_a_tokens_probability_is_that_of_all_the_paths_through_its_type(names):
    tagger = replace(names.crf_tagger, calibration=(1.0, 0.0), weights=ScorerWeights())
    sentence, states = Sentence(["Near", "Zed", "said"]), tagger.crf.states.names
    scores, links, size = tagger.lattice([sentence]).scores, tagger.crf.transitions, len(states)
    a, b, c = np.indices((size,) * 3)
    paths = links[size, a] + scores[0, a] + links[a, b] + scores[1, b] + links[b, c] + scores[2, c] + links[-1, c]
    weights = np.exp(paths.astype(float))
    is_person = np.array([name.endswith("PER") for name in states])
    expected = [weights[is_person[own]].sum() / weights.sum() for own in (a, b, c)]
    ((_, suspects),) = scored_with_suspects(tagger, {"PER": sorted(expected)[0] * 1.01}, [sentence])
    likeliest = {place: expected[place] for place in np.argsort(expected)[1:]}
    assert {span.start: probability for span, probability in suspects} == pytest.approx(likeliest, rel=1e-3)


@pytest.mark.parametrize("markup", ["html", "auto"])
def test_markup_stays_and_carries_no_name_out(names, markup):
    page = (
        '<li><a href="/staff/mary%20wilson?u=mwilson" title="{}">We sold the thing to <b>Mary</b> Wil<i>son</i></a> .'
        "</li><!-- The train to Paris was late , said Kalo . --><img alt='We sold the thing to Li .'> <zed@b.org>"
    ).format("Wilson")
    redacted = names.redact(page, ["PER", "EMAIL"], markup=markup)
    assert not re.search("(?i)mary|wil|son|kalo|zed| Li ", redacted)
    assert re.findall(r"</?[a-z]+(?=[ >])| \w+=|<!--|-->", redacted) == re.findall(
        r"</?[a-z]+(?=[ >])| \w+=|<!--|-->", page
    )
    assert "We sold the thing to <b>[PER]</b><i></i></a> ." in redacted


def test_markdowns_links_and_code_carry_no_name_out(listed):
    page = "# A\n\n[Mary **Wilson**](/who/wilson 'Mary')\n\n```\nWilson\n```\n"
    assert listed.redact(page, "X", markup="markdown") == "# A\n\n[[X] ****](/who/[X] '[X]')\n\n```\n[X]\n```\n"


@given(
    st.lists(st.sampled_from([*SENTENCE.split(), *"<>\n\"'&[]()", "<b>", "</b>", "<!--", "&amp;", " ", "ﬁ", "a@b.de"]))
)
def test_what_is_not_hidden_stays_as_it_is(names, pieces):
    for text in (" ".join(pieces), "".join(pieces)):
        for markup in (None, "html", "markdown"):
            result = Redactor(names).redacted(text, markup)
            hidden = {place for start, end, _ in result.hidden for place in range(start, end)}
            left = "".join(character for place, character in enumerate(text) if place not in hidden)
            assert re.sub(r"\[(PER|LOC|EMAIL)]", "", result.text) == left


def test_a_kind_without_probabilities_redacts_what_it_finds():
    model = lexitag.train(samples.capitalised(200).sentences, kind="identifinder").corrected(Corrections(), 1)
    assert model.redact(SENTENCE) == "We sold the thing to [PER] ."


def test_the_command_withholds_what_it_cannot_tag(cli, names, tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.limits.DOCUMENT_CHARACTERS", 50)
    names.save(tmp_path / "model")
    (tmp_path / "in.txt").write_bytes(f"{SENTENCE}\r\n{SENTENCE * 2}\n\n{SENTENCE}".encode())
    command = "redact", tmp_path / "model", tmp_path / "in.txt", "--types=PER"
    done = cli(*command, "--format=lines")
    assert done.out == "We sold the thing to [PER] .\r\n[WITHHELD]\n\nWe sold the thing to [PER] ."
    assert "in.txt:2: withheld" in done.err
    assert cli(*command)[:2] == (2, "")


@pytest.mark.parametrize("opening", ["<a ", "<!-- >"])
def test_markup_that_is_never_closed_hangs_nothing(names, opening):
    assert names.redact(f"<p>{SENTENCE}</p>{opening * 20_000}", "EMAIL").startswith(f"<p>{SENTENCE}</p>")
