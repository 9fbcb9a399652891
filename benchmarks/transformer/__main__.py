"""Fine-tuned XLM-R base beside our model, on one core each. A fine-tuned model is kept, since it takes an hour."""

import json
import subprocess
import time
from functools import partial
from pathlib import Path

import lexitag
from benchmarks.corpora import WORK, finished, split_files
from benchmarks.speed.tagging import bengali_model, on_new_text, unseen_text
from benchmarks.tables import print_table, run_parts
from lexitag.data.formats.files import text_lines
from lexitag.lexicon.pretrained import RECOMMENDED

EPOCHS = 2
RAW_SENTENCES = 4000


def peer(*arguments: object) -> str:
    command = [WORK / "transformer/bin/python", Path(__file__).with_name("fine_tune.py"), *arguments]
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def fine_tuned(data: Path, name: str) -> Path:
    folder = WORK / "fine-tuned" / name.replace("/", "-")
    if not (folder / "result.json").exists():
        peer("train", data / name, folder, EPOCHS)
    return folder


def compare(name: str, data: Path) -> None:
    folder, files = fine_tuned(data, name), split_files(data, name)
    result, size = json.loads((folder / "result.json").read_text()), (folder / "model.safetensors").stat().st_size
    rows = [["XLM-R base", result["test"], result["seconds"], size / 1e6]]
    lexicon = finished(data, name, "lexicon").workspace.root if name == "bn/news" else None
    test = lexitag.read(files["test"])[0]
    for title, pretrained in {"lexitag": None, "lexitag with pretrained vectors": RECOMMENDED}.items():
        started = time.process_time()
        model = lexitag.train(files["train"], dev=files["dev"], lexicon=lexicon, pretrained=pretrained)
        seconds, size = (
            time.process_time() - started,
            sum(each.nbytes for each in model.to_state_dict().arrays.values()),
        )
        rows.append([title, 100 * lexitag.evaluate(model, [test]).f1, seconds, size / 1e6])
    print_table(name, ["Model", "Test F1", "Training, CPU s", "MB"], rows)


def speed(data: Path) -> None:
    """On the text of `make bench PARTS=tagging`. XLM-R's speed does not depend on its weights, so it is not tuned."""
    text, file = unseen_text(data), WORK / "timed-sentences.txt"
    file.write_text("".join(" ".join(each.tokens) + "\n" for each in text.sentences[::50]), encoding="utf-8")
    theirs = float(peer("speed", file, RECOMMENDED))
    rows = [["XLM-R base", theirs, 1.0]]
    for title, pretrained in {"lexitag": None, "lexitag with pretrained vectors": RECOMMENDED}.items():
        _, model = bengali_model(data, vectors_pretrained=pretrained, network_epochs=1, network_weight=2)
        ours = text.token_count / on_new_text(model, lambda fresh: fresh.predict(text.sentences))
        rows.append([title, ours, ours / theirs])
    print_table("Tagging in bulk, on one core", ["Model", "Tokens a second", "Times as fast"], rows)


def teachers(data: Path) -> None:
    """Dev F1 on bn/news when model-labelled raw sentences join the training file."""
    files, job = split_files(data, "bn/news"), finished(data, "bn/news", "lexicon")
    train = partial(lexitag.train, dev=files["dev"], lexicon=job.workspace.root)
    gold = lexitag.read(files["train"])[0]
    lines = list(text_lines(min((data / "bn/raw").glob("*.gz")), "utf-8"))
    own, raw = train([gold]), WORK / "raw-sentences.txt"
    split = (tokens for line in lines[:: len(lines) // RAW_SENTENCES // 2] for tokens in own.tokeniser.split(line))
    sentences = [tokens for tokens in split if 5 <= len(tokens) <= 30][:RAW_SENTENCES]
    raw.write_text("".join(" ".join(tokens) + "\n" for tokens in sentences), encoding="utf-8")
    blocks = peer("label", raw, fine_tuned(data, "bn/news")).strip().split("\n\n")
    by_peer = [[row.rpartition("\t")[2] for row in block.split("\n")] for block in blocks]
    linear = train([gold], settings={"network.enabled": False})
    by_sum, by_crf = ([model.tag(tokens) for tokens in sentences] for model in (own, linear))
    added = {
        "XLM-R's labels": list(zip(sentences, by_peer, strict=True)),
        "our own, where the CRF alone agrees": [
            (s, a) for s, a, b in zip(sentences, by_sum, by_crf, strict=True) if a == b
        ],
    }
    rows = [["none", 0, 100 * lexitag.evaluate(own, files["dev"]).f1]]
    for title, pairs in added.items():
        model = train([gold[:], pairs])
        rows.append([title, len(pairs), 100 * lexitag.evaluate(model, files["dev"]).f1])
    print_table("Model-labelled raw text", ["Added", "Sentences", "Dev F1"], rows)


run_parts(
    __doc__,
    {"bn": partial(compare, "bn/news"), "twi": partial(compare, "african/twi"), "speed": speed, "teachers": teachers},
)
