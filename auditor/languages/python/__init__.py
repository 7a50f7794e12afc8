"""The Python front end."""

from __future__ import annotations

from auditor.languages.base import Language
from auditor.languages.python.manifests import MANIFESTS
from auditor.languages.python.resolve import PythonResolver
from auditor.languages.python.specifiers import specifiers
from auditor.languages.python.surface import is_private
from auditor.model.facts import FileFacts


def _extract(source: bytes, dialect: str) -> FileFacts:
    # A run that is served from the cache never loads the parser.
    from auditor.languages.python.extract import extract

    return extract(source, dialect)


LANGUAGE = Language(
    name="python",
    extract=_extract,
    resolver=PythonResolver,
    looks_private=is_private,
    specifiers=specifiers,
    manifests=MANIFESTS,
    folder_files=("__init__",),
    rebinds_names=True,
    properties=True,
    lazy_async=True,
    checks_types=False,
    path_names={"__file__": "file"},
    copying_imports=(b"import",),
)
