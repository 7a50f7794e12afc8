"""The tests and the claims of a report, as tables and as JSON."""

from collections.abc import Iterable, Sequence

from auditor.model.report import FIELDS, ClaimReport, Report, TestReport, reasons_of
from auditor.output.json import document
from auditor.output.styled import Line, table
from auditor.output.words import counted, examined

_NAMES_SHOWN = 5


def tests_table(report: Report) -> list[Line]:
    header = ("place", "test", "verdict", "entrypoints", "claims", "integration because")
    rows = [
        (_line_of(test), _name(test), test.verdict or "-", _cell(test.entrypoints), _cell(_cited(test)), test.reason)
        for test in report.tests
    ]
    return _closed(table(header, rows) if rows else [], report, examined(report.summary))


def claims_table(report: Report) -> list[Line]:
    header = ("claim", "place", "level", "entry", "through", "exit", "tests")
    rows = [
        (
            item.claim.id,
            f"{item.claim.place.path}:{item.claim.place.line}",
            item.claim.level or "-",
            item.entry,
            item.through,
            item.exit,
            _cell(_first([*map(_name, item.tests)])),
        )
        for item in report.claims
    ]
    cited = sum(bool(item.tests) for item in report.claims)
    total = f"{counted(len(rows), 'claim')}: {cited} cited by a test, {len(rows) - cited} by none"
    reasons = [line for item in report.claims if item.tests for line in _unproven(item)]
    gap: list[Line] = [[]] if reasons else []
    return _closed([*table(header, rows), *gap, *reasons] if rows else [], report, total)


def _unproven(item: ClaimReport) -> list[Line]:
    """Which parts of a claim's contract are not shown."""
    named = [(field, reason) for field in FIELDS for reason in _first(reasons_of(item.unproven, field))]
    return [[(f"unproven: {field.title()} of {item.claim.id}: ", "yellow"), (reason, "")] for field, reason in named]


def tests_json(report: Report) -> str:
    return document(report, tests=[test_json(test) for test in report.tests])


def claims_json(report: Report) -> str:
    return document(report, claims=[_claim_json(item) for item in report.claims])


def test_json(test: TestReport) -> dict[str, object]:
    return {
        "id": test.id,
        "name": test.name,
        "path": test.place.path,
        "line": test.place.line,
        "language": test.language,
        "reason": test.reason,
        "verdict": test.verdict,
        "entrypoints": list(test.entrypoints),
        "claims": _cited(test),
        "skipped": test.skipped,
        "never_run": test.never_run,
    }


def _claim_json(item: ClaimReport) -> dict[str, object]:
    claim = item.claim
    clauses = {"entry": claim.entry, "through": claim.through, "exit": claim.exit}
    return {
        "id": claim.id,
        "spec": claim.spec,
        "title": claim.title,
        "level": claim.level,
        "path": claim.place.path,
        "line": claim.place.line,
        "entry": item.entry,
        "through": item.through,
        "exit": item.exit,
        "unproven": {field: reasons_of(item.unproven, field) for field in FIELDS},
        "contract": {name: clause.text if clause else None for name, clause in clauses.items()},
        "tests": [test_json(test) for test in item.tests],
    }


def _closed(lines: list[Line], report: Report, total: str) -> list[Line]:
    gap: list[Line] = [[]] if lines else []
    return [*lines, *gap, *([(f"note: {note}", "")] for note in report.notes), [(total, "bold")]]


def _cited(test: TestReport) -> list[str]:
    return list(dict.fromkeys(citation.id for citation in test.citations))


def _line_of(test: TestReport) -> str:
    return f"{test.place.path}:{test.place.line}"


def _name(test: TestReport) -> str:
    if test.never_run:
        return f"{test.name} (never runs)"
    return f"{test.name} (skipped)" if test.skipped else test.name


def _first(items: Sequence[str]) -> list[str]:
    rest = len(items) - _NAMES_SHOWN
    return [*items[:_NAMES_SHOWN], *([f"and {rest} more"] if rest > 0 else [])]


def _cell(items: Iterable[str]) -> str:
    return ", ".join(items) or "-"
