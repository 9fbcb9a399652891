"""XLM-R base as a peer. It runs in an environment of its own (requirements.txt), and imports nothing of lexitag.

python fine_tune.py train CORPUS FOLDER EPOCHS    fine-tune, and write the model and result.json
python fine_tune.py speed SENTENCES MODEL         print the tokens a second on a file of tokenised sentences
python fine_tune.py label SENTENCES FOLDER        print model-labelled columns for a file of tokenised sentences
"""

import gzip
import json
import random
import sys
import time
from pathlib import Path

import torch
from seqeval.metrics import f1_score
from transformers import AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup

NAME = "FacebookAI/xlm-roberta-base"
BATCH = 16
IGNORED = -100
MIXED_PRECISION = torch.cpu._is_avx512_bf16_supported()
"""Training uses bfloat16 where the CPU has it. Tagging is in float32."""


def read(path: Path) -> list[tuple[list[str], list[str]]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        blocks = [[row.split("\t") for row in block.split("\n") if row] for block in file.read().split("\n\n")]
    return [([row[0] for row in rows], [row[-1] for row in rows]) for rows in blocks if rows]


def tokenised(text: Path) -> list[list[str]]:
    return [line.split() for line in text.read_text(encoding="utf-8").split("\n") if line.strip()]


def batches(tokenizer, sentences: list[list[str]], lot: random.Random | None = None) -> list[list[int]]:
    """Sentences of like length go together, so that little time is spent on padding."""
    lengths = list(map(len, tokenizer(sentences, is_split_into_words=True)["input_ids"]))
    order = sorted(range(len(sentences)), key=lambda place: lengths[place] + (lot.uniform(0, 4) if lot else 0))
    found = [order[first : first + BATCH] for first in range(0, len(order), BATCH)]
    return lot.sample(found, len(found)) if lot else found


def encoded(tokenizer, sentences: list[list[str]]):
    """The model's inputs, and for each sentence the position of each word's first piece."""
    inputs = tokenizer(sentences, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
    firsts = [
        {word: piece for piece, word in reversed(list(enumerate(inputs.word_ids(row)))) if word is not None}
        for row in range(len(sentences))
    ]
    return inputs, firsts


@torch.inference_mode()
def predict(model, tokenizer, sentences: list[list[str]]) -> list[list[str]]:
    model.eval()
    found = [["O"] * len(tokens) for tokens in sentences]
    for batch in batches(tokenizer, sentences):
        inputs, firsts = encoded(tokenizer, [sentences[place] for place in batch])
        for place, best, pieces in zip(batch, model(**inputs).logits.argmax(-1).tolist(), firsts, strict=True):
            for word, piece in pieces.items():
                found[place][word] = model.config.id2label[best[piece]]
    return found


def train(corpus: Path, folder: Path, epochs: str) -> None:
    """All twelve layers learn. The subword table stays fixed, since its optimiser step would cost more than they do."""
    torch.manual_seed(0)
    lot, data = random.Random(0), read(corpus / "train.conll.gz")
    numbers = {label: place for place, label in enumerate(sorted({label for _, labels in data for label in labels}))}
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForTokenClassification.from_pretrained(NAME, id2label=dict(enumerate(numbers)), label2id=numbers)
    model.roberta.embeddings.word_embeddings.requires_grad_(False)
    layers = [weights for weights in model.roberta.parameters() if weights.requires_grad]
    groups = [{"params": layers, "lr": 8e-5}, {"params": model.classifier.parameters(), "lr": 1e-3}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    steps = [batch for _ in range(int(epochs)) for batch in batches(tokenizer, [tokens for tokens, _ in data], lot)]
    schedule = get_linear_schedule_with_warmup(optimiser, len(steps) // 10, len(steps))
    started = time.process_time()
    model.train()
    for step, batch in enumerate(steps, 1):
        inputs, firsts = encoded(tokenizer, [data[place][0] for place in batch])
        gold = torch.full_like(inputs["input_ids"], IGNORED)
        for row, (place, pieces) in enumerate(zip(batch, firsts, strict=True)):
            gold[row, list(pieces.values())] = torch.tensor([numbers[data[place][1][word]] for word in pieces])
        with torch.autocast("cpu", enabled=MIXED_PRECISION):
            loss = model(**inputs, labels=gold).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layers, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if step % 20 == 0:
            seconds = time.process_time() - started
            print(f"step {step} of {len(steps)}: loss {loss.item():.3f}, {seconds:.0f} CPU s", file=sys.stderr)
    result = {"epochs": int(epochs), "seconds": time.process_time() - started}
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    for split in ("dev", "test"):
        sentences, labels = map(list, zip(*read(corpus / f"{split}.conll.gz"), strict=True))
        result[split] = 100 * f1_score(labels, predict(model, tokenizer, sentences))
    (folder / "result.json").write_text(json.dumps(result))


def speed(text: Path, folder: Path) -> None:
    model, tokenizer = AutoModelForTokenClassification.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    sentences = tokenised(text)
    predict(model, tokenizer, sentences[:2])
    started = time.perf_counter()
    predict(model, tokenizer, sentences)
    print(sum(map(len, sentences)) / (time.perf_counter() - started))


def label(text: Path, folder: Path) -> None:
    model, tokenizer = AutoModelForTokenClassification.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    sentences = tokenised(text)
    for tokens, labels in zip(sentences, predict(model, tokenizer, sentences), strict=True):
        print("".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, labels, strict=True)))


if __name__ == "__main__":
    torch.set_num_threads(1)
    command, source, target, *rest = sys.argv[1:]
    {"train": train, "speed": speed, "label": label}[command](Path(source), Path(target), *rest)
