"""A lexicon as a folder of its own, or taken from a workspace or a model."""

from pathlib import Path

from lexitag.errors import LexitagError
from lexitag.features.lexicon import Lexicon
from lexitag.models.folder import read_folder, refusing_damage, write_folder
from lexitag.parts import Parts

LEXICON_FOLDER = "lexicon"


def save_lexicon(lexicon: Lexicon, folder: Path) -> None:
    parts = Parts({"kind": "lexicon"})
    parts.put_nested("lexicon", lexicon.to_parts())
    write_folder(folder, parts)


def load_lexicon(folder: Path) -> Lexicon:
    with refusing_damage(folder):
        parts = read_folder(folder / LEXICON_FOLDER if (folder / LEXICON_FOLDER).is_dir() else folder)
        if "tagger" in parts.values:
            parts = parts.nested("tagger")
        if "lexicon" not in parts.values:
            raise LexitagError("this model has no lexicon: it was trained without raw text.", folder)
        return Lexicon.from_parts(parts.nested("lexicon"))
