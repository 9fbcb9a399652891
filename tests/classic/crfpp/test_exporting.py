from lexitag.classic.crfpp.exporting import export
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.showing import UNDEFINED
from lexitag.tagger.features.templates import Template


def test_columns_are_numbered_as_first_used_and_hold_no_spaces(tmp_path):
    data = Dataset([Sentence(["New York", "is"], ["B-X", "O"], [["p", "q"], ["r", "s"]])] * 2, Scheme.BIOES)
    pool = Pool.of(data).only(map(Template.parse, ["%x[-1,2]/%x[0,0]", "%x[1,1]/%x[0,2]"]))
    folder = tmp_path / "new" / "folder"
    for _ in range(2):
        export(pool, {"train": data, "dev": data.subset([])}, folder)
    lines = [line for line in (folder / "template").read_text().splitlines() if not line.startswith("#")]
    assert lines == ["U000:%x[-1,1]/%x[0,0]", "U001:%x[1,2]/%x[0,1]", "Ubias", "B"]
    assert (folder / "train.conll").read_text() == "New_York\tr\tp\tS-X\nis\ts\tq\tO\n\n" * 2
    assert not (folder / "dev.conll").exists()


def test_a_bag_takes_a_column_for_each_of_its_places_and_its_templates_share_a_name(tmp_path):
    data = Dataset([Sentence(["Berlin"], ["B-X"])] * 2, Scheme.IOB2)
    export(Pool.of(data).only([Template.parse("%x[0,ngrams]")]), {"train": data}, tmp_path)
    lines = (tmp_path / "template").read_text().splitlines()
    assert lines[1:-2] == [f"U000:%x[0,{column}]" for column in range(1, 11)]
    assert (tmp_path / "train.conll").read_text().split()[:12] == ["Berlin", "erli", "rlin", *[UNDEFINED] * 8, "B-X"]
