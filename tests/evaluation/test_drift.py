from collections import Counter
from itertools import chain

import numpy as np
import pytest

import lexitag
from lexitag.evaluation.drift import drift, profiled_on_corpus
from lexitag.lexicon.lexicon import Lexicon
from tests import samples


def test_text_like_the_training_data_does_not_drift_and_other_text_does(tmp_path):
    train, dev, like = (samples.sentences(600, seed, novel=0.3) for seed in range(3))
    lexitag.train(train, dev=dev, settings={"network.enabled": False}).save(tmp_path)
    model = lexitag.load(tmp_path, min_confidence=1)
    same = drift(model, [" ".join(each.tokens) for each in like])
    assert same.found == pytest.approx(same.expected, rel=0.2)
    entities = sum(label[0] == "B" for each in train for label in each.labels)
    assert same.expected.entities_per_thousand_tokens == round(1000 * entities / sum(map(len, train)), 2)
    other = drift(model, ["THE quixotic zeppelin was", "Late"])
    assert (other.documents, other.tokens, other.found.unknown_words) == (2, 5, 0.4)
    assert drift(model, [" "]) is None


def test_against_a_corpus_only_a_marked_difference_beyond_chance_is_drift(model, tmp_path):
    def texts(count, seed, novel):
        return [" ".join(each.tokens) for each in samples.sentences(count, seed, novel=novel)]

    corpus = [text.split() for text in texts(3000, 1, 0.1)]
    words, counts = zip(*Counter(chain(*corpus)).most_common(), strict=True)
    profiled_on_corpus(lexitag.load(model), corpus, Lexicon(list(words), np.array(counts))).save(tmp_path)
    profiled = lexitag.load(tmp_path)
    assert all(drift(profiled, texts(150, seed, 0.1)).drifted == [] for seed in range(2, 30))
    assert "unknown_words" in drift(profiled, texts(300, 2, 0.6)).drifted
    assert drift(profiled, texts(50, 2, 0.6)).drifted is None
    assert drift(lexitag.load(model), texts(300, 2, 1.0))[-2:] == ("labels", None)
