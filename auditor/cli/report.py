"""`audit report`: the audit as one HTML page. It describes and does not judge, so findings never fail it."""

import argparse
import sys
from pathlib import Path

from auditor.cli import options
from auditor.cli.saving import save
from auditor.model.report import Request
from auditor.output.words import closing_lines, printable
from auditor.report.page import render

_DEFAULT_FILE = Path("audit-report.html")

EXAMPLES = """\
examples:
  audit report
  audit report --output build/audit.html
  audit report > audit.html"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    options.add_rule_options(parser)
    add = parser.add_argument
    add("--output", "-o", type=Path, metavar="FILE", help=f"default: stdout, or {_DEFAULT_FILE} at a terminal")
    add("--no-baseline", action="store_true", help="show the findings that the baseline holds as open")
    add("--allow-empty", action="store_true", help="go on even if there is no integration test")
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    root = options.project_root(args, args.paths)
    engine = options.make_engine(args, root)
    paths = options.chosen_paths(root, args.paths)
    request = Request(paths, use_baseline=not args.no_baseline, allow_empty=args.allow_empty, with_surface=True)
    report = options.run_engine(engine, options.with_rules(request, args))
    page = render(report, engine.link().layout.product_files())
    said = closing_lines(report)
    if file := args.output or (_DEFAULT_FILE if sys.stdout.isatty() else None):
        save(page, file, report)
        said.append(f"wrote {printable(str(file))}")
    else:
        sys.stdout.write(page)
    print(*said, sep="\n", file=sys.stderr)
    return 0
