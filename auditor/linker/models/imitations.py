"""Objects of the tests' own types that the product takes for one of its own, whatever they are called."""

from __future__ import annotations

from typing import Literal, NamedTuple

from auditor.index.names import Space
from auditor.linker.interp.host import Host
from auditor.linker.interp.values import BASE, UNKNOWN, ClassValue, Closure, Mod, Obj, Opaque, Scope, Store, Value
from auditor.linker.models import forwarding
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import Symbol, has

Verdict = Literal["real", "fake", "partial", "unknown"]


class Opening(NamedTuple):
    """A parameter or a field of the product, with its declared `type` and the `scope` in which it is written.

    If it takes a function, `gives` is the product type that is named last in that function's type.
    """

    name: str
    type: ClassValue | None
    scope: Scope | None
    default: Value | None = None
    gives: ClassValue | None = None


_NOWHERE = Opening("", None, None)


def judge(host: Host, value: Value, judged: dict[Store, Verdict] | None = None) -> Verdict:
    """Whether real code does an object's work: all of it, as behind a spy, none of it, or a part."""
    if isinstance(value, Opaque):
        if not has(value.tags, "mock"):
            return "real" if value.origin == "product" and (value.call or value.symbol or value.type) else "unknown"
        return "real" if forwarding.of(host, value).calls else "fake"
    if isinstance(value, ClassValue) and value.symbol is not None and not has(value.tags, "mock"):
        return "real"
    if isinstance(value, Closure):
        called = forwarding.of(host, value)
        return "real" if any(isinstance(key, Symbol) for key in called.calls) else "fake"
    if not isinstance(value, Obj):
        return "unknown"
    judged = judged or {}
    if value.store not in judged:
        judged[value.store] = "unknown"  # An object may hold itself.
        judged[value.store] = _judge_object(host, value, judged)
    return judged[value.store]


def _judge_object(host: Host, value: Obj, judged: dict[Store, Verdict]) -> Verdict:
    if value.cls is None:
        verdicts = {judge(host, each, judged) for each in value.store.vars.values()} - {"unknown"}
        return "unknown" if not verdicts else verdicts.pop() if len(verdicts) == 1 else "partial"
    line = host.own_classes(value.cls)
    fields = {name: judge(host, field, judged) for name, field in value.store.vars.items()}
    real = {name for name, verdict in fields.items() if verdict == "real"}
    bases = [base for base in line if base.symbol is not None and _has_code(host, base)]
    own = [method for cls in line if cls.symbol is None for method in host.methods(cls)]
    own = [method for method in own if method.name != value.cls.node.constructor and not method.node.static]
    if bases:
        inherited = {method.name for base in bases for method in host.methods(base)}
        ways = {f.SUPER, *[base.name for base in bases]}
        overriding = [method for method in own if method.name in inherited and not _forwards(method, ways, False)]
        return "fake" if overriding else "real"
    if any(_forwards(method, real, isinstance(value.store.vars.get(BASE), Closure) and BASE in real) for method in own):
        declared = {name for kind in _implemented(host, value.cls) for name in _method_names(kind)}
        lapses = [method for method in own if method.name in declared and not _forwards(method, real, BASE in real)]
        return "partial" if lapses else "real"
    return "partial" if "partial" in fields.values() else "fake"


def _has_code(host: Host, cls: ClassValue) -> bool:
    return cls.node.kind == "class" and any(method.node.body for method in host.methods(cls))


def _method_names(cls: ClassValue) -> list[str]:
    """A method of an interface may be a field, whose type then starts with its name."""
    body = cls.node.body
    fields = [node for node in body if isinstance(node, f.Assign) and node.type and node.type.start == node.start]
    named = [node.name.id for node in body if isinstance(node, f.Function) and node.name]
    return named + [
        spelling(node.target) for node in fields if node.target.start == node.start and cls.node.kind == "type"
    ]


def _forwards(method: Closure, ways: set[str], is_callable: bool) -> bool:
    """Whether a method calls its namesake on one of the `ways`, or calls one of them, or the object itself."""
    for node in f.walk(*method.node.body):
        if not isinstance(node, f.Call):
            continue
        callee = node.callee
        if spelling(callee) in ways or (is_callable and spelling(callee) == method.node.receiver):
            return True
        if isinstance(callee, f.Attr) and callee.name == method.name and spelling(callee.target) in ways:
            return True
    return False


def _implemented(host: Host, cls: ClassValue) -> list[ClassValue]:
    named = [host.peek(node, cls.scope) for node in cls.node.implements]
    return [kind for kind in named if isinstance(kind, ClassValue) and kind.symbol is not None]


def imitated(host: Host, value: Value, wanted: ClassValue | None) -> tuple[Symbol, ...]:
    """The product types that an object stands for. Of a real class that it extends, it replaces what it overrides."""
    kinds = [wanted] if wanted is not None else []
    if isinstance(value, Obj) and value.cls is not None:
        line = host.own_classes(value.cls)
        bases = [base for base in line if base.symbol is not None and _has_code(host, base)]
        if bases:
            own = {method.name for cls in line if cls.symbol is None for method in host.methods(cls)}
            names = sorted(own & {method.name for base in bases for method in host.methods(base)})
            owners = [kind.symbol for kind in (*kinds, bases[0], *line) if kind.symbol]
            return tuple(dict.fromkeys([owner.child(name, "function") for owner in owners for name in names]))
        kinds += _implemented(host, value.cls)
    return tuple(
        dict.fromkeys([kind.symbol for kind in kinds if kind.symbol and kind.symbol.kind in ("class", "type")])
    )


def has_methods(kind: ClassValue | None) -> bool:
    return kind is not None and bool(_method_names(kind))


def has_methods_of(host: Host, record: Obj, kind: ClassValue | None) -> bool:
    """Whether a plain record has functions of its own under the names of a type's methods."""
    names = _method_names(kind) if kind is not None else []
    fields = [value for name, value in record.store.vars.items() if name in names]
    return any(judge(host, value) == "fake" for value in fields)


def parameter(host: Host, callee: Value, key: int | str) -> Opening:
    """Where a function or a constructor takes an argument."""
    if isinstance(callee, ClassValue):
        constructor = host.find(callee, callee.node.constructor or "", callee.scope.unit)
        if not isinstance(constructor, Closure):
            return field(host, Opening("", callee, callee.scope), key) if isinstance(key, str) else _NOWHERE
        callee = constructor
    if not isinstance(callee, Closure):
        return _NOWHERE
    for position, param in enumerate(callee.node.params):
        if key in (position, spelling(param.target)):
            default = host.peek(param.default, callee.scope) if param.default else None
            kind = host.peek(param.type.main, callee.scope) if param.type and param.type.main else None
            kind = default.type if kind is None and isinstance(default, Opaque) else kind
            known = kind if isinstance(kind, ClassValue) and kind.symbol is not None else None
            return Opening(
                spelling(param.target), known, callee.scope, default, _given_by(host, param.type, callee.scope)
            )
    return Opening(str(key), None, callee.scope)


def field(host: Host, outer: Opening, name: str) -> Opening:
    found = host.find(host.instance(outer.type), name, outer.type.scope.unit) if outer.type else None
    if isinstance(found, Closure) and outer.type is not None:
        found = field_beside_method(host, outer.type, name)
    body = outer.type.node.body if outer.type else []
    declared = [node.type for node in body if isinstance(node, f.Assign) and spelling(node.target) == name]
    gives = _given_by(host, declared[0], outer.type.scope) if declared and outer.type else None
    return Opening(name, found.type if isinstance(found, Opaque) else None, outer.scope, None, gives)


def _given_by(host: Host, written: f.TypeUse | None, scope: Scope) -> ClassValue | None:
    last = host.peek(max(written.others, key=lambda node: node.end), scope) if written and written.others else None
    return last if isinstance(last, ClassValue) and last.symbol is not None and has_methods(last) else None


def field_beside_method(host: Host, cls: ClassValue, name: str) -> Value | None:
    """A field may share its name with a method, as with a builder's. It is then the field that is given a value."""
    for node in cls.node.body:
        if isinstance(node, f.Assign) and spelling(node.target) == name and node.type is not None:
            return host.instance(host.peek(node.type.main, cls.scope)) if node.type.main else UNKNOWN
    return None


def function_behind(host: Host, opening: Opening, value: Value) -> Symbol | None:
    """The product function for which a fake is supplied: the default, or a namesake that the taker can see."""
    name, scope = opening.name, opening.scope
    if scope is None or not name.isidentifier():
        return None
    found = [opening.default or UNKNOWN, host.peek(f.Name(*f.NOWHERE, name), scope)]
    for site in scope.unit.top_level_sites():
        module = site.resolution.module
        if module is not None and not (site.binding and site.binding.steps):
            names = [each for each in (name, name[0].upper() + name[1:]) if host.index.declaring(module.files, each)]
            found += [host.find(Mod(Space(module)), each, scope.unit) for each in names]
    symbol = next((each.symbol for each in found if isinstance(each, Closure) and each.symbol), None)
    if symbol is None:
        return None
    behaviour = forwarding.of(host, value)
    return None if symbol in behaviour.calls | behaviour.may_call else symbol
