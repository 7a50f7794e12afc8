"""Evaluating expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from auditor.linker import calls, classes, entering, members, modules, outlines, privacy, vacuity
from auditor.linker.events import Entered, Imported
from auditor.linker.library import assertions, builtins, doubles
from auditor.linker.operations import MAX_ITEMS, concatenate, deep_tags, element, join, options, tagged, unknown
from auditor.linker.sites import note_use, site_of
from auditor.linker.summaries.recording import CURRENT
from auditor.linker.values import (
    NONE,
    UNKNOWN,
    ClassValue,
    Closure,
    Cond,
    Lit,
    Mod,
    Obj,
    Opaque,
    Scope,
    Seq,
    Table,
    Value,
    place,
    union,
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, At, Tags, has

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_CONDITIONS = frozenset({"==", "!=", "<", "<=", ">", ">=", "in", "not in", "not"})


def use(m: Machine, value: Value, node: f.Node, scope: Scope, name: str = "") -> Value:
    """Note that test code has a value in hand, which is how it goes through an entrypoint."""
    run = m.run
    if run.quiet or run.typing:
        return value
    if type(value) is Mod:
        value = _unwrapped(m, value, node, scope)
    if value.symbol is not None:
        value = tagged(value, m.boundaries.entry_tags(value.symbol) | ACTED)
    if name in m.boundaries.via_names and not has(value.tags, "direct", "mock"):
        value = tagged(value, m.boundaries.via_tags(name, value))
    if value.tags and not value.tags <= run.entered:
        enter(m, value.tags, place(node, scope))
    return value


def enter(m: Machine, tags: Tags, at: At) -> None:
    run = m.run
    if run.dead or tags <= run.entered:
        return
    entries = [tag for tag in tags - run.entered if tag.kind == "entry"]
    for tag in sorted(entries, key=repr) if entries[1:] else entries:
        m.emit(Entered(at, tag))
        run.entries |= {tag}
    run.entered |= tags
    run.summary.acted |= has(tags, "acted", "entry")


def _unwrapped(m: Machine, module: Mod, node: f.Node, scope: Scope) -> Value:
    """A module that has put a value in its own place is that value."""
    replacement = modules.whole(m, module)
    if replacement is None or isinstance(replacement, Mod):
        return module
    if len(m.unit(module.module.files[0]).facts.exports) > 1:
        return tagged(module, m.boundaries.entry_tags(replacement.symbol)) if replacement.symbol else module
    if module.site is not None:
        note_use(m, module.site, node, scope.unit, replacement)
    return replacement


def _name(m: Machine, node: f.Name, scope: Scope) -> Value:
    name, around, is_recorded = node.id, scope, CURRENT.get() is not None
    while around.parent is not None:
        value = around.get(name) if is_recorded else around.held.get(name)
        if value is not None:
            if type(value) is Closure and value.node.role == "fragment" and m.run.in_test:
                value = entering.enter(m, value, [])
            if around.sites and (site := around.sites.get(name)) is not None:
                note_use(m, site, node, scope.unit)
            if value.tags or value.symbol or type(value) is Mod or name in m.boundaries.via_names:
                return use(m, value, node, scope, name)
            return value
        around = around.parent
    unit = scope.unit
    value = modules.global_name(m, unit, node)
    if unit.language.private_to_package and unit.language.looks_private(name):
        privacy.touch_name(m, value, node, unit)
    if m.boundaries.via_names and name not in m.boundaries.via_names:
        origins = (each[1].steps for each in unit.definitions.get(name, ()) if isinstance(each, tuple))
        name = next((steps[-1].id for steps in origins if steps), name)
    return use(m, value, node, scope, name)


def _const(m: Machine, node: f.Const, scope: Scope) -> Value:
    if type(node.value) is str:
        return Lit(node.value, place(node, scope))
    return Lit(node.value)


def _text(m: Machine, node: f.Text, scope: Scope) -> Value:
    return concatenate([m.eval(part, scope) for part in node.parts])


def _attr(m: Machine, node: f.Attr, scope: Scope) -> Value:
    return attribute(m, m.eval(node.target, scope), node, scope)


def attribute(m: Machine, owner: Value, node: f.Attr, scope: Scope) -> Value:
    value = members.read(m, owner, node.name, node, scope)
    if m.run.statement is node and isinstance(value, Opaque):
        assertions.left_uncalled(m, value, node, scope)
    return use(m, value, node, scope, node.name)


def _index(m: Machine, node: f.Index, scope: Scope) -> Value:
    return use(m, members.index(m, m.eval(node.target, scope), m.eval(node.key, scope), node, scope), node, scope)


def spread(m: Machine, nodes: list[f.Node], scope: Scope) -> tuple[list[Value], bool]:
    """The values of a list of expressions, and whether their number is certain."""
    values, exact = [], True
    for node in nodes:
        if type(node) is f.Op and node.operator == "spread" and node.operands:
            many = m.eval(node.operands[0], scope)
            exact = exact and isinstance(many, Seq) and many.exact
            longest = max((each.items for each in options(many) if isinstance(each, Seq)), key=len, default=None)
            values += longest[:MAX_ITEMS] if longest is not None else [element(many)]
        else:
            values.append(m.eval(node, scope))
    return values, exact


def _items(m: Machine, node: f.Items, scope: Scope) -> Value:
    return Seq(*spread(m, node.items, scope))


def _record(m: Machine, node: f.Record, scope: Scope) -> Value:
    kind = type_named(m, node.type, scope) if node.type else None
    table = Table(m.run.summary)
    record = Obj(table, kind if isinstance(kind, ClassValue) and kind.symbol is None else None)
    fields = table.vars
    for position, (key, inner) in enumerate(node.fields):
        computed = None if key is None or type(key) is f.Const else m.eval(key, scope)
        name = key.value if type(key) is f.Const else computed.value if type(computed) is Lit else None
        if computed is not None and name is None:
            table.keys[f"<{position}>"] = computed
        value = m.eval(inner, scope)
        if key is None:
            known = [each for each in options(value) if isinstance(each, Obj)]
            fields.update(known[0].store.vars if len(known) == 1 else {members.BASE: value})
        else:
            if type(name) is int and isinstance(kind, ClassValue):
                name = next(iter(classes.fields(m, kind)[name:]), str(name))
            fields[f"<{position}>" if name is None else str(name)] = value
    return record if kind is None else _typed(m, record, kind, node, scope)


def _typed(m: Machine, record: Obj, kind: Value, node: f.Record, scope: Scope) -> Value:
    """A struct literal."""
    at = place(node, scope)
    if record.cls is not None:
        classes.lineage(m, record.cls)
    doubled = doubles.of_literal(m, spelling(node.type or node), kind, at)
    if record.cls is not None:
        return tagged(record, doubled | _running(record, scope))
    tags = deep_tags([record])
    value = outlines.instance(m, kind)
    if not isinstance(value, Opaque) or value is UNKNOWN:
        return tagged(record, doubled)
    if value.type is not None and kind.symbol is not None:
        value.inner = record
        tags |= ACTED | m.boundaries.entry_tags(kind.symbol)
        doubles.handed_over(m, tags, at)
        for key, _ in node.fields:
            if isinstance(key, f.Const) and isinstance(key.value, str):
                privacy.touch(m, value, key.value, key, scope.unit)
    value.tags = tags | doubled | calls.run_callbacks(m, list(record.store.vars.values()), tags, None)
    return use(m, value, node, scope)


def _running(record: Obj, scope: Scope) -> Tags:
    """An instance that keeps a running program stands for it, also where only its address is read."""
    held = (each for each in record.store.vars.values() if each.tags and isinstance(each, Opaque))
    programs = (each for each in held if "process" in scope.unit.idioms.kinds(each.name))
    return frozenset(tag for each in programs for tag in each.tags if tag.kind == "entry")


def type_named(m: Machine, node: f.Node, scope: Scope) -> Value:
    run = m.run
    before, run.typing = run.typing, True
    value = m.eval(node, scope)
    run.typing = before
    return value


def _type_use(m: Machine, node: f.TypeUse, scope: Scope) -> Value:
    """An annotation means the same on every call, so it is read once."""
    summary = scope.unit.summaries.get(node)
    if summary is None:
        quiet = scope.unit.is_product

        def read() -> Value:
            for other in () if quiet else node.others:
                type_named(m, other, scope)
            return options(type_named(m, node.main, scope))[0] if node.main else UNKNOWN

        summary = scope.unit.summaries[node] = m.summarise(read, quiet)
    return outlines.instance(m, m.include(summary))


def hinted(value: Value, hint: Value) -> Value:
    """A value of unknown origin takes the type that an annotation gives it."""
    if type(value) is not Opaque or hint is UNKNOWN or value.type or value.symbol or has(value.tags, "mock", "double"):
        return value
    is_library = isinstance(hint, Opaque) and hint.origin == "library"
    if is_library and (value.name[:1] != "?" or value.origin == "product" or (value.name != "?" and value.tags)):
        return value
    return tagged(hint, value.tags)


def _cast(m: Machine, node: f.Cast, scope: Scope) -> Value:
    return hinted(m.eval(node.value, scope), m.eval(node.type, scope))


def _op(m: Machine, node: f.Op, scope: Scope) -> Value:
    operator, run = node.operator, m.run
    if operator in ("await", "try") and run.statement is node and node.operands and type(node.operands[0]) is not f.If:
        run.statement = None
        value = calls.discarded(m, node.operands[0], scope)
        call = value.call if isinstance(value, Opaque) else None
        if call is not None and call.node is node.operands[0] and "expect" in call.kinds:
            vacuity.dropped(m, value, call.node, scope)
        return _passed_on(m, node, value, scope)
    if operator == "instanceof" and node.operands:
        subject = m.eval(node.operands[0], scope)
        return Cond(operator, [subject, *(type_named(m, kind, scope) for kind in node.operands[1:])])
    values = [m.eval(operand, scope) for operand in node.operands]
    if operator in _CONDITIONS:
        return Cond(operator, values)
    if not values:
        return NONE if operator == "yield" else UNKNOWN
    if operator in ("and", "or"):
        is_test = any(isinstance(value, Cond) for value in values)
        return Cond(operator, values) if is_test else join(values if operator == "or" else [*values[1:], NONE])
    if operator == "yield" and run.frame is not None:
        run.frame.results.append(values[0])
        return UNKNOWN
    if operator in ("await", "try", "spread"):
        return _passed_on(m, node, values[0], scope)
    return builtins.operate(operator, values) or unknown(union(values))


def _passed_on(m: Machine, node: f.Op, value: Value, scope: Scope) -> Value:
    if node.operator == "try":
        assertions.guard(m, value, place(node, scope))
    return value


def _import(m: Machine, node: f.Import, scope: Scope) -> Value:
    unit, at = scope.unit, place(node, scope)
    if not node.bindings:
        site = site_of(unit, node, None)
        m.emit(Imported(at, site))
        modules.load_support(m, site.resolution.module)
    result: Value = UNKNOWN
    for binding in node.bindings:
        if scope.parent is None and binding.local:
            continue  # The unit binds its top-level imports on demand.
        site = site_of(unit, node, binding)
        value = modules.imported(m, site, scope)
        if binding.local is None:
            note_use(m, site, node, unit)
            result = use(m, value, node, scope, spelling(node))
            continue
        m.emit(Imported(at, site))
        modules.load_imported(m, site)
        brought = {binding.local: value}
        if binding.local == f.STAR and isinstance(value, Mod):
            names = modules.exported_names(m, value, set())
            brought = {name: members.find(m, value, name, unit) for name in names}
        for name, each in brought.items():
            m.write(scope, name, each)
            if not site.resolution.external:
                scope.sites = {**(scope.sites or {}), name: site}
    return result


EVALUATORS: dict[type[f.Node], Callable[[Machine, Any, Scope], Value]] = {
    f.Name: _name,
    f.Const: _const,
    f.Text: _text,
    f.Attr: _attr,
    f.Index: _index,
    f.Items: _items,
    f.Record: _record,
    f.Op: _op,
    f.TypeUse: _type_use,
    f.Cast: _cast,
    f.Import: _import,
}
