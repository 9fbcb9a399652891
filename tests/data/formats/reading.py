"""One made-up sentence, and ways to look at what was read."""

from lexitag.data.text.labels import spans_of

TEXT = "Zoë van Li sailed to Köln"
TOKENS = TEXT.split()
LABELS = ["B-PER", "I-PER", "I-PER", "O", "O", "B-LOC"]
SPANS = [[0, 10, "PER"], [21, 25, "LOC"]]
NAMES = [("Zoë van Li", "PER"), ("Köln", "LOC")]


def names(data):
    spans = ((each, span) for each in data.sentences for span in spans_of(each.labels))
    return [(" ".join(each.tokens[start:end]), label) for each, (start, end, label) in spans]


def rows(*columns, separator="\t"):
    """A table of these columns, each a list or a string of values."""
    values = [column.split() if isinstance(column, str) else column for column in columns]
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*values, strict=True))


def warned(data, part):
    return any(part in warning for warning in data.warnings)
