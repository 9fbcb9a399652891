import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexitag
from lexitag.data.text.labels import Span, labels_of
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.context import favour_one_type, nearby_shares
from lexitag.tagger.crf.states import States

STATES = States([f"{prefix}-{name}" for name in "XY" for prefix in "BIES"] + ["O"], True)
LINEAR = {"network.enabled": False}


@given(st.lists(st.integers(1, 60), min_size=1, max_size=3), st.integers(0, 1000))
def test_shares_equal_a_count_over_all_pairs(reader, sizes, seed):
    lot = random.Random(seed)
    sentences = [
        Sentence(lot.choices([*"abcdefgA", "uB"], k=2), document=n) for n, size in enumerate(sizes) for _ in range(size)
    ]
    mentions = [
        (word, at, one.document, min(lot.randrange(16), 8)) for at, one in enumerate(sentences) for word in one.tokens
    ]
    path = np.array([each[3] for each in mentions], np.int32)
    found = nearby_shares(sentences, reader.tagger.scorer(sentences), path, STATES)
    found = np.zeros((len(path), 16)) if found is None else found
    for token, (word, at, document, own) in enumerate(mentions):
        others = mentions[:token] + mentions[token + 1 :]
        near = [
            state // 4
            for w, place, d, state in others
            if (w[-1].lower(), d) == (word[-1].lower(), document) and abs(place - at) <= 40
        ]
        expected = [near.count(state // 4) / max(len(near), 1) for state in range(9)] + [0] * 7
        expected[8] *= 0.3 * ({own // 4, *near} != {2})
        assert found[token].tolist() == pytest.approx(expected)


@given(st.integers(0, 1000))
def test_a_disputed_name_is_pushed_to_the_type_that_its_mentions_score_highest(reader, seed):
    lot = random.Random(seed)
    names = [lot.choices("abc", k=lot.randint(1, 2)) for _ in range(12)]
    kinds = lot.choices("XY", k=12)
    sentences = [Sentence([*name, "."], document=place // 8) for place, name in enumerate(names)]
    labels = [labels_of([Span(0, len(name), kind)], len(name) + 1) for name, kind in zip(names, kinds, strict=True)]
    path = STATES.numbers(labels)
    scores = np.random.default_rng(seed).normal(size=(len(path), 16)).astype(np.float32)
    batch = reader.tagger.scorer(sentences)._replace(scores=scores)
    found, expected = np.zeros((2, *scores.shape), np.float32)
    favour_one_type(sentences, batch, path, STATES, "X", found, 1.0)
    tokens = [np.arange(start, start + len(name)) for start, name in zip(batch.bounds, names, strict=False)]
    for own, name in enumerate(names):
        is_same = [
            other == name or (kind == "X" and len(name) == 1 and name[0] in other)
            for other, kind in zip(names, kinds, strict=True)
        ]
        voters = [other for other in range(12) if is_same[other] and other // 8 == own // 8]
        voters += [other for other in voters if names[other] == 2 * name]  # it is both the first word and the last
        if len({kinds[other] for other in voters}) > 1:
            places = np.concatenate([tokens[other] for other in voters])
            best = np.argmax([scores[places, first + path[places] % 4].sum() for first in (0, 4)])
            expected[tokens[own], 4 * best + path[tokens[own]] % 4] = 1
    assert found.tolist() == expected.tolist()


def stories(count, seed):
    """Only a document's first sentence shows whether its made-up name is a person's or a place's."""
    lot, documents = random.Random(seed), []
    for _ in range(count):
        name, (cue, label) = "".join(lot.choices("bcdfghjklm", k=7)), lot.choice([("mr", "B-PER"), ("in", "B-LOC")])
        documents.append([([cue, name], ["O", label])] * 3 + [(["see", name, "now"], ["O", label, "O"])])
    return documents


@pytest.fixture(scope="module")
def reader():
    return lexitag.train(stories(150, 0), dev=stories(40, 1), settings=LINEAR | {"features.min_count": 12})


def test_a_names_other_mentions_settle_its_type(reader):
    alone = replace(reader, tagger=replace(reader.tagger, weights=reader.tagger.weights._replace(context=0.0)))
    assert lexitag.evaluate(alone, stories(50, 2)).f1 < 0.93 < 0.99 < lexitag.evaluate(reader, stories(50, 2)).f1


def test_one_documents_labels_never_depend_on_another(reader):
    texts = ["mr xyz\n\nsee xyz now", "in xyz\n\nsee xyz now", "see xyz now"] * 2
    together = list(reader.iter_entities(texts))
    assert together == list(map(reader.entities, texts))
    assert [[each.label for each in entities] for entities in together[:2]] == [["PER", "PER"], ["LOC", "LOC"]]


def test_batches_change_no_label_and_no_confidence(reader, monkeypatch):
    sentences = [Sentence(tokens) for document in stories(60, 3) for tokens, _ in document]
    whole = reader.predict_scored(sentences)
    monkeypatch.setattr("lexitag.tagger.model.BATCH_TOKENS", 7)
    assert reader.predict_scored(sentences) == whole


def test_sentences_without_their_documents_get_no_weight():
    apart = [[sentence] for document in stories(40, 1) for sentence in document]
    assert lexitag.train(stories(150, 0), dev=apart, settings=LINEAR).tagger.weights.context == 0


def test_explain_names_the_context(cli, reader, tmp_path):
    reader.save(tmp_path / "model")
    (tmp_path / "in.conll").write_text("in\nxyz\n\nsee\nxyz\nnow\n")
    last = cli("explain", tmp_path / "model", tmp_path / "in.conll").out.split("xyz: LOC")[-1]
    from_shares = reader.tagger.weights.context
    for_one_type = reader.tagger.weights.context + 3
    assert f"+{from_shares + for_one_type:.2f}  the document context" in last
