"""The table of the kinds of model. A kind's code is imported only when it is asked for."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple, cast

from lexitag.errors import LexitagError, suggest
from lexitag.tagger.protocol import Tagger


class Kind(NamedTuple):
    """One kind of model. Its classes and functions are named as `module:name`, relative to `lexitag`."""

    tagger: str
    """The `Tagger` class that loads a model of this kind."""
    trainer: str = ""
    """A function from `HmmInputs` to a `Model`. A kind with neither this nor `fit` is made by a command of its own."""
    inputs: tuple[str, ...] = ()
    """The combinations of inputs that it can learn from, each as names separated by spaces."""
    optional: str = ""
    """The inputs that may be added to any of those combinations."""
    fit: str = ""
    """A function that trains it on a feature table, as the search, ensembles and learning curves do."""

    def takes(self, name: str) -> bool:
        return name in " ".join([*self.inputs, self.optional]).split()


def _from_templates(tagger: str, fit: str) -> Kind:
    return Kind(tagger, "", ("train",), "dev template lexicon pretrained", fit)


KINDS = {
    "crf": _from_templates("tagger.crf.tagger:CrfTagger", "tagger.crf.engines:train_crf"),
    "maxent": _from_templates("tagger.linear:MaxentTagger", "tagger.linear:train_maxent"),
    "svm": _from_templates("tagger.linear:SvmTagger", "tagger.linear:train_svm"),
    "identifinder": Kind(
        "classic.hmm.identifinder:IdentiFinder", "classic.hmm.training:train_identifinder", ("train",)
    ),
    "fields": Kind(
        "classic.hmm.fields:FieldTagger",
        "classic.hmm.training:train_fields",
        ("raw states", "train raw", "train", "train raw states"),
    ),
    "hmm": Kind(
        "classic.hmm.trigram:TrigramTagger", "classic.hmm.training:train_trigrams", ("train", "dictionary raw")
    ),
    "contextual-hmm": Kind(
        "classic.hmm.trigram:ContextualTagger", "classic.hmm.training:train_trigrams", ("train", "dictionary raw")
    ),
    "kupiec": Kind("classic.hmm.trigram:KupiecTagger", "classic.hmm.training:train_trigrams", ("dictionary raw",)),
    "utbl": Kind("classic.hmm.rules:RuleTagger", "classic.hmm.training:train_rules", ("dictionary raw",)),
    "adapted-hmm": Kind("classic.hmm.adapted:AdaptedTagger", "classic.hmm.training:train_adapted", ("train raw",)),
    "crfpp": Kind("classic.crfpp.tagger:CrfppTagger"),
    "ensemble": Kind("tagger.ensemble:EnsembleTagger"),
}


def trainable_kinds() -> list[str]:
    return [name for name, kind in KINDS.items() if kind.trainer or kind.fit]


def imported(name: str) -> Any:
    """Import the class or function that a field of a `Kind` names."""
    return resolve_name(f"lexitag.{name}")


def tagger_class(kind: str) -> type[Tagger]:
    if kind not in KINDS:
        raise LexitagError(f"unknown kind of model {kind}. {suggest(kind, KINDS)}")
    return cast(type[Tagger], imported(KINDS[kind].tagger))


def check_inputs(kind: str, inputs: Mapping[str, object], spelt: Callable[[str], str] = "--{}".format) -> None:
    """Raise an error that names an input which the kind needs and lacks, or is given and cannot use."""
    given = {name for name, value in inputs.items() if value}.difference(KINDS[kind].optional.split())
    ways = [way.split() for way in KINDS[kind].inputs]
    nearest = min(ways, key=lambda way: (len(given.difference(way)), len(way)))
    if given == set(nearest):
        return
    extra, missing = sorted(given.difference(nearest)), [name for name in nearest if name not in given]
    fault = f"cannot use {spelt(extra[0])} here" if extra else f"needs {' and '.join(map(spelt, missing))}"
    advice = "; or from ".join(" with ".join(map(spelt, way)) for way in ways[:3])
    if KINDS[kind].takes("lexicon") and "raw" in extra:
        advice += ", and from raw text through `lexitag run` or --lexicon"
    raise LexitagError(f"the kind {kind} {fault}. It learns from {advice}.")
