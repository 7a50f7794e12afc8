"""Finding the operations behind each entrypoint.

The handler is run first. Then each function of the scope that shows signs of registration, and that this never
entered, is run by itself. What such a function registers is listed if the handler gave nothing, and is otherwise a
gap, so that a call which could not be followed never shortens the list in silence.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from auditor.index.names import Index, Space
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.documents import Entrypoint
from auditor.model.globs import Globs
from auditor.model.nodes import spelling
from auditor.model.surface import KINDS, Gap, Operation, Table
from auditor.model.symbols import At
from auditor.surface import conventions
from auditor.surface.conventions import folders
from auditor.surface.listing import Listing
from auditor.surface.reading import members, modules, registering, registries
from auditor.surface.reading.reader import MOST_STEPS, ExhaustedError, Reader
from auditor.surface.reading.values import Branch, ClassValue, Closure, Library, Record, Value, branches_in
from auditor.surface.routes import Router

_NOT_REACHED = "is registered here, but not shown to be reached from the handler of `{}`"


@dataclass(slots=True)
class _Reading:
    """`roots` are the handler's branches, and `strays` the others that nothing mounts."""

    entrypoint: Entrypoint
    listing: Listing
    roots: list[Branch] = field(default_factory=list)
    strays: list[Branch] = field(default_factory=list)
    given_urls: dict[str, list[str]] = field(default_factory=dict)


def find(index: Index) -> Table:
    """The operations of every entrypoint that serves routes or has commands."""
    entrypoints = index.project.documents.entrypoints
    wanted = [each for each in entrypoints if not each.planned and (each.type in KINDS or each.openapi)]
    readings = [_read(index, each) for each in wanted if not each.openapi]
    for reading in readings:
        for root in reading.roots:
            reading.listing.add(root)
    for reading in readings:
        if not reading.roots:
            _adopt_strays(reading, {place for each in readings for place in each.listing.places})
    listed = {place for each in readings for place in each.listing.places}
    tables = {}
    for reading in readings:
        _note_strays(reading, listed)
        tables[reading.entrypoint.name] = _table(reading)
    for entrypoint in wanted:
        if entrypoint.openapi:
            from auditor.surface import openapi

            tables[entrypoint.name] = openapi.read(index.project, entrypoint, entrypoint.openapi)
    in_order = [tables[each.name] for each in wanted]
    operations = tuple(each for table in in_order for each in table.operations)
    return Table(operations, tuple(each for table in in_order for each in table.gaps))


def _read(index: Index, entrypoint: Entrypoint) -> _Reading:
    project, kind = index.project, KINDS[entrypoint.type]
    reading = _Reading(entrypoint, Listing(project, entrypoint.name))
    in_scope = Globs(target.path for target in entrypoint.scope).match
    handlers = [(path, each.symbol) for each in entrypoint.handlers for path in _files(index, each.path)]
    files = [path for path in index.layout.product_files() if in_scope(path)]
    for language in dict.fromkeys(project.code[path] for path in [path for path, _ in handlers] or files):
        reader = Reader(index, language, kind)
        own = [(path, symbol) for path, symbol in handlers if project.code[path] == language]
        reader.programs.update(path for path, _ in own)
        scoped = [path for path in files if project.code[path] == language]
        roots: list[Branch] = []
        try:
            roots += _run_handlers(reader, own)
            roots += _file_routes(reader, scoped)
            for at, name in registries.unread(reader):
                reading.listing.note(at, f"this may add to `{name}`, but is not shown to run at start-up")
            _run_the_rest(reader, scoped)
            if not any(map(_holds_operations, roots)):
                conventions.finish(reader)
            reading.given_urls |= conventions.given_urls(reader)
        except (ExhaustedError, RecursionError):
            reason = f"the start-up of `{entrypoint.name}` is too long or too deep to follow past {MOST_STEPS:,} steps"
            reading.listing.gaps.append(Gap(entrypoint.name, "", entrypoint.place, reason))
        is_whole = len(own) == 1 and all(each.is_application for each in roots)
        reading.roots += _chosen(roots) if is_whole else _outermost(_chosen(roots), reader.branches)
        reading.strays += [each for each in reader.branches if not each.is_mounted and each not in reading.roots]
    return reading


def _files(index: Index, pattern: str) -> list[str]:
    code = index.project.code
    return [pattern] if pattern in code else list(filter(Globs([pattern]).match, index.layout.product_files()))


def _run_handlers(reader: Reader, handlers: list[tuple[str, str | None]]) -> list[Branch]:
    """The branches that the handlers are or give. Where there are none, the applications that they build."""
    found: list[Branch] = []
    for path, symbol in handlers:
        unit = reader.index.unit(path)
        modules.load(reader, unit)
        names = [symbol] if symbol else [*unit.facts.exports, *(["main"] if unit.declares("main") else [])]
        for name in names:
            before = len(reader.branches)
            value: Value = Space(unit.module)
            for step in name.split("."):
                owner = Record({}, value) if isinstance(value, ClassValue) else value
                value = modules.whole(reader, owner) if step == f.WHOLE else members.member(reader, owner, step)
            if symbol or name in ("main", "default", f.WHOLE):
                value = _started(reader, value)
            given = [each for each in branches_in(value) if symbol or not each.is_mounted]
            found += given or (_applications(reader.branches[before:]) if reader.kind == "route" else [])
    conventions.finish(reader)
    # A program may keep its commands' parser to itself, and give back one that reads only some options.
    return found if any(each.children for each in found) else [*found, *_applications(reader.branches)]


def _applications(branches: list[Branch]) -> list[Branch]:
    return [each for each in branches if each.is_application and not (each.is_mounted or each.is_assumed)]


def _started(reader: Reader, value: Value) -> Value:
    if isinstance(value, ClassValue):
        instance = registering.construct(reader, value)
        if reader.kind == "route" and not branches_in(instance):
            for method in members.methods(reader, value):
                if method.node not in reader.entered and _has_signs(reader, method):
                    registering.run(reader, Closure(method.node, method.scope, value, instance), [])
        return instance
    if isinstance(value, Library) and not branches_in(value):
        value = next((each for each in value.given if isinstance(each, Closure)), value)
    if not isinstance(value, Closure) or value.node in reader.entered:
        return value
    before = len(reader.branches)
    result = registering.run(reader, value, _named_parameters(reader, value))
    parameters = [
        each for each in reader.branches[before:] if each.is_assumed and each.at.path == value.scope.unit.path
    ]
    return result if branches_in(result) else [each for each in parameters if each.is_application]


def _named_parameters(reader: Reader, function: Closure) -> list[Value]:
    """An application for a function that a framework's own command starts, which it calls by a customary name."""
    for parameter in function.node.params[:1]:
        for framework in reader.frameworks:
            if framework.data.get("first-parameter") == spelling(parameter.target):
                at = function.scope.unit.at(parameter)
                return [registering.assumed(reader, framework.application_types[0], at)]
    return []


def _file_routes(reader: Reader, files: list[str]) -> list[Branch]:
    found = []
    for framework in reader.frameworks:
        if framework.convention == "file-routes":
            resolver = reader.project.resolver(reader.language)
            for package in dict.fromkeys(map(resolver.package_of, sorted(reader.programs) or files)):
                found.append(folders.file_routes(reader, framework, package, files))
    return [each for each in found if each is not None]


def _run_the_rest(reader: Reader, files: list[str]) -> None:
    functions: list[Closure] = []
    for path in filter(reader.has_signs, files):
        unit = reader.index.unit(path)
        for home in [unit, *(inner for inner in unit.inline_modules() if inner.is_product)]:
            for declared in modules.declared_in(reader, home):
                if isinstance(declared, Closure):
                    functions.append(declared)
                else:
                    conventions.branch_of_class(reader, declared)
            functions += _methods_in(reader, home)
    signed = [each for each in functions if _has_signs(reader, each)]
    called = {spelling(node.callee) for each in signed for node in f.walk(*each.node.body) if isinstance(node, f.Call)}
    # Callers go first, since they give the others their arguments.
    for function in sorted(signed, key=lambda each: each.node.name is not None and each.node.name.id in called):
        if function.node not in reader.entered:
            registering.run(reader, function, [])
    for function in list(reader.closures.values()):
        if function.node not in reader.entered and _has_signs(reader, function):
            registering.run(reader, function, [])


def _methods_in(reader: Reader, unit: Unit) -> list[Closure]:
    found = []
    for name in dict.fromkeys([*unit.methods, *(each.name.id for each in unit.declarations() if each.name)]):
        if isinstance(cls := modules.global_name(reader, unit, name), ClassValue):
            found += members.methods_in(reader, unit, cls)
    return [Closure(each.node, each.scope, each.owner, Record({}, each.owner)) for each in found]


def _has_signs(reader: Reader, function: Closure) -> bool:
    node, data = function.node, reader.project.source(function.scope.unit.path).data
    start = node.name.start if node.name else node.start
    if node.role == "test" and not node.decorators:
        return False
    return any(framework.has_signs(data[start : node.end]) for framework in reader.frameworks)


def _chosen(roots: list[Branch]) -> list[Branch]:
    """The roots that have something below them. A program without commands is one operation, however it is built."""
    roots = list(dict.fromkeys(roots))
    fruitful = [each for each in roots if _holds_operations(each)]
    return fruitful or [each for each in roots if each.framework.kind == "command"][-1:]


def _outermost(roots: list[Branch], branches: list[Branch]) -> list[Branch]:
    """Where the handlers name routers, the application that they are part of, since that gives them their prefixes."""
    tops = _applications(branches)
    inside = {top: {each.at for each in _all(top)[1:]} for top in tops}
    found = [next((top for top in tops if root.at in inside[top]), root) for root in roots]
    return list(dict.fromkeys(found))


def _holds_operations(root: Branch) -> bool:
    return (
        bool(root.children)
        if root.framework.kind == "command"
        else any(each.methods or each.gap for each in _all(root))
    )


def _all(root: Branch) -> list[Branch]:
    found = {root: None}
    pending = [root]
    for branch in pending:
        fresh = [child for child in branch.children if child not in found]
        found.update(dict.fromkeys(fresh))
        pending += fresh
    return list(found)


def _adopt_strays(reading: _Reading, listed: set[At]) -> None:
    """With nothing from the handler, take what the scope builds and no other entrypoint has."""
    free = [
        each for each in reading.strays if _holds_operations(each) and each.at not in listed and not each.is_foreign
    ]
    applications = [each for each in free if each.is_application]
    built = [each for each in applications if not each.is_assumed]
    chosen = built or applications or free
    if KINDS[reading.entrypoint.type] == "command" and len(chosen) > 1:
        return
    for root in chosen:
        if not any(each.at in reading.listing.places for each in _all(root) if each.methods):
            reading.listing.add(root)
            if not root.is_application and root.framework.kind == "route":
                reading.listing.note(
                    root.at, "where these routes are mounted cannot be read, so they may lack a prefix"
                )


def _note_strays(reading: _Reading, listed: set[At]) -> None:
    for root in reading.strays:
        if root.framework.kind == "route":
            missed = [each for each in _all(root) if each.methods and each.at not in listed]
        else:
            missed = [each for each in _all(root)[1:] if each.at not in listed]
            missed = [each for each in missed if not each.is_assumed and (each.paths or each.function)]
        if missed and root not in reading.roots:
            reading.listing.note(
                missed[0].at, f"a {root.framework.kind} {_NOT_REACHED.format(reading.entrypoint.name)}"
            )
            listed.update(each.at for each in missed)


def _table(reading: _Reading) -> Table:
    entrypoint, listing = reading.entrypoint, reading.listing
    if not listing.operations and KINDS[entrypoint.type] == "route":
        reason = f"no route of `{entrypoint.name}` was found; name a document that lists them in its field `openapi`"
        listing.gaps.append(Gap(entrypoint.name, "", entrypoint.place, reason))
    elif not listing.operations and not reading.roots:
        reason = f"`{entrypoint.name}` uses no framework that is known, so it is listed as one command"
        listing.gaps.append(Gap(entrypoint.name, "", entrypoint.place, reason))
        listing.operations.append(Operation(entrypoint.name, "command", "", entrypoint.name, entrypoint.place))
    elif not listing.operations and not listing.gaps:
        listing.gaps.append(Gap(entrypoint.name, "", entrypoint.place, f"no command of `{entrypoint.name}` was found"))
    first: dict[tuple[str, str], Operation] = {}
    names = {(each.method, each.name) for each in listing.operations}
    for each in listing.operations:
        # A route that is also mounted below a computed prefix is one route.
        plain = each.method, each.name.removeprefix("/…") or "/"
        key = plain if plain in names else (each.method, each.name)
        known = first.setdefault(key, each._replace(name=key[1]))
        shapes, labels = dict.fromkeys(known.shapes + each.shapes), dict.fromkeys(known.labels + each.labels)
        is_guarded = known.is_guarded and each.is_guarded
        first[key] = known._replace(shapes=tuple(shapes), labels=tuple(labels), is_guarded=is_guarded)
    return Table(_labelled(tuple(first.values()), reading.given_urls), tuple(dict.fromkeys(listing.gaps)))


def _labelled(operations: tuple[Operation, ...], given_urls: dict[str, list[str]]) -> tuple[Operation, ...]:
    """A method that gives a URL is one more name of each route that it may give."""
    for method, urls in given_urls.items():
        router = Router(operations)
        found = {each for url in urls for part in router.match("", url) for each in part}
        operations = tuple(
            each._replace(labels=(*each.labels, f"{method}()")) if each in found else each for each in operations
        )
    return operations
