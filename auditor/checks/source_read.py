"""A test that reads the product's source as data."""

import re
from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding, Severity
from auditor.model.linked import LinkedTest
from auditor.model.symbols import has
from auditor.model.timeline import Read

_DECLARATION = re.compile(r"@source-inspection\b\W*\w")
_TEMPLATES = re.compile(r"(?:^|/)_?(?:templates?|scaffolds?|skeletons?|boilerplates?)/")


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if test.passage.is_exempt:
        return
    for event, read in _reads(test):
        files = context.search.files_read(read)
        sources = [path for path in files if _is_source(context, path)]
        if len(sources) * 2 <= len(files) or context.boundaries.is_trusted(event.at.path):
            continue
        if not _is_declared(context, test.at.path) and not _is_declared(context, event.at.path):
            others = len(sources) - 1
            what = f"`{sources[0]}`" + (f" and {others} more file{'s' if others > 1 else ''}" if others else "")
            message, related = f"reads the source of {what} as data", context.chain(event.chain)
            is_material = _only_checks_outcomes(test) or all(map(_TEMPLATES.search, sources))
            severity: Severity = "advisory" if is_material else "blocking"
            yield context.about(test, "source-read", severity, message, event.at, cause=sources[0], related=related)


def _only_checks_outcomes(test: LinkedTest) -> bool:
    """Whether each check is about something that the product did, so that the source is an input or an expectation."""
    checks = [check for check in test.checks if not check.weak] or test.checks[-1:]
    return bool(checks) and all(has(check.tags, "reply", "run", "direct", "result") for check in checks)


def _reads(test: LinkedTest) -> Iterator[tuple[Read, str]]:
    """Each read with its path, unless that starts from a working folder which is unknown."""
    folder = None
    if not test.timeline.reached(Read):
        return
    for step in test.timeline.steps:
        if not isinstance(step, Read):
            continue
        if step.path is None:
            folder = step.written
        elif folder is None or not step.written:
            yield step, step.path
        elif folder:
            yield step, f"{folder}/{step.written}"


def _is_source(context: Context, path: str) -> bool:
    if path not in context.project.code or not context.layout.is_product(path):
        return False
    return bool(context.boundaries.covering(path)) or context.project.resolver_for(path).is_published(path)


def _is_declared(context: Context, path: str) -> bool:
    return any(_DECLARATION.search(comment.text) for comment in context.project.facts(path).comments)
