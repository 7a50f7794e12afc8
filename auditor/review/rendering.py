"""A review in the formats of `audit check`, with what the change does to the suite."""

from __future__ import annotations

from collections.abc import Sequence

from auditor import output
from auditor.comparison.suite import is_deletion
from auditor.model.report import Report
from auditor.output import styled
from auditor.output.words import counted
from auditor.review.gate import Review

_LISTED = 10


def render(review: Review, report: Report, form: str, telling: output.Telling) -> str:
    changes = review.changes
    if form == "json":
        from auditor.output.json import document, finding_json

        content = {
            "tests_added": changes.tests_added,
            "tests_removed": changes.tests_removed,
            "claims_lost": changes.claims_lost,
            "operations_untested": changes.operations_untested,
        }
        return document(report, findings=[finding_json(each) for each in report.findings], changes=content)
    if form == "markdown":
        from auditor.output.markdown import prose

        heading, _, rest = output.render(report, form, telling).partition("\n\n")
        return "\n".join([f"{heading} review", "", *(f"- {prose(line)}" for line in opening(review)), "", rest])
    if form != "text":
        return output.render(report, form, telling)
    from auditor.output.text import blocks

    deleted = tuple(each for each in report.findings if is_deletion(each))
    others = tuple(each for each in report.findings if not is_deletion(each))
    lines: list[styled.Line] = [*([(line, "bold")] for line in opening(review)), []]
    lines += blocks(report._replace(findings=others))
    # Each is shown alone, since a group would hide which tests are gone, and why.
    lines += (line for each in deleted for line in blocks(review.base_report._replace(findings=(each,))))
    return styled.paint([*lines, *styled.closing(report, telling.examined)], telling.colour)


def opening(review: Review) -> list[str]:
    added, removed, claims, operations = review.changes
    return [
        f"since `{review.base}`: {counted(added, 'test')} added, {removed} removed",
        f"claims lost: {_listed(claims)}",
        f"operations untested: {_listed(operations)}",
    ]


def examined(review: Review) -> str:
    return f"examined the change: {counted(review.tests, 'test')} compared in {counted(review.files, 'file')}"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(f"`{name}`" for name in names[:_LISTED]) + more or "none"
