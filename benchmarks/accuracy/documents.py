"""From tokens to running text, and what confidences are worth."""

from pathlib import Path

from benchmarks.corpora import finished
from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.evaluation.breakdowns import confidence_of
from lexitag.evaluation.predicting import evaluate, evaluate_from_text
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan
from lexitag.training.settings import Training


def from_text(data: Path) -> None:
    jobs = {name: finished(data, name) for name in ("de/germeval", "bn/news")}
    cases = {name: (job.staged_model(), job.plan.dev, job.plan.test) for name, job in jobs.items()}
    train, dev, test = (read_labelled(data / f"en/ner/worldwide-{name}.conll.gz") for name in ("train", "dev", "test"))
    cases["en/ner/worldwide, no raw text"] = fit_model(Plan.of(Training(), train, dev)), dev, test
    rows = (
        [
            name,
            100 * evaluate(model, test).f1,
            100 * evaluate_from_text(model, test).f1,
            *(
                100 * confidence_of(part, model.predict_scored(part.sentences)).calibration_error
                for part in (dev, test)
            ),
        ]
        for name, (model, dev, test) in cases.items()
    )
    print_table("Running text", ["Data", "Test F1, tokens", "From text", "Calibration error, dev", "Test"], rows)
