"""`audit tests`: each integration test, why it counts as one, and its verdict."""

from functools import partial

from auditor.cli.listing import add_listing_options, show
from auditor.output.listings import tests_json, tests_table

EXAMPLES = """\
examples:
  audit tests
  audit tests --format json"""

add_arguments = add_listing_options
run = partial(show, table=tests_table, as_json=tests_json)
