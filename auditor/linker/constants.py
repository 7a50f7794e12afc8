"""The values that a test wrote down, and how each is spelt in a relation or a row."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.linker.interp.operations import contents, flatten
from auditor.linker.interp.values import ClassValue, Invocation, Lit, Many, Obj, Opaque, Seq, Value
from auditor.linker.models import codes
from auditor.model.symbols import has
from auditor.model.timeline import UNKNOWN
from auditor.project.idioms import Idioms, last_name

_MAX_DEPTH = 6


def constants_in(whole: Value, idioms: Idioms, depth: int = _MAX_DEPTH) -> Iterator[str]:
    """The constants in a value and in the calls that built it, each spelt as in a relation."""
    for value in flatten([whole]):
        if isinstance(value, Lit):
            yield repr(value.value)
        elif (number := codes.number(value, idioms)) is not None:
            yield repr(number)
        elif value.symbol is not None:
            yield last_name(value.symbol.name)
        elif isinstance(value, Opaque) and _is_named_constant(value):
            yield last_name(value.name)
        elif isinstance(value, Opaque) and value.call and depth > 1 and not has(value.tags, "reply", "run"):
            for given in value.call.values:
                yield from constants_in(given, idioms, depth // 2)


class Constants:
    def __init__(self, idioms: Idioms) -> None:
        self._idioms = idioms

    def is_one(self, value: Value) -> bool:
        """Whether the test wrote the value down, and did not get it by acting."""
        if isinstance(value, Many):
            written = [option for option in value.options if self.is_one(option)]
            # A variable may start out empty, and then be given what the product gave.
            is_filled = bool(value.tags) and all(isinstance(option, Lit) and not option.value for option in written)
            return bool(written) and not is_filled and not has(value.tags, "reply", "run", "direct")
        if isinstance(value, Opaque):
            if (fields := struct_fields(value)) is not None:
                return bool(fields.store.vars) and not has(value.tags, "reply", "run")
            is_written = _is_named_constant(value) or self._is_built(value) or self._laid_out(value) is not None
            return is_written or codes.number(value, self._idioms) is not None
        if isinstance(value, Obj):
            return value.cls is None
        return isinstance(value, Lit | ClassValue) or (isinstance(value, Seq) and value.exact)

    def _is_built(self, value: Opaque) -> bool:
        """As `Some(2)` and `approx(1.5)` are, by a function that only wraps constants, or as a record that has some."""
        call = value.call
        if call is None or not value.name.endswith(")") or not _given(call):
            return False
        if last_name(call.name) in self._idioms.words("size") and any(map(is_empty, call.values)):
            return False
        if "builds-predicate" in call.kinds:
            return all(self.is_one(given) for given in _given(call))
        is_function = value.origin in ("", "library") and (call.earlier is None or "expected-call" in call.kinds)
        is_wrapper = is_function and not has(value.tags, "acted", "reply", "run", "entry")
        is_instance = value.type is not None and value.type.name == last_name(call.name)
        is_record = is_instance and not has(value.tags, "reply", "run") and any(map(self.is_one, call.values))
        return is_record or (is_wrapper and all(self.is_one(given) for given in call.values))

    def _laid_out(self, value: Opaque) -> Lit | None:
        """The text that a value is, apart from its case, its margins or its division into lines."""
        call = value.call
        if call is None or value.tags or last_name(call.name) not in self._idioms.words("lays-out"):
            return None
        if isinstance(call.receiver, Opaque):
            return self._laid_out(call.receiver)
        return call.receiver if isinstance(call.receiver, Lit) else None

    def spellings(self, value: Value, depth: int = _MAX_DEPTH) -> frozenset[str]:
        if isinstance(value, Many):
            return frozenset([spelt for option in value.options for spelt in self.spellings(option, depth)])
        return frozenset({self._spelt(value, depth)})

    def _spelt(self, value: Value, depth: int) -> str:
        def inner(part: Value) -> str:
            return "|".join(sorted(self.spellings(part, depth - 1)))

        if not depth or not self.is_one(value):
            return UNKNOWN
        if isinstance(value, Lit):
            return repr(value.value)
        if isinstance(value, Opaque) and (written := self._laid_out(value)) is not None:
            return repr(written.value)
        if isinstance(value, Opaque) and (literal := struct_fields(value)) is not None:
            return last_name(value.name).removesuffix("()") + self._spelt(literal, depth)
        if isinstance(value, Seq):
            return f"[{', '.join(map(inner, value.items))}]"
        if isinstance(value, Obj):
            fields = [
                f"{UNKNOWN if key[:1] == '<' else key}: {inner(field)}" for key, field in value.store.vars.items()
            ]
            return f"{value.variant}{{{', '.join(sorted(fields))}}}"
        if isinstance(value, Opaque) and (call := value.call) is not None and self._is_built(value):
            if "keyword-record" in call.kinds and not call.args:
                return f"{{{', '.join(sorted([f'{key}: {inner(field)}' for key, field in call.keywords.items()]))}}}"
            return f"{last_name(call.name)}({', '.join(map(inner, _given(call)))})"
        if (number := codes.number(value, self._idioms)) is not None:
            return repr(number)
        if value.symbol is not None:
            return last_name(value.symbol.name)
        return last_name(value.name) if isinstance(value, Opaque | ClassValue) else UNKNOWN


def is_empty(value: Value) -> bool:
    return isinstance(value, Obj | Seq) and not contents(value)


def struct_fields(value: Opaque) -> Obj | None:
    """The fields of a product's struct, if the test wrote it out."""
    return value.inner if value.call is None and value.type is not None and isinstance(value.inner, Obj) else None


def _given(call: Invocation) -> list[Value]:
    """A predicate may be built on another."""
    is_joined = "builds-predicate" in call.kinds and call.earlier is not None and call.receiver is not None
    return [call.receiver, *call.values] if is_joined and call.receiver is not None else call.values


def _is_named_constant(value: Opaque) -> bool:
    if value.symbol is not None:
        return value.symbol.kind in ("constant", "enum", "exception") or last_name(value.symbol.name)[:1].isupper()
    is_plain = value.call is None and not has(value.tags, "acted") and "(" not in value.name
    return is_plain and value.name[:1] not in ("?", "<") and last_name(value.name)[:1].isupper()
