"""What a model adds to its tagger. Here each token spells its own label and confidence."""

import subprocess
import sys
from dataclasses import replace

import pytest

import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model
from lexitag.tagger.protocol import Scored
from tests.tagger.crf.small import labelled


class Echo:
    kind, tags = "echo", ("O", "B-Y", "B-X", "I-X")

    def predict(self, sentences):
        return [scored.labels for scored in self.predict_scored(sentences)]

    def predict_scored(self, sentences):
        pairs = [[token.split(":") for token in each.tokens] for each in sentences]
        return [Scored([label for label, _ in row], [float(share) for _, share in row]) for row in pairs]


TOKENS = ["B-X:0.9", "I-X:0.12346", "O:1", "B-Y:0.7"]


@pytest.mark.parametrize(
    ("scheme", "least", "labels"),
    [(Scheme.IOB2, 0, "B-X I-X O B-Y"), (Scheme.BIOES, 0, "B-X E-X O S-Y"), (Scheme.IOB2, 0.5, "O O O B-Y")],
)
def test_labels_are_written_in_the_training_files_scheme_after_corrections(scheme, least, labels):
    model = Model(Echo(), scheme, corrections=Corrections(least))
    assert model.tag(TOKENS) == labels.split()
    assert model.tag_document([[], TOKENS, Sentence(["O:1"])]) == [[], labels.split(), ["O"]]
    assert model.labels == ("X", "Y")


def test_an_entitys_confidence_is_its_least_to_four_places():
    assert Model(Echo(), Scheme.IOB2).spans([Sentence(TOKENS)]) == [[((0, 2, "X"), 0.1235), ((3, 4, "Y"), 0.7)]]


@pytest.mark.parametrize(("tags", "runs"), [("AAAABCDEFG", True), ("AAABCDEFGH", False)])
def test_plain_tags_form_runs_if_three_in_ten_repeat_the_one_before(tags, runs):
    model = Model.trained(Echo(), labelled(" ".join(f"a/{tag}" for tag in tags)), Tokeniser())
    assert len(model.spans([Sentence(["A:1", "A:1"])])[0]) == (1 if runs else 2)
    assert not Model.trained(Echo(), labelled("a/B-X a/O a/O a/O"), Tokeniser()).runs


def test_further_columns_must_be_those_of_training():
    model = replace(Model(Echo(), Scheme.IOB2), column_count=1)
    assert model.tag(["O:1"], [["x"]]) == ["O"]
    assert (
        model.tag_document([["O:1"]], [[["x"]]])
        == model.tag_document([Sentence(["O:1"], columns=[["x"], ["y"]])])
        == [["O"]]
    )
    for columns in ([], [["x", "y"]], [["x"], ["y"]], ["x"]):
        with pytest.raises(LexitagError, match="takes 1 further column"):
            model.tag(["O:1"], columns)
    with pytest.raises(LexitagError, match="plain text lacks"):
        model.entities("text")


def test_tagging_imports_neither_spark_nor_pydantic(model):
    code = f"import lexitag, sys; lexitag.load({str(model)!r}).entities('we met'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "lexitag.tagger.crf.tagger" in modules
    assert not {"pyspark", "pydantic", "sklearn"}.intersection(modules)


def test_whatever_changes_the_output_changes_the_version(model, tmp_path):
    plain = lexitag.load(model)
    changes = [{"min_confidence": 0.5}, {"min_confidence": 0.6}, {"never": ["bo"]}, {"always": {"bo": "PER"}}]
    changes += [{"always": {"bo": ("PER", "P1")}}, {"alternatives": True}]
    versions = [lexitag.load(model, **each).version for each in changes]
    assert len({plain.version, *versions}) == len(changes) + 1
    assert lexitag.load(model, min_confidence=0, never=[]).version == plain.version
    lexitag.load(model, never=["bo"]).save(tmp_path / "saved")
    assert lexitag.load(tmp_path / "saved").version == versions[2]
