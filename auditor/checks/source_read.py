"""A test that reads the product's source as data."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from auditor.checks.context import Context
from auditor.model.findings import Finding, Severity
from auditor.model.linked import LinkedTest
from auditor.model.symbols import has
from auditor.model.timeline import ChangedFolder, Read, Step, outward

_DECLARATION = re.compile(r"@source-inspection\b\W*\w")


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if test.passage.is_exempt:
        return
    for event, read, suspect in _reads(test):
        files = context.search.files_read(read)
        sources = [path for path in files if _is_source(context, path)]
        if len(sources) * 2 <= len(files) or context.boundaries.is_trusted(event.at.path):
            continue
        if not _is_declared(context, test.at.path) and not _is_declared(context, event.at.path):
            others = len(sources) - 1
            what = f"`{sources[0]}`" + (f" and {others} more file{'s' if others > 1 else ''}" if others else "")
            message, related = f"reads the source of {what} as data", context.chain(event.chain)
            idioms = context.project.idioms(test.language)
            are_templates = all(idioms.lies_in("template-folder", path) for path in sources)
            is_material = are_templates or _only_checks_outcomes(test)
            severity: Severity = "advisory" if is_material else "blocking"
            if suspect and not is_material:
                severity, message = "uncertain", f"{message}, unless {suspect} changes the working folder"
            yield context.about(test, "source-read", severity, message, event.at, cause=sources[0], related=related)


def _only_checks_outcomes(test: LinkedTest) -> bool:
    """Whether each check is about something that the product did, so that the source is an input or an expectation."""
    checks = [check for check in test.checks if not check.weak] or test.checks[-1:]
    return bool(checks) and all(has(check.tags, "reply", "run", "direct", "result") for check in checks)


class _Folder(NamedTuple):
    """The working folder. `path` is None for the runner's own, and empty for an unknown one.

    The `suspect` is code that is not read, and may have changed it since.
    """

    path: str | None = None
    suspect: str = ""

    def resolve(self, step: Read | ChangedFolder) -> "_Folder":
        """Where a step's path leads from here."""
        if not step.written:
            return _Folder(step.path)
        if self.path is None:
            return self._replace(path=step.path)
        return self._replace(path=self.path and f"{self.path}/{step.written}")

    def after(self, step: ChangedFolder) -> "_Folder":
        return self._replace(suspect=self.suspect or step.suspect) if step.suspect else self.resolve(step)


def _reads(test: LinkedTest) -> Iterator[tuple[Read, str, str]]:
    """Each read whose path is known, with that path and the suspect that may make it another."""
    if not test.timeline.reached(Read):
        return
    suspects: dict[tuple[Read, str], str] = {}
    for run in test.timeline.runs:
        folder = while_loading = _Folder()
        for step in run:
            if isinstance(step, ChangedFolder):
                folder = folder.after(step)
                if _is_loading(step) and not step.is_by_runner:
                    while_loading = while_loading.after(step)
            elif isinstance(step, Read):
                path, suspect = (while_loading if _is_loading(step) else folder).resolve(step)
                if path and suspects.get((step, path)) != "":
                    suspects[step, path] = suspect
    for (read, path), suspect in suspects.items():
        yield read, path, suspect


def _is_loading(step: Step) -> bool:
    """Whether a step is made while the files are loaded, and so before any test, fixture or hook."""
    return all(hop.call is not None for hop in outward(step.chain))


def _is_source(context: Context, path: str) -> bool:
    if path not in context.project.code or not context.layout.is_product(path):
        return False
    return bool(context.boundaries.covering(path)) or context.project.resolver_for(path).is_published(path)


def _is_declared(context: Context, path: str) -> bool:
    return any(_DECLARATION.search(comment.text) for comment in context.project.facts(path).comments)
