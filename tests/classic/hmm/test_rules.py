import random
from collections import Counter

import pytest

from lexitag.classic.hmm.rules import RuleTagger, learn_rules
from lexitag.classic.hmm.settings import HmmSettings
from tests.classic.hmm.small import corpus_of, dictionary_of

TAGS = {"a": "A", "b": "A", "c": "B", "d": "B", "e": "C", "f": "AB", "g": "AB", "h": "BC", "i": "ABC", "j": "AC"}
WORDS = list(TAGS)


def contexts(words, sets, place):
    """Each is (number, kind), which orders equally good rules. A neighbour's tag counts only once it is settled."""
    for side, other in enumerate((place - 1, place + 1)):
        inside = 0 <= other < len(words)
        if not inside or len(sets[other]) == 1:
            yield "ABC".index(sets[other]) if inside else -1, side
        yield WORDS.index(words[other]) if inside else -1, 2 + side


def brill(rows, passes):
    """Each token's remaining tags, and how many tokens have each set."""
    state = [[TAGS[word] for word in words] for words in rows]
    for _ in range(passes):
        around = [
            [list(contexts(words, sets, t)) for t in range(len(words))] for words, sets in zip(rows, state, strict=True)
        ]
        tokens = [pair for both in zip(state, around, strict=True) for pair in zip(*both, strict=True)]
        totals = Counter(tags for tags, _ in tokens)
        seen = Counter((tags, context) for tags, own in tokens for context in own)
        rules = {}
        for tags, context in sorted(seen):
            for tag in tags if len(tags) > 1 else ():
                rival = max(seen[other, context] / totals[other] for other in tags if other != tag)
                score = totals[tag] * (seen[tag, context] / totals[tag] - rival)
                if score > rules.get(tags, [0])[0]:
                    rules[tags] = score, context, tag
        state = [
            [
                rules[tags][2] if tags in rules and rules[tags][1] in own else tags
                for tags, own in zip(*both, strict=True)
            ]
            for both in zip(state, around, strict=True)
        ]
    return (left := [tags for sets in state for tags in sets]), Counter(left)


@pytest.mark.parametrize(("seed", "passes"), [(0, 1), (1, 2), (2, 4), (3, 7), (4, 12), (5, 30)])
def test_rules_narrow_the_tags_as_brills_score_says(seed, passes):
    lot = random.Random(seed)
    rows = [lot.choices(WORDS, k=lot.randint(1, 6)) for _ in range(60)]
    model = learn_rules(dictionary_of(**TAGS), corpus_of(*map(" ".join, rows)), HmmSettings(iterations=passes))
    left, totals = brill(rows, passes)
    for each in (model, RuleTagger.from_state_dict(model.to_state_dict())):
        places, confidences = each.decode(rows)
        assert ["ABC"[place] for place in places] == [max(tags, key=totals.get) for tags in left]
        assert confidences.tolist() == [1 / len(tags) for tags in left]


def test_learning_stops_when_no_rule_helps():
    model = learn_rules(dictionary_of(**TAGS), corpus_of(*"aaaccefh"), HmmSettings())
    assert len(model.rules) == 0
    assert model.decode([["h", "f"]])[0].tolist() == [1, 0]


def test_learning_runs_until_no_rule_helps_and_warns_if_cut_short(caplog):
    """Each of 70 words settles the word after it, and a pass has one rule for that word's set."""
    cues = {f"cue{number}": "CD" for number in range(70)}
    dictionary = dictionary_of(a="A", f="AB", **cues)
    rows = [f"{cue} {word} {cue}" for cue in cues for word in "af"]
    model = learn_rules(dictionary, corpus_of(*rows), HmmSettings())
    assert len(model.rules) == 70
    assert model.decode([[cue, "f"] for cue in cues])[1][1::2].tolist() == [1] * 70
    learn_rules(dictionary, corpus_of(*rows), HmmSettings(iterations=70))
    assert "limit" not in caplog.text
    learn_rules(dictionary, corpus_of(*rows), HmmSettings(iterations=69))
    assert "stopped at its limit of 69 passes" in caplog.text


def test_the_start_of_a_sentence_is_a_context():
    """A is the commoner tag, but only B is seen to start a sentence."""
    model = learn_rules(dictionary_of(**TAGS), corpus_of("c a a a", "f a"), HmmSettings())
    assert model.decode([["f", "a"]])[0].tolist() == [1, 0]
