"""The edit that suppresses a finding.

Each way to write the comment is tried, and read back as the engine reads it. So none lands inside a string, and
nothing here knows a language's syntax. The reason is left for the user to type: until then the comment suppresses
nothing and `bad-suppression` points at it, whereas a placeholder could be shipped unnoticed.
"""

from __future__ import annotations

from collections.abc import Iterator

from auditor import languages
from auditor.adoption.fixes import Edit
from auditor.documents.suppressions import Suppression, document_suppressions, read_suppressions
from auditor.lsp.edits import applied, insertion, line_ending
from auditor.model.findings import Finding
from auditor.model.text import Source
from auditor.output.lines import Lines

_COMMENTS = ("# {}", "// {}", "<!-- {} -->")
_LINES_TRIED = 12


def suppression(finding: Finding, text: str) -> Edit | None:
    path = finding.place.path
    was_broken = _read(path, text)[1]
    for edit in _candidates(finding, text):
        directives, is_broken = _read(path, applied(text, edit))
        line = finding.place.line + edit.text.endswith(("\n", "\r"))
        covering = (found for found in directives if found.first_line <= line <= found.last_line)
        if is_broken <= was_broken and any(found.rules == (finding.rule,) and not found.reason for found in covering):
            return edit
    return None


def _candidates(finding: Finding, text: str) -> Iterator[Edit]:
    path, first = finding.place.path, finding.place.line
    lines = Lines(lambda _: text)
    comments = [form.format(f"audit: ignore[{finding.rule}] ") for form in _COMMENTS]
    beside = [insertion(path, first, len(lines.at(path, first)) + 1, f"  {comment}") for comment in comments]
    if languages.language_of(path) is None:
        yield from beside  # A line of its own would split a Markdown list or table.
    for number in range(first, max(first - _LINES_TRIED, 0), -1):
        line = lines.at(path, number)
        indent = line[: len(line) - len(line.lstrip())]
        yield from (insertion(path, number, 1, indent + comment + line_ending(text)) for comment in comments)
        if number == first:
            yield from beside


def _read(path: str, text: str) -> tuple[list[Suppression], bool]:
    """A file's directives, and whether its syntax is invalid."""
    source = Source(path, text.encode())
    language = languages.language_of(path)
    if language is None:
        return document_suppressions(source), False
    facts = languages.load(language).extract(source.data, path[path.rfind(".") :])
    return read_suppressions(source, facts.comments), facts.problem is not None
