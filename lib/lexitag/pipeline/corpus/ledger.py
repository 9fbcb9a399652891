"""The record of what the table `corpus` holds, and of how much it has changed."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from lexitag.pipeline.workspace import Workspace

LEDGER = "state/corpus.json"


@dataclass
class Ledger:
    """What the corpus holds. It is written before the table is changed and again after, so a kill misleads no run."""

    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each source: its `sentences` and `tokens`, and its dropped lines by reason."""
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each source that is a table and is known to be read: its `state` then, and any `bookmark`."""
    churn: int = 0
    """All the tokens that were ever added or removed."""
    is_settled: bool = False
    """Whether the table is known to hold just these sources."""

    @property
    def tokens(self) -> int:
        return sum(counts.get("tokens", 0) for counts in self.counts.values())

    @classmethod
    def read(cls, workspace: Workspace) -> Self:
        return cls(**workspace.read_json(LEDGER) or {})

    def write(self, workspace: Workspace) -> None:
        workspace.write_json(LEDGER, asdict(self))
