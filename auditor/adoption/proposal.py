"""What `audit init` proposes, and its text as YAML and TOML."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from auditor.adoption.covers import literal
from auditor.languages import language_of
from auditor.model.globs import GlobTable
from auditor.output.words import printable

_PLAIN = re.compile(r"[A-Za-z_][\w./()' ,-]*(?::[\w.]+)?")
_WIDTH = 100
_UNIT_OFFER = "These test a component directly. Send them through an entrypoint or, if that is meant, list them:"
_YAML_WORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null"})


class Spot(NamedTuple):
    """A file or glob, and a top-level name in it or "" for the whole."""

    path: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.name}" if self.name else self.path


Grant = tuple[str, str, Spot]
"""A field or setting, the name of its entrypoint if that matters, and one of its items."""


@dataclass(eq=False)
class ProposedEntry:
    """One proposed entrypoint, of the package at `folder`. Each mapping gives the evidence for its items.

    `starts` are the places that the handlers stand for, with globs and manifests spelled out. `commands`
    are the names that its program goes by. An `optional` one is dropped unless a test goes through it.
    `caution` says why going through it proves little. One that `is_the_product` is what its package is there for.
    `makers` are where an application is built or served, and `builders` those that build. `parts` are
    the other packages that lie behind it, and `built_as` the names that the build gives to its binary.
    """

    name: str
    type: str
    language: str
    folder: str
    evidence: str
    test_via: str
    starts: list[Spot] = field(default_factory=list)
    handlers: dict[str, str] = field(default_factory=dict)
    scope: list[str] = field(default_factory=list)
    allow: dict[str, str] = field(default_factory=dict)
    mockable: dict[str, str] = field(default_factory=dict)
    via: dict[str, str] = field(default_factory=dict)
    commands: set[str] = field(default_factory=set)
    optional: bool = False
    caution: str = ""
    is_the_product: bool = True
    is_front_end: bool = False
    finds_by_name: bool = False
    makers: set[Spot] = field(default_factory=set)
    builders: set[Spot] = field(default_factory=set)
    parts: set[str] = field(default_factory=set)
    built_as: set[str] = field(default_factory=set)

    def without_grants(self, is_needed: bool) -> ProposedEntry:
        """Until it `is_needed`, it guards only its own files, so that to drop it changes the audit of few."""
        scope = self.scope if is_needed else [literal(spot.path) for spot in self.starts]
        return replace(self, scope=scope, allow={}, mockable={}, handlers=dict(self.handlers), via=dict(self.via))

    def add_handler(self, spot: Spot, evidence: str = "") -> None:
        self.handlers.setdefault(
            str(spot._replace(path=literal(spot.path))), "" if evidence == self.evidence else evidence
        )
        if spot not in self.starts:
            self.starts.append(spot)


def grant(entries: list[ProposedEntry], field: str, items: dict[Spot, str]) -> None:
    """Put each item in a field of the first entry of its language whose scope holds it."""
    scopes = GlobTable([(entry.scope, entry) for entry in entries])
    for (path, name), evidence in items.items():
        if entry := next((entry for entry in scopes.matching(path) if entry.language == language_of(path)), None):
            getattr(entry, field)[str(Spot(literal(path), name))] = evidence


class Way(NamedTuple):
    """A name for the `via` of an entrypoint, and what it is. A helper that starts a program has its `path`."""

    entry: str
    name: str
    role: str
    path: str = ""


@dataclass
class Proposal:
    """`settings` maps each config key to its globs, and each glob to its evidence. `unit` is only offered."""

    entries: list[ProposedEntry] = field(default_factory=list)
    settings: dict[str, dict[str, str]] = field(default_factory=dict)
    unit: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unit_files: int = 0

    def granted(self) -> set[Grant]:
        """Each item that is proposed, without its evidence."""
        found = {(key, "", Spot(glob)) for key, globs in self.settings.items() for glob in globs}
        for entry in self.entries:
            found |= {("via", entry.name, Spot("", name)) for name in entry.via}
            found |= {("handler", entry.name, Spot(*item.split(":", 1))) for item in entry.handlers}
            found |= {("scope", entry.name, Spot(glob)) for glob in entry.scope}
            found |= {("code", "", Spot(*item.split(":", 1))) for item in (*entry.allow, *entry.mockable)}
        return found

    def block(self) -> str:
        """The marked block, or "" with no entries."""
        if not self.entries:
            return ""
        body = "\n\n".join("\n".join(_entry_lines(entry)) for entry in self.entries)
        return f"<!-- audit:entrypoints:start -->\n```yaml\n{body}\n```\n<!-- audit:entrypoints:end -->\n"

    def config(self) -> str:
        lines = [line for key, globs in self.settings.items() for line in _setting(key, globs)]
        if self.unit:
            lines += [f"# {line}" for line in (_UNIT_OFFER, *_setting("unit", self.unit))]
        return "".join(f"{line}\n" for line in lines)


def _setting(key: str, globs: dict[str, str]) -> list[str]:
    return [f"{key} = [", *(f"  {_quoted(glob)},{_comment(why)}" for glob, why in globs.items()), "]"]


def _entry_lines(entry: ProposedEntry) -> Iterable[str]:
    yield from (_comment(line).lstrip() for line in (entry.evidence, *textwrap.wrap(entry.caution, _WIDTH)))
    yield f"- name: {_scalar(entry.name)}"
    yield f"  type: {entry.type}"
    yield from _field("handler", entry.handlers)
    yield f"  test_via: {_scalar(entry.test_via)}"
    yield "  scope:"
    yield from (f"    - {_scalar(glob)}" for glob in entry.scope)
    yield from _field("allow", entry.allow)
    yield from _field("mockable", entry.mockable)
    yield from _field("via", dict(sorted(entry.via.items())))


def _field(name: str, items: dict[str, str]) -> Iterable[str]:
    lines = [f"{_scalar(item)}{_comment(why)}" for item, why in items.items()]
    if len(lines) == 1 and name == "handler":
        yield f"  {name}: {lines[0]}"
    elif lines:
        yield f"  {name}:"
        yield from (f"    - {line}" for line in lines)


def _scalar(text: str) -> str:
    return text if _PLAIN.fullmatch(text) and text.lower() not in _YAML_WORDS else _quoted(text)


def _quoted(text: str) -> str:
    """A string that YAML and TOML read alike, with nothing in it that a terminal would act on."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def _comment(text: str) -> str:
    # A name from the project must not be able to spell a directive.
    return f"  # {printable(text).replace('audit:', 'audit')}" if text else ""
