from itertools import pairwise

import numpy as np
import pytest

from lexitag.classic.hmm.adapted import AdaptedTagger
from lexitag.classic.hmm.adapted_learning import adapt, lexicalised_transitions
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.exemplars import by_context, by_suffixes
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.suffixes import square_root_smoothed
from lexitag.classic.hmm.symbols import guessed_tags, with_signatures
from lexitag.classic.hmm.trigram_learning import smoothed_transitions
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.predicting import evaluate
from tests import samples
from tests.classic.hmm.small import corpus_of, labelled, posterior, shares, trained

SOURCE = labelled(*["the/D dog/N walked/V"] * 4, *["dogs/N walk/V"] * 3, "the/D walk/N", "Bill/N I/N The/N Dog/V")
RAW = (
    ["the gene bonded"] * 5 + ["genes bond"] * 4 + ["Dog dog i bill", "the walk"] * 5 + ["Gene 7 odd p53"] + ["p53"] * 4
)
EDGE = 3


def adapted(**settings):
    return adapt(SOURCE, corpus_of(*RAW), HmmSettings(**settings))


@pytest.mark.parametrize("given", [{}, {"context_weight": 0, "cut": 0.2}, {"context_weight": 2, "square_root": True}])
def test_the_first_model_mixes_each_source_of_evidence(given):
    model, settings, corpus = adapted(iterations=0, order=1, **given), HmmSettings(**given), corpus_of(*RAW)
    dictionary, target = Dictionary.from_labels(SOURCE), corpus.word_counts()
    known, unknown = with_signatures(dictionary)
    common = [word for word, count in target.items() if count >= 5]
    plain = adapted(iterations=0, order=1, context_weight=0)
    found = by_context(common, corpus, dictionary, lambda word: plain.symbols.hints[plain.symbols(word)])
    in_context = dict(zip(common, found, strict=True))
    words = model.symbols.names[: -len(unknown)]
    assert set(words) == {*dictionary.words, *common, "Gene", "Bonded", "Walk"}

    def tags_of(word):
        if word in ("The", "Gene", "Bonded", "Walk", "Bill"):  # the new domain mostly writes these without a capital
            return tags_of(word.lower())
        guess = guessed_tags([word], known, unknown)[0]
        if word in ("the", "gene", "bonded", "dog", "bill", "walk"):
            guess = 0.3 * guess + 0.7 * by_suffixes([word], target, dictionary, settings)[0]
        if word in common and settings.context_weight:
            guess = shares((guess + 0.005) * (in_context[word] + 0.005) ** settings.context_weight)
        return dictionary.counts[dictionary.words.index(word)] + 2 * guess if word in dictionary.words else guess

    rows = shares([*map(tags_of, words), *unknown])
    rows = shares(rows * (rows >= settings.cut))
    rows = square_root_smoothed(rows) if settings.square_root else rows
    joint, pairs = 0.5 * rows, np.zeros((4, 4))
    for word, count in target.items():
        joint[model.symbols(word)] += count * rows[model.symbols(word)]
    assert model.emissions.toarray() == pytest.approx(shares(joint, axis=0))
    assert model.symbols.hints[words.index("gene")] == tags_of("gene").argmax()
    for labels in SOURCE.labels:
        for pair in pairwise([EDGE, *map("DNV".index, labels), EDGE]):
            pairs[pair] += 1
    links = 0.9 * shares(pairs) + 0.1 * shares(pairs.sum(axis=0))
    shift = shares(joint.sum(axis=0)) / shares(pairs.sum(axis=0)[:3])
    assert model.transitions == pytest.approx(shares(links * [*shift, 1]))
    assert not model.spans


def test_the_papers_model_takes_a_words_tags_from_its_neighbours_alone():
    """The source has "walk" as a noun too, and "the" so often that it keeps its tag."""
    source = labelled(*["the/D dog/N"] * 100, *["cats/N jump/V", "hop/V"] * 3, "walk/N")
    settings = HmmSettings(order=1, blend=False, context_weight=0, iterations=0)
    model = adapt(source, corpus := corpus_of(*["the walk"] * 5), settings)
    dictionary = Dictionary.from_labels(source)
    neighbours = by_suffixes(["walk"], corpus.word_counts(), dictionary, settings)[0]
    assert neighbours == pytest.approx([0.25, 0.25, 0.5])
    walk, the, hop = (model.emissions.toarray()[model.symbols(word)] for word in ("walk", "the", "hop"))
    assert walk[0] / the[0] == pytest.approx(0.25)
    assert walk[2] > hop[2] > 0
    assert model.transitions[0] == pytest.approx(0.9 * np.eye(4)[1] + 0.1 * shares([100, 104, 6, 107]))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("given", "passes", "new"), [({}, 1, 0.5), ({"iterations": 2, "damping": 0.1}, 2, 0.1)])
def test_damped_em_equals_enumeration(order, given, passes, new):
    start, model = adapted(iterations=0, order=order), adapted(order=order, **given)
    transitions, emissions = start.transitions, start.emissions.toarray()

    def steps(path):
        return tuple([*[EDGE] * order, *path, EDGE][first:][: len(path) + 1] for first in range(order + 1))

    for _ in range(passes):
        links, emitted = np.zeros_like(transitions), np.zeros_like(emissions)
        for words in (list(map(start.symbols, row.split())) for row in RAW):

            def weight(path, words=words, transitions=transitions, emissions=emissions):
                return transitions[steps(path)].prod() * emissions[words, path].prod()

            for path, probability in posterior(3, len(words), weight):
                np.add.at(links, steps(path), probability)
                np.add.at(emitted, (words, path), probability)
        transitions = new * shares(links + 1e-9) + (1 - new) * transitions
        emissions = new * shares(emitted, axis=0) + (1 - new) * emissions
    assert model.transitions == pytest.approx(transitions, abs=1e-7)
    assert model.emissions.toarray() == pytest.approx(emissions, abs=1e-7)
    assert model.emissions.nnz == start.emissions.nnz


@pytest.mark.parametrize("rows", [["a/A m/M x/P", "b/B m/M x/Q"] * 4, ["of/I x/P", "that/I x/Q"] * 10])
def test_the_second_order_model_sees_the_tag_before_last_and_a_common_word_before(rows):
    data = labelled(*rows)
    first, second = (trained("adapted-hmm", data, data, order=order) for order in (1, 2))
    assert evaluate(first, data).accuracy < 0.9
    assert second.labels == first.labels
    for tagger in (second.tagger, AdaptedTagger.from_state_dict(second.tagger.to_state_dict())):
        assert tagger.predict(data.sentences) == data.labels


def test_transitions_between_states_of_words_back_off_to_those_between_their_tags():
    counts = np.random.default_rng(0).poisson(1, (3, 3, 3)).astype(float)
    by_tag = smoothed_transitions(counts)
    found = lexicalised_transitions(np.pad(counts, (0, 1)), np.array([0, 1, 2, 1]))  # state 3, of tag 1, was never seen
    assert found.sum(axis=-1) == pytest.approx(1)
    assert found[:3, 3] @ np.eye(3)[[0, 1, 2, 1]] == pytest.approx(by_tag[:, 1])
    assert found[3] == pytest.approx(found[1])


def test_without_a_cut_a_second_order_model_keeps_few_tags_and_states(monkeypatch):
    monkeypatch.setattr("lexitag.limits.TRIGRAM_TAGS", 15)
    data = labelled(*[" ".join(f"w{number}/T{number}" for number in range(12))] * 10)
    tagger = trained("adapted-hmm", data, data, cut=0).tagger
    assert (len(tagger.tags), np.diff(tagger.emissions.indptr).max()) == (15, 8)


@pytest.mark.parametrize("context_weight", [0, 1])
def test_adaptation_tells_new_verbs_from_new_nouns_by_their_relatives(context_weight):
    def domain(verbs, nouns):
        rows = [[(verb + ending, tag)] for verb in verbs for ending, tag in (("", "VB"), ("ed", "VBD"), ("ing", "VBG"))]
        rows += [[(noun + ending, tag)] for noun in nouns for ending, tag in (("", "NN"), ("s", "NNS"))]
        return Dataset([Sentence(*zip(*row, strict=True)) for row in rows * 6], Scheme.PLAIN)

    words = [word + "k" for word in samples.vocabulary()["THING"]]
    source, target = domain(words[:15], words[15:30]), domain(words[30:45], words[45:])
    assert evaluate(trained("hmm", source), target).accuracy < 0.9
    assert evaluate(trained("adapted-hmm", source, target, context_weight=context_weight), target).accuracy > 0.97
