"""The thesis's experiments, each arm with a search of its own. A second run goes on where the first stopped."""

import json
from functools import partial
from pathlib import Path

from benchmarks.corpora import WORK, state
from benchmarks.tables import print_table, run_parts
from lexitag.pipeline import running as pipeline
from lexitag.pipeline.project import read_project
from lexitag.pipeline.stages.job import Job
from lexitag.tagger.features.templates import read_templates

PRESETS = Path(__file__).parents[1] / "conf" / "thesis"
LEFT_OUT = {"spelling": ("class", "similar"), "+ classes": ("similar",), "+ thesaurus": ("class",), "+ both": ()}
THESIS = {
    "hindi": {
        "spelling": "80.15 / 52.19 / 63.22 / 41",
        "+ classes": "79.22 / 54.45 / 64.54 / 25",
        "+ thesaurus": "-",
        "+ both": "73.26 / 66.44 / 69.68 / 32",
    },
    "bengali": {
        "spelling": "- / - / 72.44 / 30",
        "+ classes": "- / - / 72.72 / 14",
        "+ thesaurus": "-",
        "+ both": "- / - / 73.50 / 21",
    },
    "german": {
        "spelling": "80.43 / 64.11 / 71.35 / 20",
        "+ classes": "-",
        "+ thesaurus": "82.89 / 65.72 / 73.31 / 19",
        "+ both": "86.21 / 71.52 / 78.18 / 21",
    },
    "chunking-1": {"spelling": "- / - / 85.29 / -", "+ classes": "- / - / 85.50 / -"},
    "chunking-2": {"spelling": "- / - / 91.52 / -", "+ classes": "- / - / 91.74 / -"},
}


def arm_result(data: Path, name: str, arm: str) -> list:
    folder, preset = WORK / "thesis", PRESETS / f"{name}.toml"
    result, template, project = (
        folder / f"{name}-{arm.strip('+ ')}.{suffix}" for suffix in ("json", "template", "toml")
    )
    if not result.exists():
        folder.mkdir(parents=True, exist_ok=True)
        pool = read_templates(read_project(preset).features.template)
        kept = [each for each in pool if not each.cells[0].column.startswith(LEFT_OUT[arm])]
        template.write_text("".join(f"U:{each}\n" for each in kept))
        project.write_text(preset.read_text().replace('"data/', json.dumps(f"{data}/")[:-1]))
        job = Job(read_project(project, [f"workspace={name}", f'features.template="{template.name}"']))
        pipeline.run(job, "report")
        scores = state(job, "report")["results"]
        measures = [scores[f"test {measure}"] for measure in ("precision", "recall", "F1")]
        result.write_text(json.dumps([*measures, state(job, "train")["results"]["templates"]]))
    return json.loads(result.read_text())


def experiment(name: str, data: Path) -> None:
    rows = ([arm, *arm_result(data, name, arm), theirs] for arm, theirs in THESIS[name].items())
    note = "the same sentences" if name.startswith("chunking") else "on another corpus"
    print_table(
        f"{name}: test scores", ["Arm", "P", "R", "F1", "Templates", f"Thesis, {note}: P / R / F1 / templates"], rows
    )


if __name__ == "__main__":
    run_parts(__doc__, {name: partial(experiment, name) for name in THESIS})
