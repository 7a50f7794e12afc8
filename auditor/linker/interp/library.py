"""What the interpreter asks of whoever knows about libraries."""

from __future__ import annotations

from typing import Protocol

from auditor.index.units import Unit
from auditor.linker.interp.events import Check, Event
from auditor.linker.interp.values import ClassValue, Closure, Invocation, Lit, Obj, Opaque, Scope, Value
from auditor.model import facts as f
from auditor.model.symbols import At, Tags


class Library(Protocol):
    def call(self, callee: Opaque, call: Invocation) -> Value:
        """The result of calling code that is not interpreted."""

    def text_member(self, text: Lit, name: str, unit: Unit) -> Value:
        """A member of a known scalar."""

    def declares(self, callee: Value, written: f.Node, unit: Unit) -> bool:
        """Whether a call declares a test, a group or a hook, so that the functions in its arguments must wait."""

    def declared_by_name(self, call: Invocation) -> bool:
        """Declare a test if the callee's name alone makes the call one, and say whether it does."""

    def expanded(self, function: Closure) -> None:
        """A macro's expansion defines a test function."""

    def helper_returned(self, name: str, helper: Closure, call: Invocation, result: Value) -> Value:
        """The result of a test-side function, with what its name says about it."""

    def product_called(self, callee: Value, call: Invocation, result: Opaque, derived: bool) -> None: ...

    def made_by(self, name: str, maker: Value, at: At, is_literal: bool = False) -> Tags:
        """The tags of what a class or function builds, if it is a double."""

    def filled(self, kind: ClassValue, record: Obj, at: At) -> Tags:
        """A literal of a product type is given these fields. Gives the tags that this adds to it."""

    def opened(self, manager: Value, at: At) -> None:
        """A `with` enters a context manager."""

    def closed(self, manager: Value, opening: list[Event], at: At) -> None:
        """It leaves it. `opening` is what happened while the statement's managers were made."""

    def begun(self, decorators: list[Value], args: list[Value], at: At) -> list[Value]:
        """A decorated function starts. Gives its arguments, with what the decorators make of them."""

    def ended(self, decorators: list[Value], at: At) -> None: ...

    def replaced(self, old: Value, new: Value, at: At) -> None:
        """A top-level name of the product is assigned to."""

    def assigned(self, owner: Value, name: str, value: Value, node: f.Node, scope: Scope) -> None:
        """A member of something that is not the test's is assigned to."""

    def assigned_item(self, owner: Opaque, key: Value, value: Value, node: f.Node, scope: Scope) -> bool:
        """The same for an item. True if the owner is a table of replacements."""

    def deleted_item(self, owner: Opaque, key: Value, node: f.Node, scope: Scope) -> None: ...

    def dropped(self, value: Value, node: f.Call, scope: Scope) -> None:
        """The value of a call is thrown away."""

    def ignored(self, value: Value, node: f.Node, scope: Scope) -> None:
        """A comparison stands alone, or a value is given to the name that keeps nothing."""

    def left_uncalled(self, value: Opaque, node: f.Attr, scope: Scope, returned: bool) -> None:
        """A statement ends in a member."""

    def expects_code(self, check: Check, unit: Unit) -> bool:
        """Whether a check says anything of a status or an exit code."""
