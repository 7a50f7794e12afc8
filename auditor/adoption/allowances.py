"""`allow`: what tests arrange and observe with on their way through, and never what they are about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from auditor.adoption import knowledge
from auditor.adoption.covers import literal
from auditor.adoption.graph import spot_of
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.adoption.seen import Seen
from auditor.model.globs import Globs
from auditor.model.linked import Brought, LinkedImport, LinkedTest
from auditor.model.symbols import Symbol, has
from auditor.model.timeline import Called, Checked, Mocked


def add_allowances(entries: list[ProposedEntry], seen: Seen, helpers: list[str]) -> None:
    """A module of data or settings is allowed whole, and anything else by name."""
    boundaries, is_helper = seen.linker.boundaries, Globs(helpers).match
    subjects = {spot_of(symbol) for test in seen.judged for symbol in set(_subjects(seen, test)) - _tools(test)}
    refused = {
        spot_of(each.symbol)
        for statement in seen.imports
        for each in statement.brings
        if _is_private(seen, statement, each)
    }
    used = {
        spot_of(symbol)
        for symbol, path in _used_on_the_way(seen)
        if boundaries.is_guarded(symbol)
        and not (boundaries.is_trusted(path) or is_helper(path) or is_helper(symbol.path))
    }
    refused |= {spot for spot in used if seen.linker.index.unit(spot.path).language.looks_private(spot.name)}
    by_file: dict[str, list[Spot]] = defaultdict(list)
    for spot in sorted(used):
        if spot not in refused and (_holds_state(spot) or not (spot in subjects or _does_the_work(spot))):
            by_file[spot.path].append(spot)
    tested = {spot.path for spot in (subjects - used) | refused}
    for path, spots in by_file.items():
        covering = {entry.name for entry in boundaries.covering(path)}
        entry = next((entry for entry in entries if entry.name in covering), None)
        if entry is None:
            continue
        if path not in tested and (_holds_state(Spot(path)) or not all(spot.name.isidentifier() for spot in spots)):
            entry.allow[literal(path)] = "tests arrange or observe with it"
        else:
            named = (Spot(literal(path), spot.name) for spot in spots if spot.name.isidentifier())
            entry.allow |= dict.fromkeys(map(str, named), "tests arrange or observe with it")


def _is_private(seen: Seen, statement: LinkedImport, brought: Brought) -> bool:
    """Whether an import goes past a surface by more than naming a module that its own package does not list."""
    breach, unit = brought.breach, seen.linker.index.unit(statement.at.path)
    if breach is None:
        return False
    is_own = unit.resolver.package_of(statement.file) == unit.resolver.package_of(unit.path)
    is_named_so = any(map(unit.language.looks_private, statement.file.split("/")))
    return breach.absolute or breach.by_path or bool(brought.concealed) or is_named_so or not is_own


def _goes_in(seen: Seen, test: LinkedTest) -> bool:
    """Using some library's export says nothing of code that lies behind another entrypoint."""
    return seen.linker.drives(test) or test.verdict == "through" or test.passage.way_out is not None


def _subjects(seen: Seen, test: LinkedTest) -> Iterator[Symbol]:
    """The code that a test is about: what it replaces, or checks other than to read back a drive's work."""
    for check in test.checks:
        for tag in check.tags:
            if tag.kind != "direct" or tag.symbol is None:
                continue
            is_on_a_drive = has(check.tags, "reply", "run", "outcome")
            observes = is_on_a_drive or _holds_state(spot_of(tag.symbol)) or _reads(tag.symbol)
            if not (observes and _goes_in(seen, test)):
                yield tag.symbol
    own_mocks = (mock for mock in test.timeline.reached(Mocked) if mock.at.path == test.at.path)
    yield from (symbol for mock in own_mocks for symbol in mock.symbols if not _holds_state(spot_of(symbol)))
    if not _goes_in(seen, test):
        yield from (call.symbol for call in test.passage.bypassing_calls if test.extent.holds(call.at))
    elif drives := test.passage.drives:
        # After the last drive there is nothing left to arrange.
        checked = {tag.symbol for check in test.checks for tag in check.tags}
        # A library is also driven by what is called on the values that it hands out.
        uses = [] if seen.linker.drives(test) else [call for call in test.timeline.did(Called) if call.derived]
        later = test.timeline.steps[max(map(test.timeline.steps.index, [drives[-1], *uses[-1:]])) :]
        calls = (call for call in test.passage.scoped_calls if call in later and test.extent.holds(call.at))
        yield from (call.symbol for call in calls if call.symbol not in checked and not _reads(call.symbol))


def _tools(test: LinkedTest) -> set[Symbol]:
    """What only sets a test's surroundings, and what it both arranges with before it drives and observes with after."""
    calls = test.passage.scoped_calls
    found = {call.symbol for call in calls if knowledge.suggests("surroundings", call.symbol.root)}
    if drives := test.passage.drives:
        steps = test.timeline.steps
        before, after = steps[: steps.index(drives[0])], steps[steps.index(drives[-1]) :]
        checked = {tag.symbol for step in before if isinstance(step, Checked) for tag in step.tags}
        observed = {tag.symbol for step in after if isinstance(step, Checked) for tag in step.tags}
        arranging = {call.symbol for call in calls if call in before and call.symbol not in checked}
        found |= arranging & {call.symbol for call in calls if call in after and call.symbol in observed}
    return found


def _used_on_the_way(seen: Seen) -> Iterator[tuple[Symbol, str]]:
    """What the tests that go in call and import, each with the file that does so."""
    honest = {test.id: test for test in seen.judged if _goes_in(seen, test)}
    for test in honest.values():
        yield from ((call.symbol, call.at.path) for call in test.timeline.reached(Called) if not call.derived)
    for file in seen.files.values():
        has_honest_tests = any(test.id in honest for test in file.tests)
        for statement in file.imports:
            is_used = not honest.keys().isdisjoint(statement.users)
            for each in statement.brings:
                if each.type_only or each.concealed or seen.linker.boundaries.is_handler_file(each.symbol.path):
                    continue
                is_state = _holds_state(spot_of(each.symbol))
                is_data = each.symbol.kind == "variable" or (each.is_inert and each.breach is not None)
                is_for_set_up = each.breach is None and not each.is_inert and statement.at.path != file.path
                if (is_used and (is_state or is_data or is_for_set_up)) or (
                    is_state and has_honest_tests and not statement.users
                ):
                    yield each.symbol, statement.at.path


def _holds_state(spot: Spot) -> bool:
    return knowledge.names_module("state", spot.path) and not _does_the_work(spot)


def _does_the_work(spot: Spot) -> bool:
    return knowledge.suggests("work", spot.path)


def _reads(symbol: Symbol) -> bool:
    return knowledge.suggests("reader", symbol.name.rpartition(".")[2]) or knowledge.suggests("state", symbol.root)
