"""What library names mean, read from rules/idioms/ and the user's config."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from auditor.model.config import Config
from auditor.model.errors import AuditError
from auditor.resources import data_folder

_BRACES = re.compile(r"\{([^{}]*)\}")
_NOTHING: frozenset[str] = frozenset()


@cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((data_folder("rules") / "idioms" / f"{name}.toml").read_text(encoding="utf-8"))


def _expand(pattern: str) -> Iterator[str]:
    if braces := _BRACES.search(pattern):
        for choice in braces[1].split(","):
            yield from _expand(pattern[: braces.start()] + choice.strip() + pattern[braces.end() :])
    else:
        yield pattern


def last_name(name: str) -> str:
    return name[name.rfind(".") + 1 :]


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
    """One language's idioms. A pattern has `*` for any text and `{a,b}` for a choice; `!` excludes."""

    def __init__(self, language: str, config: Config) -> None:
        shipped = _table(language)
        self.aliases: dict[str, str] = {
            name: meaning for pattern, meaning in shipped.get("aliases", {}).items() for name in _expand(pattern)
        }
        self._exact: dict[str, set[str]] = {}
        self._by_ending: dict[str, list[tuple[str, str]]] = {}
        self._loose: dict[str, list[tuple[str, str]]] = {}  # By the longest text that a name must hold.
        self._known: dict[str, frozenset[str]] = {}
        self._patterns: dict[str, list[str]] = {}
        tables: tuple[Mapping[str, Sequence[str]], ...] = (
            _table("common")["names"],
            shipped["names"],
            config.idioms.get(language, {}),
            {"assert": [f"{{,*.}}{name}{{,!}}" for name in config.assertions]},
        )
        for table in tables:
            for kind, patterns in table.items():
                for pattern in patterns:
                    for name in _expand(pattern.removeprefix("!")):
                        self._add("!" * pattern.startswith("!") + kind, name)

    def _add(self, kind: str, name: str) -> None:
        self._patterns.setdefault(kind, []).append(name)
        if "*" not in name:
            self._exact.setdefault(name, set()).add(kind)
        elif "*" not in last_name(name):
            self._by_ending.setdefault(last_name(name), []).append((kind, name))
        else:
            self._loose.setdefault(max(name.split("*"), key=len), []).append((kind, name))

    def kinds(self, name: str) -> frozenset[str]:
        known = self._known.get(name)
        if known is None:
            found = set(self._exact.get(name, ()))
            possible = [each for text, patterns in self._loose.items() if text in name for each in patterns]
            possible += self._by_ending.get(last_name(name), ())
            found.update(kind for kind, pattern in possible if _fits(name, pattern))
            kept = [kind for kind in found if "!" + kind not in found and kind[0] != "!"]
            known = self._known[name] = frozenset(kept) if kept else _NOTHING
        return known

    def words(self, kind: str) -> Sequence[str]:
        """The entries of a kind that lists plain words."""
        return self._patterns.get(kind, ())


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
