"""The pool of templates for a training file: the user's own, or the default ones that its columns allow."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from itertools import chain
from typing import Self

from lexitag import limits
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.units import units_of_tokens
from lexitag.errors import LexitagError, suggest
from lexitag.lexicon.hashing import keys_of, lines_of
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import Pretrained
from lexitag.tagger.features.columns import BAGS, Columns
from lexitag.tagger.features.dictionary import DICTIONARY_COLUMNS
from lexitag.tagger.features.phrases import read_gazetteer
from lexitag.tagger.features.settings import FeatureSettings
from lexitag.tagger.features.table import further_columns
from lexitag.tagger.features.templates import Template, read_templates

log = logging.getLogger(__name__)

_FEWEST_TOKENS_TO_PRUNE = 1000


@dataclass(frozen=True)
class Pool:
    columns: Columns
    templates: Sequence[Template]
    min_count: int = 1
    additions: Sequence[Sequence[Template]] = ()
    """Groups of further templates that a search may add."""

    @classmethod
    def of(
        cls,
        data: Dataset,
        lexicon: Lexicon | None = None,
        settings: FeatureSettings | None = None,
        pretrained: Pretrained | None = None,
    ) -> Self:
        settings = settings or FeatureSettings()
        counts = Counter(token for each in data.sentences if not each.source.is_copy for token in each.tokens)
        words: Counter[str] = Counter()
        for token, count in counts.items():
            words[normalise(token)] += count
        frequent = sorted(word for word, count in words.items() if count >= settings.infrequent_below)
        lists = {name: read_gazetteer(path) for name, path in settings.lists.items()}
        units, share = units_of_tokens(counts)
        columns = Columns(lexicon, keys_of(lines_of(frequent)), lists, settings.patterns, pretrained=pretrained)
        columns = replace(columns, dictionary=units != "learned" and share > 0.5)
        for name, count in columns.match_counts(data.sentences).items():
            what = f"the {'list' if name in lists else 'pattern'} {name}"
            if count:
                log.info("%s matched %s time%s in the training data", what, f"{count:,}", "s" * (count > 1))
            else:
                log.warning("%s matched 0 times in the training data, so the model learns nothing from it", what)
        templates = offered(columns.names, data.column_count, settings)
        additions = [] if settings.template else _additions(columns.names, data.column_count, templates)
        return cls(columns, templates, cls.least_count(data, settings), additions)

    @staticmethod
    def least_count(data: Dataset, settings: FeatureSettings) -> int:
        """How often a value must occur in the data for a model to keep it."""
        return settings.min_count or (2 if data.token_count >= _FEWEST_TOKENS_TO_PRUNE else 1)

    def only(self, templates: Iterable[Template]) -> Self:
        return replace(self, templates=list(templates), additions=())

    def widened(self) -> Self:
        """Return the pool with the additions appended to its templates."""
        return self.only(chain(self.templates, *self.additions))

    @property
    def core(self) -> list[int]:
        """A sensible small set: the positions of the templates that the default file names UC."""
        further = further_columns(self.templates)
        core = {
            template
            for line, template in _expand_templates(default_lines(), self.columns.names, further)
            if line.startswith("UC")
        }
        return [position for position, template in enumerate(self.templates) if template in core]


def offered(names: Sequence[str], column_count: int, settings: FeatureSettings) -> list[Template]:
    """Return the pool's templates, checked against the computed columns' `names` and the file's further columns."""
    if taken := [name for name, count in Counter(names).items() if count > 1]:
        raise LexitagError(f"a column named {taken[0]} exists already. Give your list or pattern another name.")
    known = {*names, *map(str, range(column_count + 1))}
    if settings.template is None:
        own = [f"%x[{row},{name}]" for name in [*settings.lists, *settings.patterns] for row in (-1, 0, 1)]
        own += piece_lines() if DICTIONARY_COLUMNS[0] in names else []
        return list(dict.fromkeys(each for _, each in _expand_templates([*default_lines(), *own], names, column_count)))
    templates = read_templates(settings.template)
    if len(templates) > limits.TEMPLATES:
        raise LexitagError(f"this file is over the limit of {limits.TEMPLATES:,} templates.", settings.template)
    for template in templates:
        check_template(template, known)
    return templates


def check_template(template: Template, known: Collection[str]) -> None:
    for _, column in template.cells:
        if column in BAGS and len(template.cells) > 1:
            message = f"{column} holds several values, and cannot be joined with another macro."
        elif column in known:
            continue
        elif column.isdecimal():
            last = sum(map(str.isdecimal, known)) - 1
            there = f"columns 0 to {last}" if last else "only column 0, the token,"
            message = f"there is no column {column}: the training file has {there} besides its labels."
        else:
            lexical = "" if "class" in known else " Columns that come from raw text need a lexicon."
            message = f"there is no column {column}. {suggest(column, known)}{lexical}"
        raise LexitagError(message, template.path, template.line)


def default_lines() -> list[str]:
    return list(chain(*paragraphs("default.template")))


def piece_lines() -> list[str]:
    return list(chain(*paragraphs("pieces.template")))


def paragraphs(name: str) -> list[list[str]]:
    """Return the template lines of a file in this package, grouped by paragraph."""
    text = (resources.files(__package__) / name).read_text(encoding="utf-8")
    return [[line for line in paragraph.splitlines() if line.startswith("U")] for paragraph in text.split("\n\n")]


def _additions(names: Sequence[str], column_count: int, present: Collection[Template]) -> list[list[Template]]:
    groups = (_expand_templates(lines, names, column_count) for lines in paragraphs("wider.template"))
    return list(filter(None, ([each for _, each in group if each not in present] for group in groups)))


def _expand_templates(lines: Iterable[str], names: Sequence[str], column_count: int) -> list[tuple[str, Template]]:
    """Fill in FURTHER or CLUSTER in each line, and pair it with its template. Skip those that name a missing column."""
    further = list(map(str, range(1, column_count + 1)))
    clusters = [name for name in names if name.startswith("cluster") and f"stem_{name}" in names]
    filled = []
    for line in lines:
        mark, values = ("FURTHER", further) if "FURTHER" in line else ("CLUSTER", clusters)
        filled += [line.replace(mark, value) for value in values] if mark in line else [line]
    known, parsed = {*names, *further}, [(line, Template.parse(line)) for line in filled]
    return [(line, template) for line, template in parsed if all(name in known for _, name in template.cells)]
