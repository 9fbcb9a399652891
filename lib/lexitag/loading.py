"""Opens a model, wherever it is kept."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from lexitag.extras import naming_extras
from lexitag.storage.files import absolute, is_uri
from lexitag.tagger.corrections import Corrections, refuse_expression
from lexitag.tagger.model import Model

_WITHOUT_JAVA = ("s3://", "gs://")


@naming_extras()
def load(
    folder: str | os.PathLike[str],
    *,
    min_confidence: float | None = None,
    always: Mapping[str, str | tuple[str, str]] | None = None,
    never: Iterable[str] = (),
    alternatives: bool = False,
    hide_above: float | None = None,
) -> Model:
    """Open a model folder by its path or URI, and lay corrections over those that it holds.

    Entities below `min_confidence` are left out. `always` maps phrases to the label that they always get, or to a
    label and an id, and the phrases of `never` are never entities; both match whole words. `alternatives`
    adds the likely spans that the best path leaves out. `redact` hides the tokens whose probability is `hide_above`
    or more.

    Arrow reads `s3://` and `gs://`. Other URIs, such as `hdfs://` and `s3a://`, need Spark's JVM.
    """
    listed = {phrase: value if isinstance(value, tuple) else (value, "") for phrase, value in (always or {}).items()}
    lists = Corrections(
        always=[(phrase, label) for phrase, (label, _) in listed.items()],
        never=[(phrase, "") for phrase in ([never] if isinstance(never, str) else never)],
        ids=[(phrase, str(id)) for phrase, (_, id) in listed.items() if id != ""],
        hide_above={} if hide_above is None else {"": hide_above},
    )
    for phrase, _ in (*lists.always, *lists.never):
        refuse_expression(phrase)
    model = _load_from_uri(folder) if isinstance(folder, str) and is_uri(folder) else Model.load(folder)
    return model.corrected(lists, min_confidence, alternatives)


def _load_from_uri(uri: str) -> Model:
    from lexitag.storage.locations import downloaded_folder, local_folder

    if uri.startswith(_WITHOUT_JAVA):
        from lexitag.storage.arrow_files import ArrowFiles

        copy = downloaded_folder(ArrowFiles(uri), absolute(uri.partition("?")[0], Path()))
    else:
        copy = local_folder(uri)
    with copy as folder:
        return Model.load(folder)
