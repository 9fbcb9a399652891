import os
import signal
import subprocess
import sys

import psutil
import pytest

from lexitag.errors import LexitagError
from lexitag.workers import mapped

WAITING = """
import os, time
from lexitag.workers import mapped

def stream():
    yield from enumerate(range(9))
    print("waiting", flush=True)
    time.sleep(60)

list(mapped(abs, stream(), 2))
"""


def doubled_by(number):
    if number == 99:
        os.kill(os.getpid(), signal.SIGKILL)
    return 2 * number, os.getpid()


def test_results_keep_their_order_and_all_but_the_first_come_from_workers():
    keys, results = zip(*mapped(doubled_by, ((str(n), n) for n in range(20)), 2), strict=True)
    assert [(int(key), doubled) for key, (doubled, _) in zip(keys, results, strict=True)] == [
        (n, 2 * n) for n in range(20)
    ]
    assert [process == os.getpid() for _, process in results] == [True] + [False] * 19


def test_a_worker_that_is_killed_gives_a_message():
    with pytest.raises(LexitagError, match="fewer --cores"):
        list(mapped(doubled_by, enumerate([1, 2, 99]), 2))


def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", WAITING], stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "waiting\n"
        workers = psutil.Process(parent.pid).children()
        parent.kill()
        assert len(workers) >= 2 and parent.stdout.read() == ""  # the pipe closes only when they have all ended
