"""Claims that hold their tests to less than they did. Rewording that keeps every term is no change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from auditor.documents.contracts import read_entry, read_exit, read_through
from auditor.model.documents import Claim, Clause, Components, Documents, ExitTerms
from auditor.model.findings import Place


def successors(before: Sequence[Claim], after: Sequence[Claim]) -> Iterator[tuple[Claim, Claim | None]]:
    """What each claim became. One that is renumbered keeps its title, and one that is moved or reworded its id."""
    same = {(claim.key, claim.title) for claim in before} & {(claim.key, claim.title) for claim in after}
    by_key = {claim.key: claim for claim in after}
    fresh = [claim for claim in after if (claim.key, claim.title) not in same]
    known = {claim.key for claim in before}
    for old in before:
        if (old.key, old.title) in same:
            yield old, by_key[old.key]
            continue
        titled = [each for each in fresh if each.title and each.title == old.title]
        moved = (each for each in fresh if each.id == old.id and each.key not in known)
        renamed = max(titled, key=lambda each: each.id == old.id, default=None)
        yield old, renamed or by_key.get(old.key) or next(moved, None)


def renumbered(before: Documents, after: Documents) -> list[tuple[str, str]]:
    """The old and the new id of each claim that has another now."""
    pairs = successors(before.claims, after.claims)
    return [(old.id, new.id) for old, new in pairs if new and new.id != old.id]


def loosened_claims(before: Documents, after: Documents) -> Iterator[tuple[Place, str, str]]:
    """The place, the claim's id and the message of each."""
    for old, new in successors(before.claims, after.claims):
        if new is None:
            if old.level or old.in_registry or old.entry or old.through or old.exit:
                yield Place(old.place.path, 1), old.id, f"the claim `{old.id}` is no longer registered"
            continue
        if old.level == "integration" and new.level != "integration":
            yield new.place, old.id, f"`{old.id}` is lowered: before `integration`, after `{new.level or 'no level'}`"
        for name, was, now in _loosened(old, new, before, after):
            shown = f"before {_quoted(was)}, after {_quoted(now)}"
            yield (now or new).place, old.id, f"the {name} of `{old.id}` is loosened: {shown}"


def _quoted(clause: Clause | None) -> str:
    return f"`{clause.text.replace('`', '')[:200]}`" if clause else "nothing"


def _loosened(
    old: Claim, new: Claim, before: Documents, after: Documents
) -> Iterator[tuple[str, Clause, Clause | None]]:
    def differs(was: Clause, now: Clause | None) -> bool:
        return now is None or was.text != now.text

    if old.entry and differs(old.entry, new.entry) and (not new.entry or _entry_loosened(old, new, before, after)):
        yield "Entry", old.entry, new.entry
    if old.through and differs(old.through, new.through) and (not new.through or _through_loosened(old, new)):
        yield "Through", old.through, new.through
    if old.exit and differs(old.exit, new.exit):
        forbade_mocks = not old.through and _through_loosened(old, new)
        if not new.exit or forbade_mocks or _exit_loosened(read_exit(old), read_exit(new)):
            yield "Exit", old.exit, new.exit


def _entry_loosened(old: Claim, new: Claim, before: Documents, after: Documents) -> bool:
    was, now = read_entry(old, before.entrypoints), read_entry(new, after.entrypoints)
    present = {entry.name for entry in after.entrypoints}
    is_renamed = (
        bool(now.entrypoints) and len(now.entrypoints) <= len(was.entrypoints) and not present & {*was.entrypoints}
    )
    if was.entrypoints and not is_renamed and _widens(was.entrypoints, now.entrypoints):
        return True
    return bool({*was.routes} - {*now.routes}) or (not now.entrypoints and bool({*was.terms} - {*now.terms}))


def _through_loosened(old: Claim, new: Claim) -> bool:
    was, now = read_through(old), read_through(new)
    real = _names(now.real)
    lost = _names(was.real) - real
    # Plain words are reworded freely, so they count as lost only when fewer are left.
    is_fewer = len(real) + len(now.real.phrases) < len(_names(was.real)) + len(was.real.phrases)
    return bool(lost) or is_fewer or bool(_names(now.mockable) - _names(was.mockable))


def _names(components: Components) -> set[str]:
    """By their last part, which stays when a component moves."""
    return {name.removesuffix("()").rpartition(".")[2] for name in (*components.code, *components.capitalised)}


def _exit_loosened(was: ExitTerms, now: ExitTerms) -> bool:
    if was.fails and not now.fails and (not now.exit_codes or 0 in now.exit_codes):
        return True
    lost_text = any(not any(text in each for each in now.texts) for text in was.texts)
    lost_text |= any(each not in now.identifiers and each.name not in now.texts for each in was.identifiers)
    codes = ((was.statuses, now.statuses), (was.exit_codes, now.exit_codes), (was.exceptions, now.exceptions))
    return lost_text or any(first and _widens(first, second) for first, second in codes)


def _widens(was: tuple[object, ...], now: tuple[object, ...]) -> bool:
    """Whether a choice of which one will do now lets something pass that it did not."""
    return not now or bool({*now} - {*was})
