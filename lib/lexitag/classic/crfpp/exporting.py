"""A pool's templates and columns in the form that CRF++ reads."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lexitag.data.formats.writers import output
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import convert
from lexitag.data.text.sentence import Dataset
from lexitag.tagger.features.columns import BAGS
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.showing import UNDEFINED, shown_columns
from lexitag.tagger.model import BATCH_TOKENS


def _places(pool: Pool) -> dict[str, range]:
    """Return each column's numbers in the exported files. The token is first, and a bag of values takes several."""
    places, start = {"0": range(1)}, 1
    for name in (cell.column for template in pool.templates for cell in template.cells):
        if name not in places:
            places[name] = range(start, start + pool.columns.place(name).width)
            start = places[name].stop
    return places


def exported_template(pool: Pool) -> str:
    """Return the pool as a CRF++ template file. The lines for a bag of values share a name, and so share weights."""
    places, lines = _places(pool), []
    for number, template in enumerate(pool.templates):
        lines.append(f"# {template}")
        for part in range(len(places[template.cells[0].column])):
            lines.append(f"U{number:03}:" + "/".join(f"%x[{row},{places[name][part]}]" for row, name in template.cells))
    return "\n".join([*lines, "Ubias", "B", ""])


def exported_rows(pool: Pool, data: Dataset) -> Iterator[str]:
    places = _places(pool)
    for batch in batches(data.sentences, BATCH_TOKENS):
        shown = shown_columns(pool.columns, pool.templates, batch)
        shown["0"] = [token for sentence in batch for token in sentence.tokens]
        rows = zip(*(shown[name] for name in places), strict=True)
        for sentence in batch:
            for label, row in zip(convert(sentence.labels, data.scheme), rows, strict=False):
                values: list[str] = []
                for value, (name, place) in zip(row, places.items(), strict=True):
                    values += (value.split("|") + [UNDEFINED] * len(place))[: len(place)] if name in BAGS else [value]
                yield "\t".join("_".join(value.split()) or "_" for value in [*values, label]) + "\n"
            yield "\n"


def export(pool: Pool, sets: Mapping[str, Dataset], folder: Path) -> None:
    """Write the file `template`, and `NAME.conll` for each data set that has sentences."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "template").write_text(exported_template(pool), encoding="utf-8")
    for name, data in sets.items():
        if data.sentences:
            with output(folder / f"{name}.conll") as file:
                file.writelines(exported_rows(pool, data))
