from scipy.stats import kstest

from lexitag.data.text.documents import sentence_hash
from lexitag.data.text.sentence import Sentence


def test_a_sentences_hash_is_uniform_and_depends_on_its_normalised_words_alone():
    assert kstest([sentence_hash(Sentence([str(number)])) for number in range(1000)], "uniform").pvalue > 0.001
    assert sentence_hash(Sentence(["é", "a"], ["O", "O"])) == sentence_hash(Sentence(["e\u0301", "\u200ba"]))
