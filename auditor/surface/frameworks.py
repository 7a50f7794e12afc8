"""The frameworks of `rules/idioms/surface/`. docs/extending.md explains each field."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

from auditor.languages import language_of
from auditor.model.surface import Kind, Order
from auditor.project.idioms import expand
from auditor.resources import data_folder

_DOCUMENT = re.compile(rb"""\b(openapi|swagger)["']?\s*:\s*["']?\d""")

Spots = tuple[int | str, ...]
"""Where an argument may be: at a position, from one on (`1..`), by a keyword, or by a field of options (`.prefix`)."""


class Registration(NamedTuple):
    """What one call of a framework does. It makes a branch, below its receiver if it has one, or `sets` that.

    It only counts with `least_arguments`, and one that `needs_children` only if it is given a branch. With a text
    among `gives_receiver_with` it returns its receiver. A path that `replaces_path` stands for that of what it mounts,
    and one that `mounts_at_root` only selects it. A group must have commands, and with `keeps_commands` a lone one
    keeps its name. A route that `repeats_path` may leave its path out, to have that of the route before it. What is
    `also_below` a path is listed without it. One that `serves_files` is noted, and not listed. Below one that
    `adds_suffix`, a route also answers with an ending such as `.json` in place of its last slash. `guards` narrow the
    requests that reach the branch. Where `keys_are_names`, a map that it holds gives each command its name.
    """

    path: Spots = ()
    methods: Spots = ()
    more_methods: Spots = ()
    name: Spots = ()
    namespace: Spots = ()
    aliases: Spots = ()
    handler: Spots = ()
    holds: Spots = ()
    parent: Spots = ()
    runs: Spots = ()
    options: Spots = ()
    default: Spots = ()
    default_child: Spots = ()
    guards: Spots = ()
    also_below: str = ""
    serves: tuple[str, ...] = ()
    syntax: tuple[str, ...] = ()
    gives: Literal["branch", "receiver", "decorator"] = "branch"
    gives_receiver_with: Spots = ()
    least_arguments: int = 0
    is_application: bool = False
    is_group: bool = False
    keeps_commands: bool = False
    needs_children: bool = False
    path_is_optional: bool = False
    replaces_path: bool = False
    repeats_path: bool = False
    serves_files: bool = False
    adds_suffix: bool = False
    mounts_at_root: bool = False
    keys_are_names: bool = False
    sets: bool = False
    convention: str = ""

    def reads(self, spot: int | str) -> bool:
        """Whether the argument at a position, or with a keyword, can matter. Reading one may take parsing a file."""
        if self.convention:
            return True
        roles = (self.path, self.methods, self.more_methods, self.name, self.namespace, self.aliases, self.handler)
        links = (self.holds, self.parent, self.runs, self.options, self.default, self.gives_receiver_with)
        spots = [each for role in (*roles, *links, self.default_child, self.guards) for each in role]
        takes_any_position = any(isinstance(each, str) and "." in each for each in spots)
        is_function = spot == 0 and (self.gives == "decorator" or self.needs_children)
        return is_function or spot in spots or (isinstance(spot, int) and takes_any_position)


@dataclass(eq=False, repr=False)
class Framework:
    name: str
    kind: Kind
    signs: tuple[re.Pattern[bytes], ...]
    calls: Mapping[str, Registration]
    methods: Mapping[str, Registration]
    syntax: tuple[str, ...] = ()
    order: Order = "specific"
    joins: Literal["slash", "bare", "text"] = "slash"
    forgives_slash: bool = False
    ignores_case: bool = False
    strict_slash: str = ""
    sees_whole_path: bool = False
    is_fluent: bool = False
    is_extensible: bool = False
    same: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    current: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    application_types: tuple[str, ...] = ()
    places: str = ""
    separator: str = ":"
    dropped_suffixes: tuple[str, ...] = ()
    lone_command_is_program: bool = False
    convention: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict)

    def has_signs(self, text: bytes) -> bool:
        return any(sign.search(text) for sign in self.signs)


@cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((data_folder("rules") / "idioms" / "surface" / f"{name}.toml").read_text(encoding="utf-8"))


def _frozen(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): tuple(value) if isinstance(value, list) else value for key, value in fields.items()}


def _registrations(table: Mapping[str, Any]) -> dict[str, Registration]:
    return {name: Registration(**_frozen(fields)) for pattern, fields in table.items() for name in expand(pattern)}


def _sign(pattern: str) -> re.Pattern[bytes]:
    """A search is many times faster if it opens with fixed text, so a word's start is checked behind the word."""
    return re.compile(re.sub(r"^\\b(\w+)", r"\1(?<!\\w\1)", pattern).encode())


def _framework(name: str, table: Mapping[str, Any]) -> Framework:
    fields = _frozen(table)
    fields["signs"] = tuple(map(_sign, table["signs"]))
    fields["calls"] = _registrations(table.get("calls", {}))
    fields["methods"] = _registrations(table.get("methods", {}))
    for key in ("types", "application_types"):
        fields[key] = tuple(each for pattern in fields.get(key, ()) for each in expand(pattern))
    return Framework(name=name, **fields)


@cache
def frameworks(language: str, kind: Kind) -> tuple[Framework, ...]:
    return tuple(_framework(name, table) for name, table in _table(language).items() if table["kind"] == kind)


def may_register(path: str, data: bytes) -> bool:
    """Whether a file may declare an operation, by its text or its place alone."""
    language = language_of(path)
    if language is None:
        return _DOCUMENT.search(data) is not None
    known = (*frameworks(language, "route"), *frameworks(language, "command"))
    return any(each.has_signs(data) or (each.places and re.search(each.places, f"/{path}")) for each in known)


@cache
def pattern(name: str) -> bytes:
    """One of the regular expressions by which code that fills a registry is found."""
    return str(_table("helpers")["patterns"][name]).encode()


@cache
def helpers(section: str) -> dict[str, str]:
    """The meaning of each of the standard libraries' `functions` or `methods` that start-up code builds paths with."""
    table = _table("helpers")[section]
    return {name: meaning for meaning, patterns in table.items() for each in patterns for name in expand(each)}
