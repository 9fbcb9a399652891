from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

from lexitag.classic.hmm import trigram_learning
from lexitag.classic.hmm.corpus import SentenceBatch
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.symbols import guessed_tags, with_signatures
from lexitag.classic.hmm.trigram import Contexts
from lexitag.classic.hmm.trigram_learning import from_dictionary, from_labels, possible_tags
from tests import samples
from tests.classic.hmm.small import corpus_of, dictionary_of, labelled, posterior, shares, trained

DICTIONARY = dictionary_of(the="D", a="D", dog="N", can="NV", saw="NV", go="V")
RAW = ["the dog saw", "a can can go", "saw the saw", "go", "the can saw", "the can saw"]
EDGE = 3


def trigram_counts(paths):
    """Stretches with an unknown tag, None, do not count."""
    counts = np.zeros((4, 4, 4))
    for path, weight in paths:
        tags = [EDGE, EDGE, *path, EDGE]
        for trigram in zip(tags, tags[1:], tags[2:], strict=False):
            if None not in trigram:
                counts[trigram] += weight
    return counts


def witten_bell(counts):
    def mixed(seen, shorter):
        weight = 3 * max(np.count_nonzero(seen), 1)
        return (seen + weight * shorter) / (seen.sum() + weight)

    unigrams = shares(counts.sum(axis=(0, 1)) + 0.1)
    return np.array(
        [[mixed(counts[a, b], mixed(counts[:, b].sum(axis=0), unigrams)) for b in range(4)] for a in range(4)]
    )


def learned(kind="hmm", **settings):
    return from_dictionary(kind, DICTIONARY, corpus_of(*RAW), HmmSettings(**settings))


def test_labels_give_smoothed_counts():
    data = labelled("the/D dog/N saw/V", "a/D saw/N", *["the/D"] * 60, *["go/V"] * 120)
    model = from_labels("contextual-hmm", data, HmmSettings())
    paths = [(["DNV".index(tag) for tag in labels], 1) for labels in data.labels]
    assert model.transitions == pytest.approx(witten_bell(trigram_counts(paths)))
    words, _, counts = dictionary = Dictionary.from_labels(data)
    symbols, unknown = with_signatures(dictionary)
    guesses = 0.4 * guessed_tags(words, symbols, unknown)
    guesses[guesses <= 0.002 * counts.sum(axis=1)[:, None]] = 0
    assert not guesses[words.index("go")].any()
    assert model.emissions.toarray() == pytest.approx(shares(np.vstack([counts + guesses, unknown]), axis=0))
    in_context = model.contexts.counts.toarray().reshape(-1, 4, 4, 4)
    assert np.argwhere(in_context[symbols("saw")]).tolist() == [[0, 1, EDGE], [1, 2, EDGE]]
    assert np.argwhere(in_context[symbols("dog")]).tolist() == [[0, 1, 2]]
    assert from_labels("hmm", data, HmmSettings()).contexts is None


def test_the_baseline_gives_each_word_its_commonest_tag():
    data = labelled(*["the/D saw/N"] * 11, *["saw/V"] * 12, "x/N y/N z/N up/D")
    model = from_labels("hmm", data, HmmSettings(baseline=True))
    assert model.decode([["the", "saw", "new", "New"]])[0].tolist() == [0, 2, 1, 1]


def test_a_word_in_context_is_discounted_and_backs_off_to_each_side():
    counts = np.random.default_rng(0).choice([0, 0, 0.5, 1, 4], size=(5, 3, 3, 3))
    counts[:, 0, 1] = 0
    contexts, plain = Contexts(csr_array(counts.reshape(5, -1)), 3), shares([1, 2, 3, 4, 5])

    def discounted(seen, shorter):
        kept = np.maximum(seen - 0.9, 0) / max(seen.sum(), 1e-9)
        return kept + (1 - kept.sum()) * shorter

    for place, (a, b, c) in enumerate(product(range(3), repeat=3)):
        sides = discounted(counts[:, a, b].sum(axis=1), plain) + discounted(counts[:, :, b, c].sum(axis=1), plain)
        found = contexts.probabilities(np.arange(5), np.full(5, place), plain)
        assert found == pytest.approx(discounted(counts[:, a, b, c], sides / 2))


def test_em_starts_from_the_unambiguous_stretches_or_from_nothing():
    only = {"the": 0, "a": 0, "dog": 1, "go": 2}
    counts = trigram_counts(([only.get(word) for word in row.split()], 1) for row in RAW)
    assert learned(iterations=0).transitions == pytest.approx(witten_bell(counts))
    assert learned(iterations=0, unambiguous_start=False).transitions == pytest.approx(1 / 4)


def em_pass(symbols, transitions, emissions):
    paths, emitted = [], np.zeros((len(emissions), 4, 4, 4))
    for words in (list(map(symbols, row.split())) for row in RAW):

        def weight(path, words=words):
            tags = [EDGE, EDGE, *path, EDGE]
            return transitions[tags[:-2], tags[1:-1], tags[2:]].prod() * emissions[words, path].prod()

        for path, probability in posterior(3, len(words), weight):
            paths.append((path, probability))
            np.add.at(emitted, (words, [EDGE, *path[:-1]], path, [*path[1:], EDGE]), probability)
    by_tag = emitted.sum(axis=(1, 3))[:, :3] + 1e-9 * (emissions > 0)
    return shares(trigram_counts(paths) + 1e-9), shares(by_tag, axis=0), emitted


@pytest.mark.parametrize(
    ("settings", "frozen", "free"), [({"iterations": 3, "staged": False}, 0, 3), ({"iterations": 3}, 1, 2), ({}, 5, 5)]
)
def test_em_equals_enumeration_and_first_keeps_the_emissions_fixed(settings, frozen, free):
    start, model = learned(iterations=0), learned(**settings)
    transitions, emissions = start.transitions, start.emissions.toarray()
    for _ in range(frozen):
        transitions = em_pass(start.symbols, transitions, emissions)[0]
    for _ in range(free):
        transitions, emissions, _ = em_pass(start.symbols, transitions, emissions)
    assert model.transitions == pytest.approx(transitions, abs=1e-6)
    assert model.emissions.toarray() == pytest.approx(emissions, abs=1e-6)
    assert (model.contexts, model.spans) == (None, False)


def test_the_contextual_kind_keeps_the_expected_counts_of_words_in_context():
    start = learned(iterations=0)
    expected = em_pass(start.symbols, start.transitions, start.emissions.toarray())[2]
    found = learned("contextual-hmm", iterations=1).contexts.counts.toarray()
    assert found.reshape(expected.shape) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("least", "allowed"), [(None, [1, 1, 0]), (0, [1, 1, 1]), (0.5, [1, 0, 0])])
def test_a_dictionarys_rare_tags_are_dropped(least, allowed):
    settings = HmmSettings() if least is None else HmmSettings(least_tag_share=least)
    assert possible_tags(dictionary_of(can="A" * 20 + "BBC"), settings)[1][0].tolist() == allowed


def test_an_unknown_word_may_have_the_tags_of_a_tenth_of_its_like():
    words = {f"w{chr(97 + number)}": tag for number, tag in enumerate("A" * 16 + "BBBC")}
    symbols, allowed = possible_tags(dictionary_of(**words), HmmSettings())
    assert allowed[symbols("new")].tolist() == [1, 1, 0]


@pytest.mark.parametrize(("kind", "word_classes"), [("kupiec", False), ("contextual-hmm", True)])
def test_words_with_the_same_tags_are_pooled_but_for_the_hundred_commonest(kind, word_classes):
    words = [f"w{number:03}" for number in range(105)]
    dictionary = dictionary_of(**dict.fromkeys(words[:-2], "N"), **dict.fromkeys(words[-2:], "NV"))
    model = from_dictionary(kind, dictionary, corpus_of(*words), HmmSettings(iterations=0, word_classes=word_classes))
    symbols = SentenceBatch.of([words], model.symbols).symbols
    assert list(Counter(symbols.tolist()).values()) == [1] * 100 + [3, 2]
    assert (model.emissions.toarray()[symbols] > 0).tolist() == [[True, False]] * 103 + [[True, True]] * 2


def test_plain_em_never_lowers_the_likelihood(tmp_path):
    data = samples.tagged(60)
    dictionary = samples.write_dictionary(tmp_path / "dictionary", data)
    model = trained("hmm", raw=data, dictionary=dictionary, iterations=0, unambiguous_start=False).tagger
    batch, likelihoods = SentenceBatch.of([each.tokens for each in data.sentences], model.symbols), []
    for _ in range(8):
        likelihood, *counts = trigram_learning.expectations(model, False, batch)
        model = trigram_learning.maximised(model, *counts)
        likelihoods.append(likelihood)
    assert np.diff(likelihoods).min() > -1e-6
    assert likelihoods[-1] > likelihoods[0] + 10
