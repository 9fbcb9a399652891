import random
from dataclasses import replace

import numpy as np
import pytest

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
