from contextlib import nullcontext

import pytest

from lexitag.errors import LexitagError
from lexitag.pipeline.workspace.delta_releases import check_pair, jars_for
from lexitag.pipeline.workspace.jvm import check_versions


@pytest.mark.parametrize(
    ("spark", "scala", "name"),
    [
        ("3.5.10", "2.12.18", "delta-spark_2.12-3.3.3.jar"),
        ("3.5.5-amzn-0", "2.13.8", "delta-spark_2.13-3.3.3.jar"),
        ("4.1.0", "2.13.17", "delta-spark_4.1_2.13-4.4.1.jar"),
    ],
)
def test_delta_is_chosen_by_the_running_spark(spark, scala, name):
    assert jars_for(spark, scala)[0].name == name


@pytest.mark.parametrize("spark", ["3.5.1", "4.0.0", "4.3.0"])
def test_a_spark_that_we_have_no_delta_for_is_told_so(spark):
    with pytest.raises(LexitagError, match=f"Spark {spark} with no Delta"):
        jars_for(spark, "2.13.1")


@pytest.mark.parametrize(
    ("spark", "scala", "jar", "fits"),
    [
        ("3.5.1", "2.12.18", "delta-spark_2.12-3.1.0.jar", True),
        ("3.5.4-amzn-0", "2.12.18", "delta-spark_2.12-3.3.0-amzn-0.jar", True),
        ("4.0.1", "2.13.16", "io.delta_delta-spark_2.13-4.0.1.jar", True),
        ("4.3.0", "2.13.18", "a-vendors-own.jar", True),
        ("3.5.1", "2.12.18", "delta-core_2.12-2.4.0.jar", False),
        ("3.5.1", "2.12.18", "delta-spark_2.13-3.1.0.jar", False),
        ("4.1.0", "2.13.17", "delta-spark_2.13-4.0.1.jar", False),
        ("4.2.0", "2.13.18", "delta-spark_4.1_2.13-4.4.1.jar", False),
    ],
)
def test_a_clusters_own_delta_must_be_for_its_spark(spark, scala, jar, fits):
    with nullcontext() if fits else pytest.raises(LexitagError, match="was not built for"):
        check_pair(spark, scala, f"jar:file:/opt/spark/jars/{jar}!/io/delta/sql/DeltaSparkSessionExtension.class")


@pytest.mark.parametrize(("spark", "message"), [("3.4.4", "3.5 or later"), ("3.5.6", "found pyspark 4.2.0")])
def test_an_old_spark_and_a_second_pyspark_are_refused(spark, message):
    with pytest.raises(LexitagError, match=message):
        check_versions(spark, "4.2.0")
