"""Trains a kind that has templates: the CRF and the network apart, and then their weights on held-out sentences."""

import logging
from dataclasses import replace

from threadpoolctl import threadpool_limits

from lexitag.data.text.sentence import Dataset
from lexitag.progress import Progress
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger, ScorerWeights
from lexitag.tagger.crf.training import USUAL_CALIBRATION, calibrated, train_tagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.model import Model
from lexitag.tagger.network.scorer import Network
from lexitag.tagger.network.training import WIDTH, default_epochs, train_network
from lexitag.training.inputs import Inputs
from lexitag.training.settings import Training
from lexitag.training.weighting import fitted_sure_lead, fitted_weights

log = logging.getLogger(__name__)

USUAL_NETWORK_WEIGHT = 1.0
MANY_STATES = 400
"""With more states than this, fitting the scorers' weights takes too long, and only given ones are used."""


def train_from_templates(inputs: Inputs) -> Model:
    """The scorers' weights and the confidences are those of `inputs.fitted`, or fitted on dev, or else typical ones."""
    settings, data, dev, pool = inputs.settings, inputs.data, inputs.splits.dev, inputs.chosen_pool()
    log.info("training on %s tokens with %d templates", f"{data.token_count:,}", len(pool.templates))
    if (state_count := len(States.of(data))) > MANY_STATES:
        log.warning("there are %d labels, and training time grows with the square of their number", state_count)
    earlier = inputs.fitted and inputs.fitted.crf_tagger
    network, context = earlier.weights if earlier else given_weights(settings, state_count)
    if not dev.sentences and network is None:  # a network pays if it has word vectors, or much text to learn from
        network = USUAL_NETWORK_WEIGHT * bool(pool.columns.dense_width or inputs.splits.model_labelled.sentences)
    with threadpool_limits(1):
        tagger = train_tagger(settings.model.kind, data, pool, settings.crf, settings.seed)
        if network != 0:
            width = earlier.network.width if earlier and earlier.network else WIDTH
            tagger = tagger.with_network(trained_network(inputs, pool.columns, tagger.crf.states, width))
        if earlier or not dev.sentences:
            weights = ScorerWeights(network or 0.0, context or 0.0)
            tagger = replace(tagger, weights=weights, calibration=(earlier or tagger).calibration)
            tagger = replace(tagger, sure_lead=(earlier or tagger).sure_lead)
        else:
            tagger = calibrated(with_fitted_scorers(tagger, dev, network, context, settings.network.always), dev)
    if settings.model.kind == "crf":
        log.info("the network's scores have the weight %g, and the document's %g", *tagger.weights)
    return Model.trained(tagger, data, inputs.tokeniser)


def trained_network(inputs: Inputs, columns: Columns, states: States, width: int) -> Network:
    data, settings = inputs.data, inputs.settings
    epochs = settings.network.epochs or default_epochs(data.token_count)
    return train_network(data, columns, states, epochs, settings.seed, Progress("training the network"), width)


def without_network(tagger: CrfTagger, dev: Dataset, settings: Training) -> CrfTagger:
    """The linear model inside a tagger, with the document's weight and the confidences fitted again."""
    linear = replace(tagger.with_network(None), weights=ScorerWeights(), calibration=USUAL_CALIBRATION)
    return calibrated(with_fitted_scorers(linear, dev, 0.0, settings.context.weight), dev) if dev.sentences else linear


def given_weights(settings: Training, state_count: int) -> tuple[float | None, float | None]:
    """The weights of the network and of the document context. None means: fit it on held-out sentences."""
    if settings.model.kind != "crf":
        return 0.0, 0.0
    network, context = settings.network.weight if settings.network.enabled else 0.0, settings.context.weight
    return (network or 0.0, context or 0.0) if state_count > MANY_STATES else (network, context)


def with_fitted_scorers(
    tagger: CrfTagger,
    dev: Dataset,
    network: float | None,
    context: float | None,
    always: bool = True,
    most_share: float = 1.0,
) -> CrfTagger:
    """Fit the scorers' weights that are None and, unless the network is `always` to run, its `sure_lead`.

    A network that gets the weight 0 is dropped.
    """
    weights = fitted_weights(tagger, dev, network, context)
    if not weights.network:
        return replace(tagger.with_network(None), weights=weights)
    tagger = tagger.with_weights(weights)
    if tagger.network and not always:
        return tagger.with_weights(weights, fitted_sure_lead(tagger, dev, most_share))
    return tagger
