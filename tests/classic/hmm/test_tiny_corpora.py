import pytest

import lexitag
from tests import samples

CORPORA = {"empty": "", "blank": "\n \n", "one line": "we saw the dog .\n", "one word": "dog dog dog\n" * 30}


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("kind", ["fields", "kupiec", "adapted-hmm"])
def test_a_tiny_raw_corpus_gives_a_model_or_a_message(cli, tmp_path, kind, corpus):
    arguments = list(samples.every_kind(tmp_path)[kind][0])
    arguments[arguments.index("--raw") + 1] = tmp_path / "tiny.txt"
    (tmp_path / "tiny.txt").write_text(CORPORA[corpus])
    code, _, err = cli("train", "--model", tmp_path / "model", "--kind", kind, *arguments)
    assert code == (0 if CORPORA[corpus].strip() else 2), err
    if code == 0:
        assert all(0 <= each.confidence <= 1 for each in lexitag.load(tmp_path / "model").entities("we saw a dog"))
