"""How a command that judges hands over its findings: their format, where they go, and the exit status."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from auditor import output
from auditor.catalog import rule_named
from auditor.cli.terminal import wants_colour
from auditor.engine.git import checkout_around
from auditor.model.errors import AuditError
from auditor.model.findings import RANK
from auditor.model.report import Report
from auditor.output.words import closing_lines


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--fail-on", choices=list(reversed(RANK)), help="the least severity that fails (default: blocking)")
    add("--format", choices=output.FORMATS, default="text", metavar="FORMAT", help="%(choices)s (default: text)")
    add("--output", "-o", type=_destination, metavar="FILE", help="write the result to this file (`-` is stdout)")


def _destination(text: str) -> Path | None:
    return None if text == "-" else Path(text)


def deliver(
    args: argparse.Namespace,
    report: Report,
    render: Callable[[Report, str, output.Telling], str] = output.render,
    examined: str = "",
) -> int:
    """Write the report as the options of `add_options` ask, and give the exit status."""
    notes = (*report.notes, *_unrun(args, report))
    report = report._replace(fail_on=args.fail_on or report.fail_on, notes=notes)
    shown = output.below(_root_in_repository(report), report) if args.format in output.FOR_CODE_HOSTS else report
    text = render(shown, args.format, output.Telling(args.output is None and wants_colour(sys.stdout), examined))
    if args.output is None:
        sys.stdout.write(text)
    else:
        from auditor.cli.saving import save

        save(text, args.output, report)
    if args.format == "sarif":
        from auditor.output.sarif import limit_notes

        report = report._replace(notes=(*report.notes, *limit_notes(report)))
    if args.output is not None or args.format in output.WITHOUT_SUMMARY:
        print(*closing_lines(report, examined), sep="\n", file=sys.stderr)
    return int(any(output.fails(finding, report) for finding in report.findings))


def _root_in_repository(report: Report) -> str:
    """A job may get its files without `.git`, and then its runner names the top."""
    root = Path(report.root)
    named = (Path(os.environ[name]).resolve() for name in ("GITHUB_WORKSPACE", "CI_PROJECT_DIR") if name in os.environ)
    top = checkout_around(root) or next(filter(root.is_relative_to, named), root)
    return root.relative_to(top).as_posix()


def _unrun(args: argparse.Namespace, report: Report) -> list[str]:
    """Notes on a choice of rules that would pass without having looked."""
    foreign = sorted({*(args.select or ())} - {*(args.ignore or ()), *report.rules})
    remarks = [f"`{name}` is a rule of `audit {rule_named(name).command}`" for name in foreign]
    if remarks and not report.rules:
        raise AuditError(remarks[0], "run that command, or select another rule")
    return [f"{remark}, and was not run" for remark in remarks] if report.rules else ["every rule is switched off"]
