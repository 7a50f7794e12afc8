"""What one step did to the tests: `weakened-test` and `test-edited-in-green`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from pathlib import PurePosixPath

from auditor.comparison.affected import (
    changed_support,
    dependents,
    may_differ,
    may_steer_runner,
    outside_tests,
    passed_over,
)
from auditor.comparison.demands import is_idle
from auditor.comparison.heirs import Heir, Heirs
from auditor.comparison.inputs import is_aloof
from auditor.comparison.marks import marks
from auditor.comparison.mildness import MILD
from auditor.comparison.names import is_named
from auditor.comparison.pairing import Pairing, pair
from auditor.comparison.pieces import Piece
from auditor.comparison.reach import Reach
from auditor.comparison.revision import Weakness
from auditor.comparison.sides import Side
from auditor.comparison.snapshot import Snapshot, Written
from auditor.comparison.telling import told
from auditor.comparison.twins import twin_of
from auditor.comparison.vocabulary import Vocabulary
from auditor.comparison.weakening import Comparison
from auditor.model.facts import Function
from auditor.model.findings import Finding, Place, Related
from auditor.model.timeline import Called, Checked
from auditor.project.naming import SAMPLE_FOLDERS

DELETED = "is deleted"
DELETED_SPARE = "is deleted and was spare"

MAX_DEPENDENTS = 6
"""Outside GREEN, how many untouched files are linked in search of a test that reaches changed support."""

_TESTS_PER_CHANGE = 4


def is_deletion(finding: Finding) -> bool:
    """Whether it stands in the text before the change."""
    return finding.cause in (DELETED, DELETED_SPARE)


def is_mild(finding: Finding) -> bool:
    return MILD.union([DELETED_SPARE]).issuperset(finding.cause.split(", "))


class SuiteChange:
    """Changed support is reported where it stands, so the search may end once a test is seen to run each piece.

    It goes on through the files that may cite a claim, and one that `is_exhaustive` through all.
    """

    def __init__(
        self, before: Snapshot, after: Snapshot, paths: Set[str], *, is_exhaustive: bool, is_green: bool = False
    ) -> None:
        self.before, self.after = before, after
        self.is_cut_short = False
        self._vocabulary = Vocabulary(before, after, paths)
        self._is_green = is_green
        self._is_exhaustive = is_exhaustive
        self._reaches: dict[Written, list[Piece]] = {}
        self._searchers = Reach(before), Reach(after)
        # What the config now excludes is `weakened-audit`'s matter.
        audited = (path for path in paths if not (path in after.project.code and after.linker.layout.excluded(path)))
        self.files = sorted(path for path in audited if may_differ(before, after, path))
        self._touches_support = any(outside_tests(before, path) != outside_tests(after, path) for path in self.files)
        if self._touches_support:
            self._add_dependents()
        if any(may_steer_runner(before, after, path) for path in paths):
            self.files += sorted(passed_over(before, after) - {*self.files})

    def _add_dependents(self) -> None:
        unseen = changed = changed_support(self.before, self.after, self.files)
        others = dependents(self.after, changed, set(self.files)) if changed else ()
        if self._is_exhaustive:
            self.files += others
            return
        for path in self.files:
            unseen = self._unused(unseen, path)
        claims = self.before.documents.claims
        citing = self.before.dependents.citing(claims) if changed else set()
        for count, path in enumerate(others if unseen or citing else ()):
            if path in citing or (unseen and count < MAX_DEPENDENTS):
                self.files.append(path)
                unseen = [piece for piece in self._unused(unseen, path) if piece.name or not self.after.tests(path)]
            elif unseen:
                self.is_cut_short = True
            if not citing and (self.is_cut_short or not unseen):
                return

    def _unused(self, pieces: list[Piece], path: str) -> list[Piece]:
        """Only a test that is there before and after can show what a change does."""
        for old, new in pair(self.before.tests(path), self.after.tests(path)).pairs:
            if not pieces:
                break
            reached = {piece.at for piece in (old.own, new.own, *self._reach(old, 0), *self._reach(new, 1))}
            pieces = [piece for piece in pieces if piece.at not in reached or not self._runs(old, new, piece)]
        return pieces

    def _runs(self, old: Written, new: Written, piece: Piece) -> bool:
        """A test may spell a function's name and mean another."""
        if not isinstance(piece.node, Function):
            return True
        return (
            piece.node in self.before.run(old).timeline.functions
            or piece.node in self.after.run(new).timeline.functions
        )

    def _reach(self, test: Written, side: int) -> list[Piece]:
        if test not in self._reaches:
            self._reaches[test] = self._searchers[side].of(test)
        return self._reaches[test]

    @cached_property
    def pairing(self) -> Pairing:
        sides = (
            {test.linked.id: test for path in self.files for test in each.tests(path)}
            for each in (self.before, self.after)
        )
        return pair(*(list(tests.values()) for tests in sides))

    @cached_property
    def _heirs(self) -> list[Heir]:
        """In GREEN, no test may give up a part of itself."""
        pairs, _, added = ((), (), ()) if self._is_green else self.pairing
        rewritten = [(old, new) for old, new in pairs if old.own.shape.digest != new.own.shape.digest]
        return [
            Heir(Side(self.after, new, ()), Side(self.before, old, ()) if old else None)
            for old, new in (*((None, test) for test in added), *rewritten)
        ]

    @cached_property
    def _folders(self) -> set[str]:
        """Those that still hold code, at any depth."""
        return {f"{folder}/" for path in self.after.project.code for folder in PurePosixPath(path).parents}

    def findings(self) -> list[Finding]:
        found: dict[tuple[str, Place], Finding] = {}
        for finding in sorted([*self._of_pairs(), *self._of_gone()], key=lambda each: (not each.claims, is_mild(each))):
            first = found.setdefault((finding.rule, finding.place), finding)
            users, claims = dict.fromkeys(first.users + finding.users), dict.fromkeys(first.claims + finding.claims)
            found[finding.rule, finding.place] = first._replace(users=tuple(users), claims=tuple(claims))
        return [
            each
            for (rule, place), each in found.items()
            if rule == "weakened-test" or ("weakened-test", place) not in found
        ]

    def _of_pairs(self) -> Iterator[Finding]:
        alike: Counter[object] = Counter()
        for old, new in self.pairing.pairs:
            is_moved = old.own.at.path != new.own.at.path or old.linked.id != new.linked.id
            looks_further = self._touches_support or is_moved or old.own.shape.digest != new.own.shape.digest
            reaches = (self._reach(old, 0), self._reach(new, 1)) if looks_further else ([], [])
            earlier = Side(self.before, old, reaches[0])
            comparison = Comparison(earlier, Side(self.after, new, reaches[1]), Heirs(earlier, lambda: self._heirs))
            claims, key = self._cited(old), tuple(comparison.changes)
            is_only_a_user = bool(key) and not (comparison.is_rewritten or claims)
            if is_only_a_user and alike[key] >= _TESTS_PER_CHANGE:
                comparison.changes = []
            weaknesses = sorted(comparison.weaknesses(), key=lambda each: each.how in MILD)
            if is_only_a_user and comparison.changes:
                is_sample = not self._is_exhaustive and any(self._runs(old, new, each) for each, _ in key if each)
                alike[key] += any(each.how not in MILD for each in weaknesses) or is_sample
            for home in dict.fromkeys(weakness.home for weakness in weaknesses):
                finding = self._weakened(new, home, [each for each in weaknesses if each.home == home])
                yield finding._replace(claims=claims)
            if self._is_green and not weaknesses and (piece := comparison.edit()):
                place, subject, who = self._standing(new, piece if piece is not new.own else None)
                message = f"{who} is edited in a GREEN commit"
                yield _finding("test-edited-in-green", new, place, message, subject, "edited")._replace(claims=claims)

    def _cited(self, test: Written) -> tuple[str, ...]:
        """The ids of the registered claims that a test cited before."""
        find = self.before.linker.claims.find
        return tuple(dict.fromkeys(citation.id for citation in test.linked.cited.citations if find(citation)))

    def _standing(self, test: Written, home: Piece | Place | None) -> tuple[Place, str, str]:
        """Where a finding stands, on what, and how its message names that."""
        name, project = test.linked.name, self.after.project
        if home is None:
            return project.place(test.linked.at), name, f"`{name}`"
        if isinstance(home, Place):
            return home, home.path.rpartition("/")[2], f"`{name}`"
        place = project.place(home.head)
        return place, home.title or name, f"`{name}`, through {f'`{home.title}`' if home.title else 'its setup'},"

    def _weakened(self, test: Written, home: Piece | Place | None, weaknesses: Sequence[Weakness]) -> Finding:
        place, subject, who = self._standing(test, home)
        first, *others = dict.fromkeys(weaknesses)
        kinds = dict.fromkeys(each.how for each in weaknesses)
        firsts = [next(each for each in weaknesses if each.how == how) for how in kinds]
        more = f" (and {len(others) + 1 - len(firsts)} more)" if len(others) >= len(firsts) else ""
        message = f"{who} {'; '.join(map(told, firsts))}{more}"
        related = [
            Related(each.place or place, told(each)) for each in (first, *others) if each.place or each not in firsts
        ]
        finding = _finding("weakened-test", test, place, message, subject, ", ".join(kinds))
        grave = [each for each in weaknesses if each.how not in MILD]
        edits = dict.fromkeys(
            marks(each, test.linked.name) | self._vocabulary.of_edit(each, place.path) for each in grave or weaknesses
        )
        return finding._replace(related=tuple(related), edits=tuple(edits))

    def _of_gone(self) -> Iterator[Finding]:
        for test in self.pairing.gone:
            linked, path = test.linked, test.own.at.path
            may_be_hidden = self._is_broken(path) and linked.name.encode() in self.after.project.source(path).data
            if may_be_hidden or linked.never_run is not None or self.before.run(test).starts_suite:
                continue
            if not Heirs(Side(self.before, test, ()), lambda: self._heirs).take_all():
                yield self._deleted(Side(self.before, test, self._reach(test, 0)))

    def _deleted(self, old: Side) -> Finding:
        """It shares a mark with the tests that go for the same cause."""
        linked, claims = old.linked, self._cited(old.test)
        cause, message, shared = DELETED, f"`{linked.name}` {DELETED}", [linked.at.path, linked.name]
        if linked.at.path not in self.after.tree.paths:
            folders = [f"{each}/" for each in PurePosixPath(linked.at.path).parents]
            shared += [folders[0], *(each for each in folders[1:-1] if each not in self._folders)]
        called = (step.symbol for step in linked.timeline.did(Called))
        if removed := next(filter(self._vocabulary.gives_up, called), None):
            message += f" with `{removed.name}`, which it calls"
            shared.append(removed.path)
        elif not claims and not self._is_green and (why := self._why_spare(old)):
            cause, message = DELETED_SPARE, f"{message}, but {why}"
        finding = _finding("weakened-test", old.test, self.before.project.place(linked.at), message, linked.name, cause)
        its = self._vocabulary.of_deletion(linked.name, self.before.quote(old.test.own.at))
        return finding._replace(claims=claims, edits=(its.union(f"{cause}: {each}" for each in shared),))

    def _why_spare(self, old: Side) -> str:
        test = old.linked
        if test.is_disabled:
            return "it was skipped"
        if any(is_named("failing-mark", mark.name) for mark in test.marks):
            return "it was expected to fail"
        checks_a_result = any(each.subject and not each.check.weak for each in old.demands([]))
        if is_aloof(test) and not checks_a_result:
            return "it did nothing with the product"
        if test.is_readable and test.timeline.did(Checked) and all(map(is_idle, test.timeline.reached(Checked))):
            return "none of its checks could fail"
        if heir := Heirs(old, lambda: self._heirs).likely_successor():
            return f"`{heir.linked.id}` seems to take its place"
        twin = twin_of(old, self.after, lambda test: self._reach(test, 1))
        return f"`{twin.linked.id}` does the same" if twin else ""

    def _is_broken(self, path: str) -> bool:
        return path in self.after.project.code and self.after.project.problem(path) is not None

    def unparsed(self) -> Iterator[Finding]:
        code = (path for path in self.files if SAMPLE_FOLDERS.isdisjoint(path.split("/")) or self.before.tests(path))
        for path in filter(self._is_broken, code):
            problem = self.after.project.problem(path)
            if problem and self.before.tree.digest(path) != self.after.tree.digest(path):
                place = self.after.project.source(path).place(problem.start, problem.end)
                message = f"the file cannot be compared in full: {problem.reason}"
                yield Finding("unparsed-file", "uncertain", place, message, subject=path)


def _finding(rule: str, test: Written, place: Place, message: str, subject: str, cause: str) -> Finding:
    linked = test.linked
    return Finding(rule, "blocking", place, message, "", subject, cause, linked.name, users=(linked.id,))
