"""Evaluating expressions."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from auditor.index.exports import exported_names
from auditor.linker.interp import (
    calls,
    classes,
    entering,
    failures,
    later,
    members,
    names,
    outlines,
    privacy,
    supplied,
    traits,
    using,
)
from auditor.linker.interp.binding import rebind
from auditor.linker.interp.machine import HAND_OVER, Evaluator, Machine
from auditor.linker.interp.operations import bounded, deep_tags, element, hinted, join, options, tagged, unknown
from auditor.linker.interp.texts import concatenate, may_be_text, operate
from auditor.linker.interp.values import (
    BASE,
    NONE,
    UNKNOWN,
    ClassValue,
    Closure,
    Cond,
    Invocation,
    Lit,
    Mod,
    Obj,
    Opaque,
    Scope,
    Seq,
    Table,
    Value,
    place,
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, NO_TAGS, At, Tags, only

_CONDITIONS = frozenset({"==", "!=", "<", "<=", ">", ">=", "in", "not in", "not", "typeof", "matches", "..", "..="})
_NO_KEYWORDS: Mapping[str, Value] = {}


def _name(m: Machine, node: f.Name, scope: Scope) -> Value:
    name, around = node.id, scope
    while around.parent is not None:
        value = around.vars.get(name)
        if value is not None:
            if type(value) is Closure and value.node.role == "fragment" and m.run.in_test:
                value = entering.enter(m, value, [])
            if around.sites and (site := around.sites.get(name)) is not None:
                m.note_use(site, node, scope.unit)
            break
        around = around.parent
    else:
        unit, value = scope.unit, names.global_name(m, around, node)
        if unit.language.private_to_package and name not in unit.definitions and name not in around.memo.builtins:
            privacy.touch_name(m, value, node, unit)
        if name in unit.renamed and name not in m.boundaries.via_names:
            name = unit.renamed[name]  # `via` knows an import by its own name, whatever it is called here.
    if value.symbol or type(value) is Mod or name in m.boundaries.via_names:
        return using.use(m, value, node, scope, name)
    if value.tags and not value.tags <= m.run.entered:
        return using.use(m, value, node, scope, name)
    return value


def _const(m: Machine, node: f.Const, scope: Scope) -> Value:
    value = node.value
    if value is None or type(value) is not str:
        return Lit(value)
    return Lit(value, tuple.__new__(At, (scope.unit.path, node.start, node.end)))


def _text(m: Machine, node: f.Text, scope: Scope) -> Value:
    return concatenate([m.evaluators[type(part)](m, part, scope) for part in node.parts])


def _attr(m: Machine, node: f.Attr, scope: Scope) -> Value:
    return _attribute(m, m.evaluators[type(node.target)](m, node.target, scope), node, scope)


def _attribute(m: Machine, owner: Value, node: f.Attr, scope: Scope) -> Value:
    value = members.read(m, owner, node.name, node, scope)
    if m.run.statement is node and isinstance(value, Opaque):
        m.library.left_uncalled(value, node, scope, False)
    if value.symbol or type(value) is Mod or node.name in m.boundaries.via_names:
        return using.use(m, value, node, scope, node.name)
    if value.tags and not value.tags <= m.run.entered:
        return using.use(m, value, node, scope, node.name)
    return value


def _index(m: Machine, node: f.Index, scope: Scope) -> Value:
    value = members.item(m, m.eval(node.target, scope), m.eval(node.key, scope), node, scope)
    return using.use(m, value, node, scope)


def spread(m: Machine, nodes: list[f.Node], scope: Scope) -> tuple[list[Value], bool]:
    """The values of a list of expressions, and whether their number is certain."""
    values, exact = [], True
    for node in nodes:
        if type(node) is f.Op and node.operator == "spread" and node.operands:
            many = m.eval(node.operands[0], scope)
            lists = [option.items for option in options(many) if isinstance(option, Seq)]
            items = bounded(lists[0] if len(lists) == 1 else _by_position(lists)) if lists else [element(many)]
            exact = exact and isinstance(many, Seq) and many.exact and items is many.items
            values += items
        else:
            values.append(m.evaluators[type(node)](m, node, scope))
    return values, exact


def _by_position(lists: list[list[Value]]) -> list[Value]:
    return [join([items[at] for items in lists if at < len(items)]) for at in range(max(map(len, lists)))]


def _items(m: Machine, node: f.Items, scope: Scope) -> Value:
    items, exact = spread(m, node.items, scope)
    return Seq(items, exact)


def _call(m: Machine, node: f.Call, scope: Scope, waits: bool = False) -> Value:
    """If it `waits`, the callee and arguments are evaluated now, and the call is made when the function returns."""
    run, written, receiver = m.run, node.callee, None
    if type(written) is f.Attr:
        receiver = m.evaluators[type(written.target)](m, written.target, scope)
        callee = _attribute(m, receiver, written, scope)
        if scope.unit.language.methods_apart:
            callee = traits.method(m, receiver, written.name, callee, scope)
            if type(callee) is Opaque and callee.symbol is None:
                callee = supplied.method(m, receiver, written, callee, scope)
    else:
        callee = m.evaluators[type(written)](m, written, scope)
    outer = None
    if not run.in_test and not run.quiet and m.library.declares(callee, written, scope.unit):
        outer = run.deferred, run.declaring
        run.deferred, run.declaring = True, place(node, scope)
    args = _arguments(m, callee, node, scope) if node.args else []
    call = Invocation(node, scope, args, _keywords(m, node, scope) if node.keywords else _NO_KEYWORDS, receiver)
    if outer is not None:
        run.deferred, run.declaring = outer
        if m.library.declared_by_name(call):
            return NONE
    if waits:
        later.at_return(m, partial(_invoke_for_effect, m, callee, call))
        return NONE
    if type(receiver) is Closure and receiver.symbol is None and type(written) is f.Attr and args:
        return _through_method(m, receiver, written.name, call) or calls.invoke(m, callee, call)
    result = calls.invoke(m, callee, call)
    if node.lent and len(args) == len(node.args):
        for position in node.lent:
            if may_be_text(args[position]):
                rebind(m, node.args[position], unknown(args[position].tags | result.tags), scope)
    return result


def _invoke_for_effect(m: Machine, callee: Value, call: Invocation) -> None:
    outer, m.run.statement = m.run.statement, call.node
    calls.invoke(m, callee, call)
    m.run.statement = outer


def _defer(m: Machine, node: f.Call, scope: Scope) -> None:
    """The earlier links of a deferred chain run at once, and are there only for its last."""
    if isinstance(node.callee, f.Attr):
        later.tidying(m, partial(_call, m, node, scope, True))
    else:
        _call(m, node, scope, True)


def _arguments(m: Machine, callee: Value, node: f.Call, scope: Scope) -> list[Value]:
    if type(callee) is Opaque and "takes-type" in scope.unit.idioms.kinds(callee.name):
        return [*spread(m, node.args[:-1], scope)[0], outlines.type_named(m, node.args[-1], scope)]
    if m.run.statement is node and not m.run.in_test and _is_macro(options(callee)[0]):
        return [value for argument in node.args for value in _fragment(m, argument, scope)]
    return spread(m, node.args, scope)[0]


def _is_macro(callee: Value) -> bool:
    return type(callee) is Closure and callee.node.role == "macro" and callee.symbol is None


def _fragment(m: Machine, node: f.Node, scope: Scope) -> list[Value]:
    """Code that is handed to a macro outside any test runs where a test of the expansion names it."""
    if type(node) is f.Function or not any(type(part) is f.Call for part in f.walk(node)):
        return spread(m, [node], scope)[0]
    body: list[f.Node] = [f.Return(node.start, node.end, node)]
    return [outlines.declared(m, f.Function(node.start, node.end, None, [], body, role="fragment"), scope)]


def _keywords(m: Machine, node: f.Call, scope: Scope) -> Mapping[str, Value]:
    keywords: dict[str, Value] = {}
    for name, written in node.keywords:
        value = m.eval(written, scope)
        if name == f.STAR and isinstance(value, Obj):
            keywords.update(value.store.vars)
        else:
            keywords[name] = value
    return keywords


def _through_method(m: Machine, function: Closure, method: str, call: Invocation) -> Value | None:
    """A method of a function that calls or binds it, given a receiver first."""
    kinds = call.unit.idioms.kinds(method)
    if kinds.isdisjoint(("call-on", "apply-on", "bind-to")):
        return None
    function, rest = function.bound_to(call.args[0]), call.args[1:]
    if "bind-to" in kinds:
        function.given = (*function.given, *rest)
        return function
    args = rest[0].items if "apply-on" in kinds and rest and isinstance(rest[0], Seq) else rest
    return calls.invoke(m, function, call.with_args(args))


def _record(m: Machine, node: f.Record, scope: Scope) -> Value:
    kind = outlines.type_named(m, node.type, scope) if node.type else None
    table = Table(m.run.summary)
    record = Obj(table, kind if isinstance(kind, ClassValue) and kind.symbol is None else None)
    for position, (key, inner) in enumerate(node.fields):
        if key is None:
            value = m.eval(inner, scope)
            known = [option for option in options(value) if isinstance(option, Obj)]
            table.vars.update(known[0].store.vars if len(known) == 1 else {BASE: value})
            continue
        if type(key) is f.Const and type(key.value) is str:
            table.vars[key.value] = m.evaluators[type(inner)](m, inner, scope)
            continue
        computed = m.eval(key, scope)
        name = computed.value if type(computed) is Lit else None
        if name is None:
            name = f"<{position}>"
            table.keys[name] = computed
        value = m.eval(inner, scope)
        if type(name) is int and isinstance(kind, ClassValue):
            name = (classes.fields(m, kind)[name:] or [str(name)])[0]
        table.vars[str(name)] = value
    return record if kind is None else _typed(m, record, kind, node, scope)


def _typed(m: Machine, record: Obj, kind: Value, node: f.Record, scope: Scope) -> Value:
    """A struct literal."""
    at = place(node, scope)
    if record.cls is not None:
        classes.lineage(m, record.cls)
    doubled = m.library.made_by(spelling(node.type or node), kind, at, is_literal=True)
    if record.cls is not None:
        return tagged(record, doubled | _running(record, scope))
    tags = deep_tags([record])
    value = outlines.instance(m, kind)
    if not isinstance(value, Opaque) or value is UNKNOWN:
        record.variant = kind.symbol.name.rpartition(".")[2] if kind.symbol else ""
        return tagged(record, doubled)
    if value.type is not None and kind.symbol is not None:
        value.inner = record
        tags |= ACTED | m.boundaries.entry_tags(kind.symbol)
        tags |= m.library.filled(value.type, record, at)
        for key, _ in node.fields:
            if isinstance(key, f.Const) and isinstance(key.value, str):
                privacy.touch(m, value, key.value, key, scope.unit)
    value.tags = tags | doubled | entering.run_callbacks(m, list(record.store.vars.values()), tags, None)
    return using.use(m, value, node, scope)


def _running(record: Obj, scope: Scope) -> Tags:
    """An instance that keeps a running program stands for it, also where only its address is read."""
    tags = NO_TAGS
    for field in record.store.vars.values():
        if field.tags and isinstance(field, Opaque) and "process" in scope.unit.idioms.kinds(field.name):
            tags |= only(field.tags, "entry")
    return tags


def _type_use(m: Machine, node: f.TypeUse, scope: Scope) -> Value:
    """An annotation means the same on every call, so it is read once."""
    summary = scope.memo.summaries.get(node)
    if summary is None:
        summary = m.once(scope, node, partial(_read_type, m, node, scope), scope.unit.is_product)
    kind = m.include(summary)
    return kind if kind is UNKNOWN else outlines.instance(m, kind)


def _read_type(m: Machine, node: f.TypeUse, scope: Scope) -> Value:
    if not scope.unit.is_product:
        for other in node.others:
            outlines.type_named(m, other, scope)
    return options(outlines.type_named(m, node.main, scope))[0] if node.main else UNKNOWN


def _cast(m: Machine, node: f.Cast, scope: Scope) -> Value:
    return hinted(m.eval(node.value, scope), m.eval(node.type, scope))


def _op(m: Machine, node: f.Op, scope: Scope) -> Value:
    operator, run = node.operator, m.run
    if operator in _CONDITIONS:
        return _condition(m, node, scope)
    if operator in ("await", "try") and run.statement is node and node.operands and type(node.operands[0]) is not f.If:
        return _passed_on(m, node, _discarded(m, node.operands[0], scope), scope)
    if operator == "defer" and isinstance(deferred := node.operands[0], f.Call):
        _defer(m, deferred, scope)
        return NONE
    if operator == "instanceof" and node.operands:
        subject = m.eval(node.operands[0], scope)
        return Cond(operator, [subject, *[outlines.type_named(m, kind, scope) for kind in node.operands[1:]]])
    if operator in ("and", "or") and node.operands:
        return _short_circuit(m, node, scope)
    values = [m.eval(operand, scope) for operand in node.operands]
    if operator == "yield" and run.frame is not None:
        if run.frame.parent is None:
            m.hand_over()  # The runner resumes a fixture after the test.
        run.frame.results += values[:1]
        run.frame.has_yielded = True
        return UNKNOWN if values else NONE
    if not values:
        if operator == HAND_OVER:
            m.hand_over()
        return UNKNOWN
    if operator in ("await", "try", "spread"):
        return _passed_on(m, node, values[0], scope)
    if operator == "delete":
        _deleted(m, node, scope)
    return operate(operator, values)


def _short_circuit(m: Machine, node: f.Op, scope: Scope) -> Value:
    """Each operand runs only if those before it have left the answer open."""
    run, is_and = m.run, node.operator == "and"
    outer, values = run.conditions, [m.eval(node.operands[0], scope)]
    for operand in node.operands[1:]:
        run.conditions = (*run.conditions, (values[-1] if is_and else Cond("not", values[-1:]), run.frame))
        values.append(m.eval(operand, scope))
    run.conditions = outer
    is_test = any(isinstance(value, Cond) for value in values)
    return Cond(node.operator, values) if is_test else join([*values[1:], NONE] if is_and else values)


def _condition(m: Machine, node: f.Op, scope: Scope) -> Value:
    condition = Cond(node.operator, [m.evaluators[type(each)](m, each, scope) for each in node.operands])
    if m.run.statement is node:
        m.library.ignored(condition, node, scope)
    return condition


def _deleted(m: Machine, node: f.Op, scope: Scope) -> None:
    for item in node.operands:
        if isinstance(item, f.Index) and isinstance(owner := m.quietly(partial(m.eval, item.target, scope)), Opaque):
            m.library.deleted_item(owner, m.quietly(partial(m.eval, item.key, scope)), item, scope)


def _discarded(m: Machine, node: f.Node, scope: Scope) -> Value:
    """Evaluate what a statement awaits. Awaiting finishes a lazy check, but gives a subject no matcher."""
    outer, m.run.statement, m.run.awaited = m.run.awaited, node, node
    value = m.eval(node, scope)
    m.run.awaited = outer
    call = value.call if isinstance(value, Opaque) else None
    if call is not None and call.node is node and "expect" in call.kinds:
        m.library.dropped(value, call.node, scope)
    return value


def _passed_on(m: Machine, node: f.Op, value: Value, scope: Scope) -> Value:
    if node.operator == "try":
        failures.guard(m, value, place(node, scope))
    return value


def _import(m: Machine, node: f.Import, scope: Scope) -> Value:
    unit, at = scope.unit, place(node, scope)
    if not node.bindings:
        site = unit.site(node, None)
        m.note_import(site, at)
        names.load_support(m, site.resolution.module)
    if not any(binding.local for binding in node.bindings):
        using.load(m, unit.site(node, node.bindings[0] if node.bindings else None), node, scope)
    result: Value = UNKNOWN
    for binding in node.bindings:
        if scope.parent is None and binding.local:
            continue  # The unit binds its top-level imports on demand.
        site = unit.site(node, binding)
        value = names.imported(m, site, scope)
        if binding.local is None:
            m.note_use(site, node, unit)
            result = using.use(m, value, node, scope, spelling(node))
            continue
        m.note_import(site, at)
        names.load_imported(m, site)
        brought = {binding.local: value}
        if binding.local == f.STAR and isinstance(value, Mod):
            brought = {name: members.find(m, value, name, unit) for name in exported_names(m.index, value.space)}
        for name, member in brought.items():
            m.write(scope, name, member)
            if not site.resolution.external:
                scope.sites = {**(scope.sites or {}), name: site}
    return result


EVALUATORS: dict[type[f.Node], Evaluator] = {
    f.Name: _name,
    f.Const: _const,
    f.Text: _text,
    f.Attr: _attr,
    f.Index: _index,
    f.Call: _call,
    f.Items: _items,
    f.Record: _record,
    f.Op: _op,
    f.TypeUse: _type_use,
    f.Cast: _cast,
    f.Import: _import,
}
