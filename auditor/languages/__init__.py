"""The front ends: each turns bytes into facts and names into files."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auditor.languages.base import Language

SUFFIXES = {
    "python": (".py",),
    "typescript": (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"),
    "go": (".go",),
    "rust": (".rs",),
}
_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


@cache
def load(name: str) -> Language:
    """Import a front end at first need."""
    language: Language = import_module(f"auditor.languages.{name}").LANGUAGE
    return language
