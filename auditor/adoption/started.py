"""Servers that a hook starts through an entrypoint, and the names by which tests then send to their address."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.adoption import knowledge
from auditor.adoption.addresses import is_local
from auditor.adoption.proposal import Entry
from auditor.index.names import Index
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.nodes import names_in, spelling
from auditor.model.timeline import Dialled, Entered, Hop, outward


def ways_to_it(index: Index, test: LinkedTest, entries: list[Entry]) -> Iterator[tuple[Entry, str, str]]:
    """The names that a `via` needs, each with its role. A port or an address carries no trace of what was started."""
    for entry in _started_for(test, entries) if test.passage.way_out is not None else ():
        if fixtures := sorted(_starters(test, entry) & _parameters(test)):
            yield from ((entry, name, "a fixture that starts it") for name in fixtures)
        else:
            yield from ((entry, name, f"{role}; a hook starts the server") for name, role in _senders(index, test))


def _starters(test: LinkedTest, entry: Entry) -> set[str]:
    chains = (step.chain for step in test.timeline.prepared(Entered) if step.tag.name == entry.name and step.chain)
    hooks = ([*outward(chain)][-1].function for chain in chains)
    return {hook.name.id for hook in hooks if hook.name}


def _functions(test: LinkedTest, phase: str) -> set[f.Function]:
    """The functions that do something in one phase of a test."""
    return {hop.function for step in test.timeline.steps if step.phase == phase for hop in outward(step.chain)}


def _parameters(test: LinkedTest) -> set[str]:
    params = (param for function in _functions(test, "body") for param in function.params)
    return {name.id for param in params for name in names_in(param.target)}


def _started_for(test: LinkedTest, entries: list[Entry]) -> list[Entry]:
    """What the test's hooks and fixtures start. Any hook may call a library, so there it must also listen."""
    names = {event.tag.name for event in test.timeline.prepared(Entered) if event.chain}
    started = [entry for entry in entries if entry.name in names]
    servers = [entry for entry in started if entry.type != "library"]
    if servers or not started:
        return servers
    functions = _functions(test, "set-up")
    calls = (node for node in f.walk(*functions) if isinstance(node, f.Call))
    return started if any(knowledge.suggests("listen", spelling(call.callee)) for call in calls) else []


def _senders(index: Index, test: LinkedTest) -> Iterator[tuple[str, str]]:
    """The client, address or helper that each request to a fixed local address is sent with, and which it is."""
    for step in test.timeline.did(Dialled):
        found = _sender(index, step, list(outward(step.chain)), test)
        yield from ((name, role) for name, role in found if not knowledge.suggests("foreign", name))


def _sender(index: Index, step: Dialled, hops: list[Hop], test: LinkedTest) -> list[tuple[str, str]]:
    if not hops or not any(map(is_local, (*step.texts, *step.base_texts))):
        return []
    if not any(map(is_local, step.texts)) and step.client in _shared_names(index, hops[0]):
        return [(step.client, "a client with a local address")]
    for hop in hops:
        if names := [name for name in _shared_names(index, hop) if knowledge.suggests("location", name)]:
            return [(name, "a local address") for name in sorted(names)]
    for hop, passed in zip(hops, step.passed, strict=True):
        # A helper that is told where to send can send anywhere.
        if not test.extent.holds(hop.extent) and hop.label.isidentifier() and not any(map(is_local, passed)):
            return [(hop.label, "a helper with a local address")]
    return []


def _shared_names(index: Index, hop: Hop) -> set[str]:
    """The names in a function to which test code gives a value outside it: globals, a group's, fields and fixtures."""
    nodes, unit = list(f.walk(*hop.function.body)), index.unit(hop.path)
    own = [node.target for node in nodes if isinstance(node, f.Assign) and node.declares]
    own += [param.target for param in hop.function.params] if hop.parent else []
    local = {name.id for target in own for name in names_in(target)}
    receivers = (hop.function.receiver, "this")
    fields = {node.name for node in nodes if isinstance(node, f.Attr) and spelling(node.target) in receivers}
    names = {node.id for node in nodes if isinstance(node, f.Name)} - local
    written = [node.target for node in f.walk(*unit.body) if isinstance(node, f.Assign | f.Param)]
    assigned = {name.id for target in written for name in names_in(target)}
    return fields | {name for name in names if _is_first_party(index, unit, name, name in assigned)}


def _is_first_party(index: Index, unit: Unit, name: str, is_assigned: bool) -> bool:
    home = index.home_of(unit, name)
    if home is None:
        return is_assigned
    imports = (written for written in home.definitions[name] if isinstance(written, tuple))
    return not any(home.site(*written).resolution.external for written in imports)
