"""`audit surface`: each route and command, and whether a test covers it. It describes, so nothing found fails it."""

import argparse
import sys

from auditor.cli import options
from auditor.cli.terminal import wants_colour
from auditor.model.report import Request, Surface
from auditor.model.surface import STATES
from auditor.output import surface as formats
from auditor.output.styled import paint

EXAMPLES = """\
examples:
  audit surface
  audit surface --state untested,unknown
  audit surface src/orders --format markdown"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="list only what these files or folders declare (default: all)")
    add("--state", type=_states, action="extend", metavar="STATE,...", help=f"list only these: {', '.join(STATES)}")
    add(
        "--format", choices=("text", "markdown", "json"), default="text", help="a table (the default), Markdown or JSON"
    )
    options.add_project_options(parser)


def _states(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if not names or not set(names) <= set(STATES):
        raise argparse.ArgumentTypeError(f"`{text}` is not among {', '.join(STATES)}")
    return names


def run(args: argparse.Namespace) -> int:
    root = options.project_root(args, args.paths)
    paths = options.chosen_paths(root, args.paths)
    request = Request(use_baseline=False, allow_empty=True, with_surface=True)
    report = options.run_engine(options.make_engine(args, root), request)
    surface = report.surface if paths is None else _within(report.surface, paths)
    if not report.summary.tests:
        surface = surface._replace(
            notes=(*surface.notes, "no integration test was found; `audit init` proposes a suite")
        )
    states = args.state or STATES
    if args.format == "text":
        sys.stdout.write(paint(formats.text(surface, states), wants_colour(sys.stdout)))
    else:
        sys.stdout.write(
            formats.as_json(surface, states) if args.format == "json" else formats.markdown(surface, states)
        )
    return 0


def _within(surface: Surface, paths: tuple[str, ...]) -> Surface:
    folders = tuple(f"{path}/" for path in paths)
    return surface._replace(
        operations=tuple(each for each in surface.operations if f"{each.operation.place.path}/".startswith(folders)),
        unmatched=tuple(each for each in surface.unmatched if f"{each.place.path}/".startswith(folders)),
    )
