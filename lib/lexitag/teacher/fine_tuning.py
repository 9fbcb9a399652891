"""Fine-tunes an encoder on the user's labels, until its F1 on dev stops rising.

The learning rate stays constant, and what is scored and kept is a running average of the weights. So training can stop
after any round, without a schedule that must know its length beforehand.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.predicting import judged
from lexitag.evaluation.scores import score
from lexitag.progress import Progress, duration
from lexitag.tagger.crf.states import States
from lexitag.teacher.pieces import Splitter, Window, like_lengths
from lexitag.teacher.probabilities import iob2_labels, labelled_sentences
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.transformer import (
    OUR_MARK,
    device,
    load_transformer,
    splitter_for,
    word_logits,
    word_probabilities,
    word_rows,
)

log = logging.getLogger(__name__)

_BATCH_PIECES = (384, 768)
"""In a step: the least, and the most, which a large training set gets."""
_RATE, _HEAD_RATE = 7e-5, 1e-3
"""For an encoder 768 wide. The first is scaled to the width, as wider encoders need smaller steps."""
_WARM_UP_STEPS = 30
_FROZEN_SHARE = 0.25
"""The embeddings and this share of the layers, the lowest, stay as they are."""
_AVERAGE_EVERY, _AVERAGE_POWER = 5, 5
"""Every few steps the average moves by power / (updates + power - 1), so it covers about the last fifth of training."""
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 20
_LEAST_GAIN = 0.0075
"""Training stops after a round that adds less than this to the best dev F1."""
_DEV_TOKENS = 10_000


def fine_tune(encoder: Path, train: Dataset, dev: Dataset, settings: TeacherSettings, seed: int, folder: Path) -> None:
    """Train the encoder of that folder with a new head, and write the best round's model to `folder`."""
    torch.manual_seed(seed)
    states, dev = States.of(train), dev.head(_DEV_TOKENS)
    labels = iob2_labels(states)
    model, tokenizer = _with_new_head(encoder, labels, settings.precision)
    splitter = splitter_for(model, tokenizer)
    windows = splitter.windows([each.tokens for each in train.sentences])
    pieces = sum(len(window.pieces) for window in windows)
    size = int(np.clip(pieces // 400, *_BATCH_PIECES))
    steps, rounds = _rounds(pieces, size, settings.epochs)
    trainer, stream = _Trainer(model), _shuffled_forever(windows, size, np.random.default_rng(seed))
    allowed = torch.from_numpy(_allowed_labels(train.sentences, labels)).to(device())
    starts, best_f1, best = np.cumsum([0, *map(len, train.sentences)]).tolist(), -1.0, trainer.average
    for number in range(1, rounds + 1):
        progress, started = Progress(f"fine-tuning, round {number}"), time.monotonic()
        for step in range(steps):
            batch = next(stream)
            # loss = -log of the summed probability of the labels that the word may have
            scores = word_logits(model, batch).log_softmax(-1).masked_fill(~allowed[word_rows(batch, starts)], -1e4)
            trainer.step(-scores.logsumexp(-1).mean())
            if (number, step) == (1, 9):
                each = duration((time.monotonic() - started) / 10 * steps)
                count_said = rounds if settings.epochs else f"{_FEWEST_ROUNDS} or more"
                log.info("fine-tuning takes %s rounds of about %s each", count_said, each)
            progress((step + 1) / steps)
        trainer.use(trainer.average)
        f1 = _dev_f1(model, splitter, dev, states)
        log.info("after %.1f epochs the teacher's dev F1 is %.2f", number * steps * size / pieces, 100 * f1)
        gain = f1 - best_f1
        if gain >= 0:
            best_f1, best = f1, [weights.clone() for weights in trainer.average]
        if not settings.epochs and number >= _FEWEST_ROUNDS and gain < _LEAST_GAIN and best_f1 > 0:
            break
        trainer.use(trainer.exact)
    trainer.use(best)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _rounds(pieces: int, size: int, epochs: float | None) -> tuple[int, int]:
    """The steps in a round, and the most rounds. A round is one epoch of 2,400 sentences, and a quarter of 24,000."""
    steps = max(round(min(75_000 * (pieces / 70_000) ** (1 / 3), 10 * pieces) / size), 1)
    if epochs is None:
        return steps, _MOST_ROUNDS
    total = max(round(epochs * pieces / size), 1)
    rounds = max(round(total / steps), 1)
    return -(-total // rounds), rounds


def _with_new_head(encoder: Path, labels: list[str], precision: str) -> tuple[Any, Any]:
    numbers = {label: number for number, label in enumerate(labels)}
    # On a CPU, plain attention has the quicker backward pass.
    attention = {"attn_implementation": "eager"} if device() == "cpu" else {}
    model, tokenizer = load_transformer(
        encoder, precision, id2label=dict(enumerate(labels)), label2id=numbers, **attention
    )
    setattr(model.config, OUR_MARK, True)
    return model, tokenizer


def _allowed_labels(sentences: Sequence[Sentence], labels: list[str]) -> np.ndarray:
    """[word of all sentences, label]: whether the word may have that label."""
    rows = {label: [label == other for other in labels] for label in labels}
    return np.array(
        [
            [each.allows(position, label) for label in labels] if each.is_partial else rows[own]
            for each in sentences
            for position, own in enumerate(each.labels)
        ]
    )


def _shuffled_forever(windows: list[Window], size: int, random: np.random.Generator) -> Iterator[list[Window]]:
    return (batch for _ in count() for batch in like_lengths(windows, size, random))


def _dev_f1(model: Any, splitter: Splitter, dev: Dataset, states: States) -> float:
    found = labelled_sentences(dev.sentences, word_probabilities(model, splitter, dev.sentences), states)
    return score(dev.labels, judged(dev.sentences, [each.labels for each in found]), dev.scheme).f1


class _Trainer:
    """AdamW on float32 copies of the weights that learn, since bfloat16 would round its small steps away."""

    def __init__(self, model: Any) -> None:
        self._model, self._steps = model, 0
        depth, body = model.config.num_hidden_layers, model.base_model
        stacks = (each for each in body.modules() if isinstance(each, torch.nn.ModuleList) and len(each) == depth)
        self._frozen = [getattr(body, "embeddings", body.get_input_embeddings())]
        self._frozen += list(next(stacks, []))[: int(_FROZEN_SHARE * depth)]
        for module in self._frozen:
            module.requires_grad_(False)
        self._learning = [weights for weights in model.parameters() if weights.requires_grad]
        self.exact = [weights.detach().float().clone() for weights in self._learning]
        self.average = [weights.clone() for weights in self.exact]
        in_body = set(map(id, body.parameters()))
        self._rates = _RATE * 768 / model.config.hidden_size, _HEAD_RATE
        pairs = list(zip(self._learning, self.exact, strict=True))
        groups = [{"params": [exact for own, exact in pairs if (id(own) in in_body) == wanted]} for wanted in (1, 0)]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), eps=1e-7, fused=True)
        for weights in self.exact:
            weights.grad = torch.zeros_like(weights)
        self.use(self.exact)

    @torch.no_grad()
    def use(self, values: list[torch.Tensor]) -> None:
        """Put these weights into the model, and make it ready to train."""
        for weights, value in zip(self._learning, values, strict=True):
            weights.copy_(value)
        self._model.train()
        for module in self._frozen:
            module.eval()

    def step(self, loss: torch.Tensor) -> None:
        loss.backward()
        self._steps += 1
        torch.nn.utils.clip_grad_norm_(self._learning, 1.0)
        for weights, exact in zip(self._learning, self.exact, strict=True):
            if weights.grad is not None and exact.grad is not None:
                exact.grad.copy_(weights.grad)
            weights.grad = None
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * min(1, self._steps / _WARM_UP_STEPS)
        self._optimiser.step()
        self.use(self.exact)
        updates, rest = divmod(self._steps, _AVERAGE_EVERY)
        if not rest or not updates:
            for average, exact in zip(self.average, self.exact, strict=True):
                average.lerp_(exact, _AVERAGE_POWER / (max(updates, 1) + _AVERAGE_POWER - 1))
