"""What resolvers were asked, and whether they would still answer the same.

A resolver may read any file and the whole listing. Asking it again costs far less than auditing again, so
a new file or an edited manifest voids only the results that were given an answer which no longer holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from functools import cached_property
from typing import Any, cast

from auditor.engine.packing import unshelve
from auditor.languages.base import Module, Resolver
from auditor.project.files import Project

Question = tuple[str, str, tuple[Any, ...]]
"""A language, a method of its resolver, and the arguments."""


class QuestionedProject(Project):
    """A project that writes down each answer of its resolvers."""

    @cached_property
    def answers(self) -> dict[Question, object]:
        return {}

    def new_resolver(self, language: str) -> Resolver:
        return cast(Resolver, _Witness(super().new_resolver(language), language, self.answers))


class _Witness:
    def __init__(self, resolver: Resolver, language: str, answers: dict[Question, object]) -> None:
        def witnessed(name: str, method: Callable[..., object]) -> Callable[..., object]:
            def ask(*arguments: object) -> object:
                answer = answers[language, name, tuple(map(_written, arguments))] = method(*arguments)
                return answer

            return ask

        for name in (name for name in vars(Resolver) if not name.startswith("_")):
            setattr(self, name, witnessed(name, getattr(resolver, name)))


def _written(argument: object) -> object:
    """An argument in a form that can be a dictionary key."""
    return tuple(argument) if isinstance(argument, list) else argument


def answered_otherwise(project: Project, packed: Iterable[bytes], changed: Set[str]) -> set[str]:
    """The files and folders about which an answer has changed. Those in `changed` are not asked about."""
    subjects = set()
    for part in packed:
        for (language, method, arguments), answer in unshelve(part).items():
            about = arguments[-1] if method == "launches" else arguments[0]
            subject, files = (about.key, about.files) if isinstance(about, Module) else (about, (about,))
            if changed.isdisjoint(files) and getattr(project.resolver(language), method)(*arguments) != answer:
                subjects.add(subject)
    return subjects
