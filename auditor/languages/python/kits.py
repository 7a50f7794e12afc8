"""Test support that is shipped inside a package: fixtures, base test cases and factories."""

from __future__ import annotations

import re
from posixpath import dirname

from auditor.languages.python.layout import PythonLayout, ancestors, child

_NAME = re.compile(r"_?(?:test(?:ing|cases?|_?utils?|_?helpers?)?|pytest_?(?:plugins?|fixtures)|fixtures|factories)")
_SIGN = re.compile(
    r"^(?:@(pytest)(?:_asyncio)?\.fixture|(?:from|import) (factory|django_webtest|\w+(?=\.test\b))\b)", re.MULTILINE
)
_TEST_LIBRARIES = ("pytest", "factory", "django", "django_webtest", "rest_framework")


class Kits:
    """A name is not enough: `click/testing.py` is a feature. A kit is also built on someone else's test library."""

    def __init__(self, layout: PythonLayout) -> None:
        self._layout = layout
        self._folders: dict[str, bool] = {}

    def holds(self, path: str) -> bool:
        if _NAME.fullmatch(path.rpartition("/")[2].removesuffix(".py")) and self._uses_a_test_library(path):
            return True
        return self._is_kit(dirname(path))

    def _is_kit(self, folder: str) -> bool:
        if folder not in self._folders:
            is_named = _NAME.fullmatch(folder.rpartition("/")[2]) and self._layout.is_package(dirname(folder))
            files = (child(folder, name) for name in sorted(self._layout.folders.get(folder, ())) if is_named)
            self._folders[folder] = bool(folder) and (
                self._is_kit(dirname(folder)) or any(map(self._uses_a_test_library, files))
            )
        return self._folders[folder]

    def _uses_a_test_library(self, path: str) -> bool:
        if not path.endswith(".py") or not any(map(self._layout.is_package, ancestors(path))):
            return False
        # For a test library or one of its plugins, such code is the product.
        own = self._layout.project(self._layout.owner(path)).name
        used = (decorator or imported for decorator, imported in _SIGN.findall(self._layout.files.text(path)))
        return not own.startswith(("pytest", "factory")) and any(
            name in _TEST_LIBRARIES and name not in self._layout.installed for name in used
        )
