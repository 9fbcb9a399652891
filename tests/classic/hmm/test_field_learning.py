from collections import Counter

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from lexitag.classic.hmm import field_learning
from lexitag.classic.hmm.corpus import LocalCorpus, SentenceBatch
from lexitag.classic.hmm.field_learning import FieldLearner, fixed_links, learn_fields
from lexitag.classic.hmm.fields import SHAPES, FieldTagger, shape_of
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import evaluate
from tests import samples
from tests.classic.hmm.small import corpus_of, labelled, posterior, shares, trained

RAW = ["a a . b", "b , c .", "a c Rare", "b . , a"]
FORMS = ["a", ".", "b", ",", "c", *SHAPES]
MARKS = np.isin(FORMS, [".", ","])
DATA = labelled("a/X ./X b/Y", "b/Y ,/Y a/X", "a/X b/Y ./Y ,/Y")


def expected_counts(model, rows, labels=None):
    """Of first states, of links and of [form, state]."""
    first, links, emitted = np.zeros_like(model.first), np.zeros_like(model.links), np.zeros_like(model.emissions)
    for number, words in enumerate(rows):
        forms = list(map(model.encode, words))
        squares = model.squares[forms[:-1]]

        def weight(path, forms=forms, squares=squares, number=number):
            fits = labels is None or [model.tags[state % 2] for state in path] == labels[number]
            steps = model.links[squares, path[:-1], path[1:]]
            return fits * model.first[path[0]] * steps.prod() * model.emissions[forms, path].prod()

        for path, probability in posterior(len(first), len(forms), weight):
            first[path[0]] += probability
            np.add.at(links, (squares, path[:-1], path[1:]), probability)
            np.add.at(emitted, (forms, path), probability)
    return first, links, emitted


def one_pass(**settings):
    """The start, its expected counts, and the model after one pass."""
    settings = {"start": "random", "transitions": "diagonal"} | settings
    start, after = (
        learn_fields(None, corpus_of(*RAW), HmmSettings(states=2, iterations=passes, **settings), 0)
        for passes in (0, 1)
    )
    assert start.forms == FORMS
    return start, expected_counts(start, map(str.split, RAW)), after


def test_the_papers_fixed_transitions():
    diagonal = fixed_links(2, HmmSettings(boundary="none", stay=0.6))
    assert diagonal == pytest.approx(np.array([[0.8, 0.2], [0.2, 0.8]]))
    rows = [[0.76, 0.05, 0.19, 0], [0.05, 0.76, 0, 0.19], [0.75, 0.25, 0, 0], [0.25, 0.75, 0, 0]]
    assert fixed_links(2, HmmSettings()) == pytest.approx(np.array(rows))


@pytest.mark.parametrize("boundary", ["given", "learned"])
def test_final_states_share_the_boundary_tokens(boundary):
    start, (_, _, emitted), after = one_pass(boundary=boundary, smoothing=0.3)
    final = shares((emitted[:, 2:].sum(axis=1) + 1e-3) * (MARKS if boundary == "given" else 1))
    assert after.emissions == pytest.approx(np.c_[shares(emitted[:, :2] + 0.3, axis=0), final, final])
    assert after.first.tolist() == [0.5, 0.5, 0, 0]
    assert after.links == pytest.approx(start.links)
    assert 1 < start.emissions[:, 0].max() / start.emissions[:, 0].min() < 1.1


def test_learned_transitions_keep_the_boundary_models_zeros():
    start, (first, links, _), after = one_pass(transitions="learned")
    assert after.first == pytest.approx(shares(first + 0.02 * (start.first > 0)))
    assert after.links == pytest.approx(shares(links + 0.02 * (start.links > 0)))


def test_segments_change_field_only_after_a_boundary_token():
    start, (first, links, _), after = one_pass(transitions="segments")
    assert start.squares.tolist() == MARKS.tolist()
    assert start.links.tolist() == [[[1, 0], [0, 1]], [[0.5, 0.5], [0.5, 0.5]]]
    prior = shares(first + links[1].sum(axis=0) + 0.02)
    assert np.vstack([after.first, *after.links]) == pytest.approx(np.array([prior, [1, 0], [0, 1], prior, prior]))


@pytest.mark.parametrize("common", ["given", "learned"])
def test_common_words_take_their_share_of_each_count(common):
    start, (_, _, emitted), after = one_pass(boundary="none", common=common, common_words=["A", "c"], common_share=0.3)
    before = shares(np.isin(FORMS, ["a", "c"]) | (common == "learned"))
    shared = emitted * 0.3 * before[:, None] / start.emissions
    now = before if common == "given" else shares(shared.sum(axis=1))
    assert after.emissions == pytest.approx(0.7 * shares(emitted - shared + 0.05, axis=0) + 0.3 * now[:, None])


def test_by_default_the_ten_commonest_words_are_common():
    words = Counter(dict(zip("abcdefghijkl", range(20, 8, -1), strict=True)))
    start = FieldLearner(["X"], words, HmmSettings(common="given")).start(np.random.default_rng(0))
    assert start.common.tolist() == [0.1] * 10 + [0] * 6
    assert len(start.tagger.first) == 1  # no boundary token occurs, so there are no final states


def test_labelled_records_count_in_full_and_raw_ones_by_their_weight():
    start, after = (
        learn_fields(DATA, corpus_of(*RAW), HmmSettings(boundary="none", iterations=passes, raw_weight=0.4), 0)
        for passes in (0, 1)
    )
    known = expected_counts(start, [each.tokens for each in DATA.sentences], DATA.labels)
    for model, weight in ((start, 0), (after, 0.4)):
        raw = expected_counts(start, map(str.split, RAW))
        first, links, emitted = (one + weight * other for one, other in zip(known, raw, strict=True))
        assert model.first == pytest.approx(shares(first + 0.02))
        assert model.links == pytest.approx(shares(links + 0.02))
        assert model.emissions == pytest.approx(shares(emitted + 0.05, axis=0))


def test_labels_leave_the_final_states_to_be_learned():
    rows = [each.tokens for each in DATA.sentences]
    learner = FieldLearner(["X", "Y"], corpus_of(*map(" ".join, rows)).word_counts(), HmmSettings(), DATA)
    estimate = learner.start(np.random.default_rng(0))
    for _ in range(5):
        first, links, emitted = expected_counts(estimate.tagger, rows, DATA.labels)
        estimate = learner.maximised(estimate, np.r_[first, links.ravel(), np.zeros(4)], emitted)
    model = learn_fields(DATA, None, HmmSettings(), 0)
    assert model.links == pytest.approx(shares(links + 0.02 * (learner.blank.links > 0)))


def test_each_state_starts_from_the_words_in_its_part_of_the_records():
    rows = ["a a b b c c", "a b c", "b", "a c"] * 50
    model = learn_fields(None, corpus_of(*rows), HmmSettings(states=3, iterations=0), 0)
    found = model.emissions[list(map(model.encode, "abc"))]
    assert found == pytest.approx(np.eye(3), abs=0.02)


def test_the_seed_hardly_matters_to_a_start_from_positions():
    rows = [each.tokens for each in samples.records(60).sentences]
    models = (learn_fields(None, LocalCorpus(lambda: rows), HmmSettings(states=3), seed) for seed in range(4))
    first, *others = (model.decode(rows)[0] for model in models)
    assert all((other == first).mean() > 0.99 for other in others)


def test_verbatim_words_keep_their_case_and_digits_and_unknown_ones_are_alike():
    model = learn_fields(labelled("P12/X p12/Y p34/Y"), None, HmmSettings(verbatim=True), 0)
    model = FieldTagger.from_state_dict(model.to_state_dict())
    assert [model.forms[model.encode(word)] for word in ("P12", "p12", "p34")] == ["P12", "p12", "p34"]
    assert model.encode("P34") == model.encode("new") == model.forms.index(SHAPES[0])


def test_the_likeliest_restart_is_kept():
    def likelihood(restarts):
        model = learn_fields(None, corpus_of(*RAW), HmmSettings(states=2, restarts=restarts, start="random"), 0)
        return model.trellis(SentenceBatch.of([row.split() for row in RAW], model.encode)).posteriors().log_likelihood

    assert likelihood(20) > likelihood(1)


def test_a_tokens_field_is_the_likeliest_over_both_its_states():
    model = FieldTagger.from_state_dict(one_pass()[2].to_state_dict())
    words = ["a", ".", "c", "Rare"]
    by_state = expected_counts(model, [words])[2][list(map(model.encode, words))]
    by_field = by_state[:, :2] + by_state[:, 2:]
    places, confidences = model.decode([words])
    assert (places.tolist(), confidences) == (by_field.argmax(axis=1).tolist(), pytest.approx(by_field.max(axis=1)))


def test_rare_words_go_by_their_shape_and_digits_are_alike():
    assert [shape_of(word)[1:] for word in ("a1", "USA", "Ann", "aNN", ".")] == ["0", "A", "Aa", "a", "a"]
    model = learn_fields(labelled("P12/X p34/X once/X"), None, HmmSettings(), 0)
    assert [model.forms[model.encode(word)] for word in ("p99", "p9", "once")] == ["p00", "\t0", "\ta"]


def test_typical_words_are_frequent_in_one_field_alone():
    rows = ["the/X the/Y"] * 9 + ["ann/X sky/Y"] * 5 + ["bo/X sea/Y"] * 2
    rows += [f"Rare{letter}/X rarer{letter}/Y" for letter in "abcdefgh"]
    model = learn_fields(labelled(*rows), None, HmmSettings(), 0)
    assert model.typical_words(2) == [["ann", "bo"], ["sky", "sea"]]
    assert sorted(model.typical_words(99)[0]) == ["ann", "bo", "sea", "sky", "the"]


def test_further_states_get_numbers_and_too_few_or_many_are_refused(monkeypatch):
    monkeypatch.setattr("lexitag.limits.FIELDS", 2)
    model = learn_fields(DATA, None, HmmSettings(states=4), 0)
    assert (model.tags, model.spans) == (["X", "Y", "field3", "field4"], False)
    assert learn_fields(labelled("a/B-X b/O", scheme=Scheme.IOB2), None, HmmSettings(), 0).spans
    with pytest.raises(LexitagError, match="more than the 1 states"):
        learn_fields(DATA, None, HmmSettings(states=1), 0)
    with pytest.raises(LexitagError, match="limit is 2"):
        learn_fields(labelled("a/X b/Y c/Z"), None, HmmSettings(), 0)


def test_an_em_iteration_equals_hmmlearns():
    lines = [each.tokens for each in samples.records(20).sentences]
    settings = HmmSettings(transitions="learned", boundary="none", smoothing=0)
    learner = field_learning.FieldLearner(list("abcd"), LocalCorpus(lambda: lines).word_counts(), settings)
    start, batch = learner.start(np.random.default_rng(0)), SentenceBatch.of(lines, learner.blank.encode)
    likelihood, *counts = field_learning.expectations([start.tagger], batch)[0]
    ours = learner.maximised(start, *counts).tagger
    peer = CategoricalHMM(4, n_features=len(start.own), n_iter=1, init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start.tagger.first, start.tagger.links[0], start.own.T
    peer.fit(batch.symbols[:, None], np.diff(batch.bounds))
    assert likelihood == pytest.approx(peer.monitor_.history[0])
    for mine, theirs in (
        (ours.first, peer.startprob_),
        (ours.links[0], peer.transmat_),
        (ours.emissions.T, peer.emissionprob_),
    ):
        assert mine == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"boundary": "learned"},
        {"transitions": "segments"},
        {"transitions": "diagonal", "start": "random", "restarts": 5},
        {"verbatim": True},
        {"common": "learned"},
        {"common": "given", "common_words": ["."]},
    ],
)
def test_fields_recover_planted_states_with_proper_distributions(variant):
    data = samples.records(150)
    model = trained("fields", raw=data, states=3, **variant)
    assert evaluate(model, data).accuracy > 0.9
    assert model.tagger.links.sum(axis=-1) == pytest.approx(1)
    assert model.tagger.emissions.sum(axis=0) == pytest.approx(1)


def test_raw_records_teach_words_that_the_labelled_ones_lack():
    few, test = samples.records(1), samples.records(50, 1)
    helped = trained("fields", few, samples.records(200, 2))
    assert not helped.tagger.unnamed
    assert evaluate(helped, test).accuracy > max(evaluate(trained("fields", few), test).accuracy, 0.95)


def test_a_long_record_does_not_underflow():
    data = samples.records(700)
    long = Sentence(
        *([item for each in data.sentences for item in getattr(each, name)] for name in ("tokens", "labels"))
    )
    whole = Dataset([long], Scheme.PLAIN)
    assert len(long) > 10_000
    assert evaluate(trained("fields", raw=whole, states=3, restarts=2), whole).accuracy > 0.9
