"""Registration that is no plain call: by a file's place, by a class's shape, or by a name in the settings.

A framework or one of its calls names its `convention`, and gives that the library's names in its `data`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from auditor.surface.frameworks import Framework, Registration
from auditor.surface.reading.values import UNKNOWN, Arguments, Branch, ClassValue, Scope, Value

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader


class Site(NamedTuple):
    """One call of a framework."""

    reader: Reader
    framework: Framework
    registration: Registration
    receiver: Branch | None
    arguments: Arguments
    scope: Scope

    def branch(self) -> Branch:
        return self.reader.branch(self.framework, self.arguments.at, self.receiver)


def call(
    reader: Reader,
    framework: Framework,
    registration: Registration,
    receiver: Branch | None,
    arguments: Arguments,
    scope: Scope,
) -> Value:
    """What a call with a convention gives. None where the convention does not apply, and it is a plain registration."""
    from auditor.surface.conventions import controllers, folders, url_lists, viewsets

    handlers: dict[str, Callable[[Site], Value]] = {
        "root-list": url_lists.root,
        "included-list": url_lists.include,
        "listed-route": url_lists.route,
        "converter": url_lists.converter,
        "viewset-router": viewsets.router,
        "viewset": viewsets.register,
        "root-module": controllers.application,
        "global-prefix": controllers.set_prefix,
        "versioning": controllers.set_versioning,
        "plugin-folder": folders.plugins,
        "command-folder": folders.command_modules,
        "command-files": folders.command_files,
    }
    return handlers[registration.convention](Site(reader, framework, registration, receiver, arguments, scope))


def setting(reader: Reader, library: str, name: str) -> Value:
    """A member of a library's object that stands for the product's settings."""
    for framework in reader.frameworks:
        if library == framework.data.get("settings"):
            from auditor.surface.conventions import url_lists

            return url_lists.setting(reader, framework, name)
    return UNKNOWN


def methods_of(reader: Reader, framework: Framework, handler: Value) -> list[str]:
    """The HTTP methods that a handler limits itself to, if it does."""
    from auditor.surface.conventions import viewsets

    return viewsets.methods_of(reader, framework, handler) if "view-bases" in framework.data else []


def derives(reader: Reader, cls: ClassValue, method: str) -> bool:
    """Whether a class has this method from a derived command line."""
    return bool(cls.node.decorators) and any(
        method in each.data.get("derived-methods", ()) for each in reader.frameworks
    )


def branch_of_class(reader: Reader, cls: ClassValue, extended: Branch | None = None) -> Value:
    """The branch that a class declares by its decorators, if it declares one, or one that is `extended` by it."""
    from auditor.surface.conventions import controllers, derived

    if extended is not None:
        derived.add_type(reader, extended, cls, ())
        return extended
    makers = {"derived": derived.program, "controllers": controllers.declared}
    for framework in reader.frameworks:
        if framework.convention in makers and cls.node.decorators:
            return makers[framework.convention](reader, framework, cls)
    return UNKNOWN


def given_urls(reader: Reader) -> dict[str, list[str]]:
    """For each method by which the product's objects give their URL, all that it may give."""
    from auditor.surface.conventions import url_lists

    used = {each.framework for each in reader.branches}
    names = [each.data["url-method"] for each in reader.frameworks if each in used and "url-method" in each.data]
    return {name: url_lists.results_of(reader, name) for name in names}


def finish(reader: Reader) -> None:
    """Register what had to wait for the whole start-up, since later calls may configure it."""
    from auditor.surface.conventions import controllers

    for branch in list(reader.branches):
        if branch.framework.convention == "controllers":
            controllers.expand(reader, branch)
