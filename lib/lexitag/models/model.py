"""A trained model as users hold it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike

from lexitag.errors import LexitagError
from lexitag.models.annotator import Annotator, Entity
from lexitag.models.bundle import Bundle
from lexitag.text.sentence import Sentence


class Model:
    """Get one from `lexitag.load`."""

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator

    @property
    def version(self) -> str:
        """A hash of the model's content."""
        return self._annotator.bundle.version

    def tag(self, tokens: Sequence[str], columns: Sequence[Sequence[str]] = ()) -> list[str]:
        """One sentence's labels, in the training file's scheme. `columns` are that file's further ones, if any."""
        if isinstance(tokens, str):
            raise LexitagError("tag takes a list of tokens. For running text, call entities.")
        tokens, wanted = list(tokens), self._annotator.bundle.column_count
        if not tokens:
            return []
        if len(columns) != wanted or any(len(column) != len(tokens) for column in columns):
            raise LexitagError(f"this model takes {wanted} further column(s), each with a value for every token.")
        return self._annotator.labels([Sentence(tokens, columns=columns)])[0]

    def entities(self, text: str) -> list[Entity]:
        """The entities of one document, in order."""
        return next(self.iter_entities([text]))

    def iter_entities(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """The entities of each document. It reads ahead, and is much faster than a call for each."""
        if isinstance(texts, str):
            raise LexitagError("iter_entities takes many texts. For one, call entities.")
        return (entities for _, entities in self._annotator.documents(texts))


def load(
    folder: str | PathLike[str],
    *,
    min_confidence: float = 0.0,
    always: Mapping[str, str] | None = None,
    never: Iterable[str] = (),
) -> Model:
    """Open a model folder.

    Entities below `min_confidence` are left out. `always` maps phrases to the label that they always get, and the
    phrases of `never` are never entities; both match in any letter case.
    """
    phrases = list((always or {}).items()), [(phrase, "") for phrase in ([never] if isinstance(never, str) else never)]
    return Model(Annotator(Bundle.load(folder), min_confidence, *phrases))
