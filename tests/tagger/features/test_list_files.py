import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag import LexitagError
from lexitag.tagger.features.phrases import read_gazetteer

ENTRIES = [("Ada Lovelace", "PER"), ("Kano", "LOC"), ("Okoro, Bo", "PER"), ('Al "Cy" Di', "PER"), ("Jos", "LOC")]
ENTRIES += [("Zaria", "LOC"), ("Eze", "PER")]


def read(folder, text, name="names.txt", encoding="utf-8"):
    (folder / name).write_text(text, encoding, newline="")
    return read_gazetteer(folder / name)


@given(
    st.sampled_from("\t,;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([[], [["Our names"]], [["Our names", ""], []]]),
    st.sampled_from([[], [["name", "type"]], [["Entity Name", "Label"]], [["Bezeichnung", "Art"]], [["Name", "Typ"]]]),
    st.sampled_from([1, -1]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["names.txt", "names.csv", "names.xlsx"]),
)
def test_a_list_is_the_same_however_it_is_saved(
    tmp_path_factory, separator, quoting, end, title, header, step, encoding, name
):
    file = tmp_path_factory.mktemp("list") / name
    rows = [*title, *(row[::step] for row in [*header, *ENTRIES]), ["", ""]]
    if file.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([None, *row])
        book.save(file)
    else:
        with file.open("w", encoding=encoding, newline="") as opened:
            csv.writer(opened, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    assert read_gazetteer(file) == ENTRIES


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Ada Lovelace,PER", [("Ada Lovelace", "PER")]),
        ("Ada, PER\nOkoro, Bo, PER\nKano, LOC", [("Ada", "PER"), ("Okoro, Bo", "PER"), ("Kano", "LOC")]),
        ('"Ada", "PER"\n"Kano", "LOC"', [("Ada", "PER"), ("Kano", "LOC")]),
        ("Ada\tPER\nBo\tper\nCy\tPER", [("Ada", "PER"), ("Bo", "PER"), ("Cy", "PER")]),
        ("id,type,name,note\n1,PER,Ada,\n2,LOC,Kano,big", [("Ada", "PER"), ("Kano", "LOC")]),
        ("Ada\tNAME\nBo\nKano\tLOC", [("Ada", "NAME"), ("Bo", ""), ("Kano", "LOC")]),
        ("Ada\tCLASS\nBo\tCLASS", [("Ada", "CLASS"), ("Bo", "CLASS")]),
        (
            "Kano\tLOC\n" + "".join(f"A{n}\tPER\n" for n in "abcdef"),
            [("Kano", "LOC"), *((f"A{n}", "PER") for n in "abcdef")],
        ),
    ],
)
def test_types_beside_names(tmp_path, text, wanted):
    assert read(tmp_path, text) == wanted


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Okoro, Ada\nEze, Bo", "Okoro, Ada|Eze, Bo"),
        ("Austin, Texas\nWaco, Texas", "Austin, Texas|Waco, Texas"),
        ("1,2-dioxin\n2,4-D", "1,2-dioxin|2,4-D"),
        ("gout\ncancer, renal\nasthma\nlupus", "gout|cancer, renal|asthma|lupus"),
        ('Name\n"Okoro, Ada"\nBo', "Okoro, Ada|Bo"),
        ("name,note\ngout,it hurts\nasthma,common", "gout|asthma"),
        ("Diseases:\ngout\nasthma", "gout|asthma"),
        ("Our diseases\n\ngout\nasthma\nlupus\nflu", "gout|asthma|lupus|flu"),
        ("gout\n\nasthma\n\nlupus", "gout|asthma|lupus"),
        ("gout, asthma, lupus, flu", "gout|asthma|lupus|flu"),
        ("Business Class\nEconomy", "Business Class|Economy"),
        ("gout,\nasthma,\nlupus", "gout|asthma|lupus"),
    ],
)
def test_names_alone(tmp_path, text, names):
    assert read(tmp_path, text) == [(name, "") for name in names.split("|")]


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "not a readable .xlsx"), ("a.xls", "not plain text")])
def test_a_file_that_is_no_list_is_refused(tmp_path, name, message):
    with pytest.raises(LexitagError, match=message):
        read(tmp_path, "a\0b", name)
