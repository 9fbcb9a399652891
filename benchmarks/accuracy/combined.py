"""The thesis's proposal for biomedicine (its section 3.8): one CRF from corpora of different domains and schemes."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path

from benchmarks.accuracy.adaptation import COMMON_TAGS, TEST_SENTENCES, accuracy
from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.splits import joined
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import sample_of
from lexitag.evaluation.predicting import evaluate
from lexitag.evaluation.scores import Counts
from lexitag.tagger.model import Model
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan
from lexitag.training.settings import Training

TOKENS = 100_000
"""From each corpus, so that neither outweighs the other."""


def sample(data: Dataset) -> Dataset:
    return data.subset(sample_of(data, TOKENS, 0))


def linear_crf(*sets: Dataset) -> Model:
    settings = Training.parse({"network": {"enabled": False}, "context": {"weight": 0}})
    return fit_model(Plan.of(settings, reduce(joined, sets)))


def own_f1(model: Model, test: Dataset) -> float:
    """Over the types that the test set labels: it cannot say whether an entity of another type is right."""
    own = [counts for counts in evaluate(model, test).by_type.values() if counts.gold]
    return 100 * Counts(*(sum(getattr(each, name) for each in own) for name in ("correct", "predicted", "gold"))).f1


def names(data: Path) -> None:
    diseases, news, *tests = (
        read_labelled(data / f"{stem}-{split}.conll.gz")
        for split in ("train", "test")
        for stem in ("bio/ner", "en/ner/worldwide")
    )
    diseases, news = sample(diseases), sample(news)
    arms = {"diseases": [diseases], "news": [news], "both": [diseases, news]}
    models = ((name, linear_crf(*sets)) for name, sets in arms.items())
    rows = ([name, *(own_f1(model, test) for test in tests)] for name, model in models)
    print_table("Corpora with different types: test F1", ["Trained on", "Diseases", "News"], rows)


def parts_of_speech(data: Path) -> None:
    def read(label_map: Mapping[str, str]) -> tuple[Dataset, Dataset, Dataset, Dataset]:
        """GENIA and web text to train on, and then to test on."""
        genia, web, web_test = (
            read_labelled(data / f"{name}.conll.gz", ReadOptions(label_map=label_map), quiet=True)
            for name in ("bio/pos", "en/pos/train", "en/pos/test")
        )
        places = range(len(genia.sentences))
        return (
            sample(genia.subset(places[:-TEST_SENTENCES])),
            sample(web),
            genia.subset(places[-TEST_SENTENCES:]),
            web_test,
        )

    genia, web, *tests = read({})
    arms = {"GENIA": [genia], "web": [web], "both": [genia, web], "both, with a label map": read(COMMON_TAGS)[:2]}

    def row(name: str) -> list:
        model = linear_crf(*arms[name])
        written = ["" if "map" in name else 100 * evaluate(model, test).accuracy for test in tests]
        return [name, *written, *(accuracy(model.tagger, test) for test in tests)]

    header = ["Trained on", "GENIA, its own tags", "Web, its own tags", "GENIA, common tags", "Web, common tags"]
    print_table("Corpora with different conventions: test accuracy", header, map(row, arms))


def compare(data: Path) -> None:
    names(data)
    parts_of_speech(data)
