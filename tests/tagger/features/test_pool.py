import pytest

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.settings import FeatureSettings
from lexitag.tagger.features.templates import Template
from tests.tagger.features.checking import column


def pool(tokens=("a",), further=0, lexicon=None, **settings):
    data = Dataset([Sentence(tokens, ["O"] * len(tokens), [tokens] * further)], Scheme.IOB2)
    return Pool.of(data, lexicon, FeatureSettings.parse(settings))


def names(found):
    return {name for template in found.templates for _, name in template.cells}


def test_infrequent_counts_normalised_words_in_the_training_file():
    tokens = ["é"] * 5 + ["e\u0301"] * 5 + ["nine"] * 9 + ["two"] * 2
    assert column("infrequent", ["é nine two new"], pool(tokens).columns) == list("0111")
    assert column("infrequent", ["é nine two new"], pool(tokens, infrequent_below=3).columns) == list("0011")


@pytest.mark.parametrize(("tokens", "given", "expected"), [(999, None, 1), (1000, None, 2), (1000, 1, 1), (5, 7, 7)])
def test_rare_values_are_pruned_from_a_thousand_tokens(tokens, given, expected):
    assert pool(["a"] * tokens, min_count=given).min_count == expected


def test_the_default_pool_grows_with_the_columns_on_offer():
    lexicon = Lexicon(["a"], [1], clusters={"cluster8": [0]})
    assert names(pool(further=2)) - names(pool()) == {"1", "2"}
    assert names(pool(lexicon=lexicon)) - names(pool()) == {
        *("frequency", "capitalised", "stem", "head"),
        *("cluster8", "stem_cluster8", "head_cluster8", "common_cluster8"),
    }
    own = [str(each) for each in pool(patterns={"cluster": "x"}).templates if each not in pool().templates]
    assert own == ["%x[-1,cluster]", "%x[0,cluster]", "%x[1,cluster]"]


def test_the_core_is_what_the_default_file_marks():
    texts = ["%x[0,length]", "%x[0,0]", "%x[-2,2]", "%x[-1,2]", "%x[0,suffix3]", "%x[5,0]"]
    assert pool(further=2).only(map(Template.parse, texts)).core == [1, 3, 4]


@pytest.mark.parametrize(
    ("line", "further", "message"),
    [
        ("U:%x[0,1]", 0, ":2: there is no column 1: the training file has only column 0"),
        ("U:%x[0,0]/%x[0,3]", 2, ":2: there is no column 3: the training file has columns 0 to 2"),
        ("U:%x[0,sufix3]", 0, ":2: there is no column sufix3. .*suffix3.* need a lexicon"),
        ("U:%x[0,neighbours]", 0, ":2: there is no column neighbours"),
        ("U:%x[0,neighbours]/%x[0,0]", 0, ":2: neighbours holds several values"),
        ("U:%x[1,0]\nU:%x[2,0]", 0, "over the limit of 2 templates"),
    ],
)
def test_a_template_that_the_data_cannot_fill_is_refused(tmp_path, monkeypatch, line, further, message):
    monkeypatch.setattr("lexitag.limits.TEMPLATES", 2)
    (tmp_path / "template").write_text(f"U:%x[0,0]\n{line}\n")
    with pytest.raises(LexitagError, match=message):
        pool(further=further, template=tmp_path / "template")


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        ({"shape": "x"}, "a column named shape exists already"),
        ({"Year": "x"}, "lower-case letters"),
        ({"2nd": "x"}, "lower-case letters"),
        ({"year": "("}, "not a regular expression"),
    ],
)
def test_a_bad_column_of_the_users_is_refused(patterns, message):
    with pytest.raises(LexitagError, match=message):
        pool(patterns=patterns)
