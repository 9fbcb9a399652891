import pytest

import lexitag
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.search.selection import Selection, cheaper_candidates
from lexitag.search.settings import SearchSettings
from lexitag.training.budgets import Scales, Tradeoff, best_tradeoff, worth_showing
from lexitag.training.designs import Design
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan
from lexitag.training.pruning import LEVELS, Pruner
from lexitag.training.settings import Training
from tests import samples
from tests.search.planted import candidate


def option(model, level, f1, agreement, speed, megabytes):
    return Tradeoff(model, level, 1, 90, 0 if model else 64, False, f1, agreement, speed, megabytes)


OPTIONS = [
    option(0, 0, 0.800, 1.0, 1, 30),
    option(0, 1, 0.799, 0.99, 1, 20),
    option(0, 2, 0.801, 0.97, 1, 10),
    option(0, 3, 0.799, 0.99, 1, 5),
    option(1, 0, 0.78, 1.0, 5, 8),
    option(1, 1, 0.76, 0.9, 5, 2),
    option(2, 0, 0.70, 1.0, 9, 1.5),
]


@pytest.mark.parametrize(
    ("given", "place"),
    [
        ({}, 1),
        ({"choose": "best"}, 1),
        ({"member": 1}, 1),
        ({"prune": False}, 0),
        ({"generations": 0}, 1),
        ({"max_size_mb": 100}, 2),
        ({"max_size_mb": 8}, 3),
        ({"max_size_mb": 2}, 5),
        ({"min_speed": 5}, 4),
        ({"min_speed": 5, "max_size_mb": 7}, 5),
        ({"min_speed": 5.1}, 6),
    ],
)
def test_the_best_within_the_budgets_or_else_the_first_pruned_while_little_changes(given, place):
    assert best_tradeoff(OPTIONS, SearchSettings(**given)) == OPTIONS[place]


def test_pruning_by_default_stops_where_dev_loses():
    assert best_tradeoff([OPTIONS[0], option(0, 1, 0.797, 0.99, 1, 20)], SearchSettings()) == OPTIONS[0]


@pytest.mark.parametrize(("f1", "level"), [(0.797, 1), (0.793, 0)])
def test_a_large_model_is_pruned_at_a_small_loss_until_it_is_no_longer_large(f1, level):
    ladder = [option(0, 0, 0.8, 1, 1, 93), option(0, 1, f1, 0.985, 1, 67), option(0, 2, f1, 0.984, 1, 64)]
    assert best_tradeoff(ladder, SearchSettings()).level == level


def test_if_none_fits_the_nearest_is_named():
    with pytest.raises(LexitagError, match=r"F1 70.00, and needs search.max_size_mb = 1.5 and search.min_speed = 9\."):
        best_tradeoff(OPTIONS, SearchSettings(max_size_mb=1))


def test_each_option_that_is_shown_is_picked_by_its_own_two_values():
    shown = worth_showing(OPTIONS, OPTIONS[1])
    assert [each.megabytes for each in shown] == [1.5, 2, 5, 8, 10, 20]
    for each in shown[:-1]:
        assert best_tradeoff(OPTIONS, SearchSettings(max_size_mb=each.megabytes, min_speed=each.speed)) == each
    assert shown[-1].chosen


def test_cheaper_candidates_are_the_best_at_a_few_speeds_and_sizes():
    costs = [(3, 10), (3.5, 9), (4, 9), (4.5, 5), (5, 6), (9, 1), (10, 0.5)]
    front = [candidate(n, [n], 1 - n / 10, speed=speed, megabytes=size) for n, (speed, size) in enumerate(costs)]
    selection = Selection(pool=[], objectives=["f1"], front=front, finalists=[], history=[], cloud=[])
    assert [each.number for each in cheaper_candidates(selection, front[0])] == [2, 4, 3, 5]


def test_pruned_models_shrink_load_and_have_the_size_and_score_that_they_claim(tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.training.pruning._FEWEST", 5)
    lexicon, dev = samples.lexicon(), samples.dataset(100, 1, novel=0.2)
    dev.sentences += [Sentence(each.tokens[::-1], each.labels) for each in dev.sentences]  # hard to tag
    settings = Training.parse({"network": {"weight": 1, "epochs": 2}})
    whole = fit_model(Plan.of(settings, samples.dataset(150, novel=0.2), dev), lexicon)
    scales, sizes = Scales(whole, dev, dev, Pruner(lexicon), 1e4, 0), []
    scored = list(scales.add(Design(()), whole.tagger))

    def model(tradeoff):
        return scales.model(scales.tagger(tradeoff))

    for each in scored:
        model(each).save(folder := tmp_path / str(each.level))
        sizes.append(sum(file.stat().st_size for file in folder.iterdir()) / 1e6)
        assert each.megabytes - 0.011 < sizes[-1] <= each.megabytes
        assert lexitag.evaluate(lexitag.load(folder), [dev.sentences]).f1 == each.f1
    assert sizes == sorted(set(sizes), reverse=True) and len(sizes) == 1 + len(LEVELS)
    said = [(each.tokens, labels) for each, labels in zip(dev.sentences, whole.predict(dev.sentences), strict=True)]
    assert scored[-1].agreement == lexitag.evaluate(model(scored[-1]), said).f1 < 1
    budget = SearchSettings(max_size_mb=scored[-2].megabytes)
    assert scales.pruned_like(scored[1], whole.tagger, budget) is None  # it would change far more than that option did
    harmless = next(each for each in reversed(scored) if each.agreement >= 0.98)
    assert (
        scales.model(scales.pruned_like(scored[-1], whole.tagger, SearchSettings())).version == model(harmless).version
    )
    smaller = scales.model(scales.pruned_like(scored[1]._replace(agreement=0), whole.tagger, budget))
    assert model(scored[1]).version != smaller.version != model(scored[-1]).version
