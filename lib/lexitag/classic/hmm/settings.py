"""The [hmm] section of a project file."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from lexitag import limits
from lexitag.settings import Settings

Source = Literal["none", "given", "learned"]


class HmmSettings(Settings):
    iterations: int | None = Field(
        None,
        ge=0,
        description="Passes over the raw text. By default 60 for fields without labels, 1 for adapted-hmm, else 10; "
        "utbl stops when no rule helps, or after 2,000.",
    )

    states: int | None = Field(None, ge=1, le=limits.FIELDS, description="fields: how many fields to find.")
    transitions: Literal["diagonal", "learned", "segments"] = Field(
        "learned",
        description="fields: fixed and favouring no change; learned; or changing only after boundary tokens.",
    )
    start: Literal["positions", "random"] = Field(
        "positions",
        description="fields, without labels: the k-th of n states starts from the words in the k-th of n equal parts "
        "of each record; or all start alike but for noise, as in the paper.",
    )
    verbatim: bool = Field(
        False,
        description="fields: emit words as written. Otherwise case and digits are folded, and a word seen once is "
        "emitted as its shape.",
    )
    stay: float = Field(0.5, ge=0, lt=1, description="fields: sigma, a diagonal transition's extra probability.")
    boundary: Source = Field("given", description="fields: whether fields have final states, and what those emit.")
    boundary_tokens: list[str] = Field([*'.,;:?!)"”।'], min_length=1, description="fields: the given boundary tokens.")
    stay_inside: float = Field(0.9, ge=0, lt=1, description="fields: lambda, which is `stay` for non-final states.")
    ending: float = Field(0.2, gt=0, lt=1, description="fields: mu, the probability of going on to the final state.")
    common: Source = Field("none", description="fields: whether all states share a distribution of common words.")
    common_words: list[str] = Field([], description="fields: the given common words; by default the 10 commonest.")
    common_share: float = Field(0.2, gt=0, lt=1, description="fields: alpha, the share of tokens that it emits.")
    smoothing: float = Field(0.05, ge=0, description="fields: added to the count of each word in each state.")
    restarts: int = Field(1, ge=1, le=100, description="fields: starts with different noise; the likeliest is kept.")
    raw_weight: float = Field(
        0.1, gt=0, le=1, description="fields: what a raw record counts for beside a labelled one."
    )

    baseline: bool = Field(False, description="hmm, from labels: ignore context, and give each word its commonest tag.")
    dictionary: Path | None = Field(None, description="Rows of a word and its possible tags. Repeated rows add up.")
    least_tag_share: float = Field(
        0.1,
        ge=0,
        le=1,
        description="Drop a word's tags that the dictionary lists less often than this share of its commonest.",
    )
    unambiguous_start: bool = Field(True, description="Start transitions from stretches of words that have one tag.")
    staged: bool = Field(True, description="Keep the emissions fixed for the first half of the passes.")
    word_classes: bool = Field(False, description="contextual-hmm: pool words with the same tags, as kupiec does.")

    suffixes: Path | None = Field(
        None, description="adapted-hmm: a file of suffix classes, instead of the English ones."
    )
    distance: Literal["rfreq", "bin", "both"] = Field("rfreq", description="adapted-hmm: which vectors to compare.")
    context_weight: float = Field(
        1.0,
        ge=0,
        le=10,
        description="adapted-hmm: the say of source words that stand in like contexts. The paper has 0.",
    )
    blend: bool = Field(
        True,
        description="adapted-hmm: weigh a word's ending and its own tags in the source with those of its nearest "
        "words, and rescale the transitions to the new domain's tags. The paper does neither.",
    )
    order: int = Field(
        2,
        ge=1,
        le=2,
        description="adapted-hmm: 1 is the paper's tag bigrams; 2 is trigrams, with states for the commonest words.",
    )
    square_root: bool = Field(False, description="adapted-hmm: flatten each word's tags by their ranks.")
    cut: float = Field(0.02, ge=0, lt=1, description="adapted-hmm: drop a word's tags that are less likely than this.")
    damping: float = Field(0.5, gt=0, le=1, description="adapted-hmm: the weight of each pass's new estimates.")

    def passes(self, usual: int) -> int:
        return usual if self.iterations is None else self.iterations
