import json

import pytest

from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.reading import ReadOptions


@pytest.fixture
def load(tmp_path):
    """Save text, bytes or JSON values under a name, and read it."""

    def dataset(name, content, **options):
        content = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_labelled(tmp_path / name, ReadOptions(**options))

    return dataset
