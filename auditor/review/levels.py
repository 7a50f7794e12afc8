"""The tests of `mixed` files whose level changes through no edit of their own."""

from __future__ import annotations

from collections.abc import Sequence

from auditor.comparison.pairing import Pairing
from auditor.comparison.weakening import RETAGGED
from auditor.model.findings import Finding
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


def sparing_bystanders(brought: Sequence[Finding], pairing: Pairing) -> list[Finding]:
    """A change that adds good tests to a file does not answer for the unit tests that it finds there."""
    bystanders = {
        new.linked.id
        for old, new in pairing.pairs
        if new.linked.reason == DRAWN_IN and not old.linked.reason and old.own.shape.digest == new.own.shape.digest
    }
    remark = "; that is old code, which `audit check` judges now that half of its file drives an entrypoint"
    return [
        each._replace(severity="advisory", message=each.message + remark)
        if each.users and bystanders.issuperset(each.users) and not each.claims
        else each
        for each in brought
    ]
