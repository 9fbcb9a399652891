"""A list of names as a teacher: it labels what it holds, and leaves open whatever might be a name that it lacks."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lexitag.data.text.labels import OUTSIDE, Span, labels_of, spans_of
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.phrases import Entry, Phrases, read_gazetteer
from lexitag.teacher.name_grammar import COMMON_WORDS, NameGrammar

log = logging.getLogger(__name__)

UNNAMED_TYPE = "NAME"
_MOST_MENTIONS = 5
"""Of one name, so that the model learns from many names and not from the few common ones."""
_LONGEST_SENTENCE = 60
_LEAST_SIMILAR = 2
"""A word joins the list if so many of the words that the thesaurus gives for it are listed, with one type."""
_SUBSTITUTIONS, _MOST_SUBSTITUTIONS = 3, 10_000
"""How often each listed name is put in the place of another, and the most such sentences."""
_FEWEST_NAMES = 30
"""With fewer names of a type in the raw text, a model mostly learns them by heart."""
_CANDIDATES = 30
_PLAIN_SHARE = 0.3
"""Sentences without a name, for each one with some."""


class ListTeacher:
    """From a file of names, each with its type beside it, or else of the type NAME."""

    def __init__(self, path: Path, label_map: Mapping[str, str]) -> None:
        named = [(phrase, label or UNNAMED_TYPE) for phrase, label in read_gazetteer(path)]
        entries = [(phrase, label_map.get(label, label)) for phrase, label in named]
        self._path = path
        self.entries = [entry for entry in entries if entry[1] != OUTSIDE]
        if not self.entries:
            raise LexitagError("this list has no names, so there is nothing to learn from.", path)
        self._phrases = Phrases(self.entries, strict=True)

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        """Each sentence with the listed names labelled, and nothing else."""
        return [
            replace(each, labels=labels_of(map(Span._make, self._phrases.find(each.tokens)), len(each)))
            for each in sentences
        ]

    def tokeniser(self, settings: TokeniserSettings) -> Tokeniser:
        """For want of labelled sentences: the usual tokeniser, but it splits at the marks that the list sets apart."""
        joiners = Tokeniser.learn(Sentence(phrase.split()) for phrase, _ in self.entries).conventions.word_joiners
        return Tokeniser.learn(
            [], settings.model_copy(update={"word_joiners": joiners} | settings.model_dump(exclude_none=True))
        )

    def unambiguous(self, sentences: Sequence[Sentence]) -> list[Entry]:
        """The names and their types, without those that are ordinary words too in these sentences."""
        pairs = (pair for each in sentences for pair in zip(each.tokens, each.labels, strict=True))
        ordinary = {token.lower() for token, label in pairs if label == OUTSIDE}
        return [(phrase, label) for phrase, label in self.entries if phrase.lower() not in ordinary]

    def lessons(self, candidates: Sequence[Sentence], lexicon: Lexicon | None, tokeniser: Tokeniser) -> list[Sentence]:
        """The sentences to learn from, in random order: some mentions of each name, and some sentences without any.

        The thesaurus adds names to the list. Listed names are also put in the place of others of their type, so that
        those which the raw text lacks show what names look like too.
        """
        grown = Phrases(self._similar_names(lexicon) + self.entries, strict=True) if lexicon else self._phrases
        split = [
            ([token for each in tokeniser.split(phrase) for token in each], label) for phrase, label in self.entries
        ]
        grammar, lot = NameGrammar(split, candidates, lexicon), random.Random(0)
        found, plain, frames, mentions = [], [], defaultdict(list), Counter[str]()
        for sentence in (each for each in candidates if len(each) <= _LONGEST_SENTENCE):
            spans, possible = grammar.widened(sentence.tokens, list(map(Span._make, grown.find(sentence.tokens))))
            names = {" ".join(sentence.tokens[start:end]).lower() for start, end, _ in spans}
            taught = replace(sentence, labels=labels_of(spans, len(sentence)), possible=possible or None)
            if not spans:
                plain.append(taught)
            for span in spans:
                if not {span.start - 1, span.end}.intersection(taught.open_tokens):
                    frames[span.label].append((taught, span))
            if any(mentions[name] < _MOST_MENTIONS for name in names):
                mentions.update(names)
                found.append(taught)
        if not found:
            raise LexitagError("none of these names is in the raw text, so there is nothing to learn from.", self._path)
        log.info("%s: %s names were found, and label %s sentences", self._path, f"{len(mentions):,}", f"{len(found):,}")
        self._warn_if_short(found, lexicon)
        listed = [(name, label) for name, label in split * _SUBSTITUTIONS if name and frames[label]]
        for name, label in lot.sample(listed, min(len(listed), _MOST_SUBSTITUTIONS)):
            found.append(_substituted(*lot.choice(frames[label]), name))
        found += plain[: int(_PLAIN_SHARE * len(found))]
        return lot.sample(found, len(found))

    def _warn_if_short(self, found: Sequence[Sentence], lexicon: Lexicon | None) -> None:
        """Name each type that has too few names in the raw text, with the thesaurus's candidates for more."""
        met = {
            (" ".join(s.tokens[start:end]).lower(), label) for s in found for start, end, label in spans_of(s.labels)
        }
        counts = Counter(label for _, label in met)
        listed = {phrase.lower() for phrase, _ in self.entries}
        for label in sorted({label for _, label in self.entries if counts[label] < _FEWEST_NAMES}):
            own = (phrase for phrase, other in self.entries if other == label)
            votes = Counter(word for phrase in own for word in lexicon.similar_to(phrase)) if lexicon else Counter()
            candidates = [word for word, _ in votes.most_common() if word.lower() not in listed and word[:1].isalpha()]
            advice = "Add more" if lexicon else "Add more. `lexitag run` learns a thesaurus, which offers candidates"
            if candidates:
                advice = (
                    f"Add those of the thesaurus's candidates that are right: {', '.join(candidates[:_CANDIDATES])}"
                )
            message = "%s is too short to teach %s: the raw text has %d such names, and it takes about %d. %s"
            log.warning(message, self._path, label, counts[label], _FEWEST_NAMES, advice)

    def _similar_names(self, lexicon: Lexicon) -> list[Entry]:
        types, found = dict(self.entries), []
        for word in lexicon.words[COMMON_WORDS:]:
            votes = Counter(types[other] for other in lexicon.similar_to(word) if other in types)
            found += [(word, label) for label, count in votes.items() if count >= _LEAST_SIMILAR]
        return found


def _substituted(sentence: Sentence, span: Span, name: list[str]) -> Sentence:
    """The sentence with another name in the place of that span."""
    start, end, label = span
    tokens, shift = [*sentence.tokens[:start], *name, *sentence.tokens[end:]], len(name) - (end - start)
    labels = [*sentence.labels[:start], *labels_of([Span(0, len(name), label)], len(name)), *sentence.labels[end:]]
    possible = {place + shift * (place >= end): each for place, each in (sentence.possible or {}).items()}
    lines = [*sentence.lines[:1]] * len(tokens)
    made = replace(sentence, tokens=tokens, labels=labels, possible=possible or None, lines=lines)
    return replace(made, text=" ".join(tokens), source=sentence.source._replace(is_copy=True))
