"""`lexitag run` at the defaults, and what raw text and ensembles add."""

import os
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.metrics import v_measure_score

from benchmarks.corpora import finished, megabytes, project_file, state
from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.labels import Scheme
from lexitag.evaluation.curves import LearningCurves
from lexitag.evaluation.folds import folds_of
from lexitag.evaluation.intervals import f1_interval
from lexitag.evaluation.predicting import evaluate, many_to_one
from lexitag.evaluation.scores import score
from lexitag.lexicon.lexicon import OWN
from lexitag.lexicon.words import Words
from lexitag.pipeline import running as pipeline
from lexitag.pipeline.project import read_project
from lexitag.pipeline.selections import required_selection
from lexitag.pipeline.stages.job import Job
from lexitag.search.ensembles import Ensemble
from lexitag.search.settings import EnsembleSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.showing import shown_columns
from lexitag.tagger.features.templates import Template
from lexitag.tagger.features.tokens import Tokens
from lexitag.tagger.model import Model

_SETS = "bn/news hi/ijcnlp08 de/germeval en/chunk bn/headlines bio hi/ilner bn/karim"


def scores(data: Path) -> None:
    def row(name: str) -> list:
        job = finished(data, name)
        model, test = job.staged_model(), job.plan.test
        seen = {tuple(each.tokens) for each in job.plan.train.sentences}
        unseen = test.subset(place for place, each in enumerate(test.sentences) if tuple(each.tokens) not in seen)
        found = evaluate(model, test)
        interval = " to ".join(f"{100 * bound:.1f}" for bound in f1_interval(found))
        templates = state(job, "train")["results"]["templates"]
        return [name, 100 * found.f1, interval, 100 * evaluate(model, unseen).f1, templates, megabytes(model)]

    header = ["Data", "Test F1", "95% interval", "On sentences that training lacks", "Templates", "MB"]
    print_table("The main job", header, map(row, os.environ.get("SETS", _SETS).split()))


def curves(data: Path) -> None:
    def points(name: str) -> list[str]:
        job = finished(data, name, "lexicon")
        curve = LearningCurves(
            job.plan.train, job.plan.test, job.plan.pool(job.lexicon), "crf", job.project.crf, 0
        ).curve()
        return [name, *(f"{100 * point.spelling.f1:.1f} → {100 * point.with_lexicon.f1:.1f}" for point in curve)]

    rows = map(points, ("bn/news", "hi/ijcnlp08", "de/germeval"))
    print_table(
        "Test F1 without → with raw text, default templates", ["Data", "10% of labels", "25%", "50%", "100%"], rows
    )


def classes(data: Path) -> None:
    lexicon, gold = finished(data, "en/chunk", "lexicon").lexicon, read_labelled(data / "en/pos/test.conll.gz")
    tokens, tags = Tokens(gold.sentences), [tag for labels in gold.labels for tag in labels]
    ids = lexicon.look_up(Words.of(tokens.words))[:, OWN]
    shown = shown_columns(Columns(lexicon), [Template.parse("%x[0,class]")], gold.sentences)
    found = {"Chinese Whispers classes": np.array(shown["class"], int)}
    found |= {
        f"spectral {name}": (cluster[ids] + 1)[tokens.types] * (ids >= 0)[tokens.types]
        for name, cluster in lexicon.clusters.items()
    }
    rows = []
    for name, numbers in found.items():
        accuracy = score([tags], many_to_one([tags], [numbers.tolist()]), Scheme.PLAIN).accuracy
        rows.append([name, len(set(numbers.tolist())), 100 * accuracy, 100 * v_measure_score(tags, numbers)])
    print_table(
        "Induced classes against en/pos's test set", ["Partition", "Classes used", "Many-to-one", "V-measure"], rows
    )


def class_links(data: Path) -> None:
    """The workspace ends as it began, with the default of five."""

    def row(links: int) -> list:
        job = Job(read_project(project_file(data, "bn/news"), [f"classes.neighbours={links}"]))
        pipeline.run(job, "lexicon")
        train, pool, folds = job.plan.train, job.plan.pool(job.lexicon), folds_of(job.plan.train, 3)
        lexical = pool.columns.lexical.keys() - {"class"}
        alone = pool.only(each for each in pool.templates if lexical.isdisjoint(name for _, name in each.cells))

        def f1(templates: Pool, fold: int) -> float:
            rest, held_out = (train.subset(np.flatnonzero((folds == fold) == inside)) for inside in (False, True))
            return (
                100 * evaluate(Model(train_tagger("crf", rest, templates, job.project.crf), train.scheme), held_out).f1
            )

        return [
            links,
            job.lexicon.classes.class_count,
            *(mean(f1(each, n) for n in range(3)) for each in (alone, pool)),
        ]

    header = ["Links for each word", "Classes", "Spelling and classes", "The whole lexicon"]
    print_table("Cross-validated F1 of the linear model on bn/news", header, map(row, (20, 5)))


def ensemble(data: Path) -> None:
    job = finished(data, "bn/news")
    plan, pool = job.plan, job.plan.pool(job.lexicon).widened()
    train, dev, test, crf = plan.train, plan.dev, plan.test, job.project.crf
    finalists = sorted(required_selection(job.workspace).finalists, key=lambda each: -each.held_out.f1)
    ensemble, single = (
        Ensemble(job.spark, [each.design for each in finalists[:5]], EnsembleSettings()),
        job.staged_model(),
    )
    taggers = {
        "the chosen CRF": single.tagger,
        "ensemble": ensemble.fit(plan, pool, train_tagger("crf", train, pool, crf)),
    }
    votes = ensemble.results["votes out of fold"]
    taggers |= {kind: train_tagger(kind, train, job.plan.pool(job.lexicon), crf) for kind in ("maxent", "svm")}
    rows = [
        [name, *(100 * evaluate(Model(tagger, train.scheme), part).f1 for part in (dev, test))]
        for name, tagger in taggers.items()
    ]
    print_table(f"Ensembles on bn/news. Out of fold: {votes}", ["Model", "Dev F1", "Test F1"], rows)
