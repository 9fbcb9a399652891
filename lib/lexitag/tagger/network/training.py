"""From labelled sentences to a trained network."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from os import cpu_count
from typing import NamedTuple

import numpy as np

from lexitag.data.text.sentence import Dataset
from lexitag.kernels.lanes import aligned_zeros, padded
from lexitag.lexicon.hashing import Ids
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.supervision import Supervision
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.features.templates import Template
from lexitag.tagger.features.tokens import Tokens
from lexitag.tagger.network.batching import DropoutMasks, gathered, shuffled_batches, swapped_entities
from lexitag.tagger.network.characters import FILTERS, ConvolutionTrainer
from lexitag.tagger.network.language_model import LanguageModel, word_targets
from lexitag.tagger.network.layers import Layers, TrainingBatch, backpropagate
from lexitag.tagger.network.lstm import Places
from lexitag.tagger.network.optimisers import adam, sparse_rmsprop
from lexitag.tagger.network.scorer import Network

_AFFIXES = tuple(f"{side}{length}" for side in ("prefix", "suffix") for length in range(1, 5))
_SPELLING = ("lower", *_AFFIXES, "ngrams", "from_capital", "unaccented")
_KEYS = (*_SPELLING, "shape", "first", "capitalised", "frequency", "word_place", "word")
"""The columns whose values have embeddings, as far as they exist, besides the user's own."""
_CLUSTER_KEYS = ("cluster256", "cluster1024", "stem_cluster256", "head_cluster256")
"""These stand in for the raw text's word vectors, where a budget leaves no room for those."""
_LEAST_COUNT = 2
"""Rarer values share the embedding of the unknown value, which so learns what a new word is like."""
_MOST_VALUES, _TOKENS_A_VALUE = 15_000, 25
"""A column has embeddings for this many values or, in a large training set, for one in so many tokens."""

WIDTH = 128
_BATCH_TOKENS = 300
_FEWEST_BATCHES, _MOST_BATCHES = 60, 1500
"""The batches of an epoch. A small file gets smaller ones, and so enough steps; a large one gets larger ones."""
_SHARD_TOKENS = 150
"""A batch is dealt into shards of about this size, which run on separate cores."""
_RATE, _EMBEDDING_RATE = 0.008, 0.01
_WARM_UP_STEPS = 50
_DENSE_DROPOUT = 0.2
_WORD_DROPOUT = 0.1
"""The share of tokens whose whole spelling is hidden, so that the network learns to go by the sentence."""
_OWN_SCALE, _PRETRAINED_SCALE = 5.0, 2.0
"""The lengths of the raw text's vectors and of pretrained ones in training. At 1, the embeddings drown them out."""
_SWAPPED = 0.25
"""The share of entities that each epoch replaces by others of their type."""


def default_epochs(token_count: int) -> int:
    """Longer training fits a small file too closely, and a large file needs fewer passes."""
    return int(np.clip(round(12 * (100_000 / token_count) ** 0.3), 6, 12))


def state_size(width: int) -> int:
    """The number of the LSTM's units on each side, for embeddings of this width."""
    return max(32, 3 * width // 4)


def _dropouts(token_count: int, columns: Columns, width: int) -> tuple[float, float]:
    """The dropout rates of the LSTM's inputs and outputs, and of a token's keys.

    A large file or a narrow network needs less of the first. The second makes it lean on its word vectors, if any.
    """
    rate = np.interp(token_count, (100_000, 400_000), (0.5, 0.3)) * np.sqrt(width / WIDTH)
    return float(rate), 0.5 if columns.dense_width else 0.3


def train_network(
    data: Dataset,
    columns: Columns,
    states: States,
    epochs: int,
    seed: int,
    after_batch: Callable[[float], object],
    width: int = WIDTH,
) -> Network:
    """Train the network on all cores. `after_batch` is told the share of the work that is done.

    The data's size alone decides how a batch is dealt into shards, and their gradients are summed in a fixed order. So
    the same seed gives the same network on any number of cores, provided that the caller holds BLAS to one thread.
    """
    random = np.random.default_rng([seed, 2])
    trainer = _NetworkTrainer(data, columns, states, width, random)
    size, step = _batch_tokens(data.token_count), 0
    shards = [trainer.shard(each) for each in random.spawn(_shard_count(size))]
    with ThreadPoolExecutor(min(len(shards), cpu_count() or 1)) as threads:
        for epoch in range(epochs):
            places, bounds = swapped_entities(trainer.known.rows, trainer.tokens.starts, states, _SWAPPED, random)
            batches = shuffled_batches(np.diff(bounds), size, random)
            for number, batch in enumerate(batches):
                step, done = step + 1, (epoch + number / len(batches)) / epochs
                dealt = [batch[first :: len(shards)] for first in range(min(len(batch), len(shards)))]
                gradients = list(threads.map(partial(trainer.gradients, places, bounds), shards, dealt))
                trainer.step(gradients, step, min(1, step / _WARM_UP_STEPS) * (1 - done))
                after_batch(done)
    after_batch(1.0)
    return trainer.network()


def _batch_tokens(token_count: int) -> int:
    return min(max(_BATCH_TOKENS, token_count // _MOST_BATCHES), 30 + token_count // _FEWEST_BATCHES)


def _shard_count(batch_tokens: int) -> int:
    """One for a tiny file, and otherwise an even number, as the number of cores is."""
    return max(2 * round(batch_tokens / (2 * _SHARD_TOKENS)), 1)


class _Shard(NamedTuple):
    """What one thread draws its dropout from, and writes its gradients to."""

    random: np.random.Generator
    masks: DropoutMasks
    dense_masks: DropoutMasks
    flat_gradient: Floats
    gradient: Layers
    language_gradient: Floats


class _Gradients(NamedTuple):
    dense: list[Floats]
    """The gradients of the layers, the language model's weights, the characters' embeddings and the filters."""
    keys: Ids
    by_embeddings: Floats
    """The gradient of each token's summed embeddings, whose rows are its `keys`."""


class _NetworkTrainer:
    """The encoded training set, the weights so far, and the optimisers' state."""

    def __init__(
        self, data: Dataset, columns: Columns, states: States, width: int, random: np.random.Generator
    ) -> None:
        self.tokens, self.known = Tokens(data.sentences), Supervision.of(data.sentences, states)
        self._encoder, self._state_count, words = _encoder(data, columns), len(states), self.tokens.words
        slots = self._encoder.layout.slots()
        self._keys = self._encoder.encode(data.sentences).attributes(slots)
        self._dense = np.hstack([np.zeros((len(words), 0), np.float32), *columns.of_words(words, dense=True)[1]])
        self._dense *= _scales(columns)
        written = Tokens([each for each in data.sentences if not each.source.is_copy]).words
        self._convolution = ConvolutionTrainer(words, random, set(words).difference(written))
        self._shapes = Layers.shapes(self._dense.shape[1] + FILTERS, width, state_size(width), len(states))
        self._weights, self._layers = Layers.zeros(self._shapes)
        self._embeddings = _draw_first_weights(self._layers, slots.attribute_count, random)
        self._layers.output_bias[len(states) :] = -100  # the padding's scores stay out of the way
        self._moments = np.zeros_like(self._weights), np.zeros_like(self._weights)
        rows = len(self._embeddings)
        self._by_row = np.zeros_like(self._embeddings), np.zeros(rows, np.float32), np.zeros(rows, np.int64)
        self._targets = word_targets(self.tokens, self._keys[:, 0] - slots.bases[0], columns.lexicon)
        self._language_model = LanguageModel(state_size(width), int(self._targets.max()) + 1, random)
        self._predicts_words = 2 * sum(each.source.checked for each in data.sentences) > len(data.sentences)
        """The second loss steadies a small training set. Much model-labelled text does that better."""
        self._dropout, self._key_dropout = _dropouts(data.token_count, columns, width)
        self._links = np.pad(states.allowed, [(0, 0), (0, padded(len(states)) - len(states))]).astype(np.float32)
        self._unknown, self._spelling = np.append(slots.bases, 0).astype(np.int32), _is_spelling(self._encoder)

    def shard(self, random: np.random.Generator) -> _Shard:
        masks = DropoutMasks(self._dropout, random), DropoutMasks(_DENSE_DROPOUT, random)
        return _Shard(random, *masks, *Layers.zeros(self._shapes), np.zeros_like(self._language_model.weights))

    def gradients(self, text: Places, text_bounds: Places, shard: _Shard, sentences: Places) -> _Gradients:
        """Return the gradients for some sentences of the text, which is given as token positions. No weight changes."""
        (chosen, bounds), known = gathered(text_bounds, sentences), self.known
        places, lengths, count = text[chosen], np.diff(bounds), len(chosen)
        words, hidden = self.tokens.types[places], shard.random.random((count, 1)) < _WORD_DROPOUT
        dropped = shard.random.random((count, len(self._unknown)), np.float32) < self._key_dropout
        (pooled, windows), kept = self._convolution.forward(words), shard.dense_masks.draw(count, FILTERS) * ~hidden
        batch = TrainingBatch(
            np.where(dropped | (hidden & self._spelling), self._unknown, self._keys[places]),
            np.hstack([self._dense[words] * shard.dense_masks.draw(count, self._dense.shape[1]), pooled * kept]),
            bounds,
            known.evidence[known.rows[places]],
            known.weights[sentences].repeat(lengths),
            known.soft[sentences].repeat(lengths),
            shard.masks.draw(count, len(self._layers.inputs)),
            shard.masks.draw(count, len(self._layers.output)),
        )
        second_loss = partial(
            self._language_model.backpropagate, self._targets[places], bounds, shard.language_gradient
        )
        _, errors = backpropagate(
            self._layers,
            self._embeddings,
            batch,
            self._links,
            shard.gradient,
            second_loss if self._predicts_words else None,
        )
        by_characters = self._convolution.gradients(windows, errors @ self._layers.projection[-FILTERS:].T * kept)
        return _Gradients([shard.flat_gradient, shard.language_gradient, *by_characters], batch.keys, errors)

    def step(self, shards: list[_Gradients], step: int, pace: float) -> None:
        """Add up the shards' gradients, and take one step against them. `pace` scales the learning rates."""
        for other in shards[1:]:
            for summed, added in zip(shards[0].dense, other.dense, strict=True):
                summed += added
        by_layers, by_language_model, *by_characters = shards[0].dense
        adam(self._weights, by_layers, *self._moments, step, pace * _RATE)
        if self._predicts_words:
            self._language_model.step(by_language_model, step, pace * _RATE)
        self._convolution.step(by_characters, step, pace * _RATE)
        keys, errors = np.vstack([each.keys for each in shards]), np.vstack([each.by_embeddings for each in shards])
        sparse_rmsprop(self._embeddings, keys, errors, *self._by_row, step, pace * _EMBEDDING_RATE)
        self._layers.output_bias[self._state_count :] = -100

    def network(self) -> Network:
        """The trained network, rounded as it is stored. Training cannot go on afterwards."""
        self._layers.projection[:-FILTERS] *= _scales(self._encoder.columns)[:, None]
        self._weights[:] = self._weights.astype(np.float16)
        scale = float(np.abs(self._embeddings).max()) / 127
        as_bytes = np.rint(self._embeddings / scale).astype(np.int8)
        return Network(self._encoder, as_bytes, scale, self._convolution.trained(), self._layers, self._state_count)


def _scales(columns: Columns) -> Floats:
    pretrained = columns.pretrained.width if columns.pretrained else 0
    scales = np.array([_OWN_SCALE, _PRETRAINED_SCALE], np.float32)
    return scales.repeat([columns.dense_width - pretrained, pretrained])


def _is_spelling(encoder: Encoder) -> list[bool]:
    """Return whether each of a token's keys comes from its spelling. The last key is the bias."""
    names = [template.cells[0].column for template in encoder.templates]
    return [*(name in _SPELLING for name in names for _ in range(encoder.columns.place(name).width)), False]


def _encoder(data: Dataset, columns: Columns) -> Encoder:
    own = [*map(str, range(1, data.column_count + 1)), *columns.lists, *columns.patterns]
    keys = _KEYS if columns.dense_width else (*_KEYS, *_CLUSTER_KEYS)
    templates = [
        Template.parse(f"%x[0,{name}]") for name in dict.fromkeys([*filter(columns.names.__contains__, keys), *own])
    ]
    encoder, _ = Encoder.fit(columns, templates, data.sentences, _LEAST_COUNT)
    most = max(_MOST_VALUES, data.token_count // _TOKENS_A_VALUE)
    return replace(encoder, vocabularies={group: keys[:most] for group, keys in encoder.vocabularies.items()})


def _draw_first_weights(layers: Layers, key_count: int, random: np.random.Generator) -> Floats:
    """Fill the layers with random weights, and return random embeddings."""
    for weights in (layers.inputs, layers.recurrent, layers.output):
        weights[:] = random.uniform(-1, 1, weights.shape) / np.sqrt(weights.shape[-2])
    layers.projection[:] = random.normal(0, 0.3, layers.projection.shape)
    layers.projection[-FILTERS:] /= np.sqrt(FILTERS)
    layers.bias.reshape(2, 4, -1)[:, 1] = 1  # the forget gates start open
    embeddings = aligned_zeros(key_count, len(layers.inputs))
    embeddings[:] = random.standard_normal(embeddings.shape, np.float32) * 0.02
    return embeddings
