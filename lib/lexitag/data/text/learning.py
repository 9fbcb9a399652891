"""Learns a corpus's tokenisation conventions from its tokens.

A convention leaves its default only on repeated evidence, so that a few more sentences seldom change it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import regex

from lexitag.data.text.conventions import (
    COMMON_ABBREVIATION,
    IDEOGRAPH,
    OPENER_CHARACTERS,
    ORDINAL,
    SENTENCE_MARK,
    SHORT_CASELESS_WORD,
    WORD_CHARACTER,
    Conventions,
)
from lexitag.data.text.normalise import normalise
from lexitag.data.text.scripts import EAST_ASIAN
from lexitag.data.text.units import units_of_tokens
from lexitag.data.text.words import clitic_form

_LEAST_EVIDENCE = 3
_TOKENS_PER_EVIDENCE = 50_000
# A mark that stands alone may have been printed with spaces, as a dash is, so a minority of joined uses decides.
_LEAST_JOINED_SHARE = 0.2
_LEAST_UNSPACED_SHARE, _FEWEST_WORDS_TO_SEGMENT = 0.1, 50
_MOST_OPENERS, _LEAST_OPENING_SHARE = 300, 0.1
_MOST_COMMON_WORDS = 400

_MARK = r"[\p{P}\p{S}]"
_INNER_MARKS = regex.compile(rf"(?<=({WORD_CHARACTER}))({_MARK})(?=({WORD_CHARACTER}))")
_LEADING_MARK = regex.compile(rf"({_MARK}){WORD_CHARACTER}")
_TRAILING_MARK = regex.compile(rf"(?r){WORD_CHARACTER}{SENTENCE_MARK}?({_MARK})\Z")
_CLITIC = regex.compile(r"n't|'[\p{L}\p{M}]{1,4}|[\p{Ll}\p{M}]{1,6}'")
_is_mark = regex.compile(_MARK).fullmatch
_is_word_character = regex.compile(WORD_CHARACTER).fullmatch
_is_short_word = regex.compile(r"[\p{L}\p{M}]{2,8}|\p{Lo}|(?:[\p{L}\p{M}]{1,6}\.){1,3}[\p{L}\p{M}]{2,6}").fullmatch
_is_short_caseless_word = regex.compile(SHORT_CASELESS_WORD).fullmatch
_is_as_short_as_initial = regex.compile(rf"\p{{Ll}}\p{{M}}*|{SHORT_CASELESS_WORD}").fullmatch
_is_ordinal = regex.compile(ORDINAL).fullmatch
_is_common_abbreviation = regex.compile(COMMON_ABBREVIATION).fullmatch


class _Evidence:
    """Counts of the tokens, and of what stands around each mark."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self.tokens = Counter(token for tokens in sentences for token in tokens)
        self.least = _LEAST_EVIDENCE + self.tokens.total() // _TOKENS_PER_EVIDENCE
        self.between: Counter[tuple[str, str, str]] = Counter()
        """Counts of (token before, punctuation mark, token after), for marks that are tokens of their own."""
        self.dot_kept: Counter[str] = Counter()
        self.dot_split: Counter[str] = Counter()
        self.dot_final: Counter[str] = Counter()
        """These three count words before a dot: with the dot attached, with it split off, and at a sentence's end."""
        marks = set(filter(_is_mark, self.tokens))
        for tokens in sentences:
            last = len(tokens) - 1
            while last > 0 and tokens[last] in marks and tokens[last] != ".":
                last -= 1
            for position, token in enumerate(tokens):
                if token in marks and 0 < position < len(tokens) - 1:
                    self.between[tokens[position - 1], token, tokens[position + 1]] += 1
                if token == "." and position > 0:
                    (self.dot_split if position < last else self.dot_final)[normalise(tokens[position - 1])] += 1
                elif token[-1:] == "." and len(token) > 1:
                    (self.dot_kept if position < last else self.dot_final)[normalise(token[:-1])] += 1

    def decide(self, yes: float, no: float, default: bool) -> bool:
        return yes > no if max(yes, no) >= self.least else default

    def dots(self, is_wanted: Callable[[str], Any], unwanted: Sequence[str] = ()) -> tuple[int, int, int]:
        """How often such words kept their dot, had it split off, and ended a sentence."""
        kept, split, final = (
            sum(count for word, count in counts.items() if is_wanted(word) and word not in unwanted)
            for counts in (self.dot_kept, self.dot_split, self.dot_final)
        )
        return kept, split, final


def learn_conventions(sentences: Sequence[Sequence[str]]) -> Conventions:
    evidence = _Evidence(sentences)
    clitics = _clitics(evidence)
    word_joiners, number_joiners = _joiners(evidence, clitics)
    leading_marks, trailing_marks = _edge_marks(evidence, clitics, "-" in word_joiners)
    abbreviations = _abbreviations(evidence)
    ordinary = _non_abbreviations(evidence)
    kept, split, _ = evidence.dots(_is_common_abbreviation, ordinary)
    short_kept, short_split, short_final = evidence.dots(_is_short_caseless_word, ordinary)
    ordinal_kept, ordinal_split, ordinal_final = evidence.dots(_is_ordinal)
    short = evidence.decide(short_kept + short_split, 2 * short_final, False)
    ordinals = evidence.decide(ordinal_kept + ordinal_split / 4, ordinal_final, True)
    ideographs = Counter(len(token) == 1 for token in filter(regex.compile(IDEOGRAPH).match, evidence.tokens))
    split_ideographs = evidence.decide(ideographs[True], 20 * ideographs[False], False)
    lower_case = sum(tokens[0][:1].islower() for tokens in sentences if tokens)
    openers = _openers(sentences)
    inner_stops = evidence.dot_split.total() + evidence.dot_kept.total()
    return Conventions(
        word_joiners=word_joiners,
        number_joiners=number_joiners,
        leading_marks=leading_marks,
        trailing_marks=trailing_marks,
        clitics=clitics,
        abbreviations=abbreviations,
        non_abbreviations=tuple(word for word in ordinary if short or word.islower()),
        short_abbreviations=short,
        split_abbreviations=evidence.decide(split + short * short_split, kept + short * short_kept, False),
        ordinals=ordinals,
        split_ordinals=ordinals and evidence.decide(ordinal_split, ordinal_kept, False),
        split_ideographs=split_ideographs,
        lower_case_sentences=evidence.decide(lower_case, len(sentences) - lower_case, False),
        # Records such as citations are full of stops that end nothing.
        sentence_per_line=len(sentences) >= 10 and inner_stops > 2 * len(sentences) and not openers,
        narrow_letters=_prefers_narrow_letters(evidence),
        units="" if split_ideographs else _units(evidence),
        openers=openers,
        common_words=_common_words(evidence),
    )


def _units(evidence: _Evidence) -> str:
    """What the tokens of scripts without spaces are. With no labelled text at all, ICU's words are the best guess."""
    units, share = units_of_tokens(evidence.tokens)
    if share < _LEAST_UNSPACED_SHARE:
        return "" if evidence.tokens else "words"
    return "words" if units == "learned" and share * evidence.tokens.total() < _FEWEST_WORDS_TO_SEGMENT else units


def _openers(sentences: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The beginnings of Thai or Lao sentences that are seldom found anywhere else."""
    texts = ["".join(tokens) for tokens in sentences if tokens and "\u0e00" <= tokens[0] < "\u0f00"]
    counts, whole = Counter(text[:OPENER_CHARACTERS] for text in texts), "".join(texts)
    common = [(opener, count) for opener, count in counts.most_common(_MOST_OPENERS) if count >= _LEAST_EVIDENCE]
    return tuple(sorted(opener for opener, count in common if count >= _LEAST_OPENING_SHARE * whole.count(opener)))


def _common_words(evidence: _Evidence) -> tuple[str, ...]:
    words = Counter({token: count for token, count in evidence.tokens.items() if token.isalpha() and token.islower()})
    return tuple(sorted(word for word, count in words.most_common(_MOST_COMMON_WORDS) if count >= evidence.least))


def _prefers_narrow_letters(evidence: _Evidence) -> bool:
    """Whether the corpus is Chinese, Japanese or Korean, and has next to no full-width letters or digits."""
    east_asian, narrow, wide = (
        sum(evidence.tokens[token] for token in filter(regex.compile(f"[{characters}]").search, evidence.tokens))
        for characters in (EAST_ASIAN, "0-9A-Za-z", "０-９Ａ-Ｚａ-ｚ")
    )
    return east_asian >= evidence.least and evidence.decide(narrow, 10 * wide, False)


def _clitics(evidence: _Evidence) -> tuple[str, ...]:
    """Tokens such as `'s` and `l'` that stand alone more often than they are part of a word."""
    forms: Counter[str] = Counter()
    for token, count in evidence.tokens.items():
        if "'" in token or "’" in token:
            forms[clitic_form(token)] += count

    def is_clitic(clitic: str) -> bool:
        is_part = str.startswith if clitic[-1] == "'" else str.endswith
        joined = sum(count for form, count in forms.items() if form != clitic and is_part(form, clitic))
        return forms[clitic] > joined

    frequent = (form for form, count in forms.items() if count >= evidence.least and _CLITIC.fullmatch(form))
    return tuple(sorted(filter(is_clitic, frequent)))


def _joiners(evidence: _Evidence, clitics: Sequence[str]) -> tuple[str, str]:
    """The marks that stay inside words, and those that stay between digits."""
    joined: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    split: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    for token, count in evidence.tokens.items():
        if not token.isalnum() and "://" not in token:
            for before, mark, after in _INNER_MARKS.findall(token):
                joined[before.isdecimal() and after.isdecimal()][mark] += count
    for (before, mark, after), count in evidence.between.items():
        if not (_is_word_character(before[-1:]) and _is_word_character(after[:1])):
            continue
        in_number = before[-1].isdecimal() and after[0].isdecimal()
        is_stop = mark == "." and not in_number and not (after[0].islower() or len(before) == len(after) == 1)
        is_quote = mark in "'’" and not (len(after) <= 2 and after.islower())
        is_list = mark == "," and in_number and len(after) != 3
        if not (is_stop or is_quote or is_list or mark == "&"):
            split[in_number][mark] += count
    for apostrophe in "'’":  # a clitic is split from a word that was first kept whole
        joined[False][apostrophe] += sum(evidence.tokens[clitic.replace("'", apostrophe)] for clitic in clitics)

    def joins(mark: str, in_number: bool, by_default: bool) -> bool:
        count = joined[in_number][mark]
        total = count + split[in_number][mark]
        if by_default:
            return total < evidence.least or count >= _LEAST_JOINED_SHARE * total
        return count >= max(5 * evidence.least, _LEAST_JOINED_SHARE * total)

    def decided(in_number: bool, default: str) -> str:
        return _in_order(mark for mark in {*default, *joined[in_number]} if joins(mark, in_number, mark in default))

    return decided(False, Conventions.word_joiners), decided(True, Conventions.number_joiners)


def _edge_marks(evidence: _Evidence, clitics: Sequence[str], hyphens_join: bool) -> tuple[str, str]:
    """The marks that stay on the start of a word, and on its end, more often than they stand alone."""
    leading: Counter[str] = Counter()
    trailing: Counter[str] = Counter()
    for token, count in evidence.tokens.items():
        if token.isalnum() or clitic_form(token) in clitics:
            continue
        if match := _LEADING_MARK.match(token):
            leading[match[1]] += count
        if match := _TRAILING_MARK.search(token):
            trailing[match[1]] += count
    alone = evidence.tokens.copy()
    alone["."] = sum(alone[mark] for mark in filter(regex.compile(SENTENCE_MARK).fullmatch, alone))
    if hyphens_join:  # then one that stands alone is a dash, and says nothing of `Ein- und Ausgang`
        alone["-"] = 0

    def decided(attached: Counter[str]) -> str:
        return _in_order(
            mark for mark, count in attached.items() if count >= 3 * evidence.least and count > alone[mark]
        )

    return decided(leading), decided(trailing)


def _abbreviations(evidence: _Evidence) -> tuple[str, ...]:
    """Short words that nearly always have a dot, and seldom at the end of a sentence."""
    entries = []
    for word in filter(_is_short_word, evidence.dot_kept | evidence.dot_split):
        kept, split, final = evidence.dot_kept[word], evidence.dot_split[word], evidence.dot_final[word]
        bare = evidence.tokens[word] - split - final
        if kept >= max(split, final + 1, _LEAST_EVIDENCE):
            entries.append(f"{word}.")
        elif split >= max(_LEAST_EVIDENCE, 4 * final, 2 * bare) and len(word) <= 5:
            entries.append(f"{word} .")
    return tuple(sorted(entries))


def _non_abbreviations(evidence: _Evidence) -> tuple[str, ...]:
    """Words as short as an initial that often come before a full stop, and far more often without one."""

    def is_ordinary(word: str) -> bool:
        stops = evidence.dot_split[word] + evidence.dot_final[word]
        return stops >= max(evidence.least, 4 * evidence.dot_kept[word]) and evidence.tokens[word] > 3 * stops

    short = filter(_is_as_short_as_initial, evidence.dot_split | evidence.dot_final)
    return tuple(sorted(filter(is_ordinary, short)))


def _in_order(marks: Iterable[str]) -> str:
    return "".join(sorted(marks))
