"""A test that checks nothing."""

from collections.abc import Iterator

from auditor.checks.context import Context, listed
from auditor.model.findings import Finding
from auditor.model.linked import LinkedTest


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if test.checks or not test.is_readable:
        return
    if test.is_empty:
        yield context.about(test, "no-assertion", "blocking", f"`{test.name}` is empty")
    elif test.claims:
        claims = listed([claim.id for claim in test.claims])
        yield context.about(test, "no-assertion", "blocking", f"`{test.name}` cites {claims} and checks nothing")
    else:
        yield context.about(test, "no-assertion", "advisory", f"`{test.name}` checks nothing")
