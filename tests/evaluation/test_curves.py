from lexitag.evaluation.curves import LearningCurves
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template
from tests.tagger.crf.small import labelled

TRAIN = labelled(*["ann/B-X", "cat/O"] * 100)
DEV = labelled(*["bob/B-X", "dog/O"] * 5)


def curves(*templates):
    """The raw text writes names with a capital, and nothing else tells those of dev from other words."""
    pool = Pool.of(TRAIN, Lexicon(["Ann", "Bob", "cat", "dog"], [50] * 4)).only(map(Template.parse, templates))
    return LearningCurves(TRAIN, DEV, pool, "crf", CrfSettings(), 0)


def test_the_lexicon_alone_finds_the_names_at_each_size():
    points = curves("%x[-1,0]", "%x[0,capitalised]").curve()
    assert [(each.share, each.tokens) for each in points] == [(0.1, 20), (0.25, 50), (0.5, 100), (1, 200)]
    assert {(each.spelling.accuracy, each.with_lexicon.accuracy) for each in points} == {(0.5, 1)}


def test_each_family_is_scored_against_spelling_alone():
    gains = curves("%x[-1,0]", "%x[0,capitalised]").gains()
    assert [(each.family, each.scores.f1) for each in gains] == [("counts and parts of words", 1), ("all of them", 1)]
    assert all(each.difference[0] > 0 for each in gains)


def test_without_lexical_templates_there_is_one_curve():
    plain = curves("%x[-1,0]")
    assert (plain.curve([1.0])[0].with_lexicon, plain.gains()) == (None, [])
