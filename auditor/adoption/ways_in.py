"""Where tests start, if that is an application or a way to a handler. What they do makes nothing else public."""

from __future__ import annotations

import re
from collections import Counter
from posixpath import basename, dirname

from auditor.adoption import applications, knowledge
from auditor.adoption.candidates import name_apart
from auditor.adoption.graph import Graph, spot_of
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.adoption.scopes import set_scope
from auditor.adoption.seen import Seen
from auditor.model.linked import LinkedTest
from auditor.model.symbols import INERT, Symbol
from auditor.model.timeline import Called, Entered, Requested, Served
from auditor.project.naming import words_of

_DEPTH = 3
_CITED_NAME = re.compile(r"`?([A-Za-z][\w-]*)`?(?:[,;]|$)")


def add_handlers(entries: list[ProposedEntry], graph: Graph, seen: Seen) -> bool:
    before = {entry: len(entry.starts) for entry in entries}
    outside = [test for test in seen.tests if not seen.linker.drives(test)]
    called = {spot_of(call.symbol) for test in seen.tests for call in test.timeline.reached(Called) if not call.derived}
    used = sorted(spot for spot in called | _handed_on(seen) if spot.name and spot.path in graph.product)
    for entry in entries:
        own = [spot for spot in used if graph.package_of(spot.path) == (entry.language, entry.folder)]
        if entry.type == "cli":
            _add_commands(entry, graph, own)
        elif entry.type != "library":
            _add_wrappers(entry, graph, own)
    served = Counter(spot for test in outside for spot in _served_by(test) if spot.path in graph.product)
    for spot in sorted(served, key=lambda spot: (-served[spot], spot)):
        _add_application(entries, graph, spot, "tests hand it to a client")
    senders = (test for test in outside if test.timeline.did(Requested) and not test.passage.entries)
    for spot in sorted({spot_of(call.symbol) for test in senders for call in test.timeline.reached(Called)}):
        if spot.path in graph.product and knowledge.is_factory(spot.name) and not _beside(entries, graph, spot):
            _add_application(entries, graph, spot, "tests build it and then send requests")
    grown = [entry for entry in entries if len(entry.starts) != before.get(entry)]
    for entry in grown:
        set_scope(entry, graph)
    return bool(grown)


def _handed_on(seen: Seen) -> set[Spot]:
    """What test code imports to pass to a runner or a client, and so may never call itself."""
    found: set[Spot] = set()
    index = seen.linker.index
    for path in {path for test in seen.tests for path in test.timeline.functions.values()}:
        for site in index.unit(path).all_sites():
            route = index.route(site)
            if site.binding and len(route) == len(site.binding.steps) > 0 and route[-1].module.files:
                symbol = seen.linker.product.member(route[-1].module.files[0], site.binding.steps[-1].id)
                found.update([spot_of(symbol)] if symbol and symbol.kind not in INERT else [])
    return found


def _add_commands(entry: ProposedEntry, graph: Graph, used: list[Spot]) -> None:
    """The command line that the handler hands over to. Its subcommands, and what it runs or serves, lie behind it."""
    latest, passed = set(entry.starts), set(entry.starts)
    for _ in range(_DEPTH if set(used) - passed else 0):
        leading = [spot for spot in latest if not spot.name or not applications.defines_command(graph, spot)]
        near = {spot for spot in graph.reach(leading, 1) - passed if spot.path in graph.product}
        commands = {spot for spot in near if applications.defines_command(graph, spot)}
        files = {spot.path for spot in passed}
        latest = {spot for spot in near if _is_root_command(entry, spot, commands, files)}
        latest = {spot for spot in latest if not applications.is_maker(graph, spot)}
        passed |= latest
        for spot in sorted(latest.intersection(used)):
            entry.add_handler(spot, "the command line that the handler hands over to")


def _is_root_command(entry: ProposedEntry, spot: Spot, commands: set[Spot], files: set[str]) -> bool:
    """In the `files` that lead to it, or in a folder of commands, `run` is as likely the work of one subcommand."""
    own = knowledge.words("command-line").union(*map(words_of, entry.commands))
    core = _core_of(spot)
    is_start = bool(core) and core <= own | knowledge.words("start")
    if spot in commands:
        return len(commands) == 1 or is_start
    has_own_file = spot.path not in files and words_of(basename(spot.path).partition(".")[0]) <= own
    return is_start and (has_own_file or not core.isdisjoint(("main", "cli")))


def _add_wrappers(entry: ProposedEntry, graph: Graph, used: list[Spot]) -> None:
    """What builds the application and is named like a start. A route mentions its application too."""
    known = {spot for spot in entry.starts if spot.name}
    for spot in used:
        is_near = not entry.optional or spot.path.startswith(dirname(entry.starts[0].path))
        if spot in entry.starts or not is_near or not _is_start(spot) or applications.is_a_part(spot):
            continue
        if not known.isdisjoint(graph.reach([spot], _DEPTH - 1)):
            entry.add_handler(spot, "it leads to the handler")


def _add_application(entries: list[ProposedEntry], graph: Graph, spot: Spot, evidence: str) -> None:
    """One route, router or middleware that a test serves by itself goes round the application, which is a bypass."""
    beside = _beside(entries, graph, spot)
    if applications.is_a_part(spot) or any(spot in entry.starts for entry in beside):
        return
    is_whole = _is_start(spot) and not knowledge.suggests("work", dirname(spot.path))
    if not is_whole and (knowledge.suggests("work", str(spot)) or any(entry.makers for entry in beside)):
        served = (graph.reach(entry.makers - entry.builders, 1) for entry in beside if not entry.builders)
        if not any(spot in each for each in served):
            return
    if not beside:
        language, folder = graph.package_of(spot.path)
        beside = [ProposedEntry("api", "http", language, folder, f"`{spot}` is an application", "requests to it", [])]
        entries += beside
    beside[0].add_handler(spot, evidence)
    name_apart(entries)


def _beside(entries: list[ProposedEntry], graph: Graph, spot: Spot) -> list[ProposedEntry]:
    """The applications of the same package, those of the same folder first."""
    home = graph.package_of(spot.path)
    alike = [entry for entry in entries if entry.type == "http" and (entry.language, entry.folder) == home]
    near = [
        entry
        for entry in alike
        if any(dirname(each.path) == dirname(spot.path) for each in (*entry.starts, *entry.makers))
    ]
    return near or [entry for entry in alike if not entry.optional]


def _served_by(test: LinkedTest) -> set[Spot]:
    """A method such as `inject` is only known by its name, so it takes a request too."""
    sends = bool(test.timeline.did(Requested))
    served = (step for step in test.timeline.reached(Served) if sends or not step.by_method)
    return {spot_of(symbol) for step in served for symbol in step.symbols if not _is_a_setting(symbol)}


def _is_a_setting(symbol: Symbol) -> bool:
    """Some clients take an address in place of an application."""
    is_kept_setting = symbol.kind == "variable" and knowledge.suggests("state", symbol.path)
    return symbol.kind in INERT or is_kept_setting or knowledge.suggests("address", symbol.name)


def may_be_a_start(target: str) -> bool:
    """Whether a `path:symbol` is named like something that builds or starts an application."""
    return words_of(target.rpartition(":")[2]) - knowledge.words("filler") <= _starting_words()


def _starting_words() -> frozenset[str]:
    return knowledge.words("start") | knowledge.words("served")


def _is_start(spot: Spot) -> bool:
    core = _core_of(spot)
    return bool(core) and core <= _starting_words()


def _core_of(spot: Spot) -> frozenset[str]:
    """The telling words of a name. For `New` or a default export, those of its file."""
    core = words_of(spot.name) - knowledge.words("filler")
    return core or words_of(basename(spot.path).partition(".")[0])


def is_used(entry: ProposedEntry, entries: list[ProposedEntry], seen: Seen) -> bool:
    """Whether a test goes through this entry in particular.

    A framework's client counts for every application, and an example re-exports or delegates to the product.
    """
    is_alone = sum(other.type == entry.type for other in entries) == 1
    for test in (test for test in seen.tests if entry.name in test.passage.entries):
        step, is_near = test.passage.entries[entry.name], test.at.path.startswith(entry.folder + "/")
        symbol = step.tag.symbol if isinstance(step, Entered) else None
        if entry.type == "library":
            is_particular = is_near or not entry.folder
        elif symbol is not None:
            is_particular = any(dirname(spot.path) == dirname(symbol.path) for spot in entry.starts)
        else:
            is_particular = is_near or is_alone or bool(entry.via or entry.commands)
        if is_particular:
            return True
    return False


def take_cited_names(entries: list[ProposedEntry], seen: Seen) -> None:
    """Where contracts already have a name for an entrypoint, it must go by that one."""
    entered: dict[str, Counter[str]] = {}
    for test in seen.judged:
        for claim in test.claims:
            if claim.entry and (cited := _CITED_NAME.match(claim.entry.text)):
                entered.setdefault(cited[1], Counter()).update(test.entrypoints)
    unclaimed = {entry.name: entry for entry in entries if entry.name not in entered}
    taken = {name for entry in entries for name in (entry.name, *entry.via, *(spot.name for spot in entry.starts))}
    for name, counts in sorted(entered.items()):
        likeliest = next((each for each, _ in counts.most_common() if each in unclaimed), None)
        if likeliest and name not in taken:
            entry = unclaimed.pop(likeliest)
            entry.name, entry.evidence = name, f"{entry.evidence}; contracts call it `{name}`"
