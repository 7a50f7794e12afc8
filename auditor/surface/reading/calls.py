"""Calling values, and deciding which of the product's functions are worth following."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from auditor.index.names import Space
from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.nodes import spelling, statements_in
from auditor.surface import conventions, options
from auditor.surface.reading import helpers, members, modules, registering
from auditor.surface.reading.values import (
    UNKNOWN,
    Arguments,
    Branch,
    ClassValue,
    Closure,
    Decorator,
    Library,
    Method,
    Record,
    Scope,
    Value,
    best,
    branches_in,
    flattened,
    held,
)

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader

# These bound the work on code that has nothing to do with registration. What they cut off wrongly is met again when
# `finding.py` tries the functions that were never entered.
_DEEPEST = 40
_MOST_BLIND_CALLS = 2
_MOST_FRUITLESS_CALLS = 6
_MOST_FRUITLESS_CALLS_WITH_BRANCH = 50


def call(reader: Reader, callee: Value, arguments: Arguments, scope: Scope) -> Value:
    if isinstance(callee, Space):
        callee = modules.whole(reader, callee)
    if isinstance(callee, Closure):
        if isinstance(callee.receiver, ClassValue) and not callee.node.static and arguments.values:
            callee = Closure(callee.node, callee.scope, callee.owner, arguments.values[0])
            arguments = Arguments(arguments.at, arguments.values[1:], arguments.keywords)
        return _call_function(reader, callee, arguments)
    if isinstance(callee, ClassValue):
        return _construct(reader, callee, arguments, scope)
    if isinstance(callee, Library):
        return _call_library(reader, callee, arguments, scope)
    if isinstance(callee, Decorator):
        return registering.decorate(reader, callee, arguments.values[0]) if arguments.values else UNKNOWN
    if isinstance(callee, Method):
        return _call_method(reader, callee, arguments, scope)
    if members.instance_behind(callee) is not None:
        return _call_method(reader, Method(callee, ""), arguments, scope)
    return callee if isinstance(callee, Branch) else UNKNOWN


def _call_method(reader: Reader, method: Method, arguments: Arguments, scope: Scope) -> Value:
    owner = method.owner
    if isinstance(owner, Branch):
        return registering.call_method(reader, owner, method.name, arguments, scope)
    if isinstance(owner, ClassValue) and conventions.derives(reader, owner, method.name):
        extended = next((each for each in arguments.values if isinstance(each, Branch)), None)
        return conventions.branch_of_class(reader, owner, extended)
    if isinstance(owner, Record) and owner.cls and (instance := members.instance_behind(owner)):
        _initialise(reader, instance, members.lineage(reader, owner.cls)[1:], arguments, scope)
        return None
    if owner is UNKNOWN and any(isinstance(each, Branch) for each in arguments.all()):
        return best([_call_function(reader, each, arguments) for each in _methods_named(reader, method.name)])
    has_handler = any(isinstance(each, Closure) for each in arguments.values[1:])
    if owner is UNKNOWN and (has_handler or reader.kind == "command"):
        registered = registering.on_unknown(reader, method.name, arguments, scope)
        if registered is not UNKNOWN:
            return registered
    result = helpers.call_method(reader, owner, method.name, arguments, scope)
    if owner is UNKNOWN and result is UNKNOWN:
        _run_put_off(reader, arguments)
    return result


def _run_put_off(reader: Reader, arguments: Arguments) -> list[Value]:
    """A function without parameters that other code is given may be a factory, or start-up that is put off."""
    functions = [each for each in arguments.values if isinstance(each, Closure) and not each.node.params]
    return [_call_function(reader, each, Arguments(arguments.at)) for each in functions]


def _methods_named(reader: Reader, name: str) -> list[Closure]:
    """What a call through an interface may reach: each method of that name in a file that registers."""
    found: list[Closure] = []
    if not name:
        return found
    for path in reader.index.layout.product_files(reader.language, name):
        if reader.has_signs(path):
            for cls in modules.declared_in(reader, reader.index.unit(path)):
                if isinstance(cls, ClassValue):
                    for method in members.methods(reader, cls, name):
                        found.append(Closure(method.node, method.scope, method.owner, Record({}, method.owner)))
    return found


def _call_library(reader: Reader, callee: Library, arguments: Arguments, scope: Scope) -> Value:
    if known := registering.known_call(reader, callee.name, scope):
        return registering.register(reader, *known, None, callee.name, arguments, scope)
    owner, _, name = callee.name.rpartition(".")
    instance = next(iter(arguments.values), None)
    if isinstance(instance, Record) and instance.cls is not None and name == instance.cls.node.constructor:
        rest = Arguments(arguments.at, arguments.values[1:], arguments.keywords)
        _initialise(reader, instance, [Library(owner)], rest, scope)
        return None
    if results := helpers.call_function(reader, callee, arguments, scope):
        return results[0]
    if owner.endswith(")") and any(isinstance(each, Closure) for each in arguments.values[1:]):
        registering.on_foreign(reader, name, arguments, scope)
    given = [*callee.given, *arguments.values, *_run_put_off(reader, arguments)]
    return Library(f"{callee.name}()", given, arguments.keywords)


def _construct(reader: Reader, cls: ClassValue, arguments: Arguments, scope: Scope) -> Value:
    if cls.node.kind != "class":
        return arguments.values[0] if arguments.values else UNKNOWN  # A conversion.
    instance = Record({}, cls)
    _initialise(reader, instance, members.lineage(reader, cls), arguments, scope)
    return instance


def _initialise(
    reader: Reader, instance: Record, line: list[ClassValue | Library], arguments: Arguments, scope: Scope
) -> None:
    for each in line:
        if isinstance(each, Library) and registering.known_call(reader, each.name, scope):
            instance.base = _call_library(reader, each, arguments, scope)
            return
        if isinstance(each, ClassValue) and each.node.constructor:
            for method in members.methods(reader, each, each.node.constructor)[:1]:
                _call_function(reader, Closure(method.node, method.scope, each, instance), arguments)
                return
    if instance.cls is not None:
        by_position = {str(position): value for position, value in enumerate(arguments.values)}
        instance.fields.update(members.structure(instance.cls, by_position | arguments.keywords).fields)


def _call_function(reader: Reader, function: Closure, arguments: Arguments) -> Value:
    node = function.node
    given = branches_in([*arguments.all(), function.receiver])
    is_blind = not given and not reader.has_signs(function.scope.unit.path)
    most_fruitless = _MOST_FRUITLESS_CALLS_WITH_BRANCH if given else _MOST_FRUITLESS_CALLS
    is_too_deep = len(reader.running) >= _DEEPEST or reader.running.count(node) > (2 if given else 0)
    attempt = node, _details(arguments)
    if (
        is_too_deep
        or reader.fruitless[attempt] >= most_fruitless
        or (is_blind and reader.blind_calls >= _MOST_BLIND_CALLS)
    ):
        return _by_return_type(reader, function)
    made = len(reader.branches)
    blind_calls, reader.blind_calls = reader.blind_calls, reader.blind_calls + 1 if is_blind else 0
    reader.running.append(node)
    reader.entered.add(node)
    scope = _with_parameters(reader, function, arguments)
    reader.block(node.body, scope)
    reader.running.pop()
    reader.blind_calls = blind_calls
    result = best(scope.results)
    if branches_in(result):
        return result
    if len(reader.branches) == made and not isinstance(result, str):
        reader.fruitless[attempt] += 1
    wrapped: list[Value] = [
        each for each in arguments.all() if isinstance(each, Branch | Library) and branches_in(each)
    ]
    if wrapped and any(isinstance(each, Closure) for each in held(result)):
        return Library("", [*wrapped, result])  # Middleware: a function that hands on to what it was given.
    return _by_return_type(reader, function) if result is UNKNOWN else result


def _details(arguments: Arguments) -> tuple[object, ...]:
    """The texts and functions that a call is given. A call with new ones may register something new, however late."""
    values = arguments.all()
    values += [field for each in values if isinstance(each, Record) for field in each.fields.values()]
    declared = [each.node for each in values if isinstance(each, Closure | ClassValue)]
    return *declared, *(each for each in values if isinstance(each, str) and HOLE not in each)


def _by_return_type(reader: Reader, function: Closure) -> Value:
    kind = reader.evaluate(function.node.returns.main, function.scope) if function.node.returns else None
    return Record({}, kind) if isinstance(kind, ClassValue) and kind.node.kind == "class" else UNKNOWN


def _with_parameters(reader: Reader, function: Closure, arguments: Arguments) -> Scope:
    node = function.node
    scope = Scope(function.scope.unit, function.scope, function=function)
    if node.receiver and (function.receiver is not None or function.owner):
        scope.variables[node.receiver] = function.receiver
    keywords = dict(arguments.keywords)
    for position, parameter in enumerate(node.params):
        name = spelling(parameter.target)
        value: Value
        if parameter.rest:
            value = arguments.values[position:] if parameter.rest == "positional" else Record(keywords)
        elif name in keywords:
            value = keywords.pop(name)
        elif position < len(arguments.values):
            value = arguments.values[position]
        else:
            value = reader.evaluate(parameter.default, scope)
        if value is UNKNOWN and parameter.type is not None:
            value = members.of_type(reader, parameter.type, scope)
        is_firm = not arguments.literal.isdisjoint((position, name))
        reader.bind(parameter.target, value, scope, is_firm=is_firm)
    for inner in node.body:
        if isinstance(inner, f.Function) and inner.name and not inner.decorators:
            scope.variables.setdefault(inner.name.id, Closure(inner, scope))
    return scope


def decorated(reader: Reader, value: Value, decorators: Sequence[f.Node], scope: Scope) -> Value:
    """What decorators make of a declaration. Only one that registers it changes its value."""
    for node in reversed(decorators):
        callee = reader.evaluate(node.callee if isinstance(node, f.Call) else node, scope)
        if isinstance(callee, Library) and not registering.known_call(reader, callee.name, scope):
            if isinstance(node, f.Call) and "()" in callee.name and node.args and isinstance(node.args[0], f.Const):
                arguments = Arguments(scope.unit.at(node.callee), [node.args[0].value])
                registering.on_foreign(reader, spelling(node.callee), arguments, scope)
            continue
        if callee is UNKNOWN:
            continue
        at = scope.unit.at(node)
        if isinstance(node, f.Call) and isinstance(callee, Method) and callee.owner is UNKNOWN:
            callee = registering.on_unknown(reader, callee.name, reader.arguments(node, scope), scope)
        elif isinstance(node, f.Call):
            callee = call(reader, callee, reader.arguments(node, scope, callee), scope)
        group = callee.branch if isinstance(callee, Decorator) else callee
        if isinstance(group, Branch) and isinstance(value, Closure) and (group.is_group or group.keeps_commands):
            options.declare_on(group, value)
        result = call(reader, callee, Arguments(at, [value]), scope) if not isinstance(callee, Branch) else value
        if isinstance(result, Branch) and (result.function or not isinstance(callee, Method)):
            value = result
    return value


def register_methods(reader: Reader, cls: ClassValue) -> None:
    """Apply the decorators of a class's methods that look like registrations."""
    known = {name for framework in reader.frameworks for name in framework.methods}
    for node in statements_in(cls.node.body):
        if isinstance(node, f.Function):
            calls = [each for each in node.decorators if isinstance(each, f.Call) and isinstance(each.callee, f.Attr)]
            wanted = [each for each in calls if spelling(each.callee) in known]
            decorated(reader, Closure(node, cls.scope, cls), wanted, cls.scope)


def marks(reader: Reader, decorators: Sequence[f.Node], scope: Scope, *names: str) -> list[tuple[str, Arguments]]:
    """The decorators that are one of these library names, each with its arguments."""
    found = []
    for node in decorators:
        callee = reader.evaluate(node.callee if isinstance(node, f.Call) else node, scope)
        if isinstance(callee, Library) and callee.name in names:
            arguments = reader.arguments(node, scope) if isinstance(node, f.Call) else Arguments(scope.unit.at(node))
            found.append((callee.name, arguments))
        elif isinstance(callee, Closure) and isinstance(node, f.Call) and _mentions(reader, callee, names):
            made = [each for each in flattened(reader.evaluate(node, scope)) if isinstance(each, Library)]
            for each in (each for each in made if each.name.removesuffix("()") in names):
                found.append((each.name.removesuffix("()"), Arguments(scope.unit.at(node.callee), each.given)))
    return found


def _mentions(reader: Reader, function: Closure, names: Sequence[str]) -> bool:
    """Whether a decorator of the product's own may be made of these."""
    written = reader.project.source(function.scope.unit.path).data[function.node.start : function.node.end]
    return any(f"{name.rpartition('.')[2]}(".encode() in written for name in names)
