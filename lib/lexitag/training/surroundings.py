"""Further training sentences, which show the training set's own names in the surroundings of tables, mail and logs.

They are made of the training set's own words, so they suit any language.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from lexitag.data.splits import no_labels
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of, spans_of
from lexitag.data.text.names import is_full_name, personal_type
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.training.plan import Plan

SURROUNDINGS = "(surroundings)"
"""The name of these sentences' source. Only the CRF learns from them: they cost the network a point of F1 on prose."""
_SHARE = 0.08
"""The further sentences have this many tokens for each token of the training set."""
_FEWEST_NAMES = 100
_FEWEST_WORDS = 100
_FEWEST_ADDRESSES = 3
"""With so many in entities, e-mail addresses are taken to be entities, and none is taught as an ordinary word."""
_MOST_LABELLED_SHARE = 0.35
"""Spans that cover more of the text than this are chunks or fields, and not names."""
_REACH = 4
"""This many tokens on either side of a name are copied with it."""
_LOG_WORDS = "{WORD}", "{WORD}", "{Word}", "{word}", "{Word}{Word2}", "{Word} {word}", "{Word} {word} {word2}"
_LOG_CODES = "[{word}]", "[{word}-{digit}]", "{word}={code}", "{word}.{word2}:", "/{word}/{word2}"
_AROUND_ADDRESS = "- {}", "- {}", "– {}", "<{}>", "({})", ", {}", ": {}", "{}"


class _Part(NamedTuple):
    """Some tokens of a sentence. If they are an entity, `label` is its type."""

    tokens: Sequence[str]
    label: str | None = None


class _Mention(NamedTuple):
    sentence: Sentence
    span: Span

    @property
    def name(self) -> _Part:
        return _Part(self.sentence.tokens[self.span.start : self.span.end], self.span.label)

    def before(self) -> list[_Part]:
        """The tokens and whole entities that lead up to it in its sentence."""
        return _parts(self.sentence, self.span.start - _REACH, self.span.start)

    def after(self) -> list[_Part]:
        return _parts(self.sentence, self.span.end, self.span.end + _REACH)


class _Form(NamedTuple):
    """One kind of sentence, and the mentions that it can be written around."""

    write: Callable[[_Mention], list[_Part]]
    mentions: Sequence[_Mention]
    frequency: float
    """How often it is written, against the other forms."""
    weight: float
    """What it counts for beside a real sentence. A form that looks like prose counts for less, or it costs F1 there."""


def surroundings_of(plan: Plan) -> Dataset:
    """Return the further sentences of a plan. Only the default kind and engine get any, since they need weights."""
    settings = plan.settings
    if not settings.features.surroundings or settings.model.kind != "crf" or settings.crf.engine != "compiled":
        return no_labels()
    return replace(plan.data, sentences=in_other_surroundings(plan.data, plan.tokeniser, settings.seed))


def in_other_surroundings(data: Dataset, tokeniser: Tokeniser, seed: int) -> list[Sentence]:
    """Return short sentences to train on beside `data`, each marked as a copy and as a document of its own.

    There are none for plain tags, chunks, further columns, a script without spaces, or under a hundred names.
    """
    conventions = tokeniser.conventions
    if data.scheme is Scheme.PLAIN or data.column_count or conventions.units or conventions.split_ideographs:
        return []
    writer = _Writer(data, tokeniser, random.Random(seed))
    is_dense = sum(len(each.name.tokens) for each in writer.mentions) > _MOST_LABELLED_SHARE * data.token_count
    if is_dense or len(writer.mentions) < _FEWEST_NAMES or len(writer.words) < _FEWEST_WORDS:
        return []
    sentences: list[Sentence] = []
    room = _SHARE * data.token_count
    while room > 0:
        sentences.append(writer.sentence(document=len(sentences)))
        room -= len(sentences[-1])
    return sentences


class _Writer:
    """Writes one sentence after another, each around a mention that it draws from the training set."""

    def __init__(self, data: Dataset, tokeniser: Tokeniser, lot: random.Random) -> None:
        self._tokeniser = tokeniser
        self._lot = lot
        sentences = [each for each in data.sentences if not each.source.is_copy and not each.open_tokens]
        self.mentions = [_Mention(each, span) for each in sentences for span in spans_of(each.labels)]
        self.words = _ordinary_words(sentences)
        person = personal_type(data)
        people = [each for each in self.mentions if each.span.label == person and is_full_name(each.name.tokens)]
        labels_addresses = sum("@" in "".join(each.name.tokens) for each in self.mentions) >= _FEWEST_ADDRESSES
        distinct = list({tuple(each.name.tokens): each for each in self.mentions}.values())
        crowded = [each for each in self.mentions if _is_kept_apart_by_marks(each)]
        forms = [
            _Form(self._alone, distinct, 8, 0.3),
            _Form(self._heading, distinct, 2, 0.3),
            _Form(self._field, distinct, 2, 0.3),
            _Form(self._pair, distinct, 1, 0.3),
            _Form(self._opening, distinct, 1, 0.3),
            _Form(self._unpunctuated, crowded, 5, 0.4),
            _Form(self._run_on, self.mentions, 2, 0.3),
            _Form(self._machine_line, self.mentions, 1.5, 2),
            _Form(self._part_of_name, people, 1.5, 0.3),
            _Form(self._greeting, people, 5, 2.5),
            _Form(self._opening, people, 1, 0.3),
            _Form(self._with_initials, people, 0.7, 1),
            _Form(self._surname_first, people, 1.5, 0.3),
            _Form(self._with_address, [] if labels_addresses else people, 0.7, 0.6),
        ]
        self._forms = [form for form in forms if form.mentions]

    def sentence(self, document: int) -> Sentence:
        form = self._lot.choices(self._forms, [each.frequency for each in self._forms])[0]
        mention = self._lot.choice(form.mentions)
        tokens: list[str] = []
        spans = []
        for part in form.write(mention):
            if part.label is not None:
                spans.append(Span(len(tokens), len(tokens) + len(part.tokens), part.label))
            tokens += part.tokens
        own = mention.sentence.source
        source = own._replace(name=SURROUNDINGS, is_copy=True, weight=form.weight * own.weight)
        return Sentence(tokens, labels_of(spans, len(tokens)), document=document, source=source)

    def _alone(self, mention: _Mention) -> list[_Part]:
        """Write `Ada Okoro`, as a table's cell has it."""
        return [mention.name]

    def _heading(self, _: _Mention) -> list[_Part]:
        """Write a cell that is no name, such as `Total cost`."""
        more = self._lot.choices(self.words, k=self._lot.randrange(2))
        return [_Part([self._word().capitalize(), *more])]

    def _field(self, mention: _Mention) -> list[_Part]:
        """Write `Employer: Harbour Bank`."""
        return [_Part([self._word().capitalize(), ":"]), mention.name]

    def _unpunctuated(self, mention: _Mention) -> list[_Part]:
        """Copy a name's surroundings without their punctuation, as a transcript has them."""
        return _without_marks([*mention.before(), mention.name, *mention.after()])

    def _run_on(self, mention: _Mention) -> list[_Part]:
        """Join the end of the mention's sentence to the start of another, without a full stop."""
        length = len(mention.sentence)
        following = self._lot.choice(self.mentions).sentence
        return _without_marks(_parts(mention.sentence, length - _REACH, length) + _parts(following, 0, _REACH))

    def _pair(self, mention: _Mention) -> list[_Part]:
        """Write `Lagos, Nigeria`, so that not every pair of words with a comma is taken for a person."""
        return [mention.name, _Part([","]), self._lot.choice(self.mentions).name]

    def _opening(self, mention: _Mention) -> list[_Part]:
        """Write `Ada Okoro,` or `Okoro:`, so that not every first word is taken for a greeting or a field's name."""
        rest = self._lot.choices(self.words, k=self._lot.choice([0, 2]))
        return [mention.name, _Part([self._lot.choice(",,:"), *rest])]

    def _machine_line(self, mention: _Mention) -> list[_Part]:
        """Write a line of a log, such as `READY [job-3] Open file key=0a41f7c2`. Some have the name in them."""
        fields = ["{WORD}", *self._lot.choices(_LOG_WORDS + _LOG_CODES, k=3)]
        if self._lot.random() < 0.25:
            del fields[0]
        parts = [self._split(self._filled(each)) for each in fields]
        return [*parts, _Part([self._word()]), mention.name] if self._lot.random() < 0.2 else parts

    def _part_of_name(self, mention: _Mention) -> list[_Part]:
        """Write a given name or a surname, alone or after the words that led up to the full name."""
        tokens, label = mention.name
        before = mention.before() if self._lot.random() < 0.3 else []
        return [*before, _Part([self._lot.choice(tokens)], label)]

    def _greeting(self, mention: _Mention) -> list[_Part]:
        """Write `Hello Ada,` or `Dear Ada Okoro,`, with any ordinary word first. Some go on in the same line."""
        tokens, label = mention.name
        word = self._word()[
            : self._lot.choice([2, 2, 3, 5, None, None])
        ]  # the training set may lack the real greetings
        name = _Part(self._lot.choice([tokens[:1], tokens]), label)
        rest = self._lot.choices(self.words, k=self._lot.choice([0, 0, 2]))
        return [_Part([word.capitalize()]), name, _Part([self._lot.choice(",,,,!"), *rest])]

    def _with_initials(self, mention: _Mention) -> list[_Part]:
        """Copy a person's surroundings, with `A. K. Okoro` in the name's place."""
        tokens, label = mention.name
        letters = [self._word()[0].upper() for _ in range(self._lot.choice([1, 2, 2]))]
        initials = self._split(self._lot.choice([". ", ". ", "."]).join(letters) + ".")
        return [*mention.before(), _Part([*initials.tokens, tokens[-1]], label), *mention.after()]

    def _surname_first(self, mention: _Mention) -> list[_Part]:
        """Write `Okoro, Ada`. Its two parts are two entities, or else lists of people would run together."""
        tokens, label = mention.name
        return [_Part(tokens[-1:], label), _Part([","]), _Part(tokens[:-1], label)]

    def _with_address(self, mention: _Mention) -> list[_Part]:
        """Write `Ada Okoro - ada@some.org`."""
        user = self._lot.choice([self._word(), mention.name.tokens[0], ".".join(mention.name.tokens)]).lower()
        address = f"{user}@{self._word()}.{self._word()[:3]}"
        before = mention.before() if self._lot.random() < 0.3 else []
        return [*before, mention.name, self._split(self._lot.choice(_AROUND_ADDRESS).format(address))]

    def _word(self) -> str:
        return self._lot.choice(self.words)

    def _filled(self, field: str) -> str:
        word = self._word()[:: self._lot.choice([1, -1])]  # a log is often in words that the training set lacks
        other = self._word()
        cases = {"word": word, "Word": word.capitalize(), "WORD": word.upper(), "word2": other, "Word2": other.title()}
        return field.format(**cases, digit=self._lot.randrange(10), code=f"{self._lot.getrandbits(32):x}")

    def _split(self, text: str) -> _Part:
        return _Part([token for tokens in self._tokeniser.split(text) for token in tokens])


def _ordinary_words(sentences: Sequence[Sentence]) -> list[str]:
    """Return the words that are in no entity, in lower case. Commoner ones are listed more often."""
    outside: Counter[str] = Counter()
    inside = set()
    for sentence in sentences:
        for token, label in zip(sentence.tokens, sentence.labels, strict=True):
            if label == OUTSIDE:
                outside[token.lower()] += 1
            else:
                inside.add(token.lower())
    words = (word for word in outside if len(word) > 1 and word not in inside and not _is_mark(word[0]))
    return [word for word in words if not word[0].isdigit() for _ in range(round(outside[word] ** 0.5))]


def _parts(sentence: Sentence, start: int, end: int) -> list[_Part]:
    """Return the entities that touch a stretch of a sentence, and its other tokens one by one, in order."""
    places = range(max(start, 0), min(end, len(sentence)))
    parts = {place: _Part([sentence.tokens[place]]) for place in places if sentence.labels[place] == OUTSIDE}
    for span in spans_of(sentence.labels):
        if span.start < end and start < span.end:
            parts[span.start] = _Mention(sentence, span).name
    return [parts[place] for place in sorted(parts)]


def _without_marks(parts: list[_Part]) -> list[_Part]:
    return [part for part in parts if part.label is not None or not _is_mark(part.tokens[0])] or parts


def _is_kept_apart_by_marks(mention: _Mention) -> bool:
    """Whether only a punctuation mark stands between the name and a capitalised word after it."""
    after = mention.sentence.tokens[mention.span.end : mention.span.end + 2]
    return len(after) == 2 and _is_mark(after[0]) and after[1][:1].isupper()


def _is_mark(token: str) -> bool:
    return not any(map(str.isalnum, token))
