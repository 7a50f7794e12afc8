"""`mockable`: the modules that are the product's edge to mail, time, payments, other processes and the network."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename

from auditor.adoption import knowledge
from auditor.adoption.covers import literal
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.model.globs import Globs
from auditor.project.naming import words_of


def add_mockable(entries: list[ProposedEntry], graph: Graph) -> None:
    """An edge uses such a library and is named for that job. Code that also calls one in passing is no edge."""
    starts = {spot.path for entry in entries for spot in entry.starts}
    placed: set[str] = set()
    for entry in entries:
        for path in filter(Globs(entry.scope).match, graph.product):
            is_own = graph.project.code[path] == entry.language and not knowledge.is_aside(path, entry.folder)
            if is_own and path not in placed and path not in starts and not knowledge.suggests("work", path):
                placed.add(path)
                for spot, outside in _edges_in(graph, path):
                    entry.mockable.setdefault(str(spot), f"the edge to {outside}")


def _edges_in(graph: Graph, path: str) -> Iterator[tuple[Spot, str]]:
    """The file, or else its functions and classes that are named for the job."""
    data = graph.project.source(path).data
    for edge in knowledge.edges(graph.project.code[path]):
        spelt = [name for name in edge.libraries if knowledge.may_spell(data, name)]
        own_words = set(edge.words).union(*(words_of(name) for name in spelt if edge.is_vendor))
        is_named = knowledge.names_module(own_words, "/".join(path.split("/")[-2:]))
        if not spelt or not (is_named or edge.is_vendor):
            continue
        using = {
            name
            for name, part in graph.parts(path)
            if any(
                f"{used}.".startswith((f"{each}.", f"{each}/"))
                for used in graph.libraries(path, part)
                for each in spelt
            )
        }
        if using and is_named and not knowledge.suggests("state", basename(path).replace("client", "")):
            yield Spot(literal(path)), edge.to
        else:
            named = (name for name in sorted(using) if not own_words.isdisjoint(words_of(name)))
            yield from ((Spot(literal(path), name), edge.to) for name in named)
