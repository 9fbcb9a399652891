"""What a list shows about how its names are built, and so where a text may hold names that the list lacks.

A name has a head, such as `syndrome` or `University`, at the end where the list's words repeat most, and modifiers.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile

from lexitag.data.text.labels import Span, join_label
from lexitag.data.text.sentence import Possible, Sentence
from lexitag.lexicon.lexicon import Lexicon

COMMON_WORDS = 300
"""The commonest words of the raw text are taken to be no modifiers."""
_LEAST_LIFT = 8
"""A head or modifier is at least so many times as common in the list as in the raw text."""
_LEAST_HEAD_COUNT = 2
_LEAST_SIMILAR = 2
"""A word counts as a head or modifier if so many of the words that the thesaurus gives for it do."""
_REACH = 2
"""How many uncommon tokens beside a name are left open, on the side of its modifiers."""


class NameGrammar:
    """The heads and modifiers of a list's names, with the words that the thesaurus likens to them."""

    def __init__(
        self, names: Sequence[tuple[list[str], str]], text: Sequence[Sentence], lexicon: Lexicon | None
    ) -> None:
        """`names` are the list's, each as tokens with its type, and `text` is a sample of the raw text."""
        counts = Counter(token.lower() for each in text for token in each.tokens)
        self._common = {word for word, _ in counts.most_common(COMMON_WORDS)}
        long = [([token.lower() for token in name], label) for name, label in names if len(name) > 1]
        self._step = -1 if len({name[-1] for name, _ in long}) <= len({name[0] for name, _ in long}) else 1
        """The direction from a head to its modifiers."""
        listed, heads = Counter(word for name, _ in long for word in name), defaultdict[str, Counter[str]](Counter)
        for name, label in long:
            heads[name[min(self._step, 0)]][label] += 1
        expected = _LEAST_LIFT * listed.total() / max(counts.total(), 1)
        typical = {word for word, count in listed.items() if count > expected * counts[word] and word.isalnum()}
        self._heads = {
            word: types.most_common(1)[0][0]
            for word, types in heads.items()
            if word in typical and types.total() >= max(_LEAST_HEAD_COUNT, listed[word] / 2)
        }
        self._modifiers = {word for word in typical - self._common if listed[word] > heads[word].total()}
        if lexicon:
            self._add_similar_words(lexicon)

    def _add_similar_words(self, lexicon: Lexicon) -> None:
        heads, modifiers = dict(self._heads), set(self._modifiers)
        for word in lexicon.words[COMMON_WORDS:]:
            similar = [each.lower() for each in lexicon.similar_to(word)]
            for label, count in Counter(heads[each] for each in similar if each in heads).items():
                if count >= _LEAST_SIMILAR:
                    self._heads.setdefault(word.lower(), label)
            if sum(each in modifiers for each in similar) >= _LEAST_SIMILAR:
                self._modifiers.add(word.lower())

    def widened(self, tokens: Sequence[str], matches: list[Span]) -> tuple[list[Span], dict[int, Possible]]:
        """A sentence's names and its tokens in doubt, given the list's own matches.

        A match or a head takes in the modifiers beside it, and the uncommon words beyond those are left open. A head
        without any modifier is no name unless it is listed. An abbreviation in brackets after a name is one too.
        """
        words = [token.lower() for token in tokens]
        listed = {place: span for span in matches for place in range(span.start, span.end)}
        spans, possible, taken = list[Span](), dict[int, Possible](), set[int]()
        for place in range(len(words))[:: self._step]:
            if place in taken or (place not in listed and words[place] not in self._heads):
                continue
            core = listed.get(place) or Span(place, place + 1, self._heads[words[place]])
            start, end, label = span = self._with_modifiers(core, words, listed)
            doubtful = self._uncommon_beside(span, words, listed)
            taken.update(range(start, end))
            possible |= {other: {} for other in doubtful}
            if place in listed or end - start > 1:
                spans.append(span)
                if doubtful and self._step < 0:  # the name may begin earlier
                    possible[start] = {join_label("B", label): 1.0, join_label("I", label): 1.0}
            elif doubtful:
                possible[place] = {}
            else:
                continue
            is_abbreviation = words[end : end + 3 : 2] == ["(", ")"] and tokens[end + 1].isupper()
            if is_abbreviation and end + 1 not in taken and end + 1 not in listed:
                spans.append(Span(end + 1, end + 2, label))
                taken.add(end + 1)
        named = {place for start, end, _ in spans for place in range(start, end)}
        return sorted(spans), {place: labels for place, labels in possible.items() if labels or place not in named}

    def _with_modifiers(self, span: Span, words: list[str], listed: dict[int, Span]) -> Span:
        """The span, grown over modifiers, listed names, and words that a hyphen joins to it."""
        while 0 <= (beside := span.start - 1 if self._step < 0 else span.end) < len(words):
            if words[beside] == "-" and 0 <= beside + self._step < len(words):
                beside += self._step
            elif beside not in listed and words[beside] not in self._modifiers:
                break
            start, end, _ = listed.get(beside) or (beside, beside + 1, "")
            span = span._replace(start=min(start, span.start), end=max(end, span.end))
        return span

    def _uncommon_beside(self, span: Span, words: list[str], listed: dict[int, Span]) -> list[int]:
        beyond = range(span.start - 1, -1, -1) if self._step < 0 else range(span.end, len(words))
        return list(
            takewhile(
                lambda n: n not in listed and words[n].isalnum() and words[n] not in self._common, beyond[:_REACH]
            )
        )
