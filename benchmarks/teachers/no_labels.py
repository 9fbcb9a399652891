"""Students of teachers that need no labels: a ready-made tagger on Spark, and a list of names."""

import json
import tempfile
from pathlib import Path

import lexitag
from benchmarks.corpora import lexicon_of, megabytes, split_files
from benchmarks.tables import print_table
from benchmarks.teachers.students import CACHE, HEADER, kept_f1, on_call, teacher_scores
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.labels import labels_of, spans_of
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.predicting import evaluate
from lexitag.lexicon.storage import save_lexicon
from lexitag.teacher.lists import ListTeacher

READY_MADE = "dslim/bert-base-NER"
TYPES = {"Person": "PER", "Location": "LOC", "Organization": "ORG"}
LISTED_SENTENCES = 1500
ENGLISH = CACHE / "english"


def english_test(data: Path) -> Dataset:
    """The test set of en/ner, with the three types that the teacher shares with it."""
    test = read_labelled(data / "en/ner/worldwide-test.conll.gz", quiet=True)
    for each in test.sentences:
        spans = (span._replace(label=TYPES[span.label]) for span in spans_of(each.labels) if span.label in TYPES)
        each.labels = labels_of(spans, len(each))
    return test


def ready_made(data: Path) -> None:
    """`lexitag run` on en/raw with no labels."""
    from lexitag.teacher.transformer import TransformerTeacher

    project = ENGLISH.with_suffix(".toml")
    project.parent.mkdir(parents=True, exist_ok=True)
    project.write_text(
        f'workspace = "english"\ncorpus.paths = [{json.dumps(str(data / "en/raw"))}]\n'
        f'[teacher]\nmodel = "{READY_MADE}"\nlabel_map = {{ MISC = "O" }}\ncache = {json.dumps(str(CACHE))}\n'
    )
    result, test = lexitag.run(project), english_test(data)
    model = lexitag.load(result.model)
    folder = ENGLISH / "teacher"
    row = ["en/ner", 100 * result.scores["dev"]["agreement"], 100 * evaluate(model, test).f1, megabytes(model)]
    row += [
        *on_call(model, folder, test),
        kept_f1(lambda: TransformerTeacher(folder, {"MISC": "O"}, "auto"), test, project.parent / "english-f1.json"),
    ]
    print_table(READY_MADE, ["Data", "Agreement", *HEADER], [row])


def from_a_list(data: Path) -> None:
    """The names of the training file's first sentences stand in for a list that somebody has."""
    train, dev, test = (read_labelled(path, quiet=True) for path in split_files(data, "bio").values())
    spans = ((each, span) for each in train.sentences[:LISTED_SENTENCES] for span in spans_of(each.labels))
    names = {" ".join(each.tokens[start:end]): label for each, (start, end, label) in spans}
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "names.txt")).write_text("".join(f"{k}\t{v}\n" for k, v in names.items()), "utf-8")
        save_lexicon(lexicon_of(data, "bio"), lexicon := Path(scratch, "lexicon"))
        model = lexitag.train(names=file, raw=data / "bio/raw", lexicon=lexicon)
        rows = [["the list alone", *(teacher_scores(ListTeacher(file, {}), each)[0] for each in (dev, test))]]
    rows.append(["train --names --lexicon", *(100 * evaluate(model, each).f1 for each in (dev, test))])
    print_table(f"{len(names)} disease names", ["Tagger", "Dev F1", "Test F1"], rows)


PARTS = {"ready-made": ready_made, "list": from_a_list}
