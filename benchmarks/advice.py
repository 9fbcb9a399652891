"""Whether the forecast for twice the labels holds."""

from pathlib import Path

from benchmarks.tables import print_table, run_parts
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.splits import Splits
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import folds_of
from lexitag.evaluation.forecast import forecast, quick_curve
from lexitag.evaluation.predicting import evaluate
from lexitag.tagger.features.pool import Pool
from lexitag.training.inputs import Inputs, fit_model
from lexitag.training.settings import Training

SETS = ("bio", "bn/news", "hi/ijcnlp08", "de/germeval", "african/ewe", "african/nya", "african/twi", "african/xho")
LINEAR = {"network": {"enabled": False}}


def splits(data: Path, name: str) -> list[Dataset]:
    prefix = "ner-" * (name == "bio")
    return [read_labelled(data / name / f"{prefix}{split}.conll.gz") for split in ("train", "dev", "test")]


def forecasts(data: Path) -> None:
    """The forecast is made from half of the training file, and is for dev F1."""

    def row(name: str) -> list:
        train, dev, test = splits(data, name)
        half = train.subset((folds_of(train, 2) == 0).nonzero()[0])
        models = [fit_model(Inputs(Training.parse(LINEAR), Splits(each, dev))) for each in (half, train)]
        before, after = (evaluate(model, dev).f1 for model in models)
        gain, low, high = forecast(quick_curve(half, dev, Pool.of(half)), before)
        on_test = evaluate(models[1], test).f1 - evaluate(models[0], test).f1
        reach = f"{100 * (before + low):.1f} to {100 * (before + high):.1f}"
        holds = "yes" if low <= after - before <= high else "no"
        return [name, 100 * before, 100 * (before + gain), reach, 100 * after, holds, 100 * on_test]

    header = ["Data", "Half", "Forecast", "Range", "All", "In range", "Gain on test"]
    print_table("Dev F1 with twice the labels, without the network", header, map(row, SETS))


if __name__ == "__main__":
    run_parts(__doc__, {"forecast": forecasts})
