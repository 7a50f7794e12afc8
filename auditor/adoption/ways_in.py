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
from auditor.model import facts as f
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
        seen.meant.update(entry.name for entry in entries if _means(test, entry))
        cited = filter(None, (_CITED_NAME.match(claim.entry.text) for claim in test.claims if claim.entry))
        seen.cited.update((name[1], entry, test.id) for name in cited for entry in test.entrypoints)
        if not graph.linker.drives(test):
            # A method such as `inject` is only known by its name, so it takes a request too.
            served = (step for step in test.timeline.reached(Served) if sends or not step.by_method)
            seen.served.update(spot_of(each) for step in served for each in step.symbols if not _is_a_setting(each))
        if sends and not test.passage.entries:  # It may build an application, and serve it in a way that is not known.
            built = (spot_of(call.symbol) for call in calls if knowledge.is_factory(call.symbol.root))
            seen.served.update(spot for spot in built if not _beside(entries, graph, spot))


def add_handlers(entries: list[ProposedEntry], graph: Graph, seen: Seen) -> bool:
    before = {entry: len(entry.starts) for entry in entries}
    for spot in sorted(seen.served, key=lambda spot: (not _is_start(spot), spot)):
        _add_application(entries, graph, spot)
    used = sorted(spot for spot in seen.used if spot.name and spot.path in graph.product)
    for entry in entries:
        taken = {spot for other in entries if (other.type == "cli") != (entry.type == "cli") for spot in other.starts}
        own = [spot for spot in used if graph.package_of(spot.path) == (entry.language, entry.folder)]
        if entry.type == "cli":
            _add_commands(entry, graph, [spot for spot in own if spot not in taken])
        elif entry.type != "library":
            _add_wrappers(entry, graph, [spot for spot in own if spot not in taken and spot not in entry.starts])
    grown = [entry for entry in entries if len(entry.starts) != before.get(entry)]
    for entry in grown:
        set_scope(entry, graph)
    return bool(grown)


def _add_commands(entry: ProposedEntry, graph: Graph, used: list[Spot]) -> None:
    """The command line that the handler hands over to. Its subcommands, and what it runs or serves, lie behind it."""
    own = knowledge.words("command-line").union(*map(words_of, entry.commands))
    latest, passed = set(entry.starts), set(entry.starts)
    for _ in range(_DEPTH):
        leading = [spot for spot in latest if not spot.name or not applications.uses_library(graph, spot, "commands")]
        near = {spot for spot in graph.reach(leading, 1) - passed if spot.path in graph.product}
        commands = {spot for spot in near if applications.uses_library(graph, spot, "commands")}
        named = {spot for spot in near if _core_of(spot) <= own | knowledge.words("start")}
        # In a file that leads here, or in a folder of commands, `run` is as likely the work of one subcommand.
        placed = {spot for spot in named if _words_of_file(spot) <= own and Spot(spot.path) not in entry.starts}
        apart = {spot for spot in placed if all(each.path != spot.path for each in passed)}
        roots = {spot for spot in named if spot in commands or spot in apart or _core_of(spot) & {"main", "cli"}}
        roots |= commands if len(commands) == 1 else set()
        latest = {spot for spot in roots if not applications.is_maker(graph, spot) and _can_run(graph, spot)}
        passed |= latest
        for spot in sorted(latest & {*used, *(commands & placed)}):
            entry.add_handler(spot, "the command line that the handler hands over to")


def _can_run(graph: Graph, spot: Spot) -> bool:
    """False for a type that only holds a program's options, and for a function that only builds their parser."""
    if applications.uses_library(graph, spot, "parsers"):
        return knowledge.suggests("runs", spot.name)
    parts = [part for name, part in graph.parts(spot.path) if name == spot.name]
    methods = (node.name.id for node in f.walk(*parts) if isinstance(node, f.Function) and node.name)
    return not any(isinstance(part, f.Class) for part in parts) or knowledge.suggests("runs", " ".join(methods))


def _add_wrappers(entry: ProposedEntry, graph: Graph, used: list[Spot]) -> None:
    """What builds or serves the application and is named like a start. A route mentions its application too."""
    known = {spot for spot in entry.starts if spot.name}
    for spot in used:
        is_near = not entry.optional or spot.path.startswith(dirname(entry.starts[0].path))
        is_start = is_near and (_is_start(spot) or spot in entry.makers) and not applications.is_a_part(spot)
        if not is_start or _does_the_work(spot) or applications.uses_library(graph, Spot(spot.path), "commands"):
            continue
        if not known.isdisjoint(graph.reach([spot], _DEPTH)):
            entry.add_handler(spot, "it leads to the handler")


def _add_application(entries: list[ProposedEntry], graph: Graph, spot: Spot) -> None:
    """One route, router or middleware that a test serves by itself goes round the application, which is a bypass."""
    beside = _beside(entries, graph, spot)
    is_new = spot.path in graph.product and not any(spot in entry.starts for entry in beside)
    if not is_new or spot.name.startswith("_") or applications.is_a_part(spot) or not _is_whole(graph, spot, beside):
        return
    if not beside:
        language, folder = graph.package_of(spot.path)
        beside = [ProposedEntry("api", "http", language, folder, f"`{spot}` is an application", "requests to it")]
        entries += beside
    beside[0].add_handler(spot, "tests send requests to it")
    name_apart(entries)


def _is_whole(graph: Graph, spot: Spot, beside: list[ProposedEntry]) -> bool:
    """Where the product builds an application, what else a test serves is a part, as is a router in `admin`."""
    is_named_so = _is_start(spot) and not _does_the_work(spot)
    if builders := {each for entry in beside for each in entry.builders}:
        homes = {dirname(start.path) for entry in beside for start in entry.starts}
        is_central = dirname(spot.path) in homes or knowledge.is_central(dirname(spot.path))
        builds = not builders.isdisjoint({spot, *graph.reach([spot], _DEPTH)})
        return is_named_so and (knowledge.is_factory(spot.name) or (is_central and builds))
    if servers := {each for entry in beside for each in entry.makers}:
        return is_named_so or spot in graph.reach(servers, 1)
    return is_named_so or not knowledge.suggests("work", str(spot))


def _does_the_work(spot: Spot) -> bool:
    return knowledge.suggests("work", dirname(spot.path))


def _beside(entries: list[ProposedEntry], graph: Graph, spot: Spot) -> list[ProposedEntry]:
    """The applications of the same package, those of the same folder first."""
    home = graph.project.code.get(spot.path), graph.product.get(spot.path)
    alike = [entry for entry in entries if entry.type == "http" and (entry.language, entry.folder) == home]
    folder = dirname(spot.path)
    near = [entry for entry in alike if any(dirname(each.path) == folder for each in (*entry.starts, *entry.makers))]
    central = (entry for entry in alike if not knowledge.is_aside(entry.starts[0].path, entry.folder))
    return near or [entry for entry in central if entry.builders or not entry.optional]


def _is_a_setting(symbol: Symbol) -> bool:
    """Some clients take an address in place of an application."""
    is_kept_setting = symbol.kind == "variable" and knowledge.suggests("state", symbol.path)
    return symbol.kind in INERT or is_kept_setting or knowledge.suggests("address", symbol.name)


def _is_start(spot: Spot) -> bool:
    core = _core_of(spot) - {"test"}
    return bool(core) and core <= knowledge.words("start") | knowledge.words("served")


def _core_of(spot: Spot) -> frozenset[str]:
    """The telling words of a name. For `New` or a default export, those of its file."""
    return words_of(spot.name) - knowledge.words("filler") or _words_of_file(spot)


def _words_of_file(spot: Spot) -> frozenset[str]:
    return words_of(knowledge.stem(spot.path))


def _means(test: LinkedTest, entry: ProposedEntry) -> bool:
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
    return is_near or entry.is_front_end or bool(entry.via or entry.commands)


def take_cited_names(entries: list[ProposedEntry], seen: Seen) -> bool:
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
