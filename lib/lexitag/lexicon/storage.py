"""Saves a lexicon as a folder, and loads one from such a folder, a workspace or a model."""

from pathlib import Path

from lexitag.errors import LexitagError
from lexitag.lexicon.lexicon import Lexicon
from lexitag.storage.model_folder import read_folder, refusing_damage, write_folder
from lexitag.storage.state_dict import StateDict

LEXICON_FOLDER = "lexicon"


def save_lexicon(lexicon: Lexicon, folder: Path) -> None:
    stored = StateDict({"kind": "lexicon"})
    stored.put_nested("lexicon", lexicon.to_state_dict())
    write_folder(folder, stored)


def load_lexicon(folder: Path) -> Lexicon:
    with refusing_damage(folder):
        stored = read_folder(folder / LEXICON_FOLDER if (folder / LEXICON_FOLDER).is_dir() else folder)
        if "tagger" in stored.values:
            stored = stored.nested("tagger")
        if "lexicon" not in stored.values:
            raise LexitagError("this model has no lexicon: it was trained without raw text.", folder)
        return Lexicon.from_state_dict(stored.nested("lexicon"))
