from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from lexitag.classic.hmm.identifinder import FEATURES, IdentiFinder, word_feature
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import evaluate
from tests import samples
from tests.classic.hmm.small import labelled, trained

DATA = labelled(
    "Ann/B-P Lee/I-P met/O Bo/B-P in/O Rome/B-L",
    "in/O Rome/B-L Ann/B-P Bo/B-P left/O",
    "1999/O was/O in/O",
    "Bo/B-P met/O Cy/B-P Lee/I-P",
    "we/O met/O in/O New/B-L York/I-L",
    "IBM/B-L met/O Ann/B-P",
    scheme=Scheme.IOB2,
)
VOCABULARY = {token for each in DATA.sentences for token in each.tokens}
END, UNKNOWN = ("+end+", "other"), "+unknown+"


def steps(words, labels, vocabulary):
    """The class and token before, the class and token, and whether a new run starts; then the sentence's end."""
    features = [FEATURES[word_feature(word)] for word in words]
    if features[0] in ("initCap", "lowerCase", "other"):
        features[0] = "firstWord"
    tokens = [(word if word in vocabulary else UNKNOWN, feature) for word, feature in zip(words, features, strict=True)]
    classes, tokens, labels = ["edge", *(label[-1] for label in labels), "edge"], [END, *tokens, END], [*labels, "B"]
    for t, label in enumerate(labels):
        yield classes[t], tokens[t], classes[t + 1], tokens[t + 1], label[0] == "B" or classes[t] != classes[t + 1]


def draws(was, last, now, token, opens):
    """What the paper's generative story draws at a step: each outcome with its histories, the most specific first."""
    if not opens or was != "edge":
        yield END if opens else token, [("later", was, last), ("token", was)]
    if opens:
        yield now, [("class", was, last[0]), ("class", was), ("class",)]
    if opens and now != "edge":
        yield token, [("first", now, was), ("first", now), ("token", now)]


def counted():
    halves = DATA.sentences[:3], DATA.sentences[3:]
    events = [step for each in DATA.sentences for step in steps(each.tokens, each.labels, VOCABULARY)]
    for half, other in (halves, halves[::-1]):
        vocabulary = {token for each in other for token in each.tokens}
        hidden = [step for each in half for step in steps(each.tokens, each.labels, vocabulary)]
        events += [step for step in hidden if UNKNOWN in (step[1][0], step[3][0])]
    counts = defaultdict(Counter)
    for outcome, histories in (draw for step in events for draw in draws(*step)):
        for history in histories:
            counts[history][outcome] += 1
        if history[0] == "token":
            counts["word", history[1]][outcome[0]] += 1
            counts["feature", history[1]][outcome[1]] += 1
    return counts


def backed_off(counts, outcome, histories, last, before=0):
    if not histories:
        return last
    seen = counts[histories[0]]
    total = seen.total()
    weight = (1 - before / total) / (1 + len(seen) / total) if total else 0
    return weight * seen[outcome] / max(total, 1) + (1 - weight) * backed_off(
        counts, outcome, histories[1:], last, total
    )


def probability(counts, words, labels):
    found = 1
    for outcome, histories in (draw for step in steps(words, labels, VOCABULARY) for draw in draws(*step)):
        last = 1 / 4
        if histories[-1][0] == "token":
            word, feature = (counts[part, histories[-1][1]] for part in ("word", "feature"))
            weight = 1 / (1 + len(word) / word.total())
            last = weight * word[outcome[0]] * feature[outcome[1]] / word.total() ** 2
            last += (1 - weight) / (len(VOCABULARY) + 2) / 14
        found *= backed_off(counts, outcome, histories, last)
    return found


@pytest.mark.parametrize("text", ["Ann Lee met Zed", "in New York Bo", "Zed", "we 1999 ACME in"])
def test_likelihood_and_best_path_equal_the_papers_model_by_enumeration(text):
    model, counts, words = (
        IdentiFinder.from_state_dict(IdentiFinder.learn(DATA).to_state_dict()),
        counted(),
        text.split(),
    )
    paths = [
        path
        for path in product(["O", "B-P", "I-P", "B-L", "I-L"], repeat=len(words))
        if all(label[0] != "I" or label[-1] == before[-1] for before, label in zip(("O", *path), path, strict=False))
    ]
    weights = [probability(counts, words, path) for path in paths]
    assert model.trellis([words] * 2).posteriors().log_likelihood == pytest.approx(2 * np.log(sum(weights)))
    assert model.predict([Sentence(words)]) == [list(paths[np.argmax(weights)])]


@pytest.mark.parametrize(
    ("word", "feature"), [("a.", "lowerCase"), ("Mr", "initCap"), ("M.A", "initCap"), ("7", "otherNum"), ("-", "other")]
)
def test_near_misses_of_the_word_features(word, feature):
    assert FEATURES[word_feature(word)] == feature


def test_plain_tags_and_too_many_types_are_refused(monkeypatch):
    monkeypatch.setattr("lexitag.limits.NAME_CLASSES", 2)
    assert IdentiFinder.learn(DATA).names == ["L", "P"]
    for data in (labelled("a/N"), labelled("a/B-X b/B-Y c/B-Z", scheme=Scheme.IOB2)):
        with pytest.raises(LexitagError, match="needs labels of spans, of at most 2 types"):
            IdentiFinder.learn(data)


def test_word_features():
    words = [
        "९०",
        "১৯৯০",
        "A8956-67",
        "09-96",
        "11/9/89",
        "23,000.00",
        "1.00",
        "456789",
        "BBN",
        "M.",
        "Sally",
        "can",
        ",",
    ]
    assert [FEATURES[word_feature(word)] for word in words] == [name for name in FEATURES if name != "firstWord"]


def test_identifinders_distributions_sum_to_one():
    model = IdentiFinder.learn(samples.dataset(40))
    tokens, classes = np.arange((len(model.words) + 2) * len(FEATURES)), np.arange(len(model.names) + 2)
    for was, last, now in [*model.events[::25, :3], (1, 5, 2)]:
        was, last, now = np.array([was]), np.array([last]), np.array([now % 3])
        assert model.class_probability(classes, was, last).sum() == pytest.approx(1)
        assert model.first_probability(tokens, now, was).sum() == pytest.approx(1)
        assert model.later_probability(tokens, now, last).sum() == pytest.approx(1)


def test_identifinder_finds_unknown_names():
    model = trained("identifinder", samples.dataset(150, 0, slice(50)))
    assert evaluate(model, samples.dataset(50, 1, slice(50, None))).f1 > 0.85
