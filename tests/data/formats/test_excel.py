import datetime
import io

import openpyxl
import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import warned


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_the_sheet_with_a_header_is_read_and_numbers_are_tokens(load):
    rows = [["My names"], [], ["Sentence", "Word", "Tag"], [1, "Zoë", "B-PER"], [None, 12.0, "O"], [2, "NA", "B-LOC"]]
    data = load("a.xlsx", workbook(Notes=[["Read me"]], Names=rows))
    assert [(each.tokens, each.labels) for each in data.sentences] == [
        (["Zoë", "12"], ["B-PER", "O"]),
        (["NA"], ["B-LOC"]),
    ]
    assert (list(data.sentences[1].lines), warned(data, "left out: Notes")) == ([6], True)


def test_empty_rows_end_sentences_and_empty_cells_are_outside_where_no_label_is(load):
    data = load("a.xlsx", workbook(A=[["Zoë", "B-PER"], ["ran"], [], [datetime.date(2020, 3, 1), "B-DATE"]]))
    assert (data.labels, warned(data, "holds as dates")) == ([["B-PER", "O"], ["B-DATE"]], True)


def test_a_fault_is_named_by_its_row(load):
    with pytest.raises(LexitagError, match=r"a.xlsx:4: this row has no label"):
        load("a.xlsx", workbook(A=[["word", "label"], ["Zoë", "B-PER"], ["ran", "O"], ["off"]]))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr("lexitag.limits.LABELLED_CHARACTERS", 1000)
    with pytest.raises(LexitagError, match="over the limit"):
        load("a.xlsx", workbook())
