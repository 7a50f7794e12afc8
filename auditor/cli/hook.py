"""`audit hook`: the review, as a hook of a coding agent. An agent blocks on status 2, so this never gives it."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.cli import options
from auditor.model.errors import AuditError
from auditor.model.report import Request
from auditor.output import fails
from auditor.output.words import printable
from auditor.review import agents

if TYPE_CHECKING:
    from auditor.model.report import Report

EXAMPLES = """\
examples:
  audit hook                          as a Stop and a PostToolUse hook of Claude Code
  audit hook --agent gemini
  audit hook origin/release           against another base

exit status: 0 the answer, if any, is on stdout; 1 a wrong option, or stdin holds no event of this agent"""

USAGE_STATUS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("base", nargs="?", metavar="BASE", help="compare with the merge base of this (default: the default branch)")
    add("--agent", choices=list(agents.DIALECTS), help="whose protocol to speak (default: by the event)")
    options.add_rule_options(parser)
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    try:
        event = agents.read_event(args.agent, _stdin())
    except AuditError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    if event is None:
        return 0
    try:
        text = _at_stop(args, event) if event.kind == "stop" else _after_edit(args, event)
    except Exception as error:  # An agent ignores a hook that fails, and the change would pass unseen.
        if os.environ.get("AUDIT_DEBUG"):
            raise
        # After each edit this would only nag. The stop says it once.
        text = agents.failure(_explained(error)) if event.kind == "stop" else ""
    if text:
        print(json.dumps(agents.answer(event, text)))
    return 0


def _explained(error: Exception) -> AuditError:
    if isinstance(error, OSError):
        return AuditError(error.strerror or str(error), "check the path and its permissions", error.filename)
    return error if isinstance(error, AuditError) else AuditError(f"internal error ({error!r})", "please report it")


def _stdin() -> object:
    try:
        return json.loads(sys.stdin.buffer.read() if sys.stdin else b"")
    except (ValueError, RecursionError):
        raise AuditError("stdin holds no JSON", "run this as a hook of a coding agent") from None


def _at_stop(args: argparse.Namespace, event: agents.Event) -> str:
    os.chdir(event.folder)
    report = _review(args, options.project_root(args), None)
    weakened = [each for each in report.findings if each.rule == "weakened-test" and each.severity != "advisory"]
    if not weakened and not any(fails(each, report) for each in report.findings):
        return ""
    return agents.told("`audit review` does not accept what this change does to the tests:", report.findings)


def _after_edit(args: argparse.Namespace, event: agents.Event) -> str:
    os.chdir(event.folder)
    files = [Path(os.path.realpath(file)) for file in event.files]
    root = options.project_root(args, [str(files[0])])
    focus = {file.relative_to(root).as_posix() for file in files if file.is_relative_to(root)}
    findings = _review(args, root, focus).findings if focus else ()
    return agents.told("`audit review` has new findings for what you edited:", findings) if findings else ""


def _review(args: argparse.Namespace, root: Path, focus: set[str] | None) -> Report:
    from auditor.engine.garbage import without_collection
    from auditor.review.span import start_span

    with without_collection():
        engine = options.make_engine(args, root)
        span = start_span(engine, args.base, False)
        from auditor.review.gate import review

        return review(engine, span(), options.with_rules(Request(), args), focus=focus).report
