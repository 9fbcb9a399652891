import json
import os
import re
import subprocess
import sys
from pathlib import Path

from demo.prepare import prepare

ROOT = Path(__file__).parents[1]


def test_the_tutorials_commands_lead_to_a_better_model_and_tagged_documents(tmp_path):
    prepare(tmp_path / "work/demo-data")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"B - A: \+\S+ 95% interval \+", done.stdout)
    documents = (tmp_path / "work/tutorial/entities.jsonl").read_text().splitlines()
    assert len(documents) == 200
    assert any(json.loads(line)["entities"] for line in documents)
    assert any(entity["id"] == "Q30" for line in documents for entity in json.loads(line)["entities"])
    assert done.stderr.count("What to do next") == 4
    assert json.loads((tmp_path / "work/tutorial/scores.json").read_text())["precision"] > 0.87
