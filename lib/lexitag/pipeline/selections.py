"""Where a workspace keeps its search's result."""

from lexitag.errors import LexitagError
from lexitag.pipeline.workspace import Workspace
from lexitag.search.selection import Candidate, Selection
from lexitag.search.settings import SearchSettings

SELECTION = "selection.json"
STAGED_TRADEOFFS = "staging/options.json"


def stored_selection(workspace: Workspace) -> Selection | None:
    values = workspace.read_json(SELECTION)
    return None if values is None else Selection.model_validate(values)


def required_selection(workspace: Workspace) -> Selection:
    if selection := stored_selection(workspace):
        return selection
    raise LexitagError("this workspace holds no finished search. Run `lexitag select` first.", workspace.root)


def chosen_candidate(workspace: Workspace, selection: Selection, settings: SearchSettings) -> Candidate:
    """The candidate whose templates the new model has. Under a budget the train stage picks it, so run that first."""
    options = (workspace.read_json(STAGED_TRADEOFFS) or []) if settings.has_budget else []
    numbers = [option["candidate"] for option in options if option["chosen"]]
    return next((each for each in selection.front if each.number in numbers), None) or selection.choose(settings)
