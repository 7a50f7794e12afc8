"""Finding the applications that frameworks build or serve."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from posixpath import basename, dirname
from typing import NamedTuple

from auditor.adoption import knowledge
from auditor.adoption.graph import Graph
from auditor.adoption.knowledge import Framework
from auditor.adoption.proposal import Spot
from auditor.model import facts as f
from auditor.model.nodes import is_dotted


class Maker(NamedTuple):
    """A definition in which a framework builds or serves an application."""

    spot: Spot
    framework: Framework
    evidence: str


def makers(graph: Graph, language: str) -> Iterator[Maker]:
    frameworks = knowledge.frameworks(language)
    by_name = {name: framework for framework in frameworks for name in framework.makers}
    # A file that spells neither the library nor the last name of a maker need not be parsed.
    hints = [(_library(name).encode(), name.rpartition(".")[2].encode()) for name in by_name]
    for path, folder in graph.product.items():
        if graph.project.code[path] != language:
            continue
        for framework in frameworks if dirname(path) == folder else ():
            if any(fnmatchcase(basename(path), pattern) for pattern in framework.files):
                yield Maker(Spot(path), framework, f"{path} configures a web application")
        data = graph.project.source(path).data
        if any(library in data and last in data for library, last in hints):
            yield from _in_file(graph, path, by_name)
        for framework in (each for each in frameworks if basename(path) in each.modules):
            yield from _by_convention(graph, path, framework)


def _by_convention(graph: Graph, path: str, framework: Framework) -> Iterator[Maker]:
    """The application that a server loads from this file, and the product's functions that build it."""
    for name, part in graph.parts(path):
        if isinstance(part, f.Assign) and knowledge.is_factory(name):
            evidence = f"a server loads `{name}` from {path}"
            callees = (node.callee for node in f.walk(part) if isinstance(node, f.Call) and is_dotted(node.callee))
            builders = [spot for value in graph.meanings(path, part, callees) for spot in sorted(graph.spots(value))]
            yield from (Maker(spot, framework, evidence) for spot in (Spot(path, name), *builders))


def _library(name: str) -> str:
    found = re.match(r"(?:.*/)?[^.]*", name)
    return found[0] if found else name


def defines_command(graph: Graph, spot: Spot) -> bool:
    """Whether a definition is built or decorated by a command-line library."""
    known = knowledge.command_makers(graph.project.code[spot.path])
    parts = (part for name, part in graph.parts(spot.path) if spot.name in ("", name))
    return any(library in known for part in parts for library, _ in _library_uses(graph, spot.path, part))


def _in_file(graph: Graph, path: str, by_name: dict[str, Framework]) -> Iterator[Maker]:
    for name, part in graph.parts(path):
        for library, node in _library_uses(graph, path, part):
            if (framework := by_name.get(library)) is None:
                continue
            evidence = f"{path} uses `{library}`"
            yield Maker(graph.home(Spot(path, name if name.isidentifier() else "")), framework, evidence)
            given = filter(is_dotted, node.args[:1]) if framework.argument and isinstance(node, f.Call) else ()
            for argument in graph.meanings(path, part, given):
                yield from (Maker(spot, framework, evidence) for spot in sorted(graph.spots(argument)))


def _library_uses(graph: Graph, path: str, part: f.Node) -> Iterator[tuple[str, f.Node]]:
    """The library names that a statement builds something with, each with the node that does."""
    built = {maker: node for node in f.walk(part) for maker in _built_by(node) if is_dotted(maker)}
    for node, meaning in zip(built.values(), graph.meanings(path, part, built), strict=True):
        if meaning.library:
            yield meaning.library, node


def _built_by(node: f.Node) -> list[f.Node]:
    """What a call, a struct literal or a subclass makes an instance of."""
    if isinstance(node, f.Call):
        return [node.callee]
    if isinstance(node, f.Record):
        return [node.type] if node.type else []
    return node.bases if isinstance(node, f.Class) else []
