"""Calling a value: test-side functions are entered, the product's are only noted, and the rest go to the library."""

from __future__ import annotations

from auditor.linker.interp import classes, entering, names, outlines, pure, supplied, using
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import deep_tags, join, tagged, unknown
from auditor.linker.interp.values import (
    BASE,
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
    Value,
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, INERT, LOST, NO_TAGS, RESULT, Symbol, Tag, has, without
from auditor.model.timeline import Called


def apply(m: Machine, callee: Value, args: list[Value], node: f.Node, scope: Scope) -> Value:
    """Call a value where the source has no call of its own, as for a decorator."""
    return invoke(m, callee, Invocation(f.Call(node.start, node.end, node, []), scope, args, {}))


def invoke(m: Machine, callee: Value, call: Invocation) -> Value:
    if type(callee) is Opaque:
        if callee.symbol is not None and callee.symbol.kind not in INERT:
            return _product(m, callee, callee.symbol, call)
        if callee.tags >= LOST:
            m.give_up(call.at, "a call has more possible targets than are followed", "code", is_limit=True)
        if callee.origin == "product" and m.run.phase == "body" and (maker := _maker_of_owner(m, callee)):
            m.emit(Called(call.at, m.when(), maker, False))
        return m.library.call(callee, call)
    if type(callee) is Closure:
        return _function(m, callee, call)
    if type(callee) is ClassValue:
        return _product(m, callee, callee.symbol, call) if callee.symbol else _construct(m, callee, call)
    if type(callee) is Many:
        targets = _callable(callee.options, len(call.args))
        return join([invoke(m, target, call.with_args(call.args)) for target in targets])
    if type(callee) is Mod and (replacement := names.whole(m, callee)) and not names.is_circular(m, callee):
        if callee.site is not None:
            m.note_use(callee.site, call.node, call.unit, replacement)
        return invoke(m, using.use(m, replacement, call.node, call.scope), call)
    if type(callee) is Mod and (function := names.hidden_by(m, callee)):
        return invoke(m, using.use(m, function, call.node, call.scope), call)
    if type(callee) is Obj and callee.cls is not None:
        for name in call.unit.idioms.words("call-method"):
            if isinstance(method := classes.lookup(m, callee.cls, name), Closure):
                return invoke(m, tagged(method.bound_to(callee), callee.tags), call)
    return m.library.call(unknown(deep_tags([callee])), call)


def _maker_of_owner(m: Machine, method: Opaque) -> Symbol | None:
    """The guarded function that set-up called for the object of which this is a method."""
    made = method.call
    if made is None or made.symbol is None or made.scope.owner is m.run.summary:
        return None
    is_own_method = method.name.rpartition(".")[0] == made.name + "()"
    return made.symbol if is_own_method and Tag("direct", "", made.symbol) in method.tags else None


def _function(m: Machine, callee: Closure, call: Invocation) -> Value:
    if callee.symbol is not None:
        return _product(m, callee, callee.symbol, call)
    if callee.scope.unit.is_product:
        return m.library.call(Opaque("?", callee.tags, "product"), call)
    if callee.node.repeats and len(call.args) == len(call.node.args) > len(callee.node.params):
        return join([_helper(m, callee, row) for row in _rounds(call, len(callee.node.params))])
    return _helper(m, callee, call)


def _rounds(call: Invocation, size: int) -> list[Invocation]:
    """A call for each row of a table, if the arguments divide into rows."""
    if len(call.args) % size:
        return [call]
    node, rounds = call.node, []
    for start in range(0, len(call.args), size):
        written = f.Call(node.start, node.end, node.callee, node.args[start : start + size])
        rounds.append(Invocation(written, call.scope, call.args[start : start + size], call.keywords))
    return rounds


def _callable(candidates: list[Value], count: int) -> list[Value]:
    """Of a macro's arms, the first that takes so many arguments; of anything else, all that can be called."""
    arms = [value for value in candidates if isinstance(value, Closure) and value.node.role == "macro"]
    if not arms:
        return [value for value in candidates if not isinstance(value, Lit)]
    fitting = [arm for arm in arms if len(arm.node.params) == count]
    fitting += [arm for arm in arms if any(param.rest for param in arm.node.params)]
    return [(fitting or arms)[0]]


def _helper(m: Machine, callee: Closure, call: Invocation) -> Value:
    if m.run.quiet:
        return UNKNOWN
    node = callee.node
    name = callee.name or spelling(call.node.callee)
    args = [*callee.given, *call.args] if callee.given else call.args
    if node.receiver and callee.receiver is None and callee.cls is not None and not node.static and args:
        callee, args = callee.bound_to(args[0]), args[1:]
    if node.decorators and (callee.cls is not None or callee.scope.parent is None):
        m.include(entering.decorators_of(m, node, callee.scope))
    result = pure.call(m, callee, args, call) or entering.enter(m, callee, args, call, name)
    if node.rewriters and (generated := supplied.rewritten(m, callee, call.node, call.scope)):
        return tagged(invoke(m, generated, call), deep_tags([result]))
    # A helper that `via` names, or a closure that came from an entrypoint, passes that on to its result.
    return tagged(m.library.helper_returned(name, callee, call, result), callee.tags)


def _construct(m: Machine, cls: ClassValue, call: Invocation) -> Value:
    if not classes.has_instances(m, cls) or m.run.quiet:
        return call.args[0] if len(call.args) == 1 else unknown(deep_tags(call.values))
    line = classes.own_classes(m, cls)
    classes.bases(m, cls)
    if cls.node.bases and (made := classes.model_of(m, cls)) is not None:
        return using.use(m, tagged(outlines.instance(m, made), ACTED), call.node, call.scope)
    instance = Obj(m.store(), cls, cls.tags | m.library.made_by(cls.name, cls, call.at))
    constructor = classes.lookup(m, cls, cls.node.constructor) if cls.node.constructor else None
    if isinstance(constructor, Closure) and constructor.symbol is None:
        entering.enter(m, constructor.bound_to(instance), call.args, call, cls.name)
    else:
        instance.store.vars.update(zip(classes.fields(m, cls), call.args, strict=False))
        instance.store.vars.update(call.keywords)
        instance.store.vars[BASE] = unknown(deep_tags(call.values) if cls.node.bases else NO_TAGS)
        if len(call.args) == 1 and type(call.args[0]) is Closure and not classes.fields(m, cls):
            instance.store.vars[BASE] = call.args[0]  # A function is converted to a type of its own.
    for ancestor in line:
        if ancestor.symbol is not None:
            instance.tags |= m.boundaries.entry_tags(ancestor.symbol) | ACTED
    base = classes.foreign_base(m, cls)
    if base is not None and base.origin == "library" and "acting-base" in call.unit.idioms.kinds(base.name):
        instance.tags |= ACTED
    return using.use(m, instance, call.node, call.scope)


def _product(m: Machine, callee: Value, symbol: Symbol, call: Invocation) -> Value:
    """Note a call of product code. Its result is the product's, of a type that may be known."""
    name = callee.name if isinstance(callee, Opaque) else f"?.{symbol.name}"
    call.symbol = symbol if symbol.kind not in INERT else None
    result = m.library.call(Opaque(name, callee.tags, "product"), call)
    if "named-route" in call.kinds:
        return result  # The framework only looks up a URL.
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
    m.emit(Called(at, m.when(), symbol, derived, callee.node if isinstance(callee, Closure) else None, call.tags))
    m.library.product_called(callee, call, result, derived)
    result.tags = without(result.tags, "direct", "mock", "double") | ACTED
    result.tags |= m.library.made_by(spelling(call.node.callee), callee, at)
    if not derived and boundaries.is_guarded(symbol) and not boundaries.is_trusted(at.path):
        result.tags = without(result.tags, "reply", "run", "result") | {Tag("direct", "", symbol)}
    elif boundaries.is_command(symbol):
        result.tags |= {m.serial("run")}
        result.name = "?.exit_code"
    else:
        result.tags |= RESULT
    return result
