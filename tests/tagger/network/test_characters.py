import numpy as np
import pytest

from lexitag.lexicon.hashing import lines_of, spelt
from lexitag.tagger.network.characters import FILTERS, Convolution, ConvolutionTrainer, write_pooled

WORDS = ["abba", "b", "cab", "ढाका", "aq"]
ALPHABET = "\nabा"
"""What `WORDS` hold twice, in the order of code points."""


def plain(words, embeddings, filters):
    rows = []
    for word in words:
        vectors = embeddings[[ALPHABET.index(each) if each in ALPHABET else -1 for each in f"\n{word}\n"]]
        rows.append(np.max([np.einsum("pd,pdf->f", vectors[at : at + 3], filters) for at in range(len(word))], axis=0))
    return np.array(rows)


def test_each_filter_gives_its_highest_value_in_the_word_whatever_words_stand_beside_it():
    trainer = ConvolutionTrainer(WORDS, np.random.default_rng(0))
    stored, words = Convolution.from_state_dict(trainer.trained().to_state_dict()), ["z", *WORDS, "ab" * 40]

    def convolution(words):
        write_pooled(*spelt(lines_of(words)), *stored, dense := np.zeros((len(words), 3 + FILTERS), np.float32))
        assert not dense[:, :3].any()
        return dense[:, 3:]

    assert convolution(words) == pytest.approx(plain(words, trainer.embeddings, trainer.filters), abs=2e-3)
    assert np.array_equal(convolution(words), np.vstack([convolution([word]) for word in words]))
    assert np.isfinite(convolution([""])).all()


def test_the_gradients_match_finite_differences_and_a_step_goes_against_them():
    random, batch = np.random.default_rng(1), np.array([2, 0, 4, 2, 3, 1], np.int32)
    trainer, words = ConvolutionTrainer(WORDS, random), [WORDS[each] for each in batch]
    pooled, windows = trainer.forward(batch)
    assert pooled == pytest.approx(plain(words, trainer.embeddings, trainer.filters), abs=1e-5)
    errors, weights = random.normal(size=pooled.shape).astype(np.float32), (trainer.embeddings, trainer.filters)
    for which, gradient in enumerate(trainer.gradients(windows, errors)):
        shift = 1e-7 * random.normal(size=gradient.shape)
        up, down = (
            plain(words, *(each + sign * shift if n == which else each.astype(float) for n, each in enumerate(weights)))
            for sign in (1, -1)
        )
        assert (gradient * shift).sum() == pytest.approx(((up - down) * errors).sum() / 2, rel=1e-3)
    before = [each.copy() for each in weights], trainer.gradients(windows, errors)
    trainer.step(before[1], 1, 0.01)
    for new, old, gradient in zip(weights, *before, strict=True):
        assert new == pytest.approx(0.999 * old - 0.01 * gradient / np.sqrt(gradient**2 + 1e-8), abs=1e-5)
