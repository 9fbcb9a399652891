import pytest

import lexitag
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.linking import Linker
from lexitag.tagger.running_text import Entity

NAMES = ["Crohn disease", "type 1 diabetes", "hepatitis B", "Wilms tumour", "Duchenne muscular dystrophy", "dysphagia"]
NAMES += [
    "microcephaly",
    "typical pneumonia",
    "Sjögren syndrome",
    "iron deficiency",
    "type 1 stage 2",
    "Hodgkin lymphoma",
]
LINKER = Linker([*zip(NAMES, NAMES, strict=True), ("Meyer", "first"), ("Meier", "second"), ("Guinea", "Guinea")])


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        ("Crohn’s diseases", "Crohn disease"),
        ("diabetes, type I", "type 1 diabetes"),
        ("Type-1 diabetes", "type 1 diabetes"),
        ("Wilms' tumors", "Wilms tumour"),
        ("Duchene muscular distrophy", "Duchenne muscular dystrophy"),
        ("severe Duchenne muscular dystrophy", "Duchenne muscular dystrophy"),
        ("Sjogren's syndrome", "Sjögren syndrome"),
        ("iron deficiencies", "iron deficiency"),
        ("iron-deficient", "iron deficiency"),
    ],
)
def test_a_variant_gets_the_id(written, listed):
    assert LINKER.id_of(written) == listed


@pytest.mark.parametrize(
    "written",
    [
        *("type 2 diabetes", "type II diabetes", "type 11 diabetes", "diabetes", "type 2 stage 1", "hepatitis C"),
        *("hepatitis", "Wilms tumour 2", "dysphasia", "macrocephaly", "atypical pneumonia", "non-Hodgkin lymphoma"),
        *("Becker muscular dystrophy", "New Guinea", "Meiers", "", "-"),
    ],
)
def test_another_thing_or_one_of_two_gets_no_id(written):
    assert LINKER.id_of(written) is None


def test_an_abbreviation_has_its_long_forms_type_and_id_in_that_document_alone():
    text = "DMD first. Duchenne muscular dystrophy (DMD) and Crohn disease (Oslo). DMD, DMDX, the DMD Trust, Oslo."
    tagged = [("DMD", "ORG"), ("Duchenne muscular dystrophy", "ILL"), ("Crohn disease", "ILL"), ("DMD Trust", "ORG")]
    entities = [Entity(text.index(name), text.index(name) + len(name), label, name, 0.9) for name, label in tagged]
    short = ("DMD", "ILL", "Duchenne muscular dystrophy")
    linked = [(each.text, each.label, each.id) for each in LINKER.linked(text, entities)]
    assert linked == [short, (NAMES[4], "ILL", NAMES[4]), short, (NAMES[0], "ILL", NAMES[0]), short, (*tagged[3], None)]
    assert LINKER.linked("DMD first.", entities[:1]) == entities[:1]


def test_a_list_of_ids_matches_variants_unless_an_earlier_release_stored_it(model, tmp_path):
    (tmp_path / "ids.txt").write_text("anna\tP1\n")
    lexitag.load(model).corrected(Corrections.read(None, None, tmp_path / "ids.txt")).save(tmp_path / "new")
    older = lexitag.load(model).with_corrections(Corrections.from_values({"ids": [["anna", "P1"]], "matching": 3}))
    text = "we sold the thing to annas ."
    assert [each.entities(text)[-1].id for each in (lexitag.load(tmp_path / "new"), older)] == ["P1", None]
