import re

import pytest

from benchmarks.teachers.stand_in import StandIn
from lexitag.teacher.fine_tuning import fine_tune
from lexitag.teacher.settings import TeacherSettings
from tests import samples
from tests.teacher.tiny import KINDS, run_on, write_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    import torch

    torch.set_num_threads(1)
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def ready_made(encoder, tmp_path_factory):
    """A tagger with a head, which has seen every name, and sentences as long as it can take."""
    folder, settings = tmp_path_factory.mktemp("ready-made"), TeacherSettings(model="x", precision="float32", epochs=24)
    data = samples.dataset(600, 20)
    data.sentences += [run_on(samples.sentences(8, seed)) for seed in range(100, 160)]
    fine_tune(encoder, data, samples.dataset(50, 21), settings, 0, folder)
    return folder


@pytest.fixture(scope="session")
def raw(tmp_path_factory):
    return samples.write_raw(tmp_path_factory.mktemp("raw") / "raw.txt", samples.dataset(1500, 30))


@pytest.fixture
def server():
    """A stand-in for a language model, which knows every name."""
    with StandIn(lambda text: [(word, KINDS[word]) for word in re.findall(r"\w+", text) if word in KINDS]) as running:
        yield running
