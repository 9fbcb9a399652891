"""From labelled sentences to a trained network."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from lexitag.data.text.sentence import Dataset
from lexitag.tagger.crf.lanes import aligned_zeros, padded
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.states import States
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.features.templates import Template
from lexitag.tagger.features.tokens import Tokens
from lexitag.tagger.network.batching import DropoutMasks, shuffled_batches, swapped_entities
from lexitag.tagger.network.characters import FILTERS, ConvolutionTrainer
from lexitag.tagger.network.language_model import LanguageModel, word_targets
from lexitag.tagger.network.layers import Layers, TrainingBatch, backpropagate
from lexitag.tagger.network.optimisers import adam, sparse_rmsprop
from lexitag.tagger.network.scorer import Network

_AFFIXES = tuple(f"{side}{length}" for side in ("prefix", "suffix") for length in range(1, 5))
_SPELLING = ("lower", *_AFFIXES, "ngrams", "from_capital", "unaccented")
_KEYS = (*_SPELLING, "shape", "first", "capitalised", "frequency")
"""The columns whose values have embeddings, as far as they exist, besides the user's own."""
_LEAST_COUNT = 2
"""Rarer values share the embedding of the unknown value, which so learns what a new word is like."""
_MOST_VALUES = 15_000

_WIDTH = 128
_STATE_SIZE = 96
_BATCH_TOKENS = 300
_FEWEST_BATCHES = 60
"""In an epoch. A small file gets smaller batches, and so enough steps."""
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


def _dropouts(token_count: int, columns: Columns) -> tuple[float, float]:
    """That of the LSTM's inputs and outputs, which a large file needs less of; and that of a token's keys, which makes
    the network lean on its vectors."""
    return float(np.interp(token_count, (100_000, 400_000), (0.5, 0.3))), 0.5 if columns.dense_width else 0.3


def train_network(
    data: Dataset, columns: Columns, states: States, epochs: int, seed: int, after_batch: Callable[[float], object]
) -> Network:
    """`after_batch` is told the share that is done. Hold BLAS to one thread, so that no core count changes a bit."""
    random, tokens, gold = np.random.default_rng([seed, 2]), Tokens(data.sentences), states.numbers(data.labels)
    encoder = _encoder(data, columns)
    slots = encoder.layout.slots()
    keys = encoder.encode(data.sentences).attributes(slots)
    dense = np.hstack([np.zeros((len(tokens.words), 0), np.float32), *columns.of_words(tokens.words, dense=True)[1]])
    dense *= (scales := _scales(columns))
    convolution = ConvolutionTrainer(tokens.words, random)
    shapes = Layers.shapes(dense.shape[1] + FILTERS, _WIDTH, _STATE_SIZE, len(states))
    (weights, layers), (slopes, gradient) = Layers.zeros(shapes), Layers.zeros(shapes)
    embeddings = _initialised(layers, slots.attribute_count, random)
    moments = np.zeros_like(weights), np.zeros_like(weights)
    by_row = np.zeros_like(embeddings), np.zeros(len(embeddings), np.float32), np.zeros(len(embeddings), np.int64)
    targets = word_targets(tokens, keys[:, 0] - slots.bases[0], columns.lexicon)
    language_model = LanguageModel(_STATE_SIZE, int(targets.max()) + 1, random)
    dropout, key_dropout = _dropouts(len(gold), columns)
    masks, dense_masks = DropoutMasks(dropout, random), DropoutMasks(_DENSE_DROPOUT, random)
    links = np.pad(states.allowed, [(0, 0), (0, padded(len(states)) - len(states))]).astype(np.float32)
    unknown, step = np.append(slots.bases, 0).astype(np.int32), 0
    spelling = _is_spelling(encoder)
    for epoch in range(epochs):
        text = swapped_entities(gold, tokens.starts, states, _SWAPPED, random)
        batches = shuffled_batches(*text, min(_BATCH_TOKENS, 30 + len(gold) // _FEWEST_BATCHES), random)
        for number, (places, bounds) in enumerate(batches):
            step, count, done = step + 1, len(places), (epoch + number / len(batches)) / epochs
            words, hidden = tokens.types[places], random.random((count, 1)) < _WORD_DROPOUT
            dropped = (random.random((count, len(unknown)), np.float32) < key_dropout) | (hidden & spelling)
            (pooled, windows), kept = convolution.forward(words), dense_masks.draw(count, FILTERS) * ~hidden
            batch = TrainingBatch(
                np.where(dropped, unknown, keys[places]),
                np.hstack([dense[words] * dense_masks.draw(count, dense.shape[1]), pooled * kept]),
                bounds,
                gold[places],
                masks.draw(count, _WIDTH),
                masks.draw(count, 2 * _STATE_SIZE),
            )
            layers.output_bias[len(states) :] = -100  # the padding's scores stay out of the way
            second_loss = partial(language_model.backpropagate, targets[places], bounds)
            _, errors = backpropagate(layers, embeddings, batch, links, gradient, second_loss)
            pace = min(1, step / _WARM_UP_STEPS) * (1 - done)
            convolution.step(windows, errors @ layers.projection[-FILTERS:].T * kept, step, pace * _RATE)
            adam(weights, slopes, *moments, step, pace * _RATE)
            language_model.step(step, pace * _RATE)
            sparse_rmsprop(embeddings, batch.keys, errors, *by_row, step, pace * _EMBEDDING_RATE)
            after_batch(done)
    after_batch(1.0)
    layers.projection[:-FILTERS] *= scales[:, None]
    weights[:] = weights.astype(np.float16)
    scale = float(np.abs(embeddings).max()) / 127
    as_bytes = np.rint(embeddings / scale).astype(np.int8)
    return Network(encoder, as_bytes, scale, convolution.trained(), layers, len(states))


def _scales(columns: Columns) -> Floats:
    pretrained = columns.pretrained.width if columns.pretrained else 0
    scales = np.array([_OWN_SCALE, _PRETRAINED_SCALE], np.float32)
    return scales.repeat([columns.dense_width - pretrained, pretrained])


def _is_spelling(encoder: Encoder) -> list[bool]:
    """For each of a token's keys, of which the bias is the last."""
    names = [template.cells[0].column for template in encoder.templates]
    return [*(name in _SPELLING for name in names for _ in range(encoder.columns.place(name).width)), False]


def _encoder(data: Dataset, columns: Columns) -> Encoder:
    own = [*map(str, range(1, data.column_count + 1)), *columns.lists, *columns.patterns]
    templates = [Template.parse(f"%x[0,{name}]") for name in [*filter(columns.names.__contains__, _KEYS), *own]]
    encoder, _ = Encoder.fit(columns, templates, data.sentences, _LEAST_COUNT)
    return replace(encoder, vocabularies={group: keys[:_MOST_VALUES] for group, keys in encoder.vocabularies.items()})


def _initialised(layers: Layers, key_count: int, random: np.random.Generator) -> Floats:
    """Draws the layers' first weights, and gives the embeddings'."""
    for weights in (layers.inputs, layers.recurrent, layers.output):
        weights[:] = random.uniform(-1, 1, weights.shape) / np.sqrt(weights.shape[-2])
    layers.projection[:] = random.normal(0, 0.3, layers.projection.shape)
    layers.projection[-FILTERS:] /= np.sqrt(FILTERS)
    layers.bias.reshape(2, 4, -1)[:, 1] = 1  # the forget gates start open
    embeddings = aligned_zeros(key_count, _WIDTH)
    embeddings[:] = random.standard_normal(embeddings.shape, np.float32) * 0.02
    return embeddings
