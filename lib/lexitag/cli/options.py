"""The arguments and options that several commands share."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.data.formats.reading import ReadOptions
from lexitag.errors import LexitagError

ProjectFile = Annotated[str, Argument(metavar="PROJECT", help="The project file's path or URI.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model folder.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting, as in crf.epochs=5. Repeatable.")
]
Output = Annotated[Path | None, Option("--output", "-o", help="Write to this file, not to standard output.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
LexiconFolder = Annotated[Path | None, Option("--lexicon", help="Use the lexicon of this workspace or model.")]

ModelLabelled = Annotated[
    list[Path] | None,
    Option("--model-labelled", help="A file that a model labelled. It teaches, and never scores. Repeatable."),
]
Types = Annotated[
    list[str] | None,
    Option("--types", metavar="FILE=TYPES", help="The only types that a file labels: a.conll=PER,LOC."),
]
Teacher = Annotated[
    str | None,
    Option(
        "--teacher",
        metavar="NAME",
        help="What labels --raw: a language model's URL, a Hugging Face name, a folder or module:function.",
    ),
]
Names = Annotated[
    Path | None,
    Option("--names", help="A list of names and their types, as a teacher that labels --raw."),
]
Rounds = Annotated[
    Path | None,
    Option("--rounds", help="A folder of exports from the annotation tool, which correct and add to --train."),
]

Format = Annotated[
    str | None,
    Option(
        "--format",
        help="columns, conllu, csv, xlsx, json, parquet, spacy, webanno, brat, i2b2, inline, opennlp, brackets, "
        "slashes, pubtator, bioc or ssf. By default it is recognised. A suffix, as in json:tokens, says how offsets "
        "count.",
    ),
]
Encoding = Annotated[str, Option("--encoding", help="The encoding of files that have no byte-order mark.")]
TokenColumn = Annotated[str | None, Option("--token-column", help="The tokens' column, by name or number from 0.")]
LabelColumn = Annotated[str | None, Option("--label-column", help="The labels' column, by name or number from 0.")]
LabelMap = Annotated[
    list[str] | None, Option("--map", metavar="OLD=NEW", help="Rename a type or label; NEW may be O. Repeatable.")
]
WholeRecords = Annotated[bool, Option("--whole-records", help="For spans over text: do not split into sentences.")]
Tokenised = Annotated[bool, Option("--tokenised", help="The text has white space between its tokens.")]
SentencePerLine = Annotated[bool, Option("--sentence-per-line", help="Each line of the text is one sentence.")]


def reading(
    format: str | None,
    encoding: str,
    token_column: str | None,
    label_column: str | None,
    label_map: Iterable[str] | None = None,
    whole_records: bool = False,
) -> ReadOptions:
    pairs = {}
    for entry in label_map or ():
        old, _, new = map(str.strip, entry.partition("="))
        if not old or not new:
            raise LexitagError(f"--map {entry}: write OLD=NEW, as in NEP=PER.")
        pairs[old] = new
    return ReadOptions(format, encoding, token_column, label_column, pairs, whole_records)


def types_by_file(entries: Iterable[str] | None) -> dict[str | PathLike[str], list[str]]:
    found: dict[str | PathLike[str], list[str]] = {}
    for entry in entries or ():
        file, _, types = entry.rpartition("=")
        if not file or not types.strip():
            raise LexitagError(f"--types {entry}: write FILE=TYPES, as in people.conll=PER.")
        found[file] = [name.strip() for name in types.split(",")]
    return found
