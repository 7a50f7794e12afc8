"""Stand-ins that are known by their names, and that count as mocks once the product is handed one."""

from __future__ import annotations

from auditor.linker.interp.host import Host
from auditor.linker.interp.values import ClassValue, Closure, Obj, Opaque, Value
from auditor.model.nodes import spelling
from auditor.model.symbols import MOCK, NO_TAGS, At, Tag, Tags, only, without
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
    tags, maker = tags_of(name, kind, at), host.frame.function.name if host.frame else None
    is_own = maker is not None and any(tag.kind == "double" and tag.name == doubled_name(maker.id) for tag in tags)
    return MOCK if is_own else tags


def built_by(name: str, helper: Closure, result: Value, at: At) -> Value:
    """A double's own constructor is not where a test builds it: the call of that constructor is."""
    doubled = tags_of(name, helper, at)
    is_own = isinstance(result, Obj) and result.cls is not None and result.cls.scope.unit is helper.scope.unit
    if is_own and (doubled or helper.scope.unit.path != at.path):
        doubled |= {tag._replace(at=at) for tag in only(result.tags, "double")}
    if not doubled:
        return result
    twin = result.twin()
    twin.tags = without(result.tags, "double") | doubled
    return twin


def handed_over(host: Host, tags: Tags, at: At) -> None:
    for tag in sorted([tag for tag in tags if tag.kind == "double" and tag.at], key=repr):
        host.emit(Mocked(tag.at or at, host.when(), (tag.symbol,) if tag.symbol else (), tag.name, handed_over=at))
