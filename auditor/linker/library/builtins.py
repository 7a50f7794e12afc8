"""Just enough of strings, paths and lists to follow a URL, a command or a file name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from auditor.languages.base import HOLE, ROOT
from auditor.linker import calls, entering, expressions, members, outlines, privacy, statements
from auditor.linker.library import assertions, mocks
from auditor.linker.operations import (
    MAX_ITEMS,
    concatenate,
    deep_tags,
    element,
    entries,
    join,
    options,
    tagged,
    text,
    texts,
    unknown,
)
from auditor.linker.units import Unit
from auditor.linker.values import ClassValue, Closure, Cond, Invocation, Lit, Mod, Obj, Opaque, Seq, Value, union
from auditor.model import facts as f

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+# 0-9.]*[a-zA-Z]|\{[^{}]*\}")


def _is_text(value: Value) -> bool:
    return any(text(option) is not None for option in options(value))


def operate(operator: str, values: list[Value]) -> Value | None:
    first = values[0]
    if operator == "neg" and isinstance(first, Lit) and isinstance(first.value, int | float):
        return Lit(-first.value)
    if operator == "+" and any(isinstance(value, Seq) for value in values):
        parts = [value.items if isinstance(value, Seq) else [element(value)] for value in values]
        exact = all(isinstance(value, Seq) and value.exact for value in values)
        return Seq([item for part in parts for item in part][:MAX_ITEMS], exact)
    if operator in ("+", "/") and any(map(_is_text, values)):
        return concatenate(values) if operator == "+" else _path(values)
    if operator == "%" and len(values) == 2 and text(first) is not None:
        named = values[1].store.vars if isinstance(values[1], Obj) else {}
        return _format(first, values[1].items if isinstance(values[1], Seq) else values[1:], named)
    if all(isinstance(value, Lit) or (isinstance(value, Opaque) and _is_number(value)) for value in values):
        return Opaque("<number>", union(values))
    return None


def _is_number(value: Opaque) -> bool:
    return value.name == "<number>" or (value.origin == "library" and value.link is None)


def _path(parts: list[Value]) -> Value:
    absolute = [index for index, part in enumerate(parts) if (text(part) or "").startswith("/\x01")]
    return concatenate(parts[absolute[-1] :] if absolute else parts, "/")


def _format(template: Value, given: list[Value], named: Mapping[str, Value]) -> Value:
    keys = [re.sub(r"^(?:%\(|\{)(\w*).*", r"\1", each) for each in _PLACEHOLDER.findall(texts(template)[0])]
    numbered = {str(position): value for position, value in enumerate(given)} | dict(named)
    at = template.at if isinstance(template, Lit) else None
    parts: list[Value] = []
    for index, piece in enumerate(_PLACEHOLDER.split(texts(template)[0])):
        if index:
            parts.append(
                numbered.get(keys[index - 1]) or numbered.get(str(index - 1)) or unknown(union(numbered.values()))
            )
        parts.append(Lit(piece, at, template.tags))
    return concatenate(parts)


def _parent(value: Value) -> Value:
    def up(option: Value) -> Value:
        path = text(option)
        if path is None or not isinstance(option, Lit) or path.endswith(HOLE):
            return unknown(option.tags)
        return Lit(posixpath.dirname(posixpath.normpath(path)), option.at, option.tags)

    return join(map(up, options(value)))


def attribute(value: Lit, name: str, unit: Unit) -> Value:
    kinds = unit.idioms.kinds(f"<text>.{name}")
    if "parent-folder" in kinds and "same" in kinds:
        return _parent(value)
    if "ancestors" in kinds:
        chain = [_parent(value)]
        for _ in range(7):
            chain.append(_parent(chain[-1]))
        return Seq(chain)
    return value if "same-attribute" in kinds else Opaque(f"<text>.{name}", value.tags)


def call(m: Machine, callee: Opaque, call: Invocation) -> Value | None:
    """The result of a call that only rearranges what it is given."""
    kinds, args, receiver = call.kinds, call.args, call.receiver
    if not kinds:
        return None
    if "working-folder" in kinds:
        unit = call.scope.unit
        is_known = unit.language.test_folder == "folder" and m.layout.role(unit.path) == "test"
        return _parent(Lit(f"{ROOT}/{unit.path}")) if is_known else Lit(".")
    if "own-frame" in kinds and args and isinstance(args[0], Lit) and args[0].value == 0:
        return Seq([Opaque(), Lit(f"{ROOT}/{call.scope.unit.path}"), Opaque(), Opaque()])
    if "matches-error" in kinds and args[1:]:
        return Cond("raised", args[:2])
    if kinds & {"equals", "difference"} and args[1:]:
        return Cond("==" if "equals" in kinds else "!=", args[:2])
    if "record" in kinds:
        record = Obj(m.store())
        record.store.vars.update(call.keywords)
        return record
    if "class-of" in kinds and len(args) == 1 and isinstance(args[0], Obj):
        return args[0].cls
    on_value = receiver is not None and (callee.name[0] == "<" or not args or "unwrap" in kinds)
    operands = [receiver, *args] if receiver is not None and on_value else args
    if not operands:
        return None
    first = operands[0]
    if "unwrap" in kinds:
        assertions.guard(m, first, call.at)
        return first
    if "fallback" in kinds and receiver is not None:
        functions = [each for each in args if isinstance(each, Closure) and each.symbol is None and not m.run.quiet]
        return join(
            [receiver, *([entering.enter(m, each, None, call, "", receiver.tags) for each in functions] or args[:1])]
        )
    if "computes" in kinds and args and isinstance(made := args[0], Closure) and not call.scope.unit.is_product:
        return None if made.symbol or m.run.quiet else entering.enter(m, made, [], call)
    if "parent-folder" in kinds:
        return _parent(first)
    if "lower-case" in kinds and all(text(each) for each in options(first)):
        return join(Lit(each.lower(), None, first.tags) for each in texts(first))
    if "sibling" in kinds and args:
        return _path([_parent(first), args[0]])
    if "file-of" in kinds and (path := _file_of(first)):
        return Lit(f"{ROOT}/{path}", call.at)
    if "join-texts" in kinds and text(first) is not None and args and isinstance(args[0], Seq):
        return concatenate(args[0].items, texts(first)[0]) if args[0].exact or text(first) == " " else None
    if "same" in kinds:
        return tagged(first, call.tags - deep_tags([first]))
    if "join-path" in kinds and any(map(_is_text, operands)):
        return _path(operands)
    if "relative-url" in kinds and args:
        return _path([_parent(args[1]), args[0]]) if args[1:] and "\x01" in texts(args[1])[0] else _reversed(args)
    if "format" in kinds and text(first) is not None:
        return _format(first, operands[1:], call.keywords)
    if "split" in kinds and (whole := text(first)) is not None:
        separator = text(args[0]) if args and first is receiver else None
        return Seq([Lit(word, None, first.tags) for word in whole.split(separator or None)[:MAX_ITEMS]], exact=False)
    if "partial" in kinds and isinstance(first, Closure | Opaque):
        return _partial(first, operands[1:], call)
    if "get-member" in kinds and len(args) > 1 and all(text(each) is not None for each in options(args[1])):
        written = call.node.args[-1 if len(call.node.args) < 2 else 1]
        found = join(members.read(m, args[0], name, written, call.scope) for name in texts(args[1])[:8])
        return expressions.use(m, found, call.node, call.scope)
    if "get-fixture" in kinds and args:
        m.run.spoil()
        if m.run.injector is not None:
            found = join(m.run.injector.value(name) for name in texts(args[0]))
            return expressions.use(m, found, call.node, call.scope)
    if "has-member" in kinds and len(args) > 1 and (name := text(args[1])) is not None:
        privacy.touch(m, args[0], name, call.node, call.scope.unit)
    if "environment" in kinds and (name := text(args[0] if args else None)) is not None:
        value = tagged(join([Opaque(f"<environment>.{name}", call.tags), *args[1:2]]), m.boundaries.via_tags(name))
        return expressions.use(m, value, call.node, call.scope)
    return _of_collection(m, call, first, operands[1:])


def _file_of(value: Value) -> str:
    return next(iter(value.module.files), "") if isinstance(value, Mod) else value.symbol.path if value.symbol else ""


def _reversed(args: list[Value]) -> Value:
    return concatenate(list(reversed(args[:2])))


def _partial(function: Closure | Opaque, given: list[Value], call: Invocation) -> Value:
    twin = tagged(function, call.tags).twin()
    if isinstance(twin, Closure):
        twin.given = (*twin.given, *given)
    return twin


def _of_collection(m: Machine, call: Invocation, first: Value, rest: list[Value]) -> Value | None:
    kinds, written = call.kinds, call.node.callee
    if "append" in kinds and (isinstance(first, Seq) or call.receiver is None):
        added = [item for value in rest for item in (value.items if isinstance(value, Seq) else [value])]
        whole = rest if any(isinstance(value, Seq) for value in rest) and "extend" not in call.name else added
        grown = Seq([*(first.items[:MAX_ITEMS] if isinstance(first, Seq) else ()), *whole], exact=False)
        if isinstance(written, f.Attr):
            statements.rebind(m, written.target, grown, call.scope)
        return tagged(grown, first.tags)
    calls_product = "calls-argument" in kinds and any(value.symbol for value in rest)
    if "each" in kinds and not calls_product and any(isinstance(value, Closure) for value in rest):
        item = element(first)
        was_looping, m.run.looping = m.run.looping, True
        tags = calls.run_callbacks(m, rest, first.tags, call, item)
        m.run.looping = was_looping
        return Seq([unknown(tags | deep_tags([item]))], exact=False) if "same-items" not in kinds else first
    if "entries" in kinds and isinstance(first, Obj):
        return Seq([Seq(list(entry)) for entry in entries(first)], exact=False)
    if "values" in kinds and isinstance(first, Obj):
        return Seq(list(first.store.vars.values()), exact=False)
    if "lookup" in kinds and isinstance(first, Obj) and rest:
        return join([members.index(m, first, rest[0], call.node, call.scope), *rest[1:2]])
    if "merge" in kinds and any(isinstance(value, Obj) for value in call.values):
        merged = first if isinstance(first, Obj) else Obj(m.store(), None, first.tags)
        for source in (value for value in rest if isinstance(value, Obj)):
            for key, value in list(source.store.vars.items()):
                m.write(merged.store, key, value)
                if first is not merged:
                    mocks.assigned(m, first, key, value, call.node, call.scope)
        return merged if isinstance(first, Obj) else None
    return None


def instance_from(m: Machine, call: Invocation) -> Value | None:
    """What a container hands out when it is asked for a product class is that class's, not its own."""
    if "container" in call.kinds and call.args and isinstance(cls := call.args[0], ClassValue) and cls.symbol:
        return tagged(outlines.instance(m, cls), m.boundaries.entry_tags(cls.symbol))
    return None
