import psutil
import pytest

from lexitag.spark_runtime.memory import available_memory


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/", {"memory.max": "2000\n"}, 2000),
        ("0::/jobs/7", {"jobs/memory.max": "3000\n", "jobs/7/memory.max": "max\n", "other/memory.max": "1"}, 3000),
        ("5:cpu:/\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "4000\n"}, 4000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712\n"}, None),
        (None, {}, None),
    ],
)
def test_a_containers_limit_counts(tmp_path, membership, files, limit):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    for name, content in (files | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert available_memory(tmp_path) == (limit or psutil.virtual_memory().total)
