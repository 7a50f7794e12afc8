"""`audit replay`: try one survivor of `audit mutate` again."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from auditor import __version__
from auditor.cli import options
from auditor.cli.mutate import describe, open_bench
from auditor.cli.terminal import wants_colour
from auditor.model.errors import AuditError
from auditor.mutation import artifacts
from auditor.mutation.edits import REPLANT
from auditor.output.styled import Line, paint

EXAMPLES = """\
examples:
  audit replay .audit/survivors/seed7-012-import-plain.json

exit status: 0 it is caught or exempt, 1 it still survives, 2 it could not be replayed"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a survivor that `audit mutate` wrote")
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    artifact = artifacts.read(args.file)
    mutant = artifact.mutant
    # The project is the one around the current folder or, failing that, the one around the artifact.
    roots = [options.project_root(args), options.project_root(args, [str(args.file)])]
    root = next((root for root in roots if (root / mutant.file).is_file()), roots[0])
    bench = open_bench(args, root)
    project = bench.linker.project
    for path in (mutant.file, *(mutant.target or ())[:1]):
        if path not in project.code:
            raise AuditError("has changed: it is no longer a source file of the project", REPLANT, path)
    if not any(
        (test.place.path, test.name, test.skipped) == (mutant.file, mutant.test, False) for test in bench.report.tests
    ):
        raise AuditError(
            f"has changed: `{mutant.test}` is no longer an integration test that runs", REPLANT, mutant.file
        )
    changed = [path for path, then in artifact.hashes.items() if artifacts.hash_of(project, path) != then]
    notes = [f"`{path}` has changed since the mutant was planted" for path in changed]
    if artifact.audit_version != __version__:
        notes.append(f"audit {artifact.audit_version} planted it, and this is audit {__version__}")
    outcome = bench.try_out(mutant)
    verdict = "still survives" if outcome.survived else f"is now {outcome.kind}"
    lines: list[Line] = [
        *describe(outcome),
        [],
        *([(f"note: {note}", "")] for note in notes),
        [(f"the mutant from seed {artifact.seed} {verdict}", "bold")],
    ]
    sys.stdout.write(paint(lines, wants_colour(sys.stdout)))
    return int(outcome.survived)
