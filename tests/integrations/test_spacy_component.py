import subprocess
import sys
import tomllib
from pathlib import Path

import lexitag

PROGRAM = """
import shutil, sys, spacy
nlp = spacy.blank("en")
nlp.add_pipe("entity_ruler").add_patterns([{"label": "DAY", "pattern": "today"}, {"label": "OLD", "pattern": "anna"}])
nlp.add_pipe("lexitag", config={"model": "model"})
text = "😀 . yesterday anna met bo in paris .  a dog came from oslo today ."
found = lambda doc: [(each.text, each.label_, each.kb_id_) for each in doc.ents if each.start]
expected = [("anna", "PER", ""), ("bo", "PER", ""), ("paris", "LOC", "Q90"), ("oslo", "LOC", ""), ("today", "DAY", "")]
assert found(nlp(text)) == expected, found(nlp(text))
nlp.to_disk("pipeline")
shutil.rmtree("model")
unopened = spacy.blank("en").add_pipe("lexitag", config={"model": "model"})
assert not any(hasattr(unopened, name) for name in ("model", "listeners", "is_trainable"))  # spaCy probes these
nlp.remove_pipe("entity_ruler")
assert found(type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())(text)) == expected[:-1]
assert [found(doc) for doc in spacy.load("pipeline").pipe([text, "", text])] == [expected, [], expected]
"""


def test_spacy_finds_the_component_by_the_projects_entry_point(model, tmp_path):
    """The entry point is laid out as pip would, so that this holds before the package is installed again."""
    points = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["entry-points"]
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[spacy_factories]\nlexitag = {points['spacy_factories']['lexitag']}\n")
    lexitag.load(model, always={"paris": ("LOC", "Q90")}).save(tmp_path / "model")
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
