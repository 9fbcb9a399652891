"""A tiny encoder for the made-up sentences, and a rule that labels them."""

import re
from string import ascii_lowercase

from lexitag.data.text.sentence import Sentence
from tests import samples

KINDS = {word: kind for kind, words in samples.vocabulary().items() for word in words if kind != "THING"}
TYPES = {"PER": "a person, by name", "LOC": "a town or a country"}
CALLS = []


def by_rule(texts):
    """A teacher's function. It names each word alone, so two people in a row are two entities."""
    CALLS.extend(texts)
    return [[(word, KINDS[word]) for word in text.replace(".", " ").split() if word in KINDS] for text in texts]


def sentence(marked):
    """The sentence that `[Ada Okoro/PER] left ?Kano` spells, where `?` marks a token that is left open."""
    tokens = []
    labels = []
    possible = {}
    for name, label, doubt, word in re.findall(r"\[(.+?)/(.+?)]|(\??)(\S+)", marked):
        if doubt:
            possible[len(tokens)] = {}
        tokens += name.split() or [word]
        labels += [f"{'I' if place else 'B'}-{label}" for place in range(len(name.split()))] or ["O"]
    return Sentence(tokens, labels, text=" ".join(tokens), possible=possible or None)


def run_on(sentences):
    """One long sentence."""
    return Sentence(
        [token for each in sentences for token in each.tokens], [label for each in sentences for label in each.labels]
    )


def write_encoder(folder, longest=64):
    """A BERT with random weights, which knows the frames' words and the names, and spells out the rest."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted({*KINDS, *(word for frame in samples.FRAMES for word in frame.split() if not word.isupper())})
    letters = [*ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters])
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=longest, **sizes)).save_pretrained(folder)
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    return folder
