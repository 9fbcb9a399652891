"""Names, detects and strips the kinds of markup that text may have."""

import re
from typing import Literal, get_args

from lexitag.data.text.rewriting import Rewritten
from lexitag.errors import LexitagError, suggest

Markup = Literal["html", "markdown"]
MarkupChoice = Markup | Literal["auto"] | None
"""With `auto`, each document is read with the markup that it evidently has."""

MARKUPS: tuple[Markup, ...] = get_args(Markup)
MARKUP_EXTENSIONS: dict[str, Markup] = {
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
}
_HEAD_CHARACTERS = 20_000
_LEAST_SIGNS = 2
_HTML_SIGN = re.compile(r"(?i)</?(?:html|body|div|span|script|table|td|li|h[1-6]|em|strong|[abip])(?:\s[^<>]*)?>")
_MARKDOWN_SIGN = re.compile(r"\]\((?:https?:|[/#.])|^#{1,6} \w|^```|\*\*\w[^*\n]{0,80}\*\*", re.MULTILINE)


def checked_markup(markup: object) -> Markup | None:
    """Return the argument if it names a kind of markup or is None, and raise otherwise."""
    if markup is not None and markup not in MARKUPS:
        raise LexitagError(f"unknown markup {markup}. {suggest(str(markup), MARKUPS)}")
    return markup


def without_markup(text: str, markup: Markup) -> Rewritten:
    """Return the text that a reader would see, with blank lines between blocks. Character references stay."""
    if markup == "html":
        from lexitag.data.text.html_text import html_text

        return html_text(text)
    from lexitag.data.text.markdown_text import markdown_text

    return markdown_text(text)


def evident_markup(text: str) -> Markup | None:
    """Return the kind of markup that the start of a text clearly has, or None."""
    head = text[:_HEAD_CHARACTERS]
    could_be_markdown = "](" in head or "**" in head or "# " in head or "```" in head
    if could_be_markdown and len(_MARKDOWN_SIGN.findall(head)) >= _LEAST_SIGNS:
        return "markdown"
    return "html" if "</" in head and len(_HTML_SIGN.findall(head)) >= _LEAST_SIGNS else None


def checked_choice(choice: object) -> MarkupChoice:
    """Return the argument if it is `auto`, names a kind of markup or is None, and raise otherwise."""
    return "auto" if choice == "auto" else checked_markup(choice)


def markup_of(text: str, choice: MarkupChoice) -> Markup | None:
    """Return the kind of markup with which to read this text."""
    return evident_markup(text) if choice == "auto" else choice
