"""The kinds of model by name. A kind's code is imported only when it is asked for."""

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
}


def tagger_class(kind: str) -> type[Tagger]:
    if kind not in TAGGERS:
        raise LexitagError(f"unknown kind of model {kind}. {suggest(kind, TAGGERS)}")
    return cast(type[Tagger], resolve_name(TAGGERS[kind]))
