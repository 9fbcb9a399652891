"""Deletes whatever a workspace holds that no stage of today's project leaves there, since it may hold deleted text."""

from collections.abc import Mapping

from lexitag.pipeline.corpus.tokeniser import TOKENISER
from lexitag.pipeline.project import WRITTEN_PROJECT
from lexitag.pipeline.stages.stage import Stage
from lexitag.pipeline.workspace import TABLES, Workspace

_FOLDERS = (TABLES, "state", "staging")
_OWN_NAMES = ("lexicon", "teacher", "selection.json")
"""What stages leave at the top of a workspace. Anything else there is the user's, or a published model."""


def remove_leftovers(workspace: Workspace, stages: Mapping[str, Stage]) -> None:
    """Keep only the outputs and the markers of these stages. The records of earlier runs go too, for their messages."""
    kept = {WRITTEN_PROJECT, *(f"state/{name}.json" for name in stages)}
    for stage in stages.values():
        kept.update(stage.files, (f"{TABLES}/{table}" for table in stage.tables))
    if "ingest" in stages:
        kept.add(TOKENISER)
    held = [f"{folder}/{name}" for folder in _FOLDERS for name in workspace.names(folder)]
    for name in [*held, *_OWN_NAMES, "runs"]:
        if name not in kept:
            workspace.remove(name)
