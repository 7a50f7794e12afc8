"""One way in which a runner runs some test files: a config, or one project of it, with a command line."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.languages.base import DoubleOption
from auditor.languages.typescript.patterns import Answer, Regex

Choice = Callable[[str], Answer]


class Alias(NamedTuple):
    """`targets` start in `folder`. With `replaces_all`, a target stands for the whole name and not for the match."""

    find: Regex
    targets: list[str]
    folder: str
    replaces_all: bool


@dataclass(eq=False)
class Run:
    """The config `includes` a file unless it `ignores` it, and the command line `asks` for some of those.

    `setup` holds what is loaded before each test file, in order, as specifiers to resolve from `folder`. A run
    `shares_process` if the top-level hooks of each of its files apply to all, and `shares_focus` if a `.only` in one
    silences all. One that takes a file `by_name` runs any that it is given.

    `module_folders` are searched for a bare name, and so is each folder above the importer for `module_names`.
    One that `has_globals` gives a file `test` and `it` without an import.
    """

    runner: str
    config: str
    folder: str
    includes: Choice
    ignores: Choice = lambda path: False
    asks: Choice = lambda path: True
    setup: list[str] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
    module_folders: list[str] = field(default_factory=list)
    module_names: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    options: list[DoubleOption] = field(default_factory=list)
    has_own_patterns: bool = False
    shares_process: bool = False
    shares_focus: bool = False
    by_name: bool = False
    has_globals: bool = True
