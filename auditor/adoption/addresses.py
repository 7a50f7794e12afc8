"""Telling the product's own address from that of a mail catcher or a stub, among the names that tests send to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from posixpath import basename
from typing import NamedTuple

from auditor.adoption import knowledge
from auditor.adoption.graph import Graph, head_of
from auditor.adoption.proposal import ProposedEntry, Way
from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.nodes import is_dotted, names_in, spelling
from auditor.model.symbols import OWN
from auditor.model.timeline import Dialled, Entered, Hop, Requested, outward
from auditor.project.naming import words_of

_ADDRESS = re.compile(rf"(?:([a-z]+)://(?:[^/@]*@)?)?([\w.{HOLE}-]*|\[::1\])(?::([\d{HOLE}]+))?(?:/.*)?")
_OWN_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
_VALUES = ("variable", "constant", "unshown")
_END_OF_PATH = re.compile(r"(?<!/)/[A-Za-z][\w-]{2,}(?=(?:\?.*)?$)")


class _Address(NamedTuple):
    host: str
    port: str

    @property
    def is_foreign(self) -> bool:
        """Whether it lies outside the tests' own network, or is that of a service which stands beside the product."""
        is_remote = "." in self.host and self.host not in _OWN_HOSTS
        return is_remote or knowledge.suggests("foreign", f"{self.host} {self.port}")


class _Shared(NamedTuple):
    """A name that gets its value outside a function. A setting comes from the product or the environment."""

    name: str
    addresses: list[_Address]
    is_setting: bool


def _addresses(texts: Iterable[str]) -> list[_Address]:
    matches = filter(None, map(_ADDRESS.fullmatch, texts))
    return [_Address(*match.groups("")[1:]) for match in matches if match[1] or match[3]]


def nearest(entries: list[ProposedEntry], test: LinkedTest) -> ProposedEntry | None:
    """The entry of the package around a test, else the only one."""
    central = [entry for entry in entries if not entry.optional] or entries
    around = [entry for entry in entries if entry.folder and test.at.path.startswith(entry.folder + "/")]
    alike = [entry for entry in central if entry.language == test.language]
    return next((found[0] for found in (around, alike, central) if len(found) == 1), None)


class Finder:
    def __init__(self, entries: list[ProposedEntry], graph: Graph) -> None:
        self._entries = entries
        self._graph = graph
        names = " ".join(name for entry in entries for name in (entry.name, entry.folder, *entry.commands))
        self._own_words = words_of(names).union(*map(knowledge.words, ("location", "own", "filler")))
        self._foreign = knowledge.words("foreign") - words_of(names)
        self._shared = cache(self._shared_names)

    def in_test(self, test: LinkedTest) -> Iterator[Way]:
        steps = (step for step in test.timeline.steps if step.phase == "body")
        hops = {hop for step in steps for hop in outward(step.chain)}
        starters, servers = self._starters(test), [entry for entry in self._entries if entry.type == "http"]
        params = (param for hop in hops if hop.parent is None for param in hop.function.params)
        asked = {name.id for param in params for name in names_in(param.target)}
        named = [(entry, hook.function.name.id) for hook, entry in starters.items() if hook.function.name]
        fixtures = [Way(entry.name, name, "a fixture that starts it") for entry, name in named if name in asked]
        if fixtures and test.passage.way_out is not None and not test.passage.bypassing_calls:
            yield from fixtures
        elif entry := next(iter(starters.values()), None) or nearest(servers, test):
            for sent in test.timeline.did(Requested):
                if sent.over_network and not sent.given >= OWN:
                    yield from (Way(entry.name, name, role) for name, role in self._senders(test, sent, list(starters)))

    def _starters(self, test: LinkedTest) -> dict[Hop, ProposedEntry]:
        """The hooks and fixtures that start an entrypoint. Any hook may call a library, so it must also listen."""
        by_name, found = {entry.name: entry for entry in self._entries}, {}
        for step in test.timeline.prepared(Entered):
            if step.chain and step.phase == "set-up" and (entry := by_name.get(step.tag.name)):
                hook = list(outward(step.chain))[-1]
                calls = (node for node in f.walk(hook.function, step.chain.function) if isinstance(node, f.Call))
                listens = any(knowledge.suggests("listen", spelling(call.callee)) for call in calls)
                if listens or entry.type != "library":
                    found[hook] = entry
        return dict(sorted(found.items(), key=lambda item: item[1].type != "http"))

    def _senders(self, test: LinkedTest, sent: Requested, starters: list[Hop]) -> list[tuple[str, str]]:
        """The address, client or helper that a request is sent with, if something shows that it is the product's."""
        hops = list(outward(sent.chain))
        dial = next(
            (step for step in test.timeline.did(Dialled) if (step.at, step.chain) == (sent.at, sent.chain)), None
        )
        goal = _addresses([*sent.urls, *(dial.texts + dial.base_texts if dial else ())])
        if not hops or any(each.is_foreign for each in goal) or self._foreign & words_of(basename(hops[0].path)):
            return []
        hooks = "".join(self._graph.text(hook.path, hook.function) for hook in starters)
        is_proven = self._asks_for_a_route(sent) or any(each.port.isdigit() and each.port in hooks for each in goal)
        kept = self._kept_by(starters)
        roles = {}
        shared = (each for hop in hops for each in self._shared(hop.path, hop.function, hop.parent is None))
        for name, addresses, is_setting in shared:
            if goal and dial and name == dial.client and not _addresses(dial.texts):
                roles[name] = "a client with its address"
            elif name in kept or (knowledge.suggests("location", name) and (goal or addresses or is_setting)):
                roles[name] = "its address"
        if not roles and is_proven and goal and dial:
            # A helper that is told where to send can send anywhere.
            fixed = (hop for hop, passed in zip(hops, dial.passed, strict=False) if not _addresses(passed))
            helpers = [hop.label for hop in fixed if hop.label.isidentifier() and not test.extent.holds(hop.extent)]
            return [(label, "a helper with its address") for label in helpers[:1]]
        return [(name, role) for name, role in roles.items() if is_proven or kept == {name} or self._sounds_own(name)]

    def _sounds_own(self, name: str) -> bool:
        return all(word in self._own_words or word[-1].isdigit() for word in words_of(name))

    def _kept_by(self, starters: list[Hop]) -> set[str]:
        """The shared variables in which the hooks that start the product keep an address."""
        writes = (node for hook in starters for node in f.walk(hook.function) if isinstance(node, f.Assign))
        shared = (write for write in writes if write.value and (not write.declares or isinstance(write.target, f.Attr)))
        words = {spelling(write.target): " ".join(map(spelling, f.walk(write))) for write in shared}
        return {name for name, text in words.items() if knowledge.suggests("address", text)}

    def _asks_for_a_route(self, sent: Requested) -> bool:
        """Whether the product's code spells the end of the path that is asked for."""
        ends = filter(None, map(_END_OF_PATH.search, sent.urls))
        return any(any(self._graph.layout.product_files(holding=end[0] + quote)) for end in ends for quote in "\"'")

    def _shared_names(self, path: str, function: f.Function, is_test: bool) -> list[_Shared]:
        """The globals, group's variables, fields and fixtures that a function uses, but for those of other services."""
        nodes = list(f.walk(*function.body))
        own = [node.target for node in nodes if isinstance(node, f.Assign) and node.declares]
        own += [] if is_test else [param.target for param in function.params]
        local = {name.id for target in own for name in names_in(target)}
        dotted = [node for node in nodes if is_dotted(node) and head_of(node) not in local]
        owners = {node.target for node in dotted if isinstance(node, f.Attr)}
        called = {node.callee for node in nodes if isinstance(node, f.Call)}
        found = []
        for node, meaning in zip(dotted, self._graph.linker.product.meanings(path, dotted), strict=True):
            name, is_field, addresses = spelling(node), isinstance(node, f.Attr), _addresses(meaning.texts)
            is_variable = (is_field and name.isupper() and "_" in name) or meaning.library.startswith("<environment>")
            is_of_library = is_field and bool(meaning.library) and head_of(node) not in (function.receiver, "this")
            is_holder = node in owners and knowledge.suggests("location", name) and not addresses
            is_foreign = self._foreign & words_of(f"{self._graph.text(path, node)} {meaning.library}")
            picks_a_port = node in called and "port" in words_of(name) and (meaning.is_function or not is_field)
            if (is_variable or not is_of_library) and not (is_holder or is_foreign or picks_a_port):
                is_setting = is_variable or any(each.kind in _VALUES for each in meaning.symbols)
                found.append(_Shared(name, addresses, is_setting))
        return [each for each in found if not any(address.is_foreign for address in each.addresses)]
