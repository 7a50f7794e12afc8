"""Works out what a config file exports, from its facts. Nothing is run."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from posixpath import dirname

from auditor.languages import SUFFIXES
from auditor.languages.typescript.config_values import UNKNOWN, Unknown, bounded, called, entries, provided
from auditor.languages.typescript.manifests import Json, Manifests, join, table
from auditor.languages.typescript.patterns import Regex, absolute
from auditor.languages.typescript.subpaths import export_map, look_up, split_package
from auditor.model import facts as f

_CODE = SUFFIXES["typescript"]
_MAX_STEPS = 20_000
_MAX_DEPTH = 60


@dataclass
class _Scope:
    path: str
    names: ChainMap[str, object]
    has_returned: bool = False
    result: object = None


@dataclass
class _Closure:
    node: f.Function
    scope: _Scope


class Reading:
    """One way to read configs: every condition that cannot be worked out is taken as `guess`.

    Reading with both guesses shows what depends on the machine. `loaded` has each file that was read.
    """

    def __init__(self, manifests: Manifests, guess: bool) -> None:
        self._manifests = manifests
        self._guess = guess
        self._steps = self._depth = 0
        self.loaded: dict[str, object] = {}
        self.has_guessed = False

    def config(self, path: str) -> object:
        return self.settled(_default(self._module(path)))

    def settled(self, value: object) -> object:
        """A config may be a function that returns it."""
        return self._apply(value, [UNKNOWN]) if isinstance(value, _Closure) else value

    def locate(self, importer: str, specifier: str) -> str | None:
        if specifier.startswith("."):
            base = join(dirname(importer), specifier)
        else:
            name, subpath = split_package(specifier)
            package = self._manifests.named(importer, name)
            if package is None:
                return None
            written = look_up(export_map(package.exports or package.manifest.get("main")), subpath)
            base = join(package.folder, written[0] if written else subpath)
        stems = (base, base.removesuffix(".js").removesuffix(".mjs"), join(base, "index"))
        choices = (stem + ending for stem in stems for ending in ("", *_CODE, ".json"))
        return next((choice for choice in choices if choice in self._manifests.files.paths), None)

    def _module(self, path: str) -> object:
        if path not in self.loaded:
            self.loaded[path] = UNKNOWN  # Ends a cycle of imports.
            self.loaded[path] = self._exports(path) if path.endswith(_CODE) else dict(self._manifests.read(path))
        return self.loaded[path]

    def _exports(self, path: str) -> object:
        facts = self._manifests.files.facts(path)
        file, folder = absolute(path), absolute(dirname(path))
        names: Json = dict.fromkeys(("__filename", "import.meta.url", "import.meta.filename"), file)
        names |= dict.fromkeys(("__dirname", "import.meta.dirname"), folder)
        starred: Json = {}
        scope = _Scope(path, ChainMap(names | {f.STAR: starred}))
        self._block([node for node in facts.body if isinstance(node, f.Function)], scope)  # Functions are hoisted.
        self._block(facts.body, scope)
        exports = {name: scope.names.get(local, UNKNOWN) for name, local in facts.exports.items()}
        whole = exports.pop(f.WHOLE, {})
        return starred | whole | exports if isinstance(whole, dict) else whole

    def _block(self, body: list[f.Node], scope: _Scope) -> object:
        value = None
        for node in body:
            if not scope.has_returned:
                value = self._value(node, scope)
        return value

    def _value(self, node: f.Node, scope: _Scope) -> object:
        self._steps += 1
        handler = _HANDLERS.get(type(node))
        if handler is None or self._steps > _MAX_STEPS or self._depth > _MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        value = handler(self, node, scope)
        self._depth -= 1
        return value

    def _is_true(self, value: object) -> bool:
        if isinstance(value, Unknown):
            self.has_guessed = True
            return self._guess
        return value not in (None, False, "")

    def _const(self, node: f.Const, scope: _Scope) -> object:
        written = self._manifests.source(scope.path)[node.start : node.end]
        body, _, flags = written.rpartition(b"/")
        is_regex = written.startswith(b"/") and body[1:] == str(node.value).encode(errors="replace")
        return Regex(str(node.value), b"i" in flags) if is_regex else node.value

    def _name(self, node: f.Name, scope: _Scope) -> object:
        return scope.names.get(node.id, Unknown(node.id))

    def _text(self, node: f.Text, scope: _Scope) -> object:
        return _joined([self._value(part, scope) for part in node.parts])

    def _items(self, node: f.Items, scope: _Scope) -> object:
        return bounded(self._values(node.items, scope))

    def _values(self, nodes: list[f.Node], scope: _Scope) -> list[object]:
        found: list[object] = []
        for node in nodes:
            value = self._value(node, scope)
            found += entries(value) if isinstance(node, f.Op) and node.operator == "spread" else [value]
        return found

    def _record(self, node: f.Record, scope: _Scope) -> object:
        found: Json = {}
        for key, value in node.fields:
            if key is None:
                found |= table(self._value(value, scope))
            elif isinstance(name := self._value(key, scope), str):
                found[name] = self._value(value, scope)
        return found

    def _attr(self, node: f.Attr, scope: _Scope) -> object:
        return _member(self._value(node.target, scope), node.name)

    def _index(self, node: f.Index, scope: _Scope) -> object:
        key = self._value(node.key, scope)
        return _member(self._value(node.target, scope), key) if isinstance(key, str) else UNKNOWN

    def _cast(self, node: f.Cast, scope: _Scope) -> object:
        return self._value(node.value, scope)

    def _nested(self, node: f.Block | f.Try, scope: _Scope) -> object:
        return self._block(node.body, scope)

    def _if(self, node: f.If, scope: _Scope) -> object:
        return self._block(node.then if self._is_true(self._value(node.test, scope)) else node.otherwise, scope)

    def _op(self, node: f.Op, scope: _Scope) -> object:
        values = [self._value(operand, scope) for operand in node.operands]
        match node.operator, values:
            case "await" | "spread", [value]:
                return value
            case "not", [value]:
                return not self._is_true(value)
            case "and", [left, right]:
                return right if self._is_true(left) else None
            case "or", [left, right]:
                return left if self._is_true(left) else right
            case "==" | "!=", [left, right]:
                is_known = all(value is None or isinstance(value, str | int) for value in values)
                return (left == right if is_known else self._is_true(UNKNOWN)) == (node.operator == "==")
            case "+", _:
                return _joined(values)
        return UNKNOWN

    def _return(self, node: f.Return, scope: _Scope) -> object:
        scope.result = self._value(node.value, scope) if node.value else None
        scope.has_returned = True
        return scope.result

    def _function(self, node: f.Function, scope: _Scope) -> object:
        closure = _Closure(node, scope)
        if node.name:
            scope.names[node.name.id] = closure
        return closure

    def _assign(self, node: f.Assign, scope: _Scope) -> object:
        value = self._value(node.value, scope) if node.value else None
        self._bind(node.target, value, scope)
        return value

    def _bind(self, target: f.Node, value: object, scope: _Scope) -> None:
        match target:
            case f.Name(id=name):
                scope.names[name] = value
            case f.Attr(target=owner, name=name) | f.Index(target=owner, key=f.Const(value=str(name))):
                table(self._value(owner, scope))[name] = value
            case f.Record(fields=fields):
                taken = {key.value for key, _ in fields if isinstance(key, f.Const)}
                rest = {name: each for name, each in table(value).items() if name not in taken}
                for key, inner in fields:
                    self._bind(inner, _member(value, str(key.value)) if isinstance(key, f.Const) else rest, scope)

    def _import(self, node: f.Import, scope: _Scope) -> object:
        path = self.locate(scope.path, node.specifier.id)
        value = module = self._module(path) if path else Unknown(node.specifier.id.removeprefix("node:"))
        for binding in node.bindings:
            value = module
            for step in binding.steps:
                value = _default(value) if step.id == "default" else _member(value, step.id)
            if binding.local == f.STAR:
                table(scope.names[f.STAR]).update(table(value))
            elif binding.local:
                scope.names[binding.local] = value
        return value

    def _call(self, node: f.Call, scope: _Scope) -> object:
        args = self._values(node.args, scope)
        if isinstance(node.callee, f.Attr):
            owner = self._value(node.callee.target, scope)
            if isinstance(owner, list):
                return self._list_method(owner, node.callee.name, args)
            callee = _member(owner, node.callee.name)
        else:
            callee = self._value(node.callee, scope)
        if isinstance(callee, _Closure):
            return self._apply(callee, args)
        if isinstance(callee, dict) and not args:
            return callee  # A library wrapped the config in a function, as `next/jest` does.
        name = callee.name if isinstance(callee, Unknown) else ""
        if name.endswith(("mergeConfig", "defineConfig", "defineProject")):
            args = [self.settled(each) for each in args]
        return called(name, args, dirname(scope.path)) if name or not isinstance(node.callee, f.Attr) else UNKNOWN

    def _list_method(self, items: list[object], name: str, args: list[object]) -> object:
        if name == "push":
            items += args[:100]
        elif name == "concat":
            return bounded(items + [each for arg in args for each in entries(arg)])
        elif name == "filter" and args == [Unknown("Boolean")]:
            return [item for item in items if item not in (None, False, "")]
        elif name == "map" and args and isinstance(args[0], _Closure):
            return [self._apply(args[0], [item]) for item in list(items)]
        return UNKNOWN

    def _apply(self, closure: _Closure, args: list[object]) -> object:
        scope = _Scope(closure.scope.path, closure.scope.names.new_child())
        for number, param in enumerate(closure.node.params):
            default = self._value(param.default, scope) if param.default else None
            self._bind(param.target, args[number] if number < len(args) else default, scope)
        self._block(closure.node.body, scope)
        return scope.result


_HANDLERS: dict[type, Callable[..., object]] = {
    f.Const: Reading._const,
    f.Name: Reading._name,
    f.Text: Reading._text,
    f.Items: Reading._items,
    f.Record: Reading._record,
    f.Attr: Reading._attr,
    f.Index: Reading._index,
    f.Cast: Reading._cast,
    f.Block: Reading._nested,
    f.Try: Reading._nested,
    f.If: Reading._if,
    f.Op: Reading._op,
    f.Return: Reading._return,
    f.Function: Reading._function,
    f.Assign: Reading._assign,
    f.Import: Reading._import,
    f.Call: Reading._call,
}


def _default(module: object) -> object:
    return module.get("default", module) if isinstance(module, dict) else module


def _member(value: object, name: str) -> object:
    if isinstance(value, dict):
        return value.get(name)
    if isinstance(value, str) and name in ("pathname", "href"):
        return value
    return provided(f"{value.name}.{name}") if isinstance(value, Unknown) and value.name else UNKNOWN


def _joined(parts: list[object]) -> object:
    texts = [part for part in parts if isinstance(part, str)]
    return bounded("".join(texts)) if len(texts) == len(parts) else UNKNOWN
