import threading
from collections import Counter

from lexitag.storage.locations import files_at


def test_a_reader_always_finds_a_target_where_replacing_a_file_takes_two_steps(spark, tmp_path):
    spark._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.pointers.link./data", tmp_path.as_uri())
    link, done, seen = "viewfs://pointers/data/model", threading.Event(), Counter()
    files, targets = files_at(link), [f"models/{number % 3:04}" for number in range(30)]
    files.link(link, targets[0])

    def poll():
        while not done.is_set():
            try:
                seen[files.link_target(link)] += 1
            except OSError as error:
                seen[str(error)] += 1

    (reader := threading.Thread(target=poll)).start()
    try:
        for target in targets:
            files.link(link, target)
    finally:
        done.set()
        reader.join()
    assert seen.keys() == set(targets)


def test_the_link_of_a_workspace_without_pointers_is_followed(spark, tmp_path):
    spark._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.older.link./data", tmp_path.as_uri())
    (tmp_path / "model").write_text("models/0007")
    files = files_at("viewfs://older/data")
    assert [files.link_target(f"viewfs://older/data/{name}") for name in ("model", "none")] == ["models/0007", None]
