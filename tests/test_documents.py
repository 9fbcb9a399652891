"""Documents stay whole in batches, held-out sets and folds."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.splits import hold_out, joined
from lexitag.data.text.documents import CONTEXT_SENTENCES, batches, documents_of, in_context
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.folds import folds_of
from tests import samples


def marked(sizes):
    data, numbers = samples.dataset(sum(sizes)), np.repeat(np.arange(len(sizes)), sizes).tolist()
    return replace(data, sentences=[replace(s, document=n) for s, n in zip(data.sentences, numbers, strict=True)])


def neighbourhoods(sentences):
    """For each sentence, all that a tagger may let its labels depend on."""
    documents = [[each.tokens for each in group] for _, group in groupby(sentences, lambda each: each.document)]
    reach = CONTEXT_SENTENCES
    return [each[max(0, at - reach) : at + reach + 1] for each in documents for at in range(len(each))]


@given(st.lists(st.integers(1, 130), max_size=5), st.integers(1, 150))
def test_batches_change_no_sentences_context(sizes, size):
    sentences = [Sentence([f"{n}.{at}"], document=n) for n, count in enumerate(sizes) for at in range(count)]
    seen = []

    def predict(batch):
        seen.append(len(batch))
        return neighbourhoods(batch)

    stream = [entry for number, batch in enumerate(batches(sentences, size)) for entry in [(number, batch), (-1, [])]]
    found = list(in_context(stream, predict))
    assert [key for key, _ in found] == [key for key, _ in stream]
    assert [each for _, results in found for each in results] == neighbourhoods(sentences)
    assert max(seen, default=0) <= size + 2 * CONTEXT_SENTENCES


@pytest.mark.parametrize("sizes", [[10] * 40, [300, 5, 20, 30, 12, 9, 40], [1] * 100])
def test_no_document_is_split_by_holding_out_or_by_folds(sizes):
    data = marked(sizes)
    rest, held = hold_out(data, 0.15)
    assert {each.document for each in rest.sentences}.isdisjoint(each.document for each in held.sentences)
    assert len(rest.sentences) + len(held.sentences) == sum(sizes)
    assert 0.1 < len(held.sentences) / sum(sizes) < 0.2
    folds = folds_of(data, 3).tolist()
    assert len(set(zip(folds, (each.document for each in data.sentences), strict=True))) == len(sizes)
    assert set(folds) == {0, 1, 2}


def test_a_file_without_marks_is_held_out_in_runs():
    data = samples.dataset(1000)
    held = {id(each) for each in hold_out(data, 0.15)[1].sentences}
    runs = [len(list(run)) for is_held, run in groupby(id(each) in held for each in data.sentences) if is_held]
    assert 140 < sum(runs) < 160
    assert np.mean(runs) > 5


def test_joined_files_keep_their_documents_apart():
    assert list(map(len, documents_of(joined(marked([2, 3]), marked([4, 1]))))) == [2, 3, 4, 1]
    assert list(map(len, documents_of(joined(marked([2]), marked([4]))))) == [2, 4]


def test_tag_gives_the_same_output_on_any_number_of_cores(cli, model, tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.data.formats.untagged._BATCH_TOKENS", 300)
    monkeypatch.setattr("lexitag.tagger.running_text.BLOCK_CHARACTERS", 2000)
    data = samples.dataset(500, 3, novel=0.5)
    for file in (samples.write(tmp_path / "a.conll", data), samples.write_raw(tmp_path / "a.txt", data)):
        one, three = (cli("tag", model, file, f"--cores={cores}").out for cores in (1, 3))
        assert one == three and one.count("PER") > 300
