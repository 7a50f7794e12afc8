"""What a framework's call does to the tree of branches. This is the one mechanism behind every `Registration`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from auditor.index.names import Space
from auditor.languages.base import HOLE
from auditor.model.surface import ANY_METHOD
from auditor.model.symbols import At
from auditor.surface import conventions
from auditor.surface.frameworks import Framework, Registration, Spots
from auditor.surface.reading import calls, helpers, members, modules
from auditor.surface.reading.values import (
    UNKNOWN,
    Arguments,
    Branch,
    ClassValue,
    Closure,
    Decorator,
    Library,
    Method,
    Record,
    Scope,
    Value,
    branches_in,
    flattened,
    held,
    text,
)

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader

VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "CONNECT")
_VERB = re.compile(rf"(?:^|[.#]|Method)({'|'.join(VERBS)})(?:_service)?$", re.IGNORECASE)
_NO_REGISTRATION = Registration()
"""Any other method of a branch, which reads none of its arguments."""
_OWN_NAME = "<verb>"
"""In `serves`, the method that the call is named after."""


def known_call(reader: Reader, name: str, scope: Scope) -> tuple[Framework, Registration] | None:
    """An attribute is written without its library, so it only counts in a file with signs of that."""
    for framework, registration in reader.calls.get(name, ()):
        if not name.startswith("#") or framework.has_signs(reader.project.source(scope.unit.path).data):
            return framework, registration
    return None


def registration_of(reader: Reader, callee: Value, scope: Scope) -> Registration | None:
    if isinstance(callee, Method) and isinstance(callee.owner, Branch):
        return callee.owner.framework.methods.get(callee.name, _NO_REGISTRATION)
    known = known_call(reader, callee.name, scope) if isinstance(callee, Library) else None
    return known[1] if known else None


def shared(reader: Reader, library: str, name: str) -> Value:
    """A library's own application, or a method of it. None where the name is neither."""
    for framework in reader.frameworks:
        if f"{library}.{name}" in framework.current:
            return next((each for each in reader.branches if each.framework is framework and each.is_application), None)
        is_itself = f"{library}.{name}" in framework.shared
        is_method = library in framework.shared and (
            name in framework.methods or (framework.is_fluent and name.islower())
        )
        if is_itself or is_method:
            branch = reader.remembered.get(framework)
            if not isinstance(branch, Branch):
                branch = reader.remembered[framework] = reader.branch(framework, At("", 0, 0))
                branch.is_application = True
            return branch if is_itself else Method(branch, name)
    return None


def assumed(reader: Reader, type_name: str, at: At) -> Value:
    """A branch for a variable of a framework's type whose value is not known."""
    for framework in reader.frameworks:
        if type_name in framework.types or type_name in framework.application_types:
            branch = reader.branch(framework, at)
            branch.is_assumed, branch.is_application = True, type_name in framework.application_types
            return branch
    return UNKNOWN


def call_method(reader: Reader, receiver: Branch, name: str, arguments: Arguments, scope: Scope) -> Value:
    framework = receiver.framework
    if not receiver.at.path:
        receiver.at = arguments.at
    registration = framework.methods.get(name)
    if registration is not None and len(arguments.all()) >= registration.least_arguments:
        return register(reader, framework, registration, receiver, name, arguments, scope)
    if HOLE in name:
        reader.branch(framework, arguments.at, receiver).gap = "the method that is called here is computed"
    elif name == "then":
        return helpers.call_method(reader, receiver, name, arguments, scope)
    return receiver if framework.is_fluent and registration is None else UNKNOWN


def on_unknown(reader: Reader, name: str, arguments: Arguments, scope: Scope) -> Value:
    """A call that looks like a registration, on a value that could not be worked out."""
    for framework in reader.frameworks:
        registration = framework.methods.get(name)
        if registration is None or registration.sets:
            continue
        start = "".join(texts(reader, arguments, registration.path))[:1]
        is_command = framework.kind == "command" and framework.has_signs(reader.project.source(scope.unit.path).data)
        if (is_command and start.isalpha()) or (registration.serves and start == "/"):
            key = framework, scope.unit
            router = reader.remembered.get(key)
            if not isinstance(router, Branch):
                router = reader.remembered[key] = reader.branch(framework, arguments.at)
                router.is_assumed = True
            return register(reader, framework, registration, router, name, arguments, scope)
    return UNKNOWN


def on_foreign(reader: Reader, name: str, arguments: Arguments, scope: Scope) -> None:
    """The same on a value of a library that is not known, whose way of joining paths cannot be assumed."""
    if isinstance(on_unknown(reader, name, arguments, scope), Branch | Decorator):
        for framework in reader.frameworks:
            if isinstance(router := reader.remembered.get((framework, scope.unit)), Branch):
                router.is_foreign = True


def given(reader: Reader, arguments: Arguments, spots: Spots) -> list[Value]:
    """The arguments at the first of these spots that has any."""
    for spot in spots:
        found: list[Value]
        if isinstance(spot, int):
            found = arguments.values[spot:][:1]
        elif spot.endswith(".."):
            found = arguments.values[int(spot[:-2]) :]
        elif spot.startswith("."):
            found = [_option(reader, each, spot[1:]) for each in arguments.values]
        else:
            found = [arguments.keywords.get(spot)]
        found = [each for each in found if each is not None]
        if found:
            return found
    return []


def _option(reader: Reader, options: Value, name: str) -> Value:
    if isinstance(options, Library) and len(options.given) == 1 and isinstance(options.given[0], Record):
        options = options.given[0]  # A function that only gives the options their type.
    if isinstance(options, Record | Space):
        value = members.member(reader, options, name)
        is_absent = isinstance(value, Method) or (value is UNKNOWN and isinstance(options, Space))
        return None if is_absent and not (isinstance(options, Record) and name in options.fields) else value
    return None


def texts(reader: Reader, arguments: Arguments, spots: Spots) -> list[str]:
    return [text(each) for each in flattened(given(reader, arguments, spots))]


def method_names(values: list[Value]) -> list[str]:
    names = [each.name if isinstance(each, Library) else text(each) for each in flattened(values)]
    found = [known[1].upper() if (known := _VERB.search(name)) else name for name in names]
    return [name if name.isalpha() and name.isupper() and name != "ALL" else ANY_METHOD for name in found]


def run(reader: Reader, function: Closure, values: list[Value]) -> Value:
    return calls.call(reader, function, Arguments(function.scope.unit.at(function.node), values), function.scope)


def register(
    reader: Reader,
    framework: Framework,
    registration: Registration,
    receiver: Branch | None,
    name: str,
    arguments: Arguments,
    scope: Scope,
) -> Value:
    if registration.convention:
        value = conventions.call(reader, framework, registration, receiver, arguments, scope)
        if value is not None:
            return value
    function = next(iter(arguments.values), None)
    if registration.gives == "decorator" and isinstance(function, Closure | Branch):  # It has no parentheses.
        waiting = register(reader, framework, registration, receiver, name, Arguments(arguments.at), scope)
        return decorate(reader, waiting, function) if isinstance(waiting, Decorator) else waiting
    if registration.needs_children and not branches_in(arguments.all()):
        return Library(f"{name}()", arguments.values)
    if registration.path_is_optional and len(arguments.values) == 1 and isinstance(function, str):
        return UNKNOWN  # A path with no handler: the call reads a setting.
    branch = receiver if registration.sets and receiver else reader.branch(framework, arguments.at, receiver)
    has_own_path = not (registration.path_is_optional and registration.serves and receiver and receiver.paths)
    branch.registration = branch.registration or registration
    if registration.repeats_path and receiver and len(receiver.children) > 1 and _is_middleware(function, arguments):
        branch.paths, has_own_path = receiver.children[-2].paths, False
    _describe(reader, branch, registration if has_own_path else registration._replace(path=()), arguments)
    for parent in branches_in(given(reader, arguments, registration.parent)):
        parent.adopt(branch)
    has_children = _fill(reader, branch, registration, arguments)
    stated = method_names(given(reader, arguments, registration.methods))
    stated += method_names(given(reader, arguments, registration.more_methods))
    if not has_children and not (registration.sets and branch.methods and not stated):
        usual = [method_names([name])[0] if each == _OWN_NAME else each for each in registration.serves]
        branch.methods = stated or usual or branch.methods
        for handler in given(reader, arguments, registration.handler)[:1]:
            _take_handler(reader, branch, handler, bool(stated))
    if registration.gives == "decorator":
        return Decorator(branch, registration, bool(stated))
    is_declared_only = any(isinstance(each, str) for each in given(reader, arguments, registration.gives_receiver_with))
    return receiver if receiver and (registration.gives == "receiver" or is_declared_only) else branch


def _is_middleware(first: Value, arguments: Arguments) -> bool:
    """Whether a route's first argument is a function, and so no path."""
    is_result = isinstance(first, Library) and "(" in first.name
    return len(arguments.values) == 1 or is_result or isinstance(first, Closure)


def write(reader: Reader, branch: Branch, name: str, value: Value, at: At) -> None:
    """To set a branch's field is as good as to give it to the call that made the branch."""
    if name not in branch.framework.methods:
        branch.settings[name] = value
    if branch.registration is not None and branch.framework.kind == "command":
        arguments = Arguments(at, keywords={name: value})
        _describe(reader, branch, branch.registration, arguments)
        _fill(reader, branch, branch.registration, arguments)


def _describe(reader: Reader, branch: Branch, registration: Registration, arguments: Arguments) -> None:
    paths = flattened(given(reader, arguments, registration.path))
    if registration.path_is_optional and not all(isinstance(each, str) for each in paths):
        is_computed = len(arguments.values) > 1 and all(_may_be_text(each, registration) for each in paths)
        paths = paths if is_computed else []
    if paths:
        branch.paths = [text(each) for each in paths]
        branch.replaces_path = registration.replaces_path
    branch.syntax = registration.syntax or branch.syntax
    branch.name = next(iter(texts(reader, arguments, registration.name)), branch.name)
    branch.namespace = next(iter(texts(reader, arguments, registration.namespace)), branch.namespace)
    branch.aliases += texts(reader, arguments, registration.aliases)
    branch.guards += given(reader, arguments, registration.guards)
    branch.is_application |= registration.is_application
    branch.keeps_commands |= registration.keeps_commands
    branch.is_group |= registration.is_group
    branch.is_default |= True in given(reader, arguments, registration.default)
    branch.default_child = next(iter(texts(reader, arguments, registration.default_child)), branch.default_child)
    if branch.framework.strict_slash in arguments.keywords:
        branch.settings[branch.framework.strict_slash] = arguments.keywords[branch.framework.strict_slash]
    branch.also_below = registration.also_below
    if registration.serves_files:
        branch.gap = "the files that are served here are not listed"


def _may_be_text(value: Value, registration: Registration) -> bool:
    """The result of a library's call is far more often middleware than a path, unless a route still needs its path."""
    if isinstance(value, Library):
        return bool(registration.serves) or "(" not in value.name
    return value is UNKNOWN or isinstance(value, str | Method)


def _fill(reader: Reader, branch: Branch, registration: Registration, arguments: Arguments) -> bool:
    """Give a branch the children that the call hands it, or that its callbacks make. Whether it was handed any."""
    before = len(branch.children)
    candidates = flattened(given(reader, arguments, registration.holds))
    for position, value in enumerate(candidates):
        value = modules.whole(reader, value)
        if registration.keys_are_names and isinstance(value, Record) and value.cls is None:
            for name, command in value.fields.items():
                add_named(reader, branch, name, command, arguments.at)
            continue
        children = [each for each in branches_in(value) if each is not branch and branch not in each.children]
        for child in children:
            branch.adopt(child)
        is_last = position == len(candidates) - 1 or not registration.path_is_optional
        if not branches_in(value) and is_last and not registration.serves:
            note_foreign(reader, branch, value, arguments.at, registration.path_is_optional)
    strangers = [each.framework for each in branch.children[before:] if each.framework is not branch.framework]
    if (registration.mounts_at_root and branch.children[before:]) or any(each.sees_whole_path for each in strangers):
        branch.paths = []
    options = given(reader, arguments, registration.options) or [Record()]
    for value in given(reader, arguments, registration.runs):
        run_plugin(reader, branch, value, options[0], arguments.at)
    return len(branch.children) > before and bool(candidates)


def add_named(reader: Reader, group: Branch, name: str, command: Value, at: At) -> None:
    """Put a command below a group, under a name that stands for its own."""
    mount = reader.branch(group.framework, at, group)
    mount.paths, mount.replaces_path = [name], True
    for child in branches_in(command):
        mount.adopt(child)
    if not mount.children:
        note_foreign(reader, mount, command, at)


def note_foreign(reader: Reader, parent: Branch, value: Value, at: At, may_be_middleware: bool = False) -> None:
    """Record that something which is mounted holds no branch that could be found."""
    if isinstance(value, Library) and not may_be_middleware:
        gap = f"what `{value.name.replace('()', '')}` registers is a library's, and is not listed"
    elif value is UNKNOWN or isinstance(value, Method) or (not may_be_middleware and isinstance(value, Record | Space)):
        gap = "what is registered here cannot be read"
    else:
        return
    reader.branch(parent.framework, at, parent).gap = gap


def run_plugin(reader: Reader, branch: Branch, plugin: Value, options: Value, at: At) -> None:
    plugin = modules.whole(reader, plugin)
    if isinstance(plugin, Library) and plugin.name.removesuffix("()") in branch.framework.data.get("unscoped", ()):
        branch.paths = []
    functions = (
        [each for each in held(plugin) if isinstance(each, Closure)] if isinstance(plugin, Library) else [plugin]
    )
    for function in functions[:1]:
        if isinstance(function, Closure):
            run(reader, function, [branch, options])
        elif function is UNKNOWN or isinstance(function, Method):
            note_foreign(reader, branch, function, at)


def decorate(reader: Reader, decorator: Decorator, function: Value) -> Value:
    branch = decorator.branch
    _take_handler(reader, branch, function, decorator.has_methods)
    if isinstance(function, Branch):
        branch.function = function.function
        if branch.methods and not branch.is_mounted:  # One function has several routes.
            both = reader.branch(branch.framework, branch.at)
            both.adopt(branch)
            both.adopt(function)
            both.function = function.function
            return both
    # The library's own decorators put the branch in the function's place. A router's leave the function as it is.
    return function if branch.is_mounted and branch.framework.kind == "route" else branch


def _take_handler(reader: Reader, branch: Branch, handler: Value, has_methods: bool) -> None:
    if isinstance(handler, Closure | ClassValue) and handler.node.name is not None:
        branch.function = handler.node.name.id
    elif isinstance(handler, Library):  # A view made from a class is given its name.
        branch.function = next((each for each in handler.given if isinstance(each, str)), "")
    if not has_methods and branch.methods:
        branch.methods = conventions.methods_of(reader, branch.framework, handler) or branch.methods


def construct(reader: Reader, cls: ClassValue) -> Value:
    return calls.call(reader, cls, Arguments(cls.scope.unit.at(cls.node)), cls.scope)
