"""Reading a lowered expression as a type."""

from __future__ import annotations

from collections.abc import Callable

from auditor.languages.lowering import last_name
from auditor.model import facts as f

# Generic types whose value, for the linker, is that of one argument, and the position of that argument.
_WRAPPERS = dict.fromkeys(("Optional", "Annotated", "Final", "ClassVar", "Required", "NotRequired", "Awaitable"), 0)
_WRAPPERS |= dict.fromkeys(("Generator", "AsyncGenerator", "Iterator", "AsyncIterator"), 0)
_WRAPPERS["Coroutine"] = -1

Unquote = Callable[[f.Const], f.Node | None]


def type_use(annotation: f.Node, unquote: Unquote) -> f.TypeUse:
    """`unquote` gives the expression that a string holds."""
    names: list[f.Node] = []
    main = _read(annotation, names, unquote)
    return f.TypeUse(annotation.start, annotation.end, main, [name for name in names if name is not main])


def _read(node: f.Node | None, names: list[f.Node], unquote: Unquote) -> f.Node | None:
    """Collect the names in a type, and return the one that its values have."""
    match node:
        case f.Name() | f.Attr():
            names.append(node)
            return node
        case f.Const(value=str()):
            return _read(unquote(node), names, unquote)
        case f.Index():
            return _generic(node, names, unquote)
        case f.Op(operator="|"):
            return _union(node.operands, names, unquote)
        case f.Op(operands=parts) | f.Items(items=parts):
            for part in parts:
                _read(part, names, unquote)
        case f.Call():
            for part in (node.callee, *node.args, *(value for _, value in node.keywords)):
                _read(part, names, _plain_text)
    return None


def _plain_text(_: f.Const) -> None:
    """Strings in `Literal` and in the metadata of `Annotated` are values, and hold no expression."""


def _union(members: list[f.Node], names: list[f.Node], unquote: Unquote) -> f.Node | None:
    real = [member for member in members if not (isinstance(member, f.Const) and member.value is None)]
    mains = [_read(member, names, unquote) for member in real]
    return mains[0] if len(mains) == 1 else None


def _generic(node: f.Index, names: list[f.Node], unquote: Unquote) -> f.Node | None:
    generic = _read(node.target, names, unquote)
    name = last_name(generic)
    arguments = node.key.items if isinstance(node.key, f.Items) and node.key.is_tuple else [node.key]
    if name == "Union":
        return _union(arguments, names, unquote)
    mains = [
        _read(argument, names, _plain_text if name == "Literal" or (name == "Annotated" and position) else unquote)
        for position, argument in enumerate(arguments)
    ]
    return mains[_WRAPPERS[name]] if name in _WRAPPERS and mains else generic
