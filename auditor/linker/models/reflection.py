"""Calls that pass a value on, compare two, or look one up by its name."""

from __future__ import annotations

from auditor.languages.base import ROOT
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import deep_tags, join, options, tagged
from auditor.linker.interp.texts import text, texts
from auditor.linker.interp.values import ClassValue, Closure, Cond, Invocation, Lit, Obj, Opaque, Seq, Value
from auditor.linker.models import programs
from auditor.model import facts as f
from auditor.model.symbols import ACTED


def same(host: Host, call: Invocation) -> Value | None:
    operands = call.operands
    return tagged(operands[0], call.tags - deep_tags(operands[:1])) if operands else None


def unwrap(host: Host, call: Invocation) -> Value | None:
    if not call.operands:
        return None
    if call.earlier is not None and call.earlier.latest("drafts-program") and not _unwraps_look_up(call, call.earlier):
        programs.notice_start(host, call)  # A command that is unwrapped runs.
    host.guard(call.operands[0], call.at)
    return call.operands[0]


def _unwraps_look_up(call: Invocation, earlier: Invocation) -> bool:
    written = call.node.callee
    return "looks-up-program" in earlier.kinds and isinstance(written, f.Attr) and written.target is earlier.node


def fallback(host: Host, call: Invocation) -> Value | None:
    owner = call.receiver
    if owner is None:
        return None
    functions = [arg for arg in call.args if isinstance(arg, Closure) and arg.symbol is None and not host.quiet]
    others = [host.enter(function, None, call, owner.tags) for function in functions]
    return join([owner, *(others or call.args[:1])])


def computes(host: Host, call: Invocation) -> Value | None:
    function = call.arg(0)
    if not isinstance(function, Closure) or function.symbol or call.unit.is_product or host.quiet:
        return None
    return host.enter(function, [], call)


def partial(host: Host, call: Invocation) -> Value | None:
    function = call.arg(0)
    if not isinstance(function, Closure | Opaque):
        return None
    bound = tagged(function, call.tags).twin()
    if isinstance(bound, Closure):
        bound.given = (*bound.given, *call.args[1:])
    return bound


def _compared(operator: str, call: Invocation) -> Value | None:
    return Cond(operator, call.args[:2]) if len(call.args) > 1 else None


def matches_error(host: Host, call: Invocation) -> Value | None:
    return _compared("raised", call)


def equals(host: Host, call: Invocation) -> Value | None:
    return _compared("==", call)


def difference(host: Host, call: Invocation) -> Value | None:
    return _compared("!=", call)


def own_frame(host: Host, call: Invocation) -> Value | None:
    depth = call.arg(0)
    if not isinstance(depth, Lit) or depth.value != 0:
        return None
    return Seq([Opaque(), Lit(f"{ROOT}/{call.unit.path}"), Opaque(), Opaque()])


def class_of(host: Host, call: Invocation) -> Value | None:
    return call.args[0].cls if len(call.args) == 1 and isinstance(call.args[0], Obj) else None


def manufactured(host: Host, call: Invocation) -> Value | None:
    model = host.model_of(call.receiver) if isinstance(call.receiver, ClassValue) else None
    if model is None:
        return None
    made = host.use(tagged(host.instance(model), ACTED), call)
    return Seq([made], exact=False) if "gives-list" in call.kinds else made


def get_member(host: Host, call: Invocation) -> Value | None:
    if len(call.args) < 2 or any(text(option) is None for option in options(call.args[1])):
        return None
    written = call.node.args[:2][-1]
    pairs = [(owner, key) for owner in options(call.args[0]) for key in host.keys_for(owner, call.args[1])]
    return host.use(join([host.read(owner, text(key) or "", written, call.scope) for owner, key in pairs]), call)


def has_member(host: Host, call: Invocation) -> Value | None:
    if (name := text(call.arg(1))) is not None:
        host.touch(call.args[0], name, call.node, call.unit)
    return None


def get_fixture(host: Host, call: Invocation) -> Value | None:
    supplied = [host.supplied(name) for name in texts(call.args[0])] if call.args else []
    found = [value for value in supplied if value is not None]
    return host.use(join(found), call) if found else None


def environment(host: Host, call: Invocation) -> Value | None:
    name = text(call.arg(0))
    if name is None:
        return None
    value = join([Opaque(f"<environment>.{name}", call.tags), *call.args[1:2]])
    return host.use(tagged(value, host.boundaries.via_tags(name)), call)
