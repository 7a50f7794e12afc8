"""Servers that a hook starts through an entrypoint, and the names by which tests then send to their address."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.adoption import knowledge
from auditor.adoption.addresses import is_local, texts_of
from auditor.adoption.proposal import Entry
from auditor.linker import modules
from auditor.linker.events import ClientCall, Entered, Frame
from auditor.linker.evidence import LinkedTest
from auditor.linker.machine import Machine
from auditor.linker.operations import flatten
from auditor.linker.sites import site_of
from auditor.linker.values import Invocation, Scope
from auditor.model import facts as f
from auditor.model.nodes import names_in, spelling


def ways_to_it(m: Machine, test: LinkedTest, entries: list[Entry]) -> Iterator[tuple[Entry, str, str]]:
    """The names that a `via` needs, each with its role. A port or an address carries no trace of what was started."""
    for entry in _started_for(test, entries) if test.way_out is not None else ():
        if fixtures := sorted(_starters(test, entry) & _parameters(test)):
            yield from ((entry, name, "a fixture that starts it") for name in fixtures)
        else:
            yield from ((entry, name, f"{role}; a hook starts the server") for name, role in _senders(m, test))


def _starters(test: LinkedTest, entry: Entry) -> set[str]:
    frames = (event.frame for event in test.prepared(Entered) if event.tag.name == entry.name and event.frame)
    hooks = ([*frame.outward()][-1].function for frame in frames)
    return {hook.name.id for hook in hooks if hook.name}


def _parameters(test: LinkedTest) -> set[str]:
    params = (param for function in test.run.functions for param in function.params)
    return {name.id for param in params for name in names_in(param.target)}


def _started_for(test: LinkedTest, entries: list[Entry]) -> list[Entry]:
    """What the test's hooks and fixtures start. Any hook may call a library, so there it must also listen."""
    names = {event.tag.name for event in test.prepared(Entered) if event.frame}
    started = [entry for entry in entries if entry.name in names]
    servers = [entry for entry in started if entry.type != "library"]
    if servers or not started:
        return servers
    functions = (node for each in test.run.reached() for node in each.functions)
    calls = (node for node in f.walk(*functions) if isinstance(node, f.Call))
    return started if any(knowledge.suggests("listen", spelling(call.callee)) for call in calls) else []


def _senders(m: Machine, test: LinkedTest) -> Iterator[tuple[str, str]]:
    """The client, address or helper that each request to a fixed local address is sent with, and which it is."""
    for event in test.did(ClientCall):
        if event.frame is not None and "network" in event.call.kinds:
            found = _sender(m, event.call, list(event.frame.outward()), test)
            yield from (each for each in found if not knowledge.suggests("foreign", each[0]))


def _sender(m: Machine, call: Invocation, frames: list[Frame], test: LinkedTest) -> list[tuple[str, str]]:
    local = [link for link in call.chain() if _has_local_address(link)]
    if not local:
        return []
    client = call.node.callee.target if isinstance(call.node.callee, f.Attr) else call.node.callee
    if call not in local and _is_shared(m, client, call.scope, frames[0]):
        return [(spelling(client), "a client with a local address")]
    scopes = [call.scope, *(frame.call.scope if frame.call else None for frame in frames)]
    for frame, scope in zip(frames, scopes, strict=False):
        named = (node for node in f.walk(*frame.function.body) if knowledge.suggests("location", spelling(node)))
        if names := {spelling(node) for node in named if scope and _is_shared(m, node, scope, frame)}:
            return [(name, "a local address") for name in sorted(names)]
    helpers = (frame for frame in frames if not test.extent.holds(frame.extent) and frame.label.isidentifier())
    # A helper that is told where to send can send anywhere.
    return [(each.label, "a helper with a local address") for each in helpers if not _has_local_address(each.call)][:1]


def _has_local_address(call: Invocation | None) -> bool:
    return call is not None and any(is_local(text) for value in flatten(call.values, 1) for text in texts_of(value))


def _is_shared(m: Machine, node: f.Node, scope: Scope, frame: Frame) -> bool:
    """Whether test code gives a name its value outside the function: a global, a group's, a field or a fixture."""
    if isinstance(node, f.Attr):
        return isinstance(node.target, f.Name) and node.target.id in (frame.function.receiver, "this")
    if not isinstance(node, f.Name):
        return False
    if any(name.id == node.id for param in frame.function.params for name in names_in(param.target)):
        return frame.parent is None
    around = scope
    while around.parent is not None:
        if node.id in around.vars:
            return around.owner is not scope.owner
        around = around.parent
    home = modules.home_of(m, scope.unit, node.id)
    imports = (each for each in home.definitions.get(node.id, ()) if isinstance(each, tuple)) if home else ()
    return home is not None and not any(site_of(home, *each).resolution.external for each in imports)
