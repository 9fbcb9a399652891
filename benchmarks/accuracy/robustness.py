"""Test sets turned into each kind of text: other letter cases, odd typography, markup and missing accents."""

from collections.abc import Iterator
from pathlib import Path

import lexitag
from benchmarks.corpora import split_files
from benchmarks.tables import print_table, run_parts
from lexitag.data.formats.labelled import read_labelled
from lexitag.evaluation.robustness import TEXT_KINDS, robustness

SETS = ("en/ner", "de/germeval", "african/twi")


def kinds_of_text(data: Path) -> None:
    """Train on each set without raw text, and print its test F1 from clean text and each kind's share of that."""

    def rows() -> Iterator[list[object]]:
        for name in SETS:
            files = split_files(data, name) or {
                split: data / name / f"worldwide-{split}.conll.gz" for split in ("train", "dev", "test")
            }
            model = lexitag.train(files["train"], dev=files["dev"])
            clean, *others = robustness(model, read_labelled(files["test"]))
            yield [name, 100 * clean.f1, *(100 * (each.share or 0.0) for each in others)]

    print_table("Kinds of text, in % of the clean text's F1", ["Data", "Clean F1", *TEXT_KINDS], rows())


if __name__ == "__main__":
    run_parts(__doc__, {"sets": kinds_of_text})
