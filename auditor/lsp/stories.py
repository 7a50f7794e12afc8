"""Hovering over a test's name shows what `audit why` does."""

from __future__ import annotations

import re

from lsprotocol import types

from auditor.engine import stories
from auditor.engine.pipeline import Engine
from auditor.lsp.view import View
from auditor.output import why
from auditor.output.styled import paint


def hover(
    engine: Engine, view: View, path: str, position: types.Position, kind: types.MarkupKind
) -> types.Hover | None:
    named = [test for test in view.report.tests if test.place.path == path and view.holds(test.place, position)]
    if not named:
        return None
    ids = {test.id for test in named}
    told = [story for story in stories.at_line(engine.link(), path, named[0].place.line) if story.test.id in ids]
    text = paint(why.as_lines(told), colour=False)
    if kind == types.MarkupKind.Markdown:
        # The fence is longer than any in the test's own text, which therefore stays text.
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        text = f"{fence}text\n{text}{fence}"
    return types.Hover(types.MarkupContent(kind, text), view.span(named[0].place))
