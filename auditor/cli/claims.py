"""`audit claims`: each claim, its tests, and the state of its Entry, Through and Exit."""

import argparse

from auditor.cli.listing import add_listing_options, show
from auditor.output.listings import claims_json, claims_table

EXAMPLES = """\
examples:
  audit claims
  audit claims --format json"""

add_arguments = add_listing_options


def run(args: argparse.Namespace) -> int:
    return show(args, claims_table, claims_json)
