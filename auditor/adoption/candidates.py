"""The entrypoints that the product publishes, read from its manifests and its code. No test is looked at."""

from __future__ import annotations

from collections import Counter
from posixpath import basename, dirname

from auditor.adoption import applications, knowledge, libraries
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.adoption.scopes import set_scope
from auditor.languages.adopting import Library, Program, offers

_MOST_PROGRAMS = 6
_SERVING_DEPTH = 4


def find(graph: Graph, untraced: list[str]) -> list[ProposedEntry]:
    """A program whose source cannot be found is named in `untraced`."""
    found: list[ProposedEntry] = []
    for language in graph.project.languages:
        offered = offers(language, graph.project.resolver(language))
        programs = [offer for offer in offered if isinstance(offer, Program)]
        untraced += [
            f"{offer.evidence}, but no build config or shebang leads to its source, so add its entrypoint by hand"
            for offer in programs
            if not offer.path and _is_central(graph, offer.folder + "/")
        ]
        served = applications.find(graph, language)
        ways = [*served, *_programs(graph, language, [each for each in programs if each.path in graph.product], served)]
        published = libraries.entries(graph, language, [each for each in offered if isinstance(each, Library)], ways)
        for entry in served:  # A library or a tool may start a server on the side, for a preview or a login.
            beside = (other for other in (*ways, *published) if other not in served and other.folder == entry.folder)
            kinds = {other.type for other in beside if other.is_the_product}
            has_own_package = "cli" in kinds and any(map(applications.is_in_server_package, entry.starts))
            entry.optional |= bool(kinds) and not entry.is_the_product and not has_own_package
        for entry in ways:
            entry.parts = {each.folder for each in offered if isinstance(each, Library) and each.is_inner}
        found += [*ways, *published]
    serving = {entry.folder: entry.language for entry in found if entry.type == "http" and entry.is_the_product}
    # The manifest that builds a server's front end is no library, whatever `main` was written into it.
    found = [each for each in found if not each.is_doubtful or serving.get(each.folder, each.language) == each.language]
    if any(entry.is_the_product for entry in found):
        for entry in found:
            entry.optional |= entry.type == "cli" and not entry.is_the_product
    for entry in found:
        set_scope(entry, graph)
    name_apart(found)
    return found


def _is_central(graph: Graph, folder: str) -> bool:
    return not (knowledge.is_aside(folder) or graph.layout.in_test_folder(folder) or graph.layout.is_sample(folder))


def _programs(graph: Graph, language: str, declared: list[Program], served: list[ProposedEntry]) -> list[ProposedEntry]:
    entries: list[ProposedEntry] = []
    for offer in sorted(declared, key=lambda offer: (not offer.installed, offer.doubtful)):
        spot = Spot(offer.path, offer.symbol or "")
        is_aside = knowledge.is_aside(offer.folder + "/" if offer.installed else spot.path)
        commands = [entry for entry in served if entry.type == "cli" and offer.installed]
        same = _same_program(graph, offer, spot, [*commands, *entries])
        homes = [same] if same else [] if is_aside else _served_by(graph, offer, spot, served)
        if not homes:
            entry = ProposedEntry(
                offer.name, "cli", language, offer.folder, offer.evidence, f"the {offer.name} command"
            )
            entry.is_the_product = offer.installed or not (
                offer.doubtful or knowledge.is_aside(spot.path, offer.folder)
            )
            entry.optional, homes = is_aside, [entry]
            entries.append(entry)
        for entry in homes:
            if spot.name or not any(start.path == spot.path for start in entry.starts):
                entry.add_handler(spot, offer.evidence if offer.evidence != entry.evidence else "")
            entry.commands.add(offer.name)
            entry.built_as.update(offer.built_as)
    central = [entry for entry in entries if not entry.optional]
    for entry in sorted(central, key=lambda entry: entry.starts[0].path.count("/"))[_MOST_PROGRAMS:]:
        entry.optional = True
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
    if any(applications.defines_command(graph, each) for each in near):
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
