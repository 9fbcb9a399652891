import json
import re

import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, NAMES, TEXT, TOKENS, names, rows

PUBTATOR = f"7|t|A trip.\n7|a|{TEXT}\n7\t8\t18\tZoë van Li\tPER\t-1\n7\t29\t33\tKöln\tLOC\n7\tCID\tD1\tD2\n\n"
ANNOTATIONS = [("PER", 8, 11, "Zoë van Li"), ("LOC", 30, 5, "Köln")]  # in bytes
BIOC = (
    "<!DOCTYPE collection SYSTEM 'BioC.dtd'>\n<collection><document><id>7</id>\n"
    "<passage><offset>0</offset><text>A trip.</text></passage>\n"
    f"<passage><offset>8</offset><sentence><offset>8</offset><text>{TEXT}</text>\n"
    + "".join(
        f'<annotation><infon key="type">{label}</infon><location offset="{at}" length="{length}"/>'
        f"<text>{words}</text></annotation>\n"
        for label, at, length, words in ANNOTATIONS
    )
    + "</sentence></passage></document></collection>\n"
)
BIOC_SPANS = [
    {"infons": {"type": label}, "text": words, "locations": [{"offset": at, "length": length}]}
    for label, at, length, words in ANNOTATIONS
]
PASSAGES = [{"offset": 0, "text": "A trip."}, {"offset": 8, "text": TEXT, "annotations": BIOC_SPANS}]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", PUBTATOR),
        ("a.xml", BIOC),
        *(("a.json", json.dumps({key: [{"id": 7, "passages": PASSAGES}]})) for key in ("documents", "PubTator3")),
    ],
)
def test_offsets_run_on_through_a_documents_passages(load, name, content, line_end):
    data = load(name, content.replace("\n", line_end))
    assert (data.labels, [each.document for each in data.sentences]) == ([["O"] * 3, LABELS], [0, 0])


@pytest.mark.parametrize(
    "content",
    [
        "[Zoë van Li](PER) sailed to [Köln](LOC:Cologne)",
        'nlu:\n- intent: go\n  examples: |\n    - [Zoë van Li]{"entity": "PER"} sailed to [Köln](LOC)\n'
        "- synonym: Köln\n  examples: |\n    - Cologne\n",
        "[PER Zoë van Li ] sailed to [LOC Köln]",
        "[ Zoë van Li | PER ] sailed to [Köln|LOC]",
        "[PER : Zoë van Li] sailed to [LOC : Köln]",
        "[Zoë van Li]PER sailed to [Köln]LOC",
        "<START:PER> Zoë van Li <END> sailed to <START:LOC> Köln <END>",
        "<start:PER>Zoë van Li<end>\tsailed to <START:LOC>  Köln  <END>\r\n",
        " ".join(map("_".join, zip(TOKENS, LABELS, strict=True))),
        rows(TOKENS, "N N N V P N", LABELS, separator="/"),
    ],
)
def test_labels_in_the_text(load, content):
    data = load("a.txt", content)
    assert ([list(each.tokens) for each in data.sentences], data.labels) == ([TOKENS], [LABELS])


def test_bare_types_after_a_slash_are_spans(load):
    data = load("a.txt", "Zoë/PER Li/PER ran/O 1\\/2/O mile/O\nin/O Köln/LOC\n")
    assert (names(data), data.sentences[0].tokens[3]) == ([("Zoë Li", "PER"), ("Köln", "LOC")], "1/2")


@pytest.mark.parametrize("separator", ["\t", " "])
@pytest.mark.parametrize("odd", ["<b>this</b>,", "</p>", "[this](link)", "and/or"])
def test_one_odd_token_does_not_change_the_format(load, odd, separator):
    data = load("a.txt", rows([*TOKENS, odd], [*LABELS, "O"], separator=separator))
    assert (data.format, names(data)) == ("columns", NAMES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<p>Li is <b>here</b></p>\n", ":1: <p> is a tag of HTML"),
        ("<corpus>\n<PER>Li</PER> left\n</corpus>\n", ":1: <corpus> wraps whole texts"),
        ("Zoë van Li sailed to Köln .\n", "running text.*plain shape"),
        ("{{Zoë Li::PER}} sailed to {{Köln::LOC}} .\nThe ferry was late .\n", "running text.*plain shape"),
        ("<START:PER> Li <END> left\n<START:PER> Zoë left\n", ":2: <START:PER> has no partner"),
        ("<START:ORG> Port of <START:LOC> Köln <END> <END> shut\n", ":1: <START:LOC> has no partner"),
        ("Zoë sailed home.\nRavi left Pune.\n", ":1: .*running text"),
        ("Zoë/PER sailed/O to/O Köln/LOC\nand/O back/O again ./O\n", ":2: 'again' lacks"),
        ("[ORG Port of [LOC Köln]] shut\n", ":1: .*holds another span"),
        (PUBTATOR + "8\t0\t1\tA\tX\n", ":7: this span belongs to 8"),
        (PUBTATOR.replace("\t29\t", "\t27\t"), "quotes 'Köln'"),
        (BIOC[:-20], "not valid XML"),
        (BIOC.replace('"type"', '"kind"'), ":2: in BioC"),
    ],
)
def test_a_file_that_its_format_does_not_explain_is_refused(load, content, message):
    with pytest.raises(LexitagError, match=message):
        load("a.txt", content)


def test_a_tag_that_is_mapped_to_outside_hides_no_entity(load):
    assert names(load("a.txt", "<p><PER>Li</PER> left</p>\n", label_map={"p": "O"})) == [("Li", "PER")]


def test_opennlp_keeps_its_tokens_sentences_and_documents(load):
    data = load("a.train", "Dr. <START> Li <END> ran . She won\n<START:a.b> N.V. <END>\n\nIt rained.\n")
    sentences = [(each.document, "|".join(each.tokens)) for each in data.sentences]
    assert sentences == [(0, "Dr.|Li|ran|.|She|won"), (0, "N.V."), (1, "It|rained.")]
    assert names(data) == [("Li", "ENTITY"), ("N.V.", "a.b")]


HIPE = """TOKEN NE-COARSE-LIT NE-COARSE-METO NE-FINE-LIT NE-FINE-METO NE-FINE-COMP NE-NESTED NEL-LIT NEL-METO MISC
#~hipe2022:document_id~=~first
#~hipe2022:document_type~=~newspaper
Dr B-pers O B-pers.ind O B-comp.title O Q1 _ NoSpaceAfter
. I-pers O I-pers.ind O I-comp.title O Q1 _ EndOfSentence
Li I-pers O I-pers.ind O B-comp.name O Q1 _ EndOfLine|EndOfSentence
# O O O O O O _ _ _
1 O O O O O _ _ _ EndOfLine
#~segment_link~=~_
Köln B-loc B-org B-loc.adm B-org.adm O O Q2 Q3 _
#~document_id~=~second
Calm O O O O O O _ _ _
""".translate({ord(" "): "\t", ord("~"): " "})


@pytest.mark.parametrize(("column", "types"), [(None, ["pers", "loc"]), ("NE-FINE-LIT", ["pers.ind", "loc.adm"])])
@pytest.mark.parametrize("content", [HIPE, HIPE.replace("\t", ";"), re.sub(r"([^\t\n]+)", r'"\1"', HIPE)])
def test_hipe_has_its_own_marks_and_no_column_is_a_layer_or_a_feature(load, content, column, types):
    data = load("a.tsv", content, label_column=column)
    sentences = [(each.document, " ".join(each.tokens)) for each in data.sentences]
    assert sentences == [(0, "Dr . Li"), (0, "# 1 Köln"), (1, "Calm")]
    assert ([label for _, label in names(data)], data.depth, data.column_count) == (types, 1, 0)
