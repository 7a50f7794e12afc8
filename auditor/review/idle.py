"""New and changed tests, of any level, that cannot fail or cannot start."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from auditor.checks import never_run
from auditor.checks.context import Context
from auditor.comparison.names import is_named
from auditor.comparison.suite import SuiteChange
from auditor.engine import sifting
from auditor.engine.audits import judge
from auditor.model.findings import Finding


def idle_tests(change: SuiteChange, rules: Collection[str]) -> list[Finding]:
    after = change.after
    found = [
        each for each in _raised(change) if each.rule in rules and not after.linker.layout.excluded(each.place.path)
    ]
    suppressor = sifting.Suppressor(each for finding in found for each in after.suppressions(finding.place.path))
    return [sifting.configured(each, after.config) for each in sifting.merged(found) if not suppressor.covers(each)]


def _raised(change: SuiteChange) -> Iterator[Finding]:
    after, context = change.after, Context(change.after.linker)
    pairs, _, added = change.pairing
    changed = [*added, *(new for old, new in pairs if old.own.shape.digest != new.own.shape.digest)]
    for test in (*changed, *(new for old, new in pairs if old.linked.never_run is None)):
        if test.linked.never_run is not None:
            yield never_run.finding(context, test.linked, test.linked.never_run)
    for linked in map(after.run, changed):
        path = linked.id.partition("::")[0]
        # Such a file may be a sample that other tests, or the product's users, are given.
        is_apart = after.is_passed_over(path) or any(is_named("sample-folder", each) for each in path.split("/")[:-1])
        is_sample = is_apart and not linked.timeline.names_product
        if not linked.skipped and not linked.starts_suite and not is_sample:
            found = judge("vacuous-assertion", context, linked)
            # A shared helper's idle check is not this test's doing, unless the test has no other.
            yield from (each for each in found if each.subject or each.severity == "blocking")
