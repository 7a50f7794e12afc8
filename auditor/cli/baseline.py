"""`audit baseline`: accept today's findings."""

import argparse

from auditor.cli import options
from auditor.cli.terminal import Progress
from auditor.engine.accepting import is_ignored, update_baseline
from auditor.engine.baseline import BASELINE
from auditor.model.report import Request
from auditor.output.words import counted

EXAMPLES = """\
examples:
  audit baseline                record every finding
  audit baseline tests/legacy   record one folder anew, and keep the other entries
  audit baseline --prune        drop the entries of findings that were fixed"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    options.add_rule_options(parser)
    parser.add_argument("--prune", action="store_true", help="only remove stale entries, and add none")
    parser.add_argument("--allow-empty", action="store_true", help="go on even if there is no integration test")
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    root = options.project_root(args, args.paths)
    paths = options.chosen_paths(root, args.paths)
    request = options.with_rules(Request(paths, use_baseline=False, allow_empty=args.allow_empty), args)
    with Progress() as progress:
        audited = options.make_engine(args, root).audit(request._replace(progress=progress))
    added, removed, held, unjudged = update_baseline(audited.report(request), audited.skipped().hides, prune=args.prune)
    print(f"{BASELINE} holds {counted(held, 'finding')}: {added} added, {removed} removed")
    if unjudged:
        print(f"note: kept {counted(unjudged, 'finding')} whose rule, file or test was skipped in this run")
    if is_ignored(root):
        print(f"note: git ignores {BASELINE}, so no audit will use it; run `git add --force {BASELINE}`")
    return 0
