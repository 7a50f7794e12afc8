"""`audit history`: what commits did to the tests."""

from __future__ import annotations

import argparse
import gc
from functools import partial
from pathlib import Path

from auditor.cli import delivery, options
from auditor.cli.terminal import Progress
from auditor.comparison.drafts import draft_message
from auditor.comparison.repository import Repository
from auditor.comparison.snapshot import Snapshots
from auditor.engine.tree import DiskTree
from auditor.history import rendering
from auditor.history.commits import History, chosen_rules
from auditor.model.errors import AuditError

EXAMPLES = """\
examples:
  audit history main..HEAD
  audit history origin/main                     from the merge base with origin/main
  audit history main --fail-on advisory         fail on any weakened test, in GREEN or not
  audit history --staged .git/COMMIT_EDITMSG    the commit that is being made

exit status: 0 passed, 1 a finding at or above --fail-on, 2 the audit could not be done"""


_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("range", nargs="?", metavar="RANGE", help="A..B or a revision; with --staged, a file that holds the message")
    add("--staged", action="store_true", help="audit the index against HEAD")
    add("--draft", action="store_true", help="in a commit-msg hook that is given no file: find the message")
    options.add_rule_options(parser)
    delivery.add_options(parser)
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.range is None and not args.staged:
        raise AuditError("no commits are named", "name a range, as in `audit history main..HEAD`, or pass `--staged`")
    # At its usual pace the collector spends much of the run walking facts that are still in use.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    root = options.project_root(args)
    repository, disk = Repository(root), DiskTree(root)
    engine = options.make_engine(args, root)
    if args.staged:
        staged = repository.staged(_draft(args, root))
        commits, total, tip = iter([staged]), 1, staged.steps[0].after
    else:
        entries = repository.log(args.range)
        commits, total, tip = (
            repository.commits(entries),
            len(entries),
            repository.tree(entries[-1].id) if entries else disk,
        )
    config = engine.config(disk)
    if config.path is None:
        config = engine.config(tip)
    chosen = chosen_rules(config, args.select, args.ignore or ())
    review = History(Snapshots(engine), config, chosen, tip, (tip, disk))
    with Progress() as progress:
        for done, commit in enumerate(commits, 1):
            review.add(commit)
            if progress:
                progress(done, total)
    outcome = review.finish()
    if not total:
        outcome.notes.append(f"`{args.range}` holds no commit")
    report = rendering.report_of(outcome, str(root), config.fail_on, chosen)
    return delivery.deliver(args, report, partial(rendering.render, outcome), rendering.examined(outcome))


def _draft(args: argparse.Namespace, root: Path) -> str:
    if args.range is not None:
        return draft_message(root, Path(args.range))
    return draft_message(root) if args.draft else ""
