"""Which column of a table holds the tokens, and which the labels."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from lexitag.data.formats.label_checks import other_content
from lexitag.data.formats.label_spelling import MISSING, holds_spans, is_span_label, label_parts
from lexitag.data.formats.layers import holds_chunks, is_further_layer, tidy_column
from lexitag.data.formats.reading import ENTITY_LABEL_NAMES, HIPE_LABELS, LABEL_NAMES, TOKEN_NAMES, Reading
from lexitag.data.text.labels import OUTSIDE, split_label
from lexitag.errors import LexitagError

Column = Sequence[str]

SENTENCE_NAME = re.compile(r"sent(ence)?[\W_]*(#|id|idx|index|no|nr|num|number)?\.?")
DOCUMENT_NAME = re.compile(r"doc(ument)?[\W_]*(#|id|idx|index|no|nr|num|number|key)?\.?")


def column_number(choice: str, names: Sequence[str], width: int, path: str) -> int:
    """Return the index of a column that the user gave by name, or by a number from 0. The number -1 is the last."""
    if choice.casefold() in names:
        return names.index(choice.casefold())
    if re.fullmatch(r"-?[0-9]{1,4}", choice) and -width <= int(choice) < width:
        return int(choice) % width
    named = f", named {', '.join(names)}" if names else ""
    raise LexitagError(f"there is no column {choice}. This file has columns 0 to {width - 1}{named}.", path)


def named(names: Sequence[str], usual: Sequence[str]) -> int | None:
    """Return the index in a header of the first of the `usual` names that it has, or None if it has none."""
    return next((names.index(name) for name in usual if name in names), None)


def is_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is a header: it has usual column names, or a word above a column of span labels."""
    names = [value.casefold() for value in rows[0]]
    if None not in (named(names, TOKEN_NAMES), named(names, LABEL_NAMES)):
        return True
    for first, *rest in zip(*rows, strict=True):
        types = {split_label(label)[1].casefold() for label in set(rest)}
        is_word = len(first) > 1 and first.casefold() not in types and not is_span_label(first)
        if is_word and OUTSIDE in rest and all(map(is_span_label, set(rest))) and len(types) > 1:
            return label_parts(Counter([first, *rest]))[first] == ("", first)
    return False


def is_run_of_ids(column: Column) -> bool:
    """Whether a column looks like sentence ids: each value fills one run of rows, and never comes back."""
    runs = [value for value, _ in groupby(filter(None, column))]
    return len(column) > 3 and len(set(runs)) == len(runs) <= len(column) / 2


def token_column(columns: Sequence[Column], names: Sequence[str], choice: str | None, path: str) -> tuple[int, str]:
    """Return the index of the token column, judged from a file's first rows, and the reason for that choice."""
    if choice is not None:
        return column_number(choice, names, len(columns), path), "as given"
    if (place := named(names, [*TOKEN_NAMES, "text"])) is not None:
        return place, "by its name"
    for place, column in enumerate(columns):
        is_id = place + 2 < len(columns) and (is_run_of_ids(column) or _counts_up(column))
        is_id |= place == 0 and len(columns) > 1 and is_numbering(column)
        if any(column) and not is_id and not (len(column) > 2 and OUTSIDE in column and holds_spans(Counter(column))):
            return place, "the first that holds no numbering or labels" if place else "the first"
    return 0, "the first"


def is_numbering(column: Column) -> bool:
    """Whether a column numbers the tokens of each sentence, from 0 or 1."""
    numbers = [int(value) for value in column if value.isdecimal() and len(value) < 10]
    ranges = sum(bool(re.fullmatch(r"[0-9]+[-.][0-9]+", value)) for value in column)
    counts_up = sum(now == before + 1 for before, now in pairwise(numbers))
    is_numeric = len(numbers) + ranges >= 0.9 * len(column) and len(numbers) > ranges
    return is_numeric and 2 * counts_up >= len(numbers) and numbers[0] <= 1


def label_column(
    columns: Sequence[Column], names: Sequence[str], token: int, lines: Sequence[int], reading: Reading
) -> tuple[int, dict[int, Column]]:
    """Return the index of the label column, and any further layers of nested spans by their indexes.

    The reason for the choice is noted in `reading`, for `inspect` to show.
    """
    others = [place for place in range(len(columns)) if place != token]
    counts = {place: Counter(columns[place]) for place in others}
    spans = [place for place in others if holds_spans(counts[place])]
    if (choice := reading.options.label_column) is not None:
        label, reason = column_number(choice, names, len(columns), reading.path), "as given"
    elif token + 1 < len(columns) or spans or named(names, LABEL_NAMES) is not None:
        label, reason = _guess_label_column(columns, names, token, counts, spans, reading)
    elif others and not is_numbering(columns[0][:5000]):
        label, reason = others[-1], "the last besides the tokens"
    else:
        label, reason = token, ""
    if label == token:
        raise reading.error(
            "this row has no label. Write a token and its label on each row, or name their columns with "
            "--token-column and --label-column.",
            lines[0],
        )
    reading.choices["labels"] = f"{column_title(label, names)}, {reason}"
    layers = [label]
    for place in spans if choice is None else ():
        # HIPE's further columns are other readings of the same names, with other sets of types.
        if place > label and HIPE_LABELS not in names and is_further_layer(columns[place], columns[layers[-1]]):
            layers.append(place)
        elif place != label and not holds_chunks(counts[place]):
            reading.notes.append(f"{column_title(place, names)} holds spans too; --label-column makes it the labels")
    if len(layers) > 1:
        reading.choices["labels"] = f"the layers of nested spans in columns {label} to {layers[-1]}"
    return label, {place: tidy_column(columns[place]) for place in layers[1:]}


def column_title(place: int, names: Sequence[str]) -> str:
    return f"column {names[place] if names and names[place] else place}"


def _guess_label_column(
    columns: Sequence[Column],
    names: Sequence[str],
    token: int,
    counts: dict[int, Counter[str]],
    spans: list[int],
    reading: Reading,
) -> tuple[int, str]:
    """Choose the labels' column by its name, or by which columns hold spans. Return its index and the reason."""
    layers = [place for place in counts if place in spans or counts[place].keys() <= {"O", "o"}]
    place = named(names, LABEL_NAMES)
    if place in counts:
        twins = [each for each in spans if each != place and _names_numbers(columns[each], columns[place])]
        if twins:
            return twins[0], f"since it names the numbers in {names[place]}"
        if place in layers or not spans or names[place] in ENTITY_LABEL_NAMES:
            return place, "by its name"
    entities = [place for place in layers if not holds_chunks(counts[place])] or layers
    if layers and token > 0 and is_numbering(columns[0][:5000]):
        return entities[0], "the first that holds spans"
    label = last = max(counts)
    if last in layers:
        while label - 1 in layers and is_further_layer(columns[label], columns[label - 1]):
            label -= 1
        return label, "the last" if label == last else "the outermost of nested layers"
    if not spans:
        return last, "the last"
    is_mostly_blank = 2 * sum(counts[last][blank] for blank in ("", "_", MISSING)) >= len(columns[last])
    if names or is_mostly_blank or len(counts[last]) == 1 or other_content(columns[token], columns[last]):
        return entities[0], "since it holds spans and the last does not"
    raise reading.error(
        f"column {entities[0]}, counting from 0, holds spans, and the last holds other tags. "
        f"Say which are the labels: --label-column {entities[0]} or --label-column {last}."
    )


def _names_numbers(labels: Column, numbers: Column) -> bool:
    """Whether one column has the same label wherever the other has the same number, and the other way round."""
    return all(map(str.isdecimal, numbers)) and len(set(zip(labels, numbers, strict=True))) == len(set(numbers)) == len(
        set(labels)
    )


def _counts_up(column: Column) -> bool:
    """Whether a column holds rising numbers, such as the tokens' offsets."""
    if len(column) < 4 or not all(value.isdecimal() and len(value) < 12 for value in column):
        return False
    return sum(int(now) > int(before) for before, now in pairwise(column)) >= 0.75 * (len(column) - 1)
