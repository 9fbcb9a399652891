"""The text that a reader sees in Markdown.

markdown-it gives the lines of each block but no offsets, so its tokens are found again in the source, in order. The
result is HTML of a simple kind, which keeps any HTML that the Markdown held.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.token import Token

from lexitag.data.text.html_text import html_text
from lexitag.data.text.rewriting import Piece, Rewritten, replaced

_FRONT_MATTER = re.compile(r"\n?---[ \t]*\r?\n[\w-]+:.*?\n---[ \t]*(?=[\r\n]|\Z)", re.DOTALL)
_LINE_END = re.compile(r"\r\n?|\n")
_PART = re.compile(r"[^\s|]+|\s+|\|")
"""The parser changes only white space in a block's content, and the `\\|` of a table's cell."""
_BLOCK = "<p>"

_Rule = Callable[[rules_inline.StateInline, bool], bool]


def markdown_text(markdown: str) -> Rewritten:
    """Return a document's text, without its marks, link targets, images, blocks of code and front matter."""
    markdown = markdown.replace("\0", "\ufffd")  # as the parser would
    if markdown.startswith("\ufeff"):
        markdown = "\n" + markdown[1:]
    if front := _FRONT_MATTER.match(markdown):
        markdown = "\n".rjust(front.end()) + markdown[front.end() :]
    tokens = _parser().parse(markdown)
    contents = Rewritten(_block_contents(markdown, tokens))
    html = Rewritten(_simple_html(tokens), contents)
    return html_text(html.text, html)


@cache
def _parser() -> MarkdownIt:
    """Return a parser whose text tokens are spelt as the source is, and whose links and images know where they end."""

    def noting_end(rule: _Rule) -> _Rule:
        def apply(state: rules_inline.StateInline, silent: bool) -> bool:
            matched = rule(state, silent)
            if matched and not silent:
                state.tokens[-1].meta["end"] = state.pos
            return matched

        return apply

    parser = MarkdownIt("js-default", {"html": True}).disable(["autolink", "entity", "text_join"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.inline.ruler.at("link", noting_end(rules_inline.link))
    parser.inline.ruler.at("image", noting_end(rules_inline.image))
    return parser


def _block_contents(markdown: str, tokens: Sequence[Token]) -> Iterator[Piece]:
    """Yield the `content` of the blocks that hold text, end to end, with each word at its place in the source."""
    line_starts, position = [0, *(found.end() for found in _LINE_END.finditer(markdown))], 0
    for token in tokens:
        if token.map:
            position = max(position, line_starts[token.map[0]])
        if token.type == "list_item_open":
            position = markdown.index(token.markup, position) + 1
        elif token.type in ("inline", "html_block"):
            for part in _PART.findall(token.content):
                start = position if part.isspace() else markdown.index(part, position)
                position = start if part.isspace() else start + len(part)
                yield Piece(part, start, position)


def _simple_html(tokens: Sequence[Token]) -> Iterator[Piece]:
    """Yield HTML whose offsets count in the text of `_block_contents`."""
    offset = 0
    for token in tokens:
        if token.type in ("inline", "html_block"):
            yield Piece(_BLOCK, offset, offset)
            whole = [Piece(token.content, 0, len(token.content))]
            for text, start, end in _inline_html(token) if token.type == "inline" else whole:
                yield Piece(text, offset + start, offset + end)
            offset += len(token.content)


def _inline_html(block: Token) -> Iterator[Piece]:
    content, position = block.content, 0
    for token in block.children or ():
        if "end" in token.meta:
            position = token.meta["end"]
            yield Piece(" " * (token.type == "image"), position, position)
        elif token.type in ("softbreak", "hardbreak"):
            position = content.index("\n", position) + 1
            yield Piece(" " if token.type == "softbreak" else "<br>", position, position)
        elif token.type in ("text", "text_special", "html_inline", "code_inline"):
            start = content.index(token.markup or token.content, position)
            position = end = start + len(token.markup or token.content)
            if token.type == "code_inline":
                start = end
                end, position = next(re.compile(f"(?<!`){token.markup}(?!`)").finditer(content, start)).span()
            elif token.type == "text_special":  # such as `\*`
                start = end - len(token.content)
            text = content[start:end]
            signs = () if token.type == "html_inline" else (Piece("&lt;", *at.span()) for at in re.finditer("<", text))
            yield from (Piece(new, start + first, start + last) for new, first, last in replaced(text, signs))
        else:
            mark = "[" if token.type == "link_open" else token.markup
            position = content.index(mark, position) + len(mark)
