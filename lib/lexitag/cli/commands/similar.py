from pathlib import Path
from typing import Annotated

from typer import Argument

from lexitag.cli.options import AsJson


def command(
    source: Annotated[Path, Argument(metavar="MODEL", help="A model or a workspace.")],
    words: Annotated[list[str], Argument(metavar="WORD...")],
    as_json: AsJson = False,
) -> None:
    """Look up words' counts, neighbours and classes in a lexicon."""
    from lexitag.data.formats.writers import json_line
    from lexitag.lexicon.storage import load_lexicon

    lexicon = load_lexicon(source)
    for word in words:
        entry = lexicon.entry(word)
        if as_json:
            print(json_line(entry))
        elif not entry["count"]:
            print(f"{word}: not in the lexicon")
        else:
            print(f"{word}: seen {entry['count']:,} times\n  similar: {', '.join(entry['similar']) or 'none'}")
            print(
                f"  class {entry['class']}: {', '.join(entry['class_words'])}" if entry["class_words"] else "  no class"
            )
