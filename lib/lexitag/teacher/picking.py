"""Which sentences of the raw text the teacher is to label."""

from collections.abc import Iterable, Iterator, Sequence

from lexitag.data.overlap import Overlap
from lexitag.data.raw_sample import Documents, is_reserved, placed_sentences, sampled_documents
from lexitag.data.tasks import Task
from lexitag.data.text.documents import text_key
from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.review.suggesting import greedily, suggestions
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.plan import Plan

_CANDIDATES, _LIST_CANDIDATES = 5, 15
"""The teacher's sentences are picked from a random sample of so many times its budget."""
_SMALL_WORD_WORTH = 0.05
"""What a new word without a capital is worth, beside one with."""
_OVERHEAD_TOKENS = 5
"""Added to a sentence's length, so that headings of two words do not come first."""


def sample_tokens(settings: TeacherSettings) -> int:
    """How much of the raw text the teacher's sentences are picked from."""
    return settings.tokens * (_LIST_CANDIDATES if settings.names else _CANDIDATES)


class Teachable:
    """The sentences of the raw text that may teach: those that are not reserved, and have no labels already."""

    def __init__(self, plan: Plan, reserved: Sequence[Task]) -> None:
        self._plan = plan
        self._reserved = Overlap(task.sentence(plan.tokeniser).tokens for task in reserved)
        self._labelled = {text_key(each.tokens) for each in plan.data.sentences}

    def __contains__(self, sentence: Sentence) -> bool:
        if is_reserved(sentence.document, sentence.lines[0]) or text_key(sentence.tokens) in self._labelled:
            return False
        return sentence.tokens not in self._plan.judging_text and sentence.tokens not in self._reserved

    def among(self, documents: Documents, settings: TeacherSettings) -> list[Sentence]:
        """The distinct ones in as many of the documents as the teacher's sentences are picked from."""
        found: dict[str, Sentence] = {}
        for number, document in sampled_documents(documents.values(), sample_tokens(settings)).items():
            for sentence, _, _ in placed_sentences(number, document, self._plan.tokeniser):
                if sentence in self:
                    found.setdefault(text_key(sentence.tokens), sentence)
        return list(found.values())


def most_instructive_first(candidates: list[Sentence], plan: Plan, lexicon: Lexicon | None) -> Iterator[Sentence]:
    """With a file of labels: by how unsure a quick model is, and unlike each other. Without: by their new words."""
    if not plan.has_training_file and not plan.model_labelled.sentences:
        return _most_new_words_first(candidates)
    tagger = train_tagger("crf", plan.data, Pool.of(plan.data, lexicon), plan.settings.crf, plan.settings.seed)
    return suggestions(Model(tagger, plan.data.scheme), candidates, len(candidates))


def _most_new_words_first(candidates: list[Sentence]) -> Iterator[Sentence]:
    """Next comes the sentence with the most words that none before it has, for its length. Likely names count most."""
    seen = set[str]()

    def worth(tokens: Sequence[str]) -> float:
        new = {word for word in tokens[1:] if word[0].isalpha()} - seen
        names = sum(word[0].isupper() for word in new)
        return (names + _SMALL_WORD_WORTH * (len(new) - names)) / (len(tokens) + _OVERHEAD_TOKENS)

    for sentence in greedily(candidates, lambda each: worth(each.tokens)):
        seen.update(sentence.tokens)
        yield sentence


def within_budget(sentences: Iterable[Sentence], tokens: int) -> list[Sentence]:
    """The first sentences, as many as fit into so many tokens."""
    found = []
    for sentence in sentences:
        if (tokens := tokens - len(sentence)) < 0:
            break
        found.append(sentence)
    return found
