"""suggest and audit, simulated by hiding and by corrupting labels."""

from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.corpora import finished
from benchmarks.tables import print_table
from lexitag.data.text.labels import labels_of, spans_of
from lexitag.evaluation.folds import sample_of
from lexitag.evaluation.predicting import evaluate
from lexitag.pipeline.stages.job import Job
from lexitag.review.auditing import doubts
from lexitag.review.suggesting import suggestions
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.model import Model
from lexitag.training.plan import Plan


def simulated(job: Job, seed: int) -> tuple[float, float, float]:
    """Test F1 of a random half of the tokens, a random 35%, and 5% at random with five rounds of 6% suggested."""
    train = job.plan.train

    def model(sentences: list) -> Model:
        return Model(
            train_tagger("crf", replace(train, sentences=sentences), job.plan.pool(job.lexicon), CrfSettings(), seed),
            train.scheme,
        )

    def at_random(share: float) -> list:
        return train.subset(sample_of(train, share * train.token_count, seed)).sentences

    labelled = at_random(0.05)
    for share in np.linspace(0.11, 0.35, 5):
        known, room = {tuple(each.tokens) for each in labelled}, share * train.token_count - sum(map(len, labelled))
        hidden = (each for each in train.sentences if tuple(each.tokens) not in known)
        for sentence in suggestions(model(labelled), hidden, int(room) // 4):
            if (room := room - len(sentence)) < 0:
                break
            labelled.append(sentence)
    return tuple(100 * evaluate(model(each), job.plan.test).f1 for each in (at_random(0.5), at_random(0.35), labelled))


def active_learning(data: Path) -> None:
    def row(name: str, seeds: int) -> list:
        job = finished(data, name, "lexicon")
        return [name, seeds, *map(mean, zip(*(simulated(job, seed) for seed in range(seeds)), strict=True))]

    rows = (row(*case) for case in (("bn/news", 3), ("de/germeval", 1)))
    print_table("suggest: test F1", ["Data", "Seeds", "Random 50% of tokens", "Random 35%", "Suggested 35%"], rows)


def audit(data: Path) -> None:
    """One entity in fifty gets another type, loses its label, or has its end moved by a token."""
    job, random = finished(data, "de/germeval", "lexicon"), np.random.default_rng(0)
    train, corrupted, sentences = job.plan.train, set(), []
    types = [span.label for labels in train.labels for span in spans_of(labels)]
    for number, sentence in enumerate(train.sentences):
        spans = []
        for span in spans_of(sentence.labels):
            if random.random() < 0.02:
                fault, can_grow = random.integers(3), list(sentence.labels[span.end : span.end + 1]) == ["O"]
                corrupted.update((number, place) for place in range(span.start, span.end))
                if fault == 0:
                    continue
                if fault == 1 and (can_grow or span.end - span.start > 1):
                    span = span._replace(end=span.end + (1 if can_grow else -1))
                else:
                    span = span._replace(
                        label=next(
                            name
                            for name in map(types.__getitem__, random.integers(len(types), size=99))
                            if name != span.label
                        )
                    )
            spans.append(span)
        sentences.append(replace(sentence, labels=labels_of(spans, len(sentence))))
    found = doubts(Plan.of(job.project, replace(train, sentences=sentences)), job.lexicon)
    hits = [any((each.sentence, place) in corrupted for place in range(each.start, each.end)) for each in found]
    print_table(
        "audit on de/germeval", ["Listed", "Corrupted among them"], [[size, sum(hits[:size])] for size in (100, 500)]
    )
