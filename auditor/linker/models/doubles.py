"""Stand-ins, which count as mocks once the product is handed one. Many say by their names what they replace."""

from __future__ import annotations

from dataclasses import replace

from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import deep_tags, flatten, tagged
from auditor.linker.interp.values import ClassValue, Closure, Invocation, Lit, Obj, Opaque, Seq, Store, Value
from auditor.linker.models import imitations
from auditor.linker.models.imitations import Opening
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import MOCK, NO_TAGS, OWN_HANDLE, At, Tag, Tags, has, only, without
from auditor.model.timeline import Mocked
from auditor.project.doubles import DOUBLE_WORD, doubled_name, doubled_part


def tags_of(name: str, maker: Value, at: At) -> Tags:
    """The tags of what a function or class builds, if its name says that it is a double."""
    stands_for = doubled_name(name) or _stands_for(maker)
    if not stands_for:
        return NO_TAGS
    # `FakeDatabase` stands for what it implements, too.
    implemented = [spelling(node) for node in maker.node.implements] if type(maker) is ClassValue else []
    return MOCK | {Tag("double", real, None, at) for real in (stands_for, *implemented) if real}


def _stands_for(maker: Value) -> str:
    if type(maker) is Closure and maker.cls and maker.node.static and (name := doubled_name(maker.cls.name)):
        return name
    if maker.symbol is not None and (name := doubled_part(maker.symbol.name)):
        return name
    if type(maker) is Opaque and DOUBLE_WORD.search(maker.name):
        return doubled_part(".".join(maker.name.split(".")[-2:]))
    if type(maker) is not ClassValue:
        return ""
    idioms = maker.scope.unit.idioms
    is_generated = any(type(base) is Opaque and "double-base" in idioms.kinds(base.name) for base in maker.lineage)
    capitalised = maker.name[:1].upper() + maker.name[1:]  # A type that is not exported: `fakeLedger`.
    return doubled_name(capitalised) or (maker.name if is_generated else "")


def of_literal(host: Host, name: str, kind: Value, at: At) -> Tags:
    """In `NewMockLedger`, the literal is only a mock: what refers back to it must not pass for a second double."""
    if type(kind) is Opaque and "test-handle" in host.index.unit(at.path).idioms.kinds(kind.name + "()"):
        return OWN_HANDLE
    tags, maker = tags_of(name, kind, at), host.frame.function.name if host.frame else None
    is_own = maker is not None and any(tag.kind == "double" and tag.name == doubled_name(maker.id) for tag in tags)
    return MOCK if is_own else tags


def built_by(name: str, helper: Closure, result: Value, at: At) -> Value:
    """A double's own constructor is not where a test builds it: the call of that constructor is."""
    if not (result.tags or helper.cls or helper.symbol or doubled_name(name)):
        return result
    doubled = tags_of(name, helper, at)
    is_own = isinstance(result, Obj) and result.cls is not None and result.cls.scope.unit is helper.scope.unit
    if is_own and (doubled or helper.scope.unit.path != at.path):
        doubled |= {tag._replace(at=at) for tag in only(result.tags, "double")}
    if not doubled:
        return result
    twin = result.twin()
    twin.tags = without(result.tags, "double") | doubled
    return twin


def named_by(host: Host, tags: Tags, at: At) -> list[Mocked]:
    """The doubles that say what they stand in for."""
    named = sorted([tag for tag in tags if tag.kind == "double" and tag.at], key=repr)
    return [
        Mocked(tag.at or at, host.when(), (tag.symbol,) if tag.symbol else (), tag.name, handed_over=at, is_code=True)
        for tag in named
    ]


def handed_over(host: Host, tags: Tags, at: At) -> None:
    for mock in named_by(host, tags, at):
        host.emit(mock)


def stand_ins(host: Host, value: Value, wanted: ClassValue | None, at: At) -> list[Mocked]:
    """What a value replaces where the product takes it for an instance of `wanted`, if that type is known."""
    value = _bare_instance(value, at) or value
    if isinstance(value, Opaque) and value.type is not None and not has(value.tags, "mock"):
        value = tagged(value, tags_of(value.type.name, value.type, at))  # One that the product keeps for its tests.
    elif isinstance(value, Opaque) and value.type is not None and not doubled_name(value.type.name):
        return named_by(host, value.tags, at)  # A real object that holds doubles.
    verdict = imitations.judge(host, value)
    if verdict == "real":
        return []
    found = named_by(host, value.tags, at)
    if not found and verdict != "unknown":
        symbols = imitations.imitated(host, value, wanted)
        found = [Mocked(at, host.when(), symbols, handed_over=at, is_code=True)] if symbols else []
    elif found and wanted is not None and wanted.symbol and all(mock.name != wanted.name for mock in found):
        found += [replace(mock, symbols=(wanted.symbol,)) for mock in found[:1] if not mock.symbols]
    return [replace(mock, doubt="partial") for mock in found] if verdict == "partial" else found


def given(host: Host, value: Value, wanted: ClassValue | None, at: At) -> None:
    for mock in stand_ins(host, value, wanted, at):
        host.emit(mock)


def passed(host: Host, callee: Value, call: Invocation, result: Opaque) -> None:
    """A call of the product hands over the doubles among its arguments, and those in what it is called on."""
    before = len(host.events)
    made_by_factories = call.tags - deep_tags(call.values) if has(call.tags, "double") else NO_TAGS
    handed_over(host, call.callee_tags | made_by_factories, call.at)
    arguments: list[tuple[int | str, Value]] = [*enumerate(call.args), *call.keywords.items()]
    for key, value in arguments:
        if (instance := _bare_instance(value, call.at)) is not None:
            given(host, instance, None, call.at)
        elif type(value) is ClassValue:
            handed_over(host, value.tags | tags_of(value.name, value, call.at), call.at)
        elif _may_be_double(value):
            _supplied(host, value, imitations.parameter(host, callee, key), call.at)
        elif type(value) is not Lit:
            handed_over(host, deep_tags([value]), call.at)
    if len(host.events) > before and result.type is not None and _makes_new(callee, call):
        result.tags |= _held_by(host, result.type, before, call.at)


def filled(host: Host, kind: ClassValue, record: Obj, at: At) -> Tags:
    """The same for the fields of a literal of a product type. Gives the tags that this adds to it."""
    before = len(host.events)
    _supplied_fields(host, record, Opening("", kind, kind.scope), at, ())
    return _held_by(host, kind, before, at)


def _bare_instance(value: Value, at: At) -> Obj | None:
    """The name of a type with no fields is also its only value."""
    if type(value) is ClassValue and value.symbol is None and value.node.implements:
        return Obj(value.store, value, value.tags | tags_of(value.name, value, at))
    return None


def _makes_new(callee: Value, call: Invocation) -> bool:
    """A method may give back the very object that it changed, which the test can then reach by its old name."""
    is_method = isinstance(callee, Closure) and bool(callee.node.receiver) and not callee.node.static
    written = call.node.callee
    return not is_method or (isinstance(written, f.Attr) and isinstance(written.target, f.Call))


def _held_by(host: Host, kind: ClassValue, since: int, at: At) -> Tags:
    """Note that the doubles among the latest events went into one new object, and give its tag."""
    events, holder, tags = host.events, Tag("holder", "", kind.symbol, at), NO_TAGS
    for position in range(since, len(events)):
        if isinstance(event := events[position], Mocked):
            events[position], tags = replace(event, holder=holder), frozenset([holder])
    return tags


def field_set(host: Host, kind: ClassValue, name: str, function: Closure, at: At) -> None:
    """A function of the test's own is assigned to a field of a product object."""
    _supplied(host, function, imitations.field(host, Opening("", kind, kind.scope), name)._replace(type=None), at)


def _may_be_double(value: Value) -> bool:
    if type(value) is Opaque:
        return has(value.tags, "mock") or (value.type is not None and bool(doubled_name(value.type.name)))
    if type(value) is Obj:
        return value.cls is not None or any(_may_be_double(each) for each in flatten([value]) if _is_leaf(each))
    return type(value) is Closure and value.symbol is None


def _is_leaf(value: Value) -> bool:
    return type(value) is not Obj or value.cls is not None


def _supplied(host: Host, value: Value, opening: Opening, at: At, around: tuple[Store, ...] = ()) -> None:
    if isinstance(value, Obj) and value.cls is None and not imitations.has_methods_of(host, value, opening.type):
        handed_over(host, value.tags, at)
        _supplied_fields(host, value, opening, at, around)
    elif not isinstance(value, Obj) and (function := imitations.function_behind(host, opening, value)):
        host.emit(Mocked(at, host.when(), (function,), doubt="supplied", handed_over=at, is_code=True))
    elif isinstance(value, Closure) and not imitations.has_methods(opening.type):
        handed_over(host, value.tags, at)
        if opening.gives is not None:
            _made_by_factory(host, value, opening.gives, at)
    else:
        given(host, value, opening.type, at)


def _made_by_factory(host: Host, factory: Closure, wanted: ClassValue, at: At) -> None:
    """One that is named as a double is found by that name, when the product is taken to call the factory."""
    made: list[Value] = []
    host.apart(lambda: made.append(host.enter(factory, None, None, NO_TAGS)))
    product = made[0].items[0] if isinstance(made[0], Seq) and made[0].items else made[0]
    if not has(product.tags, "double"):
        given(host, product, wanted, at)


def _supplied_fields(host: Host, record: Obj, opening: Opening, at: At, around: tuple[Store, ...]) -> None:
    """`around` are the records that hold this one, which it may hold in turn."""
    for name, written in record.store.vars.items():
        value = _bare_instance(written, at) or written
        if _may_be_double(value) and record.store not in around:
            _supplied(host, value, imitations.field(host, opening, name), at, (*around, record.store))
        elif type(value) is not Lit:
            handed_over(host, deep_tags([value]), at)
