"""The frameworks and naming habits of rules/idioms/frameworks.toml."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from posixpath import basename, dirname
from typing import Any, NamedTuple

from auditor.project.naming import words_of
from auditor.resources import data_folder


class Framework(NamedTuple):
    language: str
    type: str
    test_via: str
    name: str = ""
    makers: Sequence[str] = ()
    servers: Sequence[str] = ()
    files: Sequence[str] = ()
    modules: Sequence[str] = ()
    via: Sequence[str] = ()
    argument: bool = False
    whole: bool = False
    plugins: bool = False
    front_end: bool = False


class Edge(NamedTuple):
    to: str
    words: Sequence[str]
    libraries: Sequence[str]
    endings: tuple[str, ...]


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((data_folder("rules") / "idioms" / "frameworks.toml").read_text(encoding="utf-8"))


def frameworks(language: str) -> list[Framework]:
    return [Framework(**entry) for entry in _table()["framework"] if entry["language"] == language]


@cache
def makers(language: str) -> dict[str, Framework]:
    return {name: each for each in frameworks(language) for name in (*each.makers, *each.servers)}


@cache
def edges(language: str) -> list[Edge]:
    return [Edge(row["to"], row["words"], row[language], tuple(row.get("endings", ()))) for row in _table()["edge"]]


def may_spell(data: bytes, name: str) -> bool:
    """A file that spells neither a name's library nor its last part need not be parsed to see if it uses the name."""
    library, last, pattern = _spelling(name)
    return library in data and last in data and pattern.search(data) is not None


@cache
def _spelling(name: str) -> tuple[bytes, bytes, re.Pattern[bytes]]:
    library = re.findall(r"(?:.*/)?[^.]*", name)[0].encode()
    used = rb"""%b(?<!\w%b)(?:["'/(]|\.\w|::| import | as )""" % (re.escape(library), re.escape(library))
    return library, name.rpartition(".")[2].encode(), re.compile(used)


def may_send(data: bytes) -> bool:
    return any(word.encode() in data for word in _table()["requests"]["spelt"])


def libraries(kind: str, language: str) -> list[str]:
    return list(_table()[kind].get(language, ()))


@cache
def words(kind: str) -> frozenset[str]:
    return frozenset(_table()["words"][kind])


def suggests(kind: str, name: str) -> bool:
    """Whether a name or path has a word of this kind."""
    return not words(kind).isdisjoint(words_of(name))


def names_module(kind: str, path: str) -> bool:
    """Whether a file, or one of the two folders above it, is named with such a word. Further up, names say little."""
    *folders, name = path.split("/")
    return suggests(kind, name.rpartition(".")[0]) or any(each.lower() in words(kind) for each in folders[-2:])


def stem(path: str) -> str:
    return basename(path).partition(".")[0]


def is_double(path: str) -> bool:
    """Whether a file is named as a module of doubles, or lies in a folder of them."""
    *folders, name = path.split("/")
    ending = tuple(words("double"))
    is_program = folders[-2:-1] == ["cmd"] and folders[-1].startswith(ending)
    return suggests("double", name) or is_program or any(each.lower().strip("_").endswith(ending) for each in folders)


def names_kit(path: str) -> bool:
    """Whether a file, or a folder above it, is named as a kit for tests and nothing else."""
    return not words("kit").isdisjoint(path.rpartition(".")[0].lower().split("/"))


def is_only(name: str, *kinds: str) -> bool:
    """Whether a name has words of these kinds, and beside them only fillers such as `new`."""
    core = words_of(name) - words("filler")
    return bool(core) and core <= frozenset().union(*map(words, kinds))


def is_commonplace(name: str) -> bool:
    """Whether an exported name is one that any program has, and so is no sign of an API."""
    return name.startswith("_") or is_only(name, "start", "commonplace") or suggests("application", name)


def is_factory(name: str) -> bool:
    """Whether a name is like `app`, `create_app` or `NewApplication`."""
    return is_only(name, "application")


def is_central(folder: str) -> bool:
    """Whether a folder is named for the application or for source in general, and not for one of its subjects."""
    return basename(folder) in ("", "cmd") or is_only(basename(folder), "start", "served", "server", "source")


def is_example(path: str, within: str = "") -> bool:
    """Whether a file lies among examples, tools and the like, seen from a folder above it."""
    folders = [folder.strip("_.").lower() for folder in path[len(within) :].lstrip("/").split("/")[:-1]]
    return not (words("example").isdisjoint(folders) and words("example-on-top").isdisjoint(folders[:1]))


def is_aside(path: str, within: str = "") -> bool:
    """Whether a program that starts in this file is likely not the product."""
    folders = dirname(path[len(within) :])
    return is_example(path, within) or suggests("example", folders) or suggests("aside", folders)
