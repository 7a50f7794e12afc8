"""Reads the build constraints and the package clause, which come before all else in a file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(r"[\s\ufeff]*(//[^\n]*|/\*.*?\*/|\w+)", re.DOTALL)
_CONSTRAINT = re.compile(r"//(go:|\s*\+)build\s(.*)")
_TERM = re.compile(r"[!()]|[\w.]+")


class Header(NamedTuple):
    """`tags` are those that a constraint asks for. `constraint` is in the syntax of `//go:build`."""

    package: str
    tags: frozenset[str]
    constraint: str


def read_header(text: str) -> Header:
    """Scan no further than the package's name, which is empty if the file has no clause."""
    package = modern = ""
    older: list[str] = []
    at = 0
    in_clause = False
    while token := _TOKEN.match(text, at):
        word, at = token[1], token.end()
        if word.startswith("/"):
            line = _CONSTRAINT.match(word)
            if line and line[1] == "go:":
                modern = line[2].strip()
            elif line:
                older.append("(" + " || ".join(line[2].split()).replace(",", " && ") + ")")
        elif in_clause:
            package = word
            break
        elif word == "package":
            in_clause = True
        else:
            break
    constraint = modern or " && ".join(older)
    return Header(package, frozenset(_positive_tags(constraint)), constraint)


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
