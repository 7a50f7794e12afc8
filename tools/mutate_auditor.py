"""Mutation-test the checks and the linker with cosmic-ray. A mutant is killed if a self-test case fails.

It works on a copy of the checkout, and tries the mutants in an order that the seed shuffles, so a run
that is cut short is a fair sample. Each mutant meets only the cases that run the statement it changes.
"""

from __future__ import annotations

import argparse
import ast
import compileall
import math
import multiprocessing
import os
import random
import resource
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any, NamedTuple

from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast_from_path
from cosmic_ray.mutating import use_mutation
from coverage import Coverage, CoverageData

CHECKOUT = Path(__file__).parents[1]
FOLDERS = ("auditor/checks", "auditor/linker")
GOAL = 0.9
MEMORY_BYTES = 4 * 1024**3


class Mutation(NamedTuple):
    path: Path
    operator: Any
    occurrence: int
    line: int


@cache
def syntax_of(path: Path) -> list[ast.AST]:
    """Every node, with parents before their children."""
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def mutations() -> Iterator[Mutation]:
    """All that cosmic-ray makes unasked, except in annotations: those are never evaluated."""
    kinds = (plugins.get_operator(name) for name in sorted(plugins.operator_names()))
    operators = [kind() for kind in kinds if not kind.arguments()]
    for path in sorted(path for folder in FOLDERS for path in Path(folder).rglob("*.py")):
        notes = (getattr(node, name, None) for node in syntax_of(path) for name in ("annotation", "returns"))
        spans = [((note.lineno, note.col_offset), (note.end_lineno, note.end_col_offset)) for note in notes if note]
        nodes = list(ast_nodes(get_ast_from_path(path)))
        for operator in operators:
            places = (start for node in nodes for start, _ in operator.mutation_positions(node))
            for occurrence, place in enumerate(places):
                if not any(start <= place < end for start, end in spans):
                    yield Mutation(path, operator, occurrence, place[0])


def cases_for(mutation: Mutation, cases: Sequence[Any], coverage: CoverageData) -> Sequence[Any]:
    """Code that runs as a module loads, outside any function's body, can affect every case."""
    nodes = (node for node in syntax_of(mutation.path) if isinstance(node, ast.stmt))
    *outer, statement = [None, *(node for node in nodes if node.lineno <= mutation.line <= node.end_lineno)]
    if not any(isinstance(node, ast.FunctionDef) for node in outer):
        return cases
    contexts = coverage.contexts_by_lineno(str(mutation.path.resolve()))
    names = {name for line in range(statement.lineno, statement.end_lineno + 1) for name in contexts.get(line, ())}
    return [case for case in cases if case.name in names]


def run_cases(cases: Sequence[Any], starting: Callable[[str], None] = lambda name: None) -> None:
    """Only a child process imports the linker, so that each reads it afresh."""
    from auditor.history.selftest import audit_pair
    from auditor.mutation.selftest import Runner

    runner = Runner(Path("fixtures").resolve(), audit_pair)
    for case in cases:
        starting(case.name)
        if runner.run(case).faults:
            sys.exit(f"{case.name} has a fault; run `audit selftest`")


def survey(cases: Sequence[Any]) -> None:
    coverage = Coverage(source=FOLDERS, config_file=False)
    with coverage.collect():
        run_cases(cases, coverage.switch_context)
    coverage.save()


def attack(cases: Sequence[Any], seconds: int) -> None:
    """A mutant that loops or grows without end meets a limit, and so is killed."""
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    run_cases(cases)


def passes(work: Callable[..., None], *arguments: object) -> bool:
    child = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    child.start()
    child.join()
    return child.exitcode == 0


def rate(killed: int, tried: int) -> str:
    """With Wilson's 95% interval."""
    z = 1.96
    centre, spread = killed + z * z / 2, z * math.sqrt(killed * (tried - killed) / tried + z * z / 4)
    low, high = ((centre + sign * spread) / (tried + z * z) for sign in (-1, 1))
    return f"killed {killed} of {tried}, {killed / tried:.0%} ({low:.0%} to {high:.0%})"


def measure(seed: int, deadline: float) -> int:
    cases = import_module("auditor.mutation.fixtures").load(Path("fixtures"))
    # Loaded once here, the parsers are shared by every child.
    for name in ("yaml", "markdown_it", *(f"auditor.languages.{case.language}.extract" for case in cases)):
        import_module(name)
    # Mixed languages and rules bring a failing case sooner.
    random.Random(seed).shuffle(cases)
    if not passes(survey, cases):
        return 2
    seconds = math.ceil(2 * os.times().children_user)
    coverage = CoverageData()
    coverage.read()
    every = list(mutations())
    random.Random(seed).shuffle(every)
    tried: Counter[str] = Counter()
    killed: Counter[str] = Counter()
    for mutation in every:
        if time.monotonic() > deadline:
            break
        chosen, parts = cases_for(mutation, cases, coverage), (mutation.path.parts[1], "all")
        tried.update(parts)
        with use_mutation(mutation.path, mutation.operator, mutation.occurrence) as (_, text):
            if chosen and not passes(attack, chosen, seconds):
                killed.update(parts)
            else:
                line = text.split("\n")[mutation.line - 1].strip()
                print(f"survived {len(chosen)} cases: {mutation.path}:{mutation.line}: {line}", flush=True)
    print(f"seed {seed}: tried {tried['all']} of {len(every)} mutants")
    for part in sorted(tried):
        print(f"{part}: {rate(killed[part], tried[part])}")
    return int(not tried or killed["all"] < GOAL * tried["all"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no mutant after this long")
    args = parser.parse_args()
    deadline = time.monotonic() + 60 * args.minutes
    with tempfile.TemporaryDirectory() as copy:
        litter = shutil.ignore_patterns("__pycache__", "target")
        for folder in ("auditor", "rules", "fixtures"):
            shutil.copytree(CHECKOUT / folder, Path(copy, folder), ignore=litter)
        os.chdir(copy)
        sys.path.insert(0, copy)
        # Checked by its time and size alone, a compiled file could hide a mutant.
        compileall.compile_dir("auditor", quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
        sys.dont_write_bytecode = True
        return measure(args.seed, deadline)


if __name__ == "__main__":
    sys.exit(main())
