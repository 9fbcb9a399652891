import sys

import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, NAMES, TOKENS, names, warned


@pytest.fixture
def spacy():
    return pytest.importorskip("spacy")


def document(spacy, words=TOKENS, **annotations):
    return spacy.tokens.Doc(spacy.vocab.Vocab(), words, **annotations)


def test_entities_sentences_and_tokens_without_a_label(load, spacy):
    starts = [True, False, True, False, True, False]
    partly = document(spacy, ["Ravi", "left", "\n", "Pune"], ents=["B-PER", "O", "O", None])
    content = spacy.tokens.DocBin(docs=[document(spacy, ents=LABELS, sent_starts=starts), document(spacy), partly])
    data = load("a.spacy", content.to_bytes())
    assert names(data) == [*NAMES, ("Ravi", "PER")]
    assert [(each.document, len(each)) for each in data.sentences] == [(0, 4), (0, 2), (1, 3)]
    assert data.sentences[-1].open_tokens == [2]
    assert warned(data, "nobody has labelled, left out: 1")


def test_span_groups_and_tags(load, spacy):
    doc = document(spacy, tags=list("NNNVPN"))
    doc.spans["sc"] = [spacy.tokens.Span(doc, *span) for span in [(2, 3, "X"), (0, 3, "PER"), (5, 6, "LOC")]]
    content = spacy.tokens.DocBin(docs=[doc]).to_bytes()
    assert names(load("a.spacy", content)) == NAMES
    assert load("a.spacy", content, label_column="tag").labels == [list("NNNVPN")]


def test_without_spacy_the_message_says_what_to_install(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy.tokens", None)
    with pytest.raises(LexitagError, match="pip install spacy"):
        load("a.spacy", b"x")
