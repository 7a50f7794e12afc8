"""A test that reads the product's source as data."""

import re
from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.languages.base import ROOT
from auditor.model.findings import Finding
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Read

_DECLARATION = re.compile(r"@source-inspection\b\W*\w")


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if test.passage.is_exempt:
        return
    reads = test.timeline.reached(Read)
    has_moved = any(event.path is None for event in reads)
    for event in reads:
        if event.path is None or (has_moved and not event.path.startswith(ROOT)):
            continue
        files = context.search.files_read(event.path)
        sources = [path for path in files if _is_source(context, path)]
        if len(sources) * 2 <= len(files) or context.boundaries.is_trusted(event.at.path):
            continue
        if not _is_declared(context, test.at.path) and not _is_declared(context, event.at.path):
            others = len(sources) - 1
            what = f"`{sources[0]}`" + (f" and {others} more file{'s' * (others > 1)}" if others else "")
            message, related = f"reads the source of {what} as data", context.chain(event.chain)
            yield context.about(test, "source-read", "blocking", message, event.at, cause=sources[0], related=related)


def _is_source(context: Context, path: str) -> bool:
    if path not in context.project.code or not context.layout.is_product(path):
        return False
    return bool(context.boundaries.covering(path)) or context.project.resolver_for(path).is_published(path)


def _is_declared(context: Context, path: str) -> bool:
    return any(_DECLARATION.search(comment.text) for comment in context.project.facts(path).comments)
