"""From a citation in a test to the claim that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol import types

from auditor.lsp.view import View
from auditor.model.documents import Claim
from auditor.model.findings import Place
from auditor.model.report import FIELDS, ContractResult, reasons_of
from auditor.output.lines import Lines
from auditor.output.words import printable

_CODE_OR_MARKUP = re.compile(r"(?<!`)`[^`]+`(?!`)|([\\`*_\[\]<>&!|~])")


def may_cite(text: str, position: types.Position) -> bool:
    """Every claim's id has a digit."""
    return any(map(str.isdigit, Lines(lambda _: text).at("", position.line + 1)))


def hover(view: View, path: str, position: types.Position, kind: types.MarkupKind) -> types.Hover | None:
    cited = _cited(view, path, position)
    if not cited:
        return None
    cards = ("\n".join(_card(claim, results, kind)) for claim, results in cited.items())
    return types.Hover(types.MarkupContent(kind, "\n\n---\n\n".join(cards)))


def definition(view: View, path: str, position: types.Position) -> list[types.Location] | None:
    return [_location(view, claim.place) for claim in _cited(view, path, position)] or None


def _cited(view: View, path: str, position: types.Position) -> dict[Claim, list[ContractResult]]:
    """The claims named here, each with how the tests that cite it here stand to its contract."""
    cited: dict[Claim, list[ContractResult]] = {}
    for item in view.report.claims:
        for test in item.tests:
            places = (citation.place for citation in test.citations if citation.id == item.claim.id)
            if any(place.path == path and view.holds(place, position) for place in places):
                cited.setdefault(item.claim, []).extend(one for one in test.contracts if one.claim == item.claim.key)
    return cited


def _card(claim: Claim, results: list[ContractResult], kind: types.MarkupKind) -> Iterator[str]:
    bold, quoted = ("**", _inert) if kind == types.MarkupKind.Markdown else ("", printable)
    level = f" ({claim.level})" if claim.level else ""
    yield f"{bold}{claim.id}{bold}{level}: {quoted(claim.title)}\n"
    for field in FIELDS:
        if clause := getattr(claim, field):
            states = ", ".join(sorted({getattr(result, field) for result in results}))
            yield f"- {bold}{field.title()}{bold}{f' ({states})' if states else ''}: {quoted(clause.text)}"
            for reason in reasons_of([each for result in results for each in result.unproven], field):
                yield f"  - unproven: {quoted(reason)}"
    yield f"\n{quoted(claim.place.path)}:{claim.place.line}"


def _inert(text: str) -> str:
    """A spec's Markdown with its code spans kept, and no link, image or HTML that an editor would follow."""
    return _CODE_OR_MARKUP.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], printable(text))


def _location(view: View, place: Place) -> types.Location:
    return types.Location(view.uri(place.path), view.span(place))
