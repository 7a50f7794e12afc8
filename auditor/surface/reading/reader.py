"""Evaluating statements and expressions.

Both sides of a condition are taken, since a route that some setting turns on is still a route. Loops over known
elements are unrolled, and any other runs once.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

from auditor.index.names import Index
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.surface import Kind
from auditor.model.symbols import At
from auditor.surface import options
from auditor.surface.frameworks import Framework, Registration, frameworks
from auditor.surface.reading import calls, helpers, members, modules, registering, registries
from auditor.surface.reading.values import (
    UNKNOWN,
    Arguments,
    Branch,
    ClassValue,
    Closure,
    Library,
    Method,
    Record,
    Scope,
    Value,
    best,
    branches_in,
    text,
)

MOST_STEPS = 1_000_000
_LONGEST = 5000


class ExhaustedError(Exception):
    """The start-up code takes more than `MOST_STEPS` to follow."""


class Reader:
    """One reading of the product, for the frameworks of one language and kind. `branches` are all that it has made.

    Definitions that are `on_demand` run when their name is needed, and not in their place in the file.
    """

    def __init__(self, index: Index, language: str, kind: Kind) -> None:
        self.index = index
        self.project = index.project
        self.language = language
        self.kind = kind
        self.frameworks = frameworks(language, kind)
        self.calls: dict[str, list[tuple[Framework, Registration]]] = {}
        for framework in self.frameworks:
            for name, registration in framework.calls.items():
                self.calls.setdefault(name, []).append((framework, registration))
        self.branches: list[Branch] = []
        self.programs: set[str] = set()
        self.loading: dict[tuple[str, ...], list[Scope]] = {}
        self.scopes: dict[Unit, Scope] = {}
        self.on_demand: set[f.Node] = set()
        self.evaluated: set[f.Node] = set()
        self.entered: set[f.Function] = set()
        self.classes: list[ClassValue] = []
        self.closures: dict[f.Function, Closure] = {}
        self.running: list[f.Function] = []
        self.fruitless: Counter[object] = Counter()
        self.blind_calls = 0
        self.remembered: dict[object, Value] = {}
        self.registries: dict[object, registries.Registry] = {}
        self.registries_behind: dict[int, tuple[Value, list[registries.Registry]]] = {}
        self.registries_in_hand: list[registries.Registry] = []
        self.pairs: dict[int, list[Value]] = {}  # The lists that stand for maps, by their identity.
        self.steps = 0
        self._signs: dict[str, bool] = {}
        self._doubts = 0

    def has_signs(self, path: str) -> bool:
        """Whether a file's text suggests that it registers something."""
        if path not in self._signs:
            data = self.project.source(path).data
            self._signs[path] = any(framework.has_signs(data) for framework in self.frameworks)
        return self._signs[path]

    @cached_property
    def signed_names(self) -> set[str]:
        """The last word in the name of each such file, and in that of its folder."""
        signed = filter(self.has_signs, self.index.layout.product_files(self.language))
        return {name.rpartition(".")[2] for path in signed for name in path.rpartition(".")[0].split("/")[-2:]}

    def branch(self, framework: Framework, at: At, parent: Branch | None = None) -> Branch:
        made = Branch(framework, at, syntax=framework.syntax)
        self.branches.append(made)
        if parent is not None:
            parent.adopt(made)
        return made

    def load(self, unit: Unit) -> Scope:
        return modules.load(self, unit)

    def global_name(self, unit: Unit, name: str) -> Value:
        return modules.global_name(self, unit, name)

    def keep_registry(self, home: Unit, name: str, value: Value, owner: Value = None) -> None:
        """Remember a list or map that outlives a call, since other files may add to it."""
        if name.isidentifier() and (isinstance(value, list) or (isinstance(value, Record) and value.cls is None)):
            registry = self.registries.setdefault((owner or home, name), registries.Registry(home, name, value, owner))
            registry.value = value
            registries.remember(self, value, [registry])

    def evaluate(self, node: f.Node | None, scope: Scope) -> Value:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise ExhaustedError
        handler = _HANDLERS.get(type(node))
        value = handler(self, node, scope) if handler else UNKNOWN
        return UNKNOWN if isinstance(value, str | list) and len(value) > _LONGEST else value

    def block(self, body: list[f.Node], scope: Scope) -> Value:
        value: Value = None
        for node in body:
            if scope.has_returned:
                break
            if node not in self.on_demand:
                since = len(self.registries_in_hand)
                value = self.evaluate(node, scope)
                if len(self.registries_in_hand) > since:
                    registries.settle(self, node, scope, since)
        return value

    def doubtful_block(self, body: list[f.Node], scope: Scope) -> Value:
        """A block that may not run, so that what follows it runs even if it returns."""
        if scope.has_returned:
            return None
        self._doubts += 1
        value = self.block(body, scope)
        self._doubts -= 1
        scope.has_returned = False
        return value

    def bind(self, target: f.Node, value: Value, scope: Scope, declares: bool = True, is_firm: bool = False) -> None:
        if isinstance(target, f.Name):
            home = scope if declares else scope.holding(target.id) or modules.home_scope(self, scope, target.id)
            if self._doubts and not is_firm and target.id in home.variables:
                value = best([home.variables[target.id], value])
            home.variables[target.id] = value
            if home.parent is None and not is_firm:
                self.keep_registry(home.unit, target.id, value)
            if is_firm:
                home.firm.add(target.id)
            else:
                home.firm.discard(target.id)
        elif isinstance(target, f.Items):
            is_tuple = isinstance(value, Record) and value.cls is None and len(value.fields) == len(target.items) > 2
            items = [*value.fields.values()] if isinstance(value, Record) and is_tuple else value
            items = items if isinstance(items, list) else [items]
            for position, item in enumerate(target.items):
                self.bind(item, items[position] if position < len(items) else UNKNOWN, scope, declares, is_firm)
        elif isinstance(target, f.Record):
            for key, inner in target.fields:
                part = members.member(self, value, text(self.evaluate(key, scope))) if key else value
                self.bind(inner, part, scope, declares, is_firm)
        elif isinstance(target, f.Attr | f.Index):
            name = target.name if isinstance(target, f.Attr) else text(self.evaluate(target.key, scope))
            members.write(self, self.evaluate(target.target, scope), name, value, scope.unit.at(target))

    def elements(self, nodes: list[f.Node], scope: Scope) -> list[Value]:
        found: list[Value] = []
        for node in nodes:
            value = self.evaluate(node, scope)
            if isinstance(node, f.Op) and node.operator == "spread" and isinstance(value, list):
                found += value
            else:
                found.append(value)
        return found

    def arguments(self, node: f.Call, scope: Scope, callee: Value = None) -> Arguments:
        """Of a framework's call, only those that it reads are evaluated, since each may take parsing a file."""
        registration = registering.registration_of(self, callee, scope)
        written = node.callee
        start = written.end - len(written.name.encode()) if isinstance(written, f.Attr) else written.start
        arguments = Arguments(At(scope.unit.path, max(start, written.start), written.end))
        for position, inner in enumerate(node.args):
            is_read = registration is None or self._matters(registration, position, inner, scope)
            arguments.values += self.elements([inner], scope) if is_read else [UNKNOWN]
            if isinstance(inner, f.Const):
                arguments.literal.add(position)
        for keyword, inner in node.keywords:
            is_read = registration is None or keyword == f.STAR or registration.reads(keyword)
            is_read |= isinstance(inner, f.Const)
            value = self.evaluate(inner, scope) if is_read else UNKNOWN
            if keyword != f.STAR:
                arguments.keywords[keyword] = value
            elif isinstance(value, Record):
                arguments.keywords.update(value.fields)
            if isinstance(inner, f.Const):
                arguments.literal.add(keyword)
        return arguments

    def _matters(self, registration: Registration, position: int, node: f.Node, scope: Scope) -> bool:
        """A callback may register more. A route's handler only matters if it may be a router, as a method is not."""
        if not registration.reads(position):
            return isinstance(node, f.Function) and not registration.serves
        is_handler = position in registration.holds and registration.serves and not registration.handler
        if is_handler and isinstance(node, f.Attr) and isinstance(node.target, f.Name):
            owner = self.evaluate(node.target, scope)
            return not isinstance(owner, Record) or node.name in owner.fields or bool(branches_in(owner))
        return True

    def truth(self, node: f.Node, scope: Scope) -> bool | None:
        """What a condition comes to, if that is the same under every configuration."""
        if isinstance(node, f.Op) and node.operator == "not":
            inner = self.truth(node.operands[0], scope)
            return None if inner is None else not inner
        if isinstance(node, f.Op) and node.operator in ("==", "!=") and len(node.operands) == 2:
            if modules.asks_if_main(node):
                return (scope.unit.path in self.programs) == (node.operator == "==")
            left, right = (self.evaluate(each, scope) for each in node.operands)
            is_equal = helpers.are_equal(left, right)
            if is_equal is None or not all(_is_firm(each, scope) for each in node.operands):
                return None
            return is_equal == (node.operator == "==")
        value = self.evaluate(node, scope)
        return helpers.is_truthy(value) if _is_firm(node, scope) else None


def _is_firm(node: f.Node, scope: Scope) -> bool:
    while isinstance(node, f.Attr | f.Index):
        node = node.target
    if isinstance(node, f.Name):
        home = scope.holding(node.id)
        return home is not None and node.id in home.firm
    return isinstance(node, f.Const)


def _constant(reader: Reader, node: f.Const, scope: Scope) -> Value:
    return node.value


def _text(reader: Reader, node: f.Text, scope: Scope) -> Value:
    return "".join([text(reader.evaluate(part, scope)) for part in node.parts])


def _attribute(reader: Reader, node: f.Attr, scope: Scope) -> Value:
    value = members.member(reader, reader.evaluate(node.target, scope), node.name)
    return registries.used(reader, value, node, scope)


def _index(reader: Reader, node: f.Index, scope: Scope) -> Value:
    owner, key = reader.evaluate(node.target, scope), reader.evaluate(node.key, scope)
    if isinstance(owner, list):
        if isinstance(key, int):
            return owner[key] if -len(owner) <= key < len(owner) else UNKNOWN
        return UNKNOWN
    if isinstance(key, str | int):
        return members.member(reader, owner, text(key))
    if isinstance(owner, Branch):
        return members.member(reader, owner, text(UNKNOWN))
    return owner if isinstance(owner, ClassValue | Closure | Library) else UNKNOWN  # The key is a type argument.


def _items(reader: Reader, node: f.Items, scope: Scope) -> Value:
    return reader.elements(node.items, scope)


def _record(reader: Reader, node: f.Record, scope: Scope) -> Value:
    fields: dict[str, Value] = {}
    for key, inner in node.fields:
        value = reader.evaluate(inner, scope)
        if key is not None:
            fields[text(reader.evaluate(key, scope))] = value
        elif isinstance(value, Record):
            fields.update(value.fields)
    kind = reader.evaluate(node.type, scope) if node.type else None
    if isinstance(kind, Library) and node.type:
        made = calls.call(reader, kind, Arguments(scope.unit.at(node.type), keywords=fields), scope)
        if isinstance(made, Branch):
            for key, inner in node.fields:
                if isinstance(made, Branch) and key is not None:
                    options.declare(made, text(reader.evaluate(key, scope)), [inner], scope.unit.path)
        return made
    return members.structure(kind, fields) if isinstance(kind, ClassValue) else Record(fields)


def _operator(reader: Reader, node: f.Op, scope: Scope) -> Value:
    return helpers.operate(node.operator, [reader.evaluate(each, scope) for each in node.operands])


def _cast(reader: Reader, node: f.Cast, scope: Scope) -> Value:
    return reader.evaluate(node.value, scope)


def _assign(reader: Reader, node: f.Assign, scope: Scope) -> Value:
    if scope.parent is None:
        reader.evaluated.add(node)
    value = reader.evaluate(node.value, scope)
    if node.value is None and node.type is not None and scope.parent is None:
        value = registries.zero_value(reader, scope.unit.at(node.type))
    if value is UNKNOWN and node.type is not None:
        value = members.of_type(reader, node.type, scope)
    reader.bind(node.target, value, scope, node.declares)
    return value


def _return(reader: Reader, node: f.Return, scope: Scope) -> Value:
    scope.results.append(reader.evaluate(node.value, scope))
    scope.has_returned = scope.function is not None
    return None


def _if(reader: Reader, node: f.If, scope: Scope) -> Value:
    truth = reader.truth(node.test, scope)
    if truth is not None:
        return reader.block(node.then if truth else node.otherwise, scope)
    return best([reader.doubtful_block(node.then, scope), reader.doubtful_block(node.otherwise, scope)])


def _loop(reader: Reader, node: f.Loop, scope: Scope) -> Value:
    source = reader.evaluate(node.source, scope)
    body = node.body
    # A loop over a mapping's keys and values opens by declaring the key.
    key = body[0].target if body and isinstance(body[0], f.Assign) and body[0].value is None else None
    rounds: list[tuple[Value, Value]] = [(UNKNOWN, UNKNOWN)]
    if isinstance(source, list):
        rounds = list(enumerate(source))
    elif isinstance(source, Record) and source.cls is None:
        rounds = [(name, value if key else name) for name, value in source.fields.items()]
    collected: list[Value] = []
    for position, element in rounds:
        if node.target is not None:
            reader.bind(node.target, element, scope, is_firm=True)
        if key is not None:
            reader.bind(key, position, scope, is_firm=True)
        value = reader.block(body[1:] if key else body, scope)
        scope.has_returned = False
        is_nested = bool(body) and isinstance(body[-1], f.Op) and body[-1].operator == "spread"
        if value is not None:
            collected += value if is_nested and isinstance(value, list) else [value]
    return collected if node.collects else UNKNOWN


def _try(reader: Reader, node: f.Try, scope: Scope) -> Value:
    """The handlers are left out: they say what happens when start-up fails."""
    return reader.block([*node.body, *node.after], scope)


def _with(reader: Reader, node: f.With, scope: Scope) -> Value:
    for manager, target in node.items:
        value = reader.evaluate(manager, scope)
        if target is not None:
            reader.bind(target, value, scope)
    return reader.block(node.body, scope)


def _block(reader: Reader, node: f.Block, scope: Scope) -> Value:
    return reader.block(node.body, scope)


def _declaration(reader: Reader, node: f.Function | f.Class, scope: Scope) -> Value:
    if isinstance(node, f.Function) and (node.owner or node.for_tests):
        return UNKNOWN
    if scope.parent is None:
        reader.evaluated.add(node)
    value: Value = Closure(node, scope) if isinstance(node, f.Function) else ClassValue(node, scope)
    if node.name is not None:
        scope.variables[node.name.id] = value
    if isinstance(value, Closure):
        reader.closures[value.node] = value
    value = calls.decorated(reader, value, node.decorators, scope)
    if node.name is not None:
        scope.variables[node.name.id] = value
    if isinstance(value, ClassValue):
        reader.classes.append(value)
        calls.register_methods(reader, value)
    return value


def _name(reader: Reader, node: f.Name, scope: Scope) -> Value:
    if node.id == f.SUPER:
        return members.superclass(reader, scope)
    home = scope.holding(node.id)
    value = home.variables[node.id] if home else modules.global_name(reader, scope.unit, node.id)
    return registries.used(reader, value, node, scope)


def _call(reader: Reader, node: f.Call, scope: Scope) -> Value:
    callee = reader.evaluate(node.callee, scope)
    if isinstance(callee, Method) and isinstance(callee.owner, Branch) and callee.owner.framework.options:
        options.declare(callee.owner, callee.name, [*node.args, *(each for _, each in node.keywords)], scope.unit.path)
    return calls.call(reader, callee, reader.arguments(node, scope, callee), scope)


def _import(reader: Reader, node: f.Import, scope: Scope) -> Value:
    return modules.run_import(reader, node, scope)


_HANDLERS: dict[type, Callable[[Reader, Any, Scope], Value]] = {
    f.Const: _constant,
    f.Text: _text,
    f.Name: _name,
    f.Attr: _attribute,
    f.Index: _index,
    f.Call: _call,
    f.Items: _items,
    f.Record: _record,
    f.Op: _operator,
    f.Cast: _cast,
    f.Assign: _assign,
    f.Return: _return,
    f.If: _if,
    f.Loop: _loop,
    f.Try: _try,
    f.With: _with,
    f.Block: _block,
    f.Function: _declaration,
    f.Class: _declaration,
    f.Import: _import,
}
