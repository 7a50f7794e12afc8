"""The quick fixes of a finding: the public import, `allow`, and a suppression, in that order of merit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol import types

from auditor.adoption.fixes import Edit, fix_edits
from auditor.engine.pipeline import Engine
from auditor.lsp.allow import allowance
from auditor.lsp.project import FAILURE
from auditor.lsp.suppress import suppression
from auditor.lsp.view import View
from auditor.model.findings import Finding
from auditor.model.report import Report
from auditor.model.symbols import Symbol
from auditor.output.words import printable


def for_findings(engine: Engine, view: View, findings: Sequence[Finding]) -> list[types.CodeAction]:
    actions = []
    for finding in findings:
        diagnostic = view.typed(finding)
        for title, edits, is_preferred in _offers(engine, view.report, finding):
            changes: dict[str, list[types.TextEdit]] = {}
            for place, text in edits:
                changes.setdefault(view.uri(place.path), []).append(types.TextEdit(view.span(place), text))
            action = types.CodeAction(
                printable(title),
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[diagnostic],
                is_preferred=is_preferred,
                edit=types.WorkspaceEdit(changes),
            )
            actions.append(action)
    return actions


def _offers(engine: Engine, report: Report, finding: Finding) -> Iterator[tuple[str, list[Edit], bool]]:
    if finding.rule == FAILURE:
        return
    is_directive = finding.rule == "bad-suppression"
    # The engine's tree already holds the unsaved texts, so there are no overlays to add.
    if edits := fix_edits(engine, report, finding, {}):
        yield "Remove the unused suppression" if is_directive else "Import from the public path", edits, True
    for entry in report.entrypoints:
        if entry.name == finding.entrypoint and (items := _to_allow(engine, report, finding)):
            edits = allowance(entry, items, report.text_of(entry.place.path))
            if edits:
                yield f"Add {', '.join(items)} to `allow` of `{entry.name}`", edits, False
    if not is_directive and (edit := suppression(finding, report.text_of(finding.place.path))):
        yield f"Suppress `{finding.rule}` here, with a reason", [edit], False


def _to_allow(engine: Engine, report: Report, finding: Finding) -> list[str]:
    """The narrowest items of `allow` that would excuse the finding."""
    if finding.rule not in ("internal-import", "entrypoint-bypass"):
        return []
    linker = engine.link()
    boundaries = linker.boundaries
    files = [test.place.path for test in report.tests if test.id in finding.users]
    symbols: list[Symbol] = []
    for path in dict.fromkeys(files or [finding.place.path]):
        linked = linker.link_file(path)
        for test in linked.tests:
            # `allow` does not excuse a test that goes through no entrypoint at all.
            if test.entrypoints and linker.project.place(test.at) == finding.place:
                symbols += [call.symbol for call in test.passage.bypassing_calls]
        for imported in linked.imports:
            if linker.project.place(imported.at) == finding.place:
                symbols += [brought.symbol for brought in imported.brings if not brought.type_only]
    guarded = (symbol for symbol in symbols if boundaries.is_guarded(symbol))
    return sorted({f"{symbol.path}:{symbol.root}" if symbol.name else symbol.path for symbol in guarded})
