import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexitag.errors import LexitagError
from lexitag.integrations.table_tagging import read_documents
from lexitag.storage.files import LocalFiles
from lexitag.tables.sources import sources_at

PARTS = [
    *(("Hudi", f"hudi{part}") for part in ("", "/2024/01", "/2024/01/a.parquet")),
    *(("Iceberg", f"iceberg{part}") for part in ("", "/data", "/data/day=1")),
]


@pytest.fixture
def lake(tmp_path):
    """Tables as Hudi and Iceberg lay them out, and plain Parquet in folders of the same names."""
    marks = "hudi/.hoodie/hoodie.properties", "iceberg/metadata/00001-a.metadata.json", "plain/metadata/notes.json"
    for name in (*marks, "hudi/2024/01/a.parquet", "iceberg/data/day=1/a.parquet", "plain/data/a.parquet"):
        (file := tmp_path / name).parent.mkdir(parents=True)
        file.write_text("{}") if name in marks else pq.write_table(pa.table({"text": ["a row"]}), file)
    return tmp_path


@pytest.mark.parametrize(("kind", "path"), [*PARTS, ("Hudi", "h*/*/*/*.parquet"), ("Hudi", ""), ("Iceberg", "i*")])
def test_no_part_of_a_hudi_or_iceberg_table_is_a_corpus(lake, kind, path):
    with pytest.raises(LexitagError, match=f"{kind} table {lake}/{kind.lower()}, .* as table:NAME"):
        sources_at(str(lake / path), LocalFiles())


def test_plain_parquet_is_read_even_where_the_folders_around_it_are_closed(lake):
    class Confined(LocalFiles):
        def exists(self, location):
            if not location.startswith(str(lake / "plain")):
                raise PermissionError(location)
            return super().exists(location)

    assert [each.location for each in sources_at(f"{lake}/plain/data", Confined())] == [f"{lake}/plain/data/a.parquet"]


def test_no_part_of_a_hudi_or_iceberg_table_is_tagged(spark, lake):
    for kind, path in PARTS:
        with pytest.raises(LexitagError, match=f"{kind} table"):
            read_documents(spark, str(lake / path))
    assert read_documents(spark, str(lake / "plain/data")).first().text == "a row"
