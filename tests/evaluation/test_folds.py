import pytest

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.folds import folds_of, sample_of


def data_of(documents):
    return Dataset([Sentence(["a", "b"], ["O", "O"], document=int(each)) for each in documents], Scheme.IOB2)


@pytest.mark.parametrize(
    ("documents", "count", "folds"),
    [
        ("0" * 16, 2, "0011001100110011"),
        ("0" * 4, 3, "0120"),
        ("0001223344", 2, "0001001100"),
        ("00112233", 2, "01010101"),
        ("0011223344", 10, "0123456789"),
    ],
)
def test_folds_take_turns_over_stretches_of_documents_or_else_of_sentences(documents, count, folds):
    assert "".join(map(str, folds_of(data_of(documents), count))) == folds


def test_a_sample_just_reaches_its_size_and_holds_the_smaller_ones():
    samples = [sample_of(data_of("0" * 50), tokens, 0).tolist() for tokens in (1, 20, 21, 999)]
    assert list(map(len, samples)) == [1, 10, 11, 50]
    assert set(samples[0]) < set(samples[1]) < set(samples[2])
    assert sorted(samples[1]) == samples[1] != sample_of(data_of("0" * 50), 20, 1).tolist()
