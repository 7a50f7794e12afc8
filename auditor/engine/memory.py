"""What earlier runs worked out, with what each part depended on. This is what the cache keeps of a project."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from copy import copy
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

from auditor.engine.packing import unpack, unshelve
from auditor.engine.results import FileAudit
from auditor.model.config import Config
from auditor.model.documents import Claim, Documents, WaysIn
from auditor.model.tree import whole_folder

UNSETTLED = "?"
"""The digest of a file that changed while it was in use. It equals no real one, so the next run reads it again."""

TABLE = "/untested-operation"
"""The key of the table of operations among what is kept."""

_FEW = 16


class Inputs(NamedTuple):
    """The config and the documents.

    `read` are the files that were opened or looked for. `unread_claims` are defined only outside the specs.
    """

    config: Config
    documents: Documents
    read: frozenset[str]
    unread_claims: tuple[Claim, ...] = ()


class Survey(NamedTuple):
    """How the file listing and the manifests sort the source files into product, support and tests.

    A change to `basis` voids every result. `standings` packs each file's standing: whether it is product, its role, and
    whether its path makes it an integration test.
    """

    basis: object
    candidates: tuple[str, ...]
    product: frozenset[str]
    standings: bytes


class Kept(NamedTuple):
    """A packed audit, with what voids it.

    `needs` has the `marks` of files, and a change to the bytes or the standing of one voids it. So does a changed
    product file that holds a `searched` word, any new or deleted file if it `listed` them, and an edited document if it
    `quoted` one. `routes` is the digest of the route table, if the audit used that table or produced it.
    """

    audit: bytes
    needs: bytes
    searched: frozenset[str]
    listed: bool
    quoted: bool
    routes: bytes = b""


class Trace(NamedTuple):
    """What a piece of work depended on.

    `digests` has the files that it read, `steered` those that the resolvers read, and `answers` what the resolvers
    said. `ways_in` has the symbols that the handlers resolve to. `common` are the files read to find those, and every
    result depends on them.
    """

    digests: dict[str, str]
    steered: frozenset[str]
    answers: bytes
    notes: frozenset[str]
    common: frozenset[str]
    ways_in: WaysIn


def with_folders(paths: Set[str]) -> set[str]:
    """All the names by which a result may depend on these files."""
    return {*paths, *map(whole_folder, paths)}


def marks(paths: Iterable[str]) -> bytes:
    """A four-byte checksum of each path. A collision only drops a result needlessly."""
    return b"".join(map(_mark, paths))


@cache
def _mark(path: str) -> bytes:
    return crc32(path.encode("utf-8", "surrogatepass")).to_bytes(4)


class Memory:
    """The results of earlier runs. They hold for a tree with these `paths`, whose files have these `digests`."""

    def __init__(self) -> None:
        self.paths: frozenset[str] = frozenset()
        self.digests: dict[str, str] = {}
        self.inputs: Inputs | None = None
        self.survey: Survey | None = None
        self.steering: set[str] = set()
        self.common: set[str] = set()
        self.ways_in: WaysIn = {}
        self.answers: set[bytes] = set()
        self.notes: set[str] = set()
        self.survey_notes: frozenset[str] = frozenset()
        self.kept: dict[str, Kept] = {}
        self._unpacked: dict[str, FileAudit] = {}

    @property
    def product(self) -> frozenset[str]:
        return self.survey.product if self.survey else frozenset()

    @property
    def has_unowned_notes(self) -> bool:
        """Whether a resolver made a note during an audit. It makes each only once, so no kept audit would repeat it."""
        return not self.notes <= self.survey_notes

    def standing_otherwise(self, other: Memory) -> set[str] | None:
        """The files whose standing differs in the other memory. None if any result may differ."""
        if self.survey is None or other.survey is None or self.survey.basis != other.survey.basis:
            return None
        if self.survey.standings == other.survey.standings:
            return set()
        ours, theirs = unshelve(self.survey.standings), unshelve(other.survey.standings)
        return {path for path in ours.keys() & theirs.keys() if ours[path] != theirs[path]}

    def copy(self) -> Memory:
        other = Memory()
        vars(other).update({name: copy(value) for name, value in vars(self).items()})
        return other

    def stored(self) -> dict[str, Any]:
        """What `restore` takes. The results are plain tuples, which are packed without a call for each."""
        attributes = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return attributes | {"kept": {key: tuple(kept) for key, kept in self.kept.items()}}

    def restore(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored)
        self.kept = {key: Kept._make(fields) for key, fields in self.kept.items()}

    def audit(self, key: str) -> FileAudit:
        if key not in self._unpacked:
            self._unpacked[key] = unpack(self.kept[key].audit)
        return self._unpacked[key]

    def open_all(self) -> None:
        for key in self.kept.keys() - self._unpacked.keys():
            self.audit(key)

    def note_digests(self, digests: dict[str, str]) -> None:
        for path, digest in digests.items():
            if self.digests.setdefault(path, digest) != digest:
                self.digests[path] = UNSETTLED

    def learn(self, trace: Trace) -> None:
        self.note_digests(trace.digests)
        self.steering |= trace.steered
        self.notes |= trace.notes
        self.common |= trace.common
        self.ways_in |= trace.ways_in
        if trace.answers:
            self.answers.add(trace.answers)

    def drop(self, is_void: Callable[[Kept], bool]) -> None:
        for key in [key for key, kept in self.kept.items() if is_void(kept)]:
            del self.kept[key]
            self._unpacked.pop(key, None)

    def drop_all(self) -> None:
        self.drop(lambda kept: True)
        self.ways_in = {}

    def drop_searchers(self, texts: Iterable[str]) -> None:
        """Drop the results whose search of the product may end otherwise, now that it has these texts."""
        absent = sought = {word for kept in self.kept.values() for word in kept.searched}
        if sought:
            for text in texts:
                absent = {word for word in absent if word not in text}
        self.drop(lambda kept: not kept.searched <= absent)

    def drop_users(self, paths: Set[str]) -> None:
        """Drop the results that depend on any of these files."""
        paths = with_folders(paths)
        if not self.common.isdisjoint(paths):
            self.drop_all()
        elif len(paths) <= _FEW:
            wanted = [marks([path]) for path in paths]
            self.drop(lambda kept: any(map(kept.needs.__contains__, wanted)))
        else:
            numbers = set(memoryview(marks(paths)).cast("I"))
            self.drop(lambda kept: not numbers.isdisjoint(memoryview(kept.needs).cast("I")))
