"""From a kind's name and whatever the user has to a model. `kinds.check_inputs` has made sure that those fit."""

from dataclasses import replace

from lexitag.models.bundle import Bundle
from lexitag.models.hmm.adapted import adapt
from lexitag.models.hmm.corpus import Corpus
from lexitag.models.hmm.dictionary import read_dictionary
from lexitag.models.hmm.field_learning import learn_fields
from lexitag.models.hmm.identifinder import IdentiFinder
from lexitag.models.hmm.rules import learn_rules
from lexitag.models.hmm.settings import HmmSettings
from lexitag.models.hmm.trigram_learning import from_dictionary, from_labels
from lexitag.models.tagger import Tagger
from lexitag.text.labels import Scheme
from lexitag.text.sentence import Dataset
from lexitag.text.settings import TokeniserSettings
from lexitag.text.tokeniser import Tokeniser


def raw_tokeniser(tokeniser: Tokeniser, settings: TokeniserSettings, tokenise: bool = False) -> Tokeniser:
    """Raw text is a sentence a line with its own tokens, unless the user says otherwise."""
    tokenised = not tokenise if settings.tokenised is None else settings.tokenised
    return tokeniser.declared(tokenised, settings.sentence_per_line is not False)


def train_hmm(
    kind: str, data: Dataset | None, corpus: Corpus | None, tokeniser: Tokeniser, settings: HmmSettings, seed: int
) -> Bundle:
    if data:
        data = replace(data, sentences=[replace(sentence, columns=()) for sentence in data.sentences])
    if kind == "fields":
        scheme = data.scheme if data else Scheme.PLAIN
        by_line = tokeniser.declared(sentence_per_line=True)
        return Bundle(learn_fields(data, corpus, settings, seed), scheme, 0, by_line, runs=scheme is Scheme.PLAIN)
    tagger: Tagger
    if data is None:
        assert corpus and settings.dictionary
        dictionary = read_dictionary(settings.dictionary)
        tagger = (
            learn_rules(dictionary, corpus, settings)
            if kind == "utbl"
            else from_dictionary(kind, dictionary, corpus, settings)
        )
        return Bundle(tagger, Scheme.PLAIN, 0, tokeniser)
    if kind == "identifinder":
        tagger = IdentiFinder.learn(data)
    else:
        tagger = adapt(data, corpus, settings) if corpus else from_labels(kind, data, settings)
    return Bundle.trained(tagger, data, tokeniser)
