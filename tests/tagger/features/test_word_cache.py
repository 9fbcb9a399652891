from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lexitag
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.features.word_cache import EDGE, WordCache
from tests import samples


def test_known_words_are_not_worked_out_again_and_memory_is_bounded(monkeypatch):
    monkeypatch.setattr("lexitag.tagger.features.word_cache.MOST_BYTES", 10_000)
    asked = []

    def write_lengths(words, arrays, first):
        if "stop" in words:
            raise KeyboardInterrupt
        asked.extend(words)
        arrays[0][first : first + len(words)] = list(map(len, words))

    cache = WordCache(write_lengths, [np.array(-1)])

    def lengths(words):
        numbers, (rows,) = cache(words)
        assert rows[EDGE] == -1
        return rows[numbers].tolist()

    assert [lengths(words) for words in (["a", "bb", "a"], ["bb", "e\u0301"], ["bb"])] == [[1, 2, 1], [2, 1], [2]]
    assert asked == ["a", "bb", "é"]
    for size in range(2, 500):
        assert lengths(["a", "x" * size]) == [1, size]
        assert len(cache._store[2][0]) <= 10_000 / 32 + 1
    assert lengths(["y" * size for size in range(1, 400)]) == list(range(1, 400))
    assert lengths(["a-\nb", "", "c"]) == [2, 1, 1]
    with pytest.raises(KeyboardInterrupt):
        lengths(["eleven long", "stop"])
    assert lengths(["eleven long"]) == [11]


def test_a_sentence_a_call_from_many_threads_gives_what_one_batch_does(monkeypatch):
    monkeypatch.setattr("lexitag.tagger.features.word_cache.MOST_BYTES", 150_000)
    model = lexitag.train(samples.sentences(60), settings={"network.weight": 1, "context.weight": 2})
    sentences = [Sentence(each.tokens, document=n) for n, each in enumerate(samples.sentences(400, 1, novel=0.2))]
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda each: model.predict_scored([each])[0], sentences))
    assert alone == model.predict_scored(sentences)


def test_a_model_may_have_no_column_that_depends_on_the_word(tmp_path):
    (tmp_path / "template").write_text("U:%x[0,last]\n")
    settings = {"features.template": tmp_path / "template", "network.enabled": False}
    model = lexitag.train([(["a", "b", "c"], ["O", "O", "B-END"])] * 5, settings=settings)
    assert [model.tag(["x", "y"]) for _ in range(2)] == [["O", "B-END"]] * 2
