"""Spans inside other spans. The outermost ones are layer 1, those directly inside them layer 2, and so on."""

from collections.abc import Iterable, Iterator, Sequence

from lexitag.data.text.labels import Span


def in_order(spans: Iterable[Span]) -> list[Span]:
    """Sort spans by their start, with outer before inner. Spans of the same extent keep their order."""
    return sorted(spans, key=lambda span: (span.start, -span.end))


def layers_of(spans: Iterable[Span]) -> list[list[Span]]:
    """Return the spans by layer, outermost first. Of two with the same extent, the first is the outer one.

    A span that crosses an earlier or longer one is left out, and so is one that repeats another exactly.
    """
    layers: list[list[Span]] = []
    around: list[Span] = []
    for span in in_order(dict.fromkeys(spans)):
        holders = [each for each in around if span.start < each.end]
        if holders and holders[-1].end < span.end:
            continue
        if len(holders) == len(layers):
            layers.append([])
        layers[len(holders)].append(span)
        around = [*holders, span]
    return layers


def outer_and_inner(spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """Return the first of `layers_of`, and the spans of all the others in order."""
    outer, *others = layers_of(spans) or [[]]
    return outer, in_order(span for layer in others for span in layer)


def within(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Return the spans that lie between `start` and `end`, with positions counted from `start`."""
    return [
        Span(each.start - start, each.end - start, each.label)
        for each in spans
        if start <= each.start < each.end <= end
    ]


def pieces_of(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, str | None, bool]]:
    """Cut a text at the edges of its spans, which come `in_order`, so that it can be marked up.

    Each piece comes with the label of the span whose edge follows it, and whether that span opens there. The last
    piece has None.
    """
    position, unclosed = 0, list[Span]()
    for span in [*spans, None]:
        while unclosed and (span is None or unclosed[-1].end <= span.start):
            _, end, label = unclosed.pop()
            yield text[position:end], label, False
            position = max(position, end)
        if span:
            yield text[position : span.start], span.label, True
            position = max(position, span.start)
            unclosed.append(span)
    yield text[position:], None, False
