"""A transformer that labels words. Only this module and `fine_tuning` import PyTorch."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.progress import Progress
from lexitag.tagger.crf.lattice import Floats
from lexitag.teacher.pieces import Splitter, Window, like_lengths
from lexitag.teacher.probabilities import ForeignLabels, labelled_sentences

log = logging.getLogger(__name__)

OUR_MARK = "fine_tuned_by_lexitag"
"""A key of config.json. Such a model was trained without the pieces that hold only a space."""
_LONGEST_WINDOW = 512
_FEWEST_PIECES = 10
_BATCH_PIECES = {"cpu": 1024, "cuda": 16_384}
_LEAST_INT8_AGREEMENT = 0.98
"""Among the words that either arithmetic puts in an entity, the share that must get the same label."""
_SMOOTHING = 0.7
_TRIAL_TEXT = (
    'On 3 May 2021 , Ada Okoro of the Lagos Port Authority ( LPA ) said : " We shipped 40,000 tons to Berlin , São '
    'Paulo and 北京 . " Die Zahl stieg um 12 % ; मोदी दिल्ली पहुँचे । '
    "Was it enough ? Nobody in Kano - not even her - knows ."
)
"""A model's large inputs are much the same for any text, so this one shows where they are."""


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def use_gpu(number: int) -> None:
    """Make that GPU the one that models are loaded on. A process that is shown only its own GPU takes that."""
    torch.cuda.set_device(number % torch.cuda.device_count())


def float_type(precision: str) -> torch.dtype:
    """The type of the weights for that value of teacher.precision."""
    if precision == "auto" and device() == "cuda":
        precision = "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    elif precision == "auto":
        has = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        precision = "bfloat16" if has else "float32"
    return torch.bfloat16 if precision == "bfloat16" else torch.float32


def load_transformer(folder: Path, precision: str, **changes: Any) -> tuple[Any, Any]:
    """The model, with a token-classification head, and its tokenizer. `changes` overrule its configuration."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True, **safely)
        model, report = transformers.AutoModelForTokenClassification.from_pretrained(
            folder, use_safetensors=True, dtype=float_type(precision), output_loading_info=True, **safely, **changes
        )
    except Exception as error:  # transformers, tokenizers and safetensors each raise their own
        cause = str(error).strip().partition("\n")[0]
        raise LexitagError(f"this model cannot be loaded as a tagger of tokens: {cause}", folder) from error
    # transformers makes up whatever is missing. Only an encoder that is about to be fine-tuned may lack a head.
    body = f"{model.base_model_prefix}."
    if missing := sorted(key for key in report["missing_keys"] if "id2label" not in changes or key.startswith(body)):
        raise LexitagError(f"this model's files lack the weights {missing[0]}, so its labels would be noise.", folder)
    if len(tokenizer) - len(tokenizer.all_special_ids) < _FEWEST_PIECES:
        raise LexitagError("this model lacks its tokenizer's files, such as tokenizer.json or vocab.txt.", folder)
    return model.to(device()), tokenizer


def splitter_for(model: Any, tokenizer: Any) -> Splitter:
    stated = getattr(model.config, "max_position_embeddings", None) or 0
    positions = stated if stated > 0 else _LONGEST_WINDOW  # XLNet states -1
    longest = min(_LONGEST_WINDOW, tokenizer.model_max_length, positions - 2)  # RoBERTa's first two are reserved
    return Splitter(tokenizer, longest, getattr(model.config, OUR_MARK, False))


def word_logits(model: Any, batch: Sequence[Window]) -> torch.Tensor:
    """[word, label] for the words that these windows label, in order."""
    longest = max(len(window.pieces) for window in batch)
    pieces = torch.full((len(batch), longest), model.config.pad_token_id or 0)
    mask = torch.zeros_like(pieces)
    for row, window in enumerate(batch):
        pieces[row, : len(window.pieces)], mask[row, : len(window.pieces)] = torch.tensor(window.pieces), 1
    firsts = [row * longest + first for row, window in enumerate(batch) for first in window.firsts]
    logits = model(input_ids=pieces.to(model.device), attention_mask=mask.to(model.device)).logits
    return logits.flatten(0, 1)[firsts].float()


def word_rows(batch: Sequence[Window], starts: Sequence[int]) -> list[int]:
    """Where those words stand among the words of all sentences, given where each sentence starts."""
    return [starts[window.sentence] + word for window in batch for word in window.words]


@torch.inference_mode()
def word_probabilities(model: Any, splitter: Splitter, sentences: Sequence[Sentence]) -> Floats:
    """[word of all sentences, the model's label]"""
    starts = np.cumsum([0, *map(len, sentences)]).tolist()
    found = np.empty((starts[-1], model.config.num_labels), np.float32)
    model.eval()
    for batch in like_lengths(splitter.windows([each.tokens for each in sentences]), _BATCH_PIECES[device()]):
        found[word_rows(batch, starts)] = word_logits(model, batch).softmax(-1).cpu().numpy()
    return found


class TransformerTeacher:
    """A model with a token-classification head: a ready-made one, or one that `fine_tune` wrote."""

    def __init__(self, folder: Path, label_map: Mapping[str, str], precision: str) -> None:
        self._model, tokenizer = load_transformer(folder, precision)
        self._splitter = splitter_for(self._model, tokenizer)
        names = self._model.config.id2label
        self._labels = ForeignLabels([names[number] for number in range(len(names))], label_map)
        if precision == "int8":
            self._model = _with_int8_weights(self._model, self._splitter)

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        found = word_probabilities(self._model, self._splitter, sentences)
        found = self._labels.translated(found, np.cumsum([0, *map(len, sentences)]).tolist())
        return [*labelled_sentences(sentences, found, self._labels.states)]


@torch.inference_mode()
def piece_states(folder: Path, precision: str, pieces: Sequence[int], depths: Sequence[float]) -> list[Floats]:
    """For the layer at each share of the model's depth: [piece, unit], when the piece is a sentence of its own."""
    model, tokenizer = load_transformer(folder, precision)
    splitter = splitter_for(model, tokenizer)
    if device() == "cpu" and precision in ("auto", "int8") and model.dtype == torch.float32:
        model = _with_int8_weights(model, splitter)  # only the first principal components are kept
    progress = Progress("reading the teacher's vectors")
    size = _BATCH_PIECES[device()] // 4
    found = []
    for first in range(0, len(pieces), size):
        rows = [[*splitter.opening, piece, *splitter.closing] for piece in pieces[first : first + size]]
        layers = model.eval()(
            input_ids=torch.tensor(rows, device=model.device), output_hidden_states=True
        ).hidden_states
        chosen = [layers[round(depth * (len(layers) - 1))][:, len(splitter.opening)] for depth in depths]
        found.append(torch.stack(chosen).float().cpu().numpy())
        progress(min((first + size) / len(pieces), 1))
    return list(np.concatenate(found, axis=1))


def copy_transformer(source: Path, precision: str, folder: Path) -> None:
    """Write a ready-made tagger to `folder`, with weights of the type that it will run in."""
    for part in load_transformer(source, precision):
        part.save_pretrained(folder)


def labelling_precision(folder: Path, precision: str, sample: Sequence[Sentence]) -> str:
    """What `auto` stands for on this machine. A CPU without bfloat16 gets int8 if that hardly changes the sample."""
    if precision != "auto" or float_type(precision) == torch.bfloat16 or device() != "cpu":
        return precision
    labelled = (TransformerTeacher(folder, {}, name).label(sample) for name in ("float32", "int8"))
    exact, quick = (np.array([label for each in found if each for label in each.labels]) for found in labelled)
    marked = (exact != "O") | (quick != "O")
    agreement = float((exact == quick)[marked].mean()) if marked.any() else 0.0
    chosen = "int8" if agreement >= _LEAST_INT8_AGREEMENT else "float32"
    log.info("int8 gives %.1f%% of float32's labels, so the teacher labels in %s", 100 * agreement, chosen)
    return chosen


class _Scaling(torch.nn.Module):
    def __init__(self, factors: torch.Tensor) -> None:
        super().__init__()
        self._factors = factors

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return inputs * self._factors


@torch.no_grad()
def _with_int8_weights(model: Any, splitter: Splitter) -> Any:
    """The layers' products in int8, with a scale for each output. The head and the narrowing layers stay exact.

    A few of a layer's inputs are always far larger than the rest, and would leave those only a bit or two. So they are
    scaled down, and their weights up (SmoothQuant: Xiao and others, 2023).
    """
    if device() != "cpu":
        raise LexitagError("teacher.precision = int8 is for CPUs, and this machine has a GPU. Leave it unset.")
    body = model.base_model
    layers = {layer: name for name, layer in body.named_modules() if isinstance(layer, torch.nn.Linear)}
    layers = {layer: name for layer, name in layers.items() if layer.in_features <= layer.out_features}
    peaks: dict[Any, torch.Tensor] = {}

    def note_peaks(layer: Any, inputs: tuple[torch.Tensor]) -> None:
        peaks[layer] = inputs[0].abs().flatten(0, -2).amax(0)

    hooks = [layer.register_forward_pre_hook(note_peaks) for layer in layers]
    word_probabilities(model, splitter, [Sentence(_TRIAL_TEXT.split())])
    for hook in hooks:
        hook.remove()
    for layer, own in peaks.items():
        factors = own.clamp(min=max(float(own.median()), 1e-3)) ** _SMOOTHING
        layer.weight *= factors
        body.set_submodule(layers[layer], torch.nn.Sequential(_Scaling(1 / factors), layer))
    with warnings.catch_warnings(action="ignore"):  # its successor, torchao, is quick on CPUs only with a compiler
        from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

        quantize_dynamic(body, {f"{layers[each]}.1": per_channel_dynamic_qconfig for each in peaks}, inplace=True)
    return model
