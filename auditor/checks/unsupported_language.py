"""Integration tests in a language that is not audited."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.languages import OTHER_LANGUAGES
from auditor.model.findings import Finding, Place


def check(context: Context) -> Iterator[Finding]:
    found: dict[str, list[str]] = {}
    for path in context.project.tree.paths:
        language = OTHER_LANGUAGES.get(path.rpartition(".")[2])
        if language and not context.layout.excluded(path) and context.layout.path_reason(path):
            is_script = language == "shell" and not context.layout.is_named_test(path)
            found.setdefault(language, []).extend([] if is_script else [path])
    for language, paths in found.items():
        if paths:
            count = f"{len(paths)} integration test files are" if paths[1:] else "this integration test file is"
            message = f"{count} in {language}, which is not audited"
            yield Finding("unsupported-language", "advisory", Place.on_line(min(paths), 1), message, cause=language)
