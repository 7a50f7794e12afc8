"""Judging claims by all the tests that cite them."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from auditor import checks
from auditor.engine.results import FileAudit
from auditor.model.documents import Claim
from auditor.model.findings import Finding
from auditor.model.report import ClaimReport, State, TestReport

SETTLED = ("exit-not-asserted", "no-action")
"""The rules whose findings `Coverage.settle` may change."""


class Coverage:
    """`citing` holds the tests that a claim's contract binds; `naming` adds those that may mean it."""

    def __init__(self, claims: Sequence[Claim], audits: Sequence[FileAudit]) -> None:
        self.claims = claims
        self.tests: dict[str, TestReport] = {}
        for test in (test for audit in audits for test in audit.citing):
            self.tests.setdefault(test.id, test)
        self.citing: dict[str, list[TestReport]] = {claim.key: [] for claim in claims}
        for test in self.tests.values():
            for key in test.claims:
                self.citing[key].append(test)
        self.naming = {key: list(citing) for key, citing in self.citing.items()}
        for test_id, key in dict.fromkeys(pair for audit in audits for pair in audit.mentions):
            self.naming[key].append(self.tests[test_id])
        self._cited_files = {claim.place.path for claim in claims if self.naming[claim.key]}

    def is_cited(self, spec: str) -> bool:
        """Whether the claims of a file are judged."""
        return spec in self._cited_files

    def findings(self, rules: Collection[str]) -> list[Finding]:
        judged = [claim for claim in self.claims if claim.place.path in self._cited_files]
        chosen = [checks.check_of(rule) for rule in checks.ON_CLAIMS if rule in rules and judged]
        return [finding for claim in judged for check in chosen for finding in check(claim, self.naming[claim.key])]

    def notes(self) -> list[str]:
        idle = sorted({claim.place.path for claim in self.claims} - self._cited_files)
        if len(idle) > 3:
            return [f"no test cites {idle[0]}, {idle[1]} or {len(idle) - 2} more specs, so their claims are not judged"]
        return [f"no test cites {path}, so its claims are not judged" for path in idle]

    def settle(self, finding: Finding) -> Finding | None:
        """Correct a finding about one test in the light of the others that cite its claims."""
        if finding.rule == "exit-not-asserted" and self._state(finding.cause, "exit") == "met":
            return None
        if finding.rule == "no-action" and finding.claims:
            from auditor.checks.no_action import settle

            return settle(finding, self.tests[finding.users[0]], self.citing)
        return finding

    def _state(self, key: str, field: str) -> State:
        """One test that asserts the Exit meets it; one that breaks Entry or Through breaks those."""
        results = [each for test in self.citing[key] for each in test.contracts if each.claim == key]
        states = {getattr(each, field) for each in results}
        order: tuple[State, ...] = ("met", "broken") if field == "exit" else ("broken", "not provable", "met")
        return next((state for state in order if state in states), "not provable")

    def reports(self) -> tuple[ClaimReport, ...]:
        def state(claim: Claim, field: str) -> State:
            return self._state(claim.key, field) if getattr(claim, field) else "absent"

        return tuple(
            ClaimReport(
                claim, tuple(self.naming[claim.key]), *(state(claim, each) for each in ("entry", "through", "exit"))
            )
            for claim in self.claims
        )
