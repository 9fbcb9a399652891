"""Splits each stretch of text between white space into tokens."""

import regex

from lexitag.data.text.conventions import (
    COMMON_ABBREVIATION,
    IDEOGRAPH,
    ORDINAL,
    SENTENCE_MARK,
    SHORT_CASELESS_WORD,
    WORD_CHARACTER,
    Conventions,
)
from lexitag.data.text.normalise import nfc

BREAK = ""
"""A marker among the tokens where a sentence may end. The next token decides whether it does."""

_MOST_REMEMBERED = 200_000
_LONGEST_REMEMBERED = 64
_CLOSER = r"""[\p{Pe}\p{Pf}\p{Pi}"']"""
_ENDS_SENTENCE = regex.compile(rf"(?r){SENTENCE_MARK}{_CLOSER}*\Z")
_CLOSES = regex.compile(rf"(?:{_CLOSER}|{SENTENCE_MARK})+")
_DECIMAL_POINT = regex.compile(r"(?<=\d)\.\d")
_ACRONYM = r"(?:\p{L}{1,2}\.)+\p{L}|\p{L}\.\p{Ll}{2,4}|(?:[\p{Lo}\p{M}]{1,4}\.)+[\p{Lo}\p{M}]{1,4}"
_COMMON_TITLE = "dr|mr|mrs|ms|prof|sr|st"
_ADDRESS = r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[\w/]|[\w+][\w.+-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
_FULL_STOP_WITHOUT_SPACE = r"(?<!\.\p{Ll}\w{0,30})(?:(?<=\p{L}{2}|\d)\.\p{Lu}\p{Ll}|(?<=\p{Ll}{3})\.\p{Lu}(?![\p{L}.]))"
"""Matches in `Nigeria.They` and `left.A`, but not in `B.Sc`, `report.PDF` or `java.lang.Object`."""
_REPEATED_MARK = r"\.+|-+|`+|'+|\|+|।+|፡፡+|::+|[!?]+|\*+|=+|_+"
# The punctuation that Unicode's word boundaries (UAX #29) keep in a word: Armenian's ՞, Hebrew's ׳ and ״, Catalan's ·.
_LETTER_LIKE_MARK = r"[\p{Word_Break=ALetter}&&\p{P}]"
_MARK_BETWEEN_LETTERS = (
    r"(?<=[\p{Word_Break=ALetter}\p{Word_Break=Hebrew_Letter}]\p{M}{0,4})"
    r"[\p{Word_Break=MidLetter}--\p{Terminal_Punctuation}--︓](?=[\p{Word_Break=ALetter}\p{Word_Break=Hebrew_Letter}])"
    r"""|(?<=\p{Word_Break=Hebrew_Letter}\p{M}{0,4})["'](?=\p{Word_Break=Hebrew_Letter})"""
)
_SYMBOL = (
    r"\p{Regional_Indicator}{2}"
    r"|[^\p{Cc}\p{Cf}](?:[\p{M}\p{Emoji_Modifier}\U000E0020-\U000E007F]|\u200d\p{Extended_Pictographic})*"
)


def _one_of(marks: str) -> str:
    return f"[{regex.escape(marks, special_only=False)}]" if marks else "(?!)"


def _token_pattern(conventions: Conventions) -> regex.Pattern[str]:
    """Matches each token in turn. Invisible characters belong to a token only inside a word."""
    letter = f"[{WORD_CHARACTER}--{IDEOGRAPH}]" if conventions.split_ideographs else WORD_CHARACTER
    invisible = rf"[\u200c\u200d]|[\xad\u2060\u200e\u200f\ufeff]+(?={letter})"
    run = rf"{letter}(?:{letter}|{invisible}|{_LETTER_LIKE_MARK}|{_MARK_BETWEEN_LETTERS})*"
    joiners = conventions.word_joiners + ("‐‑" if "-" in conventions.word_joiners else "")
    in_number = rf"(?<=\d){_one_of(conventions.number_joiners)}(?=\d)"
    joiner = rf"{in_number}|(?!(?<=\d).\d|{_FULL_STOP_WITHOUT_SPACE}){_one_of(joiners)}"
    if "." in joiners and "-" in joiners:
        joiner += r"|\.-"
    leading, trailing = _one_of(conventions.leading_marks), _one_of(conventions.trailing_marks)
    word = (
        rf"(?:(?<!{letter}){leading}{{1,3}})?{run}(?:(?:{joiner}){run})*"
        rf"(?:(?:{trailing}|{SENTENCE_MARK}){{0,3}}{trailing}(?!{letter}))?"
    )
    endings = [regex.escape(clitic).replace("'", "['’]") for clitic in conventions.clitics if not clitic[0].isalpha()]
    lone_clitic = rf"(?i:{'|'.join(endings)})(?!{letter})" if endings else "(?!)"
    address = _ADDRESS if "." in joiners else "(?!)"
    return regex.compile(rf"(?V1){address}|{lone_clitic}|{word}|{_REPEATED_MARK}|{_SYMBOL}")


def clitic_form(token: str) -> str:
    """Return the form in which clitics are compared: in lower case, with straight apostrophes."""
    return token.lower().replace("’", "'")


class WordSplitter(dict[str, tuple[str, ...]]):
    """`splitter[word]` gives the word's tokens, as substrings, and any `BREAK`. Most words recur, so it caches them."""

    def __init__(self, conventions: Conventions, ignores_case: bool = False) -> None:
        """With `ignores_case`, it is for text in one letter case, in which `Dr.` is `dr.` or `DR.`."""
        self._conventions, self._ignores_case = conventions, ignores_case
        self._tokens = _token_pattern(conventions)
        self._is_plain = regex.compile("(?!)" if conventions.split_ideographs else f"{WORD_CHARACTER}+").fullmatch
        self._is_ordinal = regex.compile(ORDINAL if conventions.ordinals else "(?!)").fullmatch
        self._is_acronym = regex.compile(_ACRONYM).fullmatch
        short = f"|{SHORT_CASELESS_WORD}" if conventions.short_abbreviations else ""
        titles = f"|(?i:{_COMMON_TITLE})" if ignores_case else ""
        self._is_abbreviation = regex.compile(COMMON_ABBREVIATION + short + titles).fullmatch
        self._listed = {entry[:-1].rstrip(): not entry.endswith(" .") for entry in conventions.abbreviations}
        if ignores_case:
            self._listed = {entry.lower(): keeps_dot for entry, keeps_dot in self._listed.items()}
        clitics = sorted(map(clitic_form, conventions.clitics), key=len, reverse=True)
        self._beginnings = tuple(clitic for clitic in clitics if clitic[-1] in "'-")
        self._endings = tuple(clitic for clitic in clitics if clitic[-1] not in "'-")

    def __missing__(self, word: str) -> tuple[str, ...]:
        if self._conventions.tokenised:
            tokens = [word, BREAK] if _CLOSES.fullmatch(word) and _ENDS_SENTENCE.search(word) else [word]
        else:
            tokens = self._without_clitics(word) if self._is_plain(word) else self._split(word)
        result = tuple(tokens)
        if len(word) <= _LONGEST_REMEMBERED:
            if len(self) >= _MOST_REMEMBERED:
                self.clear()
            self[word] = result
        return result

    def _split(self, word: str) -> list[str]:
        tokens: list[str] = []
        ending = False
        previous_end = -1
        for match in self._tokens.finditer(word):
            token = match[0]
            follows, previous_end = match.start() == previous_end, match.end()
            keeps_dot = self._keeps_dot(tokens[-1]) if token == "." and follows else None
            if keeps_dot:
                tokens[-1] += token
            elif keeps_dot is not None:
                tokens.append(token)
            else:
                if ending and not _CLOSES.fullmatch(token):
                    tokens.append(BREAK)
                    ending = False
                tokens += self._without_clitics(token)
                ending = ending or (self._ends_sentence(token) and not _DECIMAL_POINT.match(word, match.start()))
        return [*tokens, BREAK] if ending else tokens

    def _keeps_dot(self, word: str) -> bool | None:
        """Whether the dot after an abbreviation or ordinal stays on it. None for any other word."""
        word = nfc(word.lstrip(self._conventions.leading_marks))
        for form in (word, word.lower() if self._ignores_case else word[:1].lower() + word[1:]):
            if form in self._listed:
                return self._listed[form]
        if word in self._conventions.non_abbreviations:
            return None
        if self._is_ordinal(word):
            return not self._conventions.split_ordinals
        if self._is_acronym(word):
            return True
        return not self._conventions.split_abbreviations if self._is_abbreviation(word) else None

    def _ends_sentence(self, token: str) -> bool:
        return bool(_ENDS_SENTENCE.search(token)) and not (token[-1] == "." and self._keeps_dot(token[:-1]) is not None)

    def _without_clitics(self, word: str) -> list[str]:
        form = clitic_form(word)
        if not (form.startswith(self._beginnings) or form.endswith(self._endings)):
            return [word]
        first = next((len(clitic) for clitic in self._beginnings if form.startswith(clitic)), 0)
        last = len(word) - next((len(clitic) for clitic in self._endings if form.endswith(clitic)), 0)
        return [part for part in (word[:first], word[first:last], word[max(first, last) :]) if part]
