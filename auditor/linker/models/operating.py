"""Calls that may put a server, a command or a worker to work, though they are no known request or program."""

from __future__ import annotations

import re

from auditor.languages.base import HOLE, ROOT
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import options, with_contents
from auditor.linker.interp.texts import constant_texts, text
from auditor.linker.interp.values import Closure, Invocation, Opaque, Value
from auditor.linker.models import assertions
from auditor.model.nodes import spelling
from auditor.model.symbols import NO_TAGS, Tag, Tags, has, without
from auditor.model.timeline import Counts, Operated
from auditor.project.idioms import last_name

_LOCAL_ADDRESS = re.compile(rf"(?:https?|wss?)://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|{HOLE})")
_ANSWERS_REQUESTS = ("http", "websocket")
_MAY_BE_CLIENT = frozenset({"request", "request-verb", "default-get"})
_NO_WORK = assertions.KINDS | {
    "pure", "plain-method", "prepares", "mapping", "container", "client", "takes-application", "serves-owner",
    "wraps-application", "takes-handler", "serves-on", "connects", "patch", "spy", "replace", "stub", "double", "spawn",
    "spawn-argument", "run-module", "run-scripts", "script-commands", "read", "subtest",
}  # fmt: skip


def notice(host: Host, call: Invocation, result: Opaque) -> None:
    """Record a call that has an entrypoint in hand, and mark its outcome."""
    types = host.boundaries.types
    entries = frozenset([tag for tag in call.tags if tag.kind == "entry" and types[tag.name] != "library"])
    if not entries or has(result.tags, "reply"):
        return
    is_named = _is_named_way_in(host, call, entries)
    if _only_builds(call) if is_named else not _may_work(call, result):
        return
    if not is_named and all(types[tag.name] == "cli" for tag in entries) and _only_describes(call):
        return
    outcome = host.serial("outcome")
    counts: Counts = "always"
    if all(types[tag.name] in _ANSWERS_REQUESTS for tag in entries) and not _looks_at_page(call):
        if "detaches" in call.kinds:
            return  # It only leaves the server running.
        if is_named:
            counts = "always" if call.values else "if checked"
        else:
            counts = "never" if result.origin == "product" and not _may_handle(call, entries) else "if checked"
    elif not is_named and _is_only_lent(call, result):
        counts = "never"
    host.emit(Operated(call.at, host.when(), call.name, entries, outcome, counts))
    result.tags = without(result.tags, "outcome") | {outcome}


def _is_only_lent(call: Invocation, result: Opaque) -> bool:
    """Whether other product code is given the entrypoint, and its name does not say that it runs it."""
    return result.origin == "product" and not has(call.callee_tags, "entry") and not _handles(call)


def _looks_at_page(call: Invocation) -> bool:
    """A check that a framework's client makes itself, of what the product shows."""
    return "client" in call.kinds and "assert" in call.kinds


def helper_called(host: Host, name: str, helper: Closure, call: Invocation) -> None:
    """A helper that `via` names is known to reach the product."""
    if has(helper.tags, "entry") and name in host.boundaries.via_names and not _only_builds(call):
        entries = frozenset([tag for tag in helper.tags if tag.kind == "entry"])
        host.emit(Operated(call.at, host.when(), name, entries, host.serial("outcome"), "always"))


def _is_named_way_in(host: Host, call: Invocation, entries: Tags) -> bool:
    """Whether the callee is a handler itself, or is named in `via`."""
    symbol = call.symbol
    if symbol is not None and any(tag.symbol == symbol for tag in entries):
        is_method = symbol.kind == "function" and "prepares" not in call.kinds
        return is_method or symbol.name == symbol.root
    return spelling(call.node.callee) in host.boundaries.via_names and has(call.callee_tags, "entry")


def _only_builds(call: Invocation) -> bool:
    if call.symbol is not None and call.symbol.kind == "class":
        return True
    names = [spelling(call.node.callee), last_name(call.symbol.name) if call.symbol else ""]
    return any(
        "builds-entrypoint" in call.unit.idioms.kinds(f"<name>.{name.lower().replace('_', '')}") for name in names
    )


def _only_describes(call: Invocation) -> bool:
    """Whether a library's method reads or changes how a command line is declared, such as its flags."""
    is_products_own = call.symbol is not None and call.symbol.kind == "function"
    return not is_products_own and "describes-command" in call.unit.idioms.kinds(call.name)


def _handles(call: Invocation) -> bool:
    return "handles" in call.unit.idioms.kinds(f"<name>.{last_name(call.name).lower()}")


def _may_work(call: Invocation, result: Opaque) -> bool:
    if not call.kinds.isdisjoint(_NO_WORK):
        return _looks_at_page(call)
    if has(call.tags, "run"):
        return _handles(call)  # Otherwise it only looks at what a command gave.
    is_builtin = result.origin == "" and call.name[:1] != "?" and not has(call.callee_tags, "entry")
    return not is_builtin


def _may_handle(call: Invocation, served: Tags) -> bool:
    """Product code that is reached from an application is its inside, unless it takes requests or is a client."""
    is_application = call.receiver is None and has(call.callee_tags, "entry")
    is_client = "client" in call.name.lower() or any(tag.symbol is None for tag in served)
    return is_application or is_client or _handles(call)


def notice_unknown_client(host: Host, call: Invocation, result: Opaque) -> None:
    """Code of which nothing is known may be a way into the product."""
    if result.origin == "product" or not call.kinds.isdisjoint(("plain-method", "prepares")):
        return
    if call.name.endswith("!") and not call.kinds:
        host.give_up(call.at, f"the macro `{last_name(call.name)}` is not expanded", "entry")
    elif "finds-program" in call.kinds:
        host.give_up(call.at, f"`{call.name}` runs a program, which may be the product", "entry")
    elif plugins := sorted([tag.name for tag in call.callee_tags if tag.kind == "plugin"]):
        host.give_up(call.at, f"the fixture `{plugins[0]}` is unknown, and may be a client", "entry")
    elif outlets := sorted([tag.name for tag in call.callee_tags if tag.kind == "outlet"]):
        host.give_up(call.at, f"`{outlets[0]}` is unknown, and may have made a client", "entry")
    elif result.origin == "library" and not call.kinds and any(map(_is_address, with_contents(call.values))):
        may_lead_in(host, call, result, "a local address")
    elif result.origin == "library" and not call.kinds and _is_given_server(call):
        may_lead_in(host, call, result, "a server, or is linked to one")
    elif result.origin == "library" and call.kinds <= _MAY_BE_CLIENT and _asks_for_path(call):
        outcome = host.serial("outcome")
        host.emit(Operated(call.at, host.when(), call.name, NO_TAGS, outcome, "never"))
        result.tags |= {outcome}


def may_lead_in(host: Host, call: Invocation, result: Opaque, given: str) -> None:
    """An unknown call is `given` something by which it, or what it makes, may reach the product."""
    host.give_up(call.at, f"`{call.name}` is unknown, and is given {given}", "entry")
    result.tags |= {Tag("outlet", call.name)}


def _asks_for_path(call: Invocation) -> bool:
    """Whether an object that a library built, with nothing of the product or the test in it, is given a route."""
    path = text(call.arg(0)) or ""
    is_route = path.startswith("/") and not path.startswith(ROOT) and call.latest("new-application") is None
    return is_route and "()" in call.name and not has(call.callee_tags, "direct", "result", "own", "mock")


def _is_given_server(call: Invocation) -> bool:
    """Whether a client is made for a server that no entrypoint names, and that may yet be a way in."""
    kinds, given = call.unit.idioms.kinds, call.arg(0)
    if "links-in-memory" in kinds(f"<library>.{call.name.lower()}"):
        return True
    symbol = given.symbol if given else None
    if isinstance(given, Opaque) and given.call:
        symbol = symbol or given.call.symbol
    if symbol is None or "server-name" not in kinds(f"<name>.{symbol.name.lower()}"):
        return False
    return "client-name" in kinds(f"<library>.{last_name(call.name).lower()}")


def _is_address(value: Value) -> bool:
    return any(_LOCAL_ADDRESS.match(url) for url in constant_texts(value))


def is_tests_own(application: Value) -> bool:
    """Whether test code made the application, as a function of its own or from a framework."""
    for option in options(application):
        if isinstance(option, Closure) and option.symbol is None:
            continue
        call = option.call if isinstance(option, Opaque) and option.origin == "library" else None
        inner = call.given("takes-application.application") if call and "wraps-application" in call.kinds else None
        if not (is_tests_own(inner) if inner else call is not None and call.latest("new-application")):
            return False
    return True
