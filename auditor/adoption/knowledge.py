"""The frameworks and naming habits of rules/idioms/frameworks.toml."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from functools import cache
from posixpath import dirname
from typing import Any, NamedTuple

from auditor.project.naming import words_of
from auditor.resources import data_folder


class Framework(NamedTuple):
    language: str
    type: str
    test_via: str
    name: str = ""
    makers: Sequence[str] = ()
    files: Sequence[str] = ()
    modules: Sequence[str] = ()
    via: Sequence[str] = ()
    argument: bool = False
    whole: bool = False


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((data_folder("rules") / "idioms" / "frameworks.toml").read_text(encoding="utf-8"))


def frameworks(language: str) -> list[Framework]:
    return [Framework(**entry) for entry in _table()["framework"] if entry["language"] == language]


def command_makers(language: str) -> list[str]:
    return list(_table()["commands"][language])


@cache
def words(kind: str) -> frozenset[str]:
    return frozenset(_table()["words"][kind])


def suggests(kind: str, name: str) -> bool:
    """Whether a name or path has a word of this kind."""
    return not words(kind).isdisjoint(words_of(name))


def is_factory(name: str) -> bool:
    """Whether a name is like `app`, `create_app` or `NewApplication`."""
    core = words_of(name) - words("filler")
    return bool(core) and core <= words("application")


def is_example(path: str, within: str = "") -> bool:
    """Whether a file lies among examples, tools and the like, seen from a folder above it."""
    folders = [folder.strip("_.").lower() for folder in path[len(within) :].lstrip("/").split("/")[:-1]]
    return not (words("example").isdisjoint(folders) and words("example-on-top").isdisjoint(folders[:1]))


def is_aside(path: str, within: str = "") -> bool:
    """Whether a program that starts in this file is likely not the product."""
    folders = dirname(path[len(within) :])
    return is_example(path, within) or suggests("example", folders) or suggests("aside", folders)


def address_type(word: str) -> str | None:
    return next((kind for kind, known in _table()["addresses"].items() if word in known), None)
