import numpy as np
import pytest

from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.features.templates import Template


def fitted(texts, rows, columns=None, **options):
    templates, sentences = list(map(Template.parse, texts)), [Sentence(row.split()) for row in rows]
    return Encoder.fit(columns or Columns(), templates, sentences, **options)


def test_values_are_numbered_by_falling_count_and_rare_ones_are_unknown():
    encoder, table = fitted(["%x[0,0]"], ["b a a c", "a b"], min_count=2)
    assert table.by_sentence(table.values[:, 0]) == [[2, 1, 1, 0], [1, 2]]
    assert encoder.encode([Sentence(["new", "b"])]).values.tolist() == [[0], [2]]
    assert fitted(["%x[0,0]"], ["b a a"])[1].values.tolist() == [[2], [1], [1]]


def test_attributes_follow_the_bias_template_after_template():
    encoder, table = fitted(["%x[0,0]", "%x[0,long]"], ["a a a b b lengthy"])
    assert table.attributes(encoder.layout.slots()).tolist() == [[2, 6, 0]] * 3 + [[3, 6, 0]] * 2 + [[4, 7, 0]]
    assert encoder.layout.slots().attribute_count == 8
    assert table.attributes(encoder.layout.slots([1]))[-2:].tolist() == [[2, 0], [3, 0]]


def test_the_places_of_a_bag_share_attributes_and_empty_ones_have_none():
    lexicon = Lexicon(list("abc"), [3, 2, 1], np.array([[1, 2, -1], [-1, -1, -1], [1, -1, -1]]))
    encoder, table = fitted(["%x[0,neighbours]", "%x[0,long]"], ["a b c new"], Columns(lexicon))
    b, c, a, none = 2, 3, 4, 1
    assert table.attributes(encoder.layout.slots()).tolist() == [
        [*bag, *[none] * (4 - len(bag)), 6, 0] for bag in ([a, b, c], [b], [c, b], [])
    ]


def test_a_stored_template_must_name_a_column():
    stored = fitted(["%x[0,0]", "%x[0,long]"], ["a"])[0].to_state_dict()
    stored.values["templates"][1] = "%x[0,class]"
    with pytest.raises(ValueError, match="unknown column"):
        Encoder.from_state_dict(stored)
