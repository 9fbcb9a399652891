from types import SimpleNamespace

import numpy as np
import pytest

from lexitag.data.text.labels import Scheme
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.ensemble import Ballot, EnsembleTagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.protocol import Scored
from tests import samples
from tests.tagger.crf.small import labelled


def voted(weights, *opinions, train="a/B-X b/B-Y"):
    """Each opinion is one member's labels for a sentence. The members' confidences are 0.1, 0.2, and so on."""
    crf, rows = SimpleNamespace(states=States.of(labelled(train))), [opinion.split() for opinion in opinions]
    members = [
        SimpleNamespace(crf=crf, predict_scored=lambda _, row=row, own=number / 10: [Scored(row, [own] * len(row))])
        for number, row in enumerate(rows, 1)
    ]
    ((labels, confidences),) = EnsembleTagger(members, np.array(weights, float)).predict_scored([None])
    return " ".join(labels), confidences


@pytest.mark.parametrize(
    ("weights", "labels"),
    [
        ([[1, 1, 1], [1, 1, 1]], "O O O"),
        ([[1, 0, 0], [0, 0, 0.9]], "B-X O O"),
        ([[0, 1, 0.2], [0, 0.3, 1]], "O O B-Y"),
        ([[0.2, 0, 0], [0, 0.1, 0]], "B-X O B-Y"),
    ],
)
def test_an_entity_wins_if_its_types_weight_is_over_the_others_weight_for_o(weights, labels):
    assert voted(weights, "B-X O O", "O O B-Y")[0] == labels


@pytest.mark.parametrize(("first", "labels"), [(0.4, "O B-Y B-X"), (0.5, "B-X I-X B-X"), (0.6, "B-X I-X B-X")])
def test_of_two_that_overlap_the_greater_lead_wins_and_then_the_earlier(first, labels):
    assert voted([[first, 0, 0], [0, 0.5, 0]], "B-X I-X B-X", "O B-Y O")[0] == labels


def test_a_confidence_is_the_mean_over_those_that_found_the_entity():
    found = voted(np.ones((3, 3)), "B-Y O O O", "O B-X I-X O", "O B-X I-X O")
    assert found == ("O B-X I-X O", pytest.approx([0.1, 0.25, 0.25, 0.1]))


def test_every_token_gets_a_plain_tag_even_without_weight():
    assert voted([[0.3, 0], [0.1, 0.2]], "N V", "V N", train="a/N b/V")[0] == "N N"
    assert voted(np.zeros((2, 2)), "N V", "N V", train="a/N b/V")[0] == "N V"


def test_entities_of_different_sentences_do_not_compete():
    ballot = Ballot.of([[["B-X"], ["B-X"]]], ["X", "O"], Scheme.IOB2)
    assert ballot.winners(np.ones((1, 2))).tolist() == [True, True]


def test_winners_never_overlap():
    random = np.random.default_rng(0)
    ballot = Ballot.of(random.choice(["O", "B-X", "I-X", "I-Y"], (4, 30, 8)).tolist(), ["X", "Y", "O"], Scheme.IOB2)
    won = ballot.places[ballot.winners(random.random((4, 3)) * [1, 1, 0.1])]
    tokens = [(sentence, place) for sentence, start, end in won for place in range(start, end)]
    assert len(tokens) == len(set(tokens)) > 100


def test_the_members_lexicon_is_stored_once():
    data, lexicon = samples.dataset(20), Lexicon(["met", "the"], [5, 3])
    members = [train_tagger("crf", data, Pool.of(data, each), CrfSettings()) for each in (None, lexicon, lexicon)]
    ensemble = EnsembleTagger(members, np.ones((3, 3)))
    stored = ensemble.to_state_dict()
    loaded = EnsembleTagger.from_state_dict(stored)
    assert sum("lexicon." in name for name in stored.arrays) == len(lexicon.to_state_dict().arrays)
    assert loaded.predict_scored(data.sentences) == ensemble.predict_scored(data.sentences)
    assert loaded.lexicon.entry("met")["count"] == 5
