from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import lexitag
from lexitag.data.text.labels import spans_of
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.alternatives import LEAST_CONFIDENCE, alternative_spans
from tests import samples


def by_enumeration(tagger, sentence):
    """The probability of every span, summed over all paths."""
    names, links, scores = tagger.crf.states.names, tagger.crf.transitions, tagger.lattice([sentence]).scores
    totals, mass = {}, 0.0
    for path in product(range(len(names)), repeat=len(sentence)):
        steps = zip((len(names), *path), path, strict=False)
        score = sum(float(links[i, j]) + float(scores[t, j]) for t, (i, j) in enumerate(steps))
        mass += (weight := np.exp(score + float(links[-1, path[-1]])))
        for span in spans_of([names[state] for state in path]) if weight else ():
            totals[span] = totals.get(span, 0) + weight
    return {span: total / mass for span, total in totals.items()}


@pytest.mark.parametrize(("against_one_token", "length"), [(0, 1), (6, 2)])
def test_they_are_the_likeliest_spans_that_fit_beside_the_best_path(against_one_token, length):
    tagger = lexitag.train(samples.sentences(60), settings={"network.enabled": False, "context.weight": 0}).tagger
    weak = replace(tagger.crf, scale=tagger.crf.scale / 6, transitions=tagger.crf.transitions / 6)
    weak.transitions[:, 3:8:4] -= against_one_token
    tagger, lengths = replace(tagger, crf=weak, calibration=(1.0, 0.0)), set()
    sentences = [
        Sentence(text.split())
        for text in (
            "we sold the x",
            "met zz yy .",
            "the train was late",
            "said a a a",
            "near x y z",
            "x y",
            "we sold the x y",
            "a x y came",
        )
    ]
    for sentence, found in zip(sentences, alternative_spans(tagger, sentences), strict=True):
        free, expected = [label == "O" for label in tagger.predict([sentence])[0]], []
        for span, share in sorted(by_enumeration(tagger, sentence).items(), key=lambda item: -item[1]):
            if share >= LEAST_CONFIDENCE and all(free[span.start : span.end]):
                free[span.start : span.end] = [False] * (span.end - span.start)
                expected.append((span, pytest.approx(share, abs=2e-4)))
        assert found == expected
        lengths |= {span.end - span.start for span, _ in found}
    assert length in lengths


def test_a_model_without_them_says_so(tmp_path):
    lexitag.train(samples.sentences(20), kind="identifinder").save(tmp_path)
    with pytest.raises(lexitag.LexitagError, match="gives alternatives"):
        lexitag.load(tmp_path, alternatives=True)
