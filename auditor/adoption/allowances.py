"""What honest tests use to arrange and observe. Code that only bypassing tests use is never allowed."""

from __future__ import annotations

from collections import defaultdict

from auditor.adoption import knowledge
from auditor.adoption.covers import literal
from auditor.adoption.graph import spot_of
from auditor.adoption.proposal import Entry, Spot
from auditor.adoption.trial import Trial
from auditor.model.linked import LinkedImport, LinkedTest
from auditor.model.symbols import At, Symbol, has
from auditor.model.timeline import Called
from auditor.output.words import counted

_MOST_NAMES_OF_A_FILE = 3


def add_allowances(entries: list[Entry], trial: Trial) -> None:
    boundaries = trial.linker.boundaries
    libraries = {entry.name for entry in entries if entry.type == "library"}
    honest = {test.id: test for test in trial.tests if _is_honest(test, libraries)}
    users, refused = _uses(trial, honest)
    by_file: dict[str, list[Spot]] = defaultdict(list)
    for spot in sorted(users.keys() - refused):
        by_file[spot.path].append(spot)
    closed = {spot.path for spot in refused}
    by_name = {entry.name: entry for entry in entries}
    for path, spots in by_file.items():
        tests = [honest[user] for user in set().union(*(users[spot] for spot in spots))]
        covering = [by_name[each.name] for each in boundaries.covering(path) if each.name in by_name]
        if not covering:
            continue
        entry = max(covering, key=lambda entry: sum(entry.name in test.passage.entries for test in tests))
        is_wide = knowledge.suggests("state", path) or len(spots) > _MOST_NAMES_OF_A_FILE
        if any(not spot.name.isidentifier() for spot in spots) or (is_wide and path not in closed):
            entry.allow[literal(path)] = _evidence(len(tests))
        else:
            entry.allow |= {str(Spot(literal(path), spot.name)): _evidence(len(users[spot])) for spot in spots}


def _evidence(count: int) -> str:
    return f"used by {counted(count, 'test')} to arrange or observe" if count else "used to set the tests up"


def _is_honest(test: LinkedTest, libraries: set[str]) -> bool:
    """It goes through an entrypoint or may do so, and checks more than the results of direct calls."""
    if test.checks and all(has(check.tags, "direct") and not has(check.tags, "reply", "run") for check in test.checks):
        return test.verdict != "bypass" and _observes_state(test)
    return (
        test.verdict == "through" or test.passage.way_out is not None or bool(test.passage.entries.keys() - libraries)
    )


def _observes_state(test: LinkedTest) -> bool:
    """Reading a row back after a request is observing, although all that is checked is a direct call."""
    checked = [tag.symbol for check in test.checks for tag in check.tags if tag.kind == "direct" and tag.symbol]
    return all(knowledge.suggests("state", symbol.path) for symbol in checked)


def _uses(trial: Trial, honest: dict[str, LinkedTest]) -> tuple[dict[Spot, set[str]], set[Spot]]:
    """The honest users of each guarded definition, and the definitions that must stay guarded."""
    boundaries = trial.linker.boundaries

    def is_guarded(symbol: Symbol, at: At) -> bool:
        is_trusted = boundaries.is_trusted(at.path) or boundaries.is_trusted(symbol.path)
        return boundaries.is_guarded(symbol) and not is_trusted

    users: dict[Spot, set[str]] = defaultdict(set)
    refused: set[Spot] = set()
    subjects: set[Spot] = set()
    for test in trial.tests:
        for call in (call for call in test.passage.scoped_calls if is_guarded(call.symbol, call.at)):
            spot = spot_of(call.symbol)
            # A test that goes in builds its rows like any other, whatever it then checks.
            if test.id not in honest and test.verdict == "through" and knowledge.suggests("state", spot.path):
                users.setdefault(spot, set())
            elif test.id not in honest:
                subjects.add(spot)
            elif _does_the_work(spot):
                refused.add(spot)
            else:
                users[spot].add(test.id)
        for call in test.timeline.prepared(Called) if test.id in honest else ():
            if not call.derived and is_guarded(call.symbol, call.at):
                users[spot_of(call.symbol)].add(test.id)
    refused |= subjects - users.keys()
    tags = (tag for test in trial.tests for check in test.checks for tag in check.tags)
    checked = subjects | {spot_of(tag.symbol) for tag in tags if tag.kind == "direct" and tag.symbol}
    # A test that goes in, but checks only direct calls, still arranges with what it neither calls nor checks.
    entering = {test.id for test in trial.tests if test.verdict == "through"}
    for file in trial.files:
        has_honest_tests = any(test.id in honest for test in file.tests)
        for linked in file.imports:
            using = honest.keys() & linked.users
            for each in (each for each in linked.brings if is_guarded(each.symbol, linked.at) and not each.type_only):
                spot, is_inert = spot_of(each.symbol), each.used and each.is_inert
                if each.breach is not None and each.breach.severity == "blocking":
                    is_arranging = spot in users and spot not in checked and _is_merely_unlisted(trial, linked)
                    if using and not each.concealed and (is_inert or is_arranging):
                        users[spot] |= using
                    else:
                        refused.add(spot)
                elif boundaries.is_handler_file(spot.path):
                    continue  # Anyone may import it.
                elif is_inert and not knowledge.suggests("state", each.symbol.path):
                    continue  # It is only advisory.
                elif using or (has_honest_tests and not linked.users):
                    users[spot] |= users.get(spot) or using
                elif spot not in checked and not _does_the_work(spot) and not entering.isdisjoint(linked.users):
                    users.setdefault(spot, set())
    return users, refused


def _is_merely_unlisted(trial: Trial, linked: LinkedImport) -> bool:
    """Whether a module past the surface is in the test's own package, and not private by its name."""
    unit = trial.linker.index.unit(linked.at.path)
    is_own = unit.resolver.package_of(linked.file) == unit.resolver.package_of(unit.path)
    is_absolute = any(each.breach and each.breach.absolute for each in linked.brings)
    return is_own and not is_absolute and not any(map(unit.language.looks_private, linked.file.split("/")))


def _does_the_work(spot: Spot) -> bool:
    return knowledge.suggests("work", spot.path) and not knowledge.suggests("state", spot.path)
