"""The search's cost model against measurement, on the candidates that seed a search of bn/news."""

from pathlib import Path

from benchmarks.corpora import finished, megabytes
from benchmarks.speed.tagging import bengali_model, on_new_text, unseen_text
from benchmarks.tables import print_table
from lexitag.search.chromosome import Chromosome
from lexitag.tagger.crf.training import EncodedDataset, train_tagger
from lexitag.tagger.model import Model
from lexitag.tagger.network.training import WIDTH
from lexitag.training.costs import CostModel, tagging_time


def compare(data: Path) -> None:
    job, text = finished(data, "bn/news", "lexicon"), unseen_text(data).sentences
    train, pool, chromosome = (
        job.plan.train,
        job.plan.pool(job.lexicon).widened(),
        Chromosome.of(job.plan.pool(job.lexicon), {}, {}),
    )
    encoder, states, _ = EncodedDataset.of(train, pool)
    costs = CostModel(
        encoder, len(states), tagging_time(pool.columns, job.plan.pool(job.lexicon).templates, len(states), WIDTH)
    )
    fullest = on_new_text(
        bengali_model(data, network_epochs=1, network_weight=1, network_always=True)[1], lambda m: m.predict(text), 3
    )

    def row(positions: tuple[int, ...]) -> list:
        tagger = train_tagger("crf", train, pool.only(pool.templates[each] for each in positions), job.project.crf)
        model = Model(tagger, train.scheme)
        speed = fullest / on_new_text(model, lambda fresh: fresh.predict(text), 4)
        return [len(positions), costs.speed(positions), speed, costs.megabytes(positions), megabytes(model)]

    sets = [tuple(range(chromosome.pool_size)), *(each.templates for each in chromosome.baselines), (0, 1, 2)]
    print_table("Costs", ["Templates", "Speed, worked out", "Measured", "MB, worked out", "Measured"], map(row, sets))
