"""The outcome in the formats of `audit check`, with each finding's commit and the table of rounds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, zip_longest

from auditor import output
from auditor.engine.baseline import fingerprinted
from auditor.history.commits import Outcome
from auditor.history.intents import Attack
from auditor.history.rounds import Round
from auditor.model.findings import Severity
from auditor.model.report import Report, Summary
from auditor.output import styled
from auditor.output.markdown import prose
from auditor.output.text import blocks
from auditor.output.words import counted

_HEADER = ("round", "red", "green", "attacks added", "files the defence changed", "total attacks", "total files")
_NO_ROUNDS = "rounds: none, since no commit is RED or GREEN"
_SHORT = 12


def report_of(outcome: Outcome, root: str, fail_on: Severity, rules: Sequence[str]) -> Report:
    """Findings are in the order of their commits, and within one in the order of their places."""
    findings = fingerprinted([shown.finding for shown in outcome.shown])
    counts = Counter(finding.severity for finding in findings)
    summary = Summary(len(outcome.files), outcome.tests)._replace(
        blocking=counts["blocking"], uncertain=counts["uncertain"], advisory=counts["advisory"]
    )
    latest = {shown.finding.place.path: shown for shown in outcome.shown}

    def text_of(path: str) -> str:
        return outcome.text_of(latest[path], path) if path in latest else ""

    return Report(root, tuple(findings), summary, tuple(outcome.notes), fail_on, text_of, rules=tuple(rules))


def render(outcome: Outcome, report: Report, form: str, telling: output.Telling) -> str:
    if form == "json":
        from auditor.output.json import document, finding_json

        rounds = [_round_json(*each) for each in _with_totals(outcome.rounds)]
        findings = [finding_json(finding) for finding in report.findings]
        return document(report, findings=findings, commits=len(outcome.messages), rounds=rounds)
    if form == "text":
        lines = [*_blocks(outcome, report), *styled.closing(report, telling.examined), *_table(outcome)]
        return styled.paint(lines, telling.colour)
    # The other formats have no field for the commit that a reader would see.
    named = tuple(
        each._replace(message=f"{each.message} (commit {(each.commit or '')[:_SHORT]})") for each in report.findings
    )
    text = output.render(report._replace(findings=named), form, telling)
    return f"{text}\n{_markdown_table(outcome)}" if form == "markdown" else text


def examined(outcome: Outcome) -> str:
    """Verdicts are not worked out here, so this counts commits."""
    compared = f"{counted(outcome.tests, 'test')} compared in {counted(len(outcome.files), 'file')}"
    return f"examined {counted(len(outcome.messages), 'commit')}: {compared}"


def _blocks(outcome: Outcome, report: Report) -> Iterator[styled.Line]:
    """Each finding is shown in the text of its own commit."""
    for _, run in groupby(outcome.shown, key=lambda shown: (shown.finding.commit, shown.tree)):
        group = list(run)
        findings = tuple(each.finding for each in group)
        yield from blocks(report._replace(findings=findings, text_of=partial(outcome.text_of, group[0])))


def _with_totals(rounds: Sequence[Round]) -> Iterator[tuple[Round, int, int]]:
    """Each round, with the attacks and the distinct files up to its end."""
    attacks, files = 0, set[str]()
    for each in rounds:
        attacks += len(each.attacks)
        files.update(each.defence)
        yield each, attacks, len(files)


def _attack(attack: Attack) -> str:
    return f"{attack.name}: {attack.intent or 'no intent stated'}"


def _cells(rounds: Sequence[Round]) -> Iterator[list[list[str]]]:
    for each, attacks, files in _with_totals(rounds):
        red, green = ([commit[:_SHORT] for commit in side] for side in (each.red, each.green))
        cells = [[str(each.number or "-")], red, green, [*map(_attack, each.attacks)], [*each.defence]]
        yield [*(cell or ["-"] for cell in cells), [str(attacks)], [str(files)]]


def _table(outcome: Outcome) -> list[styled.Line]:
    rows = [line for cells in _cells(outcome.rounds) for line in zip_longest(*cells, fillvalue="")]
    return [[], *styled.table(_HEADER, rows)] if rows else [[(_NO_ROUNDS, "")]]


def _markdown_table(outcome: Outcome) -> str:
    rows = [["<br>".join(map(prose, cell)) for cell in cells] for cells in _cells(outcome.rounds)]
    lines = [
        f"| {' | '.join(row)} |" for row in ([name.capitalize() for name in _HEADER], ["---"] * len(_HEADER), *rows)
    ]
    return "\n".join(["### Rounds", "", *lines] if rows else [_NO_ROUNDS]) + "\n"


def _round_json(each: Round, attacks: int, files: int) -> dict[str, object]:
    added = [
        {"test": name, "path": at.path, "line": at.line, "intent": intent or None} for name, at, intent in each.attacks
    ]
    return {
        "round": each.number,
        "red": each.red,
        "green": each.green,
        "attacks": added,
        "defence": list(each.defence),
        "total_attacks": attacks,
        "total_files": files,
    }
