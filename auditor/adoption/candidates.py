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
            if not offer.path and not knowledge.is_aside(offer.folder + "/") and not graph.is_test_side(offer.folder)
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
    if any(entry.is_the_product for entry in found):
        for entry in found:
            entry.optional |= entry.type == "cli" and not entry.is_the_product
    for entry in found:
        set_scope(entry, graph)
    name_apart(found)
    return found


def _programs(graph: Graph, language: str, declared: list[Program], served: list[ProposedEntry]) -> list[ProposedEntry]:
    entries: list[ProposedEntry] = []
    for offer in sorted(declared, key=lambda offer: (not offer.installed, offer.doubtful)):
        spot = Spot(offer.path, offer.symbol or "")
        is_aside = knowledge.is_aside(offer.folder + "/" if offer.installed else spot.path)
        commands = [entry for entry in served if entry.type == "cli" and offer.installed]
        same = _same_program(graph, offer, spot, [*commands, *entries])
        homes = [same] if same else [] if is_aside else _served_by(graph, offer, spot, served)
        if not homes:
            homes = [
                ProposedEntry(
                    offer.name, "cli", language, offer.folder, offer.evidence, f"the {offer.name} command", []
                )
            ]
            homes[0].optional = is_aside
            homes[0].is_the_product = not offer.doubtful and not knowledge.is_aside(spot.path, offer.folder)
            homes[0].is_the_product |= offer.installed
            entries += homes
        for entry in homes:
            if spot.name or not any(start.path == spot.path for start in entry.starts):
                entry.add_handler(spot, offer.evidence if offer.evidence != entry.evidence else "")
            entry.commands.add(offer.name)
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
    """Where names clash, add the package's folder, then the type, then a number."""
    for longer in (_with_folder, _with_type):
        counts = Counter(entry.name for entry in entries)
        for entry in entries:
            if counts[entry.name] > 1:
                entry.name = longer(entry)
    seen: Counter[str] = Counter()
    for entry in sorted(entries, key=lambda entry: entry.optional):
        seen[entry.name] += 1
        entry.name += f"-{seen[entry.name]}" if seen[entry.name] > 1 else ""


def _with_folder(entry: ProposedEntry) -> str:
    folder = basename(dirname(entry.starts[0].path) if entry.optional and not entry.folder else entry.folder)
    is_plain = folder in ("", entry.name) or entry.type in ("cli", "library")
    return entry.name if is_plain else f"{folder}-{entry.name}"


def _with_type(entry: ProposedEntry) -> str:
    return f"{entry.name}-library" if entry.type == "library" else entry.name
