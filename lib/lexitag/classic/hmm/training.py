"""The trainers of the HMM kinds. None of them reads a file's further columns."""

from dataclasses import replace
from typing import NamedTuple

from lexitag.classic.hmm.adapted_learning import adapt
from lexitag.classic.hmm.corpus import Corpus
from lexitag.classic.hmm.dictionary import read_dictionary
from lexitag.classic.hmm.field_learning import learn_fields
from lexitag.classic.hmm.identifinder import IdentiFinder
from lexitag.classic.hmm.rules import learn_rules
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.trigram_learning import from_dictionary, from_labels
from lexitag.data.formats.label_repair import labelled_parts
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.tagger.model import Model
from lexitag.tagger.protocol import Tagger


class HmmInputs(NamedTuple):
    """What an HMM is trained from. A kind uses those inputs that its row in `kinds` names."""

    kind: str
    data: Dataset
    raw: Corpus | None
    settings: HmmSettings
    seed: int
    tokeniser: Tokeniser


def raw_tokeniser(tokeniser: Tokeniser, settings: TokeniserSettings, tokenise: bool = False) -> Tokeniser:
    """Return the tokeniser for raw text. By default that text is taken as tokenised, with one sentence a line."""
    tokenised = not tokenise if settings.tokenised is None else settings.tokenised
    return tokeniser.declared(tokenised, settings.sentence_per_line is not False)


def train_identifinder(inputs: HmmInputs) -> Model:
    return _build_model(IdentiFinder.learn(_labelled_data(inputs)), inputs)


def train_fields(inputs: HmmInputs) -> Model:
    data, scheme = _labelled_data(inputs) if inputs.data.sentences else None, inputs.data.scheme
    tagger = learn_fields(data, inputs.raw, inputs.settings, inputs.seed)
    return Model(tagger, scheme, 0, inputs.tokeniser.declared(sentence_per_line=True), runs=scheme is Scheme.PLAIN)


def train_trigrams(inputs: HmmInputs) -> Model:
    kind, settings = inputs.kind, inputs.settings
    if inputs.data.sentences:
        return _build_model(from_labels(kind, _labelled_data(inputs), settings), inputs)
    assert inputs.raw and settings.dictionary
    return _build_model(from_dictionary(kind, read_dictionary(settings.dictionary), inputs.raw, settings), inputs)


def train_rules(inputs: HmmInputs) -> Model:
    settings = inputs.settings
    assert inputs.raw and settings.dictionary
    return _build_model(learn_rules(read_dictionary(settings.dictionary), inputs.raw, settings), inputs)


def train_adapted(inputs: HmmInputs) -> Model:
    assert inputs.raw
    return _build_model(adapt(_labelled_data(inputs), inputs.raw, inputs.settings), inputs)


def _labelled_data(inputs: HmmInputs) -> Dataset:
    """The training set, with its sentences cut where a token has no label."""
    return replace(inputs.data, sentences=[part for each in inputs.data.sentences for part in labelled_parts(each)])


def _build_model(tagger: Tagger, inputs: HmmInputs) -> Model:
    if not inputs.data.sentences:
        return Model(tagger, Scheme.PLAIN, 0, inputs.tokeniser)
    return replace(Model.trained(tagger, inputs.data, inputs.tokeniser), column_count=0)
