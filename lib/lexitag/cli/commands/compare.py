import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options


def command(
    first: Annotated[Path, Argument(metavar="A", help="A model folder.")],
    second: Annotated[Path, Argument(metavar="B", help="Another.")],
    gold: Annotated[Path, Argument(metavar="GOLD", help="A labelled file.")],
    *,
    count: Annotated[int, Option("-n", min=0, help="How many changed entities to list. JSON has all.")] = 50,
    as_json: options.AsJson = False,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
) -> None:
    """Give B's F1 less A's with a paired interval, and the entities that changed."""
    from lexitag.data.formats.labelled import read_labelled
    from lexitag.review.comparison import compare
    from lexitag.tagger.model import Model

    loaded = Model.load(first), Model.load(second)
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    one, other, difference, changes = compare(*loaded, read_labelled(gold, how, like=loaded[0].scheme))
    if as_json:
        values = {"a": one.to_values(), "b": other.to_values(), **difference._asdict()}
        print(json.dumps(values | {"changes": [each._asdict() for each in changes]}, ensure_ascii=False, indent=1))
        return
    gain, low, high = (f"{100 * share:+.2f}" for share in difference[:3])
    print(f"F1 of A {100 * one.f1:.2f}, of B {100 * other.f1:.2f}")
    print(f"B - A: {gain}, 95% interval {low} to {high}, p = {difference.p_value:.3f}")
    for change in changes[:count]:
        print(
            f"{gold}:{change.line}: only {change.only}, {'right' if change.right else 'wrong'}: {change.label} "
            f"{change.text}"
        )
    if len(changes) > count:
        print(f"and {len(changes) - count:,} more")
