"""Mutation-test the checks and the linker with cosmic-ray.

It works on a copy of the checkout, and tries the mutants in an order that the seed shuffles, so a run
that is cut short is a fair sample. Each mutant meets only the cases and tests that run the statement it changes.
"""

from __future__ import annotations

import argparse
import compileall
import math
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from py_compile import PycInvalidationMode

from cosmic_ray.mutating import use_mutation
from killers import Killers
from mutants import Mutant, every_mutant

CHECKOUT = Path(__file__).parents[1]
GOAL = 0.9


def rate(killed: int, tried: int) -> str:
    """With Wilson's 95% interval."""
    z = 1.96
    centre, spread = killed + z * z / 2, z * math.sqrt(killed * (tried - killed) / tried + z * z / 4)
    low, high = ((centre + sign * spread) / (tried + z * z) for sign in (-1, 1))
    return f"killed {killed} of {tried}, {killed / tried:.1%} ({low:.1%} to {high:.1%})"


def chosen(args: argparse.Namespace) -> list[Mutant]:
    mutants = [each for each in every_mutant() if any(word in f"{each.path}:{each.line}:" for word in args.k or [""])]
    if args.again is not None:
        keys = {line.strip() for line in args.again}
        mutants = [each for each in mutants if each.key in keys]
    random.Random(args.seed).shuffle(mutants)
    return mutants


def measure(args: argparse.Namespace) -> int:
    deadline = time.monotonic() + 60 * args.minutes
    killers = Killers()
    if not killers.survey():
        return 2
    mutants = chosen(args)
    tried: Counter[str] = Counter()
    killed: Counter[str] = Counter()
    for mutant in mutants[: args.count]:
        if time.monotonic() > deadline:
            break
        names, parts, key = killers.meeting(mutant), (mutant.path.parts[1], "all"), mutant.key
        tried.update(parts)
        with use_mutation(mutant.path, mutant.operator, mutant.occurrence) as (_, text):
            if killers.kill(mutant, names):
                killed.update(parts)
            else:
                line = text.split("\n")[mutant.line - 1].strip()
                print(f"survived {len(names)}: {mutant.path}:{mutant.line}: {line}\n    {key}", flush=True)
    print(f"seed {args.seed}: tried {tried['all']} of {len(mutants)} mutants")
    for part in sorted(tried):
        print(f"{part}: {rate(killed[part], tried[part])}")
    return int(not tried or killed["all"] < GOAL * tried["all"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--count", type=int, help="try only so many mutants")
    add("--minutes", type=float, default=math.inf, help="start no mutant after this long")
    add("-k", action="append", metavar="WORD", help="try only mutants with WORD in their `path:line:`; may be repeated")
    add("--again", type=argparse.FileType(encoding="utf-8"), metavar="LOG", help="try only this output's survivors")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as copy:
        litter = shutil.ignore_patterns("__pycache__", "target")
        for folder in ("auditor", "rules", "fixtures", "tests"):
            shutil.copytree(CHECKOUT / folder, Path(copy, folder), ignore=litter)
        shutil.copy(CHECKOUT / "pyproject.toml", copy)
        os.chdir(copy)
        sys.path.insert(0, copy)
        # Checked by its time and size alone, a compiled file could hide a mutant.
        for folder in ("auditor", "tests/unit"):
            compileall.compile_dir(folder, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
        sys.dont_write_bytecode = True
        return measure(args)


if __name__ == "__main__":
    sys.exit(main())
