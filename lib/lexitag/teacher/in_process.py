"""Teaching in this process, for `lexitag train`. A cache keeps each teacher's labels, and a transformer's files."""

import hashlib
import json
import logging
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from lexitag.data.raw_sample import RawDocument, sampled_documents
from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import Pretrained
from lexitag.teacher.lesson import Chunk, Labeller, label_chunk
from lexitag.teacher.picking import sample_tokens
from lexitag.teacher.preparing import (
    TeacherFacts,
    joint_facts,
    load_teacher,
    prepare_model,
    teacher_identities,
    with_precision,
)
from lexitag.teacher.records import OPINIONS_FILE, TAUGHT_FILE, CachedAnswers
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import Classroom, Taught, teach
from lexitag.teacher.vectors import corpus_words, inherited_vectors, load_vectors, save_vectors
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)


def cache_folder(settings: TeacherSettings) -> Path | None:
    """Where `train` keeps the teachers' labels, or None if it keeps none."""
    if settings.cache is False or not settings.is_set or settings.is_only_a_list:
        return None
    return Path(
        settings.cache or os.environ.get("LEXITAG_CACHE") or user_cache_path("lexitag") / "teachers"
    ).expanduser()


def teach_locally(
    plan: Plan, settings: TeacherSettings, documents: Iterable[RawDocument], lexicon: Lexicon | None = None
) -> Taught:
    """Prepare the teachers and have them label some of the documents, as far as the cache lacks that.

    No text is written anywhere but in the cache. Without one, a transformer's files go to a temporary folder.
    """
    modules = settings.modules or str(Path.cwd())
    keys = teacher_identities(settings, plan, modules)
    cache = cache_folder(settings)
    folders = {key: cache / key for kind, key in keys.items() if cache and kind != "names"}
    for folder in folders.values():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        log.info("the teacher's labels are kept in %s, with their sentences", folder)
    with tempfile.TemporaryDirectory(prefix="lexitag-") as scratch:
        folder = folders.get(keys.get("model", ""), Path(scratch))
        noted = folder / "facts.json"
        if settings.model and not noted.exists():
            noted.write_text(json.dumps(prepare_model(plan, settings, folder / "model")._asdict()))
        model = TeacherFacts.from_values(json.loads(noted.read_text())) if settings.model else None
        classroom = Classroom(
            partial(sampled_documents, documents, sample_tokens(settings)),
            keys,
            CachedAnswers(folders, TAUGHT_FILE),
            CachedAnswers(folders, OPINIONS_FILE),
            partial(start_here, folder / "model", modules),
        )
        taught = teach(plan, settings, joint_facts(settings, model, modules), classroom, lexicon)
        if model and model.is_fine_tuned and cache:
            log.info("to have the fine-tuned teacher on call, tag with --teacher %s", folder / "model")
        if not model or not settings.vectors or plan.settings.vectors.pretrained:
            return taught
        return taught._replace(vectors=_vectors(folder, settings, model, corpus_words(taught.sample, lexicon)))


def _vectors(folder: Path, settings: TeacherSettings, facts: TeacherFacts, words: Counter[str]) -> Pretrained | None:
    """The vectors of the teacher in that folder of the cache, which keeps those for the last corpus."""
    kept = folder / f"vectors-{hashlib.sha256(json.dumps(words).encode()).hexdigest()[:16]}"
    if not kept.exists():
        for old in folder.glob("vectors-*"):
            shutil.rmtree(old)
        save_vectors(inherited_vectors(folder / "model", settings.precision, facts.origin, words), kept)
    return load_vectors(kept)


def start_here(folder: Path, modules: str, settings: TeacherSettings, first: Sequence[Sentence]) -> Labeller:
    """Load the model of that folder, or a function, into this process."""
    teacher = load_teacher(with_precision(settings, folder, first), folder, modules)

    def label(chunks: Sequence[Sequence[Sentence]]) -> Iterator[list[Chunk]]:
        return ([label_chunk(teacher, each)] for each in chunks)

    return Labeller(label)
