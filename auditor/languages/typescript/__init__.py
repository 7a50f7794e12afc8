"""TypeScript and JavaScript, with JSX."""

from auditor.languages.base import Language
from auditor.languages.specifiers import quoted_or_aliased
from auditor.languages.typescript.names import looks_private
from auditor.languages.typescript.resolve import NodeResolver
from auditor.model.facts import FileFacts


def _extract(source: bytes, dialect: str) -> FileFacts:
    # A run whose facts are all cached never needs the parser.
    from auditor.languages.typescript.extract import extract

    return extract(source, dialect)


LANGUAGE = Language(
    name="typescript",
    extract=_extract,
    resolver=NodeResolver,
    looks_private=looks_private,
    specifiers=quoted_or_aliased,
    folder_files=("index",),
    properties=True,
    manifests=(
        "package.json",
        "pnpm-workspace.yaml",
        "lerna.json",
        "ng-package.json",
        "tsconfig*.json",
        "jsconfig*.json",
        "jest*.json",
        "jest*.config.*",
        "vite*.config.*",
        "vitest.workspace.*",
        "playwright*.config.*",
        "bunfig.toml",
        "cypress*.config.*",
        ".mocharc*",
        "jasmine*",
    ),
    path_names={
        "__filename": "file",
        "__dirname": "folder",
        "import.meta.url": "file",
        "import.meta.filename": "file",
        "import.meta.dirname": "folder",
    },
    keeps_imports=True,
    copying_imports=(b"require",),
)
