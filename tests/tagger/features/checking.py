from lexitag.data.text.sentence import Sentence
from lexitag.tagger.features.columns import Columns, token_keys
from lexitag.tagger.features.showing import shown_columns
from lexitag.tagger.features.templates import Template
from lexitag.tagger.features.tokens import Tokens


def column(name, rows, columns=None):
    """Each token's value as text. It checks that the model's keys are equal just where the texts are."""
    columns = columns or Columns()
    sentences = [row if isinstance(row, Sentence) else Sentence(row.split()) for row in rows]
    shown = shown_columns(columns, [Template.parse(f"%x[0,{name}]")], sentences)[name]
    tokens = Tokens(sentences)
    (per_token, first, width), (by_word, _) = columns.place(name), columns.of_words(tokens.words)
    given = columns.given_keys(sentences, len(sentences[0].columns))
    by_token = token_keys(by_word, tokens.types, tokens.starts, given, columns.class_transitions)
    keys = [row[first : first + width].tobytes() for row in (by_token if per_token else by_word[tokens.types])]
    assert len(set(keys)) == len(set(shown)) == len(set(zip(keys, shown, strict=True)))
    return shown
