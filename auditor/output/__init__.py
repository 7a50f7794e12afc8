"""A report in each format. A format is a module with a `render` function, imported when asked for."""

import posixpath
from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from auditor.model.findings import RANK, Finding, Place
from auditor.model.report import Report

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "lsp")
# These have no room to say what was examined, so a command has to say it beside them.
WITHOUT_SUMMARY = ("gitlab", "lsp")
# A code host finds the files that these name from the top of the repository.
FOR_CODE_HOSTS = ("github", "gitlab", "sarif")
# These hold counts and no sentences, and their `render` takes only the report.
_DATA = ("json", "sarif", *WITHOUT_SUMMARY)


class Telling(NamedTuple):
    """How a format speaks to people. `colour` only changes those that are meant for a terminal.

    `examined` says what the run looked at, where that is not the tests and their verdicts.
    """

    colour: bool = False
    examined: str = ""


PLAIN = Telling()


def render(report: Report, form: str, telling: Telling = PLAIN) -> str:
    module = import_module(f"{__name__}.{form}")
    return str(module.render(report) if form in _DATA else module.render(report, telling))


def below(folder: str, report: Report) -> Report:
    """The report with its findings' paths as they are from a higher folder, in which the root is `folder`."""

    def moved(place: Place) -> Place:
        return place._replace(path=posixpath.normpath(posixpath.join(folder, place.path)))

    findings = (
        finding._replace(
            place=moved(finding.place),
            related=tuple(each._replace(place=moved(each.place)) for each in finding.related),
        )
        for finding in report.findings
    )
    return report._replace(findings=tuple(findings))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -RANK[finding.severity])


def fails(finding: Finding, report: Report) -> bool:
    return RANK[finding.severity] >= RANK[report.fail_on]
