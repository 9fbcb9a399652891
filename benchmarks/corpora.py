"""The public corpora as projects at the default settings. Their workspaces are kept, so a second run is quick."""

import json
from collections.abc import Iterator
from pathlib import Path

from lexitag.building.planning import make_plan
from lexitag.data.formats.raw import CorpusSettings
from lexitag.data.raw_sample import local_documents
from lexitag.data.splits import LabelledSettings, read_splits
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.storage import load_lexicon
from lexitag.pipeline import running as pipeline
from lexitag.pipeline.project import read_project
from lexitag.pipeline.stages.job import Job
from lexitag.storage.model_folder import megabytes_of
from lexitag.tagger.model import Model
from lexitag.teacher.settings import TrainingWithTeacher
from lexitag.training.plan import Plan

WORK = Path(__file__).parents[1] / "work"


def split_files(data: Path, name: str) -> dict[str, Path]:
    """`name` is a folder such as de/germeval, or bio for its disease names."""
    files = {split: data / name / f"{'ner-' * (name == 'bio')}{split}.conll.gz" for split in ("train", "dev", "test")}
    return {split: path for split, path in files.items() if path.exists()}


def plan_of(data: Path, name: str, settings: dict | None = None) -> Plan:
    splits = read_splits(LabelledSettings.parse(split_files(data, name)))
    return make_plan(TrainingWithTeacher.parse(settings or {}), splits)


def raw_texts(data: Path, name: str) -> Iterator[str]:
    """The lines of the raw text in the language of that set."""
    return (each.text for each in local_documents([data / name.split("/")[0] / "raw"], CorpusSettings()))


def project_file(data: Path, name: str, folder: Path | None = None, raw: bool = True) -> Path:
    folder, stem = folder or WORK / "accuracy", name.replace("/", "-")
    lines = [f'workspace = "{stem}"', f"corpus.paths = {json.dumps([str(data / name.split('/')[0] / 'raw')] * raw)}"]
    lines += [f"labelled.{split} = {json.dumps(str(path))}" for split, path in split_files(data, name).items()]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{stem}.toml").write_text("\n".join(lines) + "\n")
    return folder / f"{stem}.toml"


def finished(data: Path, name: str, goal: str = "publish") -> Job:
    job = Job(read_project(project_file(data, name)))
    pipeline.run(job, goal)
    return job


def lexicon_folder(data: Path, name: str) -> Path:
    """That corpus's workspace, whose lexicon is built only if there is none."""
    if not ((folder := WORK / "accuracy" / name.replace("/", "-")) / "lexicon").exists():
        finished(data, name, "lexicon")
    return folder


def lexicon_of(data: Path, name: str) -> Lexicon:
    return load_lexicon(lexicon_folder(data, name))


def state(job: Job, stage: str) -> dict:
    """A finished stage's `seconds` and `results`."""
    return job.workspace.read_json(f"state/{stage}.json") or {"seconds": 0}


def megabytes(model: Model) -> float:
    return megabytes_of(model.to_state_dict())
