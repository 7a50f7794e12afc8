"""`allow`: what tests arrange and observe with on their way through, and never what they are about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from auditor.adoption import knowledge
from auditor.adoption.graph import Graph, spot_of
from auditor.adoption.proposal import Spot
from auditor.adoption.seen import Seen
from auditor.linker import Linker
from auditor.model.globs import Globs
from auditor.model.linked import Brought, LinkedFile, LinkedImport, LinkedTest
from auditor.model.symbols import Symbol, has
from auditor.model.timeline import Called, Checked, Mocked, Private, Read, Served


def note(seen: Seen, tests: list[LinkedTest], file: LinkedFile, linker: Linker) -> None:
    boundaries = linker.boundaries
    brought = [(statement, each) for statement in file.imports for each in statement.brings]
    seen.subjects = {spot_of(symbol) for test in tests for symbol in set(_subjects(linker, test)) - _tools(test)}
    # A test that is about an instance's methods is about the instance.
    direct = (call for test in tests if not _goes_in(linker, test) for call in test.passage.bypassing_calls)
    homes = {call.symbol.path for call in direct if spot_of(call.symbol) in seen.subjects and "." in call.symbol.name}
    variables = {spot_of(each.symbol) for _, each in brought if each.symbol.kind == "variable" and not each.is_inert}
    seen.subjects.update(spot for spot in variables if spot.path in homes)
    seen.subjects -= {spot for spot in variables if knowledge.suggests("handle", spot.name)}
    seen.private = {spot_of(each.symbol) for statement, each in brought if _is_private(linker, statement, each)}
    for symbol, path in _used_on_the_way(linker, tests, file):
        is_behind = boundaries.is_guarded(symbol) or boundaries.is_allowed(symbol)
        if (
            is_behind
            and not boundaries.is_trusted(path)
            and (symbol.kind == "class" or not _does_the_work(symbol.path))
        ):
            seen.tools.add((spot_of(symbol), path))
    steps = {step for test in (*tests, *file.unjudged) for step in test.timeline.steps}
    symbols = [each.symbol for _, each in brought] + [step.symbol for step in steps if isinstance(step, Called)]
    symbols += [step.owner for step in steps if isinstance(step, Private) and step.owner]
    mocked = (symbol.path for step in steps if isinstance(step, Mocked) for symbol in step.symbols)
    files = {*mocked, *(step.at.path for step in steps if isinstance(step, Called | Private | Mocked | Read))}
    files.update(path for each in file.imports if each.brings or each.problem for path in (each.at.path, each.file))
    seen.touched = {*map(spot_of, symbols), *map(Spot, files)}


def find(graph: Graph, seen: Seen, helpers: Iterable[str]) -> dict[Spot, str]:
    """A module of data or settings is allowed whole, and anything else by name."""
    is_helper, subjects = Globs(helpers).match, seen.subjects
    used = {spot for spot, path in seen.tools if not is_helper(path) and not is_helper(spot.path)}
    refused = seen.private | {spot for spot in used if graph.looks_private(spot)}
    kept = [spot for spot in used - refused if _holds_state(spot) or spot not in subjects]
    tested = {spot.path for spot in (subjects - used) | refused}
    whole = {spot.path for spot in kept if _holds_state(spot) or not spot.name.isidentifier()} - tested
    spots = (
        Spot(spot.path) if spot.path in whole else spot
        for spot in kept
        if spot.path in whole or spot.name.isidentifier()
    )
    return dict.fromkeys(sorted(spots), "tests arrange or observe with it")


def _is_private(linker: Linker, statement: LinkedImport, brought: Brought) -> bool:
    """Whether an import goes past a surface by more than naming a module that its own package does not list."""
    breach, unit = brought.breach, linker.index.unit(statement.at.path)
    if breach is None:
        return False
    is_own = unit.resolver.package_of(statement.file) == unit.resolver.package_of(unit.path)
    is_named_so = any(map(unit.language.looks_private, statement.file.split("/")))
    return breach.absolute or breach.by_path or bool(brought.concealed) or is_named_so or not is_own


def _goes_in(linker: Linker, test: LinkedTest) -> bool:
    """To hand a library's export to other code, or to call it beside code behind another entrypoint, is no way in."""
    calls = (
        call for call in test.timeline.reached(Called) if call.derived or linker.boundaries.entry_tags(call.symbol)
    )
    serves_a_part = test.assembles_router or any(step.symbols for step in test.timeline.reached(Served))
    may_go_in = test.passage.way_out is not None and not serves_a_part
    return linker.drives(test) or (test.verdict == "through" and any(calls)) or may_go_in


def _subjects(linker: Linker, test: LinkedTest) -> Iterator[Symbol]:
    """The code that a test is about: what it replaces, or checks other than to read back a drive's work."""
    for check in test.checks:
        for tag in check.tags:
            if tag.kind != "direct" or tag.symbol is None:
                continue
            is_on_a_drive = has(check.tags, "reply", "run", "outcome")
            observes = is_on_a_drive or _holds_state(spot_of(tag.symbol)) or _reads(tag.symbol)
            if not (observes and _goes_in(linker, test)):
                yield tag.symbol
    yield from (call.symbol for call in test.timeline.reached(Called) if _does_the_work(call.symbol.path))
    own_mocks = (mock for mock in test.timeline.reached(Mocked) if mock.at.path == test.at.path)
    yield from (symbol for mock in own_mocks for symbol in mock.symbols if not _holds_state(spot_of(symbol)))
    if not _goes_in(linker, test):
        yield from (call.symbol for call in test.passage.bypassing_calls if test.extent.holds(call.at))
    else:
        checked = {tag.symbol for check in test.checks for tag in check.tags}
        calls = (call for call in _after_the_act(linker, test) if test.extent.holds(call.at))
        # No check shows what it takes from code that is allowed already.
        unchecked = (call.symbol for call in calls if call.symbol not in checked and not _reads(call.symbol))
        yield from filter(linker.boundaries.is_guarded, unchecked)


def _after_the_act(linker: Linker, test: LinkedTest) -> list[Called]:
    """The calls that have nothing left to arrange for. A drive after the last check only cleans up."""
    steps = test.timeline.steps
    # A library is also driven by what is called on the values that it hands out.
    uses = [] if linker.drives(test) else [call for call in test.timeline.did(Called) if call.derived]
    acts = [steps.index(step) for step in (*test.passage.drives, *uses)]
    end = steps.index(test.checks[-1]) if test.checks else len(steps)
    later = steps[max((act for act in acts if act <= end), default=0) :] if test.passage.drives else ()
    return [call for call in test.passage.scoped_calls if call in later]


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


def _used_on_the_way(linker: Linker, tests: list[LinkedTest], file: LinkedFile) -> Iterator[tuple[Symbol, str]]:
    """What the tests that go in call and import, each with the file that does so."""
    honest = {test.id: test for test in tests if _goes_in(linker, test)}
    for test in honest.values():
        yield from ((call.symbol, call.at.path) for call in test.timeline.reached(Called) if not call.derived)
    called = {spot_of(call.symbol) for test in tests for call in test.timeline.reached(Called)}
    if not honest:
        return
    for statement in file.imports:
        is_used = not honest.keys().isdisjoint(statement.users)
        for each in statement.brings:
            if each.type_only or each.concealed or linker.boundaries.is_handler_file(each.symbol.path):
                continue
            is_state = _holds_state(spot_of(each.symbol))
            is_data = each.symbol.kind == "variable" or (each.is_inert and each.breach is not None)
            # A class that is never called only lends its settings, as a view does its page size.
            is_data |= each.symbol.kind == "class" and not each.is_inert and spot_of(each.symbol) not in called
            is_for_set_up = each.breach is None and not each.is_inert and statement.at.path != file.path
            if (is_used and (is_data or is_for_set_up)) or (is_state and (is_used or not statement.users)):
                yield each.symbol, statement.at.path


def _holds_state(spot: Spot) -> bool:
    has_logic = _does_the_work(spot.path) or knowledge.suggests("logic", knowledge.stem(spot.path))
    return knowledge.names_module("state", spot.path) and not has_logic


def _does_the_work(path: str) -> bool:
    return knowledge.suggests("work", path)


def _reads(symbol: Symbol) -> bool:
    return knowledge.suggests("reader", symbol.name.rpartition(".")[2]) or knowledge.suggests("state", symbol.root)
