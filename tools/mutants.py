"""The mutants that cosmic-ray makes of the checks and the linker."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast_from_path

FOLDERS = ("auditor/checks", "auditor/index", "auditor/linker")


class Mutant(NamedTuple):
    """`name` is cosmic-ray's for the operator. The column counts characters from 0."""

    path: Path
    name: str
    occurrence: int
    line: int
    column: int

    @property
    def operator(self) -> Any:
        return _operators()[self.name]

    @property
    def source(self) -> str:
        return _lines(self.path)[self.line - 1]

    @property
    def key(self) -> str:
        """Names the mutant wherever its line may move."""
        return f"{self.name}@{self.column} {self.path}: {self.source.strip()}"


@cache
def _operators() -> dict[str, Any]:
    kinds = {name.rpartition("/")[2]: plugins.get_operator(name) for name in sorted(plugins.operator_names())}
    return {name: kind() for name, kind in kinds.items() if not kind.arguments()}


@cache
def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").split("\n")


@cache
def _syntax(path: Path) -> list[ast.AST]:
    """Every node that has a place, with parents before their children."""
    return [node for node in ast.walk(ast.parse("\n".join(_lines(path)))) if hasattr(node, "lineno")]


def _holds(node: Any, mutant: Mutant) -> bool:
    if not node.lineno <= mutant.line <= node.end_lineno:
        return False
    place = mutant.line, len(mutant.source[: mutant.column].encode())
    return (node.lineno, node.col_offset) <= place < (node.end_lineno, node.end_col_offset)


def every_mutant() -> Iterator[Mutant]:
    """All that cosmic-ray makes unasked, except in annotations: those are never evaluated."""
    for path in sorted(path for folder in FOLDERS for path in Path(folder).rglob("*.py")):
        notes = [getattr(node, name, None) for node in _syntax(path) for name in ("annotation", "returns")]
        notes = [note for note in notes if note]
        nodes = list(ast_nodes(get_ast_from_path(path)))
        for name, operator in _operators().items():
            places = (start for node in nodes for start, _ in operator.mutation_positions(node))
            for occurrence, place in enumerate(places):
                mutant = Mutant(path, name, occurrence, *place)
                if not any(_holds(note, mutant) for note in notes):
                    yield mutant
