"""What a route's guards let through."""

from __future__ import annotations

from typing import NamedTuple

from auditor.surface.reading.registering import VERBS, method_names
from auditor.surface.reading.values import Branch, Library, Value

_EVERY = frozenset(VERBS)


class Passage(NamedTuple):
    """The methods that `may` pass, and those that `must`. For the others, more than the method decides."""

    may: frozenset[str] = _EVERY
    must: frozenset[str] = _EVERY


def through(branches: list[Branch]) -> Passage:
    """Of all the guards on the way to a route."""
    return _all([_passage(guard, each.framework.data.get("guards", {})) for each in branches for guard in each.guards])


def _all(parts: list[Passage]) -> Passage:
    return Passage(_EVERY.intersection(*(p.may for p in parts)), _EVERY.intersection(*(p.must for p in parts)))


def _passage(guard: Value, meanings: dict[str, str]) -> Passage:
    if not isinstance(guard, Library):
        return Passage(must=frozenset())
    maker = guard.name.partition("(")[0]
    meaning = meanings.get(maker)
    parts = [_passage(each, meanings) for each in guard.given]
    if meaning == "all":
        return _all(parts)
    if meaning == "any":
        return Passage(frozenset().union(*(p.may for p in parts)), frozenset().union(*(p.must for p in parts)))
    if meaning == "not" and parts:
        return Passage(_EVERY - parts[0].must, _EVERY - parts[0].may)
    named = _EVERY.intersection(method_names(guard.given or [maker])) if meaning == "method" else None
    return Passage(named, named) if named else Passage(must=frozenset())
