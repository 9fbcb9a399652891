import random

from lexitag.data.splits import no_labels
from lexitag.tagger.features.pool import Pool
from lexitag.training.cleaning import with_doubts
from tests import samples


def test_planted_mistakes_may_take_their_right_label_and_right_labels_stay_certain():
    data, lot, planted = samples.dataset(600), random.Random(0), set()
    for number, each in enumerate(data.sentences):
        if "B-LOC" in each.labels and lot.random() < 0.15:
            planted.add((number, position := each.labels.index("B-LOC")))
            each.labels[position] = lot.choice(["O", "B-PER"])
    found = with_doubts(data, no_labels(), Pool.of(data), 0).sentences
    doubted = {(number, position) for number, each in enumerate(found) for position in each.possible or {}}
    assert len(doubted & planted) > 0.9 * len(planted) and len(doubted - planted) < 0.1 * len(planted)
    assert all(found[number].allows(position, "B-LOC") for number, position in doubted & planted)
