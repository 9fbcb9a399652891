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
