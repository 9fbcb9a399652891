"""What the network, the document context and pretrained vectors each add. Finished trainings are kept, as JSON."""

import json
import os
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from statistics import mean

from benchmarks.corpora import WORK, finished, megabytes, split_files
from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.evaluation.folds import sample_of
from lexitag.evaluation.predicting import evaluate
from lexitag.lexicon.pretrained import RECOMMENDED
from lexitag.tagger.crf.tagger import ScorerWeights
from lexitag.tagger.features.pool import Pool
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan
from lexitag.training.settings import Training
from lexitag.training.weighting import fitted_weights

SEEDS = range(int(os.environ.get("SEEDS", "3")))
LARGE = ("hi/ijcnlp08", "de/germeval")
"""A run on these takes over five minutes, so they get one seed, as the other sets do."""
WITH_RAW_TEXT = ("bn/news", "hi/ijcnlp08", "de/germeval", "bio")
AFRICAN = tuple(f"african/{language}" for language in ("ewe", "nya", "twi", "xho"))
HEADER = ["Data", "CRF", "+ context", "+ network", "Both", "MB", "CPU s", "Pretrained: CRF", "Both", "MB", "CPU s"]


@lru_cache(1)
def _prepared(data: Path, name: str, share: float, pretrained: bool) -> tuple[Plan, Pool, dict, float]:
    """What all seeds share: the plan, the templates, dev and test, and the CPU seconds spent on pretrained vectors."""
    sets = {split: read_labelled(path, quiet=True) for split, path in split_files(data, name).items()}
    train = sets.pop("train")
    train = train.subset(sample_of(train, share * train.token_count, 0))
    same_language = [each for each in WITH_RAW_TEXT if each.split("/")[0] == name.split("/")[0]]
    lexicon = finished(data, same_language[0], "lexicon").lexicon if same_language else None
    settings = Training.parse({"vectors": {"pretrained": RECOMMENDED if pretrained else None}})
    plan, started = Plan.of(settings, train, sets.get("dev")), time.process_time()
    return plan, plan.pool(lexicon), sets, time.process_time() - started


def measured(data: Path, name: str, share: float, pretrained: bool, seed: int) -> dict:
    """Dev and test F1 of one training with the default templates: whole, and with scorers left out."""
    file = (
        WORK / "scorers" / f"{name.replace('/', '-')}-{share}-{'pretrained' if pretrained else 'default'}-{seed}.json"
    )
    if file.exists():
        return json.loads(file.read_text())
    plan, pool, sets, seconds = _prepared(data, name, share, pretrained)
    started, dev = time.process_time() - seconds, sets.get("dev")
    model = fit_model(replace(plan, settings=plan.settings.model_copy(update={"seed": seed})), pool=pool)
    found = {"seconds": time.process_time() - started, "weights": model.tagger.weights}
    found["megabytes"] = megabytes(model)
    linear = replace(model.tagger, network=None, weights=ScorerWeights())
    taggers = {
        "crf": linear,
        "context": replace(linear, weights=fitted_weights(linear, dev, 0.0, None)) if dev else linear,
        "network": replace(model.tagger, weights=model.tagger.weights._replace(context=0.0)),
        "both": model.tagger,
    }
    for split, part in sets.items():
        found[split] = {arm: 100 * evaluate(replace(model, tagger=each), part).f1 for arm, each in taggers.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(found))
    return found


def row(data: Path, name: str, share: float = 1.0, arms: tuple[bool, ...] = (False, True)) -> list:
    cells: list = [name if share == 1 else f"{name}, {share:.0%} of the labels"]
    repeated = name in WITH_RAW_TEXT + AFRICAN and (name not in LARGE or share < 1)
    for pretrained in arms:
        runs = [measured(data, name, share, pretrained, seed) for seed in (SEEDS if repeated else [0])]
        shown = ("crf", "both") if pretrained else ("crf", "context", "network", "both")
        cells += [mean(run["test"][arm] for run in runs) for arm in shown]
        cells += [f"{mean(run[cost] for run in runs):.0f}" for cost in ("megabytes", "seconds")]
    return cells


def main_sets(data: Path) -> None:
    cases = [*((name, 1.0) for name in WITH_RAW_TEXT + AFRICAN), ("bn/news", 0.1), ("de/germeval", 0.1)]
    print_table("Test F1, by scorer", HEADER, (row(data, *case) for case in cases))


def other_sets(data: Path) -> None:
    names = ("en/chunk", "en/pos", "bn/headlines", "hi/ilner", "bn/karim")
    print_table("Test F1, by scorer", HEADER[:7], (row(data, name, arms=(False,)) for name in names))
