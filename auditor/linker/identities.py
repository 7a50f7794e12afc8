"""Who each collected test is: its id, its citations, and whether it is an integration test."""

from __future__ import annotations

import re
from collections import Counter

from auditor.documents.citations import ClaimIndex, FileCitations
from auditor.index.names import Index
from auditor.index.units import Unit
from auditor.linker.leads import support_of
from auditor.linker.models.changes import is_fake
from auditor.linker.runners.found import Found, Group
from auditor.linker.runners.hooks import declared_hooks
from auditor.model import facts as f
from auditor.model.documents import Cited, Claim
from auditor.model.linked import LinkedTest, Passage, Support, TestGroup
from auditor.model.timeline import Mocked, Timeline
from auditor.project.layout import Layout
from auditor.project.naming import LEVEL_WORDS, is_level_name

_LEVELS = "|".join([*LEVEL_WORDS, "end[-_]?to[-_]?end"])
_LEVEL_TAG = re.compile(rf"(?:tests?_)?(?:{_LEVELS})(?:_\w+)?", re.IGNORECASE)
_LEVEL_SPELLINGS = [word.encode() for word in LEVEL_WORDS] + [
    f"end{first}to{second}end".encode() for first in ("", "-", "_") for second in ("", "-", "_")
]
_UNFOLLOWED = Timeline()


def names_level(data: bytes) -> bool:
    lowered = data.lower()
    return any(word in lowered for word in _LEVEL_SPELLINGS)


def may_be_labelled(index: Index, path: str) -> bool:
    """Whether the file names a level, or test support does from which it can inherit or import a mark."""
    if names_level(index.project.source(path).data):
        return True
    idioms = index.project.idioms(index.project.code[path])
    if not idioms.words("label") and not idioms.keywords("test.tags"):
        return False
    return any(names_level(index.project.source(file).data) for file in support_of(index, [path]))


def identify(collected: list[Found], unit: Unit, layout: Layout, claims: ClaimIndex) -> dict[LinkedTest, Found]:
    project = layout.project
    extents = [at for found in collected for at in (found.extent, *[group.extent for group in found.group.outward()])]
    # A comment above a test that the runner passes over is no heading of the file.
    extents += [unit.at(node) for node in unit.declarations() if _looks_like_test(node)]
    first_start = min([at.start for at in extents if at.end], default=0)
    citations: dict[str, FileCitations] = {}
    groups: dict[Group, TestGroup] = {}
    ids: Counter[str] = Counter()
    tests: dict[LinkedTest, Found] = {}
    for found in collected:
        path, name = found.at.path, found.title or "(untitled)"
        if path not in citations:
            start = first_start if path == unit.path else found.extent.start
            citations[path] = FileCitations(claims, project.source(path), project.facts(path), start)
        cited = _cited(found, citations[path], layout)
        matches = [claims.find(citation) for citation in cited.citations]
        bound = tuple(dict.fromkeys([match[0] for match in matches if len(match) == 1]))
        titles = [group.title for group in reversed(list(found.group.outward())) if group.parent is not None]
        test_id = "::".join([path, *titles, name])
        ids[test_id] += 1
        test = LinkedTest(
            id=test_id if ids[test_id] == 1 else f"{test_id}#{ids[test_id]}",
            name=name,
            language=unit.language.name,
            at=found.at,
            extent=found.extent,
            group=_plain(found.group, groups),
            cited=cited,
            claims=bound,
            marks=(*found.marks.all, *[mark for group in found.group.outward() for mark in group.marks.all]),
            labels=tuple(found.marks.labels),
            reason=_reason(found, cited, bound, unit, layout),
            is_empty=found.is_empty,
            focused=found.focused,
            is_marked_skipped=found.marks.skipped,
            timeline=_UNFOLLOWED,
            passage=Passage(),
            never_run=found.obstacle,
            silenced_by=found.silenced_by,
            is_marked_todo=any(each.marks.is_todo for each in found.group.outward()) or found.marks.is_todo,
        )
        tests[test] = found
    return tests


def _looks_like_test(node: f.Node) -> bool:
    if isinstance(node, f.Class):
        return node.is_suite or any(map(_looks_like_test, node.body))
    return isinstance(node, f.Function) and node.role == "test"


def _cited(found: Found, citations: FileCitations, layout: Layout) -> Cited:
    place = layout.project.place
    groups = [group for group in found.group.outward() if group.parent is not None]
    extents = [found.extent, *[group.extent for group in groups]]
    marks = [found.marks, *[group.marks for group in found.group.outward()]]
    return citations.of_test(
        [(at.start, at.end) for at in extents if at.path == found.at.path],
        [(found.title, place(found.at)), *[(group.title, place(group.at)) for group in groups]],
        [(name, place(at)) for layer in marks for name, at in layer.claims],
        [(at.start, at.end) for at in found.unused],
    )


def _reason(found: Found, cited: Cited, claims: tuple[Claim, ...], unit: Unit, layout: Layout) -> str:
    if cited.tagged == "unit" or layout.is_unit(unit.path):
        return ""
    labels = [*found.marks.labels, *[label for group in found.group.outward() for label in group.marks.labels]]
    reasons = [
        layout.path_reason(unit.path),
        *[f"marked `{label}`" for label in labels if is_level_name(label)],
        *[f"build tag `{tag}`" for tag in sorted(unit.facts.tags) if _LEVEL_TAG.fullmatch(tag)],
        "tagged `[integration]`" if cited.tagged == "integration" else "",
        *[f"cites `{claim.id}`, an integration claim" for claim in claims if claim.level == "integration"],
    ]
    return next(filter(None, reasons), "")


def _plain(group: Group, known: dict[Group, TestGroup]) -> TestGroup:
    if group not in known:
        events = [event for summary in (*group.setup.reached(), group.setup) for event in summary.events]
        bodies = [hook.body for hook in declared_hooks(events) if hook.body is not None]
        known[group] = TestGroup(
            group.title,
            group.at,
            group.extent,
            _plain(group.parent, known) if group.parent else None,
            group.marks.skipped,
            group.focused,
            tuple([Support(body.scope.unit.path, body.node) for body in bodies]),
            frozenset([event.at for event in events if type(event) is Mocked or is_fake(event)]),
            group.is_suite,
        )
    return known[group]
