"""Measures `audit` beside its peers and prints the tables of docs/performance.md. `make bench` runs it."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import corpora
import psutil
from timing import Figure, Job, once, side_by_side
from typist import edit_to_diagnostics

_PEERS = Path(sys.executable).parent
_NODE_PEERS = ("dependency-cruiser@17.4.3", "typescript@5.9.3")
# A test file of the median size among those of Django that hold tests.
_EDITED = "tests/dates/tests.py"
_PLANTED = "from django.db.models.sql.where import WhereNode\n"
_MEMORY_LIMIT = 500


class Bench(NamedTuple):
    work: Path
    audit: Path
    rounds: int
    patience: float
    modyra: str

    def check(self, root: Path, proof: str, *options: str) -> Job:
        return Job("audit check", [self.audit, "check", *options], root, proof)

    def measure(self, *jobs: Job) -> list[Figure]:
        return side_by_side(jobs, self.rounds, self.patience)

    def bare_python(self) -> Job:
        return Job("python -c pass", [self.audit.with_name("python"), "-c", "pass"], self.work, r"\A\Z")


def row(work: str, ours: str, theirs: str, ratio: float, target: float) -> str:
    return f"| {work} | {ours} | {theirs} | {ratio:.2f} | {target:g} | {'yes' if ratio <= target else 'no'} |"


def timed(work: str, ours: Figure, theirs: Figure, target: float) -> str:
    return row(work, shown(ours), f"`{theirs.label}` {shown(theirs)}", ours.seconds / theirs.seconds, target)


def shown(figure: Figure) -> str:
    return f"{figure.seconds:.3g} s ({figure.runs})"


def on_django(bench: Bench) -> Iterator[str]:
    root, found = corpora.django(bench.work), r"internal-import\]: imports `django\.db\.models\.sql"
    file, edits = root / _EDITED, count()
    text = file.read_text(encoding="utf-8")
    tach = Job("tach check", [_PEERS / "tach", "check"], root, r"tests/.*django\.db\.models\.sql")
    ruff = Job("ruff check --no-cache", [_PEERS / "ruff", "check", "--no-cache", "tests"], root, "is banned: internal")
    warm = bench.check(root, found)
    edited = warm._replace(before=lambda: file.write_text(f"{text}# {next(edits)}\n", encoding="utf-8"))
    once(warm)
    try:
        by_tach, by_ruff, python, unchanged = bench.measure(tach, ruff, bench.bare_python(), warm)
        (after_edit,) = bench.measure(edited)
    finally:
        file.write_text(text, encoding="utf-8")
    server = edit_to_diagnostics(bench.audit, root, file, _PLANTED, "internal-import")
    selected, cold = bench.measure(
        bench.check(root, found, "--no-cache", "--select", "internal-import"), bench.check(root, found, "--no-cache")
    )
    yield timed("Django, `--select internal-import`, no cache", selected, by_tach, 0.8)
    yield timed("Django, all rules, nothing changed", unchanged, by_ruff, 1)
    yield timed("Django, all rules, one test file edited", after_edit, by_tach, 0.5)
    yield timed("Django, all rules, no cache", cold, by_tach, 4)
    yield row("The same, memory", f"{cold.megabytes:.0f} MB", f"{_MEMORY_LIMIT} MB", cold.megabytes / _MEMORY_LIMIT, 1)
    yield timed("Django, server, edit to diagnostics, 95th percentile", server, python, 4)
    broken, linter = r"tests\.\S+ ->\s+django\.db\.models\.sql", _PEERS / "lint-imports"
    others = bench.measure(
        Job("lint-imports --no-cache", [linter, "--no-cache"], root, broken),
        Job("lint-imports", [linter], root, broken),
        Job("ast-grep scan", [_PEERS / "ast-grep", "scan", "-r", "internal.yml", "tests"], root, r"error\[internal\]"),
    )
    yield from (f"| Django, for comparison | | `{each.label}` {shown(each)} | | | |" for each in others)


def on_javascript(bench: Bench) -> Iterator[str]:
    work, node = "A 548-file JS suite, all rules, no cache", bench.work / "node"
    try:
        root = corpora.modyra(bench.work, bench.modyra)
        if not (node / "node_modules/.bin/depcruise").exists():
            subprocess.run(
                ["npm", "install", "--silent", "--ignore-scripts", "--prefix", node, *_NODE_PEERS], check=True
            )
    except (OSError, subprocess.CalledProcessError):
        yield f"| {work} | not measured: it needs npm, and modyra's repository (`--modyra`) | | | | |"
        return
    cruiser = Job("depcruise", [node / "node_modules/.bin/depcruise", "battle-tests"], root, "error internal")
    ours, theirs = bench.measure(bench.check(root, r"internal-import\]", "--no-cache"), cruiser)
    yield timed(work, ours, theirs, 0.4)


def on_hook(bench: Bench) -> Iterator[str]:
    hook = bench.check(corpora.small(bench.work), r"entrypoint-bypass\]", "--tracked-only")
    once(hook)
    ours, python = side_by_side([hook, bench.bare_python()], 4 * bench.rounds, bench.patience)
    yield timed("The hook on a small project, warm", ours, python, 8)


def on_monorepos(bench: Bench) -> Iterator[str]:
    jobs = [
        bench.check(corpora.monorepo(bench.work, size), rf"examined {size} .* {size // 20} bypass", "--no-cache")
        for size in (2_000, 20_000)
    ]
    few, many = bench.measure(*jobs)
    yield timed("A monorepo of 20,000 test files, no cache", many, few._replace(label="2,000 files"), 11)
    sizes = f"{many.megabytes:.0f} MB", f"`2,000 files` {few.megabytes:.0f} MB"
    yield row("The same, memory", *sizes, many.megabytes / few.megabytes, 11)


def main() -> None:
    parts = {"django": on_django, "javascript": on_javascript, "hook": on_hook, "monorepo": on_monorepos}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audit", type=Path, required=True, help="the installed `audit` command")
    parser.add_argument("--work", type=Path, required=True, help="where the corpora are kept")
    parser.add_argument("--only", choices=parts, action="append", help="measure only this part")
    parser.add_argument("--rounds", type=int, default=7, help="the most runs of a command")
    parser.add_argument("--patience", type=float, default=15, help="the seconds after which one is not run again")
    parser.add_argument("--modyra", default=corpora.MODYRA, help="a clone of modyra, or its address")
    args = parser.parse_args()
    bench = Bench(args.work.absolute(), args.audit.absolute(), args.rounds, args.patience, args.modyra)
    bench.work.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed tool has its bytecode.
    os.environ["XDG_CACHE_HOME"] = cache = tempfile.mkdtemp()
    memory = psutil.virtual_memory().total >> 30
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory} GB,", end=" ")
    print(f"Python {platform.python_version()}. Medians, with the number of runs in brackets.\n")
    print("| Work | `audit` | Compared with | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    try:
        for name in args.only or parts:
            for line in parts[name](bench):
                print(line, flush=True)
    finally:
        shutil.rmtree(cache)


if __name__ == "__main__":
    main()
