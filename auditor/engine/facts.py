"""Facts by content: the latest in memory, and those of support and product files on disk."""

from __future__ import annotations

import sys
from collections import OrderedDict
from contextlib import suppress

from auditor.engine.cache import Cache
from auditor.languages.base import Language
from auditor.model.facts import FileFacts

# More than a session parses before it starts afresh, or it would parse the product again each time.
_HELD_BYTES = 8 * 1024 * 1024
_HELD_BYTES_WHILE_EDITING = 4 * 1024 * 1024
# A smaller file is parsed sooner than its entry is read.
_SMALLEST_STORED = 1024
_DEEPEST_STORED = 3000

_Key = tuple[bytes, str]


class FactStore:
    def __init__(self, cache: Cache | None) -> None:
        self._cache = cache
        self._held: OrderedDict[_Key, FileFacts] = OrderedDict()
        self._size = 0
        self._is_saving = True
        self._unsaved: dict[_Key, FileFacts] = {}

    def extract(self, language: Language, data: bytes, dialect: str) -> FileFacts:
        key = data, dialect
        facts = self._held.get(key)
        if facts is None:
            cache = self._cache if len(data) >= _SMALLEST_STORED else None
            facts = cache.load(_entry(key)) if cache else None
            if facts is None:
                facts = language.extract(data, dialect)
                if cache and self._is_saving:
                    self._unsaved[key] = facts
            self._hold(key, facts)
        self._held.move_to_end(key)
        return facts

    def _hold(self, key: _Key, facts: FileFacts) -> None:
        self._held[key] = facts
        self._size += len(key[0])
        room = _HELD_BYTES if self._is_saving else _HELD_BYTES_WHILE_EDITING
        while self._size > room and len(self._held) > 1:
            self.release(*next(iter(self._held)))

    def release(self, data: bytes, dialect: str) -> None:
        """Neither hold nor save the facts of a text."""
        self._unsaved.pop((data, dialect), None)
        if self._held.pop((data, dialect), None) is not None:
            self._size -= len(data)

    def save(self) -> None:
        """Store the facts that were parsed since the last call."""
        unsaved, self._unsaved = self._unsaved, {}
        if self._cache is None or not unsaved:
            return
        # Packing recurses on the machine's stack, which the linker's high limit would let it overflow.
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(min(limit, _DEEPEST_STORED))
        try:
            for key, facts in unsaved.items():
                with suppress(RecursionError):
                    self._cache.store(_entry(key), facts)
        finally:
            sys.setrecursionlimit(limit)

    def stop_saving(self) -> None:
        """From now on texts may be passing ones, such as each keystroke gives."""
        self._unsaved.clear()
        self._is_saving = False


def _entry(key: _Key) -> bytes:
    return b"facts\0" + key[1].encode("utf-8", "replace") + b"\0" + key[0]
