import pickle
import random
from dataclasses import replace

import pytest

import lexitag
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.evaluation.robustness import robustness
from lexitag.lexicon.lexicon import Lexicon
from lexitag.review.explaining import explain
from lexitag.tagger.letter_case import ODD_CASES, case_pattern, in_pattern, odd_case, word_hashes
from lexitag.training.budgets import megabytes
from lexitag.training.letter_case import train_restorer
from tests import samples

LINEAR = {"network.enabled": False, "features.surroundings": False}


@pytest.fixture(scope="module")
def model():
    return lexitag.train(samples.capitalised(400).sentences, settings=LINEAR)


@pytest.mark.parametrize(
    ("text", "case"),
    [
        ("ada left lagos .", "lower case"),
        ("ADA LEFT LAGOS !", "capitals"),
        ("Ada Okoro Leaves Lagos For Kano", "each word capitalised"),
        ("Ada Okoro Leaves the EU for Good Reasons", "each word capitalised"),
        ("αθηνα και ρωμη", "lower case"),
        ("Ada Okoro and Bo Lee met Cy Wu at an inn", None),
        ("Ada Okoro Lee Smith Jones left Lagos", None),
        ("Ada Okoro", None),
        ("Nigeria : Ada Okoro , Bo Lee ; Cy Wu , Eze", None),
        ("Okoro , Lee , Wu And Their Teams Leave Lagos For Kano Today", "each word capitalised"),
        ("NEW YORK", None),
        ("मोदी दिल्ली पहुँचे", None),
        ("मोदी BJP दिल्ली पहुँचे", None),
        ("1 2 3 4 5", None),
    ],
)
def test_a_sentence_is_in_an_odd_case_only_if_nobody_would_write_it_so(text, case):
    assert odd_case(text.split()) == case


def test_a_pattern_gives_back_any_word_whose_parts_have_one_capital_or_only_capitals():
    lot = random.Random(0)
    for _ in range(300):
        parts = ["".join(lot.choices("abéжσ", k=lot.randint(1, 5))) for _ in range(lot.randint(1, 3))]
        places = [lot.randrange(len(part)) for part in parts]
        ways = [(p, p.upper(), p[:at] + p[at].upper() + p[at + 1 :]) for p, at in zip(parts, places, strict=True)]
        word = "-".join(map(lot.choice, ways))
        assert in_pattern("-".join(parts), case_pattern(word)) == word


def test_a_model_bears_each_odd_case_and_needs_its_restorer_for_that(model):
    test = samples.capitalised(150, 1)
    kept, lost = ({r.kind: r.share for r in robustness(m, test)} for m in (model, replace(model, restorer=None)))
    assert min(kept[case] for case in ODD_CASES) > 0.97
    assert lost["each word capitalised"] < 0.8


def test_entities_keep_the_text_as_it_came_in_a_saved_or_pickled_model(model, tmp_path):
    model.save(tmp_path)
    for each in (lexitag.load(tmp_path), pickle.loads(pickle.dumps(model))):
        found = each.entities("YESTERDAY GIEßEN MET ZORK IN QUUX.".upper())
        assert [(e.start, e.text, e.label) for e in found] == [
            (10, "GIESSEN", "PER"),
            (22, "ZORK", "PER"),
            (30, "QUUX", "LOC"),
        ]


def test_an_explanation_shows_the_features_of_the_restored_word(model):
    explanation = next(explain(model, [Sentence(["WE", "SOLD", "THE", "BOX", "TO", "ZORK", "."])]))
    assert explanation.text == "ZORK"
    assert any(name.endswith("%x[0,shape] = Xx") for name, _ in explanation.features)


def test_the_lexicon_spells_a_name_that_the_labels_lack():
    data = samples.capitalised(300)
    lexicon = Lexicon(["McAdoo", "mcadoo"], [5, 2])
    restorer = train_restorer(data, lexicon, 2, 0)
    sentences = [Sentence(["we", "sold", "the", "box", "to", "mcadoo", "."]), Sentence(["", "Usual", "words", "stay"])]
    assert [each.tokens for each in restorer.restored(sentences, lexicon)] == [
        ["We", "sold", "the", "box", "to", "McAdoo", "."],
        sentences[1].tokens,
    ]


def test_a_case_that_the_training_text_often_has_is_left_alone():
    mixed = samples.capitalised(300)
    mixed.sentences += samples.sentences(100, 5)
    assert train_restorer(mixed, None, 2, 0).cases == ("capitals", "each word capitalised")
    assert train_restorer(samples.dataset(300), None, 2, 0) is None


def test_the_setting_and_a_tight_budget_leave_the_restorer_out(model):
    sentences = samples.capitalised(400).sentences
    bare = lexitag.train(sentences, settings=LINEAR | {"features.restore_case": False})
    assert bare.restorer is None and megabytes(bare) < megabytes(model)
    small = lexitag.train(sentences, settings=LINEAR | {"search.max_size_mb": megabytes(bare)})
    assert megabytes(small) <= megabytes(bare)


@pytest.mark.parametrize("change", [str, str.lower, str.upper])
def test_a_paragraph_in_one_case_is_split_as_the_usual_one(change):
    tokeniser = Tokeniser.learn([], TokeniserSettings(abbreviations=["Corp."]))
    found = tokeniser.split(change("Dr. Ada left Acme Corp. today. She called the BBC. It rained."))
    expected = ["Dr. Ada left Acme Corp. today .", "She called the BBC .", "It rained ."]
    assert list(map(" ".join, found)) == list(map(change, expected))


def first_capital_only(sentence, document=0):
    first, *rest = sentence.tokens
    return Sentence([first, *map(str.lower, rest)], document=document)


def test_a_known_name_gives_away_text_that_kept_only_its_first_capitals(model, tmp_path):
    model.save(tmp_path)
    restorer = lexitag.load(tmp_path).restorer
    known = next(
        each
        for each in samples.capitalised(400).sentences
        if restorer.restored([bare := first_capital_only(each)], None) != [bare]
    )
    assert restorer.restored([first_capital_only(known)], None)[0].tokens == known.tokens
    unknown = Sentence(["We", "sold", "the", "box", "to", "zork", "."])

    def name_after(*before):
        return restorer.restored([*before, unknown], None)[-1].tokens[5]

    assert name_after(first_capital_only(known)) == "Zork"
    assert name_after() == "zork"
    assert name_after(first_capital_only(known, document=1)) == "zork"
    assert name_after(known, first_capital_only(known)) == "zork"


def test_only_a_repeated_word_that_is_never_in_lower_case_is_kept_as_a_name():
    data = samples.capitalised(300)
    for word in ("Once", "Twice", "Twice", "Both", "Both", "both", "Listed", "Listed"):
        data.sentences.append(Sentence(["We", "saw", word, "at", "Zork"], ["O"] * 5))
    names = train_restorer(data, Lexicon(["listed", "Listed"], [9, 5]), 2, 0).names
    assert [each in names for each in word_hashes(["once", "twice", "both", "listed"])] == [False, True, False, False]
