"""The parts that projects are made of, read from `parts/`, and how a choice of them becomes a project."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from conformance.project import Project
from conformance.templates import MissingSlot, expand, with_imports

PARTS = Path(__file__).with_name("parts")
LANGUAGES = ("python", "typescript", "go", "rust")

# The name of a part for some dimensions. Each other dimension takes its first plain part that fits.
Recipe = Mapping[str, str]


@dataclass(frozen=True)
class Part:
    plain: bool
    gives: frozenset[str]
    needs: tuple[str, ...]
    slots: Mapping[str, str]
    imports: Mapping[str, str]


@dataclass(frozen=True)
class Language:
    base: Part
    dimensions: Mapping[str, Mapping[str, Part]]


@cache
def load(language: str) -> Language:
    base = _read(PARTS / "common.toml") | _read(PARTS / language / "base.toml")
    dimensions = {}
    for dimension in base.pop("dimensions"):
        tables = _read(PARTS / language / f"{dimension}.toml")
        dimensions[dimension] = {name: _part(f"{dimension}={name}", table) for name, table in tables.items()}
    return Language(_part("base", base), dimensions)


def build(language: str, recipe: Recipe) -> Project | None:
    """The recipe's project, or None if its parts do not fit together."""
    for parts in _completions(load(language), recipe):
        try:
            return _assemble(language, parts)
        except MissingSlot:
            continue
    return None


def spell(recipe: Recipe) -> str:
    return " ".join(f"{dimension}={name}" for dimension, name in sorted(recipe.items()))


def _read(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))


def _part(tag: str, table: dict[str, Any]) -> Part:
    plain, gives, needs = table.pop("plain", False), table.pop("gives", []), table.pop("needs", [])
    imports = table.pop("imports", {})
    slots = {name: text.rstrip("\n") for name, text in table.items()}
    return Part(plain, frozenset([tag, *gives]), tuple(needs), slots, imports)


def _completions(language: Language, recipe: Recipe) -> Iterator[tuple[Part, ...]]:
    candidates = [
        [parts[recipe[dimension]]] if dimension in recipe else [part for part in parts.values() if part.plain]
        for dimension, parts in language.dimensions.items()
    ]
    for parts in product(*_without_misfits(candidates)):
        tags = frozenset().union(*(part.gives for part in parts))
        if all(_holds(need, tags, tags) for part in parts for need in part.needs):
            yield parts


def _without_misfits(candidates: list[list[Part]]) -> list[list[Part]]:
    """Drop the parts that fit no combination of the others, so that far fewer combinations are tried."""
    possible = frozenset().union(*(part.gives for parts in candidates for part in parts))
    certain = frozenset().union(*(parts[0].gives for parts in candidates if len(parts) == 1))
    kept = [
        [part for part in parts if all(_holds(need, possible, certain) for need in part.needs)] for parts in candidates
    ]
    return kept if kept == candidates or not all(kept) else _without_misfits(kept)


def _holds(need: str, possible: frozenset[str], certain: frozenset[str]) -> bool:
    if need.startswith("!"):
        return need[1:] not in certain
    return not possible.isdisjoint(need.split("|"))


def _assemble(language: str, parts: tuple[Part, ...]) -> Project:
    base = load(language).base
    given: dict[str, list[str]] = {}
    imports = dict(base.imports)
    for part in parts:
        imports |= part.imports
        for name, text in part.slots.items():
            if text not in given.setdefault(name, []):
                given[name].append(text)
    slots = dict(base.slots) | {name: "\n".join(texts) for name, texts in given.items()}
    slots["command"] = " ".join(expand("<<command>>", slots).split())

    files = {}
    for name in [name for name in slots if "." in name]:
        path = expand(name, slots)
        here = slots | {"root": "../" * path.count("/") or "./"}
        text = expand(slots[name], here)
        if re.search(slots["importing_files"], path):
            text = with_imports(text, imports, here)
        if text.strip() or path.endswith("__init__.py"):
            files[path] = re.sub(r"\n{3,}", "\n\n", text).strip("\n").replace(", )", ")") + "\n"

    tests = sorted({int(number) for text in files.values() for number in re.findall(r"\bR-(\d+)", text)})
    files["specs/orders.md"] = "".join(expand(f"<<claim {number}>>", slots) + "\n" for number in tests)
    return Project(language, files, slots["command"], tuple(tests))
