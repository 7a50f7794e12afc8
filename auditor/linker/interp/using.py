"""Noting that test code has a value in hand, which is how it comes to an entrypoint."""

from __future__ import annotations

from auditor.index.units import ImportSite
from auditor.linker.interp import names
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import tagged
from auditor.linker.interp.values import Closure, Mod, Opaque, Scope, Value, place
from auditor.model import facts as f
from auditor.model.symbols import ACTED, At, Tag, Tags, has
from auditor.model.timeline import Entered


def use(m: Machine, value: Value, node: f.Node, scope: Scope, name: str = "") -> Value:
    """The value with the tags of the entrypoints that it is, or that `name` stands for."""
    run = m.run
    if run.quiet or run.typing:
        return value
    if type(value) is Mod:
        run.summary.names_product |= m.index.symbol_of(value.space) is not None
        value = _unwrapped(m, value, node, scope)
    if value.symbol is not None:
        run.summary.names_product = True
        value = tagged(value, m.boundaries.entry_tags(value.symbol) | ACTED)
    if name in m.boundaries.via_names and type(value) is not Mod and not has(value.tags, "direct", "mock"):
        value = tagged(value, _via_tags(m, name, value))
    if value.tags and not value.tags <= run.entered:
        take(m, value.tags, place(node, scope))
    return value


def load(m: Machine, site: ImportSite, node: f.Node, scope: Scope) -> None:
    """An import that is a whole statement of a function is there for what loading does."""
    statement, module = m.run.statement, site.resolution.module
    is_alone = statement is node or (type(statement) is f.Op and statement.operands == [node])
    if is_alone and module and scope.parent is not None and any(map(m.boundaries.is_script, module.files)):
        m.give_up(place(node, scope), "importing a command's script may run it", "entry")


def take(m: Machine, tags: Tags, at: At) -> None:
    """The same for a value of which only the tags matter."""
    run = m.run
    if run.dead or tags <= run.entered:
        return
    entries = [tag for tag in tags - run.entered if tag.kind == "entry"]
    if len(entries) > 1:
        entries.sort(key=repr)
    for tag in entries:
        m.emit(Entered(at, m.when(), tag))
        run.entries |= {tag}
    run.entered |= tags
    run.summary.acted |= has(tags, "acted", "entry")


def _unwrapped(m: Machine, module: Mod, node: f.Node, scope: Scope) -> Value:
    """A module that has put a value in its own place is that value."""
    replacement = names.whole(m, module)
    while isinstance(replacement, Mod) and not names.is_circular(m, replacement):
        replacement = names.whole(m, replacement)  # It may pass on another module that has done the same.
    if replacement is None or isinstance(replacement, Mod):
        return module
    if len(m.project.facts(module.files[0]).exports) > 1:
        return tagged(module, m.boundaries.entry_tags(replacement.symbol)) if replacement.symbol else module
    if module.site is not None:
        m.note_use(module.site, node, scope.unit, replacement)
    return replacement


def _via_tags(m: Machine, name: str, value: Value) -> Tags:
    return frozenset([Tag("entry", entry) for via, entry in m.boundaries.via if _is_named_by(via, name, value)])


def _is_named_by(via: str, name: str, value: Value) -> bool:
    """`via` may be qualified, as `module.name` or `Class.name`, and the value's owner is not always certain."""
    if via == name:
        return True
    if isinstance(value, Closure) and value.cls is not None:
        return via == f"{value.cls.name}.{name}"
    if not via.endswith("." + name):
        return False
    if not isinstance(value, Opaque):
        return True
    return value.name.replace("()", "").endswith(via) or (value.origin != "library" and via.startswith("self."))
