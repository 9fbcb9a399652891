"""Compiles the kernels ahead of time, for classes of CPU, so that the first `tag` or `train` need not.

The wheel's build hook and `make install` run it: `python -m lexitag.building.precompiling [FOLDER]`. With a folder, it
fills that for every class that this machine can run. Without one, it fills the package's own for the best of them.
"""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numba.core.registry import cpu_target

from lexitag.building.local import Request, train_locally
from lexitag.evaluation.curves import LearningCurves
from lexitag.kernels.cache import SHIPPED, CpuClass, fitting_classes, kernels_in_use
from lexitag.lexicon.class_affixes import AffixClassifier
from lexitag.lexicon.classes import WordClasses
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import pool_pieces
from lexitag.lexicon.storage import LEXICON_FOLDER, save_lexicon
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model

_PEOPLE = ("Ada", "Okoro", "Mira", "Jonas", "Lin", "Sana", "Teo", "Vera")
_PLACES = ("Lagos", "Kano", "Accra", "Pune", "Graz", "Lima", "Oslo", "Hue")
_VERBS = ("left", "reached", "saw", "praised")


def precompile(folder: Path, classes: Sequence[CpuClass]) -> None:
    """Replace the folder by one with the kernels for those classes, each compiled in a process of its own."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory(prefix="lexitag-") as scratch:
        program = f"import sys; from {__spec__.name} import write_kernels; write_kernels(sys.argv[1])"
        command = [sys.executable, "-c", program, str(folder)]
        targets = ({"NUMBA_CPU_NAME": each.name, "NUMBA_CPU_FEATURES": each.additions} for each in classes)
        running = [subprocess.Popen(command, env=os.environ | own | {"NUMBA_CACHE_DIR": scratch}) for own in targets]
        if any([each.wait() for each in running]):  # noqa: C419 (all must end)
            raise SystemExit("lexitag's kernels could not be compiled.")


def write_kernels(folder: str) -> None:
    """Write the usual kernels to the folder, whether this process compiles them or finds them in the package."""
    _exercise()
    for name, content in kernels_in_use().items():
        Path(folder, name).write_bytes(content)


def _exercise() -> None:
    """Train and use tiny models, with a lexicon and without, so that the usual kernels are called with usual types."""
    logging.disable(logging.WARNING)
    sentences = [
        ([person, verb, place, "."], ["B-PER", "O", "B-LOC", "O"])
        for person in _PEOPLE
        for verb in _VERBS
        for place in _PLACES
    ]
    documents = [sentences[first::16] for first in range(16)]
    with tempfile.TemporaryDirectory(prefix="lexitag-") as scratch:
        save_lexicon(_lexicon(), Path(scratch, LEXICON_FOLDER))
        for lexicon in (None, Path(scratch, LEXICON_FOLDER)):
            request = Request(documents, documents if lexicon else None, None, {}, None, (), False, lexicon, {})
            result = train_locally(request, {}, {"network.epochs": 1, "network.weight": 1, "context.weight": 1})
            plan = result.plan
            LearningCurves(plan.train, plan.tuning, plan.pool(), "crf", plan.settings.crf, 0).curve()
            result.model.save(Path(scratch, "model"))
            model = Model.load(Path(scratch, "model"))
            assert model.crf_tagger
            for each in (model, replace(model, tagger=model.crf_tagger.with_network(None))):
                each.corrected(Corrections(), alternatives=True).warm_up()
                each.redact("Ada left.")
    pool_pieces(np.zeros(1, np.int32), np.arange(2), np.zeros((1, 2), np.int8))


def _lexicon() -> Lexicon:
    """A lexicon that has every part, with made-up values."""
    words = [*_PEOPLE, *_PLACES, *_VERBS, "."]
    kinds = np.arange(len(words)) // len(_PEOPLE)
    candidates = np.repeat(kinds[:, None], 3, axis=1).astype(np.int16)
    shares = np.full(candidates.shape, 85, np.uint8)
    affixes = AffixClassifier.learn(words, candidates[:, 0])
    classes = WordClasses(3, candidates, shares, np.array([[0, 2, 1]], np.int16), np.ones(1, np.float32), affixes)
    vectors = 100 * np.eye(8, dtype=np.int8)[kinds]
    return Lexicon(words, np.full(len(words), 10), candidates, classes, {"cluster256": kinds}, vectors)


if __name__ == "__main__":
    fitting = fitting_classes(cpu_target.target_context.codegen())
    if sys.argv[1:]:
        precompile(Path(sys.argv[1]), fitting)
    else:
        precompile(Path(__file__).parents[1] / SHIPPED, fitting[:1])
