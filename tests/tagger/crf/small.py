"""Small inputs for a CRF, and its paths by enumeration."""

from itertools import product

import numpy as np

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import EncodedDataset, train_tagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template


def labelled(*rows):
    """From rows such as "Ann/B-PER left/O", or "the/D dog/N"."""
    columns = (zip(*(pair.split("/") for pair in row.split()), strict=True) for row in rows)
    scheme = Scheme.IOB2 if any("/B-" in row for row in rows) else Scheme.PLAIN
    return Dataset([Sentence(*map(list, both)) for both in columns], scheme)


def words_at(data, *offsets):
    return Pool.of(data).only(Template.parse(f"%x[{offset},0]") for offset in offsets)


def encoded(data, *offsets):
    """The examples, slots and states of the templates of the words at these offsets."""
    encoder, states, examples = EncodedDataset.of(data, words_at(data, *offsets))
    return examples, encoder.layout.slots(), states


def word_tagger(data, kind="crf", dev=None, **settings):
    """One that sees each token's own word alone."""
    return train_tagger(kind, data, words_at(data, 0), CrfSettings(**settings), 0, dev)


def path_scores(nodes, links):
    """Every path, and its score. `links` has two more rows: for the first state and for the last."""
    length, size = nodes.shape
    paths = np.array(list(product(range(size), repeat=length)))
    links = np.asarray(links, float)
    scores = nodes[range(length), paths].sum(axis=1) + links[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    return paths, scores + links[size, paths[:, 0]] + links[size + 1, paths[:, -1]]


def wanted_shares(sentence, states, nodes, links):
    """Every path; what training moves each one's probability towards; and how possible each token's states are.

    That is the model's own distribution over the paths that agree with the sentence, or else a teacher's.
    """
    paths, scores = path_scores(nodes, links)
    doubts = sentence.possible or {}
    by_token = np.array(
        [
            [(doubts.get(t) or {}).get(label, 1.0) * sentence.allows(t, label) for label in states.written]
            for t in range(len(sentence))
        ]
    )
    agreement = by_token[range(len(sentence)), paths].prod(axis=1) * (scores > -1e20)
    is_soft = any(weight < 1 for each in doubts.values() for weight in each.values())
    is_soft = is_soft and all(doubts.values()) and sentence.source.types is None
    wanted = agreement if is_soft else agreement * np.exp(np.minimum(scores - scores[agreement > 0].max(), 0))
    is_reached = np.eye(len(states))[paths[agreement > 0]].any(axis=0)
    is_uncertain = np.array([len(set(states.written[row > 0])) > 1 for row in by_token])
    return paths, wanted / wanted.sum(), by_token * (is_reached | is_uncertain[:, None])
