import pytest

from lexitag.errors import LexitagError
from lexitag.pipeline.project import read_project
from lexitag.storage.files import joined


@pytest.mark.parametrize(
    ("folder", "location", "expected"),
    [
        ("hdfs:///projects/hindi", "raw/", "hdfs:///projects/hindi/raw"),
        ("hdfs://", "raw/*.gz", "hdfs:///raw/*.gz"),
        ("s3a://bucket/hindi", "../raw?#", "s3a://bucket/raw?#"),
        ("s3a://bucket", "/data/raw", "/data/raw"),
        ("/data", "s3a://bucket/raw/", "s3a://bucket/raw"),
    ],
)
def test_paths_are_relative_to_the_project_file_wherever_it_is(folder, location, expected):
    assert joined(folder, location) == expected


def test_a_workspace_that_yarn_would_delete_is_refused(tmp_path, monkeypatch):
    (tmp_path / "project.toml").write_text('workspace = "work"\n')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONTAINER_ID", "container_1")
    with pytest.raises(LexitagError, match="such as hdfs:///work"):
        read_project("project.toml")
    assert read_project("project.toml", ["workspace=hdfs:///work"]).workspace == "hdfs:///work"
