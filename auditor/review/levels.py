"""The code whose level changes through no edit of its own: tests in `mixed` files, and files that become support."""

from __future__ import annotations

from collections.abc import Sequence

from auditor.comparison.pairing import Pairing
from auditor.comparison.suite import SuiteChange
from auditor.comparison.weakening import RETAGGED
from auditor.model.findings import Finding, Place
from auditor.model.linked import DRAWN_IN


def without_echoes(weakenings: list[Finding], pairing: Pairing, brought: Sequence[Finding]) -> list[Finding]:
    """An entrypoint that goes stale takes the tests of `mixed` files off their level, until it is mended."""
    stale = {each.entrypoint for each in brought if (each.rule, each.severity) == ("stale-entrypoint", "blocking")}
    stranded = {
        new.linked.id
        for old, new in pairing.pairs
        if "`mixed`" in old.linked.reason and not stale.isdisjoint(old.linked.entrypoints)
    }
    return [each for each in weakenings if each.claims or each.cause != RETAGGED or not stranded >= {*each.users}]


def sparing_bystanders(brought: Sequence[Finding], change: SuiteChange) -> list[Finding]:
    """A change does not answer for the old code that it only brings under the audit."""
    bystanders = {
        new.linked.id
        for old, new in change.pairing.pairs
        if new.linked.reason == DRAWN_IN and not old.linked.reason and old.own.shape.digest == new.own.shape.digest
    }

    def spared(finding: Finding) -> Finding:
        if finding.users and bystanders.issuperset(finding.users) and not finding.claims:
            return _advisory(finding, "half of its file drives an entrypoint")
        if finding.subject == "import" and _was_in_product(finding.place, change):
            return _advisory(finding, "its file supports tests")
        return finding

    return list(map(spared, brought))


def _advisory(finding: Finding, cause: str) -> Finding:
    message = f"{finding.message}; that is old code, which `audit check` judges now that {cause}"
    return finding._replace(severity="advisory", message=message)


def _was_in_product(place: Place, change: SuiteChange) -> bool:
    """Whether the lines stay as they were, in a file that leaves the product and holds no test."""
    before, after, path = change.before, change.after, place.path
    if path not in before.project.code or not before.linker.layout.is_product(path):
        return False
    had, has = (side.project.source(path).data.splitlines() for side in (before, after))
    is_kept = {*has[place.line - 1 : max(place.line, place.end_line)]} <= {*had}
    return is_kept and not after.linker.layout.is_product(path) and not after.tests(path)
