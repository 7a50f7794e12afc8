"""Which route a request is, as the framework would decide."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from auditor.languages.base import HOLE
from auditor.model.surface import ANY_METHOD, NAMED, Operation, Parameter, Shape, Table
from auditor.surface.shapes import UNREAD

_HOST = re.compile(rf"^(?:[\w{HOLE}]+:)?//[^/]*")
_NAMED = re.compile(rf"/{NAMED}([^{NAMED}]*){HOLE}(\d*){NAMED}")
_LONGEST_URL = 400
# The project's own patterns are only run where they cannot take long.
_RISKY = re.compile(r"\)[*+{]|(?:[*+}].*){4}")


class Match(NamedTuple):
    """The operations that a request or command line is, and those that it might be."""

    certain: tuple[Operation, ...] = ()
    possible: tuple[Operation, ...] = ()


class Router:
    """The routes of one entrypoint, in the order of their registration."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._operations = [each for each in operations if each.kind == "route"]
        self._known: dict[tuple[str, str, bool, bool], Match] = {}
        self._by_start: dict[str, list[tuple[int, Shape]]] = {}
        for position, operation in enumerate(self._operations):
            for shape in operation.shapes:
                start = shape[0] if isinstance(shape[0], str) else ""
                self._by_start.setdefault(start, []).append((position, shape))

    def match(self, method: str, url: str, may_have_base: bool = False, follows: bool = False) -> Match:
        """`method` is empty if it is not known. With `may_have_base`, the client may put a path before the URL.

        A client that `follows` redirects is also led to a path that differs by a trailing slash.
        """
        key = method, url, may_have_base, follows
        if key not in self._known:
            found = self._match(method, url, may_have_base, follows)
            if found == Match() and method == "HEAD":
                found = self._match("GET", url, may_have_base, follows)
            self._known[key] = found
        return self._known[key]

    def named(self, name: str) -> list[Operation]:
        """The routes that have a name, or may have one that is partly computed."""
        if HOLE not in name:
            return [each for each in self._operations if name in each.labels]
        pattern = name.replace("[", "[[]").replace(HOLE, "*")
        return [each for each in self._operations if any(fnmatchcase(label, pattern) for label in each.labels)]

    def _match(self, method: str, url: str, may_have_base: bool, follows: bool) -> Match:
        if named := _NAMED.search(url):
            return self._by_name(method, named[1], named[2], _without_query(url[named.end() :]))
        path = path_of(url)
        has_base = not path.startswith("/")
        known = "/" + path.lstrip(HOLE).lstrip("/")
        if not known.strip(HOLE + "/") and HOLE in path and path != f"{HOLE}/":
            return self._by_slashes(method, path)
        found = self._by_path(method, known, follows)
        if found is None and known.endswith(HOLE) and not known.endswith(f"/{HOLE}"):
            found = self._by_path(method, known.rstrip(HOLE), follows)  # What is glued to a path's end is its query.
        if found is not None:
            return found
        loose = HOLE + known if has_base or may_have_base else known
        possible = [
            each
            for each in self._operations
            if HOLE in loose and _serves(each, method) and any(_could_fit(shape, loose) for shape in each.shapes)
        ]
        # Where only the base is unknown, and only one base leads to a route, that is the one.
        bases = {base for each in possible if has_base for shape in each.shapes for base in _bases(shape, known)}
        found = self._by_path(method, bases.pop() + known, follows) if len(bases) == 1 and method else None
        return found or Match((), tuple(possible))

    def _by_slashes(self, method: str, path: str) -> Match:
        """For a path of which only the slashes are known. Its segments are parameters, if a route has those."""
        found = self._by_path(method, path, False) if path.startswith("/") else None
        if found and found.certain and not any(map(_is_catch_all, found.certain[-1].shapes)):
            return found
        served = [each for each in self._operations if _serves(each, method)]
        return Match((), tuple(each for each in served if any(_could_fit(shape, path) for shape in each.shapes)))

    def _by_name(self, method: str, name: str, count: str, rest: str) -> Match:
        """Of the routes of one name, it is the one with the most parameters that were given. The rest are its query."""
        named = self.named(name)
        if not named and name.endswith("()"):  # The method is a library's.
            return self._by_slashes(method, HOLE)
        if enough := [_parameters(each) for each in named if count and _parameters(each) <= int(count)]:
            named = [each for each in named if _parameters(each) == max(enough)]
        if not named:  # It is a library's, or one of those whose names could not be read.
            unnamed = [each for each in self._operations if any(HOLE in label for label in each.labels)]
            return Match((), tuple(each for each in unnamed if _serves(each, method)))
        if rest.strip(HOLE) and HOLE not in name:
            start = "".join([part if isinstance(part, str) else HOLE for part in named[0].shapes[0]])
            return self.match(method, start + rest)
        served = tuple(each for each in named if _serves(each, method))
        return Match(served) if len(served) == 1 and HOLE not in name else Match((), served)

    def _fitting(self, path: str) -> list[tuple[Operation, Shape]]:
        """The routes that have a path, in order, each with the shape that it fits."""
        found: dict[int, Shape] = {}
        for length in reversed(range(len(path) + 1)):
            for position, shape in self._by_start.get(path[:length], ()):
                if position not in found and _fits(shape, path):
                    found[position] = shape
        return [(self._operations[position], found[position]) for position in sorted(found)]

    def _by_path(self, method: str, path: str, follows: bool) -> Match | None:
        """None if no route has the path, with the method or without."""
        fitting = self._fitting(path)
        if not any(_serves(each, method) and not _is_catch_all(shape) for each, shape in fitting) and path != "/":
            other = path.removesuffix("/") if path.endswith("/") else f"{path}/"
            forgiving = [pair for pair in self._fitting(other) if follows or pair[0].forgives_slash]
            if path != path.lower():
                forgiving[:0] = [pair for pair in self._fitting(path.lower()) if pair[0].ignores_case]
            fitting = forgiving if any(_serves(each, method) for each, _ in forgiving) else fitting
        if not fitting:
            return None
        order = fitting[0][0].order
        if order == "first-path":
            fitting = [(each, shape) for each, shape in fitting if each.name == fitting[0][0].name]
        elif order == "specific":
            fitting.sort(key=lambda pair: (_generality(pair[1]), pair[0].method == ANY_METHOD))
        served = [(each, shape) for each, shape in fitting if _serves(each, method)]
        if not served:
            return Match() if HOLE not in path else None
        first = served[0][0]
        if first.is_guarded and len(served) > 1:
            guarded = len(list(takewhile(lambda pair: pair[0].is_guarded, served)))
            return Match((), tuple([each for each, _ in (served[: guarded + 1] if method else served)]))
        if not method and any(each.method != ANY_METHOD for each, _ in served if each.name == first.name):
            return Match((), tuple([each for each, _ in served]))
        return Match(_chain(served) if order == "chain" else (first,))


def routers_of(table: Table) -> dict[str, Router]:
    """Of each entrypoint that has routes."""
    names = dict.fromkeys([each.entrypoint for each in table.operations if each.kind == "route"])
    return {name: Router([each for each in table.operations if each.entrypoint == name]) for name in names}


def path_of(url: str) -> str:
    """A URL's path. It starts with `HOLE`, or with no slash, if it lies below a base that is not known."""
    path = _HOST.sub("", url)
    if not path and url:
        return HOLE if url.endswith(HOLE) and not url.endswith(f":{HOLE}") else "/"
    return _without_query(path)[:_LONGEST_URL] or "/"


def route_name(url: str) -> str | None:
    """The name by which a test got a URL, if it did."""
    named = _NAMED.search(url)
    return named[1] if named else None


def _without_query(path: str) -> str:
    return path.partition("?")[0].partition("#")[0]


def _serves(operation: Operation, method: str) -> bool:
    return not method or operation.method in (method, ANY_METHOD)


def _parameters(operation: Operation) -> int:
    return sum(isinstance(part, Parameter) and part != UNREAD for part in operation.shapes[0])


def _is_catch_all(shape: Shape) -> bool:
    return isinstance(shape[-1], Parameter) and shape[-1].spans


def _chain(served: list[tuple[Operation, Shape]]) -> tuple[Operation, ...]:
    """The routes up to the first that is no middleware: one for every method, or for every path, hands on."""
    hands_on = [each.method == ANY_METHOD or _is_catch_all(shape) for each, shape in served]
    last = hands_on.index(False) if False in hands_on else 0
    return tuple([each for each, _ in served[: last + 1]])


def _generality(shape: Shape) -> list[int]:
    """For each segment, how much it accepts. The least wins."""
    ranks = [0]
    for part in shape:
        if isinstance(part, str):
            ranks += [0] * part.count("/")
        else:
            ranks[-1] = 3 if part.spans else 1 if part.pattern else 2
    return [*ranks, 4] if _is_catch_all(shape) else ranks


def _fits(shape: Shape, path: str) -> bool:
    """Whether a path has a shape. Its unknown parts are taken to be the values of parameters."""
    if not all(part in path for part in shape[1:] if isinstance(part, str)):
        return False
    positions = {0}
    for index, part in enumerate(shape):
        if part == UNREAD and index + 1 < len(shape):  # A computed prefix may be empty, and then so is its slash.
            positions |= {end for start in positions for end in range(max(start - 1, 0), len(path) + 1)}
        elif isinstance(part, str):
            positions = {start + len(part) for start in positions if path.startswith(part, start)}
        else:
            positions = {end for start in positions for end in _ends(part, path, start)}
        if not positions:
            return False
    return len(path) in positions


def _ends(parameter: Parameter, path: str, start: int) -> list[int]:
    """Where a parameter's value can end."""
    if parameter.spans:
        return list(range(start, len(path) + 1))
    pattern = _compiled(parameter.pattern)
    slash = path.find("/", start)
    last = len(path) if slash < 0 or (pattern and pattern.fullmatch("a/a")) else slash
    ends = range(start + 1, last + 1)
    return [end for end in ends if not pattern or HOLE in path[start:end] or pattern.fullmatch(path[start:end])]


@cache
def _compiled(pattern: str) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern) if pattern and "[[" not in pattern and not _RISKY.search(pattern) else None
    except (re.error, OverflowError):  # It is in another language's dialect.
        return None


def _bases(shape: Shape, path: str) -> list[str]:
    """The fixed texts below which a path is the whole of a shape."""
    head = shape[0] if isinstance(shape[0], str) else ""
    slashes = [position for position, letter in enumerate(head) if letter == "/"]
    return [head[:cut] for cut in slashes if head[cut:] != "/" and _fits((head[cut:], *shape[1:]), path)]


def _could_fit(shape: Shape, path: str) -> bool:
    """Whether a path has a shape for some values of its unknown parts, which may be empty or hold slashes."""

    def with_skips(positions: set[int]) -> set[int]:
        for position in range(len(path)):
            if position in positions and path[position] == HOLE:
                positions.add(position + 1)
        return positions

    positions = with_skips({0})
    for part in shape:
        if isinstance(part, str):
            for letter in part:
                stayed = {at for at in positions if path[at : at + 1] == HOLE}
                positions = with_skips(stayed | {at + 1 for at in positions if path[at : at + 1] == letter})
        else:
            stayed = {at for at in positions if path[at : at + 1] == HOLE}
            positions = with_skips(stayed | {end for at in positions for end in _ends(part, path, at)})
        if not positions:
            return False
    return len(path) in positions or (path.endswith("/") and len(path) - 1 in positions)
