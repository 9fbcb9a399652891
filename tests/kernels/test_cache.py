import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import lexitag
from lexitag.kernels.cache import SHIPPED, kernels_in_use

COUNTING = """
import pickle, sys
from numba.core import event
from lexitag.kernels.cache import adopt_kernels
with event.install_recorder("numba:compile") as recorder:
    {work}
print(len(recorder.buffer))
"""
HASHING = "from lexitag.tagger.features.tokens import distinct; distinct(['a'])"
ANOTHER_NUMPY_PATCH = "import numpy; numpy.__version__ = numpy.__version__.rpartition('.')[0] + '.99'"


def compiled(work, tmp_path, **environment):
    """Whether a new process compiles anything."""
    own = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | environment
    done = subprocess.run([sys.executable, "-c", COUNTING.format(work=work)], env=own, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return bool(int(done.stdout))


def test_a_new_executor_tags_with_the_drivers_kernels(model, tmp_path):
    lexitag.load(model).warm_up()
    (tmp_path / "sent").write_bytes(pickle.dumps(kernels_in_use()))
    work = f"adopt_kernels(pickle.load(open('{tmp_path}/sent', 'rb'))); import lexitag; "
    assert not compiled(work + f"lexitag.load('{model}').entities('we sold the dog to anna. She left.')", tmp_path)


def test_shipped_kernels_outlive_a_copy_but_not_an_edit_of_a_helper_or_damage(tmp_path):
    copy = shutil.copytree(
        Path(lexitag.__file__).parent,
        tmp_path / "lexitag",
        copy_function=shutil.copy,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    assert compiled(HASHING, tmp_path)
    shutil.move(tmp_path / "cache/lexitag", copy / SHIPPED)
    assert not compiled(f"{ANOTHER_NUMPY_PATCH}; {HASHING}", tmp_path, PYTHONPATH=str(tmp_path))
    for entry in (copy / SHIPPED).iterdir():  # the pickle stays whole, and the machine code in it is damaged
        assert b"\x7fELF" in entry.read_bytes() or sys.platform != "linux"
        entry.write_bytes(entry.read_bytes().replace(b"\x7fELF", b"\0\0\0\0")[:-1] + b"?")
    assert compiled(HASHING, tmp_path, PYTHONPATH=str(tmp_path))
    assert not compiled(HASHING, tmp_path, PYTHONPATH=str(tmp_path))
    with (copy / "lexicon/hashing.py").open("a") as helper:
        helper.write("# edited\n")
    assert compiled(HASHING, tmp_path, PYTHONPATH=str(tmp_path))
