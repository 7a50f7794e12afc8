"""The one gate on blocking: a finding about a test blocks only if no gap in its timeline could excuse it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

from auditor.checks.context import Context
from auditor.model.findings import Finding, Related
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Gap, Hidden

_EXCUSED_BY: dict[str, tuple[Hidden, ...]] = {
    # These accuse a test of lacking something, which may lie where the analysis gave up.
    "entrypoint-bypass": ("code", "action", "entry"),
    "entry-not-used": ("code", "action", "entry", "arguments"),
    "exit-not-asserted": ("code", "check", "arguments"),
    "no-assertion": ("code", "check"),
    "vacuous-assertion": ("code", "check"),
    # These stand on a step that was seen, or on what is written about the test.
    "forbidden-mock": (),
    "private-access": (),
    "source-read": (),
    "unknown-claim": (),
    "uncited-test": (),
}
"""What a gap must hide to excuse a finding of each rule. Any gap excuses a rule that is not listed."""

_ADVISORY_IN_DOUBT = ("exit-not-asserted", "no-assertion", "vacuous-assertion")
_FINE_IN_A_UNIT_TEST = ("entrypoint-bypass", "internal-import", "private-access", "source-import", "source-read")


def proven(context: Context, test: LinkedTest, finding: Finding) -> Finding:
    """The finding, lowered and pointing at the gap if there is one that could excuse it."""
    if finding.severity != "blocking":
        return finding
    if (lowered := if_loaded(context, test.at.path, finding)) is not finding:
        return lowered
    if (lowered := if_integration([test], finding)) is not finding:
        return lowered
    excuses = _EXCUSED_BY.get(finding.rule, get_args(Hidden))
    for gap in test.timeline.reached(Gap):
        if (gap.phase == "body" or gap.is_limit) and any(hidden in excuses for hidden in gap.hides):
            return finding._replace(
                severity="advisory" if finding.rule in _ADVISORY_IN_DOUBT else "uncertain",
                related=(*finding.related, Related(context.place(gap.at), f"not proven, as {gap.reason}")),
            )
    return finding


def if_integration(tests: Sequence[LinkedTest], finding: Finding) -> Finding:
    """The finding, lowered if all of these tests that it is about may be unit tests, which are free to do that."""
    if finding.severity != "blocking" or finding.rule not in _FINE_IN_A_UNIT_TEST:
        return finding
    ids = set(finding.users)
    users = [test for test in tests if test.id in ids]
    if finding.rule == "internal-import":  # A test that bypasses is blocked by a finding of its own.
        users = [test for test in users if test.may_be_unit or test.verdict != "bypass"]
    if not users or not all(test.may_be_unit for test in users):
        return finding
    return finding._replace(severity="uncertain", message=f"{finding.message}, in a group that may hold unit tests")


def if_loaded(context: Context, path: str, finding: Finding) -> Finding:
    """The finding, lowered if it stands in support that only some ways of running the file at `path` load."""
    if finding.severity != "blocking" or finding.place.path == path:
        return finding
    if finding.place.path not in context.project.resolver_for(path).doubtful_support(path):
        return finding
    return finding._replace(severity="uncertain", message=f"{finding.message}, if the runner loads this file")
