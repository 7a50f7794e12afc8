"""What a front end adds for `audit init` and `--fix`, in modules that a plain audit never loads.

`proposals.py` has `offers(resolver)`. `rewriting.py`, where imports can be fixed, is a `Rewriter`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple, Protocol, cast

from auditor.languages.base import Resolver
from auditor.model.facts import Binding, Import, Node

_COMMA = re.compile(rb"[ \t]*(?:,[ \t]*)?")
_LINE_END = re.compile(rb"\r\n?|\n")


class Program(NamedTuple):
    """A program of the package at `folder`. It starts in the file `path`, which is empty if it cannot be traced.

    One that is `installed` has a command name of its own. Of a `doubtful` one, nothing says that it is for users.
    `built_as` are the names that the project's build gives to its binary.
    """

    name: str
    folder: str
    path: str
    evidence: str
    symbol: str | None = None
    installed: bool = False
    doubtful: bool = False
    built_as: tuple[str, ...] = ()


class Library(NamedTuple):
    """What can be imported from the package at `folder`. `manifest` can stand for all that it publishes.

    `files` are its public modules if it is only a library. Beside a program they are those of the `api` that it
    declares, if the `names` that these export are more than any program has; and beside a server none, if it is
    `doubtful`. `spellings` has the name of each module that is public if the manual shows it. One that
    `is_inner` is not published, or only as a part of the repository's other packages.
    """

    name: str
    folder: str
    evidence: str
    files: tuple[str, ...]
    api: tuple[str, ...]
    names: tuple[str, ...] | None = None
    spellings: Mapping[str, str] = {}
    manifest: str = ""
    doubtful: bool = False
    is_inner: bool = False


Offer = Program | Library


class Route(NamedTuple):
    """A way to write an import: a specifier, and the steps from its module."""

    specifier: str
    steps: tuple[str, ...] = ()


class Splice(NamedTuple):
    """Text in place of a span of bytes."""

    start: int
    end: int
    text: str


class Rewriter(Protocol):
    def modules(self, resolver: Resolver, importer: str, node: Import, binding: Binding, file: str) -> Iterable[Route]:
        """The modules that may publish what a binding takes from `file`, best first."""

    def is_conditional(self, data: bytes, node: Node) -> bool:
        """Whether a top-level statement is left out of some builds."""

    def rewrite(self, data: bytes, node: Import, moves: dict[Binding, Route]) -> list[Splice]:
        """Make these bindings take these routes, keeping their local names. Empty if it cannot be done safely."""


def offers(language: str, resolver: Resolver) -> list[Offer]:
    return list(import_module(f"auditor.languages.{language}.proposals").offers(resolver))


def rewriter(language: str) -> Rewriter | None:
    name = f"auditor.languages.{language}.rewriting"
    return cast(Rewriter, import_module(name)) if find_spec(name) else None


def line_start(data: bytes, at: int) -> int:
    return max(data.rfind(b"\n", 0, at), data.rfind(b"\r", 0, at)) + 1


def line_break(data: bytes, at: int) -> str | None:
    """What starts another statement in the place of the one at `at`; None unless that one starts its line."""
    indent = data[line_start(data, at) : at]
    ending = _LINE_END.search(data, at) or _LINE_END.search(data)
    return None if indent.strip() else (ending[0] if ending else b"\n").decode() + indent.decode()


def without_items(data: bytes, spans: Sequence[tuple[int, int]]) -> list[Splice]:
    """Take items out of a list that commas separate, each with its line if it has that to itself."""
    runs: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        after = _COMMA.match(data, end)
        runs.append((runs.pop()[0] if runs and runs[-1][1] == start else start, after.end() if after else end))
    splices = []
    for start, end in runs:
        before = data[line_start(data, start) : start]
        if not before.strip() and (ending := _LINE_END.match(data, end)):
            start, end = start - len(before), ending.end()
        elif data[end : end + 1] == b"}" and before.rstrip().endswith(b","):
            start, end = start - len(before) + len(before.rstrip()) - 1, len(data[:end].rstrip(b" \t"))
        splices.append(Splice(start, end, ""))
    return splices
