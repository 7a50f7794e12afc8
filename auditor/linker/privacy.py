"""Noticing that test code touches a name which the product keeps private."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.linker import classes, modules
from auditor.linker.events import Private
from auditor.linker.units import Unit
from auditor.linker.values import ClassValue, Closure, Many, Mod, Obj, Opaque, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At, Symbol, has

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def touch(m: Machine, owner: Value, name: str, node: f.Node, unit: Unit) -> None:
    """Record a use of `owner`'s member, if it is or may be private."""
    spelled = unit.language.looks_private(name)
    if type(owner) is Many:
        traced = [each for each in owner.options if _class_of(each) or isinstance(each, Mod | Obj)]
        for each in traced or owner.options:
            touch(m, each, name, node, unit)
    elif type(owner) is Mod:
        _of_module(m, owner, name, spelled, _at(node, name, unit))
    elif (cls := _class_of(owner)) is not None:
        if spelled or cls.node.private:
            _of_class(m, owner, cls, name, spelled, node, unit)
    elif spelled and isinstance(owner, Opaque | Closure):
        traced_here = owner.symbol is not None or (isinstance(owner, Opaque) and owner.origin == "product")
        from_library = isinstance(owner, Opaque) and owner.origin == "library" and not has(owner.tags, "acted")
        if traced_here or (isinstance(owner, Opaque) and not from_library and not has(owner.tags, "mock")):
            m.emit(Private(_at(node, name, unit), name, traced_here))


def touch_name(m: Machine, value: Value, node: f.Name, unit: Unit) -> None:
    """Record a use of a private top-level name of the package that the test itself is in."""
    symbol = value.symbol
    home = modules.home_of(m, unit, node.id)
    if home is not None and home.is_product and home is not unit and not _is_shim(m, unit):
        m.emit(Private(_at(node, node.id, unit), node.id, True, symbol or Symbol(home.path, node.id, "variable")))


def _is_shim(m: Machine, unit: Unit) -> bool:
    """Whether a test-side file is inside a package that the audited test is outside of."""
    return unit.language.private_to_package and bool(m.auditing) and m.unit(m.auditing).module.key != unit.module.key


def _shim_call(m: Machine, shim: Unit) -> At | None:
    """The name by which code outside the package called into the running shim."""
    m.run.spoil()
    calls = (frame.call for frame in m.run.frames() if frame.call)
    call = next((each for each in calls if each.scope.unit.module.key != shim.module.key), None)
    return _at(call.node.callee, spelling(call.node.callee), call.scope.unit) if call else None


def _at(node: f.Node, name: str, unit: Unit) -> At:
    start = node.end - len(name.encode()) if isinstance(node, f.Attr) else node.start
    return At(unit.path, max(start, node.start), node.end)


def _class_of(value: Value) -> ClassValue | None:
    if type(value) is Opaque:
        return value.type
    return value if type(value) is ClassValue else value.cls if type(value) is Obj else None


def _of_module(m: Machine, module: Mod, name: str, spelled: bool, at: At) -> None:
    imports = (site.binding for site in module.site.unit.sites.values()) if spelled and module.site else ()
    if any(each and each.head and any(step.id == name for step in each.steps) for each in imports):
        return  # The import of this path is what gets reported.
    shares_package = len(module.module.files) > 1
    if not (spelled or shares_package) or (symbol := modules.module_symbol(m, module)) is None:
        return
    home = modules.declaring(m, module.module.files, name)
    if home is not None and not home.is_product:
        if (private := _shimmed(m, home, name)) is not None:
            m.emit(Private(at, name, True, private))
    elif spelled and (found := modules.member(m, module, name)) is not None:
        is_library = isinstance(found, Opaque) and found.origin == "library"
        if not is_library:
            m.emit(Private(at, name, True, found.symbol or symbol.child(name, "module")))


def _shimmed(m: Machine, home: Unit, name: str) -> Symbol | None:
    """The private name that a test file's export stands for (`var Round = round`)."""
    for definition in home.definitions[name]:
        for node in f.walk(definition) if isinstance(definition, f.Node) else ():
            if isinstance(node, f.Name) and home.language.looks_private(node.id):
                owner = modules.home_of(m, home, node.id)
                if owner is not None and owner.is_product:
                    return Symbol(owner.path, node.id, "variable")
    return None


def _of_class(m: Machine, owner: Value, cls: ClassValue, name: str, spelled: bool, node: f.Node, unit: Unit) -> None:
    line = classes.own_classes(m, cls)
    if cls.symbol is None:
        if isinstance(owner, Obj) and owner.store.get(name) is not None:
            return
        receiver = node.target if isinstance(node, f.Attr) and not unit.language.private_to_package else None
        own_names = (each.function.receiver for each in m.run.frames())
        if isinstance(receiver, f.Name) and (receiver.id == f.SUPER or receiver.id in own_names):
            return
    for each in line:
        if name in each.node.private or (spelled and classes.own_member(m, each, name) is not None):
            member = classes.own_member(m, each, name)
            is_test_method = isinstance(member, Closure) and member.symbol is None
            if each.symbol is not None and not is_test_method:
                at = _shim_call(m, unit) if _is_shim(m, unit) else _at(node, name, unit)
                m.emit(Private(at or _at(node, name, unit), name, True, each.symbol.child(name, "variable")))
            return
    if spelled and cls.symbol is not None:
        # Declared by no class in sight: a subclass or outside code may set it. An interface hides the class.
        m.emit(Private(_at(node, name, unit), name, cls.node.kind == "type"))
