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
OTHER_LANGUAGES = {
    "java": "Java", "kt": "Kotlin", "scala": "Scala", "groovy": "Groovy", "cs": "C#", "fs": "F#", "rb": "Ruby",
    "php": "PHP", "swift": "Swift", "c": "C", "cc": "C++", "cpp": "C++", "cxx": "C++", "m": "Objective-C",
    "ex": "Elixir", "exs": "Elixir", "erl": "Erlang", "hs": "Haskell", "clj": "Clojure", "dart": "Dart",
    "lua": "Lua", "pl": "Perl", "zig": "Zig", "jl": "Julia", "ml": "OCaml", "bats": "Bats", "sh": "shell",
}  # fmt: skip
"""By their files' endings, the languages that are recognised and not audited."""
_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


@cache
def load(name: str) -> Language:
    """Import a front end at first need."""
    language: Language = import_module(f"auditor.languages.{name}").LANGUAGE
    return language


def dialect_of(path: str) -> str:
    """What, besides its text, decides a file's facts: its ending, or its name where that has a meaning."""
    base = path.rpartition("/")[2]
    return base if base.startswith("__init__.") else base[base.rfind(".") :]


def reader_of(path: str) -> str:
    """The language of a file that code loads by its path. Only Python loads scripts that have no ending."""
    return language_of(path) or "python"
