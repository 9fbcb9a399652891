from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.teacher.resplitting import with_finer_tokens, with_other_quotes


def test_parts_continue_their_entity_and_doubts_move_with_their_tokens():
    doubt = {"O": 0.6, "B-LOC": 0.4}
    whole = Sentence(
        ["El-Sisi", "re-won", "x/y", "Giza"], ["B-PER", "O", "O", "O"], possible={1: doubt, 2: {}, 3: doubt}
    )
    split, *others = with_finer_tokens(Dataset([whole] * 3, Scheme.IOB2)).sentences
    assert " ".join(split.tokens) == "El - Sisi re - won x / y Giza"
    assert split.labels == ["B-PER", "I-PER", "I-PER", *"OOOOOOO"]
    assert split.possible == {6: {}, 7: {}, 8: {}, 9: doubt}
    assert others == [whole, whole]


def test_the_student_sees_both_kinds_of_quotation_marks():
    straight, curled = (Sentence(text.split(), ["O"] * 4) for text in ('" it \'s "', "“ it ’s ”"))
    found = with_other_quotes(Dataset([straight] * 3 + [curled] * 3, Scheme.IOB2)).sentences
    assert found == [straight, curled, straight, curled, straight, curled]
