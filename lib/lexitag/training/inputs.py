"""What every kind of model is trained from. A kind uses those inputs that its row in `kinds` names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

from lexitag.classic.hmm.corpus import Corpus
from lexitag.data.splits import Splits, joined
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template
from lexitag.tagger.kinds import imported
from lexitag.tagger.model import Model
from lexitag.training.settings import Training


class Recipe(NamedTuple):
    """Templates, and changes to the settings of [crf]: all that a search hands to training."""

    templates: Sequence[Template]
    settings: Mapping[str, Any] = {}
    candidate: int = 0
    """The search's number for it."""


@dataclass(frozen=True)
class Inputs:
    settings: Training
    splits: Splits
    """Training never reads the test set."""
    lexicon: Lexicon | None = None
    raw: Corpus | None = None
    pool: Pool | None = None
    """The templates to use, if not all those that the settings offer."""
    fitted: Model | None = None
    """A model whose weights and calibration, fitted on held-out sentences, the new one takes over."""
    with_front: bool = False
    """Whether smaller and faster models are to be scored even without a budget, so that a report can show them."""

    @cached_property
    def data(self) -> Dataset:
        """All the sentences that teach: the training set, and then the model-labelled ones."""
        return joined(self.splits.train, self.splits.model_labelled)

    @cached_property
    def tokeniser(self) -> Tokeniser:
        """It follows the conventions of the training set, and never those of model-labelled files beside it."""
        learned = Tokeniser.learn(self.splits.train.sentences, self.settings.tokeniser)
        return Tokeniser(learned.conventions, self.splits.segmenter)

    def chosen_pool(self) -> Pool:
        """`pool`, or else all that is on offer. That reads the pretrained vectors, if the settings name any."""
        if self.pool:
            return self.pool
        vectors, pretrained = self.settings.vectors, None
        if vectors.pretrained:
            from lexitag.lexicon.pretrained_sources import read_pretrained

            words = Counter(normalise(token) for sentence in self.data.sentences for token in sentence.tokens)
            pretrained = read_pretrained(vectors.pretrained, words, vectors.max_words)
        return Pool.of(self.data, self.lexicon, self.settings.features, pretrained)


def fit_model(inputs: Inputs) -> Model:
    """Run the trainer of the kind that the settings name, once. `train_model` is the whole way to a finished model."""
    return cast(Model, imported(inputs.settings.kind.trainer)(inputs))
