import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, TextIO

from typer import Argument, Option

from lexitag.cli import corrections, options
from lexitag.data.formats.files import extension, text_lines, text_pieces
from lexitag.data.formats.untagged import input_format, read_untagged, write_tagged
from lexitag.data.formats.writers import json_line, output
from lexitag.data.text.markup import MARKUP_EXTENSIONS, MARKUPS, Markup, checked_markup
from lexitag.errors import LexitagError
from lexitag.tagger.calling import summary_of
from lexitag.tagger.model import Model
from lexitag.tagger.running_text import Entity, TaggedBlock

log = logging.getLogger(__name__)

_MOST_CORES = 4
"""Reading and writing take one core, so more than this add nothing."""


def command(
    model: options.ModelFolder,
    input: Annotated[Path, Argument(metavar="INPUT", help="A column file or text; - is standard input.")],
    *,
    out: options.Output = None,
    format: Annotated[
        str | None,
        Option(
            help="columns, lines (a document a line), or text, html or markdown (one document). By default it is "
            "recognised."
        ),
    ] = None,
    min_confidence: corrections.MinConfidence = None,
    always: corrections.Always = None,
    never: corrections.Never = None,
    ids: corrections.Ids = None,
    html: Annotated[bool, Option("--html", help="Write a page of highlighted text.")] = False,
    tokenised: options.Tokenised = False,
    sentence_per_line: options.SentencePerLine = False,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    alternatives: corrections.Alternatives = False,
    teacher: corrections.TeacherOnCall = None,
    teacher_share: corrections.TeacherShare = None,
    assignments: corrections.TeacherSettings = None,
    cores: Annotated[
        int | None, Option(min=1, help="How many cores to use. By default all, up to four. The output is the same.")
    ] = None,
) -> None:
    """Append labels to a column file's rows, or print a JSON line of entities for each document of a text."""
    loaded = corrections.Flags(min_confidence, always, never, alternatives, ids).load(model)
    loaded = replace(loaded, tokeniser=loaded.tokeniser.declared(tokenised or None, sentence_per_line or None))
    markup = _markup_of(input, format)
    processes = cores or min(_usable_cores(), _MOST_CORES)
    is_text = html and input.suffix.lower() in ("", ".txt")
    form = "text" if markup else input_format(input, format or ("text" if is_text else None), encoding)
    if form == "columns" and (html or ids):
        flag = "--html" if html else "--ids"
        raise LexitagError(
            f"{flag} is for running text, and this is a column file. Give --format text or lines.", input
        )
    settings = corrections.teacher_settings(teacher, teacher_share, assignments)
    with _calling(loaded, teacher, teacher_share, settings) as loaded, output(out) as file, tuned_for_bulk():
        if form == "columns":
            how = options.reading(None, encoding, token_column, None)
            stream = read_untagged(input, how, loaded.column_count)
            for blocks, labels in loaded.streamed(stream, loaded.written_layers, processes):
                write_tagged(file, blocks, labels)
            return
        texts = [text_pieces(input, encoding)] if form == "text" else ([line] for line in text_lines(input, encoding))
        documents = loaded.tag_texts(texts, markup, processes)
        if html:
            from lexitag.report.marking import highlighted_page

            file.writelines(highlighted_page(documents))
        else:
            is_shown = {"id": loaded.corrections.ids, "found_by": teacher}
            names = [each.name for each in fields(Entity) if is_shown.get(each.name, True)]
            for document in documents:
                _write_document(file, document, names)


@contextmanager
def _calling(model: Model, teacher: str | None, share: float | None, settings: dict[str, Any]) -> Iterator[Model]:
    """Give the model with that teacher on call, if one is named, and say afterwards what the teacher did."""
    if not teacher:
        yield model
        return
    from lexitag.teacher.on_call import Call, ModelWithTeacher

    call = Call.of(model, teacher, share, settings)
    yield (calling := ModelWithTeacher.of(model, call, call.load()))
    log.info("%s", summary_of(calling.caller.counts))


@contextmanager
def tuned_for_bulk() -> Iterator[None]:
    """Have Python hand over sooner to the threads that feed the workers, which would wait 5 ms for each 64 kB."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0002)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _markup_of(path: Path, format: str | None) -> Markup | None:
    """Return the markup that --format names or, without that option, the one that the file's extension does."""
    if format is None:
        return MARKUP_EXTENSIONS.get(extension(path))
    return checked_markup(format.lower()) if format.lower() in MARKUPS else None


def _write_document(file: TextIO, blocks: Iterable[TaggedBlock], names: list[str]) -> None:
    """Write those fields of a document's entities as one line of JSON, a block at a time."""
    opening = '{"entities": ['
    for _, _, entities in blocks:
        if entities:
            file.write(opening + json_line([{name: getattr(each, name) for name in names} for each in entities])[1:-1])
            opening = ", "
    file.write("]}\n" if opening == ", " else opening + "]}\n")
