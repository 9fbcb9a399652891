import pytest

import lexitag
from tests import samples


@pytest.mark.xdist_group("others")
@pytest.mark.parametrize(
    ("text", "code"),
    [("", 2), ("we met at the station .\n", 0), ("dog dog dog\n" * 50, 0)],
    ids=["empty", "one line", "one word"],
)
def test_a_tiny_raw_corpus_gives_a_model_or_a_message(cli, spark, tmp_path, text, code):
    project = samples.project(tmp_path, raw=False)
    (tmp_path / "tiny.txt").write_text(text)
    outcome = cli("run", project, "--set=corpus.paths=['tiny.txt']", "--set=search.generations=0")
    assert outcome.code == code, outcome.err
    if code == 0:
        assert lexitag.evaluate(tmp_path / "work/model", tmp_path / "train.conll").f1 > 0.9
    else:
        assert "corpus" in outcome.err.splitlines()[-1]
