"""`audit review`: one gate on a change."""

from __future__ import annotations

import argparse
from functools import partial

from auditor.cli import delivery, options
from auditor.cli.terminal import Progress
from auditor.comparison.drafts import draft_message
from auditor.engine.garbage import without_collection
from auditor.model.errors import AuditError
from auditor.model.report import Request
from auditor.review.span import start_span

EXAMPLES = """\
examples:
  audit review                        the work tree against the default branch
  audit review origin/release
  audit review --staged               what a commit would hold
  audit review --format markdown      a comment for the pull request

exit status: 0 passed, 1 a finding at or above --fail-on, 2 the audit could not be done"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("base", nargs="?", metavar="BASE", help="compare with the merge base of this (default: the default branch)")
    add("--staged", action="store_true", help="review the index, and not the work tree")
    add("--draft", action="store_true", help="in a commit-msg hook: read `Test-Edit:` from the message being written")
    add("--tracked-only", action="store_true", help="leave out files that git does not track")
    add("--allow-empty", action="store_true", help="pass even if a glob in `integration` matches nothing")
    options.add_rule_options(parser)
    delivery.add_options(parser)
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.draft and not args.staged:
        raise AuditError("`--draft` is the message of what is staged", "add `--staged`")
    root = options.project_root(args)
    engine = options.make_engine(args, root, tracked_only=args.tracked_only)
    request = options.with_rules(Request(allow_empty=args.allow_empty), args)
    draft = draft_message(root) if args.draft else ""
    with Progress() as progress, without_collection():
        span = start_span(engine, args.base, args.staged)
        from auditor.review import rendering
        from auditor.review.gate import review

        outcome = review(engine, span(), request._replace(progress=progress), draft)
    return delivery.deliver(args, outcome.report, partial(rendering.render, outcome), rendering.examined(outcome))
