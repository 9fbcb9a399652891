import shutil

import pytest


@pytest.fixture
def project(built, tmp_path):
    """The built project, put back as it was afterwards. Delta remembers tables by path, so its cache is cleared."""
    from pyspark.sql import SparkSession

    copy = shutil.copytree(built.parent, tmp_path / "copy", symlinks=True)
    yield built
    shutil.rmtree(built.parent)
    shutil.copytree(copy, built.parent, symlinks=True)
    SparkSession.active()._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
