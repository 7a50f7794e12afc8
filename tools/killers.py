"""What a mutant is tried against: the self-test's cases, and the unit tests of the linker and of its reuse.

Only a child process imports the linker, so that each reads it afresh.
"""

from __future__ import annotations

import ast
import gc
import multiprocessing
import os
import re
import resource
import signal
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest
from coverage import Coverage, CoverageData
from mutants import FOLDERS, Mutant

UNIT_TESTS = ("tests/unit/linker", "tests/unit/engine/test_reuse.py")
# The slowest case or test takes under one.
CPU_SECONDS_EACH = 10
MEMORY_BYTES = 4 * 1024**3
_PLAIN_ROW = re.compile(r"^[^[]*\[\w+/[-\w/]+\]$")

Starting = Callable[[str], None]


class Killers:
    def __init__(self) -> None:
        self._cases = {case.name: case for case in import_module("auditor.mutation.fixtures").load(Path("fixtures"))}
        self._coverage = CoverageData()
        self._kills: Counter[tuple[object, str]] = Counter()
        self._running = multiprocessing.Array("c", 4096, lock=False)
        _parse_once(list(self._cases.values()))

    def survey(self) -> bool:
        """Learn which lines each one runs. False if one fails with no mutant."""
        passed = _passes(self._survey)
        self._coverage.read()
        return passed

    def _survey(self) -> None:
        coverage = Coverage(source=FOLDERS, config_file=False)
        with coverage.collect():
            self._run([*self._cases, *UNIT_TESTS], coverage.switch_context)
        coverage.save()

    def meeting(self, mutant: Mutant) -> list[str]:
        """Those that run the changed statement. Killers on its line come first, then who runs most of its function."""
        contexts, around = self._contexts(mutant.path), mutant.around
        functions = [node for node in around if isinstance(node, ast.FunctionDef)]
        statement = [node for node in around if isinstance(node, ast.stmt)][-1:]

        def runs(nodes: Sequence[Any]) -> Counter[str]:
            lines = (line for node in nodes for line in range(node.lineno, node.end_lineno + 1))
            return Counter(name for line in lines for name in contexts.get(line, ()) if name)

        # Code that runs as a module loads, outside any function's body, can affect every case.
        is_in_body = functions and statement != functions
        names = runs(statement) if is_in_body else {*self._cases, *self._coverage.measured_contexts()} - {""}
        near = runs(functions[:1]) if functions else Counter(name for each in contexts.values() for name in each)
        return sorted(names, key=lambda name: (-self._kills[(mutant.path, mutant.line), name], -near[name], name))

    @cache  # noqa: B019
    def _contexts(self, path: Path) -> dict[int, list[str]]:
        return self._coverage.contexts_by_lineno(str(path.resolve()))

    def kill(self, mutant: Mutant, names: Sequence[str]) -> bool:
        """Whether one of these fails on the code as it now stands."""
        if not names or _passes(self._attack, names):
            return False
        self._kills[(mutant.path, mutant.line), self._running.value.decode()] += 1
        return True

    def _attack(self, names: Sequence[str]) -> None:
        """A mutant that loops or grows without end meets a limit, and so is killed."""

        def starting(name: str) -> None:
            self._running.value = name.encode()[:4000]
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS_EACH)

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        starting("")
        self._run(names, starting)

    def _run(self, names: Sequence[str], starting: Starting) -> None:
        # The process is short-lived, and a collection would copy every page that it shares with its parent.
        gc.disable()
        gc.collect = lambda generation=2: 0
        tests = [name for name in names if name not in self._cases]
        cases = [self._cases[name] for name in names if name in self._cases]
        # Starting pytest costs as much as twenty cases.
        early = 0 if names[0] in tests else 20
        _run_cases(cases[:early], starting)
        if tests:
            _run_tests(tests, starting)
        _run_cases(cases[early:], starting)


def _parse_once(cases: Sequence[Any]) -> None:
    """Every child shares these facts. They are packed and unpacked, as are those that a warm run works on."""
    from auditor import languages
    from auditor.engine.packing import pack, unpack

    known: dict[tuple[bytes, str], object] = {}

    def remembering(extract: Callable[[bytes, str], object]) -> Callable[[bytes, str], object]:
        return lambda data, dialect: known.get((data, dialect)) or extract(data, dialect)

    for name in ("yaml", "markdown_it", "tomllib", "auditor.documents", "auditor.engine.config"):
        import_module(name)
    for module in (import_module(f"auditor.languages.{name}") for name in languages.SUFFIXES):
        module.LANGUAGE = module.LANGUAGE._replace(extract=remembering(module.LANGUAGE.extract))
    getattr(languages.load, "cache_clear", tuple)()
    for path, data in {file for case in cases for file in case.files.items()}:
        if name := languages.language_of(path):
            key = data, Path(path).name if "/__init__." in path else Path(path).suffix
            known[key] = unpack(pack(languages.load(name).extract(*key)))


def _run_cases(cases: Sequence[Any], starting: Starting) -> None:
    from auditor.history.selftest import audit_pair
    from auditor.mutation.selftest import Runner

    runner = Runner(Path("fixtures").resolve(), audit_pair)
    for case in cases:
        starting(case.name)
        if runner.run(case).faults:
            sys.exit(f"{case.name} has a fault; run `audit selftest`")


def _run_tests(names: Sequence[str], starting: Starting) -> None:
    """A row whose id is not a plain name cannot be given back to pytest, and counts as one with the others."""

    class Plugin:
        def pytest_runtest_setup(self, item: pytest.Item) -> None:
            starting(item.nodeid if _PLAIN_ROW.search(item.nodeid) else item.nodeid.partition("[")[0])

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if pytest.main(["-xqq", "--assert=plain", "--tb=line", "--disable-warnings", *names], [Plugin()]):
        sys.exit("a unit test fails; run `make test`")


def _passes(work: Callable[..., None], *arguments: object) -> bool:
    child = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    child.start()
    child.join()
    return child.exitcode == 0
