"""Calls: test-side functions are entered, and the product's are only noted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from auditor.linker import (
    classes,
    entering,
    expressions,
    launchers,
    library,
    marks,
    members,
    modules,
    outlines,
    pure,
    traits,
)
from auditor.linker.events import Called
from auditor.linker.library import declarations, doubles, outside
from auditor.linker.operations import deep_tags, flatten, join, options, tagged, unknown
from auditor.linker.sites import note_use
from auditor.linker.values import (
    UNKNOWN,
    ClassValue,
    Closure,
    Invocation,
    Lit,
    Many,
    Mod,
    Obj,
    Opaque,
    Scope,
    Seq,
    Value,
    place,
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, INERT, NO_TAGS, RESULT, Symbol, Tag, Tags, has, without

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_NO_KEYWORDS: Mapping[str, Value] = {}


def evaluate(m: Machine, node: f.Call, scope: Scope) -> Value:
    run, written, receiver = m.run, node.callee, None
    if type(written) is f.Attr:
        receiver = m.eval(written.target, scope)
        callee = expressions.attribute(m, receiver, written, scope)
        if scope.unit.language.methods_apart:
            callee = traits.method(m, receiver, written.name, callee, scope)
    else:
        callee = m.eval(written, scope)
    declares = not run.in_test and not run.quiet and declarations.is_declarer(m, callee, written, scope.unit)
    waiting = run.deferred, run.declaring
    if declares:
        run.deferred, run.declaring = True, place(node, scope)
    if not node.args:
        args = []
    elif type(callee) is Opaque and "takes-type" in scope.unit.idioms.kinds(callee.name):
        args = [*expressions.spread(m, node.args[:-1], scope)[0], expressions.type_named(m, node.args[-1], scope)]
    elif run.statement is node and not run.in_test and _is_macro(callee):
        args = [value for each in node.args for value in _fragment(m, each, scope)]
    else:
        args = expressions.spread(m, node.args, scope)[0]
    call = Invocation(node, scope, args, _keywords(m, node, scope) if node.keywords else _NO_KEYWORDS, receiver)
    run.deferred, run.declaring = waiting
    if declares and (declared := declarations.by_config(m, written, call)) is not None:
        return declared
    if type(receiver) is Closure and receiver.symbol is None and type(written) is f.Attr and call.args:
        return _through_method(m, receiver, written.name, call) or invoke(m, callee, call)
    return invoke(m, callee, call)


def _is_macro(callee: Value) -> bool:
    first = options(callee)[0]
    return type(first) is Closure and first.node.role == "macro" and first.symbol is None


def _fragment(m: Machine, node: f.Node, scope: Scope) -> list[Value]:
    """Code that is handed to a macro outside any test runs where a test of the expansion names it."""
    if type(node) is f.Function or not any(type(each) is f.Call for each in f.walk(node)):
        return expressions.spread(m, [node], scope)[0]
    body: list[f.Node] = [f.Return(node.start, node.end, node)]
    return [outlines.declared(m, f.Function(node.start, node.end, None, [], body, role="fragment"), scope)]


def _through_method(m: Machine, function: Closure, method: str, call: Invocation) -> Value | None:
    """`helper.call(receiver, …)` and its like."""
    kinds, (receiver, *rest) = call.scope.unit.idioms.kinds(method), call.args
    if not kinds & {"call-on", "apply-on", "bind-to"}:
        return None
    function = bound(function, receiver)
    if "bind-to" in kinds:
        function.given = (*function.given, *rest)
        return function
    args = rest[0].items if "apply-on" in kinds and rest and isinstance(rest[0], Seq) else rest
    return invoke(m, function, call.with_args(args))


def discarded(m: Machine, node: f.Node, scope: Scope) -> Value:
    """Evaluate an expression whose value nobody takes."""
    m.run.statement = node
    return m.eval(node, scope)


def _keywords(m: Machine, node: f.Call, scope: Scope) -> Mapping[str, Value]:
    keywords: dict[str, Value] = {}
    for name, written in node.keywords:
        value = m.eval(written, scope)
        if name == f.STAR and isinstance(value, Obj):
            keywords.update(value.store.vars)
        else:
            keywords[name] = value
    return keywords


def apply(m: Machine, callee: Value, args: list[Value], node: f.Node, scope: Scope) -> Value:
    """Call a value where the source has no call of its own, as for a decorator."""
    return invoke(m, callee, Invocation(f.Call(node.start, node.end, node, []), scope, args, _NO_KEYWORDS))


def invoke(m: Machine, callee: Value, call: Invocation) -> Value:
    if type(callee) is Opaque:
        if callee.symbol is not None and callee.symbol.kind not in INERT:
            return _product(m, callee, callee.symbol, call)
        return library.call(m, callee, call)
    if type(callee) is Closure:
        if callee.symbol is not None:
            return _product(m, callee, callee.symbol, call)
        if callee.scope.unit.is_product:
            return library.call(m, Opaque("?", callee.tags, "product"), call)
        if callee.node.repeats and len(call.args) == len(call.node.args) > len(callee.node.params):
            return join(_helper(m, callee, each) for each in _rounds(call, len(callee.node.params)))
        return _helper(m, callee, call)
    if type(callee) is ClassValue:
        return _product(m, callee, callee.symbol, call) if callee.symbol else _construct(m, callee, call)
    if type(callee) is Many:
        return join(invoke(m, each, call.with_args(call.args)) for each in _callable(callee.options, len(call.args)))
    if type(callee) is Mod and (replacement := modules.whole(m, callee)) and not modules.is_circular(m, callee):
        if callee.site is not None:
            note_use(m, callee.site, call.node, call.scope.unit, replacement)
        return invoke(m, expressions.use(m, replacement, call.node, call.scope), call)
    if type(callee) is Obj and callee.cls is not None:
        for name in call.scope.unit.idioms.words("call-method"):
            if isinstance(method := classes.lookup(m, callee.cls, name), Closure):
                return invoke(m, tagged(bound(method, callee), callee.tags), call)
    return library.call(m, unknown(deep_tags([callee])), call)


def _rounds(call: Invocation, size: int) -> list[Invocation]:
    """A call for each row of a table, if the arguments divide into rows."""
    if len(call.args) % size:
        return [call]
    node, rows = call.node, [slice(start, start + size) for start in range(0, len(call.args), size)]
    written = (f.Call(node.start, node.end, node.callee, node.args[row]) for row in rows)
    return [
        Invocation(each, call.scope, call.args[row], call.keywords) for each, row in zip(written, rows, strict=True)
    ]


def _callable(candidates: list[Value], count: int) -> list[Value]:
    """Of a macro's arms, the first that takes so many arguments; of anything else, all that can be called."""
    arms = [each for each in candidates if isinstance(each, Closure) and each.node.role == "macro"]
    fitting = [arm for arm in arms if len(arm.node.params) == count]
    fitting += [arm for arm in arms if any(param.rest for param in arm.node.params)]
    return [*(fitting or arms)[:1]] or [each for each in candidates if not isinstance(each, Lit)]


def bound(method: Closure, receiver: Value) -> Closure:
    twin = method.twin()
    twin.receiver = receiver
    return twin


def _helper(m: Machine, callee: Closure, call: Invocation) -> Value:
    if m.run.quiet:
        return UNKNOWN
    node = callee.node
    name = node.name.id if node.name else spelling(call.node.callee)
    args = [*callee.given, *call.args] if callee.given else call.args
    if node.receiver and callee.receiver is None and callee.cls is not None and not node.static and args:
        callee, args = bound(callee, args[0]), args[1:]
    if node.decorators and (callee.cls is not None or callee.scope.parent is None):
        m.include(marks.decorators_of(m, node, callee.scope))
    result = pure.call(m, callee, [*args, *call.keywords.values()], call) or entering.enter(m, callee, args, call, name)
    if name in m.project.config.assertions:
        library.declared_assertion(m, call)
    elif has(callee.tags, "mock") and "assert-mock" in call.scope.unit.idioms.kinds(f"?.{name}"):
        library.declared_assertion(m, call).on_mock = True  # A generated mock checks itself when the test ends.
    # A helper that `via` names, or a closure that came from an entrypoint, passes that on to its result.
    return tagged(doubles.built_by(name, callee, result, call.at), callee.tags)


def run_callbacks(
    m: Machine, values: list[Value], tags: Tags, call: Invocation | None, item: Value | None = None
) -> Tags:
    """Run the functions that are handed to code which is not interpreted, and give their results' tags."""
    found = NO_TAGS
    if m.run.quiet or m.run.deferred:
        return found
    for value in values:
        if type(value) is Lit or type(value) is Opaque:
            continue
        inside = [value] if isinstance(value, Obj) and value.cls is not None else flatten([value], 3)
        for each in inside:
            if type(each) is Closure and not each.scope.unit.is_product and each.cls is (each.receiver and each.cls):
                if m.run.declaring and m.run.declaring.holds(place(each.node, each.scope)):
                    continue
                args = [*each.given, item] if item is not None else list(each.given)
                label = spelling(each.node.name or each.node)
                found |= (
                    deep_tags([entering.enter(m, each, args, call, label, without(tags, "mock", "double"))]) | each.tags
                )
    return found


def _construct(m: Machine, cls: ClassValue, call: Invocation) -> Value:
    if not classes.has_instances(m, cls) or m.run.quiet:
        return call.args[0] if len(call.args) == 1 else unknown(deep_tags(call.values))
    line = classes.own_classes(m, cls)
    classes.bases(m, cls)
    instance = Obj(m.store(), cls, cls.tags | doubles.double_tags(cls.name, cls, call.at))
    constructor = classes.lookup(m, cls, cls.node.constructor) if cls.node.constructor else None
    if isinstance(constructor, Closure) and constructor.symbol is None:
        entering.enter(m, bound(constructor, instance), call.args, call, cls.name)
    else:
        instance.store.vars.update(zip(classes.fields(m, cls), call.args, strict=False), **call.keywords)
        instance.store.vars[members.BASE] = unknown(deep_tags(call.values) if cls.node.bases else NO_TAGS)
    for symbol in (each.symbol for each in line if each.symbol):
        instance.tags |= m.boundaries.entry_tags(symbol) | ACTED
    base = classes.foreign_base(m, cls)
    if base is not None and base.origin == "library" and "acting-base" in call.scope.unit.idioms.kinds(base.name):
        instance.tags |= ACTED
    return expressions.use(m, instance, call.node, call.scope)


def _product(m: Machine, callee: Value, symbol: Symbol, call: Invocation) -> Value:
    """Note a call of product code. Its result is the product's, of a type that may be known."""
    name = callee.name if isinstance(callee, Opaque) else f"?.{symbol.name}"
    result = library.call(m, Opaque(name, callee.tags, "product"), call)
    if not isinstance(result, Opaque) or result.origin != "product":
        result = Opaque(name + "()", result.tags, "product", call)
    if isinstance(callee, ClassValue):
        result.type = callee
    elif isinstance(callee, Closure):
        result.type = outlines.returned_type(m, callee)
    if m.run.quiet or symbol.kind in INERT:
        return result
    boundaries, at = m.boundaries, call.at
    derived = has(callee.tags, "entry") and not has(callee.tags, "direct")
    m.emit(Called(at, symbol, derived, callee.node if isinstance(callee, Closure) else None))
    if isinstance(callee, Closure) and not derived and launchers.is_launcher(m, callee):
        outside.launch(m, call, result, is_scoped=bool(boundaries.covering(symbol.path)))
    named = [doubles.double_tags(each.name, each, at) for each in call.values if type(each) is ClassValue]
    doubles.handed_over(m, call.tags.union(*named) if named else call.tags, at)
    result.tags = without(result.tags, "direct", "mock", "double") | ACTED
    result.tags |= doubles.double_tags(spelling(call.node.callee), callee, at)
    if not derived and boundaries.is_guarded(symbol) and not boundaries.is_trusted(at.path):
        result.tags = without(result.tags, "reply", "run", "result") | {Tag("direct", "", symbol)}
    elif boundaries.is_command(symbol):
        result.tags |= {m.serial("run")}
        result.name = "?.exit_code"
    else:
        result.tags |= RESULT
    return result
