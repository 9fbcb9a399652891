import json
import re

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import lexitag
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.layers import stacked_spans
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.text.labels import Scheme, Span, labels_of
from lexitag.data.text.nesting import layers_of
from lexitag.integrations.spacy_component import EntityTagger
from lexitag.spark import tag_dataframe
from tests import samples

PLACE, PERSON = samples.vocabulary()["LOC"][0], samples.vocabulary()["PER"][0]
TEXT = f"friends of bank {PLACE} said we sold the dog to {PERSON} ."
FOUND = [(f"friends of bank {PLACE}", "CLUB"), (f"bank {PLACE}", "ORG"), (PLACE, "LOC"), (PERSON, "PER")]
QUICK = {"network.enabled": False}
SPANS = st.lists(
    st.builds(
        lambda start, length, name: Span(start, start + length, name),
        st.integers(0, 7),
        st.integers(1, 5),
        st.sampled_from("XY"),
    ),
    max_size=8,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    samples.write(folder / "test.conll", samples.nested(40, 1))
    lexitag.train(samples.write(folder / "train.conll", samples.nested(200)), settings=QUICK).save(folder / "model")
    return folder


def found(model):
    return [(each.text, each.label) for each in model.entities(TEXT)]


def spans(path, **options):
    return [each.layers for each in read_labelled(path, ReadOptions(**options)).sentences]


@given(SPANS)
def test_a_layer_is_the_number_of_spans_around_and_only_crossing_ones_are_lost(given_spans):
    layers = layers_of(given_spans)
    kept = [(depth, span) for depth, layer in enumerate(layers) for span in layer]
    for depth, span in kept:
        assert depth == sum(
            other.start <= span.start and span.end <= other.end for above, other in kept if above < depth
        )
    for span in given_spans:
        crosses = any(other.start < span.start < other.end < span.end for _, other in kept)
        assert crosses != (span in [each for _, each in kept])


@given(SPANS, st.sampled_from([Scheme.IOB2, Scheme.BIOES]), st.booleans())
def test_stacked_labels_give_their_spans_back_in_either_order(given_spans, scheme, is_inner_first):
    layers = layers_of(given_spans)
    stacks = [
        [label for label in stack if label != "O"]
        for stack in zip(*(labels_of(each, 12, scheme) for each in layers), strict=True)
    ]
    stacks = [stack[::-1] if is_inner_first else stack for stack in stacks]
    assert set(stacked_spans(stacks)) == {span for layer in layers for span in layer}


@pytest.mark.parametrize("name", ["a.conll", "a.csv", "a.jsonl", "a.json", "a.muc"])
def test_convert_keeps_every_layer(cli, folder, tmp_path, name):
    assert cli("convert", folder / "test.conll", "-o", tmp_path / name).code == 0
    assert spans(tmp_path / name) == [each.layers for each in samples.nested(40, 1).sentences]


def test_lists_of_tags_and_pairs_with_stacked_labels_nest_too(tmp_path):
    record = {"tokens": ["Bank", "Kano", "won"], "ner_tags": ["B-ORG", "I-ORG", "O"], "nested": ["O", "B-LOC", "O"]}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    assert spans(tmp_path / "a.jsonl") == [[[(0, 2, "ORG")], [(1, 2, "LOC")]]]
    model = lexitag.train([(record["tokens"], ["B-ORG", "I-ORG|B-LOC", "O"])] * 9, settings=QUICK)
    assert [each.text for each in model.entities("Bank Kano won")] == ["Bank Kano", "Kano"]


def test_a_dropped_outer_type_leaves_those_inside_it(folder):
    first = spans(folder / "test.conll", label_map={"CLUB": "O", "LOC": "PLACE"})[1]
    assert (first[0][0], first[1]) == ((2, 4, "ORG"), [(3, 4, "PLACE")])


def test_two_labels_on_a_span_are_learned_and_crossing_spans_are_counted(tmp_path):
    record = {"text": "Ada saw Kano Pillars win", "label": [[8, 12, "TEAM"], [8, 12, "LOC"], [0, 7, "X"], [4, 12, "Y"]]}
    (tmp_path / "a.jsonl").write_text((json.dumps(record) + "\n") * 9)
    assert "spans overlapping another, left out: 9 (first at line 1)" in read_labelled(tmp_path / "a.jsonl").warnings
    model = lexitag.train(tmp_path / "a.jsonl", settings=QUICK)
    assert [each.label for each in model.entities(record["text"])] == ["X", "TEAM", "LOC"]


def test_entities_gives_all_layers_and_tag_the_outer_one(folder):
    model = lexitag.load(folder / "model")
    assert (found(model), model.labels) == (FOUND, ("CLUB", "LOC", "ORG", "PER"))
    assert model.tag(TEXT.split())[:5] == ["B-CLUB", "I-CLUB", "I-CLUB", "I-CLUB", "O"]


def test_the_outer_tagger_is_that_of_the_same_data_without_nesting(folder):
    flat = lexitag.train([(each.tokens, each.labels) for each in samples.nested(200).sentences], settings=QUICK)
    assert flat.inner is None and flat.version == lexitag.load(folder / "model").outer_layer.version


def test_a_file_without_nesting_does_not_deny_inner_entities(folder, tmp_path):
    flat = samples.nested(600, 2)
    for each in flat.sentences:
        each.inner = ()
    assert (
        found(lexitag.train([folder / "train.conll", samples.write(tmp_path / "flat.conll", flat)], settings=QUICK))
        == FOUND
    )


def test_a_column_file_gets_a_column_for_each_layer_which_score_does_not_take_for_gold(cli, folder, tmp_path):
    cli("tag", folder / "model", folder / "test.conll", "-o", tmp_path / "out.conll")
    rows = [line.split("\t") for line in (tmp_path / "out.conll").read_text().splitlines() if line]
    assert all(row[2:4] == row[5:] for row in rows) and rows[0][4] == "B-ORG"
    assert "lexitag evaluate" in cli("score", tmp_path / "out.conll").err


def test_scores_and_mistakes_count_inner_entities_and_say_so(cli, folder, model, tmp_path):
    gold = samples.nested(40, 1)
    gold.sentences[0].inner = [Span(1, 2, "PER")]
    path = samples.write(tmp_path / "gold.conll", gold)
    scores = json.loads(cli("evaluate", folder / "model", path, "--json", "--errors", tmp_path / "e.jsonl").out)
    assert (scores["layers"], [(each["correct"], each["gold"]) for each in scores["by_layer"][1:]]) == (
        "all",
        [(39, 40), (20, 20)],
    )
    assert scores["gold"] == sum(each["gold"] for each in scores["by_layer"])
    first = json.loads((tmp_path / "e.jsonl").read_text().splitlines()[0])
    assert (first["kind"], first["gold_label"], first["predicted_label"]) == ("type", "PER", "LOC")
    assert "outer layer" in cli("evaluate", model, path).out
    assert lexitag.evaluate(folder / "model", path, from_text=True).by_layer[1].correct == 39


def test_corrections_reach_inner_entities(folder):
    without = lexitag.load(folder / "model", never=[f"bank {PLACE}", f"friends of bank {PLACE}"])
    assert (found(without), without.tag(TEXT.split())[:4]) == (FOUND[2:], ["O", "O", "O", "B-LOC"])
    assert found(lexitag.load(folder / "model", always={"friends": "PER"})) == [
        FOUND[0],
        ("friends", "PER"),
        *FOUND[1:],
    ]
    assert found(lexitag.load(folder / "model", min_confidence=1)) == []


def test_a_page_nests_its_marks(cli, folder, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    page = re.sub(
        r' style="[^"]*"|<small>\w+</small>', "", cli("tag", folder / "model", tmp_path / "a.txt", "--html").out
    )
    assert f"<mark>friends of <mark>bank <mark>{PLACE}</mark></mark></mark> said" in page


def test_spacy_gets_a_span_group(folder):
    doc = EntityTagger(str(folder / "model"), "sc")(spacy.blank("en")(TEXT))
    assert [(each.text, each.label_) for each in doc.spans["sc"]] == FOUND
    assert [(each.text, each.label_) for each in doc.ents] == [FOUND[0], FOUND[3]]


def test_a_function_teaches_nested_entities(tmp_path):
    def teacher(texts):
        return [
            [(*found.span(), "ORG"), (*found.span(1), "LOC")] for found in (re.search(r"bank (\w+)", t) for t in texts)
        ]

    raw = samples.write_raw(tmp_path / "raw.txt", samples.nested(300))
    assert found(lexitag.train(teacher=teacher, raw=raw, settings=QUICK)) == FOUND[1:3]


def test_a_budget_holds_for_all_layers_and_a_kind_that_cannot_nest_says_so(folder, tmp_path, caplog):
    lexitag.train(folder / "train.conll", settings={"search.max_size_mb": 0.2} | QUICK).save(tmp_path / "small")
    assert sum(file.stat().st_size for file in (tmp_path / "small").iterdir()) <= 200_000
    assert found(lexitag.load(tmp_path / "small")) == FOUND
    lexitag.train(folder / "train.conll", kind="identifinder")
    assert "300 span(s) inside others are left out" in caplog.text


def test_a_project_shares_its_lexicon_between_the_layers_and_reports_on_each(cli, spark, built, tmp_path):
    train, dev = (samples.write(tmp_path / f"{n}.conll", samples.nested(80, n)) for n in (1, 2))
    stored = lexitag.train(train, lexicon=built.parent / "work").to_state_dict()
    assert stored.values["inner"]["shared"] == ["lexicon"] and not any(
        "inner.lexicon" in name for name in stored.arrays
    )
    (project := tmp_path / "p.toml").write_text(
        f'workspace = "work"\nlabelled = {{ train = "{train.name}", dev = "{dev.name}" }}\nsearch.generations = 0\n'
    )
    assert cli("run", project).code == 0
    assert "<td>layer 3</td><td>40</td>" in (tmp_path / "work/report.html").read_text()
    (row,) = tag_dataframe(spark.createDataFrame([(TEXT,)], "text string"), tmp_path / "work/model").collect()
    assert [(each.text, each.label) for each in row.entities][:3] == FOUND[:3]
