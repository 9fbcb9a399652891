"""Mutation testing: the share of small random changes to the source that make a test fail.

Run it from the project's root: python -m scripts.mutate [--count N] [--seed N] [PATH ...]

A mutant exists only in the memory of a forked process, which runs the tests that reach its line until one fails. A
crash or an endless loop counts as caught, and a line that no test reaches as a survivor. Tests that need Spark or the
public corpora are left out, and so is the tutorial, whose commands run in other processes.
"""

import argparse
import gc
import importlib
import os
import pickle
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, NamedTuple

import coverage
import pytest

from scripts.mutants import SOURCE, Mutant, Name, definitions, dependents, mutants_of

PACKAGES = ("data/text", "lexicon", "tagger", "classic", "evaluation", "training", "building", "teacher", "search")
_REFERENCE_TEST = "match_the_declarations"
"""It reads the settings' defaults without running any of their lines."""
_MEMORY_BYTES = 12 * 2**30


class Test(NamedTuple):
    name: str
    seconds: float
    lines: dict[Path, set[int]]

    @property
    def file(self) -> str:
        return self.name.partition("::")[0]


class Recorder:
    """A pytest plugin that notes the CPU time and the lines of each test."""

    def __init__(self) -> None:
        self.coverage = coverage.Coverage(data_file=None, include=[f"{SOURCE}/*"], config_file=False)
        self.seconds: dict[str, float] = {}
        self.failed: set[str] = set()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [each for each in items if "corpora" not in each.fixturenames]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self.coverage.switch_context(item.nodeid)
        started = time.process_time()
        result = yield
        self.seconds[item.nodeid] = time.process_time() - started
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed.add(report.nodeid)

    def run(self) -> tuple[list[Test], set[str], list[str]]:
        """The tests that pass, the names of those that fail, and the libraries that they import."""
        self.coverage.start()
        status = run_pytest(["-m", "not spark", "--ignore=tests/test_tutorial.py"], self)
        self.coverage.stop()
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            raise RuntimeError("pytest could not run the tests")
        tests = {name: Test(name, seconds, {}) for name, seconds in self.seconds.items() if name not in self.failed}
        data = self.coverage.get_data()
        for file in data.measured_files():
            for line, names in data.contexts_by_lineno(file).items():
                for name in tests.keys() & names:
                    tests[name].lines.setdefault(Path(file), set()).add(line)
        files = {name: getattr(module, "__file__", None) or "" for name, module in list(sys.modules.items())}
        libraries = [name for name, file in files.items() if "site-packages" in file and "lexitag" not in name]
        return list(tests.values()), self.failed, libraries


class Runner:
    """A pytest plugin that runs the given tests in order. The process is killed if one takes far too long."""

    def __init__(self, tests: list[Test], spare_seconds: float) -> None:
        self.limits = {test.name: 3 * test.seconds + spare_seconds for test in tests}
        self.failed = ""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[name] for name in self.limits if name in by_name]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        signal.setitimer(signal.ITIMER_PROF, self.limits[nodeid])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed = report.nodeid


def run_pytest(arguments: list[str], plugin: object) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        quiet = ["-p", "no:cacheprovider", "-p", "no:faulthandler", "--tb=no", "--assert=plain"]
        return pytest.main([*arguments, *quiet, f"--basetemp={scratch}/tests"], [plugin])


def forked(work: Callable[[], Any]) -> Any:
    """The result of `work` in a silent copy of this process, or None if that dies."""
    with tempfile.TemporaryFile() as file:
        if child := os.fork():
            died = os.waitpid(child, 0)[1]
            file.seek(0)
            return None if died else pickle.load(file)
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            pickle.dump(work(), file)
            file.flush()
            os._exit(0)
        finally:
            os._exit(1)


def preload(libraries: list[str]) -> None:
    """Import the libraries and start numba's compiler once, for all forks."""
    import numba

    for name in libraries:
        with suppress(ImportError):
            importlib.import_module(name)
    numba.njit(lambda number: number + 1)(1)
    gc.freeze()  # or each fork's collections would walk, and so copy, all of it


def tests_for(mutant: Mutant, tests: list[Test]) -> list[Test]:
    """Its module's tests and those that reach it: first those of its module and package, and among those the quickest.

    Coverage sees neither constants nor compiled code. For those, a test must reach a function that uses them.
    """
    places = [(mutant.path, mutant.lines)]
    names = dependents(mutant.owner)
    if not mutant.in_function or any(definitions()[name].compiled for name in names):
        places += [(name[0], each.lines) for name, each in definitions().items() if name in names or each.uses & names]
    folder = f"tests/{mutant.path.parent.relative_to(SOURCE)}/"
    own = f"{folder}test_{mutant.path.name}"
    chosen = [
        test
        for test in tests
        if own in test.name
        or any(not test.lines.get(path, set()).isdisjoint(lines) for path, lines in places)
        or (not mutant.in_function and _REFERENCE_TEST in test.name)
    ]
    return sorted(chosen, key=lambda test: (own not in test.name, folder not in test.name, test.seconds))


def install(mutant: Mutant, stale: Collection[Name]) -> None:
    """Make imports give the mutant. Kernels that it changes are compiled afresh, and none is stored."""
    from numba.core.caching import Cache

    get_code, load = SourceFileLoader.get_code, Cache.load_overload

    def mutated_code(loader: SourceFileLoader, name: str) -> Any:
        return (
            compile(mutant.tree(), loader.path, "exec") if Path(loader.path) == mutant.path else get_code(loader, name)
        )

    def load_unchanged(cache: Any, *arguments: Any) -> Any:
        code = cache._py_func.__code__
        return None if (Path(code.co_filename), code.co_name) in stale else load(cache, *arguments)

    SourceFileLoader.get_code, Cache.load_overload, Cache.save_overload = mutated_code, load_unchanged, lambda *_: None


def outcome_of(mutant: Mutant, tests: list[Test]) -> tuple[str, str]:
    """What became of the mutant, and the name of the test that failed, if one did."""
    chosen, stale = tests_for(mutant, tests), dependents(mutant.owner)
    if not chosen:
        return "not reached", ""
    spare_seconds = 60 if any(definitions()[name].compiled for name in stale) else 10

    def run() -> tuple[str, str]:
        install(mutant, stale)
        count = sum(test.file == chosen[0].file for test in chosen)
        for some in filter(None, (chosen[:count], chosen[count:])):  # most fail early, and collecting all is slow
            signal.setitimer(signal.ITIMER_PROF, spare_seconds)
            runner = Runner(some, spare_seconds)
            status = run_pytest(["-x", *dict.fromkeys(test.file for test in some)], runner)
            if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
                return ("failed a test", runner.failed) if runner.failed else ("broke an import", "")
        return "survived", ""

    return forked(run) or ("crashed or hung", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", default=PACKAGES, help="packages or modules, relative to lib/lexitag")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--least", type=float, default=85, help="exit 1 if a lower percentage is caught")
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # threads do not survive a fork
    sys.path.insert(0, str(SOURCE.parent))

    files = [
        file for file in sorted(SOURCE.rglob("*.py")) if any(file.is_relative_to(SOURCE / p) for p in options.paths)
    ]
    possible = [mutant for file in files for mutant in mutants_of(file)]
    sample = random.Random(options.seed).sample(possible, min(options.count, len(possible)))
    if not sample or not (recorded := forked(Recorder().run)):
        sys.exit("Nothing to mutate, or pytest cannot run the tests.")
    tests, failed, libraries = recorded
    print(f"{len(sample)} of {len(possible)} mutants, seed {options.seed}, {len(tests)} tests", flush=True)
    for name in sorted(failed):
        print(f"left out, since it fails already: {name}", flush=True)
    preload(libraries)

    outcomes: Counter[str] = Counter()
    for mutant in sample:
        outcome, test = outcome_of(mutant, tests)
        outcomes[outcome] += 1
        print(f"{outcome:16} {mutant}  {test}".rstrip(), flush=True)
    caught = len(sample) - outcomes["survived"] - outcomes["not reached"]
    print(f"caught {caught} of {len(sample)} ({caught / len(sample):.1%}): {dict(outcomes)}")
    sys.exit(100 * caught < options.least * len(sample))


if __name__ == "__main__":
    main()
