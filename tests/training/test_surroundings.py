import random
from dataclasses import replace

import pytest

import lexitag
from lexitag.data.text.labels import Scheme, Span, labels_of, spans_of
from lexitag.data.text.names import personal_type
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.tagger.crf.states import States
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.network.training import train_network
from lexitag.training.surroundings import in_other_surroundings

LINEAR = {"network.enabled": False, "search.prune": False}


def word(lot):
    return "".join(lot.choice("bdfgklmnprst") + lot.choice("aeiou") for _ in range(3))


WORDS = [word(random.Random(number)) for number in range(150)]


def news(count, seed=0):
    """Made-up prose. Type B has two new names, type A one word with the ending -ia, and neither opens a sentence."""
    lot = random.Random(seed)
    sentences = []
    for _ in range(count):
        tokens = ["So", *lot.choices(WORDS, k=6), "met", word(lot).title(), word(lot).title(), *lot.choices(WORDS, k=6)]
        tokens += ["in", f"{word(lot).title()}ia", "."]
        sentences.append(Sentence(tokens, labels_of([Span(8, 10, "B"), Span(17, 18, "A")], len(tokens))))
    return Dataset(sentences, Scheme.IOB2)


def test_the_type_of_people_is_found_by_its_form():
    data = news(50)
    assert personal_type(data) == "B"
    lowered = [replace(each, tokens=[token.lower() for token in each.tokens]) for each in data.sentences]
    assert personal_type(replace(data, sentences=lowered)) is None


def test_the_sentences_are_few_and_marked_as_copies_and_keep_each_names_type():
    data = news(400)
    copies = in_other_surroundings(data, Tokeniser(), 0)
    assert copies == in_other_surroundings(data, Tokeniser(), 0)
    assert 0.08 <= sum(map(len, copies)) / data.token_count < 0.085
    assert all(each.source.is_copy for each in copies)
    types = {(each.tokens[end - 1], label) for each in data.sentences for _, end, label in spans_of(each.labels)}
    types |= {(each.tokens[8], "B") for each in data.sentences}
    assert {(each.tokens[end - 1], label) for each in copies for _, end, label in spans_of(each.labels)} <= types


def test_an_address_is_never_taught_as_no_entity_where_addresses_are_entities():
    data = news(1500)

    def has_address():
        copies = in_other_surroundings(data, Tokeniser(), 0)
        return any(
            "@" in token and label == "O"
            for each in copies
            for token, label in zip(each.tokens, each.labels, strict=True)
        )

    assert has_address()
    data.sentences += [Sentence([f"{user}@example.org"], ["B-MAIL"]) for user in WORDS[:3]]
    assert not has_address()


@pytest.mark.parametrize(
    "change",
    [
        lambda each: replace(each, columns=[each.tokens]),
        lambda each: replace(each, labels=["B-NP"] * 10 + ["O"] * (len(each) - 10)),
    ],
    ids=["further columns", "chunks"],
)
def test_other_tasks_get_none(change):
    assert in_other_surroundings(Dataset(list(map(change, news(400).sentences)), Scheme.IOB2), Tokeniser(), 0) == []


def test_a_model_finds_names_in_mail_only_if_it_has_seen_them_there():
    lot = random.Random(9)
    words = [word(lot).title() for _ in range(40)]

    def shares_found(settings):
        model = lexitag.train(news(2000).sentences, settings=LINEAR | settings)
        for form, name in [("Hi {},", "{}"), (f"So {WORDS[0]} met {{}} {WORDS[1]}.", "A. K. {}")]:
            names = list(map(name.format, words))
            found = ([(each.text, each.label) for each in own] for own in model.iter_entities(map(form.format, names)))
            yield sum(own == [(each, "B")] for own, each in zip(found, names, strict=True)) / len(names)

    assert min(shares_found({})) > 0.85
    assert max(shares_found({"features.surroundings": False})) < 0.5


def test_the_copies_add_no_hash_and_no_character_to_a_model():
    data = news(400)
    data.sentences += [Sentence([f"ab{letter}", "."], ["O", "O"]) for letter in "αβγδεζηθικλμνξπρστυφχψω"]
    copies = in_other_surroundings(data, Tokeniser(), 0)
    assert any(not token.isascii() for each in copies for token in each.tokens)
    pool = Pool.of(data)

    def kept(sentences):
        encoder, _ = Encoder.fit(pool.columns, pool.templates, sentences, 2)
        network = train_network(replace(data, sentences=sentences), pool.columns, States.of(data), 1, 0, id, 16)
        hashes = {
            (group, key)
            for own in (encoder, network.encoder)
            for group, keys in own.vocabularies.items()
            for key in keys
        }
        return hashes | set(network.convolution.alphabet)

    opener = Sentence(data.sentences[-1].tokens, ["O", "O"], source=copies[0].source)
    assert kept([*data.sentences, opener, *copies]) <= kept(data.sentences)


def test_the_network_is_the_same_with_and_without_them():
    settings = {"network.epochs": 1, "network.weight": 1, "search.prune": False}
    taught, untaught = (
        lexitag.train(
            news(150).sentences, dev=news(30, 1).sentences, settings=settings | {"features.surroundings": each}
        ).tagger
        for each in (True, False)
    )
    assert taught.network.embeddings.tolist() == untaught.network.embeddings.tolist()
    assert taught.crf.transitions.tolist() != untaught.crf.transitions.tolist()
