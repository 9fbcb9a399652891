import logging
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import corrections, options
from lexitag.cli.commands.tag import tuned_for_bulk
from lexitag.data.formats.files import extension, whole_text
from lexitag.data.formats.outputs import output
from lexitag.data.text.markup import MARKUP_EXTENSIONS
from lexitag.errors import LexitagError

log = logging.getLogger(__name__)


def command(
    model: options.ModelFolder,
    input: Annotated[Path, Argument(metavar="INPUT", help="A file of text; - is standard input.")],
    *,
    out: options.Output = None,
    types: corrections.HiddenTypes = None,
    key_file: corrections.KeyFile = None,
    hide_above: corrections.HideAbove = None,
    format: Annotated[
        str | None,
        Option(help="lines (a document a line), or text, html or markdown (one document). By default it is one."),
    ] = None,
    always: corrections.Always = None,
    never: corrections.Never = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print a text with its entities replaced by their labels or by pseudonyms. Where in doubt, it hides."""
    from lexitag.tagger.redaction import Redactor

    loaded = corrections.Flags(always=always, never=never, hide_above=hide_above).load(model)
    redactor = Redactor(loaded, corrections.types_of(types), corrections.key_of(key_file))
    by_line = (format or "").lower() == "lines"
    markup = corrections.markup_of(MARKUP_EXTENSIONS.get(extension(input)) if by_line or not format else format)
    text = whole_text(input, encoding)
    documents = re.findall(r".*\n|.+", text) if by_line else [text]
    with output(out) as file, tuned_for_bulk():
        for line, result in enumerate(redactor.documents(documents, markup), 1):
            if not isinstance(result, LexitagError):
                file.write(result.text)
            elif by_line:
                log.warning("%s:%d: withheld, since %s", input, line, result)
                file.write("[WITHHELD]\n")
            else:
                raise LexitagError(f"{result} Nothing was written. For a document a line, give --format lines.", input)
