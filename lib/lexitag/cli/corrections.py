"""The options that correct a model's entities or redact them, which several commands share."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Option

from lexitag.data.text.markup import MARKUPS, MarkupChoice, checked_choice
from lexitag.errors import LexitagError, suggest
from lexitag.tagger.calling import DEFAULT_SHARE
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model

MinConfidence = Annotated[
    float | None, Option(help="Leave out entities that are less sure, from 0 to 1. It replaces the model's thresholds.")
]
Always = Annotated[
    Path | None, Option(help="Phrases that are always entities: phrase, tab, label, and perhaps tab, id.")
]
Never = Annotated[Path | None, Option(help="Phrases that are never entities, one a line.")]
Alternatives = Annotated[
    bool, Option("--alternatives", help="Add the likely spans that the best path leaves out, down to --min-confidence.")
]
Ids = Annotated[Path | None, Option(help="Names with their ids: phrase, tab, id. Variants of a name match too.")]
HiddenTypes = Annotated[
    list[str] | None, Option("--types", metavar="TYPES", help="The types to hide, as in PER,LOC. By default all.")
]
KeyFile = Annotated[Path | None, Option(help="A file with a secret. Each name then gets a pseudonym of its own.")]
HideAbove = Annotated[
    float | None, Option(help="Hide the tokens with at least this probability. By default the model's own, or 0.05.")
]
TeacherOnCall = Annotated[
    str | None,
    Option(
        "--teacher",
        metavar="NAME",
        help="Ask this teacher about the sentences in most doubt: a URL, a Hugging Face name, a folder or "
        "module:function.",
    ),
]
TeacherShare = Annotated[
    float | None, Option(help=f"The share of the tokens that --teacher is asked about; {DEFAULT_SHARE} by default.")
]
TeacherSettings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting of --teacher, as in teacher.timeout=30. Repeatable."),
]


class Flags(NamedTuple):
    """The options that are laid over a model's own corrections."""

    min_confidence: float | None = None
    always: Path | None = None
    never: Path | None = None
    alternatives: bool = False
    ids: Path | None = None
    hide_above: float | None = None

    def lists(self) -> Corrections:
        lists = Corrections.read(self.always, self.never, self.ids)
        return lists if self.hide_above is None else replace(lists, hide_above={"": self.hide_above})

    def load(self, folder: Path) -> Model:
        return Model.load(folder).corrected(self.lists(), self.min_confidence, self.alternatives)


def types_of(given: list[str] | None) -> list[str] | None:
    return [name.strip() for each in given for name in each.split(",") if name.strip()] if given else None


def key_of(file: Path | None) -> bytes | None:
    return file.read_bytes().strip() if file else None


def markup_of(name: str | None) -> MarkupChoice:
    """Read an option that names a kind of markup, or `text` for none. Without it, markup is recognised."""
    if name is not None and name.lower() not in (*MARKUPS, "text", "auto"):
        raise LexitagError(f"unknown format {name}. {suggest(name, [*MARKUPS, 'text'])}")
    return None if name and name.lower() == "text" else checked_choice((name or "auto").lower())


def teacher_settings(teacher: str | None, share: float | None, assignments: list[str] | None) -> dict[str, Any]:
    """Read the `--set` options of a teacher on call."""
    if not teacher:
        if share is not None or assignments:
            raise LexitagError(f"--{'set' if assignments else 'teacher-share'} is for a teacher. Add --teacher.")
        return {}
    from lexitag.settings import overridden

    return overridden({}, assignments or ())


def refuse_without_redact(redact: bool, **flags: object) -> None:
    given = [name for name, value in flags.items() if value is not None]
    if given and not redact:
        raise LexitagError(f"--{given[0].replace('_', '-')} is for redaction. Add --redact.")
