import os
import pickle
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.registry import cpu_target

import lexitag
from lexitag.building.precompiling import precompile
from lexitag.kernels.cache import _CLASSES, SHIPPED, fitting_classes, kernels_in_use
from lexitag.lexicon.storage import save_lexicon
from tests import samples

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


def test_a_new_executor_tags_with_the_drivers_kernels(model, copy, tmp_path):
    lexitag.load(model).warm_up()
    (tmp_path / "sent").write_bytes(pickle.dumps(kernels_in_use()))
    work = f"adopt_kernels(pickle.load(open('{tmp_path}/sent', 'rb'))); import lexitag; "
    assert not compiled(
        work + f"lexitag.load('{model}').entities('we sold the dog to anna. She left.')",
        tmp_path,
        PYTHONPATH=str(tmp_path),
    )


@pytest.fixture
def copy(tmp_path):
    """A copy of the package without any kernels, which PYTHONPATH=tmp_path selects."""
    left_out = shutil.ignore_patterns("__pycache__", SHIPPED)
    return shutil.copytree(
        Path(lexitag.__file__).parent, tmp_path / "lexitag", copy_function=shutil.copy, ignore=left_out
    )


def test_what_is_compiled_ahead_serves_a_first_training_and_tagging(copy, tmp_path):
    """After `make install` this package has kernels already, and a wheel that is built from it must get them too."""
    if not (classes := fitting_classes(cpu_target.target_context.codegen())):
        pytest.skip("this CPU belongs to no class")
    precompile(copy / SHIPPED, classes[:1])
    save_lexicon(samples.lexicon(), tmp_path / "lexicon")
    files = [str(samples.write(tmp_path / str(seed), samples.capitalised(300, seed))) for seed in range(2)]
    training = f"lexitag.train(*{files[:1]}, dev='{files[1]}', lexicon='{tmp_path}/lexicon').save('{tmp_path}/m')"
    work = f"import lexitag; {training}; "
    assert not compiled(
        work + f"lexitag.load('{tmp_path}/m').entities('anna left')", tmp_path, PYTHONPATH=str(tmp_path)
    )


def test_a_class_of_cpus_serves_its_members_and_no_other(copy, tmp_path):
    if not (classes := fitting_classes(cpu_target.target_context.codegen())) or not classes[-1].needs:
        pytest.skip("this CPU belongs to no class that needs any features")
    own = {"PYTHONPATH": str(tmp_path)}
    assert compiled(HASHING, tmp_path, NUMBA_CPU_NAME=classes[-1].name, NUMBA_CPU_FEATURES=classes[-1].additions, **own)
    shutil.move(tmp_path / "cache/lexitag", copy / SHIPPED)
    assert not compiled(HASHING, tmp_path, **own)
    assert compiled(HASHING, tmp_path, NUMBA_CPU_NAME="nehalem", NUMBA_CPU_FEATURES="+sse4.2,+popcnt", **own)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="LLVM compiles only for this machine's architecture")
def test_the_class_with_avx512_multiplies_by_vnni():
    """The code is compiled and not run, so any x86 CPU can check it."""
    program = (
        "import numba; from lexitag.tagger.network.quantised import multiply\n"
        "kernel = numba.njit('void(i2[:, ::1], i8, i2[::1], f4[::1], f4[:, ::1])')(multiply.py_func)\n"
        "print(*kernel.inspect_asm().values())"
    )
    target = {"NUMBA_CPU_NAME": _CLASSES[0].name, "NUMBA_CPU_FEATURES": _CLASSES[0].additions}
    assembly = subprocess.check_output([sys.executable, "-c", program], env=os.environ | target, text=True)
    assert re.search(r"vpdpwssd\s.*%zmm", assembly)


def test_shipped_kernels_outlive_a_copy_but_not_an_edit_of_a_helper_or_damage(copy, tmp_path):
    assert compiled(HASHING, tmp_path, PYTHONPATH=str(tmp_path))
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
