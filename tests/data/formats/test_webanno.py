import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import names, warned

POS = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
ENTITIES = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n"
BODY = r"""

#Text=Köln Port; 😀Li-built
1-1	0-4	Köln	N	*[1]|*	PORT\_ORG[1]|LOC	
1-2	5-9	Port	N	*[1]	PORT\_ORG[1]	
1-3	9-10	\;	P	_	_	
1-4	11-21	😀Li-built	A	_	_	
1-4.1	13-15	Li	_	*	PER	

#Text=Zoë Ravi met it
2-1	22-25	Zoë	N	*	PER	
2-2	26-30	Ravi	N	*	PER	
2-3	31-34	met	V	_	_	
2-4	35-37	it	N	*	*	
"""  # noqa: W291
FILE = "#FORMAT=WebAnno TSV 3.3\n" + POS + ENTITIES + BODY


def test_stacked_escaped_adjacent_and_partial_spans(load):
    data = load("a.tsv", FILE)
    assert names(data) == [("Köln Port", "PORT_ORG"), ("Li", "PER"), ("Zoë", "PER"), ("Ravi", "PER")]
    assert [each.tokens for each in data.sentences] == [
        ["Köln", "Port", ";", "😀", "Li", "-built"],
        ["Zoë", "Ravi", "met", "it"],
    ]
    assert list(data.sentences[1].lines) == [14, 15, 16, 17] and data.sentences[1].open_tokens == [3]
    assert [span[:2] for span in data.sentences[0].inner] == [(0, 1)] and warned(data, "not labelled")


def test_another_layer_can_be_named(load):
    assert load("a.tsv", FILE, label_column="POS").labels == [list("NNPA"), list("NNVN")]


def test_two_layers_of_the_users_own_are_refused_until_one_is_named(load):
    content = FILE.replace(POS, "#T_SP=webanno.custom.Role|kind\n").replace("type.NamedEntity", "custom.Name")
    with pytest.raises(LexitagError, match=r"Role.kind, Name.identifier, Name.value.*--label-column"):
        load("a.tsv", content)
    assert len(names(load("a.tsv", content, label_column="Name"))) == 4
