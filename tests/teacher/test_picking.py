from dataclasses import replace

from lexitag.data.raw_sample import RawDocument, is_reserved, text_hash
from lexitag.data.splits import no_labels
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.teacher.picking import Teachable, most_instructive_first
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.plan import Plan
from lexitag.training.settings import Training
from tests import samples

NO_LABELS = Plan(Training(), no_labels())


def teachable(texts, dev=()):
    plan = replace(NO_LABELS, dev=Dataset([Sentence(each.split()) for each in dev], Scheme.IOB2))
    return Teachable(plan, []).among({text_hash(each): RawDocument("", each) for each in texts}, TeacherSettings())


def test_sentences_keep_their_spelling_and_their_place_and_judging_ones_are_left_out():
    found = teachable([text := "The cafe\u0301 “one”. Held out. The cafe\u0301 “one”. The last."], ["Held out ."])
    assert [(each.document, each.lines[0], each.text) for each in found] == [
        (text_hash(text), 0, "The cafe\u0301 “one”."),
        (text_hash(text), 3, "The last."),
    ]
    assert found[0].tokens[:3] == ["The", "cafe\u0301", "“"]


def test_no_judging_or_reserved_text_teaches_however_it_is_split():
    texts = [" ".join(each.tokens).capitalize() for each in samples.sentences(300, novel=1)]
    pairs = [" ".join(texts[n : n + 2]).replace(" .", ".") for n in range(0, 100, 2)]
    expected = {text for text in texts[100:] if not is_reserved(text_hash(text), 0)} - set(texts[:100])
    assert 150 < len(expected) < 195
    assert {each.text for each in teachable(texts, pairs)} == expected


def test_sentences_with_unknown_names_come_first():
    known, new = samples.sentences(100, 1, slice(10)), samples.sentences(100, 2, slice(10, 60))
    plan = Plan(Training(), samples.dataset(300, words=slice(10)))
    first = list(most_instructive_first(known + new, plan, None))[:40]
    assert sum(each in new for each in first) > 35


def test_without_labels_new_names_come_first_and_a_name_that_was_met_counts_no_more():
    texts = ["it rained all day", "we met Ada Okoro", "so did Ada Okoro", "we met Bo today", "it rained all day long"]
    ranked = most_instructive_first([Sentence(text.split()) for text in texts], NO_LABELS, None)
    assert [texts.index(" ".join(each.tokens)) for each in ranked] == [1, 3, 4, 2, 0]
