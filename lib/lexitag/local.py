"""Training in one process from local files: what a project's stages do, without Spark or a search."""

import logging
from collections.abc import Sequence
from pathlib import Path

from lexitag.config import Training
from lexitag.features.pool import Pool
from lexitag.models.bundle import Bundle
from lexitag.models.crf.training import train_tagger
from lexitag.models.lexicons import load_lexicon
from lexitag.review.suitability import mismatches
from lexitag.text.sentence import Dataset
from lexitag.text.tokeniser import Tokeniser

log = logging.getLogger(__name__)


def pool_of(data: Dataset, lexicon_folder: Path | None, settings: Training) -> Pool:
    lexicon = load_lexicon(lexicon_folder) if lexicon_folder else None
    for warning in mismatches(lexicon, data) if lexicon else []:
        log.warning(warning)
    return Pool.of(data, lexicon, settings.features)


def chain_bundle(data: Dataset, dev: Dataset | None, lexicon_folder: Path | None, settings: Training) -> Bundle:
    pool = pool_of(data, lexicon_folder, settings)
    log.info("training on %s tokens with %d templates", f"{data.token_count:,}", len(pool.templates))
    tagger = train_tagger(settings.model.kind, data, pool, settings.crf, settings.seed, dev)
    return Bundle.trained(tagger, data, Tokeniser.learn(data.sentences, settings.tokeniser))


def hmm_bundle(data: Dataset | None, raw: Sequence[Path], tokenise: bool, encoding: str, settings: Training) -> Bundle:
    from lexitag.models.hmm.corpus import LocalCorpus, lines_as_sentences
    from lexitag.models.hmm.training import raw_tokeniser, train_hmm

    tokeniser = Tokeniser.learn(data.sentences if data else [], settings.tokeniser)
    splitter = raw_tokeniser(tokeniser, settings.tokeniser, tokenise)
    corpus = LocalCorpus(lambda: lines_as_sentences(raw, splitter, encoding)) if raw else None
    return train_hmm(settings.model.kind, data, corpus, tokeniser, settings.hmm, settings.seed)
