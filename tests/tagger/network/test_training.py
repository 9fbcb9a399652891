import logging
import pickle
import random

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.states import States
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.network.training import default_epochs, train_network
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan
from lexitag.training.settings import Training
from tests import samples


def distant(count, seed):
    """The first word gives the type of the name, five tokens on: too far for any template."""
    lot, found = random.Random(seed), []
    for _ in range(count):
        cue, label = lot.choice([("who", "B-PER"), ("where", "B-LOC")])
        found.append([([cue, *lot.choices("abcd", k=4), "name"], ["O"] * 5 + [label])])
    return found


@pytest.fixture(scope="module")
def summed():
    return lexitag.train(distant(300, 0), dev=distant(40, 1))


def test_the_network_adds_what_no_template_sees(summed):
    linear = lexitag.train(distant(300, 0), dev=distant(40, 1), settings={"network.enabled": False})
    assert linear.tagger.network is None
    assert lexitag.evaluate(linear, distant(100, 2)).f1 < 0.7 < 0.97 < lexitag.evaluate(summed, distant(100, 2)).f1


def test_it_is_stored_whole_and_the_seed_decides_it(summed, tmp_path):
    summed.save(tmp_path / "model")
    text = "who a b c d name\n\nwhere d c b a name"
    for model in (lexitag.load(tmp_path / "model"), pickle.loads(pickle.dumps(summed))):
        assert model.entities(text) == summed.entities(text)
    assert [(each.label, each.confidence > 0.7) for each in summed.entities(text)] == [("PER", True), ("LOC", True)]
    versions = [lexitag.train(distant(300, 0), dev=distant(40, 1), settings={"seed": seed}).version for seed in (0, 1)]
    assert versions[0] == summed.version != versions[1]


def test_explain_names_the_network(cli, summed, tmp_path):
    summed.save(tmp_path / "model")
    assert "the network" in cli("explain", tmp_path / "model", "who a b c d name", "-n", 100).out


def test_a_network_that_adds_nothing_is_not_stored(tmp_path):
    easy = [(["see", "ada"], ["O", "B-PER"])] * 40
    lexitag.train(easy, dev=easy).save(tmp_path / "model")
    assert not list((tmp_path / "model").glob("*network*"))


def test_without_a_dev_set_the_weights_are_fitted_and_every_sentence_trains_the_model():
    data = distant(300, 0) + [[([f"only{n}"], [f"B-T{n}"])] * 2 for n in range(20)]
    model = lexitag.train(data, settings={"network.epochs": 30})
    assert model.tagger.weights.network > 0
    assert len(model.labels) == 22


@pytest.mark.parametrize("dev", [[(["a"], ["B-PER"])], [(["a", "b"], ["O", "O"])] * 30, [(["a"], ["B-NEW"])] * 30])
def test_a_dev_set_that_can_fit_nothing_is_warned_of_and_left_aside(caplog, dev):
    data, quick = distant(30, 0), {"network.enabled": False}
    with caplog.at_level(logging.WARNING, "lexitag"):
        model = lexitag.train(data, dev=dev, settings=quick)
    assert "it is not used to fit" in caplog.text
    assert model.tagger.calibration == lexitag.train(data, settings=quick).tagger.calibration


@pytest.mark.parametrize("keys", [False, True], ids=["convolution", "embeddings"])
def test_the_embeddings_and_the_convolution_each_learn(monkeypatch, keys):
    data = samples.dataset(30)

    def part():
        network = train_network(data, Pool.of(data).columns, States.of(data), 1, 0, lambda done: None)
        return network.embeddings if keys else network.convolution.table

    learned = part()
    monkeypatch.setattr(f"lexitag.tagger.network.training.{'_EMBEDDING_RATE' if keys else '_RATE'}", 0.0)
    assert np.mean(learned != part()) > 0.2


def test_vectors_alone_tell_a_new_name_from_a_new_word():
    words = ["".join(random.Random(seed).choices("abcdefgh", k=6)) for seed in range(400)]
    vectors = np.random.default_rng(0).integers(-20, 20, (400, 8)) + np.outer(
        np.arange(400) % 2 * 2 - 1, [60] + [0] * 7
    )
    lexicon = Lexicon(words, np.ones(400), vectors=vectors.astype(np.int8))
    rows = [Sentence([word], ["B-X" if place % 2 else "O"]) for place, word in enumerate(words)]
    settings = Training.parse({"network": {"weight": 9}, "context": {"weight": 0}})
    model = fit_model(Plan.of(settings, Dataset(rows[:300], Scheme.IOB2)), lexicon)
    assert model.predict(rows[300:]) == [each.labels for each in rows[300:]]


def test_the_number_of_cores_changes_no_weight(monkeypatch):
    data, found = samples.dataset(1500, novel=0.3), []
    for cores in (1, 4):
        monkeypatch.setattr("lexitag.tagger.network.training.cpu_count", lambda cores=cores: cores)
        with threadpool_limits(1):
            network = train_network(data, Pool.of(data).columns, States.of(data), 1, 0, lambda done: None)
        found.append((network.embeddings.tobytes(), *(each.tobytes() for each in network.layers)))
    assert found[0] == found[1]


@pytest.mark.parametrize(("tokens", "epochs"), [(1000, 12), (100_000, 12), (400_000, 8), (10**7, 6)])
def test_a_larger_file_gets_fewer_epochs(tokens, epochs):
    assert default_epochs(tokens) == epochs
