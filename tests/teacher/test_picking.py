from lexitag.data.splits import Splits, no_labels
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.teacher.picking import candidate_sentences, document_hash, most_instructive_first, sampled_documents
from lexitag.training.inputs import Inputs
from lexitag.training.settings import Training
from tests import samples

TEXTS = [f"line {number} " + "word " * (number % 7) for number in range(500)]


def test_the_sample_is_the_lowest_hashes_in_whatever_order_the_text_comes():
    ranked, found = sorted(TEXTS, key=document_hash), sampled_documents(TEXTS * 2, 300)
    assert list(found.values()) == ranked[: len(found)] == list(sampled_documents(TEXTS[::-1], 300).values())
    assert len(" ".join(ranked[: len(found) - 1]).split()) < 300 <= len(" ".join(found.values()).split())
    assert ranked[-1] in sampled_documents(TEXTS, 300, {document_hash(ranked[-1])}).values()


def test_sentences_keep_their_spelling_and_their_place_and_excluded_ones_are_left_out():
    found = candidate_sentences(
        {7: "The cafe\u0301 “one”. Held out. The cafe\u0301 “one”. The last."}, Tokeniser(), {"Heldout."}
    )
    assert [(each.document, each.lines[0], each.text) for each in found] == [
        (7, 0, "The cafe\u0301 “one”."),
        (7, 3, "The last."),
    ]
    assert found[0].tokens[:3] == ["The", "cafe\u0301", "“"]


def test_sentences_with_unknown_names_come_first():
    known, new = samples.sentences(100, 1, slice(10)), samples.sentences(100, 2, slice(10, 60))
    inputs = Inputs(Training(), Splits(samples.dataset(300, words=slice(10))))
    first = list(most_instructive_first(known + new, inputs))[:40]
    assert sum(each in new for each in first) > 35


def test_without_labels_new_names_come_first_and_a_name_that_was_met_counts_no_more():
    texts = ["it rained all day", "we met Ada Okoro", "so did Ada Okoro", "we met Bo today", "it rained all day long"]
    ranked = most_instructive_first([Sentence(text.split()) for text in texts], Inputs(Training(), Splits(no_labels())))
    assert [texts.index(" ".join(each.tokens)) for each in ranked] == [1, 3, 4, 2, 0]
