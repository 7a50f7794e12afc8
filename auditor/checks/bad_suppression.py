"""A suppression that gives no reason, names no known rule, or suppresses nothing."""

from collections.abc import Collection, Iterator

from auditor.catalog import rules
from auditor.documents.suppressions import Suppression
from auditor.model.findings import Finding


def fault(suppression: Suppression) -> str:
    """Why a suppression counts for nothing; empty if it is sound."""
    if unknown := [rule for rule in suppression.rules if rule not in rules()]:
        return f"names the unknown rule `{unknown[0]}`"
    if not suppression.rules:
        return "names no rule"
    return "" if suppression.reason else "gives no reason"


def check(suppression: Suppression, is_used: bool, ran: Collection[str]) -> Iterator[Finding]:
    named = ", ".join(suppression.rules)
    if why := fault(suppression):
        yield Finding("bad-suppression", "blocking", suppression.place, f"the suppression {why}", "", "invalid", named)
    elif not is_used and all(rule in ran for rule in suppression.rules):
        message = f"the suppression of `{named}` is not needed"
        yield Finding("bad-suppression", "advisory", suppression.place, message, "remove it", "unused", named)
