"""Noticing that test code touches a name which the product keeps private."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.linker.interp import classes, names
from auditor.linker.interp.events import Frame
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import ClassValue, Closure, Many, Mod, Obj, Opaque, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At, Symbol, has
from auditor.model.timeline import Private


def touch(m: Machine, owner: Value, name: str, node: f.Node, unit: Unit) -> None:
    """Record a use of `owner`'s member, if it is or may be private."""
    looks_private = unit.language.looks_private(name)
    if type(owner) is Many:
        traced = [option for option in owner.options if type(option) in (Mod, Obj) or _class_of(option)]
        for option in traced or owner.options:
            touch(m, option, name, node, unit)
    elif type(owner) is Mod:
        _of_module(m, owner, name, looks_private, _at(node, name, unit))
    elif (cls := _class_of(owner)) is not None:
        if looks_private or cls.node.private:
            _of_class(m, owner, cls, name, looks_private, node, unit)
    elif looks_private and isinstance(owner, Opaque | Closure):
        is_traced = owner.symbol is not None or (isinstance(owner, Opaque) and owner.origin == "product")
        from_library = isinstance(owner, Opaque) and owner.origin == "library" and not has(owner.tags, "acted")
        if is_traced or (isinstance(owner, Opaque) and not from_library and not has(owner.tags, "mock")):
            m.emit(Private(_at(node, name, unit), m.when(), name, is_traced))


def touch_name(m: Machine, value: Value, node: f.Name, unit: Unit) -> None:
    """Record a use of a private top-level name of the package that the test itself is in."""
    home = names.home_of(m, unit, node.id) if unit.language.looks_private(node.id) else None
    if home is not None and home.is_product and home is not unit and not _is_shim(m, unit):
        # A private variable may hold another package's exported function.
        is_own = value.symbol is not None and value.symbol[:2] == (home.path, node.id)
        owner = value.symbol if is_own else Symbol(home.path, node.id, "variable")
        m.emit(Private(_at(node, node.id, unit), m.when(), node.id, True, owner))


def _is_shim(m: Machine, unit: Unit) -> bool:
    """Whether a test-side file is inside a package that the audited test is outside of."""
    if not unit.language.private_to_package or not m.auditing:
        return False
    return m.index.unit(m.auditing).module.key != unit.module.key


def _frames(m: Machine) -> list[Frame]:
    return list(m.run.frame.outward()) if m.run.frame else []


def _shim_call(m: Machine, shim: Unit) -> At | None:
    """The name by which code outside the package called into the running shim."""
    for frame in _frames(m):
        if frame.call is not None and frame.call.unit.module.key != shim.module.key:
            return _at(frame.call.node.callee, spelling(frame.call.node.callee), frame.call.unit)
    return None


def _at(node: f.Node, name: str, unit: Unit) -> At:
    start = node.end - len(name.encode()) if isinstance(node, f.Attr) else node.start
    return At(unit.path, max(start, node.start), node.end)


def _class_of(value: Value) -> ClassValue | None:
    if type(value) is Opaque:
        return value.type
    if type(value) is Obj:
        return value.cls
    return value if type(value) is ClassValue else None


def _of_module(m: Machine, module: Mod, name: str, looks_private: bool, at: At) -> None:
    if looks_private and module.site is not None and _imports_path_with(module.site.unit, name):
        return  # The import is what gets reported.
    shares_package = len(module.files) > 1
    if not (looks_private or shares_package) or (symbol := m.index.symbol_of(module.space)) is None:
        return
    home = m.index.declaring(module.files, name)
    if home is not None and not home.is_product:
        if (private := _shimmed(m, home, name)) is not None:
            m.emit(Private(at, m.when(), name, True, private))
    elif looks_private and (found := names.member(m, module, name)) is not None:
        is_library = isinstance(found, Opaque) and found.origin == "library"
        if not is_library:
            m.emit(Private(at, m.when(), name, True, found.symbol or symbol.child(name, "module")))


def _imports_path_with(unit: Unit, name: str) -> bool:
    """Whether the unit has an import such as `import a.name.b`."""
    bindings = [site.binding for site in unit.sites.values() if site.binding and site.binding.head]
    return any(step.id == name for binding in bindings for step in binding.steps)


def _shimmed(m: Machine, home: Unit, name: str) -> Symbol | None:
    """The private name that a test file's export stands for (`var Round = round`)."""
    for node in f.walk(*[written for written in home.definitions[name] if isinstance(written, f.Node)]):
        if isinstance(node, f.Name) and home.language.looks_private(node.id):
            owner = names.home_of(m, home, node.id)
            if owner is not None and owner.is_product:
                return Symbol(owner.path, node.id, "variable")
    return None


def _of_class(
    m: Machine, owner: Value, cls: ClassValue, name: str, looks_private: bool, node: f.Node, unit: Unit
) -> None:
    if cls.symbol is None and _is_own_business(m, owner, name, node, unit):
        classes.lineage(m, cls)
        return
    for ancestor in classes.own_classes(m, cls):
        if name in ancestor.node.private or (looks_private and classes.own_member(m, ancestor, name) is not None):
            member = classes.own_member(m, ancestor, name)
            is_test_method = isinstance(member, Closure) and member.symbol is None
            if ancestor.symbol is not None and not is_test_method:
                at = (_shim_call(m, unit) if _is_shim(m, unit) else None) or _at(node, name, unit)
                m.emit(Private(at, m.when(), name, True, ancestor.symbol.child(name, "variable")))
            return
    if looks_private and cls.symbol is not None:
        # Declared by no class in sight: a subclass or outside code may set it. An interface hides the class.
        m.emit(Private(_at(node, name, unit), m.when(), name, cls.node.kind == "type"))


def _is_own_business(m: Machine, owner: Value, name: str, node: f.Node, unit: Unit) -> bool:
    """A test-side class may use the fields that it has set, and from its own methods what it inherits."""
    if isinstance(owner, Obj) and name in owner.store.vars:
        return True
    receiver = node.target if isinstance(node, f.Attr) and not unit.language.private_to_package else None
    if not isinstance(receiver, f.Name):
        return False
    return receiver.id == f.SUPER or any(frame.function.receiver == receiver.id for frame in _frames(m))
