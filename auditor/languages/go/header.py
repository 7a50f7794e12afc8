"""Reads the build constraints and the package clause, which come before all else in a file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(r"[\s\ufeff]*(//[^\n]*|/\*.*?\*/|\w+)", re.DOTALL)
_CONSTRAINT = re.compile(r"//(?:go:|\s*\+)build\s(.*)")
_TERM = re.compile(r"[!()]|[\w.]+")


class Header(NamedTuple):
    package: str
    tags: frozenset[str]


def read_header(text: str) -> Header:
    """Scan no further than the package's name, which is empty if the file has no clause."""
    tags: set[str] = set()
    at = 0
    in_clause = False
    while token := _TOKEN.match(text, at):
        word, at = token[1], token.end()
        if word.startswith("/"):
            if constraint := _CONSTRAINT.match(word):
                tags.update(_positive_tags(constraint[1]))
        elif in_clause:
            return Header(word, frozenset(tags))
        elif word == "package":
            in_clause = True
        else:
            break
    return Header("", frozenset(tags))


def _positive_tags(expression: str) -> Iterator[str]:
    groups = [False]
    negated = False
    for term in _TERM.findall(expression):
        if term == "!":
            negated = not negated
            continue
        if term == "(":
            groups.append(negated)
        elif term == ")":
            groups = groups[:-1] or groups
        elif not negated:
            yield term
        negated = groups[-1]
