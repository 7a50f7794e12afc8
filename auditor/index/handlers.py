"""Finding the few handlers that may lead to a symbol, among the thousands of a monorepo."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from posixpath import dirname

from auditor.model.documents import Entrypoint
from auditor.model.symbols import Symbol
from auditor.project.layout import folders_of

Key = tuple[str, str]
"""A file and a top-level name in it, or `ANY`, which stands for each name that the file's source does not show."""

ANY = "*"

Handler = tuple[Entrypoint, str, str | None]


class HandlerFinder:
    """An index from names to the handlers that lead to them. `leads_to` reads a handler when it is first needed."""

    def __init__(
        self,
        handlers: list[Handler],
        languages: Mapping[str, str],
        leads_to: Callable[[Entrypoint, str, str | None], frozenset[Key]],
    ) -> None:
        self._handlers = handlers
        self._languages = languages
        self._leads_to = leads_to
        self._in_file: dict[str, list[int]] = {}
        self._unread: dict[tuple[str, str], list[int]] = {}  # By language and by each folder above, the last first.
        self._read: set[int] = set()
        self._leading: dict[Key, list[int]] = {}  # By folder, since a method may be in another file than its type.
        for number, (_, path, _) in reversed(list(enumerate(handlers))):
            self._in_file.setdefault(path, []).append(number)
            for folder in ("", *folders_of(path)):
                self._unread.setdefault((languages[path], folder), []).append(number)

    def candidates(self, symbol: Symbol) -> Iterator[Handler]:
        """The handlers that may lead to a symbol, some twice. The nearest come first, so a caller can stop early."""
        yield from self._known(symbol)
        language = self._languages.get(symbol.path, "")
        count = len(self._read)
        for folder in reversed(["", *folders_of(symbol.path)]):
            unread = self._unread.get((language, folder), [])
            while unread:
                number = unread.pop()
                if number not in self._read:
                    self._learn(number)
                    yield self._handlers[number]
        if len(self._read) > count:  # Reading one may have asked about another symbol, and so have read others.
            yield from self._known(symbol)

    def _known(self, symbol: Symbol) -> list[Handler]:
        names = (symbol.root, ANY) if symbol.kind == "unshown" else (symbol.root,)
        leading = [number for name in names for number in self._leading.get((dirname(symbol.path), name), ())]
        return [self._handlers[number] for number in (*self._in_file.get(symbol.path, ()), *leading)]

    def _learn(self, number: int) -> None:
        self._read.add(number)
        for file, name in self._leads_to(*self._handlers[number]):
            self._leading.setdefault((dirname(file), name.partition(".")[0]), []).append(number)
