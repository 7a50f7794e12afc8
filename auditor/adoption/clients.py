"""The applications that tests hand to a test client, whichever framework built them."""

from __future__ import annotations

from collections import Counter

from auditor.adoption import knowledge
from auditor.adoption.candidates import Candidates
from auditor.adoption.graph import Graph, spot_of
from auditor.adoption.proposal import Entry, Spot
from auditor.adoption.trial import Trial
from auditor.adoption.ways_in import START_DEPTH, is_start
from auditor.model.linked import LinkedTest
from auditor.model.symbols import INERT, Symbol
from auditor.model.timeline import Called, Requested, Served


def add_applications(candidates: Candidates, graph: Graph, trial: Trial) -> bool:
    """Add what tests serve in their own process and send requests to, where no handler names it."""
    outside = [test for test in trial.tests if not test.passage.entries]
    served = Counter(spot for test in outside for spot in _served_by(test) if spot.path in graph.product)
    grew = False
    for spot in sorted(served, key=lambda spot: (-served[spot], spot)):
        known = _applications_beside(spot, candidates, graph)
        if _is_a_part(spot, known, candidates, graph):
            continue
        if known:
            entry = next((each for each in known if _is_related(spot, each, candidates, graph)), known[0])
            grew |= spot not in entry.starts
            entry.add_handler(spot, "tests hand it to a client")
            candidates.set_scope(entry)
        else:
            candidates.add_application(spot, f"tests hand `{spot.name or spot.path}` to a client")
            grew = True
    return _add_factories(candidates, graph, [test for test in outside if test.timeline.did(Requested)]) or grew


def _add_factories(candidates: Candidates, graph: Graph, senders: list[LinkedTest]) -> bool:
    """Where the client is unknown too, a name like `create_app` has to do."""
    homes = {(entry.language, entry.folder) for entry in candidates.entries if entry.type in ("http", "library")}
    built = Counter(
        spot for test in senders for spot in {spot_of(call.symbol) for call in test.timeline.reached(Called)}
    )
    before = len(homes)
    for spot in sorted(built, key=lambda spot: (-built[spot], spot)):
        home = (graph.project.code[spot.path], graph.product.get(spot.path, ""))
        if spot.path in graph.product and home not in homes and knowledge.is_factory(spot.name):
            homes.add(home)
            candidates.add_application(spot, f"tests build `{spot.name}` and then send requests")
    return len(homes) > before


def _applications_beside(spot: Spot, candidates: Candidates, graph: Graph) -> list[Entry]:
    home = ("http", graph.project.code[spot.path], graph.product[spot.path])
    alike = (entry for entry in candidates.entries if (entry.type, entry.language, entry.folder) == home)
    return [entry for entry in alike if not entry.optional or _is_related(spot, entry, candidates, graph)]


def _is_related(spot: Spot, entry: Entry, candidates: Candidates, graph: Graph) -> bool:
    own = {*entry.starts, *candidates.makers.get(entry, ())}
    return spot in own or spot in graph.reach(own, START_DEPTH) or not own.isdisjoint(graph.reach([spot], START_DEPTH))


def _is_a_part(spot: Spot, known: list[Entry], candidates: Candidates, graph: Graph) -> bool:
    """Serving one route or middleware by itself goes round the application, which is a bypass."""
    is_work = knowledge.suggests("work", spot.path) or knowledge.suggests("work", spot.name)
    if not is_work or knowledge.is_factory(spot.name):
        return False
    if not known:
        return not is_start(spot)
    return not any(spot in candidates.makers.get(entry, ()) for entry in known)


def _served_by(test: LinkedTest) -> set[Spot]:
    """A method such as `inject` is only known by its name, so it takes a request too."""
    sends = bool(test.timeline.did(Requested))
    served = (step for step in test.timeline.reached(Served) if sends or not step.by_method)
    return {spot_of(symbol) for step in served for symbol in step.symbols if not _is_a_setting(symbol)}


def _is_a_setting(symbol: Symbol) -> bool:
    """Some clients take an address in place of an application."""
    is_kept_setting = symbol.kind == "variable" and knowledge.suggests("state", symbol.path)
    return symbol.kind in INERT or is_kept_setting or knowledge.suggests("address", symbol.name)
