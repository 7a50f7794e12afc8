"""`mockable`: the modules that are the product's edge to mail, time, payments, other processes and the network."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename

from auditor.adoption import knowledge
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Spot
from auditor.project.naming import words_of


def find(graph: Graph) -> dict[Spot, str]:
    """An edge uses such a library and is named for that job. Code that also calls one in passing is no edge."""
    found: dict[Spot, str] = {}
    for path, folder in graph.product.items():
        is_other = knowledge.suggests("work", path) or knowledge.suggests("no-edge", path[len(folder) :])
        if not (is_other or knowledge.is_aside(path, folder)):
            for spot, outside in _edges_in(graph, path):
                found.setdefault(spot, f"the edge to {outside}")
    return found


def _edges_in(graph: Graph, path: str) -> Iterator[tuple[Spot, str]]:
    """The file, or else its functions and classes that are named for the job."""
    data = graph.project.source(path).data
    for edge in knowledge.edges(graph.project.code[path]):
        vendors = (name for name in edge.libraries if edge.is_vendor and knowledge.may_spell(data, name))
        words = set(edge.words).union(*map(words_of, vendors))
        is_named = knowledge.names_module(words, "/".join(path.split("/")[-2:])) or knowledge.stem(path).endswith(
            edge.endings
        )
        using = {use.name for use in graph.library_uses(path, edge.libraries)} if is_named or edge.is_vendor else set()
        if using and is_named and not knowledge.suggests("state", basename(path).replace("client", "")):
            yield Spot(path), edge.to
        else:
            yield from ((Spot(path, name), edge.to) for name in sorted(using) if words & words_of(name))
