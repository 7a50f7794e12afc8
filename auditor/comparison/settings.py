"""`weakened-audit`: changes to the config, the entrypoints and the baseline by which the audit sees less."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from auditor.catalog import rules
from auditor.comparison.contracts import loosened_claims
from auditor.comparison.snapshot import Snapshot
from auditor.engine.baseline import BASELINE, Entry, load_baseline
from auditor.model.config import Config
from auditor.model.documents import Entrypoint, Target
from auditor.model.errors import AuditError
from auditor.model.findings import RANK, Finding, Place
from auditor.model.globs import Globs

RULE = "weakened-audit"

_NAMED = 3
_IN_REVIEW = {"weakened-test": "uncertain", "untested-operation": "advisory"}
_EXEMPTING = ("exclude", "unit", "helpers", "probes")


def weakened_audit(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    yield from _baseline(before, after)
    if before.fault or after.fault:
        return
    if before.config != after.config:
        yield from _config(before, after)
    if before.documents.entrypoints != after.documents.entrypoints:
        yield from _scopes(before, after)
        yield from _allowances(before, after)
    if before.documents.claims != after.documents.claims:
        for place, subject, message in loosened_claims(before.documents, after.documents):
            yield _finding(place, subject, message)._replace(claims=(subject,))


def _finding(place: Place, subject: str, message: str) -> Finding:
    return Finding(RULE, "blocking", place, message, subject=subject, cause=subject)


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - _NAMED} more" if len(ordered) > _NAMED else ""
    return ", ".join(f"`{name}`" for name in ordered[:_NAMED]) + more


def _covered(globs: Iterable[str], paths: Iterable[str]) -> set[str]:
    return set(filter(Globs(globs).match, paths))


def _levels(config: Config, name: str) -> tuple[str, str]:
    """A rule's severity, and the one that a review gives it."""
    rule = rules()[name]
    usual = rule.severity if rule.enabled else "off"
    return config.rules.get(name, usual), config.rules.get(name, _IN_REVIEW.get(name, usual))


def _config(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    path = after.config.path or before.config.path or ""
    lines = after.project.source(path).data.decode().split("\n")
    for key, message in _lowered(before, after):
        sets_it = re.compile(rf"""(?:^|[\s{{,."']){re.escape(key)}["']?\s*=""")
        line = next((number for number, text in enumerate(lines, 1) if sets_it.search(text)), 1)
        yield _finding(Place(path, line), key, message)


def _lowered(before: Snapshot, after: Snapshot) -> Iterator[tuple[str, str]]:
    old, new = before.config, after.config
    levels = ["off", *RANK]
    for name in rules():
        for was, now in zip(_levels(old, name), _levels(new, name), strict=True):
            if levels.index(now) < levels.index(was):
                yield name, f"the rule `{name}` is lowered: before `{was}`, after `{now}`"
                break
    if RANK[new.fail_on] > RANK[old.fail_on]:
        yield "fail-on", f"`fail-on` lets more pass: before `{old.fail_on}`, after `{new.fail_on}`"
    if new.max_rounds > old.max_rounds:
        yield "max-rounds", f"`max-rounds` is raised: before `{old.max_rounds}`, after `{new.max_rounds}`"
    for key in ("require-claims", "require-intent"):
        if _value(old, key) and not _value(new, key):
            yield key, f"`{key}` is switched off"
    for key in ("red-patterns", "green-patterns"):
        if dropped := set(_value(old, key)) - set(_value(new, key)):
            yield key, f"`{key}` loses {_listed(dropped)}"
    if added := set(new.allow_private) - set(old.allow_private):
        yield "allow-private", f"`allow-private` grows by {_listed(added)}"
    # A new file counts only if the old settings would have taken it for one of integration tests.
    files = {
        path for path in after.project.code if path in before.project.code or before.linker.layout.path_reason(path)
    }
    for key in _EXEMPTING:
        if added := _covered(_value(new, key), files) - _covered(_value(old, key), files):
            yield key, f"`{key}` now covers {_listed(added)}"
    if old.integration != new.integration:
        was_reason, reason = before.linker.layout.path_reason, after.linker.layout.path_reason
        if dropped := {path for path in files if was_reason(path) and not reason(path) and before.tests(path)}:
            yield "integration", f"`integration` no longer covers {_listed(dropped)}"
    if old.mixed != new.mixed:
        layout = after.linker.layout
        unsorted = {path for path in files if before.linker.layout.is_mixed(path) and not layout.is_mixed(path)}
        unsorted = {path for path in unsorted if not layout.path_reason(path) and not layout.is_unit(path)}
        if dropped := {path for path in unsorted if any(test.linked.reason for test in before.tests(path))}:
            yield "mixed", f"`mixed` no longer covers {_listed(dropped)}"


def _value(config: Config, key: str) -> Sequence[str]:
    return getattr(config, key.replace("-", "_"))  # type: ignore[no-any-return]


def _paths(targets: Iterable[Target]) -> list[str]:
    return [target.path for target in targets]


def _successors(entry: Entrypoint, old: Sequence[Entrypoint], new: Sequence[Entrypoint]) -> list[Entrypoint]:
    """What an entrypoint became: its namesake, and the new ones into which it may be renamed or split."""
    names = {each.name for each in old}
    return sorted(
        (each for each in new if each.name == entry.name or each.name not in names), key=lambda e: e.name != entry.name
    )


def _scopes(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    """Judged by the files that a scope covers, so that rewriting a glob or moving a folder narrows nothing."""
    old, new = before.documents.entrypoints, after.documents.entrypoints
    for entry in old:
        heirs = _successors(entry, old, new)
        kept = {path for heir in heirs for path in _covered(_paths(heir.scope), after.tree.paths)}
        dropped = _covered(_paths(entry.scope), after.tree.paths) - kept
        if dropped and heirs and heirs[0].name == entry.name:
            place = heirs[0].scope[0].place if heirs[0].scope else heirs[0].place
            message = f"the scope of `{entry.name}` no longer covers {_listed(dropped)}"
            yield _finding(place, f"{entry.name} scope", message)._replace(entrypoint=entry.name)
        elif dropped:
            place = Place(after.documents.architecture or entry.place.path, 1)
            message = f"the entrypoint `{entry.name}` is gone, whose scope covered {_listed(dropped)}"
            yield _finding(place, f"{entry.name} scope", message)._replace(entrypoint=entry.name)


def _allowances(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    yield from _grown(before, after, "allow", lambda entry: entry.allow)
    yield from _grown(before, after, "mockable", lambda entry: entry.mockable)


def _grown(
    before: Snapshot, after: Snapshot, field: str, targets_of: Callable[[Entrypoint], tuple[Target, ...]]
) -> Iterator[Finding]:
    """What one entrypoint lists holds under every scope, so all are compared at once."""
    entrypoints, paths = before.documents.entrypoints, after.tree.paths
    old = [target for entry in entrypoints for target in targets_of(entry)]
    guarded = _covered((path for entry in entrypoints for path in _paths(entry.scope)), paths)
    moved = {(each.path.rpartition("/")[2], each.symbol) for each in old if not _covered([each.path], paths)}
    for entry in after.documents.entrypoints:
        for target in targets_of(entry):
            symbol = f"{target.symbol}."
            wider = (each for each in old if each.symbol is None or symbol.startswith(f"{each.symbol}."))
            gained = _covered([target.path], guarded) - _covered(_paths(wider), guarded)
            if gained and (target.path.rpartition("/")[2], target.symbol) not in moved:
                written = ":".join(filter(None, target[:2]))
                message = f"`{field}` of `{entry.name}` grows by `{written}`"
                yield _finding(target.place, f"{field} {written}", message)._replace(entrypoint=entry.name)


def _baseline(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    if before.tree.digest(BASELINE) != after.tree.digest(BASELINE):
        old, new = _entries(before), _entries(after)
        if old is None or new is None:
            return
        new = _as_before(old, new)
        if added := Counter(each.identity for each in new) - Counter(each.identity for each in old):
            sizes = f"before {len(old)} entries, after {len(new)}"
            message = f"the baseline grows by {added.total()} of {_listed({rule for _, rule, *_ in added})}: {sizes}"
            yield _finding(Place(BASELINE, 1), "baseline", message)
        elif uses := _uses(new) - _uses(old):
            lenient = {each.identity for each in old if each.any_use}
            if wider := {use for identity, use in uses if identity not in lenient}:
                yield _finding(Place(BASELINE, 1), "baseline", f"the baseline now also accepts {_listed(wider)}")


def _as_before(old: Sequence[Entry], new: Sequence[Entry]) -> list[Entry]:
    """The new entries, with the old one in the place of each whose test, or whose cause, was only renamed."""
    was, now = ({each.identity for each in side} for side in (old, new))
    gone = [each for each in old if each.identity not in now]
    found = []
    for entry in new:
        earlier = next((each for each in gone if entry.identity not in was and _is_renamed(each, entry)), None)
        if earlier is not None:
            gone.remove(earlier)
        found.append(earlier or entry)
    return found


def _is_renamed(old: Entry, new: Entry) -> bool:
    if old.rule != new.rule or len(new.names) > len(old.names) or len(new.tests) > len(old.tests):
        return False
    first, second = (re.split(r"[.:/]", each.cause) for each in (old, new))
    return first[-1] == second[-1] or (old.subject == new.subject != "import" and first[:-1] == second[:-1])


def _uses(entries: Iterable[Entry]) -> Counter[tuple[tuple[str, ...], str]]:
    return Counter(
        (each.identity, use) for each in entries for use in (("any use",) if each.any_use else each.names + each.tests)
    )


def _entries(snapshot: Snapshot) -> list[Entry] | None:
    """Without their paths, since a renamed file keeps its entries. None for a damaged baseline."""
    try:
        entries = load_baseline(lambda: snapshot.tree.read(BASELINE)).entries if snapshot.tree.digest(BASELINE) else ()
    except AuditError:
        return None
    return [each._replace(path="", subject=each.subject.replace(each.path, "")) for each in entries]
