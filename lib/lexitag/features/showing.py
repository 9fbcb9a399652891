"""Feature columns as text, for people and for CRF++."""

from collections.abc import Iterable, Sequence

from lexitag.features.columns import Columns
from lexitag.features.templates import Template
from lexitag.features.tokens import Tokens
from lexitag.text.sentence import Sentence


def shown_columns(
    columns: Columns, templates: Iterable[Template], sentences: Sequence[Sentence]
) -> dict[str, list[str]]:
    """Every token's value in each column that the templates name."""
    tokens = Tokens(sentences)
    values, types, shown = columns.over(tokens), tokens.types.tolist(), {}
    for name in dict.fromkeys(cell.column for template in templates for cell in template.cells):
        texts = values(name).show()
        shown[name] = list(texts) if values(name).per_token else [texts[word] for word in types]
    return shown
