"""Training a kind that has templates: the CRF and the network apart, and then their weights on held-out sentences."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from threadpoolctl import threadpool_limits

from lexitag.data.splits import hold_out
from lexitag.data.text.labels import units_of
from lexitag.data.text.sentence import Dataset
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger, ScorerWeights
from lexitag.tagger.crf.training import USUAL_CALIBRATION, calibrated, train_tagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from lexitag.tagger.network.scorer import Network
from lexitag.tagger.network.training import default_epochs, train_network
from lexitag.training.inputs import Inputs
from lexitag.training.settings import Training
from lexitag.training.weighting import fitted_weights

log = logging.getLogger(__name__)

USUAL_NETWORK_WEIGHT = 1.0
_HELD_OUT_SHARE = 0.15
_FEWEST_HELD_OUT = 10
"""Entities, or plain tags. Fewer say nothing about weights or confidences."""
_MANY_STATES = 400


def train_from_templates(inputs: Inputs) -> Model:
    """Without a usable dev set, a second model is trained beside the final one, on all but some held-out sentences."""
    settings, data, pool = inputs.settings, inputs.train, inputs.chosen_pool()
    log.info("training on %s tokens with %d templates", f"{data.token_count:,}", len(pool.templates))
    if (state_count := len(States.of(data))) > _MANY_STATES:
        log.warning("there are %d labels, and training time grows with the square of their number", state_count)
    given = _given_weights(settings, state_count)
    dev = _usable(inputs.dev, data)
    if inputs.dev and inputs.dev.sentences and not dev:
        advice = "so it is not used to fit weights or confidences. Label more of it"
        log.warning("the dev set has under %d labelled spans of known types, %s", _FEWEST_HELD_OUT, advice)
    with threadpool_limits(1):
        if inputs.fitted:
            fitted = inputs.fitted.tagger
            assert isinstance(fitted, CrfTagger)
            tagger = _like(_trained(data, pool, settings, bool(fitted.network)), fitted)
        elif dev:
            tagger = _fitted(_trained(data, pool, settings, given[0] != 0), dev, given)
        elif None in given and (parts := _held_out(data)):
            tagger = _refitted(data, *parts, pool, settings, given)
        else:
            network = USUAL_NETWORK_WEIGHT * bool(pool.columns.dense_width) if given[0] is None else given[0]
            tagger = _weighted(_trained(data, pool, settings, network > 0), ScorerWeights(network, given[1] or 0.0))
    if settings.model.kind == "crf":
        log.info("the network's scores have the weight %g, and the document's %g", *tagger.weights)
    return Model.trained(tagger, data, inputs.tokeniser)


def _given_weights(settings: Training, state_count: int) -> tuple[float | None, float | None]:
    """The network's and the document's. None is one that must be fitted, which takes too long with many states."""
    if settings.model.kind != "crf":
        return 0.0, 0.0
    network, context = settings.network.weight if settings.network.enabled else 0.0, settings.context.weight
    return (network or 0.0, context or 0.0) if state_count > _MANY_STATES else (network, context)


def _usable(dev: Dataset | None, train: Dataset) -> Dataset | None:
    known = {span.label for labels in train.labels for span in units_of(labels, train.scheme)}
    spans = [span for labels in (dev.labels if dev else ()) for span in units_of(labels, train.scheme)]
    return dev if sum(span.label in known for span in spans) >= _FEWEST_HELD_OUT else None


def _held_out(data: Dataset) -> tuple[Dataset, Dataset] | None:
    if len(data.sentences) < 2:
        return None
    rest, held_out = hold_out(data, _HELD_OUT_SHARE)
    return (rest, held_out) if _usable(held_out, rest) else None


def _refitted(
    data: Dataset, rest: Dataset, held_out: Dataset, pool: Pool, settings: Training, given: tuple[float | None, ...]
) -> CrfTagger:
    """The tagger of all the data, with the weights and calibration of one that did not see `held_out`."""
    stopped = threading.Event()

    def stop_if_asked(done: float) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(_trained, rest, pool, settings, given[0] != 0, stop_if_asked)
        try:
            return _like(_trained(data, pool, settings, given[0] != 0), _fitted(other.result(), held_out, given))
        finally:
            stopped.set()


def _trained(
    data: Dataset, pool: Pool, settings: Training, with_network: bool, progress: Callable[[float], None] | None = None
) -> CrfTagger:
    """A CRF, with a network whose weight is still to be set."""
    tagger = train_tagger(settings.model.kind, data, pool, settings.crf, settings.seed)
    if not with_network:
        return tagger
    epochs = settings.network.epochs or default_epochs(data.token_count)
    network = train_network(data, pool.columns, tagger.crf.states, epochs, settings.seed, progress or _Progress())
    return with_columns(tagger, network)


def with_columns(tagger: CrfTagger, network: Network | None) -> CrfTagger:
    """The tagger with that network or none, holding just the columns that the two read."""
    source = network.encoder if network else tagger.encoder
    names = {cell.column for template in [*tagger.encoder.templates, *source.templates] for cell in template.cells}
    columns = source.columns.only(names, dense=bool(network))
    network = network and replace(network, encoder=replace(network.encoder, columns=columns))
    return replace(tagger, encoder=replace(tagger.encoder, columns=columns), network=network)


def without_network(tagger: CrfTagger, held_out: Dataset, settings: Training) -> CrfTagger:
    """The linear model inside a tagger, with the document's weight and the confidences fitted again."""
    linear = replace(with_columns(tagger, None), weights=ScorerWeights(), calibration=USUAL_CALIBRATION)
    return _fitted(linear, held_out, (0.0, settings.context.weight)) if held_out.sentences else linear


def _weighted(tagger: CrfTagger, weights: ScorerWeights) -> CrfTagger:
    return replace(tagger if weights.network else with_columns(tagger, None), weights=weights)


def _fitted(tagger: CrfTagger, held_out: Dataset, given: tuple[float | None, ...]) -> CrfTagger:
    return calibrated(_weighted(tagger, fitted_weights(tagger, held_out, *given)), held_out)


def _like(tagger: CrfTagger, fitted: CrfTagger) -> CrfTagger:
    return replace(_weighted(tagger, fitted.weights), calibration=fitted.calibration)


class _Progress:
    """Logs each further hundredth, with `progress` in the record for a handler that draws a bar."""

    def __init__(self) -> None:
        self._percent = -1

    def __call__(self, done: float) -> None:
        if (percent := int(100 * done)) > self._percent:
            level = logging.INFO if percent // 25 > self._percent // 25 else logging.DEBUG
            log.log(level, "training the network: %d%%", percent, extra={"progress": percent})
            self._percent = percent
