"""Integration tests in a language that is not audited."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.languages import OTHER_LANGUAGES
from auditor.model.findings import Finding, Place
from auditor.project.layout import Layout, unit_folder


def check(context: Context) -> Iterator[Finding]:
    found: dict[str, list[str]] = {}
    for path in context.project.tree.paths:
        language = OTHER_LANGUAGES.get(path.rpartition(".")[2])
        if language and not context.layout.excluded(path) and _is_integration_test(context.layout, path, language):
            found.setdefault(language, []).append(path)
    for language, paths in found.items():
        count = f"{len(paths)} integration test files are" if paths[1:] else "this integration test file is"
        message = f"{count} in {language}, which is not audited"
        yield Finding("unsupported-language", "advisory", Place.on_line(min(paths), 1), message, cause=language)


def _is_integration_test(layout: Layout, path: str, language: str) -> bool:
    """A test in a shell can only run programs, so it needs no word such as `e2e` in its path."""
    if language not in ("Bats", "shell"):
        return bool(layout.path_reason(path))
    is_test = language == "Bats" or (layout.is_named_test(path) and layout.in_test_folder(path))
    if is_test and not (layout.is_unit(path) or unit_folder(path) or layout.is_sample(path)):
        return True
    return bool(layout.path_reason(path)) and (language == "Bats" or layout.is_named_test(path))
