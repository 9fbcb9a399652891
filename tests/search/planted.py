"""Candidates with given scores, and data in which it is known which template helps."""

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.search.selection import Candidate, Quality
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template

WORD, BEFORE, AFTER = range(3)


def quality(f1, precision=0, recall=0):
    return Quality(precision=precision, recall=recall, f1=f1)


def candidate(number, templates, *scores, speed=None, megabytes=None, **settings):
    costs = {"speed": speed, "megabytes": megabytes}
    fields = {"number": number, "generation": 1, "templates": list(templates), "settings": settings}
    return Candidate(dev=quality(*scores), **fields, **costs)


def after_a_title(count):
    """Only the word before tells a name from a thing. Every other sentence has a name."""
    pair = Sentence(["mr", "rose", "."], ["O", "B-PER", "O"]), Sentence(["a", "rose", "."], ["O"] * 3)
    return Dataset([pair[number % 2] for number in range(count)], Scheme.IOB2)


def pool_of(data):
    return Pool.of(data).only(map(Template.parse, ["%x[0,0]", "%x[-1,0]", "%x[1,0]"]))
