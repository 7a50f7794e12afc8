"""What the spelling of a name or a file name says about it."""

from __future__ import annotations

import re
from functools import cache

from auditor.languages.base import FileRole

DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")

_NOT_PRIVATE = frozenset({"_", "__dirname", "__filename", "__esModule"})
_SETUP_STEM = re.compile(
    r"(?:jest|vitest|mocha|tests?)[\w.-]*?[.-]?setup|setup[.-]?(?:jest|vitest|tests?)", re.IGNORECASE
)
_TEST_STEM = re.compile(r"(?:[._-](?:test|spec)|\.cy|\.e2e)$|^test(?:-|$)")


@cache
def looks_private(name: str) -> bool:
    return name.startswith("_") and name not in _NOT_PRIVATE and not (name.startswith("__") and name.endswith("__"))


def file_role(path: str) -> FileRole:
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0]
    if "__mocks__" in folders or (_SETUP_STEM.fullmatch(stem) and not stem.endswith((".test", "-test"))):
        return "support"
    if name.endswith(DECLARATIONS):
        return "support" if "__tests__" in folders else "source"
    return "test" if "__tests__" in folders or _TEST_STEM.search(stem) else "source"
