"""`audit check`: the audit."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from auditor.cli import delivery, options
from auditor.model.errors import AuditError
from auditor.model.report import Request
from auditor.model.tree import MAX_BYTES

EXAMPLES = """\
examples:
  audit check
  audit check tests/integration/test_orders.py
  audit check --select internal-import,source-import --format concise
  audit check --fix
  audit check --changed-since origin/main --format github
  audit check --format sarif --output audit.sarif

exit status: 0 passed, 1 a finding at or above --fail-on, 2 the audit could not be done"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    options.add_rule_options(parser)
    delivery.add_options(parser)
    add = parser.add_argument
    add("--changed-since", metavar="REV", help="report on what changed since the merge base with REV")
    add("--stdin-filename", metavar="PATH", help="report on this file, with its text read from stdin")
    add("--fix", action="store_true", help="rewrite imports to their public paths, and remove unused suppressions")
    add("--diff", action="store_true", help="print what --fix would change, and change nothing")
    add("--tracked-only", action="store_true", help="leave out files that git does not track, as a commit does")
    add("--no-baseline", action="store_true", help="also report the findings that the baseline holds")
    add("--allow-empty", action="store_true", help="pass even if there is no integration test")
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    root = options.project_root(args, [args.stdin_filename] if args.stdin_filename else args.paths)
    engine = options.make_engine(args, root, tracked_only=args.tracked_only)
    request = _request(args, root)
    report = options.run_engine(engine, request)
    if args.fix or args.diff:
        from auditor.cli import fixing

        if args.diff:
            return fixing.show_fixes(engine, request, report)
        report = fixing.apply_fixes(engine, request, report)
    return delivery.deliver(args, report)


def _request(args: argparse.Namespace, root: Path) -> Request:
    request = options.with_rules(Request(use_baseline=not args.no_baseline, allow_empty=args.allow_empty), args)
    if args.diff and (args.output is not None or args.format != "text"):
        raise AuditError("`--diff` prints a patch, and no findings", "drop `--format` and `--output`")
    if args.fix and not args.diff and args.stdin_filename is not None:
        raise AuditError("`--fix` cannot save text from stdin", "use `--diff`, or name the file as a path")
    if args.stdin_filename is not None:
        path = _stdin_path(args, root)
        return request._replace(paths=(path,), overlays={path: sys.stdin.buffer.read(MAX_BYTES + 1)})
    if "-" in args.paths:
        raise AuditError("text from stdin needs a file name", "add `--stdin-filename PATH`")
    return request._replace(paths=options.chosen_paths(root, args.paths), changed_since=args.changed_since)


def _stdin_path(args: argparse.Namespace, root: Path) -> str:
    if args.changed_since is not None or set(args.paths) - {"-", args.stdin_filename}:
        raise AuditError("`--stdin-filename` reports on one file", "drop the other paths and `--changed-since`")
    if sys.stdin is None:
        raise AuditError("stdin is closed", "pipe the file's text to `audit check`")
    # As with a path argument, the root is the second place to start from. But this file need not exist.
    here, rooted = Path(os.path.realpath(args.stdin_filename)), root / args.stdin_filename
    is_elsewhere = not here.is_relative_to(root) or os.path.exists(rooted)
    file = rooted if args.root is not None and is_elsewhere and not os.path.exists(here) else here
    if os.path.isdir(file):
        raise AuditError("`--stdin-filename` names a folder", "name the file that the text stands for")
    return options.below_root(root, str(file))
