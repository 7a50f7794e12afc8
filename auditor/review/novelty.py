"""Which findings are the change's own, and which were there before, perhaps in another place."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence

from auditor.model.findings import RANK, Finding


def brought(before: Sequence[Finding], after: Sequence[Finding], origins: Mapping[str, str]) -> list[Finding]:
    """`origins` gives the id that a test had before. Each old finding stands for one new one."""

    def users(finding: Finding, is_new: bool) -> frozenset[str]:
        return frozenset(origins.get(user, user) if is_new else user for user in finding.users)

    # From the surest sign to the least sure: it stayed, its test moved, its file moved, or what it names moved.
    signs: tuple[Callable[[Finding, bool], Hashable], ...] = (
        lambda each, is_new: (each.place.path, each.subject, each.cause, users(each, is_new)),
        lambda each, _: (each.place.path, each.subject, each.cause),
        lambda each, is_new: each.users and (each.cause, users(each, is_new)),
        lambda each, _: not _is_on_test(each) and (each.subject.replace(each.place.path, ""), each.cause),
        lambda each, is_new: each.users and _last_names(each) and (_last_names(each), users(each, is_new)),
        lambda each, is_new: each.rule == "entrypoint-bypass" and users(each, is_new),
    )
    old, new = list(before), list(after)
    for position, sign in enumerate(signs):
        waiting: dict[Hashable, list[int]] = {}
        for index, finding in enumerate(old):
            waiting.setdefault((finding.rule, sign(finding, False)), []).append(index)
        taken, left = set(), []
        for finding in new:
            options = waiting.get((finding.rule, key), []) if (key := sign(finding, True)) else []
            fitting = (at for at in options if _takes_in(old[at], finding, users(finding, True), position < 4))
            if (partner := next(fitting, None)) is None:
                left.append(finding)
            else:
                options.remove(partner)
                taken.add(partner)
        old, new = [each for index, each in enumerate(old) if index not in taken], left
    imports = [finding for finding in before if finding.subject == "import"]
    return [finding for finding in new if not _was_split_off(finding, users(finding, True), imports)]


def _is_on_test(finding: Finding) -> bool:
    return any(user.partition("::")[2] == finding.subject for user in finding.users)


def _last_names(finding: Finding) -> frozenset[str]:
    names = {*finding.names} - {finding.cause} or {finding.cause}
    return frozenset(name.replace(":", ".").rpartition(".")[2] for name in names)


def _takes_in(old: Finding, new: Finding, users: frozenset[str], by_name: bool) -> bool:
    """An old finding is a new one once it is more severe, takes more names, or breaks a claim for another test."""
    has_more_names = by_name and not {*new.names} <= {old.cause, *old.names}
    breaks_more = new.rule == "forbidden-mock" and not users <= {*old.users}
    return RANK[new.severity] <= RANK[old.severity] and not has_more_names and not breaks_more


def _was_split_off(finding: Finding, users: frozenset[str], imports: Sequence[Finding]) -> bool:
    """Whether it is an import that old tests took along to another file."""
    if finding.subject != "import" or not users:
        return False
    alike = (each for each in imports if (each.rule, each.cause) == (finding.rule, finding.cause))
    return users <= {user for each in alike if _takes_in(each, finding, users, True) for user in each.users}
