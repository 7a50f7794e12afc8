"""`audit why`: what a test does, step by step, and how its verdict follows."""

import argparse
import os
import re
import sys

from auditor.cli import options
from auditor.cli.terminal import wants_colour
from auditor.engine import stories
from auditor.engine.garbage import without_collection
from auditor.model.errors import AuditError
from auditor.output import why
from auditor.output.styled import paint

EXAMPLES = """\
examples:
  audit why tests/integration/test_orders.py:12
  audit why test_an_order_is_placed
  audit why "places an order" --format json"""

_PLACE = re.compile(r"(.+?)(?::(\d+)(?::\d+)?)?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("test", metavar="PATH:LINE|NAME", help="a line of a test, its name or id, or a whole file")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="text (the default) or JSON")
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    place = _PLACE.fullmatch(args.test)
    path, line = place.groups() if place else ("", None)
    root = options.project_root(args, [path] if os.path.isfile(path) else [])
    with without_collection():
        linker = options.make_engine(args, root).link()
        if os.path.isfile(path) or os.path.isfile(root / path):
            (file,) = options.chosen_paths(root, [path]) or ("",)
            found = stories.at_line(linker, file, int(line) if line else None)
            cause = f"line {line} is in no test" if line else "it holds no test"
        else:
            found, file = stories.named(linker, args.test), None
            cause = f"`{args.test}` is neither a file nor the name of a test"
    if not found:
        raise AuditError(cause, "`audit tests` lists the tests with their places", file)
    sys.stdout.write(
        why.as_json(found) if args.format == "json" else paint(why.as_lines(found), wants_colour(sys.stdout))
    )
    return 0
