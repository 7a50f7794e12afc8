"""An entry in a container's table of overrides, which may or may not put a double in a component's place."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.linker import classes, entering, outlines
from auditor.linker.library import doubles, mocks
from auditor.linker.operations import options
from auditor.linker.values import ClassValue, Closure, Obj, Opaque, Value
from auditor.model.symbols import NO_TAGS, At, has

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def override(m: Machine, key: Value, provider: Value, at: At) -> None:
    """`key` is a class, or a function that makes a component. `provider` makes what is used instead."""
    made = provider
    if isinstance(provider, Closure) and not provider.scope.unit.is_product and not m.run.quiet:
        made = entering.enter(m, provider, None, callback_tags=NO_TAGS)
    component = outlines.returned_type(m, key) if isinstance(key, Closure) and key.symbol else key
    is_real = isinstance(component, ClassValue) and all(_is_real(m, each, component) for each in options(made))
    if component is not key or not is_real:
        mocks.replace(m, key, provider, at)
    is_known = has(made.tags, "mock") or isinstance(made, Obj | ClassValue)
    if component is not None and component is not key and is_known and not is_real:
        mocks.replace(m, component, None, at)
    named = doubles.double_tags(made.name, made, at) if isinstance(made, ClassValue) else NO_TAGS
    doubles.handed_over(m, frozenset(tag._replace(at=at) for tag in made.tags | named), at)


def _is_real(m: Machine, value: Value, component: ClassValue) -> bool:
    """Whether a value is the component, or a subclass from the product itself, or an instance of either."""
    cls = value.type if isinstance(value, Opaque) else value
    if not isinstance(cls, ClassValue) or cls.symbol is None or doubles.doubled_name(cls.name):
        return False
    return any(each.node is component.node for each in classes.own_classes(m, cls))
