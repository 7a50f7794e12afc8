"""The intent that an added test states: `Attack: scenario — expected behaviour`."""

from __future__ import annotations

import re
from typing import NamedTuple

from auditor.comparison.snapshot import Snapshot, Written
from auditor.model.facts import Comment
from auditor.model.findings import Finding, Place
from auditor.model.symbols import At

_DASH = re.compile(r"\s*[\u2014\u2013]\s*|\s--?\s")
_DECORATION = re.compile(
    r"""^[ \t]*(?:[rRuU]?(?:"{3}|'{3})|#+|//[/!]?|/\*+|\*(?!/))?[ \t]*|(?:"{3}|'{3}|\*/)?[ \t\r]*$""", re.MULTILINE
)
_NEXT_REMARK = re.compile(r"\n(?:\n|Tests? [A-Z][\w-]*-\d|[A-Z][a-z]+:|audit:)")
_MAX_INTENT = 300


class Attack(NamedTuple):
    """A test that a commit added. `intent` is empty if it states none, or only half of one."""

    name: str
    place: Place
    intent: str


def comments_of(snapshot: Snapshot, extent: At) -> list[Comment]:
    """Those in some code, at the end of its last line, and on the lines right above it."""
    source = snapshot.project.source(extent.path)
    comments = sorted(snapshot.project.facts(extent.path).comments, key=lambda comment: comment.start)
    last = source.line(extent.end)
    found = [each for each in comments if extent.start <= each.start and source.line(each.start) <= last]
    line = source.line(extent.start)
    for comment in reversed([each for each in comments if each.start < extent.start]):
        if not comment.alone or comment.docstring or source.line(comment.end - 1) < line - 1:
            break
        found.insert(0, comment)
        line = source.line(comment.start)
    return found


def attack_of(snapshot: Snapshot, test: Written) -> Attack:
    return Attack(test.linked.name, snapshot.project.place(test.linked.at), _intent(snapshot, test.own.at))


def _intent(snapshot: Snapshot, extent: At) -> str:
    source = snapshot.project.source(extent.path)
    if b"Attack:" not in source.data:
        return ""
    text, line = "", 0
    for comment in comments_of(snapshot, extent):
        # A sentence runs on only over comments on adjacent lines.
        text += "\n" * min(source.line(comment.start) - line, 2) + _DECORATION.sub("", comment.text.strip())
        line = source.line(comment.end - 1)
    for remark in text.split("Attack:")[1:]:
        stated = " ".join(_NEXT_REMARK.split(remark.lstrip(" \t"))[0].split()).strip("\"'")
        halves = _DASH.split(stated, maxsplit=1)
        if len(halves) == 2 and all(any(map(str.isalnum, half)) for half in halves):
            return stated[:_MAX_INTENT]
    return ""


def missing_intent(attack: Attack) -> Finding:
    message = f"the new test `{attack.name}` has no `Attack: scenario \u2014 expected behaviour` comment"
    return Finding("missing-intent", "blocking", attack.place, message, subject=attack.name, test=attack.name)
