"""`audit explain`: a rule's page, or the list of rules."""

import argparse
import sys

from auditor.catalog import Rule, rule_named, rules
from auditor.cli.terminal import wants_colour
from auditor.output.styled import paint, table

EXAMPLES = """\
examples:
  audit explain
  audit explain forbidden-mock"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="the rule to explain (default: list them all)")


def run(args: argparse.Namespace) -> int:
    colour = wants_colour(sys.stdout)
    if args.rule is None:
        rows = [(rule.name, rule.severity, rule.summary + _remark(rule)) for rule in rules().values()]
        sys.stdout.write(paint(table(("rule", "severity", "finds"), rows), colour))
        return 0
    rule = rule_named(args.rule)
    title, _, body = rule.page.partition("\n")
    facts = f"Severity: {rule.severity}{_remark(rule)}. Languages: {', '.join(rule.languages)}."
    page = f"{title}\n\n{rule.summary}.\n\n{facts}\n\nRemedy: {rule.help}.\n{body}"
    if colour:
        _print_markdown(page)
    else:
        sys.stdout.write(page)
    return 0


def _remark(rule: Rule) -> str:
    if rule.command != "check":
        return f" (in `audit {rule.command}`)"
    return "" if rule.enabled else " (off by default)"


def _print_markdown(page: str) -> None:
    import re

    from rich.console import Console
    from rich.markdown import Markdown

    # rich drops a fence's title, and an example means little without its path.
    captioned = re.sub(r'^(`{3,}\w*) title="(.+)"$', r"`\2`\n\1", page, flags=re.MULTILINE)
    Console().print(Markdown(captioned, code_theme="ansi_dark"))
