"""Whether some choice of system, architecture and `-tags` satisfies build constraints."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Set
from functools import cache
from itertools import combinations, product

_UNIX = frozenset(
    {"aix", "android", "darwin", "dragonfly", "freebsd", "hurd", "illumos", "ios", "linux", "netbsd"}
    | {"openbsd", "solaris"}
)
_SYSTEMS = _UNIX | {"js", "nacl", "plan9", "wasip1", "windows", "zos"}
_ALSO_MATCHES = {"android": "linux", "illumos": "solaris", "ios": "darwin"}
_ARCHITECTURES = frozenset(
    {"386", "amd64", "amd64p32", "arm", "armbe", "arm64", "arm64be", "loong64", "mips", "mipsle", "mips64"}
    | {"mips64le", "mips64p32", "mips64p32le", "ppc", "ppc64", "ppc64le", "riscv", "riscv64", "s390", "s390x"}
    | {"sparc", "sparc64", "wasm"}
)
_TAG = re.compile(r"[\w.]+")
_TOKEN = re.compile(r"&&|\|\||[!()]|[\w.]+")
_MAX_TAGS = 8
_MAX_LENGTH = 200


def constraint_of(path: str, written: str) -> str:
    """What a file's header asks for, together with what its name does (`x_linux_arm64_test.go`)."""
    words = posixpath.basename(path).partition(".")[0].removesuffix("_test").split("_")[1:]
    terms = [f"({written})"] if written else []
    if words and words[-1] in _ARCHITECTURES:
        terms.append(words.pop())
    if words and words[-1] in _SYSTEMS:
        terms.append(words[-1])
    return " && ".join(terms)


@cache
def may_hold(*constraints: str) -> bool:
    """Whether one build satisfies them all. True where they are too large to tell. Nobody sets `ignore`."""
    whole = " && ".join(f"({each})" for each in constraints if each)
    named = set(_TAG.findall(whole))
    free = named - _SYSTEMS - _ARCHITECTURES - {"ignore", "unix"}
    if not whole or len(free) > _MAX_TAGS or len(whole) > _MAX_LENGTH:
        return True
    tokens = _TOKEN.findall(whole)[::-1]
    return any(_any_of(list(tokens), tags) for tags in _builds(named, free))


def implies(given: str, wanted: str) -> bool:
    return not wanted or given == wanted or not may_hold(given, f"!({wanted})")


def _builds(named: set[str], free: set[str]) -> Iterator[set[str]]:
    """The tags of each build that the named tags can tell apart."""
    systems = {
        frozenset({system, _ALSO_MATCHES.get(system, ""), "unix" if system in _UNIX else ""} & named)
        for system in _SYSTEMS
    }
    chosen = (tags for count in range(len(free) + 1) for tags in combinations(free, count))
    for tags, system, architecture in product(chosen, systems, {""} | (named & _ARCHITECTURES)):
        yield {*tags, *system, architecture}


def _take(tokens: list[str], token: str) -> bool:
    """The tokens are in reverse, so that the next is the last."""
    return tokens[-1:] == [token] and bool(tokens.pop())


def _any_of(tokens: list[str], tags: Set[str]) -> bool:
    holds = _all_of(tokens, tags)
    while _take(tokens, "||"):
        holds |= _all_of(tokens, tags)
    return holds


def _all_of(tokens: list[str], tags: Set[str]) -> bool:
    holds = _term(tokens, tags)
    while _take(tokens, "&&"):
        holds &= _term(tokens, tags)
    return holds


def _term(tokens: list[str], tags: Set[str]) -> bool:
    if _take(tokens, "!"):
        return not _term(tokens, tags)
    if _take(tokens, "("):
        holds = _any_of(tokens, tags)
        _take(tokens, ")")
        return holds
    return not tokens or tokens.pop() in tags
