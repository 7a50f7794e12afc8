"""Libraries that replace a whole module, and those that only sound as if they replaced something."""

from __future__ import annotations

from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import external
from auditor.linker.interp.texts import text, texts
from auditor.linker.interp.values import Closure, Invocation, Lit, Mod, Obj, Opaque, Value, union
from auditor.linker.models.replacing import along, replace, symbols_of
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import has
from auditor.model.timeline import Mocked


def replace_module(host: Host, call: Invocation, result: Opaque) -> None:
    named, spies = call.given("replace-module.module"), call.given("replace-module.spy")
    if named is None or (isinstance(spies, Lit) and spies.value):
        return
    module = named if isinstance(named, Mod) else _specified(host, texts(named)[0], call.unit)
    if module is None:
        host.emit(Mocked(call.at, host.when(), (), doubt="computed"))
        return
    factory = call.given("replace-module.factory")
    overridden = _overridden_by(factory, call.unit) if isinstance(factory, Closure) else None
    if overridden is not None and isinstance(module, Mod):
        for name in overridden:
            replace(host, host.find(module, name, call.unit), None, call.at)
        return
    replace(host, module, None, call.at)
    if isinstance(module, Mod):
        for export in host.exports(module):
            if not isinstance(export, Lit):
                replace(host, export, None, call.at)


def _specified(host: Host, specifier: str, unit: Unit) -> Value | None:
    """The module, or the member of one, that a text names."""
    if not specifier or HOLE in specifier or " " in specifier:
        return None
    resolution = unit.resolve(specifier)
    if resolution.module is not None:
        return Mod(Space(resolution.module))
    if specifier[0] != "." and unit.resolve(specifier.partition(".")[0]).module:
        return along(host, specifier, unit)[-1]
    return external(unit, resolution.external or "?")


def _overridden_by(factory: Closure, unit: Unit) -> list[str] | None:
    """If a module factory spreads in the real module, the names that it overrides."""
    nodes = list(f.walk(*factory.node.body))
    called = {spelling(node.callee) for node in nodes if isinstance(node, f.Call)}
    given = {spelling(param.target) for param in factory.node.params}
    if not called & given and not any("import" in unit.idioms.kinds(f"?.{name}") for name in called):
        return None
    returned = [node.value for node in nodes if isinstance(node, f.Return) and isinstance(node.value, f.Record)]
    fields = [(key, value) for record in returned[:1] for key, value in record.fields if isinstance(key, f.Const)]
    return [str(key.value) for key, value in fields if not _mentions_member(value, key.value)]


def _mentions_member(value: f.Node, name: f.Scalar) -> bool:
    """`send: fn(real.send)` is a spy."""
    return any(isinstance(node, f.Attr) and node.name == name for node in f.walk(value))


def unfamiliar(host: Host, call: Invocation, result: Opaque) -> None:
    if not call.values or has(call.tags - union(call.values), "entry", "mock"):
        return
    first, stubs = call.values[0], call.arg(1)
    target = _specified(host, text(first) or "", call.unit) if isinstance(first, Lit) else first
    only_loads = "import" in call.kinds and isinstance(stubs, Obj)
    if target is not None and not only_loads:
        _may_be_replaced(host, target, call)
    if isinstance(first, Lit) and isinstance(target, Mod) and target.files and isinstance(stubs, Obj):
        # `load("./app", {"./mail": double})`: a key is a specifier, as the loaded module or the test spells it.
        for key in stubs.store.vars:
            if module := host.index.unit(target.files[0]).resolve(key).module or call.unit.resolve(key).module:
                _may_be_replaced(host, Mod(Space(module)), call)


def _may_be_replaced(host: Host, target: Value, call: Invocation) -> None:
    if symbols := symbols_of(host, target):
        host.emit(Mocked(call.at, host.when(), symbols, doubt="unfamiliar"))
