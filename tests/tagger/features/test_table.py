from collections import Counter

import numpy as np
import pytest

from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.review.suitability import mismatches
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.showing import shown_columns
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.features.templates import Template
from tests import samples


def test_two_tokens_share_an_attribute_just_when_their_strings_agree():
    sentences = samples.sentences(40)
    templates = list(
        map(Template.parse, ["%x[-2,0]", "%x[1,suffix2]", "%x[-1,prefix1]/%x[1,0]", "%x[0,last]/%x[0,long]"])
    )
    encoder, table = Encoder.fit(Columns(), templates, sentences)
    columns = {
        "0": str,
        "suffix2": lambda word: word[-2:] if len(word) > 1 else "",
        "prefix1": lambda word: word[0],
        "long": lambda word: len(word) > 5,
    }

    def value(tokens, place, column):
        if not 0 <= place < len(tokens):
            return None
        return place == len(tokens) - 1 if column == "last" else columns[column](tokens[place])

    for template, numbers in zip(templates, table.attributes(encoder.layout.slots()).T.tolist(), strict=False):
        strings = [
            tuple(value(each.tokens, place + row, column) for row, column in template.cells)
            for each in sentences
            for place in range(len(each))
        ]
        assert len(set(strings)) == len(set(numbers)) == len(set(zip(strings, numbers, strict=True)))


@pytest.mark.parametrize(
    ("word", "column", "value"),
    [
        ("१९४७", "four_digits", "1"),
        ("12", "four_digits", "0"),
        ("৫%", "digit_percent", "1"),
        ("a-b", "digit_hyphen", "0"),
        ("Covid-19", "shape", "Xx-dd"),
        ("A1234567bc12", "shape", "Xdddddxdd"),
        ("ab", "prefix3", "ND"),
        ("HAUS", "similar1", "Tür"),
        ("Haustür", "stem", "Haus"),
        ("Haustür", "head_cluster2", "1"),
        ("Haustür", "cluster2", "ND"),
    ],
)
def test_columns(word, column, value):
    lexicon = Lexicon(["Haus", "Tür"], [5, 3], np.array([[1, -1, -1], [0, -1, -1]]), clusters={"cluster2": [0, 1]})
    assert shown_columns(Columns(lexicon), [Template.parse(f"%x[0,{column}]")], [Sentence([word])]) == {column: [value]}


def test_raw_text_that_does_not_suit_the_labels_is_warned_of():
    data = samples.dataset(50)
    counts = Counter(token for each in data.sentences for token in each.tokens)
    assert mismatches(Lexicon(list(counts), list(counts.values())), data) == []
    warnings = " ".join(mismatches(Lexicon(["यह", "है"], [9, 8]), data))
    assert all(part in warnings for part in ("only 0%", "Devanagari", "Punctuation"))


def test_a_lone_sentence_gets_the_attributes_that_it_has_in_a_batch():
    templates = list(map(Template.parse, ["%x[0,0]", "%x[0,ngrams]", "%x[-1,0]/%x[0,0]", "%x[1,suffix2]/%x[0,last]"]))
    encoder, _ = Encoder.fit(Columns(), templates, samples.sentences(200))
    sentences, slots = samples.sentences(40, 1, novel=0.3), encoder.layout.slots()
    alone = np.vstack([encoder.encode([each]).attributes(slots) for each in sentences])
    assert np.array_equal(alone, encoder.encode(sentences).attributes(slots))
