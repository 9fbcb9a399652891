import json
import re
import shlex
from pathlib import Path

import pytest

import lexitag
from demo.answer import answer
from demo.prepare import prepare

ROOT = Path(__file__).parents[1]


@pytest.mark.xdist_group("others")
def test_two_rounds_of_the_tutorial_give_a_true_score_and_a_better_published_model(cli, spark, tmp_path, monkeypatch):
    prepare(tmp_path / "work/demo-data")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").symlink_to(ROOT / "demo")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    runs, projects = [], set()
    for program, *arguments in map(shlex.split, "".join(blocks).splitlines()):
        if program == "python":
            answer(Path(arguments[-1]))
            continue
        code, out, err = cli(*arguments)
        assert code == 0, err
        if arguments[0] == "run":
            true_f1 = lexitag.evaluate("work/tutorial/model", "work/demo-data/test.conll").f1
            runs.append((out, 100 * true_f1))
            projects.add(Path("work/tutorial/project.toml").read_text())

    (unchecked, _), (judged, first), (corrected, second) = runs
    assert "dev agreement" in unchecked and "F1" not in unchecked and len(projects) == 1
    for out, true_f1 in ((judged, first), (corrected, second)):
        low, high = map(float, re.search(r"dev F1: \S+ \(95% interval (\S+) to (\S+)\)", out).groups())
        assert low < true_f1 < high
    assert second > first + 5 and "so it is better" in corrected
    documents = Path("work/tutorial/entities.jsonl").read_text().splitlines()
    assert len(documents) == 2800 and any(json.loads(line)["entities"] for line in documents)
