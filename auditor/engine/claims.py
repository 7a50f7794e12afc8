"""Judging claims by all the tests that cite them."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from auditor import checks
from auditor.engine.results import FileAudit
from auditor.model.documents import Claim
from auditor.model.findings import Finding
from auditor.model.report import FIELDS, ClaimReport, ContractResult, Field, State, TestReport, Unproven

NO_TEST = "no integration test that runs is bound to it"
SETTLED = ("exit-not-asserted", "no-action")
"""The rules whose findings `Coverage.settle` may change."""


class Coverage:
    """The tests of each claim.

    `citing` has those that its contract binds. `naming` also has those whose citation is ambiguous, or only lists it.
    """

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
        if finding.rule == "exit-not-asserted" and self._is_left_to_others(finding):
            return None
        if finding.rule == "no-action" and finding.claims:
            from auditor.checks.no_action import settle

            return settle(finding, self.tests[finding.users[0]], self.citing)
        return finding

    def _is_left_to_others(self, finding: Finding) -> bool:
        """Whether only other tests assert the Exit. A test that asserts it keeps its finding about any prose."""
        asserting = {test.id for test, result in self._results(finding.cause) if result.asserts_exit}
        return bool(asserting) and finding.users[0] not in asserting

    def _results(self, key: str) -> list[tuple[TestReport, ContractResult]]:
        return [(test, each) for test in self.citing[key] for each in test.contracts if each.claim == key]

    def reports(self) -> tuple[ClaimReport, ...]:
        return tuple(map(self._report, self.claims))

    def _report(self, claim: Claim) -> ClaimReport:
        results = [result for _, result in self._results(claim.key)]
        states: list[State] = []
        unproven: list[Unproven] = []
        for field in FIELDS:
            state, deciding = _state(results, field) if getattr(claim, field) else ("absent", [])
            states.append(state)
            unproven += [each for result in deciding for each in result.unproven if each.field == field]
            if state == "not provable" and not results:
                unproven.append(Unproven(field, NO_TEST))
        entry, through, outcome = states
        return ClaimReport(claim, tuple(self.naming[claim.key]), entry, through, outcome, (*dict.fromkeys(unproven),))


def _state(results: list[ContractResult], field: Field) -> tuple[State, list[ContractResult]]:
    """A field's state and the results behind it. One test can meet Exit, but all must keep Entry and Through."""
    order: tuple[State, ...] = ("broken", "not provable", "met")
    if field == "exit":
        order, results = ("met", "broken", "not provable"), [each for each in results if each.asserts_exit] or results
    for state in order:
        if deciding := [each for each in results if getattr(each, field) == state]:
            return state, deciding
    return "not provable", []
