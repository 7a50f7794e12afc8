"""`audit claims`: each claim, its tests, and the state of its Entry, Through and Exit."""

from functools import partial

from auditor.cli.listing import add_listing_options, show
from auditor.output.listings import claims_json, claims_table

EXAMPLES = """\
examples:
  audit claims
  audit claims --format json"""

add_arguments = add_listing_options
run = partial(show, table=claims_table, as_json=claims_json)
