"""The Go front end."""

from __future__ import annotations

from auditor.languages.base import Language
from auditor.languages.go.names import is_unexported
from auditor.languages.go.resolve import GoResolver
from auditor.languages.specifiers import quoted
from auditor.model.facts import FileFacts


def _extract(source: bytes, dialect: str) -> FileFacts:
    # A run that finds all its facts in the cache never loads the parser.
    from auditor.languages.go.extract import extract

    return extract(source)


LANGUAGE = Language(
    name="go",
    extract=_extract,
    resolver=GoResolver,
    looks_private=is_unexported,
    specifiers=quoted,
    manifests=("go.mod", "go.work"),
    private_to_package=True,
    test_folder="folder",
)
