"""What library names mean, read from rules/idioms/ and the user's config."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import tomli

from auditor.model.config import Config
from auditor.model.errors import AuditError
from auditor.resources import data_folder

LONGEST_NAME = 200
_BRACES = re.compile(r"\{([^{}]*)\}")
_NOTHING: frozenset[str] = frozenset()


class _Pattern(NamedTuple):
    """Of the entries of one kind that fit a name, the greatest decides."""

    table: int
    excludes: bool
    kind: str
    pattern: str


@cache
def _table(name: str) -> dict[str, Any]:
    return tomli.loads((data_folder("rules") / "idioms" / f"{name}.toml").read_text(encoding="utf-8"))


def expand(pattern: str) -> Iterator[str]:
    if braces := _BRACES.search(pattern):
        for choice in braces[1].split(","):
            yield from expand(pattern[: braces.start()] + choice.strip() + pattern[braces.end() :])
    else:
        yield pattern


def last_name(name: str) -> str:
    return name[name.rfind(".") + 1 :]


def shortened(name: str) -> str:
    """The end of a very long chain, as of an unknown source."""
    return name if len(name) < LONGEST_NAME else "?" + name[name.find(".", -120) :][-120:]


def validate(config: Config, languages: Sequence[str]) -> None:
    """Reject an idiom of an unknown language or kind."""
    for language, added in config.idioms.items():
        for kind in added if language in languages else [language]:
            known = list(_table("kinds")) if language in languages else languages
            if kind not in known:
                from difflib import get_close_matches

                nearest = get_close_matches(kind, known, 1, 0)[0]
                raise AuditError(f"`[idioms]` has the unknown key `{kind}`", f"did you mean `{nearest}`?", config.path)


class Idioms:
    """One language's idioms. A pattern has `*` for any text and `{a,b}` for a choice.

    `!` excludes a name from its own table and the earlier ones. The order is common, language, config.

    `arguments` says where a call of some kind takes each thing, under a key such as `patch.target`: at a position, by a
    keyword, or, with a dot before the name, by a keyword or a field of an options record. The first given counts.
    """

    def __init__(self, language: str, config: Config) -> None:
        shipped = _table(language)
        self.aliases: dict[str, str] = {
            name: meaning for pattern, meaning in shipped.get("aliases", {}).items() for name in expand(pattern)
        }
        self.arguments: dict[str, tuple[int | str, ...]] = {}
        for source in (_table("common"), shipped):
            for kind, roles in source.get("arguments", {}).items():
                for role, spots in roles.items():
                    self.arguments[f"{kind}.{role}"] = (*self.arguments.get(f"{kind}.{role}", ()), *spots)
        self._exact: dict[str, list[_Pattern]] = {}
        self._by_ending: dict[str, list[_Pattern]] = {}
        self._loose: dict[str, list[_Pattern]] = {}  # By the longest text that a name must hold.
        self.kinds: Callable[[str], frozenset[str]] = cache(self._kinds)
        self.member: Callable[[str, str], tuple[str, frozenset[str]]] = cache(self._member)
        self.words: Callable[[str], Sequence[str]] = cache(self._words)
        self._patterns: dict[str, list[str]] = {}
        tables: tuple[Mapping[str, Sequence[str]], ...] = (
            _table("common")["names"],
            shipped["names"],
            config.idioms.get(language, {}),
            {"assert": [f"{{,*.}}{name}{{,!}}" for name in config.assertions]},
        )
        for rank, table in enumerate(tables):
            for kind, patterns in table.items():
                for pattern in patterns:
                    for name in expand(pattern.removeprefix("!")):
                        self._add(_Pattern(rank, pattern.startswith("!"), kind, name))

    def _add(self, entry: _Pattern) -> None:
        name = entry.pattern
        if not entry.excludes:
            self._patterns.setdefault(entry.kind, []).append(name)
        if "*" not in name:
            self._exact.setdefault(name, []).append(entry)
        elif "*" not in last_name(name):
            self._by_ending.setdefault(last_name(name), []).append(entry)
        else:
            self._loose.setdefault(max(name.split("*"), key=len), []).append(entry)

    def _kinds(self, name: str) -> frozenset[str]:
        possible = [each for text in self._loose if text in name for each in self._loose[text]]
        possible += self._by_ending.get(last_name(name), ())
        found = [*self._exact.get(name, ()), *[each for each in possible if _fits(name, each.pattern)]]
        excluded = {each.kind: each.excludes for each in sorted(found)}
        kept = [kind for kind, is_excluded in excluded.items() if not is_excluded]
        return frozenset(kept) if kept else _NOTHING

    def _member(self, owner: str, name: str) -> tuple[str, frozenset[str]]:
        """The name by which a member is known, and its kinds."""
        full = f"{owner}.{name}" if owner else self.aliases.get(f".{name}", name)
        full = shortened(self.aliases.get(full, full))
        return full, self.kinds(full)

    def _words(self, kind: str) -> Sequence[str]:
        """The entries of a kind that lists plain words."""
        return self._patterns.get(kind, ())

    def lies_in(self, kind: str, path: str) -> bool:
        """Whether one of the folders above a file has a name of this kind."""
        return any(kind in self.kinds(f"<path>.{folder}") for folder in path.split("/")[:-1])

    def keywords(self, role: str) -> list[str]:
        """The names by which an argument may be given."""
        return [spot.removeprefix(".") for spot in self.arguments.get(role, ()) if isinstance(spot, str)]


_made: dict[str, Idioms] = {}


def idioms_of(language: str, config: Config) -> Idioms:
    """They are a quarter of a small audit's work, so the audits of one process share them."""
    key = repr((language, config.idioms.get(language), config.assertions))
    if key not in _made:
        _made[key] = Idioms(language, config)
    return _made[key]


def _fits(name: str, pattern: str) -> bool:
    """Compiling the patterns would cost a short run more than all its matching."""
    first, *middle, last = pattern.split("*")
    at, end = len(first), len(name) - len(last)
    if at > end or not (name.startswith(first) and name.endswith(last)):
        return False
    for text in middle:
        if (at := name.find(text, at, end)) < 0:
            return False
        at += len(text)
    return True
