import textwrap

import pytest

from lexitag.data.text.lines import paragraphs

PROSE = (
    "On the first day of the rains the harbour master wrote to Ada Okoro and Musa Bello about the state of the quay. "
    "They answered from Port Harcourt that nothing could be done before the New Year, and Grace Eze agreed with them."
)


@pytest.mark.parametrize(
    "items",
    [
        ["Ada Okoro", "Musa Bello", "Grace Eze"],
        ["University of Lagos", "Acme Shipping Inc.", "de Gaulle", "Ursula von der Berg", "Okoro, Ada"],
        ["राम कुमार", "डॉ. सीता देवी", "मोहन लाल"],
        ["aspirin", "folic acid", "ibuprofen"],
        ["Ada Okoro van राम Musa Bello", "Grace Eze de सीता Port Harcourt"],
    ],
)
def test_each_item_of_a_list_stands_alone(items):
    lines = [f"{item}\n" for item in items]
    assert list(paragraphs(lines)) == lines


@pytest.mark.parametrize("width", range(36, 100, 7))
def test_wrapped_prose_is_one_paragraph(width):
    text = textwrap.fill(PROSE, width)
    assert list(paragraphs(text.splitlines(keepends=True))) == [text]


def stripped(text):
    return [" ".join(each.split()) for each in paragraphs(text.splitlines(keepends=True)) if each.strip()]


ROWS = [["Ada Okoro", "Bank of the Coast", "Lagos"], ["Musa Bello Adeyemi", "teacher", "retired"], ["Eze", "7", "Kano"]]


@pytest.mark.parametrize(
    "written",
    ["\t".join, " \t ".join, "     ".join, lambda row: "".join(cell.ljust(20) for cell in row)],
    ids=["tabs", "padded tabs", "spaces", "aligned"],
)
@pytest.mark.parametrize("rows", [ROWS, ROWS[:1], [row[:2] for row in ROWS]])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_cell_of_a_table_stands_alone(written, rows, line_end):
    assert stripped(line_end.join(map(written, rows))) == [cell for row in rows for cell in row]


@pytest.mark.parametrize(
    "line",
    [
        "They wrote to Ada  Okoro about the quay.  She answered.",
        "Ada  Okoro",
        "the  harbour   master  wrote to   Ada   Okoro  and",
        "the\tharbour\tmaster\twrote\tto\tAda\tOkoro",
        "the harbour master wrote to Ada         Okoro about the state of the quay",
        "राम  कुमार ने कहा  कि",
    ],
)
def test_stray_white_space_in_prose_parts_nothing(line):
    assert list(paragraphs([line])) == [line]


def test_a_numbered_paragraph_still_wraps():
    assert stripped("1.\t" + textwrap.fill(PROSE, 60)) == ["1.", PROSE]


@pytest.mark.parametrize("width", range(36, 100, 7))
@pytest.mark.parametrize("line_end", ["\n\n", "\r\n\r\n", " \n \n"])
def test_double_spaced_prose_is_joined(width, line_end):
    sentences = [
        each for paragraph in stripped(line_end.join(textwrap.wrap(PROSE, width))) for each in paragraph.split(". ")
    ]
    assert [each.rstrip(".") for each in sentences] == PROSE.rstrip(".").split(". ")


@pytest.mark.parametrize(
    "parts",
    [
        ["The harbour master writes a long letter to Ada Okoro", "Musa Bello answered it from the quay."],
        [
            "Harbour master writes to Ada Okoro",
            "Musa Bello answers from the quay",
            "Grace Eze agrees with both of them",
        ],
    ],
)
def test_headlines_are_not_taken_for_double_spaced_prose(parts):
    assert stripped("\n\n".join(parts)) == parts


def test_each_line_of_a_log_stands_alone():
    lines = ["12:00:01 the queue of Ada Okoro is full\n", "12:00:02 the queue of Musa Bello is empty\n"]
    assert list(paragraphs(lines)) == lines
