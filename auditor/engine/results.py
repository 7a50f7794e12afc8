"""What auditing one file gives: plain data, to be cached and sent between processes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from auditor.documents.suppressions import Suppression
from auditor.engine.packing import unshelve
from auditor.model.findings import Finding
from auditor.model.report import TestReport, Verdict


class FileAudit(NamedTuple):
    """The findings of every rule, before selection, merging and suppression.

    `verdicts` has each integration test by its id, and `entrypoints` counts the tests that go through each. `citing`
    are the tests of any level that name a claim. `mentions` pairs a test's id with a claim that it may cite, though it
    is not bound by its contract. `unjudged` are the ids of the tests that drive a program or a server, though nothing
    makes them integration tests. `observed` is what the observer of `Engine.revise` made of the linked file.

    Three fields are compressed by `shelve`, since few commands open them: `shelved` has the tests' reports, `drives`
    the requests and command lines of each test, and `table` the operations (only in the audit of `untested-operation`).

    `examined` are the test-side files that were judged, and `support` those whose change concerns these tests. The
    result holds while the files in `needs` are unchanged, and no changed product file holds a word in `searched`.
    """

    path: str
    findings: tuple[Finding, ...] = ()
    verdicts: Mapping[str, Verdict | None] = {}
    shelved: bytes = b""
    citing: tuple[TestReport, ...] = ()
    mentions: tuple[tuple[str, str], ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    examined: frozenset[str] = frozenset()
    support: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    searched: frozenset[str] = frozenset()
    drives: bytes = b""
    table: bytes = b""
    unjudged: tuple[str, ...] = ()
    entrypoints: Mapping[str, int] = {}
    observed: bytes = b""


class IntegrationTests(Sequence[TestReport]):
    """The integration tests of some audits, in the order of their places. They are unpacked at first use."""

    def __init__(self, audits: Sequence[FileAudit]) -> None:
        self._audits = audits

    @cached_property
    def _tests(self) -> list[TestReport]:
        tests: dict[str, TestReport] = {}
        for test in (test for audit in self._audits if audit.shelved for test in unshelve(audit.shelved)):
            tests.setdefault(test.id, test)
        return sorted(tests.values(), key=lambda test: test.place)

    def __len__(self) -> int:
        return len(self._tests)

    def __getitem__(self, index: Any) -> Any:
        return self._tests[index]
