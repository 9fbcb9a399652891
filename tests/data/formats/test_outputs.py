import gzip
import resource
import stat
import subprocess
import sys

import pytest

from lexitag.data.formats.outputs import output

ROWS = "Zoë\tB-PER\nran\tO\n\n"


def convert(*arguments, **options):
    command = [sys.executable, "-B", "-m", "lexitag", "convert", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_even_as_a_draft(tmp_path, mode):
    (tmp_path / "a").write_text("old")
    (tmp_path / "a").chmod(mode)
    with output(tmp_path / "a") as file:
        file.write("new")
        assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()} == {mode}
    assert ((tmp_path / "a").read_text(), stat.S_IMODE((tmp_path / "a").stat().st_mode)) == ("new", mode)


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    with output(tmp_path / "a.gz") as file:
        file.write("old")
    with pytest.raises(KeyboardInterrupt), output(tmp_path / "a.gz") as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [gzip.decompress(each.read_bytes()) for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_log_behind_standard_output_is_appended_to(tmp_path, name):
    (tmp_path / "a.conll").write_text(ROWS)
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        assert convert(tmp_path / "a.conll", "-o", name, stdout=log).returncode == 0
    assert (tmp_path / "log").read_text() == "earlier\n" + ROWS


@pytest.mark.parametrize("redirected", [False, True])
def test_a_limit_on_file_size_is_named(tmp_path, redirected):
    (tmp_path / "a.conll").write_text(ROWS * 100)
    (tmp_path / "b.conll").write_text("old")
    with (tmp_path / "log").open("w") as log:
        done = convert(
            tmp_path / "a.conll",
            "-o",
            "-" if redirected else tmp_path / "b.conll",
            stdout=log,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert (done.returncode, done.stderr.count("\n"), "limit on a file's size" in done.stderr) == (2, 1, True)
    assert ((tmp_path / "b.conll").read_text(), len(list(tmp_path.iterdir()))) == ("old", 3)


def test_a_redirection_that_joins_input_to_output_is_refused(tmp_path):
    (file := tmp_path / "a.conll").write_text(ROWS)
    with file.open() as reading, file.open("a") as appending:
        assert convert("-", "-o", file, stdin=reading).returncode == convert(file, stdout=appending).returncode == 2
    assert file.read_text() == ROWS
