"""Servers and jobs as processes of their own, on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

ROOT, SPARK = Path(__file__).parents[2], Path(pyspark.__file__).parent
DIST, SERVICE_JARS = ROOT / "dist", ROOT / "work/services"
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
QUICK_SPARK = {
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.codegen.wholeStage": "false",
    "spark.driver.extraJavaOptions": QUICK_JVM,
    "spark.executor.extraJavaOptions": QUICK_JVM,
}
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("PYSPARK", "PYTHONPATH", "AWS_"))
} | {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
WITH_SPARK = ENVIRONMENT | {"SPARK_HOME": str(SPARK), "SPARK_SCALA_VERSION": "2.13"}


def site_defaults(folder, settings):
    """The variable that gives Spark these settings as a site's spark-defaults.conf."""
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site/spark-defaults.conf").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    return {"SPARK_CONF_DIR": str(folder / "site")}


def as_options(settings):
    return [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]


def completed(*command, env=ENVIRONMENT, code=0, **options):
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True, **options)
    told = [line for line in (done.stdout + done.stderr).splitlines() if " INFO " not in line]
    assert done.returncode == code, "\n".join(told[-80:])
    return done


@contextmanager
def started(command, env=WITH_SPARK, **options):
    with subprocess.Popen(list(map(str, command)), start_new_session=True, env=env, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.Error):  # YARN's containers have process groups of their own
                for child in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serving(command, log, is_ready, **options):
    with log.open("w") as file, started(command, stdout=file, stderr=file, **options) as server:
        deadline = time.monotonic() + 300
        while not is_ready():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-5000:]
            time.sleep(0.2)
        process = psutil.Process(server.pid)
        listening = _listening([process]) or _listening(process.children(recursive=True))
        assert {each.laddr.ip.removeprefix("::ffff:") for each in listening} == {"127.0.0.1"}
        yield server


def _listening(processes):
    return [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def answers(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
