"""Settles what a script without spaces is cut into: the training file's own words, or the units that do best on dev."""

import logging
from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any

from lexitag.data.splits import no_labels
from lexitag.data.text.labels import Scheme, split_label
from lexitag.data.text.printing import printed
from lexitag.data.text.recutting import recut
from lexitag.data.text.sentence import Dataset, Sentence, TextSentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.data.text.units import units_of_tokens
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import evaluate_from_text
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import compacted, expanded, train_tagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.pool import Pool, piece_lines
from lexitag.tagger.features.templates import Template
from lexitag.tagger.model import Model
from lexitag.tagger.segmenter import CrfSegmenter
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

_SEGMENTER_TOKENS, _LEAST_WEIGHT = 500_000, 0.05
_MOST_TYPES = 5
"""A segmenter tells this many entity types apart. More would slow it down."""
_SEGMENTER = CrfSettings(epochs=8, recall_margin=0)
_TRIAL_TOKENS, _TRIAL_DEV_TOKENS, _TRIAL = 150_000, 50_000, CrfSettings(epochs=4)
_FEWEST_SENTENCES, _LEAST_SHARE = 20, 0.2
"""With fewer sentences, or a smaller share of such a script, no trial is worth its time."""


def with_units(plan: Plan, lexicon: Lexicon | None = None, earlier: str = "") -> Plan:
    """Return the plan with its tokeniser, and with all spans over text cut into that tokeniser's units.

    The tokeniser follows the training file, and never the model-labelled files beside it. `earlier` are the units of
    the last build. They are kept, so that the corpus need not be read again.
    """
    if cutter := _cutter(plan, lexicon, earlier):
        names = "train", "tuning", "model_labelled", "held_out", "dev", "test"
        sets: dict[str, Any] = {name: _in_units(getattr(plan, name), cutter) for name in names}
        plan = replace(plan, **sets)
    learned = Tokeniser.learn(plan.training_file.sentences, plan.settings.tokeniser)
    return replace(plan, tokeniser=Tokeniser(learned.conventions, cutter.segmenter if cutter else None))


def _cutter(plan: Plan, lexicon: Lexicon | None, earlier: str) -> Tokeniser | None:
    """The tokeniser for the plan's script without spaces, or None if it has no such text to cut."""
    train, settings = plan.training_file, plan.settings
    words = [each for each in train.sentences if not (isinstance(each, TextSentence) and each.units)]
    if len(words) == len(train.sentences) and not _share(train):
        return None
    examples = words if _share(replace(train, sentences=words)) else train.sentences
    tokeniser = Tokeniser.learn(examples, settings.tokeniser)
    if tokeniser.conventions.tokenised or not tokeniser.conventions.units:
        return None
    if tokeniser.conventions.units == "learned":
        if not words:
            message = 'tokeniser.units = "learned" needs a training file of words, a token a row.'
            raise LexitagError(message, train.source)
        return Tokeniser(tokeniser.conventions, train_segmenter(words, tokeniser, settings.seed))
    if words or settings.tokeniser.units:
        return tokeniser
    if earlier in ("characters", "clusters", "words"):
        return _cutting_into(earlier, tokeniser)
    return _best_units(plan, tokeniser, lexicon)


def train_segmenter(sentences: list[Sentence], tokeniser: Tokeniser, seed: int) -> CrfSegmenter:
    """Learn where these sentences' words start among the pieces that the tokeniser cuts text into.

    It learns which words are entities too, since their edges matter most and names are built unlike other words.
    """
    examples, pieces_of = [], cache(tokeniser.pieces)
    types = {label: split_label(label) for each in sentences for label in each.labels}
    is_few = len({name for prefix, name in types.values() if prefix}) <= _MOST_TYPES
    kinds = {label: (f":{name}" if is_few else ":") * bool(prefix) for label, (prefix, name) in types.items()}
    for sentence in Dataset(sentences, Scheme.PLAIN).head(_SEGMENTER_TOKENS).sentences:
        pieces, tags = list[str](), list[str]()
        for word, label in zip(map(pieces_of, sentence.tokens), sentence.labels, strict=True):
            places = "S" * len(word) if len(word) < 2 else f"B{'M' * (len(word) - 2)}E"
            pieces += word
            tags += (place + kinds[label] for place in places)
        examples += [Sentence(pieces, tags)] * bool(pieces)
    pool = Pool(Columns(dictionary=True), list(map(Template.parse, piece_lines())), min_count=2)
    tagger = train_tagger("crf", Dataset(examples, Scheme.PLAIN), pool, _SEGMENTER, seed)
    return CrfSegmenter(CrfTagger(*compacted(tagger.encoder, expanded(tagger.crf), _LEAST_WEIGHT)))


def as_segmented(plan: Plan) -> Dataset:
    """The training sentences that a segmenter cuts otherwise if it has not seen them, in its words.

    A tagger that has learned from these too is less thrown by the segmenter's mistakes in new text.
    """
    train, copies = plan.main_set, list[Sentence]()
    if not plan.tokeniser.segmenter or train.column_count or len(train.sentences) < _FEWEST_SENTENCES:
        return no_labels()
    for half in range(2):
        segmenter = train_segmenter(train.sentences[1 - half :: 2], plan.tokeniser, plan.settings.seed)
        tokeniser = Tokeniser(plan.tokeniser.conventions, segmenter)
        for each in (each for each in train.sentences[half::2] if not each.is_partial):
            text = TextSentence(each.tokens, each.labels, text=printed(each)[0], source=each.source)
            if (copy := recut(text, tokeniser)).tokens not in ([], list(each.tokens)):
                source = each.source._replace(is_copy=True)
                copies.append(Sentence(copy.tokens, copy.labels, source=source, document=len(copies)))
    return replace(train, sentences=copies)


def _best_units(plan: Plan, tokeniser: Tokeniser, lexicon: Lexicon | None) -> Tokeniser:
    """Train a quick CRF on each kind of units, and score it on the text that tunes."""
    train = plan.main_set.head(_TRIAL_TOKENS)
    dev = plan.tuning.head(_TRIAL_DEV_TOKENS)
    if len(train.sentences) < _FEWEST_SENTENCES or _share(train) < _LEAST_SHARE or not dev.sentences:
        return tokeniser
    scores = {}
    tried: list[int] = []
    for units in ("clusters", "words", "characters"):
        own = _cutting_into(units, tokeniser)
        data = _in_units(train, own)
        if all(abs(data.token_count / count - 1) > 0.01 for count in tried):  # in Chinese, a cluster is a character
            tried.append(data.token_count)
            tagger = train_tagger("crf", data, Pool.of(data, lexicon), _TRIAL, plan.settings.seed)
            scores[units] = evaluate_from_text(Model.trained(tagger, data, own), dev).f1
    best, listed = max(scores, key=scores.__getitem__), (f"{100 * f1:.1f} on {units}" for units, f1 in scores.items())
    log.info("the text is cut into %s: on dev, a quick model scores %s", best, ", ".join(listed))
    return _cutting_into(best, tokeniser)


def _share(data: Dataset) -> float:
    """The share of its words that are in a script without spaces."""
    return units_of_tokens(Counter(token for each in data.sentences for token in each.tokens))[1]


def _cutting_into(units: str, tokeniser: Tokeniser) -> Tokeniser:
    return Tokeniser(replace(tokeniser.conventions, units=units))


def _in_units(data: Dataset, tokeniser: Tokeniser) -> Dataset:
    def is_other(sentence: TextSentence) -> bool:
        return bool(sentence.units) and sentence.units != tokeniser.conventions.units

    cut = [
        recut(each, tokeniser) if isinstance(each, TextSentence) and is_other(each) else each for each in data.sentences
    ]
    return replace(data, sentences=cut)
