"""Where a rule gave no finding only because it could not look. Suppressions and baseline entries stay there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from auditor import checks
from auditor.documents.suppressions import Suppression
from auditor.engine.results import FileAudit, IntegrationTests
from auditor.model.config import Config
from auditor.model.documents import Documents
from auditor.model.findings import Place
from auditor.model.report import TestReport

_ON_RUNNING_TESTS = (*checks.ON_TESTS, *checks.ON_CONTRACTS)
_NEED_ENTRYPOINTS = ("internal-import", "entrypoint-bypass", "internal-mock", "entry-not-used")


class Skipped:
    """The places where a rule could not look, worked out on demand from the audits of all files."""

    def __init__(
        self, config: Config, documents: Documents, audits: Sequence[FileAudit], is_cited: Callable[[str], bool]
    ) -> None:
        self._config = config
        self._documents = documents
        self._audits = audits
        self._is_cited = is_cited
        self._tests: dict[str, list[TestReport]] = {}
        self._skipped: dict[str, list[TestReport]] = {}
        self._lines: dict[str, dict[int, bool]] = {}

    def hides(self, rule: str, path: str, test: str | None = None) -> bool:
        """Whether a rule may lack a finding in a file because it could not look. `test` narrows this to one test."""
        if self._hides_in_file(rule, path):
            return True
        if rule not in _ON_RUNNING_TESTS:
            return False
        return any(test in (None, each.id.partition("::")[2]) for each in self._skipped_tests(path))

    def excuses(self, suppression: Suppression) -> bool:
        """Whether a suppression that covers no finding may cover one once nothing is skipped."""
        path = suppression.place.path
        if any(self._hides_in_file(rule, path) for rule in suppression.rules):
            return True
        if not any(rule in _ON_RUNNING_TESTS for rule in suppression.rules) or not self._skipped_tests(path):
            return False
        # Outside the tests that run, it may stand in a helper that only a skipped test calls.
        lines = self._lines_in_tests(path)
        covered = [lines[line] for line in range(suppression.first_line, suppression.last_line + 1) if line in lines]
        return suppression.whole_file or not covered or any(covered)

    def _hides_in_file(self, rule: str, path: str) -> bool:
        documents = self._documents
        if rule in checks.ON_CLAIMS:
            return not self._is_cited(path)
        if rule == "stale-entrypoint":
            return not documents.entrypoints
        if rule not in (*checks.ON_FILES, *_ON_RUNNING_TESTS) or rule == "unparsed-file":
            return False
        if path not in self._examined or ("unparsed-file", path) in self._faults or self._has_lost_scope:
            return True
        if self._has_unparsed_test and path not in self._test_files:
            return True
        if rule != "unresolved-import" and ("unresolved-import", path) in self._faults:
            return True
        if rule in _NEED_ENTRYPOINTS and (not documents.entrypoints or self._has_lost_handler):
            return True
        if rule in checks.ON_CONTRACTS:
            citing = (audit.path for audit in self._audits_using(path))
            return not documents.claims or any(("unknown-claim", each) in self._faults for each in citing)
        if rule == "unknown-claim":
            return not documents.claims
        return rule == "uncited-test" and not self._config.require_claims

    @cached_property
    def _examined(self) -> set[str]:
        return {path for audit in self._audits for path in audit.examined}

    @cached_property
    def _users(self) -> dict[str, list[FileAudit]]:
        """For each file, the audits that reached or loaded it."""
        users: dict[str, list[FileAudit]] = {}
        for audit in self._audits:
            for path in audit.examined | audit.support:
                users.setdefault(path, []).append(audit)
        return users

    @cached_property
    def _faults(self) -> set[tuple[str, str]]:
        return {(finding.rule, finding.place.path) for audit in self._audits for finding in audit.findings}

    @cached_property
    def _test_files(self) -> set[str]:
        return {audit.path for audit in self._audits if audit.verdicts}

    @cached_property
    def _has_unparsed_test(self) -> bool:
        return any(("unparsed-file", audit.path) in self._faults for audit in self._audits)

    @cached_property
    def _stale(self) -> set[Place]:
        return {each.place for audit in self._audits for each in audit.findings if each.rule == "stale-entrypoint"}

    @cached_property
    def _has_lost_scope(self) -> bool:
        return any(target.place in self._stale for entry in self._documents.entrypoints for target in entry.scope)

    @cached_property
    def _has_lost_handler(self) -> bool:
        return any(target.place in self._stale for entry in self._documents.entrypoints for target in entry.handlers)

    def _audits_using(self, path: str) -> list[FileAudit]:
        """A skipped test reaches nothing, so support also counts as used by the tests in and below its folder."""
        folder = path[: path.rfind("/") + 1]
        below = [] if path in self._test_files else [each for each in self._audits if each.path.startswith(folder)]
        return [*self._users.get(path, ()), *below]

    def _tests_using(self, path: str) -> list[TestReport]:
        if path not in self._tests:
            self._tests[path] = list(IntegrationTests(self._audits_using(path)))
        return self._tests[path]

    def _skipped_tests(self, path: str) -> list[TestReport]:
        if path not in self._skipped:
            self._skipped[path] = [test for test in self._tests_using(path) if test.skipped]
        return self._skipped[path]

    def _lines_in_tests(self, path: str) -> dict[int, bool]:
        """For each line of a file that lies in a test, whether a skipped test has it."""
        if path not in self._lines:
            lines = self._lines[path] = {}
            for test in (test for test in self._tests_using(path) if test.extent.path == path):
                for line in range(test.extent.line, test.extent.end_line + 1):
                    lines[line] = test.skipped or lines.get(line, False)
        return self._lines[path]
