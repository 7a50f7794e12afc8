"""The page and its sections. All of it is in the markup: the script only filters and pages."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from auditor import __version__
from auditor.model.documents import Target
from auditor.model.report import ClaimReport, Field, Report, TestReport, reasons_of
from auditor.output.words import counted, examined, found
from auditor.report.findings import findings_list
from auditor.report.markup import Content, Html, badge, filtered, item, location, prose, remark, row, table, tag
from auditor.report.operations import operations_section
from auditor.report.picture import picture
from auditor.report.traffic import Folder, Traffic, traffic, unguarded_folders

_VERDICTS = ("bypass", "unverified", "through")
_STATES = ("broken", "not provable", "absent", "met")
_TESTS_UNFOLDED = 3


def render(report: Report, product: Iterable[str]) -> str:
    """`product` holds the paths of the product's source files."""
    style, script = (Html(Path(__file__).with_name(name).read_text("utf-8")) for name in ("page.css", "page.js"))
    # A second guard behind the escaping: the browser runs only this script and loads nothing.
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; base-uri 'none'"
    title = f"Audit of {Path(report.root).name}"
    folders = unguarded_folders(report, product)
    flows = list(traffic(report))
    sections: list[tuple[str, int, Content]] = [
        ("Entrypoints", len(flows), _entrypoints(flows)),
        ("Operations", len(report.surface.operations), operations_section(report.surface)),
        ("Unguarded folders", len(folders), _folders(folders)),
        ("Claims", len(report.claims), _claims(report.claims)),
        ("Findings", len(report.findings), findings_list(report)),
        ("Tests", len(report.tests), _tests(report.tests, flows)),
    ]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", name="generator", content=f"audit {__version__}"),
        tag("title", title),
        tag("style", style),
    )
    links = (tag("a", name, " ", tag("small", count), href=f"#{_anchor(name)}") for name, count, _ in sections)
    main = (tag("section", tag("h2", name), content, id=_anchor(name)) for name, _, content in sections)
    body = tag("body", tag("nav", links), tag("main", _header(title, report), main), tag("script", script))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _anchor(name: str) -> str:
    return name.lower().replace(" ", "-")


def _header(title: str, report: Report) -> Html:
    counts = report.summary._asdict()
    tiles = (
        tag("li", tag("b", counts[name]), f" {name}", class_=f"card {name if counts[name] else 'absent'}")
        for name in ("through", "bypass", "unverified", "blocking", "uncertain", "advisory")
    )
    return tag(
        "header",
        tag("h1", title),
        remark(f"{examined(report.summary)}; {found(report.summary)}"),
        tag("ul", tiles, class_="tiles"),
        (tag("p", tag("b", "note: "), prose(note), class_="note") for note in report.notes),
    )


def _entrypoints(flows: Sequence[Traffic]) -> Iterator[Html]:
    if not flows:
        yield remark(
            prose("None is documented, so no test can be shown to go through one. `audit init` proposes them.")
        )
    for flow in flows:
        entry = flow.entrypoint
        facts: dict[str, Content] = {
            "handler": _targets(entry.handlers),
            "test via": prose(entry.test_via),
            "scope": _targets(entry.scope),
            "allow": _targets(entry.allow),
        }
        links = (
            tag("a", f"List the {counted(len(tests), 'test')} {how}", href="#tests", data_route=f"{how} {entry.name}")
            for how, tests in _routes(flow)
            if tests
        )
        labels = tag("h3", entry.name), badge(entry.type), badge("planned") if entry.planned else None
        yield tag(
            "article",
            tag("div", labels, location(entry.place), class_="labels"),
            tag("dl", (tag("div", tag("dt", name), tag("dd", value)) for name, value in facts.items() if value)),
            tag("figure", picture(flow)),
            tag("p", links, class_="labels"),
            class_="card",
        )


def _routes(flow: Traffic) -> list[tuple[str, list[TestReport]]]:
    return [("through", flow.through), ("bypassing", flow.bypassing)]


def _targets(targets: Iterable[Target]) -> list[Content]:
    return _codes(":".join(filter(None, (target.path, target.symbol))) for target in targets)


def _codes(names: Iterable[str]) -> list[Content]:
    return [(tag("code", name), " ") for name in names]


def _folders(folders: Sequence[Folder]) -> Content:
    if not folders:
        return remark("Every product file lies behind an entrypoint.")
    rows = (row(tag("code", path), f"{unguarded} of {files}", data_item=item()) for path, unguarded, files in folders)
    return (
        remark(prose("No `scope` covers these product files, so a test that calls them directly is no bypass.")),
        filtered("folders", table(("Folder", "Unguarded files"), rows)),
    )


def _claims(claims: Sequence[ClaimReport]) -> Html:
    if not claims:
        return remark("No claim is registered.")
    states = {state for judged in claims for state in (judged.entry, judged.through, judged.exit)}
    return filtered(
        "claims",
        table(("Claim", "Entry", "Through", "Exit", "Tests"), map(_claim, claims)),
        state=[state for state in _STATES if state in states],
    )


def _claim(judged: ClaimReport) -> Html:
    claim = judged.claim
    tests: Content = [tag("div", _named(test)) for test in judged.tests] or badge("untested")
    if len(judged.tests) > _TESTS_UNFOLDED:
        tests = tag("details", tag("summary", counted(len(judged.tests), "test")), tests)
    level = badge(claim.level) if claim.level else None
    return row(
        [tag("b", claim.id), " ", level, tag("div", prose(claim.title)), location(claim.place)],
        _clause(judged, "entry"),
        _clause(judged, "through"),
        _clause(judged, "exit"),
        tests,
        data_item=item(state=[judged.entry, judged.through, judged.exit]),
    )


def _clause(judged: ClaimReport, field: Field) -> Content:
    clause = getattr(judged.claim, field)
    reasons = [tag("div", "Unproven: ", prose(each)) for each in reasons_of(judged.unproven, field) if judged.tests]
    return badge(getattr(judged, field)), tag("div", prose(clause.text)) if clause else None, reasons


def _named(test: TestReport) -> Content:
    return test.name, [" ", badge("skipped")] if test.skipped else None, tag("div", location(test.place))


def _tests(tests: Sequence[TestReport], flows: Sequence[Traffic]) -> Html:
    if not tests:
        return remark("No integration test was found.")
    routes: dict[str, list[str]] = {}
    for flow in flows:
        for how, taking in _routes(flow):
            for test in taking:
                routes.setdefault(test.id, []).append(f"{how} {flow.entrypoint.name}")
    rows = (
        row(
            _named(test),
            badge(test.verdict) if test.verdict else None,
            _codes(test.entrypoints),
            _codes(test.touches),
            ", ".join(dict.fromkeys(citation.id for citation in test.citations)),
            data_item=item(verdict=[test.verdict or ""], route=routes.get(test.id, ())),
        )
        for test in sorted(tests, key=lambda test: _VERDICTS.index(test.verdict or "unverified"))
    )
    return filtered(
        "tests",
        table(("Test", "Verdict", "Goes through", "Calls in scope", "Claims"), rows),
        verdict=[verdict for verdict in _VERDICTS if any(test.verdict == verdict for test in tests)],
        route=sorted({route for taken in routes.values() for route in taken}),
    )
