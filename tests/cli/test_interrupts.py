import os
import shutil
import signal
import subprocess
import sys

import pytest

import lexitag
from tests import samples
from tests.conftest import CHEAP_SPARK

INTERRUPTED = """
import os, pkgutil, signal, sys, time
from lexitag.cli.main import main

def ctrl_c(*arguments):
    os.killpg(0, signal.SIGINT)
    time.sleep(60)

signal.signal(signal.SIGINT, signal.default_int_handler)
owner, name = sys.argv[1].rsplit(".", 1)
setattr(pkgutil.resolve_name(owner), name, ctrl_c)
main(sys.argv[2:])
"""


def interrupt(place, *arguments, scratch):
    """Ctrl-C reaches the whole process group, as from a terminal, when the command calls `place`."""
    command = [sys.executable, "-c", INTERRUPTED, place, *map(str, arguments)]
    environment = os.environ | {"TMPDIR": str(scratch)}
    done = subprocess.run(command, start_new_session=True, capture_output=True, text=True, env=environment)
    assert (done.returncode, "Traceback" in done.stderr) == (128 + signal.SIGINT, False), done.stderr


@pytest.mark.parametrize("place", ["lexitag.building.local.build", "lexitag.storage.model_folder.copy_permissions"])
def test_ctrl_c_in_train_leaves_the_old_model(model, tmp_path, place):
    copy, train = shutil.copytree(model, tmp_path / "model"), samples.write(tmp_path / "a.conll", samples.dataset(20))
    interrupt(place, "train", "--model", copy, "--train", train, "--kind", "hmm", scratch=tmp_path)
    assert lexitag.load(copy).version == lexitag.load(model).version
    assert len(list(copy.iterdir())) == len(list(model.iterdir()))


@pytest.mark.xdist_group("others")
def test_ctrl_c_in_run_leaves_a_workspace_that_the_next_run_finishes(cli, spark, tmp_path):
    run = ["run", samples.project(tmp_path), "--set=model.kind=hmm", "--set=corpus.paths=[]"]
    settings = [f'--set={key}="{value}"' for key, value in CHEAP_SPARK.items()]
    interrupt("lexitag.tagger.model:Model.save", *run, *settings, scratch=tmp_path)
    assert not (tmp_path / "work/model").exists()
    assert cli(*run).code == 0


COMPILING = """
import os, signal, sys
from numba.core.codegen import CPUCodeLibrary

def signalled(cls, module, content):
    os.kill(os.getpid(), int(sys.argv[1]))
    hook(module, content)

signal.signal(signal.SIGINT, signal.default_int_handler)
hook, CPUCodeLibrary._object_compiled_hook = CPUCodeLibrary._object_compiled_hook, classmethod(signalled)
from lexitag.cli.main import main
main(sys.argv[2:])
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_inside_a_callback_of_the_compiler_stops_tag_and_leaves_no_file(model, tmp_path, number):
    (tmp_path / "out").mkdir()
    (tmp_path / "a.txt").write_text("anna met bo .")
    command = [sys.executable, "-c", COMPILING, str(int(number)), "tag", model, tmp_path / "a.txt", "--cores=1"]
    no_kernels = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_CPU_FEATURES": ""}  # no shipped one fits that
    environment = os.environ | no_kernels
    done = subprocess.run([*command, "-o", tmp_path / "out/a.jsonl"], capture_output=True, text=True, env=environment)
    assert (done.returncode, "Traceback" in done.stderr) == (128 + number, False), done.stderr
    assert not list((tmp_path / "out").iterdir())
