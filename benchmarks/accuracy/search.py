"""What the default search and pruning cost and buy, and what the search over whole models gains under a budget."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.corpora import WORK, lexicon_of, megabytes, plan_of
from benchmarks.tables import print_table
from lexitag import LexitagError
from lexitag.building.building import Searched, build
from lexitag.evaluation.predicting import evaluate
from lexitag.search.settings import SearchSettings
from lexitag.search.spark_search import SparkSearch
from lexitag.search.whole_models import WholeModelSearch
from lexitag.spark_runtime.session import spark_session
from lexitag.tagger.features.templates import Template

SETS = os.environ.get("SETS", "bn/news bio african/twi african/xho").split()
SEEDS = range(int(os.environ.get("SEEDS", "3")))


def _lexicon(data: Path, name: str):
    return None if name.startswith("african") else lexicon_of(data, name)


def measured(data: Path, name: str, seed: int) -> dict:
    """The model of `lexitag run` beside that of the default templates, unpruned. All seeds share one lexicon."""
    file = WORK / "search" / f"{name.replace('/', '-')}-{seed}.json"
    if not file.exists():
        plan, lexicon, settings = plan_of(data, name, {"seed": seed}), _lexicon(data, name), SearchSettings()
        search = SparkSearch(spark_session({}), "crf", plan.pool(lexicon), plan.settings.crf, settings, seed, {})
        selection, _ = search.run(plan.train, plan.tuning)
        searched = Searched(list(map(Template.parse, selection.pool)), selection.designs(settings))
        unpruned = plan_of(data, name, {"seed": seed, "search": {"prune": False}})
        models = build(unpruned, lexicon).model, build(plan, lexicon, searched=searched).model
        found = {
            "f1": [100 * evaluate(each, plan.test).f1 for each in models],
            "dev": [100 * evaluate(each, plan.dev).f1 for each in models],
            "megabytes": list(map(megabytes, models)),
            "templates": [len(each.tagger.encoder.templates) for each in models],
        }
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(found))
    return json.loads(file.read_text())


def gains(data: Path) -> None:
    def row(name: str) -> list:
        runs = [measured(data, name, seed) for seed in SEEDS]
        before, after = (mean(run["f1"][arm] for run in runs) for arm in range(2))
        saved = mean(100 * (1 - run["megabytes"][1] / run["megabytes"][0]) for run in runs)
        return [name, before, after, after - before, saved, [run["templates"][1] for run in runs]]

    rows = list(map(row, SETS))
    means = ["mean", *(mean(row[column] for row in rows) for column in range(1, 5)), ""]
    header = ["Data", "Neither", "Search and pruning", "Change", "% smaller", "Templates"]
    print_table("Test F1, as a mean over the seeds", header, [*rows, means])


def whole_models(data: Path) -> None:
    """Each arm takes its best model on dev. Random search may fit as many models as NSGA-II, of the same genes."""

    def at_random(search: WholeModelSearch) -> None:
        search.costs(np.array(list(search.random_rows(np.random.default_rng(1)))))

    def rows(name: str) -> Iterator[list[object]]:
        plan, lexicon, evolve = plan_of(data, name), _lexicon(data, name), WholeModelSearch.run
        usual = build(plan, lexicon)

        def test_f1(budget: dict, run=evolve) -> float | str:
            WholeModelSearch.run = run
            try:
                limited = replace(plan, settings=plan_of(data, name, {"search": budget}).settings)
                return 100 * evaluate(build(limited, lexicon).model, plan.test).f1
            except LexitagError:
                return "none fits"
            finally:
                WholeModelSearch.run = evolve

        for budget in ({"max_size_mb": 1}, {"min_speed": round(4 * usual.chosen.speed, 2)}):
            arms = test_f1(budget | {"generations": 0}), test_f1(budget, at_random), test_f1(budget)
            yield [name, budget, 100 * evaluate(usual.model, plan.test).f1, *arms]

    header = ["Data", "Budget", "No budget", "Pruning alone", "Random search", "NSGA-II"]
    print_table("Whole models: test F1", header, (row for name in SETS for row in rows(name)))
