import base64
import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import pytest

from lexitag.errors import LexitagError
from lexitag.spark_runtime.jars import check_own_delta, delta_package, local_jars
from lexitag.spark_runtime.jvm import check_versions


@pytest.mark.parametrize(
    ("spark", "scala", "name"),
    [
        ("3.5.10", "2.12.18", "io.delta:delta-spark_2.12:3.3.3"),
        ("3.5.5-amzn-0", "2.13.8", "io.delta:delta-spark_2.13:3.3.3"),
        ("4.1.0", "2.13.17", "io.delta:delta-spark_4.1_2.13:4.4.1"),
    ],
)
def test_delta_is_chosen_by_the_running_spark(spark, scala, name):
    assert delta_package(spark, scala) == name


@pytest.mark.parametrize("spark", ["3.5.1", "4.0.0", "4.3.0"])
def test_a_spark_that_we_have_no_delta_for_is_told_so(spark):
    with pytest.raises(LexitagError, match=f"Spark {spark} with no Delta"):
        delta_package(spark, "2.13.1")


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
        check_own_delta(spark, scala, f"jar:file:/opt/spark/jars/{jar}!/io/delta/sql/DeltaSparkSessionExtension.class")


@pytest.mark.parametrize(("spark", "message"), [("3.4.4", "3.5 or later"), ("3.5.6", "found pyspark 4.2.0")])
def test_an_old_spark_and_a_second_pyspark_are_refused(spark, message):
    with pytest.raises(LexitagError, match=message):
        check_versions(spark, "4.2.0")


@pytest.mark.spark
def test_jars_come_from_the_mirror_that_spark_is_given_and_then_from_the_cache(tmp_path, monkeypatch):
    needs = "<dependency><groupId>io.delta</groupId><artifactId>delta-storage</artifactId><version>3.3.3</version>"
    for artifact, dependencies in {"delta-spark_2.12": f"{needs}</dependency>", "delta-storage": ""}.items():
        (folder := tmp_path / f"mirror/io/delta/{artifact}/3.3.3").mkdir(parents=True)
        (folder / f"{artifact}-3.3.3.pom").write_text(
            f"<project><modelVersion>4.0.0</modelVersion><groupId>io.delta</groupId><artifactId>{artifact}</artifactId>"
            f"<version>3.3.3</version><dependencies>{dependencies}</dependencies></project>"
        )
        ZipFile(folder / f"{artifact}-3.3.3.jar", "w").close()
    (settings := tmp_path / "ivy.xml").write_text(
        '<ivysettings><settings defaultResolver="mirror"/><resolvers>'
        f'<ibiblio name="mirror" m2compatible="true" root="{tmp_path.as_uri()}/mirror"/></resolvers></ivysettings>'
    )
    monkeypatch.setenv("LEXITAG_JARS", str(tmp_path / "jars"))
    package, mirror = delta_package("3.5.3", "2.12"), {"spark.jars.ivySettings": str(settings)}
    jars = local_jars(package, mirror)
    assert jars == sorted((tmp_path / "jars").iterdir())
    assert [jar.name for jar in jars] == ["delta-spark_2.12-3.3.3.jar", "delta-storage-3.3.3.jar"]
    settings.unlink()
    assert local_jars(package, mirror) == jars


@pytest.mark.spark
def test_jars_are_asked_for_through_the_proxy(tmp_path, monkeypatch):
    """The proxy asks for a password, and then lets nothing through."""
    logins = []

    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            login = self.headers["Proxy-Authorization"]
            logins.append(login and base64.b64decode(login.split()[1]))
            self.send_response(403 if login else 407)
            self.send_header("Proxy-Authenticate", 'Basic realm="test"')
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        for name in ("https_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"http://ada:se%20cret@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("LEXITAG_JARS", str(tmp_path / "jars"))
        monkeypatch.setenv("SPARK_SUBMIT_OPTS", f"-Duser.home={tmp_path}")  # Spark looks in ~/.m2 first
        with pytest.raises(LexitagError, match="could not be fetched") as refusal:
            local_jars(delta_package("3.5.3", "2.12"))
        proxy.shutdown()
    assert logins[-1] == b"ada:se cret"
    assert "cret" not in str(refusal.value)
