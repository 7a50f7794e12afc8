"""A report in each format. A format is a module with `render(report) -> str`, imported when asked for."""

from importlib import import_module

from auditor.model.findings import RANK, Finding
from auditor.model.report import Report

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "lsp")
# These have no room to say what was examined, so a command has to say it beside them.
WITHOUT_SUMMARY = ("gitlab", "lsp")


def render(report: Report, form: str, *, colour: bool = False) -> str:
    """`colour` only changes the formats that are meant for a terminal."""
    module = import_module(f"{__name__}.{form}")
    return str(module.render(report, colour) if form in ("text", "concise") else module.render(report))


def fails(finding: Finding, report: Report) -> bool:
    return RANK[finding.severity] >= RANK[report.fail_on]
