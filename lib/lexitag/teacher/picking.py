"""Which sentences of the raw text the teacher is to label."""

import hashlib
import heapq
from collections.abc import Collection, Iterable, Iterator, Sequence

from lexitag.data.splits import Splits
from lexitag.data.text.documents import text_key
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.review.suggesting import suggestions
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.inputs import Inputs

_CANDIDATES, _LIST_CANDIDATES = 5, 15
"""The teacher's sentences are picked from a random sample of so many times its budget."""
HASHES = 2**62
_SMALL_WORD_WORTH = 0.05
"""What a new word without a capital is worth, beside one with."""
_OVERHEAD_TOKENS = 5
"""Added to a sentence's length, so that headings of two words do not come first."""
_LONGEST_SENTENCE = 1000
"""A longer one is a table or a list that the tokeniser could not split."""


def sample_tokens(settings: TeacherSettings) -> int:
    """How much of the raw text the teacher's sentences are picked from."""
    return settings.tokens * (_LIST_CANDIDATES if settings.names else _CANDIDATES)


def document_hash(text: str) -> int:
    """A number below `HASHES` that names a document, which is a line or a row, and gives its place in the sample."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()) % HASHES


def sampled_documents(texts: Iterable[str], tokens: int, wanted: Collection[int] = ()) -> dict[int, str]:
    """The documents of the lowest hashes that hold about so many tokens, and any that are `wanted`, by their hashes.

    A larger sample holds every smaller one.
    """
    heap: list[tuple[int, int]] = []
    kept: dict[int, str] = {}
    total, found = 0, {}
    for text in texts:
        if (number := document_hash(text)) in wanted:
            found[number] = text
        if number in kept or (total >= tokens and number > -heap[0][0]):
            continue
        kept[number], size = text, max(len(text.split()), len(text) // 20)
        heapq.heappush(heap, (-number, size))
        total += size
        while total - heap[0][1] >= tokens:
            highest, size = heapq.heappop(heap)
            total -= size
            del kept[-highest]
    return dict(sorted((kept | found).items()))


def candidate_sentences(documents: dict[int, str], tokeniser: Tokeniser, excluded: Collection[str]) -> list[Sentence]:
    """The documents' distinct sentences, as written and in order, but for those whose `text_key` is excluded.

    A sentence's `document` is its document's hash, and its `lines` hold its position in that document.
    """
    found: dict[str, Sentence] = {}
    for number, document in documents.items():
        text = tokeniser.plain(document).text
        for position, places in enumerate(tokeniser.offsets(text)):
            tokens, own = [text[start:end] for start, end in places], text[places[0][0] : places[-1][1]]
            if len(tokens) <= _LONGEST_SENTENCE and (key := text_key(tokens)) not in excluded:
                found.setdefault(key, Sentence(tokens, lines=[position] * len(tokens), text=own, document=number))
    return list(found.values())


def labelled_keys(splits: Splits) -> set[str]:
    """The `text_key` of every sentence that has labels already. Dev and test sentences must never be taught."""
    sets = [*splits.named.values(), splits.model_labelled]
    return {text_key(each.tokens) for data in sets for each in data.sentences}


def most_instructive_first(candidates: list[Sentence], inputs: Inputs) -> Iterator[Sentence]:
    """With labels: by how unsure a quick linear model is, and unlike each other. Without: by their new words."""
    if not inputs.data.sentences:
        return _most_new_words_first(candidates)
    settings = inputs.settings
    tagger = train_tagger("crf", inputs.data, Pool.of(inputs.data, inputs.lexicon), settings.crf, settings.seed)
    return suggestions(Model(tagger, inputs.data.scheme), candidates, len(candidates))


def _most_new_words_first(candidates: list[Sentence]) -> Iterator[Sentence]:
    """Next comes the sentence with the most words that none before it has, for its length. Likely names count most."""
    seen = set[str]()

    def worth(tokens: Sequence[str]) -> float:
        new = {word for word in tokens[1:] if word[0].isalpha()} - seen
        names = sum(word[0].isupper() for word in new)
        return (names + _SMALL_WORD_WORTH * (len(new) - names)) / (len(tokens) + _OVERHEAD_TOKENS)

    queue = sorted((-worth(each.tokens), place) for place, each in enumerate(candidates))
    while queue:  # worth only falls, so it is worked out anew only for the sentence at the front
        _, place = heapq.heappop(queue)
        now = -worth(candidates[place].tokens), place
        if queue and now > queue[0]:
            heapq.heappush(queue, now)
        else:
            seen.update(candidates[place].tokens)
            yield candidates[place]


def within_budget(sentences: Iterable[Sentence], tokens: int) -> list[Sentence]:
    """The first sentences, as many as fit into so many tokens."""
    found = []
    for sentence in sentences:
        if (tokens := tokens - len(sentence)) < 0:
            break
        found.append(sentence)
    return found
