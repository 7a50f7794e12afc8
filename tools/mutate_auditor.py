"""Mutation-test the checks and the linker with cosmic-ray. A mutant is killed if `audit selftest` fails.

It works on a copy of the checkout, and tries the mutants in an order that the seed shuffles, so a run
that is cut short is a fair sample.
"""

from __future__ import annotations

import argparse
import ast
import math
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cosmic_ray.mutating import mutate_and_test
from cosmic_ray.work_db import use_db
from cosmic_ray.work_item import MutationSpec, TestOutcome, WorkerOutcome

CHECKOUT = Path(__file__).parents[1]
SELFTEST = [sys.executable, "-m", "auditor", "selftest", "--fail-fast"]
CONFIG = """\
[cosmic-ray]
module-path = ["auditor/checks", "auditor/linker"]
timeout = 0.0
test-command = ""
[cosmic-ray.distributor]
name = "local"
"""
GOAL = 0.9


@cache
def never_run(path: Path) -> list[ast.expr]:
    """A file's annotations. They are not evaluated, so no test could tell a mutant of one."""
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return [found for node in nodes for name in ("annotation", "returns") if (found := getattr(node, name, None))]


def mutations() -> Iterator[MutationSpec]:
    Path("cosmic-ray.toml").write_text(CONFIG)
    subprocess.run([sys.executable, "-m", "cosmic_ray.cli", "init", "cosmic-ray.toml", "session.sqlite"], check=True)
    with use_db("session.sqlite") as session:
        for mutation in (item.mutations[0] for item in session.work_items):
            spans = (
                ((a.lineno, a.col_offset), (a.end_lineno, a.end_col_offset)) for a in never_run(mutation.module_path)
            )
            if not any(start <= mutation.start_pos < end for start, end in spans):
                yield mutation


def interval(killed: int, tried: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    z = 1.96
    centre, spread = killed + z * z / 2, z * math.sqrt(killed * (tried - killed) / tried + z * z / 4)
    return (centre - spread) / (tried + z * z), (centre + spread) / (tried + z * z)


def measure(seed: int, minutes: float) -> int:
    started = time.monotonic()
    if subprocess.run(SELFTEST, stdout=subprocess.DEVNULL).returncode:
        sys.exit("the self-test fails without any mutant; run `audit selftest`")
    timeout = 3 * (time.monotonic() - started)
    every = sorted(mutations(), key=lambda each: (each.module_path, each.operator_name, each.occurrence))
    random.Random(seed).shuffle(every)
    tried: Counter[str] = Counter()
    killed: Counter[str] = Counter()
    for mutation in every:
        if time.monotonic() - started > minutes * 60:
            break
        result = mutate_and_test([mutation], shlex.join(SELFTEST), timeout)
        if result.worker_outcome == WorkerOutcome.NORMAL and result.test_outcome != TestOutcome.INCOMPETENT:
            tried.update((mutation.module_path.parts[1], "all"))
            if result.test_outcome == TestOutcome.KILLED:
                killed.update((mutation.module_path.parts[1], "all"))
            else:
                changed = (
                    line for line in result.diff.splitlines() if line[:1] in "+-" and line[:3] not in ("+++", "---")
                )
                print(f"survived {mutation.module_path}:{mutation.start_pos[0]}", *changed, sep="\n", flush=True)
    print(f"seed {seed}: tried {tried['all']} of {len(every)} mutants")
    for part in sorted(tried):
        low, high = interval(killed[part], tried[part])
        print(
            f"{part}: killed {killed[part]} of {tried[part]}, {killed[part] / tried[part]:.0%} ({low:.0%} to {high:.0%})"
        )
    return int(not tried or killed["all"] < GOAL * tried["all"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no mutant after this long")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as copy:
        for folder in ("auditor", "rules", "fixtures"):
            shutil.copytree(
                CHECKOUT / folder, Path(copy, folder), ignore=shutil.ignore_patterns("__pycache__", "target")
            )
        os.chdir(copy)
        os.environ["PYTHONPATH"] = copy
        # Compiled files would hide a mutant that has the size and the time of the file it replaces.
        skipped = r"auditor.(checks|linker)"
        subprocess.run([sys.executable, "-m", "compileall", "-q", "-x", skipped, "auditor"], check=True)
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        return measure(args.seed, args.minutes)


if __name__ == "__main__":
    sys.exit(main())
