"""Where tests start, if that is an application or a way to a handler. What they do makes nothing else public."""

from __future__ import annotations

import re
from collections import Counter
from posixpath import dirname

from auditor.adoption import applications, knowledge
from auditor.adoption.candidates import name_apart
from auditor.adoption.graph import Graph, spot_of
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.adoption.scopes import set_scope
from auditor.adoption.seen import Seen
from auditor.model.linked import LinkedFile, LinkedTest
from auditor.model.symbols import INERT, Symbol
from auditor.model.timeline import Called, Entered, Requested, Served
from auditor.project.naming import words_of

_DEPTH = 3
_CITED_NAME = re.compile(r"`?([A-Za-z][\w-]*)`?(?:[,;]|$)")


def note(seen: Seen, tests: list[LinkedTest], file: LinkedFile, graph: Graph, entries: list[ProposedEntry]) -> None:
    seen.used = {spot_of(each.symbol) for statement in file.imports for each in statement.brings if not each.is_inert}
    for test in tests:
        calls, sends = test.timeline.reached(Called), bool(test.timeline.did(Requested))
        seen.used.update(spot_of(call.symbol) for call in calls if not call.derived)
        seen.entered.update(test.passage.entries)
        seen.meant.update(entry.name for entry in entries if _means(test, entry, entries))
        cited = filter(None, (_CITED_NAME.match(claim.entry.text) for claim in test.claims if claim.entry))
        seen.cited.update((name[1], entry, test.id) for name in cited for entry in test.entrypoints)
        if not graph.linker.drives(test):
            # A method such as `inject` is only known by its name, so it takes a request too.
            served = (step for step in test.timeline.reached(Served) if sends or not step.by_method)
            seen.served.update(spot_of(each) for step in served for each in step.symbols if not _is_a_setting(each))
        if sends and not test.passage.entries:
            seen.built.update(spot_of(call.symbol) for call in calls if knowledge.is_factory(call.symbol.root))


def add_handlers(entries: list[ProposedEntry], graph: Graph, seen: Seen) -> bool:
    before = {entry: len(entry.starts) for entry in entries}
    used = sorted(spot for spot in seen.used if spot.name and spot.path in graph.product)
    for entry in entries:
        own = [spot for spot in used if graph.package_of(spot.path) == (entry.language, entry.folder)]
        if entry.type == "cli":
            _add_commands(entry, graph, own)
        elif entry.type != "library":
            _add_wrappers(entry, graph, own)
    for spot in sorted(seen.served, key=lambda spot: (not _is_start(spot), spot)):
        _add_application(entries, graph, spot, "tests hand it to a client")
    for spot in sorted(seen.built):
        if not _beside(entries, graph, spot):
            _add_application(entries, graph, spot, "tests build it and then send requests")
    grown = [entry for entry in entries if len(entry.starts) != before.get(entry)]
    for entry in grown:
        set_scope(entry, graph)
    return bool(grown)


def _add_commands(entry: ProposedEntry, graph: Graph, used: list[Spot]) -> None:
    """The command line that the handler hands over to. Its subcommands, and what it runs or serves, lie behind it."""
    latest, passed = set(entry.starts), set(entry.starts)
    for _ in range(_DEPTH):
        leading = [spot for spot in latest if not spot.name or not applications.defines_command(graph, spot)]
        near = {spot for spot in graph.reach(leading, 1) - passed if spot.path in graph.product}
        commands = {spot for spot in near if applications.defines_command(graph, spot)}
        files = {spot.path for spot in passed}
        latest = {spot for spot in near if _is_root_command(entry, spot, commands, files)}
        latest = {spot for spot in latest if not applications.is_maker(graph, spot) and graph.has_code(spot)}
        passed |= latest
        for spot in sorted(latest & {*used, *(each for each in commands if Spot(each.path) not in entry.starts)}):
            entry.add_handler(spot, "the command line that the handler hands over to")


def _is_root_command(entry: ProposedEntry, spot: Spot, commands: set[Spot], files: set[str]) -> bool:
    """In the `files` that lead to it, or in a folder of commands, `run` is as likely the work of one subcommand."""
    own = knowledge.words("command-line").union(*map(words_of, entry.commands))
    core = _core_of(spot)
    is_start = bool(core) and core <= own | knowledge.words("start")
    if spot in commands:
        return len(commands) == 1 or is_start
    has_own_file = spot.path not in files and words_of(knowledge.stem(spot.path)) <= own
    return is_start and (has_own_file or not core.isdisjoint(("main", "cli")))


def _add_wrappers(entry: ProposedEntry, graph: Graph, used: list[Spot]) -> None:
    """What builds the application and is named like a start. A route mentions its application too."""
    known = {spot for spot in entry.starts if spot.name}
    for spot in used:
        is_near = not entry.optional or spot.path.startswith(dirname(entry.starts[0].path))
        if spot in entry.starts or not is_near or applications.is_a_part(spot) or _does_the_work(spot):
            continue
        is_start = _is_start(spot) and not applications.defines_command(graph, spot)
        if is_start and not known.isdisjoint(graph.reach([spot], _DEPTH - 1)):
            entry.add_handler(spot, "it leads to the handler")


def _add_application(entries: list[ProposedEntry], graph: Graph, spot: Spot, evidence: str) -> None:
    """One route, router or middleware that a test serves by itself goes round the application, which is a bypass."""
    beside = _beside(entries, graph, spot)
    if spot.path not in graph.product or applications.is_a_part(spot) or any(spot in e.starts for e in beside):
        return
    # Beside a known application, a router in a folder such as `admin` is one of its parts.
    homes = {dirname(start.path) for entry in beside if entry.builders for start in entry.starts}
    is_central = not homes or dirname(spot.path) in homes or knowledge.is_central(dirname(spot.path))
    is_whole = _is_start(spot) and not _does_the_work(spot) and (is_central or knowledge.is_factory(spot.name))
    if not is_whole and (knowledge.suggests("work", str(spot)) or any(entry.makers for entry in beside)):
        served = (graph.reach(entry.makers - entry.builders, 1) for entry in beside if not entry.builders)
        if not any(spot in each for each in served):
            return
    if not beside:
        language, folder = graph.package_of(spot.path)
        beside = [ProposedEntry("api", "http", language, folder, f"`{spot}` is an application", "requests to it")]
        entries += beside
    beside[0].add_handler(spot, evidence)
    name_apart(entries)


def _does_the_work(spot: Spot) -> bool:
    return knowledge.suggests("work", dirname(spot.path))


def _beside(entries: list[ProposedEntry], graph: Graph, spot: Spot) -> list[ProposedEntry]:
    """The applications of the same package, those of the same folder first."""
    home = graph.project.code.get(spot.path), graph.product.get(spot.path)
    alike = [entry for entry in entries if entry.type == "http" and (entry.language, entry.folder) == home]
    near = [
        entry
        for entry in alike
        if any(dirname(each.path) == dirname(spot.path) for each in (*entry.starts, *entry.makers))
    ]
    return near or [entry for entry in alike if not entry.optional]


def _is_a_setting(symbol: Symbol) -> bool:
    """Some clients take an address in place of an application."""
    is_kept_setting = symbol.kind == "variable" and knowledge.suggests("state", symbol.path)
    return symbol.kind in INERT or is_kept_setting or knowledge.suggests("address", symbol.name)


def _is_start(spot: Spot) -> bool:
    core = _core_of(spot) - {"test"}
    return bool(core) and core <= knowledge.words("start") | knowledge.words("served")


def _core_of(spot: Spot) -> frozenset[str]:
    """The telling words of a name. For `New` or a default export, those of its file."""
    core = words_of(spot.name) - knowledge.words("filler")
    return core or words_of(knowledge.stem(spot.path))


def _means(test: LinkedTest, entry: ProposedEntry, entries: list[ProposedEntry]) -> bool:
    """Whether a test goes through this entry in particular.

    A framework's client counts for every application, and an example re-exports or delegates to the product. To call
    the function that starts a server asks nothing of that server.
    """
    step = test.passage.entries.get(entry.name)
    sends = any(sent.methods or sent.over_network for sent in test.timeline.reached(Requested))
    if step is None or (entry.type == "http" and not sends):
        return False
    is_near = test.at.path.startswith(entry.folder + "/")
    if entry.type == "library":
        return is_near or not entry.folder
    if isinstance(step, Entered) and (symbol := step.tag.symbol):
        return any(dirname(spot.path) == dirname(symbol.path) for spot in entry.starts)
    return is_near or bool(entry.via or entry.commands) or sum(other.type == entry.type for other in entries) == 1


def take_cited_names(entries: list[ProposedEntry], _: Graph, seen: Seen) -> bool:
    """Where contracts already have a name for an entrypoint, it must go by that one."""
    names = {name for name, _, _ in seen.cited}
    unclaimed = {entry.name: entry for entry in entries if entry.name not in names}
    names -= {name for entry in entries for name in (entry.name, *entry.via, *(spot.name for spot in entry.starts))}
    before = len(unclaimed)
    for (name, entered), _count in Counter(each[:2] for each in sorted(seen.cited)).most_common():
        if name in names and (entry := unclaimed.pop(entered, None)):
            entry.name, entry.evidence = name, f"{entry.evidence}; contracts call it `{name}`"
            names.remove(name)
    return len(unclaimed) < before
