"""The kinds of model by name. A kind's code is imported only when it is asked for."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import cast

from lexitag.errors import LexitagError, suggest
from lexitag.models.tagger import Tagger

CHAIN_KINDS = ("crf", "maxent", "svm")
"""The kinds that are made from templates, and use a lexicon."""
HMM_KINDS = ("identifinder", "fields", "hmm", "contextual-hmm", "kupiec", "utbl", "adapted-hmm")

TAGGERS = {
    "crf": "lexitag.models.crf.tagger:CrfTagger",
    "crfpp": "lexitag.models.crfpp.tagger:CrfppTagger",
    "maxent": "lexitag.models.linear:MaxentTagger",
    "svm": "lexitag.models.linear:SvmTagger",
    "ensemble": "lexitag.models.ensemble:EnsembleTagger",
    "identifinder": "lexitag.models.hmm.identifinder:IdentiFinder",
    "fields": "lexitag.models.hmm.fields:FieldTagger",
    "hmm": "lexitag.models.hmm.trigram:TrigramTagger",
    "contextual-hmm": "lexitag.models.hmm.trigram:ContextualTagger",
    "kupiec": "lexitag.models.hmm.trigram:KupiecTagger",
    "utbl": "lexitag.models.hmm.rules:RuleTagger",
    "adapted-hmm": "lexitag.models.hmm.adapted:AdaptedTagger",
}

_FROM_DICTIONARY = "dictionary raw"
_INPUTS = {
    **dict.fromkeys(CHAIN_KINDS, ("train",)),
    "identifinder": ("train",),
    "fields": ("raw states", "train raw", "train", "train raw states"),
    **dict.fromkeys(("hmm", "contextual-hmm"), ("train", _FROM_DICTIONARY)),
    **dict.fromkeys(("kupiec", "utbl"), (_FROM_DICTIONARY,)),
    "adapted-hmm": ("train raw",),
}
"""The sets of inputs that each kind can learn from."""
_OPTIONAL_FOR_CHAINS = {"dev", "template", "lexicon"}


def check_inputs(kind: str, inputs: Mapping[str, object], spelt: Callable[[str], str] = "--{}".format) -> None:
    """Name an input that the kind needs and lacks, or is given and cannot use."""
    given = {name for name, value in inputs.items() if value} - (_OPTIONAL_FOR_CHAINS if kind in CHAIN_KINDS else set())
    ways = [way.split() for way in _INPUTS[kind]]
    nearest = min(ways, key=lambda way: (len(given.difference(way)), len(way)))
    if given == set(nearest):
        return
    extra, missing = sorted(given.difference(nearest)), [name for name in nearest if name not in given]
    fault = f"cannot use {spelt(extra[0])} here" if extra else f"needs {' and '.join(map(spelt, missing))}"
    advice = "; or from ".join(" with ".join(map(spelt, way)) for way in ways[:3])
    if kind in CHAIN_KINDS and "raw" in extra:
        advice += ", and from raw text through `lexitag run` or --lexicon"
    raise LexitagError(f"the kind {kind} {fault}. It learns from {advice}.")


def tagger_class(kind: str) -> type[Tagger]:
    if kind not in TAGGERS:
        raise LexitagError(f"unknown kind of model {kind}. {suggest(kind, TAGGERS)}")
    return cast(type[Tagger], resolve_name(TAGGERS[kind]))
