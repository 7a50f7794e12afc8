"""`mockable`: the modules that are the product's edge to mail, time, payments, other processes and the network."""

from __future__ import annotations

from posixpath import basename, dirname

from auditor.adoption import knowledge
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Spot
from auditor.project.naming import words_of


def find(graph: Graph) -> dict[Spot, str]:
    """An edge uses such a library and is named for that job. Code that also calls one in passing is no edge."""
    found: dict[Spot, str] = {}
    for path, folder in graph.product.items():
        is_other = knowledge.suggests("work", path) or knowledge.suggests("no-edge", path[len(folder) :])
        is_other |= knowledge.suggests("state", basename(path).replace("client", ""))
        for edge in () if is_other or knowledge.is_aside(path, folder) else knowledge.edges(graph.project.code[path]):
            names = {*words_of(basename(path)), basename(dirname(path)).lower()}
            is_named = not names.isdisjoint(edge.words) or knowledge.stem(path).endswith(edge.endings)
            if is_named and graph.library_uses(path, edge.libraries):
                found.setdefault(Spot(path), f"the edge to {edge.to}")
    return found
