"""Teaching in this process, for `lexitag train`. The folder `teacher.cache` keeps the teacher and its labels."""

import json
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from lexitag.data.raw_sample import RawDocument, sampled_documents
from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.teacher.picking import sample_tokens
from lexitag.teacher.preparing import TeacherFacts, load_teacher, prepare_teacher, teacher_identity
from lexitag.teacher.records import TaughtFile
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import Classroom, Labeller, Taught, label_chunk, teach, with_precision
from lexitag.training.plan import Plan


def teach_locally(
    plan: Plan, settings: TeacherSettings, documents: Iterable[RawDocument], lexicon: Lexicon | None = None
) -> Taught:
    """Prepare the teacher and have it label some of the documents, as far as the cache lacks that.

    Without a cache no text is written anywhere, and only a transformer's files go to a temporary folder.
    """
    modules = settings.modules or str(Path.cwd())
    with tempfile.TemporaryDirectory(prefix="lexitag-") as scratch:
        folder = Path(settings.cache or scratch, teacher_identity(settings, plan, modules))
        model = folder / "model"
        noted = folder / "facts.json"
        model.mkdir(parents=True, exist_ok=True)
        if not noted.exists():
            noted.write_text(json.dumps(prepare_teacher(plan, settings, model, modules)._asdict()))

        def start(first: Sequence[Sentence]) -> Labeller:
            teacher = load_teacher(with_precision(settings, model, first), model, modules)
            return Labeller(partial(map, partial(label_chunk, teacher)))

        is_kept = settings.cache and not settings.names
        stores = (TaughtFile(folder / name if is_kept else None) for name in ("taught.jsonl", "opinions.jsonl"))
        sample = partial(sampled_documents, documents, sample_tokens(settings))
        classroom = Classroom(sample, next(stores), next(stores), start)
        taught = teach(plan, settings, TeacherFacts.from_values(json.loads(noted.read_text())), classroom, lexicon)
        noted.write_text(json.dumps(taught.facts._asdict()))
        return taught
