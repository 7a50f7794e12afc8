"""`scope`: the folders of a package that hold an entrypoint's code, or code that is imported from there."""

from __future__ import annotations

from collections import defaultdict
from posixpath import basename, dirname

from auditor.adoption import knowledge
from auditor.adoption.covers import cover
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry
from auditor.project.layout import folders_of


def set_scope(entry: ProposedEntry, graph: Graph) -> None:
    """A folder is taken whole: code that is loaded by name lies beside code that is not."""
    product, code = graph.product, graph.project.code
    starts = {spot.path for spot in entry.starts}
    packages = {product[path] for path in starts}
    own = [path for path in product if code[path] == entry.language]
    roots: dict[str, list[str]] = defaultdict(list)
    for path in own:
        if product[path] in packages:
            roots[_root(path, product[path], entry.optional)].append(path)
    reached = {_root(path, product[path], entry.optional) for path in starts}
    folders = {root for root in roots if root not in product and not knowledge.is_aside(f"{root}/", entry.folder)}
    # A launcher names its code by the folder that it is built into.
    reached |= {root for root in folders if entry.finds_by_name or knowledge.is_only(basename(root), "source")}
    pending = sorted(reached)
    for root in pending:
        for other in sorted(roots.keys() - reached):
            if graph.is_imported(roots[other], roots[root], other):
                reached.add(other)
                pending.append(other)
    inside = [path for root in reached for path in roots[root]]
    inside += (path for path in own if product[path] in entry.parts)
    entry.scope = cover(inside, [*own, *(f"{package}/." for package in packages)])


def _root(path: str, package: str, is_aside: bool) -> str:
    """The top folder of a file within its package, or the file. Each example or tool has a folder of its own."""
    if is_aside and dirname(path) != package and knowledge.is_aside(path, package):
        return dirname(path)
    return next((folder for folder in folders_of(path) if len(folder) > len(package)), path)
