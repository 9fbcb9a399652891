"""How many mentions get their concept's id from a list that has one name for each concept."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.tables import print_table
from lexitag.data.formats.files import whole_text
from lexitag.tagger.features.phrases import Phrases
from lexitag.tagger.linking import Linker
from lexitag.tagger.running_text import Entity

Abstract = tuple[str, list[Entity]]


def abstracts(data: Path, split: str) -> Iterator[Abstract]:
    """Yield each abstract's text with its true mentions and their ids."""
    for record in whole_text(data / f"bio/ids/{split}.pubtator.txt.gz").strip().split("\n\n"):
        title, body, *rows = record.strip().splitlines()
        text = " ".join(line.split("|", 2)[2] for line in (title, body))
        cells = (row.split("\t") for row in rows)
        yield text, [Entity(int(a), int(b), "Disease", name, 1.0, id.strip()) for _, a, b, name, _, id in cells]


def listed_names(data: Path) -> list[tuple[str, str]]:
    """Return each concept's commonest name of over six characters in the training set, with its id."""
    names = defaultdict(Counter)
    for _, mentions in abstracts(data, "train"):
        for mention in mentions:
            if len(mention.text) > 6:
                names[mention.id][mention.text] += 1
    return [(counts.most_common(1)[0][0], id) for id, counts in names.items()]


def ids(data: Path, splits: tuple[str, ...] = ("dev", "test")) -> None:
    names = listed_names(data)
    concepts = {id for _, id in names}
    exact = Phrases(names)
    linker = Linker(names)

    def row(split: str, name: str, link: Callable[[str, list[Entity]], list[Entity]]) -> list[object]:
        pairs = []
        for text, mentions in abstracts(data, split):
            found = link(text, [replace(each, id=exact.label_of(each.text.split())) for each in mentions])
            by_place = {(each.start, each.end): each.id for each in found}
            pairs += [(each.id, by_place.get((each.start, each.end))) for each in mentions]
        right = sum(true == given for true, given in pairs)
        linked = sum(given is not None for _, given in pairs)
        return [split, name, 100 * right / linked, 100 * right / sum(true in concepts for true, _ in pairs)]

    ways = {"exact": lambda _, entities: entities, "output.ids": linker.linked}
    header = ["Split", "Matching", "Precision", "Share of the listed concepts' mentions"]
    print_table("Ids on true spans", header, (row(split, *way) for split in splits for way in ways.items()))
