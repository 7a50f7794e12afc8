"""A code lens over each route and command, which names its tests and leads to them."""

from __future__ import annotations

from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from auditor.lsp.view import View
from auditor.model.report import OperationReport, Surface
from auditor.output.words import printable

SHOW_TEST = "audit.showTest"
_NAMES_SHOWN = 2
_MOST_OFFERED = 10
_WITHOUT_TESTS = {"untested": "untested", "unknown": "unknown: no test is shown to drive it"}


def for_file(view: View, surface: Surface, path: str) -> list[types.CodeLens]:
    return [_lens(view, each) for each in surface.operations if each.operation.place.path == path]


def _lens(view: View, item: OperationReport) -> types.CodeLens:
    offered = [
        {"name": printable(test.name), "uri": view.uri(test.place.path), "line": test.place.line - 1}
        for test in item.tests[:_MOST_OFFERED]
    ]
    title = printable(f"{item.operation.title}: {_state(item)}")
    return types.CodeLens(view.span(item.operation.place), types.Command(title, SHOW_TEST, arguments=[*offered]))


def _state(item: OperationReport) -> str:
    if not item.tests:
        return _WITHOUT_TESTS[item.state]
    names = ", ".join(test.name for test in item.tests[:_NAMES_SHOWN])
    more = f" and {len(item.tests) - _NAMES_SHOWN} more" if len(item.tests) > _NAMES_SHOWN else ""
    codes = f" ({', '.join(map(str, item.codes))})" if item.codes else ""
    return f"{item.state} by {names}{more}{codes}"


async def show_test(ls: LanguageServer, *tests: Any) -> None:
    """Open the test of a lens. Of several, the user picks one."""
    chosen = list(tests)
    if len(tests) > 1:
        choices = [types.MessageActionItem(f"{number}. {test['name']}") for number, test in enumerate(tests, 1)]
        question = types.ShowMessageRequestParams(types.MessageType.Info, "Go to which test?", choices)
        answer = await ls.window_show_message_request_async(question)
        chosen = [test for test, choice in zip(tests, choices, strict=True) if answer and choice.title == answer.title]
    for test in chosen:
        start = types.Position(test["line"], 0)
        shown = types.ShowDocumentParams(test["uri"], take_focus=True, selection=types.Range(start, start))
        await ls.window_show_document_async(shown)
