import pytest

from lexitag.errors import LexitagError
from lexitag.tagger.features.templates import Template, read_templates


def test_a_file_gives_its_distinct_templates_and_is_written_back(tmp_path):
    file = tmp_path / "template"
    file.write_text("\ufeff# %x[0,9]\n\nU1:%x[-8,01]/%X[ +8 , Shape ]\nB\nU\nUbias:\nU2:%x[0,0]\nU3:%x[0,0]\n")
    templates = read_templates(file)
    assert [(each.cells, each.line) for each in templates] == [(((-8, "1"), (8, "shape")), 3), (((0, "0"),), 7)]
    assert list(map(str, templates)) == ["%x[-8,1]/%x[8,shape]", "%x[0,0]"]


def test_sixteen_macros_may_be_joined():
    assert len(Template.parse("%x[0,0]" * 16).cells) == 16


def test_where_a_template_was_written_is_no_part_of_it():
    assert Template.parse("U1:%x[0,0]", "one", 1) == Template.parse("U2:%x[0,0]", "other", 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("U:%x[0]", ":2: a macro is written"),
        ("U:%x[-9,0]", ":2: a template reaches at most 8"),
        ("U:" + "%x[0,0]" * 17, ":2: a template joins at most 16"),
        ("B1:%x[0,0]", ":2: B lines with macros"),
        ("the word", ":2: a template looks like"),
        ("U", ": this file holds no template"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "template").write_text(f"B\n{line}\n")
    with pytest.raises(LexitagError, match=f"template{message}"):
        read_templates(tmp_path / "template")
