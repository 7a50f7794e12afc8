"""`audit tests`: each integration test, why it counts as one, and its verdict."""

import argparse

from auditor.cli.listing import add_listing_options, show
from auditor.output.listings import tests_json, tests_table

EXAMPLES = """\
examples:
  audit tests
  audit tests --format json"""

add_arguments = add_listing_options


def run(args: argparse.Namespace) -> int:
    return show(args, tests_table, tests_json)
