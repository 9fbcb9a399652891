import json
import shutil
import sys

import pytest

from tests import samples

ESCAPES = "\x1b[2J\x9b31m"


@pytest.mark.parametrize("alias", ["same", "symlink", "hard link", "dots"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["tag", "MODEL", "FILE"],
        ["tag", "MODEL", "OTHER", "--never", "FILE"],
        ["convert", "FILE"],
        ["suggest", "MODEL", "OTHER", "--skip", "FILE"],
        ["crf-test", "-m", "MODEL", "OTHER", "FILE"],
    ],
)
def test_an_output_that_is_an_input_is_refused(cli, model, tmp_path, arguments, alias):
    file, other = (samples.write(tmp_path / name, samples.dataset(3)) for name in ("a.conll", "b.conll"))
    before, out = file.read_bytes(), {"same": file, "dots": tmp_path / ".." / tmp_path.name / "a.conll"}.get(alias)
    if out is None:
        out = tmp_path / "link"
        (out.symlink_to if alias == "symlink" else out.hardlink_to)(file)
    named = {"MODEL": model, "FILE": file, "OTHER": other}
    code, _, err = cli(*(named.get(each, each) for each in arguments), "-o", out)
    assert (code, "is also the input" in err, file.read_bytes()) == (2, True, before)


def test_a_models_files_and_a_brat_text_are_inputs_too(cli, model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    (tmp_path / "a.txt").write_text("Zoë ran")
    (tmp_path / "a.ann").write_text("T1\tPER 0 3\tZoë\n")
    assert "is also the input" in cli("tag", copy, tmp_path / "a.txt", "-o", copy / "manifest.json").err
    assert "is also the input" in cli("convert", tmp_path / "a.ann", "-o", tmp_path / "a.txt").err
    assert "is also an input" in cli("train", "--model", copy, "--lexicon", copy, "--train", tmp_path / "a.ann").err


def test_messages_show_control_characters(cli, tmp_path):
    (tmp_path / "a.csv").write_text(f"word,label,{ESCAPES}\nZoë,B-PER,x\n")
    for arguments in (["inspect"], ["convert"], ["inspect", "--label-column", "none"]):
        _, out, err = cli(*arguments, tmp_path / "a.csv")
        assert "\\u001b[2j\\u009b31m" in out + err
    assert ESCAPES.lower() in json.loads(cli("inspect", tmp_path / "a.csv", "--json").out)["warnings"][0]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_tokens_stay_as_they_came_unless_a_terminal_shows_them(cli, model, tmp_path, monkeypatch, is_terminal):
    (tmp_path / "a.conll").write_text(f"{ESCAPES}\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    token = cli("tag", model, tmp_path / "a.conll").out.split("\t")[0]
    assert token == ("\\u001b[2J\\u009b31m" if is_terminal else ESCAPES)
