"""Auditing the fixtures, and telling apart the ways in which a result can differ from what is due."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import ndiff
from pathlib import Path
from typing import Literal, NamedTuple

from auditor import checks
from auditor.catalog import rules
from auditor.engine.pipeline import Engine
from auditor.engine.tree import MemoryTree
from auditor.model.errors import AuditError
from auditor.model.findings import Finding
from auditor.model.report import Request
from auditor.mutation import results
from auditor.mutation.fixtures import ALLOWED, PLANTED, Case, Mark

AuditPair = Callable[[Mapping[str, bytes], Mapping[str, bytes], str, Sequence[str]], list[Finding]]
"""Audits one commit, given the files before and after it, its message and the rules to run."""

FaultKind = Literal["miss", "false alarm", "wrong place", "wrong severity", "changed result", "error", "empty cell"]


class Fault(NamedTuple):
    """`case` is a folder below the fixtures, and `path` a file of the project that the case makes."""

    kind: FaultKind
    case: str
    detail: str
    path: str = ""
    line: int = 0
    changes: tuple[str, ...] = ()


class Result(NamedTuple):
    """`lines` are what a record would hold for the case."""

    case: Case
    faults: tuple[Fault, ...]
    lines: Sequence[str] = ()


class Runner:
    """One engine serves every case, so that the files of a clean project are parsed once."""

    def __init__(self, folder: Path, audit_pair: AuditPair) -> None:
        self._audit_pair = audit_pair
        self._files: Mapping[str, bytes] = {}
        self._engine = Engine(folder, cache=False, jobs=1, tree=lambda: MemoryTree(self._files))

    def run(self, case: Case) -> Result:
        try:
            findings, lines = self._audit(case)
        except AuditError as error:
            detail = f"{error.cause}; {error.remedy}"
            return Result(case, (Fault("error", case.name, detail, error.path or "", error.line or 0),))
        return Result(case, tuple(_compare(case, findings)) or tuple(_changes(case, lines)), lines)

    def _audit(self, case: Case) -> tuple[Sequence[Finding], list[str]]:
        select = sorted({case.rule, *(mark.rule for mark in case.marks)})
        if case.before is not None:
            return self._audit_pair(case.before, case.files, case.message, select), []
        # Nearly any case that replaces a test leaves some operation untested, which is beside its point.
        unasked = {checks.ON_OPERATIONS} - set(select)
        every = tuple(rule.name for rule in rules().values() if rule.command == "check" and rule.name not in unasked)
        self._files = case.files
        request = Request(select=every, use_baseline=False, allow_empty=True)
        report = self._engine.run(request)
        if not report.summary.tests:
            raise AuditError("no integration test was examined", "silence over nothing proves nothing, so add one")
        findings = (self._engine.run(request._replace(select=tuple(select))) if case.rule else report).findings
        return findings, results.describe(report, findings, case.own)


def _changes(case: Case, lines: Sequence[str]) -> Iterator[Fault]:
    if case.recorded is not None and list(case.recorded) != list(lines):
        changed = tuple(line for line in ndiff(case.recorded, lines) if line[0] in "-+")
        detail = f"differs from {results.FILE}; if it is right now, run with `--record`"
        yield Fault("changed result", case.name, detail, changes=changed)


def _compare(case: Case, findings: Sequence[Finding]) -> Iterator[Fault]:
    surplus = [(Mark(f.place.path, f.place.line, f.rule, f.severity), f.message) for f in findings]

    def take(mark: Mark, *fields: str) -> Mark | None:
        """Remove a finding that agrees with the marker in these fields."""
        for index, (found, _) in enumerate(surplus):
            if all(getattr(found, field) == getattr(mark, field) for field in fields):
                return surplus.pop(index)[0]
        return None

    def fault(kind: FaultKind, mark: Mark, detail: str) -> Fault:
        return Fault(kind, case.name, f"{mark.severity} `{mark.rule}` {detail}", mark.path, mark.line)

    misplaced = []
    for mark in [mark for mark in case.marks if not take(mark, *Mark._fields)]:
        if found := take(mark, "rule", "path", "line"):
            yield fault("wrong severity", mark, f"was reported as {found.severity}")
        else:
            misplaced.append(mark)
    for mark in misplaced:
        if found := take(mark, "rule", "path") or take(mark, "rule"):
            yield fault("wrong place", mark, f"was reported at {found.path}:{found.line}")
        else:
            yield fault("miss", mark, "was not reported")
    for found, message in surplus:
        yield fault("false alarm", found, f"was reported: {message}")


def empty_cells(cases: Sequence[Case], languages: Sequence[str]) -> Iterator[Fault]:
    """A rule needs a planted and an allowed case in each language to which it applies."""
    filled = {(case.language, case.kind, case.rule) for case in cases}
    for rule in rules().values():
        for language in (language for language in languages if language in rule.languages):
            for kind in (PLANTED, ALLOWED):
                if (language, kind, rule.name) not in filled:
                    yield Fault("empty cell", f"{language}/{kind}/{rule.name}", "holds no case")
