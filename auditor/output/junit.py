"""JUnit XML. A finding that fails the run is a failure and any other is skipped, so both agree with the status."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.model.findings import Finding
from auditor.model.report import Report
from auditor.output import Telling, fails
from auditor.output.words import closing_lines, details, printable, where


def render(report: Report, telling: Telling) -> str:
    by_file: dict[str, list[Finding]] = {}
    for finding in report.findings:
        by_file.setdefault(finding.place.path, []).append(finding)
    suites = Element("testsuites", _counts("audit", report.findings, report))
    for path, findings in by_file.items():
        suite = SubElement(suites, "testsuite", _counts(path, findings, report))
        suite.extend(_case(finding, report) for finding in findings)
    if not by_file:
        # Many readers reject a report without a single case.
        SubElement(SubElement(suites, "testsuite", suites.attrib), "testcase", name="no findings", classname="audit")
    SubElement(suites[-1], "system-out").text = "\n".join(closing_lines(report, telling.examined))
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _counts(name: str, findings: Sequence[Finding], report: Report) -> dict[str, str]:
    failures = sum(fails(finding, report) for finding in findings)
    counts = {"tests": len(findings) or 1, "failures": failures, "errors": 0, "skipped": len(findings) - failures}
    return {"name": printable(name), **{key: str(count) for key, count in counts.items()}}


def _case(finding: Finding, report: Report) -> Element:
    # `printable` also removes the control characters that XML cannot hold in any form.
    place, message = finding.place, printable(finding.message)
    path = printable(place.path)
    name = f"{finding.rule} at {place.line}:{place.column}"
    case = Element("testcase", name=name, classname=path, file=path, line=str(place.line))
    outcome = SubElement(case, "failure" if fails(finding, report) else "skipped", message=message)
    heading = f"{printable(where(place))}: {finding.severity}[{finding.rule}]: {message}"
    outcome.text = "\n".join([heading, *details(finding)])
    return case
