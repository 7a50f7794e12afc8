"""Tests and their groups as a runner collects them, each with a way to run it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from auditor.linker.interp.events import Summary
from auditor.linker.runners.fixtures import Fixtures
from auditor.linker.runners.marks import Marks
from auditor.model.linked import Obstacle
from auditor.model.symbols import At


@dataclass(slots=True, eq=False)
class Group:
    """A file, class or block of tests. `setup` is all that runs before and after each of them.

    `overrides` are the fixtures that it puts in the place of others, the latest first.
    """

    title: str
    at: At
    extent: At
    setup: Summary
    parent: Group | None = None
    marks: Marks = field(default_factory=Marks)
    focused: bool = False
    is_chosen: bool = False
    is_suite: bool = False
    overrides: list[Fixtures] = field(default_factory=list)

    def outward(self) -> Iterator[Group]:
        group: Group | None = self
        while group is not None:
            yield group
            group = group.parent


@dataclass(slots=True, eq=False)
class Found:
    """One test as written. It has several `runs` where a loop or subclasses declare it more than once.

    One that `is_chosen` is focused whatever the circumstances, and then the others are `silenced_by` it.
    `unused` are the functions inside it that look like tests, and that nothing calls.
    """

    title: str
    at: At
    extent: At
    group: Group
    marks: Marks
    runs: list[Callable[[], None]]
    is_empty: bool = False
    focused: bool = False
    is_chosen: bool = False
    silenced_by: At | None = None
    obstacle: Obstacle | None = None
    unused: list[At] = field(default_factory=list)
