"""Which findings are the change's own, and which were there before, perhaps in another place."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence

from auditor.checks.context import listed
from auditor.model.findings import RANK, Finding


def brought(
    before: Sequence[Finding], after: Sequence[Finding], origins: Mapping[str, str], is_gone: Callable[[str], bool]
) -> list[Finding]:
    """Each old finding stands for one new one.

    `origins` gives the id that a test had before, and `is_gone` says whether the product has given up a name.
    """

    def users(finding: Finding, is_new: bool) -> frozenset[str]:
        return frozenset(origins.get(user, user) if is_new else user for user in finding.users)

    # From the surest sign to the least sure: it stayed, its test moved, its file moved, or what it names moved.
    signs: tuple[Callable[[Finding, bool], Hashable], ...] = (
        lambda each, is_new: (each.place.path, each.subject, each.cause, users(each, is_new)),
        lambda each, _: (each.place.path, each.subject, each.cause),
        lambda each, is_new: each.users and (each.cause, users(each, is_new)),
        lambda each, _: not each.users and (_without_path(each, each.subject), _without_path(each, each.cause)),
        lambda each, is_new: each.users and _last_names(each) and (_last_names(each), users(each, is_new)),
        lambda each, _: each.subject == "import" and each.names and (each.place.path, _last_names(each)),
        lambda each, is_new: each.rule == "entrypoint-bypass" and users(each, is_new),
        lambda each, _: each.rule == "untested-operation" and each.cause,
    )
    old, new = list(before), list(after)
    for position, sign in enumerate(signs):
        waiting: dict[Hashable, list[int]] = {}
        for index, finding in enumerate(old):
            waiting.setdefault((_kind(finding), sign(finding, False)), []).append(index)
        taken, left = set(), []
        for finding in new:
            options = waiting.get((_kind(finding), key), []) if (key := sign(finding, True)) else []
            fitting = (at for at in options if _takes_in(old[at], finding, users(finding, True), position < 4, is_gone))
            if (partner := next(fitting, None)) is None:
                left.append(finding)
            else:
                options.remove(partner)
                taken.add(partner)
        old, new = [each for index, each in enumerate(old) if index not in taken], left
    shared: dict[tuple[str, str], list[Finding]] = {}
    for finding in before:
        shared.setdefault((finding.rule, finding.cause), []).append(finding)
    new = [each for each in new if not _came_along(each, users(each, True), shared.get((each.rule, each.cause), []))]
    new = [each for each in new if not _is_repeated(each, shared.get((each.rule, each.cause), []), new)]
    return [_with_new_names(each, shared.get((each.rule, each.cause), [])) for each in new]


def _kind(finding: Finding) -> str:
    """A package that comes to list its exports gives an old import the other of these rules."""
    return "internal-import" if finding.rule == "source-import" else finding.rule


def _is_repeated(finding: Finding, alike: Sequence[Finding], new: Sequence[Finding]) -> bool:
    """Whether it takes from a module only what its file already did, and private names whose use is reported."""

    def is_here(other: Finding) -> bool:
        return other.place.path == finding.place.path and RANK[other.severity] >= RANK[finding.severity]

    earlier = list(filter(is_here, alike))
    if finding.subject != "import" or not finding.names or not earlier:
        return False
    private = {short_name(each.cause) for each in new if each.rule == "private-access" and is_here(each)}
    return private.issuperset(map(short_name, {*finding.names}.difference(*(each.names for each in earlier))))


def _with_new_names(finding: Finding, alike: Sequence[Finding]) -> Finding:
    """An import that takes or comes to use another name is reported whole, and a long list of names is cut short."""
    known = {name for each in alike if each.place.path == finding.place.path for name in each.names}
    added = [name for name in finding.names if name and name not in known]
    if finding.subject != "import" or not 0 < len(added) < len(finding.names):
        return finding
    return finding._replace(message=f"an old finding now takes in {listed(added)}: {finding.message}")


def _without_path(finding: Finding, text: str) -> str:
    return "" if text in (finding.place.path, finding.place.path.rpartition("/")[2]) else text


def _last_names(finding: Finding) -> frozenset[str]:
    names = {*finding.names} - {finding.cause} or {finding.cause}
    return frozenset(map(short_name, names))


def short_name(name: str) -> str:
    return name.replace(":", ".").rpartition(".")[2]


def _takes_in(
    old: Finding, new: Finding, users: frozenset[str], by_name: bool, is_gone: Callable[[str], bool] = lambda _: False
) -> bool:
    """An old finding is a new one once it is more severe, takes more names, or breaks a claim for another test.

    A name may follow one that the product has renamed.
    """
    added = {*new.names} - {"", old.cause, *old.names} if by_name else set()
    has_more_names = bool(added) and len(added) > sum(map(is_gone, {*old.names} - {*new.names}))
    breaks_more = new.rule == "forbidden-mock" and not users <= {*old.users}
    return RANK[new.severity] <= RANK[old.severity] and not has_more_names and not breaks_more


def _came_along(finding: Finding, users: frozenset[str], alike: Sequence[Finding]) -> bool:
    """Whether it stands on an import or a helper that old tests took along to another file."""
    if not users or finding.subject not in ("import", ""):
        return False
    elsewhere = [
        each for each in alike if each.place.path != finding.place.path and _takes_in(each, finding, users, True)
    ]
    met = {user for each in elsewhere for user in each.users}
    return users <= met or (
        bool(users & met) and not any(user.startswith(f"{finding.place.path}::") for user in finding.users)
    )
