"""One test with all that it was seen to do, and the questions that checks ask of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from auditor.documents.citations import Cited
from auditor.languages.base import HOLE
from auditor.linker.events import Called, Checked, Entered, Event, Mocked, Noted, Requested, Spawned, Summary
from auditor.linker.suites import Found, Group
from auditor.model.documents import Claim
from auditor.model.facts import Const, Function, walk
from auditor.model.nodes import spelling
from auditor.model.report import Verdict
from auditor.model.symbols import INERT, At, Symbol, has, replaces

if TYPE_CHECKING:
    from auditor.linker.boundaries import Boundaries

E = TypeVar("E", bound=Event)


class LinkedTest:
    """`body` is what the test and the support that it calls do; `setup` is what runs for it beforehand.

    `reason` says why it is an integration test, and is empty for a unit test. `claims` are those whose
    contracts bind it. Unless it `is_readable`, parts of it are hidden, and the lack of something proves nothing.
    """

    def __init__(self, found: Found, name: str, language: str, cited: Cited, boundaries: Boundaries) -> None:
        self.found = found
        self.name = name
        self.id = f"{found.at.path}::{name}"
        self.at: At = found.at
        self.extent: At = found.extent
        self.language = language
        self.cited = cited
        self.claims: tuple[Claim, ...] = ()
        self.reason = ""
        self.is_readable = True
        self.run = Summary()
        self._boundaries = boundaries

    @property
    def body(self) -> list[Event]:
        return self.run.events

    @cached_property
    def setup(self) -> list[Event]:
        return [event for summary in self.run.reached() for event in summary.events]

    @cached_property
    def functions(self) -> dict[Function, str]:
        """Every test-side function that runs for the test, with its file."""
        return {node: path for each in (self.run, *self.run.reached()) for node, path in each.functions.items()}

    @cached_property
    def words(self) -> set[str]:
        """The names, and the words in strings, of all the code that runs for the test."""
        found: set[str] = set()
        for node in walk(*self.functions):
            found.update(
                re.findall(r"\w+", node.value) if isinstance(node, Const) and isinstance(node.value, str) else ()
            )
            found.add(spelling(node).rstrip("!"))
        symbols = [event.tag.symbol for event in self.reached(Entered)] + [
            event.symbol for event in self.reached(Called)
        ]
        return found.union(*(symbol.name.split(".") for symbol in symbols if symbol))

    @cached_property
    def _by_kind(self) -> tuple[dict[type, list[Event]], ...]:
        tables: tuple[dict[type, list[Event]], ...] = ({}, {})
        for table, events in zip(tables, (self.body, self.setup), strict=True):
            for event in events:
                table.setdefault(type(event), []).append(event)
        return tables

    def did(self, kind: type[E]) -> list[E]:
        """The events of one kind in the test's body."""
        return self._by_kind[0].get(kind, [])  # type: ignore[return-value]

    def prepared(self, kind: type[E]) -> list[E]:
        return self._by_kind[1].get(kind, [])  # type: ignore[return-value]

    def reached(self, kind: type[E]) -> list[E]:
        return [*self.did(kind), *self.prepared(kind)]

    def noted(self, what: str) -> bool:
        return any(event.what == what for event in self.did(Noted))

    @property
    def skipping_group(self) -> Group | None:
        return next((group for group in reversed(list(self.found.group.outward())) if group.marks.skipped), None)

    @cached_property
    def skipped(self) -> bool:
        return self.found.marks.skipped or self.skipping_group is not None or self.noted("skip")

    def _is_mocked(self, symbol: Symbol) -> bool:
        certain = (event for event in self.reached(Mocked) if not event.doubt and not event.handed_over)
        return any(replaces(mocked, symbol) for event in certain for mocked in event.symbols)

    @cached_property
    def entries(self) -> dict[str, Event]:
        """For each entrypoint that the test goes through, where it first does."""
        found: dict[str, Event] = {}
        for event in self.did(Entered):
            handler = event.tag.symbol
            if handler is None or not self._is_mocked(handler):
                found.setdefault(event.tag.name, event)
        for build in (event for event in self.reached(Spawned) if event.builds):
            for start in (event for event in self.did(Spawned) if not event.builds and _runs_output(event, build)):
                for name in build.builds:
                    found.setdefault(name, start)
        return found

    @property
    def entrypoints(self) -> tuple[str, ...]:
        return tuple(sorted(self.entries))

    @cached_property
    def scoped_calls(self) -> list[Called]:
        """The test's own calls of code in a scope."""
        covering, is_trusted = self._boundaries.covering, self._boundaries.is_trusted
        calls = (event for event in self.did(Called) if event.symbol.kind not in INERT and not event.derived)
        scoped = (event for event in calls if covering(event.symbol.path) and not self._is_mocked(event.symbol))
        return [event for event in scoped if self.is_exempt or not is_trusted(event.at.path)]

    @cached_property
    def bypassing_calls(self) -> list[Called]:
        """Calls of in-scope code that no entrypoint which the test goes through covers."""
        boundaries, entered = self._boundaries, self.entries

        def is_bypass(call: Called) -> bool:
            if any(entry.name in entered for entry in boundaries.covering(call.symbol.path)):
                return False
            is_excused = boundaries.is_allowed(call.symbol) or boundaries.entry_tags(call.symbol)
            return not (entered and is_excused)

        calls = [call for call in self.scoped_calls if is_bypass(call)]
        return sorted(calls, key=lambda call: boundaries.is_allowed(call.symbol))

    @cached_property
    def way_out(self) -> Event | None:
        """Where the test talks to something that may be the product, without that being provable."""
        others = (event for event in self.did(Spawned) if not event.is_entry)
        unknown = (event for event in others if event.is_go_between or _is_computed(event))
        return next((event for event in self.did(Requested) if event.over_network), None) or next(unknown, None)

    @cached_property
    def is_exempt(self) -> bool:
        return self._boundaries.is_trusted(self.at.path)

    @cached_property
    def verdict(self) -> Verdict:
        if not self.skipped and not self.is_exempt and self.bypassing_calls and self.way_out is None:
            return "bypass"
        return "through" if self.entries else "unverified"

    @cached_property
    def checks(self) -> list[Checked]:
        """What the test checks, without the guards of helpers that only build its subject."""
        return [event for event in self.did(Checked) if not self._is_guard(event)]

    def helpers_of(self, event: Event) -> Iterator[bool]:
        """For each helper between the test's own text and an event, whether its result is built on."""
        for frame in event.frame.outward() if event.frame else ():
            if frame.parent is None or self.extent.holds(frame.extent):
                return
            yield frame.builds

    def _is_guard(self, check: Checked) -> bool:
        helpers = [*[True] * check.in_builder, *self.helpers_of(check)]
        if not helpers or has(check.tags, "reply", "run"):
            return False
        if helpers[-1]:
            return check.weak or not has(check.tags, "direct")
        return check.weak and not has(check.tags, "entry", "direct") and not self.did(Called)

    @property
    def may_check(self) -> bool:
        """Whether code that could not be followed may fail the test."""
        return self.noted("unseen") or self.noted("may-check")

    @property
    def acts(self) -> bool:
        return self.run.acted or bool(self.did(Called)) or self.noted("unseen")


def _is_computed(start: Spawned) -> bool:
    """Whether nothing is known of which program is started."""
    return not start.words or (start.words[0].startswith(HOLE) and not {"-c", "-m", "-e"} & set(start.words[1:2]))


def _runs_output(start: Spawned, build: Spawned) -> bool:
    """Whether a command runs the file that an earlier command built."""
    program = start.words[0] if start.words else "\0"
    return program in build.words[2:] or not program.strip("\0/") or ("\0" in program and "\0" in "".join(build.words))
