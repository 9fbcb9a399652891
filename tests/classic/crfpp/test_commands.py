import io
import json
import re

import pytest


@pytest.fixture
def files(tmp_path):
    (tmp_path / "template").write_text("# words\nU0:%x[0,0]\nU1:%x[-1,1]/%x[0,1]\n\nB\n")
    (tmp_path / "train").write_text("a x B\nb y I\n\nb y O\na x B\n")
    return [tmp_path / name for name in ("template", "train", "model")]


@pytest.mark.parametrize(
    ("template", "flags", "weights"),
    [
        ("U0:%x[0,0]\nB\n", [], 2 * 3 + 9),
        ("U0:%x[0,0]\n", [], 6),
        ("B1:%x[-1,0]\n", [], 18),
        ("U:%x[-1,0]\nB", ["-f", 2], 3 + 9),
    ],
)
def test_number_of_weights(cli, files, template, flags, weights):
    files[0].write_text(template)
    assert f"Number of features:  {weights}\n" in cli("crf-learn", *flags, *files).out
    assert cli("crf-test", "-m", files[2], files[1]).code == 0


def test_output_layouts(cli, files, monkeypatch):
    learned = cli("crf-learn", "-c", 10, "-a", "CRF-L1", "-p", 2, *files).out
    assert re.search(r"iter=\d+ terr=0.00000 serr=0.00000 act=\d+ obj=[\d.]+ diff=[\d.]+\n\nDone!", learned)
    assert cli("crf-test", "-m", files[2], files[1]).out == "a\tx\tB\tB\nb\ty\tI\tI\n\nb\ty\tO\tO\na\tx\tB\tB\n\n"
    layouts = {
        "-v1": "# P\na\tx\tB/P\n\n",
        "-v2": "# P\na\tx\tB/P\tB/P\tI/P\tO/P\n\n",
        "-n2": "# 0 P\na\tx\tB\n\n# 1 P\na\tx\tI\n\n",
    }
    for flag, expected in layouts.items():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a x\n")))
        assert re.sub(r"\d\.\d{6}", "P", cli("crf-test", flag, "-m", files[2]).out) == expected
    assert json.loads(cli("evaluate", files[2], files[1], "--json").out)["f1"] == 1


@pytest.mark.parametrize(
    ("flags", "named"), [(["-a", "MIRA"], "MIRA"), (["-t"], "-t"), (["-H", 20], "-H"), (["-c", 0], "-c")]
)
def test_what_is_not_supported_is_refused_by_name(cli, files, flags, named):
    code, _, err = cli("crf-learn", *flags, *files)
    assert (code, named in err) == (2, True)


@pytest.mark.parametrize("line", ["U:%x[0,2]", "U:%x[+1,0]", "U:%x[9,0]", " U:%x[0,0]"])
def test_a_bad_template_is_refused_with_its_line(cli, files, line):
    files[0].write_text(f"B\n{line}\n")
    assert cli("crf-learn", *files).err.startswith(f"{files[0]}:2: ")


@pytest.mark.parametrize(
    ("number", "weights", "objective", "f1"), [(1, 11_690, 531.430, 84.94), (2, 591_800, 4077.568, 91.91)]
)
def test_it_reproduces_crfpp_on_the_chunking_sets(cli, corpora, tmp_path, number, weights, objective, f1):
    folder, model = corpora / "en/chunk", tmp_path / "model"
    out = cli("crf-learn", folder / f"thesis-{number}.template", folder / f"thesis-train-{number}.conll", model).out
    assert f"features:  {weights}\n" in out
    assert float(re.findall(r"obj=(\S+)", out)[-1]) == pytest.approx(objective, rel=1e-3)
    cli("crf-test", "-m", model, folder / "thesis-test.conll", "-o", tmp_path / "out")
    assert 100 * json.loads(cli("score", tmp_path / "out", "--json").out)["f1"] == pytest.approx(f1, abs=0.2)
