"""The ratios of docs/performance.md. Run nothing else meanwhile."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from benchmarks.speed import costs, expectation, processes, search, tagging, thesaurus, training
from benchmarks.speed.ratio import Ratio
from benchmarks.tables import print_table, run_parts

PARTS = {
    "training": training.online,
    "batch": training.batch,
    "search": search.measure,
    "cores": search.cores,
    "tagging": tagging.measure,
    "spacy": tagging.against_spacy,
    "two-cores": processes.two_cores,
    "table": processes.table,
    "starting": processes.starting,
    "audit": processes.audit,
    "em": expectation.measure,
    "thesaurus": thesaurus.measure,
}


def show(name: str, measure: Callable[[Path], Iterable[Ratio]], data: Path) -> None:
    rows = (
        [
            each.what,
            each.peer,
            f"{each.our_seconds:.3g}",
            f"{each.peer_seconds:.3g}",
            f"{each.speed_up:.3g}",
            each.beside,
        ]
        for each in measure(data)
    )
    print_table(name, ["What", "Peer", "Ours, s", "Peer, s", "Speed-up", "Beside"], rows)


run_parts(__doc__, {name: partial(show, name, measure) for name, measure in PARTS.items()} | {"costs": costs.compare})
