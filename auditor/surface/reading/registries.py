"""Tables that other files fill, as by `@register("feed")`, before a loop hands their rows to a framework.

Those files need show no sign of a framework, so nothing else would load them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.surface.reading import modules
from auditor.surface.reading.values import Scope

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader


def fill(reader: Reader, loop: f.Loop, scope: Scope) -> None:
    """If a loop registers something, run whatever may add to the top-level variables that it goes through."""
    if loop.source is None or loop in reader.remembered:
        return
    reader.remembered[loop] = None
    if not any(framework.has_signs(_text(reader, scope.unit, loop)) for framework in reader.frameworks):
        return
    for node in f.walk(loop.source):
        holder = scope.holding(node.id) if isinstance(node, f.Name) else None
        if isinstance(node, f.Name | f.Attr) and (holder is None or holder.parent is None):
            reader.evaluate(node, scope)  # This loads the file that declares it.
            name = spelling(node)
            for home in [unit for unit in reader.scopes if _is_empty_table(unit, name)]:
                for writer in _writers(reader, home, name):
                    _run_users(reader, writer)


def _is_empty_table(unit: Unit, name: str) -> bool:
    values = [node.value for node in unit.definitions.get(name, ()) if isinstance(node, f.Assign)]
    return any(
        each is None
        or (isinstance(each, f.Items) and not each.items)
        or (isinstance(each, f.Record) and not each.fields)
        for each in values
    )


def _writers(reader: Reader, home: Unit, name: str) -> list[str]:
    """The table's name, and those of the functions beside it that use it."""
    users = [node for node in home.declarations() if name.encode() in _text(reader, home, node)]
    return [name, *(node.name.id for node in users if node.name)]


def _run_users(reader: Reader, name: str) -> None:
    files = tuple(reader.index.layout.product_files(reader.language, name))
    for unit in map(reader.index.unit, reader.index.mentioning(files, name)):
        scope = modules.load(reader, unit)
        for node in unit.declarations():
            is_decorated = isinstance(node, f.Function | f.Class) and bool(node.decorators)
            if is_decorated and node in reader.on_demand and node not in reader.evaluated:
                reader.evaluate(node, scope)


def _text(reader: Reader, unit: Unit, node: f.Node) -> bytes:
    return reader.project.source(unit.path).data[node.start : node.end]
