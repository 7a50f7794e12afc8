"""What auditing one file gives: plain data, to be cached and sent between processes."""

from __future__ import annotations

from typing import NamedTuple

from auditor.documents.suppressions import Suppression
from auditor.model.findings import Finding
from auditor.model.report import TestReport


class FileAudit(NamedTuple):
    """The findings of every rule, before selection, absorption and suppression.

    `mentions` pairs a test's id with a claim that it may cite, though it is not bound by its contract.
    `examined` are the test-side files that were judged, and `support` those of which a change concerns these
    tests. The result holds while the files in `needs` are unchanged and, if it `searched` the product as a
    whole, all source files.
    """

    path: str
    findings: tuple[Finding, ...] = ()
    tests: tuple[TestReport, ...] = ()
    mentions: tuple[tuple[str, str], ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    examined: frozenset[str] = frozenset()
    support: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    searched: bool = False
