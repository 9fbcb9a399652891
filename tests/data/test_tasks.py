import pytest

from lexitag import LexitagError
from lexitag.data.tasks import Task, append_tasks, read_tasks, text_spans
from lexitag.data.text.labels import Span
from lexitag.data.text.tokeniser import Tokeniser


def test_entities_survive_tokens_even_inside_a_word_or_another_entity():
    spans = [Span(2, 16, "ORG"), Span(10, 16, "LOC"), Span(21, 24, "PER")]
    sentence = Task("😀 Bank of Ghana’ and Adas dog").labelled(spans).sentence(Tokeniser())
    assert text_spans(sentence) == spans and "Ada" in sentence.tokens


def test_the_last_line_for_a_sentence_counts_and_a_bad_line_is_named(tmp_path):
    file, first, second = tmp_path / "new/answers.jsonl", Task("Ada\u2028left", "d1", role="judge"), Task("Bo came")
    append_tasks(file, [first.labelled([]), second])
    file.write_bytes(file.read_bytes().rstrip().replace(b"\n", b"\r\n\r\n"))  # as an editor may save it
    append_tasks(file, [corrected := first.labelled([Span(0, 4, "PER")])])
    append_tasks(file, [second], withdrawn=True)
    assert read_tasks(file) == [corrected] and corrected.label == (Span(0, 3, "PER"),)
    file.write_bytes(file.read_bytes() + b'{"text": "Bo", "label": [[0, 9, "PER"]]}\n')
    with pytest.raises(LexitagError, match=r"answers\.jsonl:6: .*\[0, 9\]"):
        read_tasks(file)
