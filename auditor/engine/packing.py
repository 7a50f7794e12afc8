"""Plain data as bytes, for the cache and for other processes.

This is `pickle`, held to the auditor's own records: no bytes can make it call anything else.
"""

from __future__ import annotations

import io
import pickle
import zlib
from collections.abc import Callable
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import Any

_HOMES = ("auditor.model.", "auditor.engine.", "auditor.documents.", "auditor.languages.base")


def pack(value: object) -> bytes:
    stream = io.BytesIO()
    _Packer(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


def unpack(data: bytes | memoryview) -> Any:
    return _Unpacker(io.BytesIO(data)).load()


def shelve(value: object) -> bytes:
    """Packed and compressed, for what most runs carry along without opening."""
    return zlib.compress(pack(value), 1)


def unshelve(data: bytes) -> Any:
    return unpack(zlib.decompress(data))


def _record(kind: type[tuple[Any, ...]], values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Stands in the stream for `tuple.__new__`, which builds a named tuple without running any Python."""
    return tuple.__new__(kind, values)


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return _record, (type(value), tuple(value))
        fields = _fields_of(value.__class__)
        return (type(value), fields(value)) if fields else NotImplemented


@cache
def _fields_of(kind: Any) -> Callable[[object], tuple[object, ...]] | None:
    names = getattr(kind, "__dataclass_fields__", ())
    return attrgetter(*names) if len(names) > 1 else None


@cache
def _builder(module: str, name: str) -> Any:
    if (module, name) == (__name__, _record.__name__):
        return tuple.__new__
    kind = getattr(import_module(module), name, None) if module.startswith(_HOMES) else None
    is_record = hasattr(kind, "_fields") or hasattr(kind, "__dataclass_fields__")
    if is_record and isinstance(kind, type) and kind.__module__ == module:
        return kind
    raise pickle.UnpicklingError(f"{module}.{name} is no record of the auditor")


class _Unpacker(pickle.Unpickler):
    find_class = staticmethod(_builder)
