"""What the default search gives over none. It runs the stages `select` and `train`, and keeps their results."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.corpora import WORK, lexicon_of, megabytes, project_file, split_files, state
from benchmarks.tables import print_table
from lexitag.data.splits import LabelledSettings, read_splits
from lexitag.evaluation.intervals import paired_difference
from lexitag.evaluation.predicting import evaluate
from lexitag.pipeline import running as pipeline
from lexitag.pipeline.project import read_project
from lexitag.pipeline.selections import STAGED_OPTIONS
from lexitag.pipeline.stages.stage import Job
from lexitag.tagger.model import Model
from lexitag.training.budgets import Options, chosen_option, load
from lexitag.training.costs import tagging_time
from lexitag.training.fitting import without_network
from lexitag.training.inputs import Inputs, fit_model
from lexitag.training.model_search import ModelSearch
from lexitag.training.pruning import Pruner
from lexitag.training.settings import Training
from lexitag.training.train import fullest_time, trained_variants, usual_recipes

SETS = os.environ.get("SETS", "bn/news bio african/twi african/xho").split()


def trained(data: Path, name: str, *assignments: str) -> Job:
    job = Job(read_project(project_file(data, name, raw=not name.startswith("african")), assignments))
    pipeline.run(job, "train")
    return job


def _described(model: Model, baseline: Model, job: Job) -> dict:
    def time_of(each: Model) -> float:
        tagger, encoder = each.tagger, each.tagger.encoder
        network = (tagger.network.width, tagger.network_share(job.splits.dev.sentences)) if tagger.network else ()
        return tagging_time(encoder.columns, encoder.templates, len(tagger.tags), *network)

    before, after = (evaluate(each, job.splits.test) for each in (baseline, model))
    gain = paired_difference(before, after)
    return {
        "No search": 100 * before.f1,
        "Search": 100 * after.f1,
        "95% interval of the gain": f"{100 * gain.low:+.1f} to {100 * gain.high:+.1f}",
        "Templates": f"{len(baseline.tagger.encoder.templates)} → {len(model.tagger.encoder.templates)}",
        "MB": f"{megabytes(baseline):.1f} → {megabytes(model):.1f}",
        "Times as fast": time_of(baseline) / time_of(model),
    }


def measured(data: Path, name: str) -> dict:
    """Each linear model is the one inside the model with the network, which is what turning that off would train."""
    file = WORK / "search" / f"{name.replace('/', '-')}.json"
    if not file.exists():
        job = trained(data, name)
        dev = job.splits.dev
        pair = job.staged_model(), fit_model(Inputs(job.project, job.splits, job.lexicon, pool=job.pool))
        linear = [replace(each, tagger=without_network(each.tagger, dev, job.project)) for each in pair]
        file.parent.mkdir(parents=True, exist_ok=True)
        found = {"Linear": _described(*linear, job), "With the network": _described(*pair, job)}
        file.write_text(json.dumps(found | {"select": state(job, "select")}))
    return json.loads(file.read_text())


def gains(data: Path) -> None:
    results = {name: measured(data, name) for name in SETS}
    for arm in ("Linear", "With the network"):
        rows = [[name, *each[arm].values()] for name, each in results.items()]
        means = ["mean", mean(row[1] for row in rows), mean(row[2] for row in rows)]
        print_table(f"{arm}: test F1", ["Data", *results[SETS[0]][arm]], [*rows, means])


def budgets(data: Path) -> None:
    def row(assignment: str) -> list:
        job = trained(data, "bn/news", assignment)
        chosen = next(each for each in job.workspace.read_json(STAGED_OPTIONS) if each["chosen"])
        size = sum(file.stat().st_size for file in Path(job.workspace.location("staging/model")).iterdir()) / 1e6
        return [assignment, 100 * evaluate(job.staged_model(), job.splits.test).f1, size, chosen["speed"]]

    asked = ("search.max_size_mb=10", "search.max_size_mb=2")
    print_table("Budgets on bn/news", ["Setting", "Test F1", "MB", "Speed"], map(row, asked))


def whole_models(data: Path) -> None:
    """Each arm takes its best model on dev. Random search builds as many models as NSGA-II did, of the same genes."""

    def rows(name: str) -> Iterator[list[object]]:
        splits = read_splits(LabelledSettings.parse(split_files(data, name)))
        inputs = Inputs(Training(), splits, None if name.startswith("african") else lexicon_of(data, name))
        inputs = replace(inputs, pool=(pool := inputs.chosen_pool()))
        recipes, fullest = usual_recipes(pool), fullest_time(inputs)
        options, pruned = Options(Pruner(inputs.lexicon), splits.dev, fullest), []
        for _, model, candidate in trained_variants(inputs, recipes):
            pruned += options.add(model, candidate)

        def test_f1(model: Model) -> float:
            return 100 * evaluate(model, splits.test).f1

        for budget in ({"max_size_mb": 1}, {"min_speed": round(4 * pruned[0].speed, 2)}):
            limited = replace(inputs, settings=Training.parse({"search": budget}))
            limits, cells = limited.settings.search, []
            fitting = [each for each in pruned if load(each.megabytes, each.speed, limits) <= 1]
            cells.append(test_f1(options.model(chosen_option(fitting, limits))) if fitting else "none fits")
            evolved, drawn = (ModelSearch(limited, recipes, options, options.models[0]) for _ in range(2))
            evolved.run()
            drawn.builder, drawn.trainings = evolved.builder, len(evolved.found)
            drawn.costs(np.array(list(drawn.random_rows(np.random.default_rng(1)))))
            winners = [search.winner() for search in (drawn, evolved)]
            cells += [test_f1(each[1]) if each else "none fits" for each in winners]
            design, _, option = winners[1] or (None, None, None)
            taken = option and chosen_option([*fitting, option], limits) == option
            yield [name, budget, test_f1(options.models[0]), *cells, taken, len(evolved.found), design]

    header = [
        "Data",
        "Budget",
        "No budget",
        "Pruning alone",
        "Random search",
        "NSGA-II",
        "Dev prefers it",
        "Models",
        "Its design",
    ]
    print_table("Whole models: test F1", header, (row for name in SETS for row in rows(name)))
