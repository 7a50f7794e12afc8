"""What `audit tests` and `audit claims` share. They describe and do not judge, so findings never fail them."""

import argparse
import sys
from collections.abc import Callable

from auditor.cli import options
from auditor.cli.terminal import wants_colour
from auditor.model.report import Report, Request
from auditor.output.styled import Line, paint


def add_listing_options(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="a table (the default) or JSON")
    parser.add_argument("--allow-empty", action="store_true", help="go on even if there is no integration test")
    options.add_project_options(parser)


def show(args: argparse.Namespace, table: Callable[[Report], list[Line]], as_json: Callable[[Report], str]) -> int:
    report = options.audit_paths(args, Request(use_baseline=False, allow_empty=args.allow_empty))
    sys.stdout.write(as_json(report) if args.format == "json" else paint(table(report), wants_colour(sys.stdout)))
    return 0
