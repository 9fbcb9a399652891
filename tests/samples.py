"""Small made-up data with a structure that the tests know."""

import random
from collections import Counter

import numpy as np
import pyarrow.parquet as pq

from lexitag.data.formats.writers import write_columns
from lexitag.data.text.labels import Scheme, Span, labels_of
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.lexicon.class_affixes import AffixClassifier
from lexitag.lexicon.classes import WordClasses
from lexitag.lexicon.lexicon import Lexicon

SYLLABLES = [c + v for c in "bdklmnprstv" for v in "aeiou"]
FRAMES = [
    "yesterday PER met PER in LOC .",
    "the train to LOC was late , said PER .",
    "PER lives near LOC with a THING .",
    "we sold the THING to PER .",
    "a THING came from LOC today .",
    "they flew over LOC and saw the THING .",
]


def vocabulary(size=60):
    """Words of three kinds that only their contexts tell apart."""
    lot, words = random.Random(0), set()
    while len(words) < 3 * size:
        words.add("".join(lot.choices(SYLLABLES, k=3)))
    words = lot.sample(sorted(words), len(words))
    return {kind: words[place::3] for place, kind in enumerate(("PER", "LOC", "THING"))}


def sentences(count, seed=0, words=slice(None), novel=0.0):
    """A share `novel` of the words of each kind is made up on the spot, as a real text's rare words are."""
    lot, known, found = random.Random(seed), vocabulary(), []
    for _ in range(count):
        tokens, labels = [], []
        for slot in lot.choice(FRAMES).split():
            length = lot.choice([1, 1, 2]) if slot == "PER" else 1
            tokens += lot.choices(known[slot][words], k=length) if slot in known else [slot]
            if novel and slot in known and lot.random() < novel:
                tokens[-1] = "".join(lot.choices("abcdefghijklmnopqrstuvwxyzë", k=lot.randint(2, 7)))
            labels += [f"{'BI'[place]}-{slot}" for place in range(length)] if slot in ("PER", "LOC") else ["O"]
        found.append(Sentence(tokens, labels))
    return found


def dataset(count, seed=0, words=slice(None), novel=0.0):
    return Dataset(sentences(count, seed, words, novel), Scheme.IOB2)


def capitalised(count, seed=0, novel=0.3):
    """As `dataset`, with a capital on each name and at each sentence's start."""
    data = dataset(count, seed, novel=novel)
    for each in data.sentences:
        pairs = enumerate(zip(each.tokens, each.labels, strict=True))
        each.tokens = [token.capitalize() if label != "O" or not place else token for place, (token, label) in pairs]
    return data


def nested(count, seed=0, words=slice(None)):
    """As `dataset`, with a bank of a place in each sentence, and in every other one a friend of that bank around it."""
    lot, data = random.Random(seed), dataset(count, seed, words)
    for number, each in enumerate(data.sentences):
        place = lot.choice(vocabulary()["LOC"][words])
        name = ["friends", "of", "bank", place] if number % 2 else ["bank", place]
        labels = labels_of([Span(0, len(name), "CLUB" if number % 2 else "ORG")], len(name))
        each.tokens, each.labels = [*name, "said", *each.tokens], [*labels, "O", *each.labels]
        each.inner = [Span(2, 4, "ORG"), Span(3, 4, "LOC")] if number % 2 else [Span(1, 2, "LOC")]
    return data


def tagged(count, seed=0):
    """Parts of speech. `saw` and `can` are ambiguous, and the word before settles them."""
    lot = random.Random(seed)
    words = {
        "DET": ["the", "a"],
        "NOUN": ["dog", "cat", "house", "saw", "can"],
        "PRON": ["we", "they"],
        "VERB": ["like", "take", "saw", "can"],
        "STOP": ["."],
    }
    frames = ["PRON VERB DET NOUN STOP", "DET NOUN VERB DET NOUN STOP", "PRON VERB STOP"]
    rows = [lot.choice(frames).split() for _ in range(count)]
    return Dataset([Sentence([lot.choice(words[tag]) for tag in tags], tags) for tags in rows], Scheme.PLAIN)


def records(count, seed=0):
    """Three fields, each with its own words and a stop at its end."""
    lot, found = random.Random(seed), []
    for _ in range(count):
        rows = []
        for field, words in zip(("author", "title", "place"), vocabulary(8).values(), strict=True):
            rows += [(word, field) for word in [*lot.choices(words, k=lot.randint(3, 6)), "."]]
        found.append(Sentence(*map(list, zip(*rows, strict=True))))
    return Dataset(found, Scheme.PLAIN)


def write(path, data, scheme=None):
    with path.open("w", encoding="utf-8") as file:
        write_columns(file, data.sentences, scheme or data.scheme)
    return path


def write_raw(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(" ".join(sentence.tokens) + "\n" for sentence in data.sentences), encoding="utf-8")
    return path


def write_dictionary(path, data):
    pairs = {pair for sentence in data.sentences for pair in zip(sentence.tokens, sentence.labels, strict=True)}
    path.write_text("".join(f"{word} {tag}\n" for word, tag in sorted(pairs)))
    return path


def project(folder, raw=True):
    """Training has a third of the names, and dev and test have the others, and a sentence that no model gets right."""
    folder.mkdir(exist_ok=True)
    write(folder / "train.conll", dataset(150, 1, slice(20)))
    for name, seed, words, odd in (("dev", 2, slice(20, 40), "<script>"), ("test", 3, slice(40, 60), "onlyintest")):
        write(
            folder / f"{name}.conll",
            Dataset([*sentences(60, seed, words), Sentence([odd] * 2, ["B-ODD", "O"])], Scheme.IOB2),
        )
    for number in range(2 * raw):
        write_raw(folder / "raw" / f"{number}.txt", dataset(1500, 10 + number))
    (folder / "project.toml").write_text(
        f'workspace = "work"\ncorpus.paths = {["raw"] * raw}\nclusters.sizes = [8]\nclusters.dimensions = 10\n'
        '[labelled]\ntrain = "train.conll"\ndev = "dev.conll"\ntest = "test.conll"\n'
        "[search]\npopulation = 6\ngenerations = 4\nfinalists = 2\n"
    )
    return folder / "project.toml"


def every_kind(folder):
    """For each kind, the arguments that train it on small files, and a file to score it on."""
    names, tags, fields = dataset(120), tagged(150), records(60)
    files = {
        name: write(folder / f"{name}.conll", data)
        for name, data in {"names": names, "tags": tags, "fields": fields}.items()
    }
    raw = ["--raw", write_raw(folder / "raw.txt", tags)]
    dictionary = ["--dictionary", write_dictionary(folder / "dictionary.txt", tags), *raw]
    return {
        **{kind: (["--train", files["names"]], files["names"]) for kind in ("crf", "maxent", "svm", "identifinder")},
        "hmm": (["--train", files["tags"]], files["tags"]),
        **dict.fromkeys(("contextual-hmm", "kupiec", "utbl"), (dictionary, files["tags"])),
        "adapted-hmm": (["--train", files["tags"], *raw], files["tags"]),
        "fields": (["--raw", write_raw(folder / "records.txt", fields), "--states", 3], files["fields"]),
    }


def doubtful(count, seed=0):
    """Whether a word is a name is left to chance, from 1 time in 10 to 9, so that confidences spread."""
    lot, found = random.Random(seed), []
    for _ in range(count):
        word, kind = lot.randrange(1, 10), lot.choice(["PER", "LOC"])
        label = f"B-{kind}" if lot.random() < word / 10 else "O"
        found.append(Sentence(["at", kind.lower() + "abcdefghij"[word], lot.choice(SYLLABLES)], ["O", label, "O"]))
    return Dataset(found, Scheme.IOB2)


def lexicon(seed=0):
    """Every part of a lexicon, for `sentences`. Clusters and vectors show a word's label; the rest is noise."""
    pairs = Counter(pair for each in sentences(2000) for pair in zip(each.tokens, each.labels, strict=True))
    labels, random = dict(pair for pair, _ in pairs.most_common()), np.random.default_rng(seed)
    words, kinds = list(labels), np.unique(list(labels.values()), return_inverse=True)[1]
    candidates = random.random((len(words), 5)).argsort()[:, :3].astype(np.int16)
    trigrams = np.unique(random.integers(6, size=(80, 3)), axis=0).astype(np.int16)
    shares, counts = random.integers(1, 255, candidates.shape, np.uint8), random.integers(1, 99, len(trigrams))
    affixes = AffixClassifier.learn(words, candidates[:, 0])
    classes = WordClasses(5, candidates, shares, trigrams, counts.astype(np.float32), affixes)
    vectors = (100 * np.eye(8)[kinds] + random.integers(-9, 9, (len(words), 8))).astype(np.int8)
    similar = random.integers(-1, len(words), (len(words), 3))
    return Lexicon(words, np.arange(len(words), 0, -1), similar, classes, {"cluster8": kinds}, vectors)


def decoded_files(folder):
    """The content of every file under the folder, with Parquet's rows spelt out."""
    for file in (each for each in folder.rglob("*") if each.is_file()):
        yield str(pq.read_table(file).to_pylist()).encode() if file.suffix == ".parquet" else file.read_bytes()
