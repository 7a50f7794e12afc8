"""Measures `audit` beside its peers and prints the tables of docs/performance.md. `make bench` runs it."""

import argparse
import json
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
_MEMORY_LIMIT = 400
_EXAMINED = r"examined [1-9]\d* integration tests"


class Bench(NamedTuple):
    work: Path
    audit: Path
    released: Path
    compiled: Path
    rounds: int
    patience: float
    clones: str

    def check(self, root: Path, proof: str, *options: str) -> Job:
        return Job("audit check", [self.audit, "check", *options], root, proof)

    def cold(self, root: Path) -> tuple[Job, Job, Job]:
        """A first run of this checkout, of the released commit and of the compiled wheel."""
        ours = self.check(root, _EXAMINED, "--no-cache")
        released = ours._replace(label="released", command=[self.released, *ours.command[1:]])
        return ours, released, ours._replace(command=[self.compiled, *ours.command[1:]])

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


def tach_on(root: Path) -> Job:
    return Job("tach check", [_PEERS / "tach", "check"], root, r"tests/.*django\.db\.models\.sql")


def on_django_cold(bench: Bench) -> Iterator[str]:
    root = corpora.django(bench.work)
    falsegreen = Job("falsegreen", [_PEERS / "falsegreen", "--summary", "tests"], root, r"scanned [1-9]\d+ test")
    cold, released, compiled, by_falsegreen = bench.measure(*bench.cold(root), falsegreen)
    yield timed("Django, no cache", cold, released, 0.5)
    yield row("The same, memory", f"{cold.megabytes:.0f} MB", f"{_MEMORY_LIMIT} MB", cold.megabytes / _MEMORY_LIMIT, 1)
    yield timed("Django, no cache, compiled", compiled, released, 0.3)
    broken, linter = r"tests\.\S+ ->\s+django\.db\.models\.sql", _PEERS / "lint-imports"
    others = bench.measure(
        Job("lint-imports --no-cache", [linter, "--no-cache"], root, broken),
        Job("ast-grep scan", [_PEERS / "ast-grep", "scan", "-r", "internal.yml", "tests"], root, r"error\[internal\]"),
    )
    for each in (by_falsegreen, *others):
        yield f"| Django, for comparison | | `{each.label}` {shown(each)} | | | |"


def on_django_edits(bench: Bench) -> Iterator[str]:
    root, found = corpora.django(bench.work), r"imports `django\.db\.models\.sql"
    file, edits = root / _EDITED, count()
    text = file.read_text(encoding="utf-8")

    def edit() -> None:
        file.write_text(f"{_PLANTED}{text}# {next(edits)}\n", encoding="utf-8")

    ruff = Job("ruff check --no-cache", [_PEERS / "ruff", "check", "--no-cache", "tests"], root, "is banned: internal")
    warm = bench.check(root, found)
    review = Job("audit review", [bench.audit, "review", "HEAD", "--no-cache"], root, "WhereNode", edit)
    event = {"hook_event_name": "PostToolUse", "cwd": str(root), "tool_input": {"file_path": str(file)}}
    hook = Job("audit hook", [bench.audit, "hook", "HEAD"], root, "WhereNode", edit, json.dumps(event))
    once(warm)
    try:
        by_ruff, python, unchanged = bench.measure(ruff, bench.bare_python(), warm)
        by_tach, edited, hooked, reviewed = bench.measure(tach_on(root), warm._replace(before=edit), hook, review)
    finally:
        file.write_text(text, encoding="utf-8")
    server = edit_to_diagnostics(bench.audit, root, file, _PLANTED, "internal-import")
    yield timed("Django, `audit review` of one edited test file, no cache", reviewed, by_tach, 3)
    yield timed("Django, `audit hook` after one edit", hooked, by_tach, 1)
    yield timed("Django, one test file edited", edited, by_tach, 0.5)
    yield timed("Django, nothing changed", unchanged, by_ruff, 1)
    yield timed("Django, server, edit to diagnostics, 95th percentile", server, python, 4)


def on_repositories(bench: Bench) -> Iterator[str]:
    for name, target in {"modyra": 0.5, "headscale": 1, "pip": 1, "ripgrep": 1}.items():
        ours, released, compiled = bench.measure(*bench.cold(corpora.cloned(bench.work, name, bench.clones)))
        yield timed(f"{name}, no cache", ours, released, target)
        yield timed("The same, compiled", compiled, released, target)


def on_init(bench: Bench) -> Iterator[str]:
    root = shutil.copytree(corpora.cloned(bench.work, "pip", bench.clones), bench.work / "adopted", symlinks=True)

    def forget() -> None:
        for name in ("ARCHITECTURE.md", "audit.toml"):
            (root / name).unlink(missing_ok=True)

    init = Job("audit init", [bench.audit, "init", "--write", "--no-cache"], root, r"[1-9]\d* through", forget)
    try:
        proposal, check = bench.measure(init, bench.cold(root)[0])
    finally:
        shutil.rmtree(root)
    yield timed("pip, `audit init`, against a first run with its proposal", proposal, check, 1.3)


def on_javascript(bench: Bench) -> Iterator[str]:
    root, node = corpora.cloned(bench.work, "modyra", bench.clones), bench.work / "node"
    if not (node / "node_modules/.bin/depcruise").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", node, *_NODE_PEERS], check=True)
    cruiser = Job("depcruise", [node / "node_modules/.bin/depcruise", "battle-tests"], root, "error internal")
    yield f"| modyra, for comparison | | `depcruise` {shown(bench.measure(cruiser)[0])} | | | |"


def on_hook(bench: Bench) -> Iterator[str]:
    hook = bench.check(corpora.small(bench.work), r"entrypoint-bypass\]", "--tracked-only")
    once(hook)
    ours, python = side_by_side([hook, bench.bare_python()], 4 * bench.rounds, bench.patience)
    yield timed("The pre-commit hook on a small project", ours, python, 8)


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
    parts = {
        "django": on_django_cold,
        "repositories": on_repositories,
        "javascript": on_javascript,
        "init": on_init,
        "edits": on_django_edits,
        "hook": on_hook,
        "monorepo": on_monorepos,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audit", type=Path, required=True, help="the installed `audit` command")
    parser.add_argument("--released", type=Path, required=True, help="the same, of the released commit")
    parser.add_argument("--compiled", type=Path, required=True, help="the same, from `make wheel`")
    parser.add_argument("--work", type=Path, required=True, help="where the corpora are kept")
    parser.add_argument("--only", choices=parts, action="append", help="measure only this part")
    parser.add_argument("--rounds", type=int, default=7, help="the most runs of a command")
    parser.add_argument("--patience", type=float, default=15, help="the seconds after which one is not run again")
    parser.add_argument("--clones", default=corpora.CLONES, help="where repositories are, with {owner} and {name}")
    args = parser.parse_args()
    paths = [path.absolute() for path in (args.work, args.audit, args.released, args.compiled)]
    bench = Bench(*paths, args.rounds, args.patience, args.clones)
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
