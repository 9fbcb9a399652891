import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import lexitag
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.scores import score
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.columns import BAGS, Columns
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template
from tests import samples

COLUMNS = Columns(samples.lexicon(), lists={"listed": [("in", "")]}, patterns={"short": "...", "two": "... ...."})


def with_column(data):
    return replace(data, sentences=[replace(s, columns=[[word[0] for word in s.tokens]]) for s in data.sentences])


@pytest.mark.parametrize("seed", range(12))
def test_cached_sums_equal_the_sum_over_a_table_of_attributes(seed):
    lot, names = random.Random(seed), [*COLUMNS.names, "1", *["class", "first", "listed", "lower"] * 5]
    single = [f"%x[{lot.randint(-3, 3)},{name}]" for name in lot.sample(names, seed + 1)]
    joinable = [name for name in names if name not in BAGS]
    joined = ["/".join(f"%x[{lot.randint(-1, 1)},{name}]" for name in lot.sample(joinable, 2)) for _ in range(seed)]
    pool = Pool(COLUMNS, list(map(Template.parse, dict.fromkeys(single + joined))))
    trained = train_tagger("crf", with_column(samples.dataset(60)), pool, CrfSettings(epochs=2))
    tagger, text = CrfTagger.from_state_dict(trained.to_state_dict()), with_column(samples.dataset(30, 1, novel=0.3))
    table, crf = replace(trained.encoder, columns=COLUMNS).encode(text.sentences), trained.crf
    expected = crf.weights[crf.rows[table.attributes(trained.slots)]].sum(axis=1) * np.float32(crf.scale)
    batch = tagger.scorer(text.sentences)
    assert batch.scores == pytest.approx(expected, abs=1e-5)
    assert batch.path.tolist() == crf.decode(table, trained.slots)[table.token_rows()].tolist()


def test_a_sentences_lead_is_the_gap_between_its_two_best_paths():
    data = samples.dataset(60, novel=0.3)
    tagger = train_tagger("crf", data, Pool.of(data), CrfSettings(epochs=1))
    sentences = [Sentence(each.tokens[:length]) for each, length in zip(data.sentences, [1, 2, 3, 4] * 3, strict=False)]
    batch, links, count = tagger.scorer(sentences), tagger.crf.transitions.astype(float), len(tagger.tags)
    for lead, scores in zip(batch.leads, np.split(batch.scores, batch.bounds[1:-1]), strict=True):
        paths = np.array(list(product(range(count), repeat=len(scores))))
        totals = scores[np.arange(len(scores)), paths].sum(axis=1) + links[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        second, best = np.sort(totals + links[count, paths[:, 0]] + links[count + 1, paths[:, -1]])[-2:]
        assert lead == pytest.approx(best - second, abs=1e-4)


def test_the_network_is_skipped_only_where_the_crf_is_sure_and_that_hardly_changes_a_label():
    train, dev, text = (samples.sentences(count, seed, novel=0.5) for seed, count in enumerate((150, 600, 400)))
    for each in (*dev[::20], *text[::20]):
        each.tokens = each.tokens[1:] + each.tokens[:1]  # the CRF and the network will differ on some of these
    settings = {"network.weight": 2, "context.weight": 0, "search.prune": False, "features.surroundings": False}
    model, always = (
        lexitag.train([train], dev=[dev], settings=settings | {"network.always": each}) for each in (False, True)
    )
    tagger, expected = model.tagger, always.predict(text)
    assert 0 < tagger.network_share(text) < 0.8 < always.tagger.network_share(text)
    sure, labels = tagger.scorer(text).leads > tagger.sure_lead, model.predict(text)
    linear = replace(tagger, network=None).predict(text)
    assert labels == [own if is_sure else other for is_sure, own, other in zip(sure, linear, expected, strict=True)]
    assert score(expected, labels, model.scheme).f1 > 0.99
    assert CrfTagger.from_state_dict(tagger.to_state_dict()).sure_lead == tagger.sure_lead
    assert lexitag.train([train], dev=[dev[:30]], settings=settings).tagger.network_share(text) == 1
