import random
from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

import lexitag
from lexitag.data.text.sentence import Sentence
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
    with_corpus(lexitag.load(model), corpus).save(tmp_path)
    profiled = lexitag.load(tmp_path)
    assert all(drift(profiled, texts(150, seed, 0.1)).drifted == [] for seed in range(2, 30))
    assert "unknown_words" in drift(profiled, texts(300, 2, 0.6)).drifted
    assert drift(profiled, texts(50, 2, 0.6)).drifted is None
    assert drift(lexitag.load(model), texts(300, 2, 1.0))[-2:] == ("labels", None)


def with_corpus(model, corpus):
    words, counts = zip(*Counter(chain(*corpus)).most_common(), strict=True)
    return profiled_on_corpus(model, corpus, Lexicon(list(words), np.array(counts)))


def test_new_text_does_not_drift_from_a_corpus_whose_names_the_model_has_learned():
    def names(seed, count):
        """Its first letter tells four times in five whether a word is a name, and each word comes five times."""
        lot = random.Random(seed)
        words = ["".join(lot.choices(samples.SYLLABLES, k=4)) for _ in range(count)]
        labels = ["B-PER" if (word < "n") == (lot.random() < 0.8) else "O" for word in words]
        pairs = zip(words, labels, strict=True)
        return [Sentence(["at", word, last], ["O", label, "O"]) for word, label in pairs for last in "abcde"]

    train, new = names(0, 300), [" ".join(each.tokens) for each in names(2, 400)]
    settings = {"network.enabled": False, "features.surroundings": False}
    trained = lexitag.train(train, dev=names(1, 200), settings=settings)
    corpus = [each.tokens for each in train]
    assert "mean_confidence" in drift(with_corpus(replace(trained, profile=None), corpus), new).drifted
    assert "mean_confidence" not in drift(with_corpus(trained, corpus), new).drifted


def test_a_small_change_in_a_share_near_its_end_is_no_drift(model):
    corpus, later = ([each.tokens for each in samples.sentences(6000, 1, novel=novel)] for novel in (0.02, 0.08))
    measured = drift(with_corpus(lexitag.load(model), corpus), list(map(" ".join, later)))
    assert measured.found.unknown_words > 2 * measured.expected.unknown_words
    assert measured.drifted == []


def test_markup_is_left_out_of_the_measures(model):
    assert drift(lexitag.load(model), ["<p>we <b>sold</b> it</p>"], "auto").tokens == 3
