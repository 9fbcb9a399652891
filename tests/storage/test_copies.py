from lexitag.storage.copies import lasting_name, local_copy


def test_a_copy_has_the_files_content_and_is_named_without_its_temporary_folder(spark, tmp_path):
    (file := tmp_path / "train.conll").write_text("Ada B-PER\n")
    copy = local_copy(file.as_uri(), {})
    assert copy != file and copy.read_text() == "Ada B-PER\n"
    assert (lasting_name(copy), lasting_name(file)) == ("train.conll", str(file))
