"""Names for what an analysis speaks of: a definition, a stretch of text, and where a value came from."""

from __future__ import annotations

from typing import Literal, NamedTuple

SymbolKind = Literal["module", "function", "class", "type", "enum", "exception", "constant", "variable", "unshown"]
"""An `unshown` symbol is taken from a module whose source lacks it, so it is generated or does not exist."""

INERT: frozenset[SymbolKind] = frozenset({"type", "enum", "exception", "constant"})
"""The kinds of symbol that a test can use without making the product do anything."""


class Symbol(NamedTuple):
    """A product definition. `name` is dotted for a member, and empty for a module."""

    path: str
    name: str
    kind: SymbolKind

    @property
    def root(self) -> str:
        return self.name.partition(".")[0]

    def child(self, name: str, kind: SymbolKind) -> Symbol:
        return Symbol(self.path, f"{self.name}.{name}" if self.name else name, kind)


def replaces(mocked: Symbol, symbol: Symbol) -> bool:
    """Whether replacing one symbol takes another with it."""
    is_inside = not mocked.name or symbol.name == mocked.name or symbol.name.startswith(mocked.name + ".")
    return mocked.path == symbol.path and is_inside


class At(NamedTuple):
    """A stretch of a file, in byte offsets."""

    path: str
    start: int
    end: int

    def holds(self, other: At) -> bool:
        return self.path == other.path and self.start <= other.start and other.end <= self.end


class Tag(NamedTuple):
    """Something that a value was derived from.

    | Kind | The value came from |
    |---|---|
    | `entry` | the entrypoint `name`, by its handler `symbol` if that is how |
    | `direct` | a direct call of the guarded `symbol` |
    | `result` | a call of other product code |
    | `reply`, `run` | the request or program with the serial number `name` |
    | `sent` | nothing: a run holds it once it has handed on the request or command `name` or, with no name, a mock |
    | `outcome` | another call with an entrypoint in hand, with the serial number `name` |
    | `double` | a stand-in for `name`, built `at` |
    | `holder` | the instance of the product's `symbol` that was built `at` a place, around a double |
    | `mock` | any mock, or the one with the serial number `name` |
    | `acted` | the product or the outside world |
    | `remote` | a connection, over which a generated client sends its calls |
    | `plugin` | the fixture `name`, which no first-party code supplies |
    | `outlet` | the unknown library's call `name`, given a local address, or a command or server of the product |
    | `own` | an application that test code built or, with the name `handle`, a test's handle |
    | `lost` | more alternatives than are kept |
    """

    kind: Literal[
        "entry",
        "direct",
        "result",
        "reply",
        "run",
        "sent",
        "outcome",
        "double",
        "holder",
        "mock",
        "acted",
        "remote",
        "plugin",
        "outlet",
        "own",
        "lost",
    ]
    name: str = ""
    symbol: Symbol | None = None
    at: At | None = None


Tags = frozenset[Tag]
NO_TAGS: Tags = frozenset()
ACTED: Tags = frozenset({Tag("acted")})
RESULT: Tags = frozenset({Tag("result")})
MOCK: Tags = frozenset({Tag("mock")})
OWN: Tags = frozenset({Tag("own")})
OWN_HANDLE: Tags = frozenset({Tag("own", "handle")})
LENT: Tags = frozenset({Tag("sent")})
LOST: Tags = frozenset({Tag("lost")})


def has(tags: Tags, *kinds: str) -> bool:
    for tag in tags:  # noqa: SIM110 (a generator would treble the cost of the interpreter's commonest call)
        if tag.kind in kinds:
            return True
    return False


def without(tags: Tags, *kinds: str) -> Tags:
    dropped = [tag for tag in tags if tag.kind in kinds]
    return tags.difference(dropped) if dropped else tags


def only(tags: Tags, *kinds: str) -> Tags:
    return frozenset([tag for tag in tags if tag.kind in kinds])
