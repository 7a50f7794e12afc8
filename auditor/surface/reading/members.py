"""The members of values, and the product's classes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.index.mentions import likeliest_first
from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.languages.base import ROOT
from auditor.model import facts as f
from auditor.model.nodes import names_in, spelling, statements_in
from auditor.model.symbols import At
from auditor.surface import conventions
from auditor.surface.frameworks import helpers
from auditor.surface.reading import modules, registering
from auditor.surface.reading.values import (
    UNKNOWN,
    Branch,
    ClassValue,
    Closure,
    Library,
    Method,
    Record,
    Scope,
    Value,
)

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader

_LONGEST_NAME = 200
_SUPER = "<super>"


def member(reader: Reader, owner: Value, name: str) -> Value:
    meaning = helpers("members").get(name)
    if meaning == "same" and isinstance(owner, str):  # It is the member of an enumeration.
        return owner
    if isinstance(owner, Space) and meaning in ("module-name", "module-folder"):
        folder = owner.module.key.rpartition("/")[0] if owner.module.files else owner.module.key
        return owner.module.name if meaning == "module-name" else [f"{ROOT}/{folder}"]
    if isinstance(owner, Space):
        return modules.member(reader, owner, name)
    if isinstance(owner, Record):
        return _of_record(reader, owner, name)
    if isinstance(owner, ClassValue) and helpers("methods").get(name) == "subclasses":
        return Method(owner, name)
    if isinstance(owner, ClassValue):
        return _bound(reader, _of_class(reader, lineage(reader, owner), name, owner), owner)
    if isinstance(owner, Library):
        return _of_library(reader, owner, name)
    if isinstance(owner, Branch):
        if name in owner.settings:
            return owner.settings[name]
        is_alias = name in owner.framework.same and not owner.framework.is_fluent
        return owner if is_alias else _extension(reader, owner, name) or Method(owner, name)
    if isinstance(owner, Method):
        settings = owner.owner.settings if isinstance(owner.owner, Branch) else {}
        return settings.get(f"{owner.name}.{name}", Method(UNKNOWN, name))
    return Method(owner, name) if isinstance(owner, str | list | Closure) or owner is UNKNOWN else UNKNOWN


def _extension(reader: Reader, branch: Branch, name: str) -> Closure | None:
    """A method that the product adds to a framework's type."""
    framework = branch.framework
    if not framework.is_extensible or name in framework.methods:
        return None
    for path in filter(reader.has_signs, reader.index.layout.product_files(reader.language, f" {name}")):
        unit = reader.index.unit(path)
        for kind in framework.types:
            if node := unit.methods.get(kind.rpartition(".")[2], {}).get(name):
                return Closure(node, modules.load(reader, unit), None, branch)
    return None


def _of_library(reader: Reader, owner: Library, name: str) -> Value:
    if name in owner.keywords:
        return owner.keywords[name]
    dotted = f"{owner.name}.{name}"
    if helpers("functions").get(dotted) == "verb":
        return registering.method_names([dotted])[0]
    if dotted not in reader.calls and (shared := registering.shared(reader, owner.name, name)) is not None:
        return shared
    if (setting := conventions.setting(reader, owner.name, name)) is not UNKNOWN:
        return setting
    return Library(dotted, owner.given) if len(dotted) < _LONGEST_NAME else UNKNOWN


def _of_record(reader: Reader, record: Record, name: str) -> Value:
    if record.fields.get(name, UNKNOWN) is not UNKNOWN:
        return record.fields[name]
    if record.cls is None:
        return Method(record, name)
    line = lineage(reader, record.cls)
    if _SUPER in record.fields:
        instance = record.fields[_SUPER]
        found = _of_class(reader, line[1:], name, instance)
        is_constructor = isinstance(found, Library) and name == record.cls.node.constructor
        return Method(record, "") if is_constructor else _bound(reader, found, instance)
    found = _of_class(reader, [each for each in line if isinstance(each, ClassValue)], name, record)
    if found is not UNKNOWN:
        return _bound(reader, found, record)
    for base in record.cls.node.bases:  # An embedded value is a field, named after its type.
        if spelling(base) != name and (embedded := record.fields.get(spelling(base), UNKNOWN)) is not UNKNOWN:
            return member(reader, embedded, name)
    if record.base is not None:
        return member(reader, record.base, name)
    found = _of_class(reader, line, name, record)
    return Method(UNKNOWN, name) if found is UNKNOWN else found


def _bound(reader: Reader, value: Value, receiver: Value) -> Value:
    if not isinstance(value, Closure) or value.owner is None:
        return value
    bound = Closure(value.node, value.scope, value.owner, receiver)
    if value.node.role == "property":
        return registering.run(reader, bound, [])
    return bound if value.node.body else Method(UNKNOWN, value.node.name.id if value.node.name else "")


def _of_class(reader: Reader, line: list[ClassValue | Library], name: str, asker: Value) -> Value:
    for each in line:
        if isinstance(each, ClassValue) and (found := _own_member(reader, each, name, asker)) is not UNKNOWN:
            return found
    for each in line:
        if isinstance(each, Library):
            return Library(f"{each.name}.{name}", [asker])
    if isinstance(asker, ClassValue) and conventions.derives(reader, asker, name):
        return Method(asker, name)
    return UNKNOWN


def _own_member(reader: Reader, cls: ClassValue, name: str, asker: Value) -> Value:
    if name in cls.members:
        return cls.members[name]
    for method in methods(reader, cls, name):
        return method
    for node in reversed(list(statements_in(cls.node.body))):
        if isinstance(node, f.Assign) and spelling(node.target) == name:
            return _field(reader, cls, name, node, asker)
    return UNKNOWN


def _field(reader: Reader, cls: ClassValue, name: str, node: f.Assign, asker: Value) -> Value:
    """A field's first value. Each instance has its own where the constructor's code would have made it."""
    store = asker.fields if isinstance(asker, Record) else cls.members
    if store.get(name, UNKNOWN) is not UNKNOWN or (cls.node, name) in reader.remembered:
        return store.get(name, UNKNOWN)
    reader.remembered[cls.node, name] = UNKNOWN  # It may be defined by way of itself.
    scope = Scope(cls.scope.unit, cls.scope)
    if node.value:
        for inner in f.walk(node.value):
            if isinstance(inner, f.Name) and (sibling := _own_member(reader, cls, inner.id, asker)) is not UNKNOWN:
                scope.variables[inner.id] = sibling
    receivers = {each.receiver for each in cls.node.body if isinstance(each, f.Function) and each.receiver}
    scope.variables.update(dict.fromkeys(receivers, asker))
    value = reader.evaluate(node.value, scope)
    del reader.remembered[cls.node, name]
    store[name] = of_type(reader, node.type, scope) if value is UNKNOWN and node.type else value
    reader.keep_registry(cls.scope.unit, name, store[name], asker if isinstance(asker, Record) else cls)
    return store[name]


def methods(reader: Reader, cls: ClassValue, name: str = "") -> list[Closure]:
    """A class's own methods, or those of one name, also where they are written outside it."""
    found = methods_in(reader, cls.scope.unit, cls, name)
    others = list(_neighbours(reader, cls))
    if name and others:
        others = likeliest_first(reader.project, reader.index.mentioning(tuple(others), name), name)
    for path in others:
        if not (name and any(each.node.body for each in found)):
            found += methods_in(reader, reader.index.unit(path), cls, name)
    return sorted(found, key=lambda each: not each.node.body)


def methods_in(reader: Reader, unit: Unit, cls: ClassValue, name: str = "") -> list[Closure]:
    """Those of them that are written in one file."""
    inside = statements_in(cls.node.body) if unit is cls.scope.unit else ()
    own = [node for node in inside if isinstance(node, f.Function) and node.name and name in ("", node.name.id)]
    outside = [node for key, node in unit.methods.get(cls.name, {}).items() if name in ("", key) and not node.for_tests]
    return [
        *(Closure(node, cls.scope, cls) for node in own),
        *(Closure(node, modules.load(reader, unit), cls) for node in outside),
    ]


def _neighbours(reader: Reader, cls: ClassValue) -> tuple[str, ...]:
    """The other files of a class's package that may give it methods."""
    if cls.neighbours is None:
        home = cls.scope.unit
        files = reader.index.mentioning(home.module.files, cls.name)
        cls.neighbours = tuple([path for path in files if path != home.path and reader.index.layout.is_product(path)])
    return cls.neighbours


def lineage(reader: Reader, cls: ClassValue) -> list[ClassValue | Library]:
    """The class and all its bases, in the order in which members are looked up."""
    if not cls.lineage:
        cls.lineage.append(cls)
        for node in cls.node.bases:
            written = node.main if isinstance(node, f.TypeUse) else node
            base = modules.whole(reader, reader.evaluate(written, cls.scope))
            if isinstance(base, ClassValue):
                cls.lineage.extend([each for each in lineage(reader, base) if each not in cls.lineage])
            elif isinstance(base, Library):
                cls.lineage.append(base)
    return cls.lineage


def superclass(reader: Reader, scope: Scope) -> Value:
    """The receiver of the enclosing method, as its bases see it."""
    around: Scope | None = scope
    while around is not None:
        if around.function is not None and around.function.owner is not None:
            return Record({_SUPER: around.function.receiver}, around.function.owner)
        around = around.parent
    return UNKNOWN


def instance_behind(value: Value) -> Record | None:
    """The instance that a result of `superclass` stands for."""
    found = value.fields.get(_SUPER) if isinstance(value, Record) else None
    return found if isinstance(found, Record) else None


def structure(cls: ClassValue, fields: dict[str, Value]) -> Record:
    """An instance from the values of its fields, which are given by name or by position."""
    names = [name.id for node in cls.node.body if isinstance(node, f.Assign) for name in names_in(node.target)]
    by_position = {str(position): name for position, name in enumerate(names)}
    return Record({by_position.get(key, key): value for key, value in fields.items()}, cls)


def of_type(reader: Reader, annotation: f.TypeUse, scope: Scope) -> Value:
    """A value of which only the type is known."""
    kind = reader.evaluate(annotation.main, scope)
    if isinstance(kind, ClassValue) and kind.node.kind == "class":
        return Record({}, kind)
    if isinstance(kind, Library) and annotation.main is not None:
        return registering.assumed(reader, kind.name, scope.unit.at(annotation.main))
    return UNKNOWN


def write(reader: Reader, owner: Value, name: str, value: Value, at: At) -> None:
    if isinstance(owner, Record):
        owner.fields[name] = value
        if owner.cls is not None:
            reader.keep_registry(owner.cls.scope.unit, name, value, owner)
        if isinstance(owner.base, Branch):
            write(reader, owner.base, name, value, at)
    elif isinstance(owner, ClassValue):
        owner.members[name] = value
    elif isinstance(owner, Space) and isinstance(value, list):
        if home := reader.index.declaring(owner.module.files, name):
            reader.bind(f.Name(at.start, at.end, name), value, modules.load(reader, home))
    elif isinstance(owner, Branch):
        registering.write(reader, owner, name, value, at)
    elif isinstance(owner, Method) and isinstance(owner.owner, Branch):  # It is a mapping, such as of settings.
        owner.owner.settings[f"{owner.name}.{name}"] = value
        made_by = owner.owner.registration
        if made_by and made_by.keys_are_names and owner.name in made_by.holds:
            registering.add_named(reader, owner.owner, name, value, at)


def subclasses(reader: Reader, cls: ClassValue) -> Value:
    """Those that name the class as a base, in the files that have been loaded."""
    for unit in list(reader.scopes):
        if cls.name.encode() in reader.project.source(unit.path).data:
            modules.declared_in(reader, unit)
    return [each for each in reader.classes if lineage(reader, each)[1:2] == [cls]]
