"""Replacements of product code, in every idiom, resolved to the symbols that they replace."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from auditor.languages.base import HOLE
from auditor.linker import members, modules, outlines, privacy
from auditor.linker.events import Mocked
from auditor.linker.library import doubles, overrides
from auditor.linker.operations import entries, options, text, texts
from auditor.linker.sites import resolve
from auditor.linker.units import Unit
from auditor.linker.values import ClassValue, Closure, Invocation, Lit, Mod, Obj, Opaque, Scope, Value, place
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import MOCK, NO_TAGS, At, Symbol, Tag, Tags, has, without

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_TABLES = frozenset({"override-table", "module-table"})


def call(m: Machine, call: Invocation, result: Opaque) -> None:
    kinds = call.kinds
    if doubles.DOUBLE_WORD.search(call.name):
        result.tags |= doubles.double_tags("", Opaque(call.name), call.at)
    if not kinds:
        return
    if "wraps-argument" in kinds and len(call.args) == 1 and call.args[0].symbol is not None:
        result.tags = MOCK
    elif "double" in kinds:
        spec = call.keywords.get("spec") or call.keywords.get("spec_set") or call.arg(0)
        symbols = _symbols(m, spec) if spec and "wraps" not in call.keywords else ()
        result.tags = MOCK | {Tag("double", symbol.name, symbol, call.at) for symbol in symbols[:1]}
    elif "spy" in kinds and not (len(call.args) > 2 and isinstance(call.args[2], Closure | Opaque)):
        _target(m, call)
        result.tags |= MOCK
    elif kinds & {"patch", "spy", "replace"}:
        _patch(m, call)
        result.tags = without(result.tags, "entry") | MOCK
    elif "replace-module" in kinds:
        _module(m, call)
    elif "replace-items" in kinds:
        _items(m, call)
    elif "stub" in kinds:
        spy = next(call.chain("spy", "mocked"), None)
        if spy is not None and "spy" in spy.kinds:
            _stub(m, spy, call)
    elif "calls-through" in kinds:
        m.run.spoil()
        undone = [link.at for link in call.chain()]
        m.run.summary.events[:] = [e for e in m.run.summary.events if type(e) is not Mocked or e.at not in undone]
    elif "providers" in kinds:
        _providers(m, call)
    elif "mock-like" in kinds and not has(call.tags - _given(call), "entry", "mock"):
        only_loads = "import" in kinds and isinstance(call.arg(1), Obj)
        for value in () if only_loads else call.values[:1]:
            target = _by_path(m, text(value) or "", call) if isinstance(value, Lit) else value
            if target is not None and (symbols := _symbols(m, target)):
                m.emit(Mocked(call.at, symbols, doubt="unfamiliar"))
        _stubbed_imports(m, call)


def _stubbed_imports(m: Machine, call: Invocation) -> None:
    """`load("./app", {"./mail": double})`: a key is a specifier, as the test or the loaded module spells it."""
    loaded = _by_path(m, text(call.arg(0)) or "", call)
    if isinstance(loaded, Mod) and loaded.module.files and isinstance(table := call.arg(1), Obj):
        for key in table.store.vars:
            found = (resolve(unit, key).module for unit in (m.unit(loaded.module.files[0]), call.scope.unit))
            if (module := next(filter(None, found), None)) and (symbols := _symbols(m, Mod(module))):
                m.emit(Mocked(call.at, symbols, doubt="unfamiliar"))


def _stub(m: Machine, spy: Invocation, call: Invocation) -> None:
    """The finding stands where the spy is given its replacement, which may be far from where it was made."""
    new = call.arg(0)
    if (target := _target(m, spy)) is None:
        _patch(m, spy)
        return
    owner, name, old = target
    for each in options(old):
        replace(m, each, new if isinstance(new, Closure) else None, call.at, owner, name)


def _providers(m: Machine, call: Invocation) -> None:
    """`{provide: Ledger, useValue: double}`."""
    keys = call.scope.unit.idioms.words("provided-key")
    for record in (node for node in f.walk(*call.node.args) if isinstance(node, f.Record)):
        fields = {key.value: value for key, value in record.fields if isinstance(key, f.Const)}
        for old in (m.quietly(partial(m.eval, fields[key], call.scope)) for key in keys if key in fields):
            others = (value for key, value in fields.items() if key not in keys)
            if [spelling(each) for each in f.walk(*others)].count(old.symbol.root if old.symbol else "") == 0:
                replace(m, old, None, At(call.at.path, record.start, record.end))


def _own_link(call: Invocation) -> At:
    """A call without the chain before it, which may take many lines."""
    written = call.node.callee
    is_chained = isinstance(written, f.Attr) and isinstance(written.target, f.Call)
    return call.at._replace(start=written.end - len(spelling(written).encode())) if is_chained else call.at


def _given(call: Invocation) -> Tags:
    return NO_TAGS.union(*(value.tags for value in call.values))


def _symbols(m: Machine, value: Value) -> tuple[Symbol, ...]:
    if isinstance(value, Mod):
        symbol = modules.module_symbol(m, value)
        return (symbol,) if symbol else ()
    kind = value.type.symbol if isinstance(value, Opaque) and value.type else None
    return tuple(filter(None, (value.symbol, kind)))


def replace(m: Machine, old: Value, new: Value | None, at: At, owner: Value | None = None, name: str = "") -> None:
    """Record that `old`, which may be `owner`'s member `name`, is replaced."""
    symbols = _symbols(m, old)
    if new is not None and new.symbol is not None and new.symbol in symbols:
        return  # The original is being put back.
    if isinstance(new, Opaque) and isinstance(old, Opaque) and new.type and old.type and new.type.node is old.type.node:
        return  # One real instance for another.
    is_code = isinstance(old, Closure | ClassValue | Mod)
    if (isinstance(old, Lit) and old.value is not None) or (isinstance(new, Lit) and not is_code):
        return  # A setting.
    if isinstance(old, Closure) and new is not None and _calls_through(new, old):
        return
    if owner is not None and not isinstance(owner, Mod) and (is_code or not symbols):
        symbols += tuple(symbol.child(name, "function") for symbol in _symbols(m, owner))
    if symbols:
        m.emit(Mocked(at, tuple(dict.fromkeys(symbols))))
    elif isinstance(old, Opaque) and old.origin == "library":
        m.emit(Mocked(at, (), old.name))


def _calls_through(new: Value, old: Closure) -> bool:
    """Whether the replacement is a spy: it wraps the original, or calls a variable that holds it."""
    if isinstance(new, Opaque) and new.call is not None:
        given = (value for name, value in new.call.keywords.items() if name != "return_value")
        return not has(new.tags, "double") and any(
            value.symbol == old.symbol or (isinstance(value, Closure) and _calls_through(value, old))
            for value in (*new.call.args, *given)
        )
    if not isinstance(new, Closure):
        return False
    called = (node.callee for node in f.walk(*new.node.body) if isinstance(node, f.Call))
    for callee in called:
        name = callee.target if isinstance(callee, f.Attr) else callee
        scope: Scope | None = new.scope
        while scope is not None and isinstance(name, f.Name):
            if (held := scope.get(name.id)) is not None and held.symbol == old.symbol:
                return True
            scope = scope.parent
    return False


def assigned(m: Machine, owner: Value, name: str, value: Value, node: f.Node, scope: Scope) -> None:
    """Plain assignment to a member of something that is not the test's."""
    if isinstance(value, Obj) and "override-table" in scope.unit.idioms.kinds(f"?.{name}"):
        for key, new in entries(value):
            overrides.override(m, key, new, place(node, scope))
    if m.run.quiet or (not _symbols(m, owner) and not (isinstance(owner, Opaque) and owner.origin == "product")):
        if has(owner.tags, "entry"):
            doubles.handed_over(m, value.tags, place(node, scope))
        return
    at = place(node, scope)
    old = (
        members.read(m, owner, name, node, scope)
        if isinstance(owner, Mod)
        else members.find(m, owner, name, scope.unit)
    )
    doubles.handed_over(m, value.tags, at)
    held = old.type.name if isinstance(old, Opaque) and old.type and not isinstance(owner, Mod) else None
    if any(tag.kind == "double" and tag.name == held for tag in value.tags):
        return  # The double itself says what is replaced.
    if isinstance(owner, Mod) or isinstance(old, Closure) or isinstance(value, Closure) or has(value.tags, "mock"):
        replace(m, old, value, at, owner, name)


def assigned_item(m: Machine, owner: Opaque, key: Value, value: Value, node: f.Node, scope: Scope) -> bool:
    """`overrides[component] = …` or `modules["name"] = …`."""
    kinds = scope.unit.idioms.kinds(owner.name)
    at = place(node, scope)
    if "override-table" in kinds:
        for each in options(key):
            overrides.override(m, each, value, at)
    elif "module-table" in kinds:
        for path in texts(key):
            _named(m, path, None, at, scope)
    return bool(kinds & _TABLES)


def _items(m: Machine, call: Invocation) -> None:
    """The table is the first argument, or else the owner of the method. A record or one key follows it."""
    is_method = call.receiver is not None and bool(call.scope.unit.idioms.kinds(call.name.rpartition(".")[0]) & _TABLES)
    table, second, third = [*[call.receiver] * is_method, *call.values, None, None, None][:3]
    if (path := text(table)) is not None:
        table = dotted(m, path, call.at, call.scope)[-1]
    if isinstance(table, Opaque) and second is not None:
        for given in options(second):
            for key, new in entries(given) if isinstance(given, Obj) else [(given, third or Opaque())]:
                assigned_item(m, table, key, new, call.node, call.scope)


def _target(m: Machine, call: Invocation) -> tuple[Value, str, Value] | None:
    """The owner, name and present value of the member that `(owner, "name", …)` picks."""
    owner, name = call.arg(0, "target"), text(call.arg(1, "attribute") or call.keywords.get("name"))
    if owner is None or name is None or HOLE in name:
        return None
    written = call.node.args[1] if len(call.node.args) > 1 else call.node
    return owner, name, members.read(m, owner, name, written, call.scope)


def _patch(m: Machine, call: Invocation) -> None:
    first = call.arg(0, "target")
    if first is None:
        return
    wrapped = call.keywords.get("wraps") or call.keywords.get("side_effect")
    by_name = any(isinstance(each, Lit) for each in options(first)) or "by-name" in call.kinds
    new = call.arg(1 if by_name else 2, "new") or call.keywords.get("value")
    if wrapped is not None and ("wraps" in call.keywords or wrapped.symbol):
        new = wrapped if wrapped.symbol else Opaque(call=call)
        if "wraps" in call.keywords and not wrapped.symbol:
            return
    elif isinstance(wrapped, Closure):
        new = wrapped
    if "replace" in call.kinds and (len(call.args) == 1 or not call.kinds & {"patch", "spy"}):
        replace(m, first, call.arg(1), _own_link(call))
    elif by_name and "each-keyword" not in call.kinds:
        for path in texts(first):
            _named(m, path, new, call.at, call.scope)
    elif "each-keyword" in call.kinds:
        owner = dotted(m, texts(first)[0], call.at, call.scope)[-1] if by_name else first
        for name, value in call.keywords.items():
            replace(m, members.read(m, owner, name, call.node, call.scope), value, call.at, owner, name)
    elif (target := _target(m, call)) is not None:
        owner, name, old = target
        if isinstance(owner, Obj) and new is not None:
            m.write(owner.store, name, new)
        for each in options(old):
            replace(m, each, new, call.at, owner, name)
        if new is not None and _symbols(m, owner):
            doubles.handed_over(m, new.tags, call.at)
    elif (isinstance(first, Opaque) and first.name == "?") or _symbols(m, first):
        m.emit(Mocked(call.at, _symbols(m, first), doubt="computed"))


def dotted(m: Machine, path: str, at: At, scope: Scope) -> list[Value]:
    """The values along a dotted name, each followed through imports."""
    unit, (head, *rest) = scope.unit, path.split(".")
    resolution = resolve(unit, head)
    values: list[Value] = [Mod(resolution.module) if resolution.module else modules.external(unit, head)]
    for name in rest:
        values.append(members.find(m, values[-1], name, unit))
    if rest and not m.run.quiet:
        last = next((each for each in reversed(values) if isinstance(each, Mod)), values[0])
        is_allowed = any(map(m.boundaries.is_allowed, _symbols(m, last)))
        for owner, name, value in zip(values, rest, values[1:], strict=False):
            if not (is_allowed and isinstance(value, Mod)):  # A test may name an allowed module, as it may import it.
                privacy.touch(m, owner, name, f.Node(at.start, at.end), unit)
    return values


def _named(m: Machine, path: str, new: Value | None, at: At, scope: Scope) -> None:
    if HOLE in path:
        if scope.unit.resolver.may_be_first_party(scope.unit.path, path):
            m.emit(Mocked(at, (), doubt="computed"))
    elif path and not path.startswith("."):
        values = dotted(m, path, at, scope)
        replace(m, values[-1], new, at, values[-2] if values[1:] else None, path.rpartition(".")[2])


def _by_path(m: Machine, specifier: str, call: Invocation) -> Value | None:
    if not specifier or HOLE in specifier or " " in specifier:
        return None
    unit = call.scope.unit
    resolution = resolve(unit, specifier)
    if resolution.module is not None:
        return Mod(resolution.module)
    head = resolve(unit, specifier.partition(".")[0]).module if specifier[0] != "." else None
    return _peek_dotted(m, Mod(head), specifier, unit) if head else modules.external(unit, resolution.external or "?")


def _peek_dotted(m: Machine, value: Value, path: str, unit: Unit) -> Value:
    for name in path.split(".")[1:]:
        value = outlines.peek(m, value, name, unit)
    return value


def _module(m: Machine, call: Invocation) -> None:
    first = call.arg(0)
    if first is None or (isinstance(spy := call.option("spy"), Lit) and spy.value):
        return
    module = first if isinstance(first, Mod) else _by_path(m, texts(first)[0], call)
    if module is None:
        m.emit(Mocked(call.at, (), doubt="computed"))
        return
    factory = call.arg(1)
    kept = _keeps_original(factory, call.scope.unit) if isinstance(factory, Closure) else None
    if kept is None or not isinstance(module, Mod):
        replace(m, module, None, call.at)
        for name in modules.exported_names(m, module, set()) if isinstance(module, Mod) else ():
            found = modules.member(m, module, name) if isinstance(module, Mod) else None
            if found is not None and not isinstance(found, Lit):
                replace(m, found, None, call.at)
    else:
        for name in kept:
            replace(m, members.find(m, module, name, call.scope.unit), None, call.at)


def _keeps_original(factory: Closure, unit: Unit) -> list[str] | None:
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
