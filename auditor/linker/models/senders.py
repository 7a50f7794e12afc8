"""The function by which a test sends a request or starts a program, which a stub of its own may have replaced.

A *route* is a way by which a call gets to that function: as a global, as a member of its module, or by an import. A
replacement that has one of a call's routes takes the function's place.
"""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import external, flatten
from auditor.linker.interp.values import ClassValue, Closure, Invocation, Lit, Mod, Obj, Opaque, Scope, Seq, Value
from auditor.model import facts as f
from auditor.model.nodes import names_in, written_as
from auditor.model.symbols import has

GLOBAL, MEMBER, IMPORTED, REQUIRED = "global ", "member ", "imported ", "required "


def routes(host: Host, call: Invocation) -> tuple[str, ...]:
    """There are none for a variable, which may have been given the real function."""
    written, unit = written_as(call.node.callee), call.unit
    root, dot, _ = written.partition(".")
    if not written or call.earlier is not None:
        return ()
    member = (MEMBER + call.name,) if dot and "." in call.name else ()
    if _is_local(root, call.scope):
        return member if written == call.name else ()
    if root not in unit.definitions:
        return (GLOBAL + call.name,)
    definition = unit.definitions[root][-1]
    if not isinstance(definition, tuple) or not (library := unit.site(*definition).resolution.external):
        return ()
    opening = host.index.project.source(unit.path).text(definition[0].start, definition[0].end)
    is_required = any(f"{word}(" in opening for word in unit.idioms.words("requires"))
    return (*member, (REQUIRED if is_required else IMPORTED) + external(unit, library).name)


def _is_local(name: str, scope: Scope) -> bool:
    return scope.parent is not None and (name in scope.vars or _is_local(name, scope.parent))


def is_global(value: Value, unit: Unit) -> bool:
    """Whether a value is one of the language's own senders, such as `fetch`."""
    return isinstance(value, Opaque) and value.origin == "" and _sends(value, unit)


def _sends(value: Opaque, unit: Unit) -> bool:
    return value.call is None and not unit.idioms.kinds(value.name).isdisjoint(("network", "spawn"))


def is_made_up(host: Host, values: list[Value], unit: Unit, depth: int = 0) -> bool:
    """Whether what a stub gives or does is all the test's invention, with nothing of the product or a real sender."""
    return depth < 6 and all(_is_made_up(host, value, unit, depth + 1) for value in flatten(values))


def _is_made_up(host: Host, value: Value, unit: Unit, depth: int) -> bool:
    if value.symbol is not None or has(value.tags, "reply", "run", "direct", "result", "entry", "outcome"):
        return False
    if isinstance(value, Closure):
        return _only_makes_up(host, value, depth)
    if isinstance(value, Opaque):
        is_known = value.origin in ("", "library") and not value.name.startswith("?") and not _sends(value, unit)
        given = [each for link in value.call.chain() for each in link.values] if value.call else []
        return is_known and is_made_up(host, given, unit, depth)
    return not isinstance(value, Mod | ClassValue) and not (isinstance(value, Obj) and value.cls is not None)


def _only_makes_up(host: Host, function: Closure, depth: int) -> bool:
    """A variable around the function that is still empty may be filled before the stub is called."""
    scope, unit = host.scope_in(function), function.scope.unit
    nodes = list(f.walk(function.node))
    own = {name.id for node in nodes if isinstance(node, f.Param) for name in names_in(node.target)}
    for node in nodes:
        written = written_as(node.callee if isinstance(node, f.Call) else node)
        if isinstance(node, f.Import):
            return False
        if not isinstance(node, f.Name | f.Call) or not written or written.partition(".")[0] in own:
            continue
        value = host.peek(node.callee if isinstance(node, f.Call) else node, scope)
        if _is_empty(value) or not is_made_up(host, [value], unit, depth):
            return False
        if isinstance(node, f.Call) and isinstance(value, Opaque) and _may_fetch(value, unit):
            return False
    return True


def _is_empty(value: Value) -> bool:
    if isinstance(value, Seq):
        return not value.items
    return not value.store.vars if isinstance(value, Obj) else isinstance(value, Lit) and not value.value


def _may_fetch(callee: Opaque, unit: Unit) -> bool:
    """Whether a library's function may get its result from elsewhere, as a class that holds a result does not."""
    kinds = unit.idioms.kinds(callee.name)
    is_class = callee.name.rpartition(".")[2][:1].isupper()
    return "import" in kinds or (callee.origin == "library" and "pure" not in kinds and not is_class)
