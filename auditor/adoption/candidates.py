"""The entrypoints that the product publishes, read from its manifests and its code. No test is looked at."""

from __future__ import annotations

from collections import Counter
from posixpath import basename, dirname

from auditor.adoption import applications, knowledge, libraries
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.adoption.scopes import set_scope
from auditor.languages.adopting import Library, Program, offers

_SERVING_DEPTH = 4


def find(graph: Graph, untraced: list[str]) -> list[ProposedEntry]:
    """A program whose source cannot be found is named in `untraced`."""
    offered = {language: offers(language, graph.project.resolver(language)) for language in graph.project.languages}
    ways: list[ProposedEntry] = []
    for language, own in offered.items():
        programs = [offer for offer in own if isinstance(offer, Program)]
        untraced += [
            f"{offer.evidence}, but no build config or shebang leads to its source, so add its entrypoint by hand"
            for offer in programs
            if not offer.path and _is_central(graph, offer.folder + "/")
        ]
        served = applications.find(graph, language)
        ways += [*served, *_programs(graph, language, programs, served)]
    found = list(ways)
    for language, own in offered.items():
        found += libraries.entries(graph, language, [offer for offer in own if isinstance(offer, Library)], ways)
    has_product = any(entry.is_the_product and not entry.optional for entry in found)
    for entry in [entry for entry in found if has_product and _is_on_the_side(entry, found)]:
        entry.optional = True
        if entry.makers and not any(map(applications.is_named_to_serve, entry.starts)):
            found.remove(entry)
    for entry in found:
        set_scope(entry, graph)
    name_apart(found)
    return found


def _is_central(graph: Graph, folder: str) -> bool:
    return not (knowledge.is_aside(folder) or graph.layout.in_test_folder(folder) or graph.layout.is_sample(folder))


def _is_on_the_side(entry: ProposedEntry, entries: list[ProposedEntry]) -> bool:
    """A developer's tool, a product's pages, or a server that a library or a command starts for a moment."""
    if entry.is_the_product or entry.type == "cli" or entry.is_front_end:
        return not entry.is_the_product
    beside = (other for other in entries if (other.language, other.folder) == (entry.language, entry.folder))
    kinds = {other.type for other in beside if other.is_the_product and not other.makers}
    return bool(kinds) and not ("cli" in kinds and any(map(applications.is_the_server, entry.starts)))


def _programs(graph: Graph, language: str, declared: list[Program], served: list[ProposedEntry]) -> list[ProposedEntry]:
    entries: list[ProposedEntry] = []
    traced = [offer for offer in declared if offer.path in graph.product and "e2e" not in offer.path.split("/")]
    for offer in sorted(traced, key=lambda offer: (not offer.installed, offer.doubtful)):
        spot = Spot(offer.path, offer.symbol or "")
        is_aside = knowledge.is_aside(offer.folder + "/" if offer.installed else spot.path)
        commands = [entry for entry in served if entry.type == "cli" and offer.installed]
        same = _same_program(graph, offer, spot, [*commands, *entries])
        homes = [same] if same else [] if is_aside else _served_by(graph, offer, spot, served)
        if not homes:
            entry = ProposedEntry(
                offer.name, "cli", language, offer.folder, offer.evidence, f"the {offer.name} command"
            )
            is_tool = offer.doubtful or knowledge.is_aside(spot.path, offer.folder)
            is_tool |= len(declared) > 1 and knowledge.suggests("aside", offer.name)
            entry.is_the_product, entry.optional, homes = offer.installed or not is_tool, is_aside, [entry]
            entries.append(entry)
        for entry in homes:
            if spot.name or not any(start.path == spot.path for start in entry.starts):
                entry.add_handler(spot, offer.evidence)
            entry.commands.add(offer.name)
            entry.built_as.update(offer.built_as)
    return entries


def _same_program(graph: Graph, offer: Program, spot: Spot, entries: list[ProposedEntry]) -> ProposedEntry | None:
    started = set() if spot.name else graph.references(spot)
    for entry in entries:
        same_start = any(start.path == spot.path and spot.name in ("", start.name) for start in entry.starts)
        same_name = entry.folder == offer.folder and offer.name in entry.commands and not spot.name
        if same_start or same_name or not started.isdisjoint(entry.starts):
            return entry
    return None


def _served_by(graph: Graph, offer: Program, spot: Spot, served: list[ProposedEntry]) -> list[ProposedEntry]:
    """The applications that a program is only there to serve. A command with more to do is an entrypoint itself."""
    if not served or offer.installed:
        return []
    near = (each for each in (spot, *graph.reach([spot], 2)) if each.path in graph.product)
    if any(applications.uses_library(graph, each, kind) for each in near for kind in ("commands", "parsers")):
        return []
    reached = {spot, *graph.reach([spot], _SERVING_DEPTH)}
    found = [entry for entry in served if any(maker in reached or Spot(maker.path) == spot for maker in entry.makers)]
    for entry in found:
        entry.is_the_product = True
    return found


def name_apart(entries: list[ProposedEntry]) -> None:
    """Where names clash, an application takes its package's folder, a library its type, and any other a number."""
    counts, taken = Counter(entry.name for entry in entries), Counter[str]()
    for entry in sorted(entries, key=lambda entry: entry.optional):
        folder = basename(dirname(entry.starts[0].path) if entry.optional and not entry.folder else entry.folder)
        if counts[entry.name] > 1 and entry.type == "library":
            entry.name += "-library"
        elif counts[entry.name] > 1 and entry.type != "cli" and folder not in ("", entry.name):
            entry.name = f"{folder}-{entry.name}"
        taken[entry.name] += 1
        entry.name += f"-{taken[entry.name]}" if taken[entry.name] > 1 else ""
