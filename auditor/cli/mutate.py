"""`audit mutate`: plant violations in the user's own suite, in memory, and report which were caught."""

from __future__ import annotations

import argparse
import json
import os
import secrets
import shlex
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from auditor.cli import options
from auditor.cli.terminal import Progress, wants_colour
from auditor.engine.pipeline import Engine
from auditor.engine.tree import DiskTree
from auditor.model.errors import AuditError
from auditor.model.report import Request
from auditor.mutation import artifacts
from auditor.mutation.campaign import Campaign
from auditor.mutation.trial import Bench, Outcome
from auditor.output.styled import Line, paint, table
from auditor.output.words import counted

EXAMPLES = """\
examples:
  audit mutate
  audit mutate --seed 7 --count 200 --format json

exit status: 0 no mutant survived, 1 one did, 2 nothing could be planted or the audit could not be done"""

_DEFAULT_FOLDER = ".audit/survivors"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, metavar="N", help="repeat the run that printed this seed (default: a new one)")
    add("--count", type=options.positive, default=100, metavar="N", help="how many to plant (default: %(default)s)")
    add("--format", choices=("text", "json"), default="text", metavar="FORMAT", help="%(choices)s (default: text)")
    add("--artifacts", type=Path, metavar="DIR", help=f"where survivors go (default: {_DEFAULT_FOLDER} in the root)")
    options.add_project_options(parser)


def open_bench(args: argparse.Namespace, root: Path) -> Bench:
    """One look at the disk serves every mutant, so that an edit made meanwhile cannot pass for one."""
    tree = DiskTree(root)
    engine = Engine(
        root, args.config and args.config.resolve(), cache=not args.no_cache, jobs=args.jobs, tree=lambda: tree
    )
    return Bench(engine, options.run_engine(engine, Request()))


def run(args: argparse.Namespace) -> int:
    seed = secrets.randbelow(10**9) if args.seed is None else args.seed
    if args.format == "text":
        # At once, so that a run which is cut short can be repeated too.
        print(f"seed {seed}", flush=True)
    root = options.project_root(args)
    bench = open_bench(args, root)
    with Progress("planting") as progress:
        outcomes = Campaign(bench, seed).run(args.count, progress)
    if not outcomes:
        cause = f"nothing could be planted in {counted(len(bench.report.tests), 'integration test')} (seed {seed})"
        raise AuditError(cause, "it takes a test that runs and has a body; `audit tests` lists them")
    files = {
        number: _save(args, root, bench, outcome, seed, number)
        for number, outcome in enumerate(outcomes, 1)
        if outcome.survived
    }
    if args.format == "json":
        print(json.dumps(_record(outcomes, files, seed), indent=2))
    else:
        lines = [*_survivors(bench, outcomes, files), *_totals(outcomes, seed, args.count)]
        sys.stdout.write(paint(lines, wants_colour(sys.stdout)))
    return int(bool(files))


def _save(args: argparse.Namespace, root: Path, bench: Bench, outcome: Outcome, seed: int, number: int) -> str:
    """Write a survivor's file, and give its name as it is typed from the current folder."""
    folder = Path(os.path.realpath(args.artifacts or root / _DEFAULT_FOLDER))
    if args.artifacts is None and not folder.is_relative_to(root):
        raise AuditError("is a link that leaves the root", "name a folder with `--artifacts`", _DEFAULT_FOLDER)
    file = folder / f"seed{seed}-{number:03}-{outcome.mutant.operator}.json"
    name = (file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file).as_posix()
    given = [f"--{flag}={value}" for flag, value in (("root", args.root), ("config", args.config)) if value]
    artifacts.write(file, root, outcome, seed, bench.linker.project, shlex.join(["audit", "replay", *given, name]))
    return name


def _entry(outcome: Outcome) -> dict[str, object]:
    operator, (rule, _, path, line, _) = outcome.mutant.operator, outcome.mutant.expected
    return {"operator": operator, "rule": rule, "path": path, "line": line, "cause": outcome.cause}


def _record(outcomes: Sequence[Outcome], files: Mapping[int, str], seed: int) -> dict[str, object]:
    kinds = Counter(outcome.kind for outcome in outcomes)
    return {
        "version": 1,
        "seed": seed,
        "planted": len(outcomes),
        "caught": kinds["caught"],
        "exempt": kinds["exempt"],
        "survived": [
            _entry(outcomes[number - 1]) | {"kind": outcomes[number - 1].kind, "artifact": file}
            for number, file in files.items()
        ],
        "exemptions": [_entry(outcome) for outcome in outcomes if outcome.kind == "exempt"],
        "operators": {name: dict(zip(_COLUMNS, row, strict=True)) for name, row in _by_operator(outcomes).items()},
    }


_COLUMNS = ("planted", "caught", "exempt", "survived")


def _by_operator(outcomes: Sequence[Outcome]) -> dict[str, list[int]]:
    tally: Counter[tuple[str, str]] = Counter()
    tally.update((each.mutant.operator, "survived" if each.survived else each.kind) for each in outcomes)
    tally.update((each.mutant.operator, "planted") for each in outcomes)
    return {name: [tally[name, column] for column in _COLUMNS] for name in sorted({name for name, _ in tally})}


def describe(outcome: Outcome) -> list[Line]:
    """What became of a mutant, and its edit."""
    mutant = outcome.mutant
    rule, severity, path, line, _ = mutant.expected
    word, style = ("survived", "bold red") if outcome.survived else (outcome.kind, "bold green")
    lines: list[Line] = [
        [(f"{word}[{mutant.operator}]", style), (f": {severity} `{rule}` is due in `{mutant.test}`", "bold")],
        [(f"  --> {path}:{line}", "")],
    ]
    for hunk in mutant.edit:
        lines += [[(f"   - {text.strip()}", "red")] for text in hunk.old if text.strip()]
        lines += [[(f"   + {text.strip()}", "green")] for text in hunk.new if text.strip()]
    return [*lines, [(f"   = cause: {outcome.cause}", "")]] if outcome.cause else lines


def _survivors(bench: Bench, outcomes: Sequence[Outcome], files: Mapping[int, str]) -> list[Line]:
    """Those that one remedy would catch are shown by the first of them. Blind spots come last, where they are seen."""
    groups: dict[tuple[str, str], list[int]] = {}
    for number in files:
        mutant, kind, cause, _ = outcomes[number - 1]
        if kind == "no-scope" and mutant.target:
            cause = bench.area_of(mutant.target[0]) or "."
        groups.setdefault((kind, str(number) if kind == "blind-spot" else cause), []).append(number)
    lines: list[Line] = [[]]
    for (why, key), (first, *rest) in sorted(groups.items(), key=lambda group: group[0][0] == "blind-spot"):
        lines += [*describe(outcomes[first - 1]), [(f"   = artifact: {files[first]}", "")]]
        if rest:
            alike = f"aimed at `{key}`" if why == "no-scope" else "with this cause"
            lines.append(
                [(f"   = and {len(rest)} more {alike}, with artifacts numbered {', '.join(map(str, rest))}", "")]
            )
        lines.append([])
    return lines


def _totals(outcomes: Sequence[Outcome], seed: int, count: int) -> list[Line]:
    lines: list[Line] = []
    exempt = Counter(outcome.cause for outcome in outcomes if outcome.kind == "exempt")
    if exempt:
        listed = ([(f"  {cause} ({counted(times, 'mutant')})", "")] for cause, times in sorted(exempt.items()))
        lines += [[("exempt on purpose:", "bold")], *listed, []]
    rows = _by_operator(outcomes)
    lines += [*table(("operator", *_COLUMNS), [[name, *map(str, row)] for name, row in rows.items()]), []]
    if len(outcomes) < count:
        lines.append([(f"note: only {len(outcomes)} different mutants were found, of the {count} asked for", "")])
    totals = ", ".join(f"{sum(row[at] for row in rows.values())} {column}" for at, column in enumerate(_COLUMNS))
    style = "bold red" if any(outcome.survived for outcome in outcomes) else "bold green"
    return [*lines, [(f"{totals} (seed {seed})", style)]]
