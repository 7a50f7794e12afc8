"""All that a user would be told of a fixture, as lines of text, and the file in which a language records them.

Markers say which findings are right. The record holds the rest still: wording, columns, related places, verdicts.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from auditor.catalog import rules
from auditor.engine.atomic import write_file
from auditor.model.findings import Finding, Place
from auditor.model.report import Report, TestReport

FILE = "results.txt"
_HEAD = "Written by `audit selftest --record`. Read each change: a wrong result is a bug, and must not be recorded.\n"


def describe(report: Report, selected: Iterable[Finding], own: Collection[str]) -> list[str]:
    """`report` is that of every rule, which may absorb some of the `selected`. Only `own` files list their tests."""
    findings = {(each.place, each.rule, each.message): each for each in (*selected, *report.findings)}
    entries = [(test.place, [_test(test)]) for test in report.tests if test.place.path in own]
    entries += [(each.place, list(_finding(each))) for _, each in sorted(findings.items())]
    for item in (each for each in report.claims if each.claim.place.path in own):
        states = f"{item.entry}, {item.through}, {item.exit}"
        entries.append((item.claim.place, [f"claim {item.claim.id}: cited by {len(item.tests)}; {states}"]))
    lines = [", ".join(f"{count} {name}" for name, count in report.summary._asdict().items() if count)]
    lines += (f"note: {note}" for note in report.notes)
    path = None
    for place, (first, *rest) in sorted(entries, key=lambda entry: entry[0][:2]):
        if place.path != path:
            lines.append(path := place.path)
        lines += [f"  {_span(place)} {first}", *(f"      {line}" for line in rest)]
    return [line if line.isprintable() else ascii(line) for line in lines]


def _span(place: Place) -> str:
    end = place.end_column if place.end_line == place.line else f"{place.end_line}:{place.end_column}"
    return f"{place.line}:{place.column}-{end}"


def _test(test: TestReport) -> str:
    facts = [
        " ".join([test.verdict or "", *test.entrypoints]),
        "skipped" if test.skipped else "",
        "" if test.reason == "`integration` in its path" else test.reason,
        f"calls {' '.join(each.rpartition(':')[2] for each in test.touches)}" if test.touches else "",
        *(f"{each.claim.rpartition('#')[2]} {each.entry}, {each.through}, {each.exit}" for each in test.contracts),
    ]
    return f"test {test.id.partition('::')[2]}: {'; '.join(filter(None, facts))}"


def _finding(finding: Finding) -> Iterator[str]:
    about = " ".join(filter(None, [finding.entrypoint, *finding.claims, finding.fingerprint[:6]]))
    yield f"{finding.severity}[{finding.rule}] {finding.message} ({about})"
    for place, message in finding.related:
        yield f"{'' if place.path == finding.place.path else place.path + ':'}{_span(place)} {message}"
    if finding.help != rules()[finding.rule].help:
        yield f"help: {finding.help}"


def read(language: Path) -> dict[str, list[str]] | None:
    """The lines of each case; None if the language keeps no record."""
    file = language / FILE
    if not file.is_file():
        return None
    parts = re.split(r"^== (.*)$", file.read_text("utf-8", "replace"), flags=re.MULTILINE)
    return {name: text.strip("\n").split("\n") for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def write(language: Path, results: Mapping[str, Sequence[str]]) -> None:
    sections = ("".join(f"{line}\n" for line in (f"== {name}", *results[name])) for name in sorted(results))
    write_file(language / FILE, "\n".join([_HEAD, *sections]).encode(), language.resolve())
