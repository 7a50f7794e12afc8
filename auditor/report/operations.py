"""The map of each entrypoint's operations: a tile for each, in rows by resource, that leads to its tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from auditor.model.report import OperationReport, Surface, Unmatched
from auditor.model.surface import ANY_METHOD, STATES
from auditor.output.surface import by_entrypoint, total
from auditor.output.words import counted
from auditor.report.markup import Content, Html, badge, filtered, item, location, prose, remark, row, table, tag

_MOST_IN_GROUP = 24
_MOST_SPELT_OUT = 80
_MOST_TESTS_LISTED = 20
_SIGNS = {"tested": "✓", "touched": "~", "unknown": "?", "untested": "✗"}


def operations_section(surface: Surface) -> Iterator[Content]:
    yield (tag("p", tag("b", "note: "), prose(note), class_="note") for note in surface.notes)
    if not surface.operations:
        yield remark("No route or command was found.")
        return
    anchors = {id(each): f"operation-{number}" for number, each in enumerate(surface.operations, 1)}
    grouped = by_entrypoint(surface.operations)
    for name, operations in grouped.items():
        yield _map(name, operations, anchors)
    rows = (_row(each, anchors[id(each)]) for each in surface.operations)
    yield filtered(
        "operations",
        table(("Operation", "State", "Asserted", "Tests"), rows),
        state=[state for state in STATES if any(each.state == state for each in surface.operations)],
        entrypoint=list(grouped) if len(grouped) > 1 else [],
    )
    if surface.unmatched:
        yield remark("These requests match no operation, and their tests expect success.")
        yield filtered("requests", table(("Request", "Sent at", "Tests"), map(_unmatched, surface.unmatched)))


def _map(name: str, operations: list[OperationReport], anchors: dict[int, str]) -> Html:
    """Past some dozens of operations a tile has only its sign, so that the whole stays on one screen."""
    counts = Counter(each.state for each in operations)
    legend = (tag("span", f"{_SIGNS[state]} {counts[state]} {state}", class_=f"key {state}") for state in STATES)
    is_dense = len(operations) > _MOST_SPELT_OUT
    groups = (
        tag(
            "div",
            tag("h4", tag("code", title), " ", tag("small", _share(members))),
            tag("div", (_tile(each, title, anchors[id(each)], is_dense) for each in members), class_="cells"),
            class_="group",
        )
        for title, members in _groups(operations, 1)
    )
    size = tag("span", total(operations).partition(":")[0], class_="remark")
    head = tag("div", tag("h3", name), size, legend, class_="labels")
    return tag("article", head, tag("div", groups, class_="groups dense" if is_dense else "groups"), class_="card")


def _share(operations: Sequence[OperationReport]) -> str:
    return f"{sum(each.state == 'tested' for each in operations)}/{len(operations)}"


def _start(item: OperationReport, depth: int) -> str:
    """The first segments of a route, or the first words of a command."""
    if item.operation.kind == "route":
        return "/".join(item.operation.name.split("/")[: depth + 1]).rstrip("/") or "/"
    return " ".join(item.operation.name.split(" ")[:depth])


def _groups(operations: list[OperationReport], depth: int) -> list[tuple[str, list[OperationReport]]]:
    """A start that all share, such as `/api`, or that very many do, is split further. Lone operations go together."""
    found: dict[str, list[OperationReport]] = {}
    for each in operations:
        found.setdefault(_start(each, depth), []).append(each)
    groups: list[tuple[str, list[OperationReport]]] = []
    lone: list[OperationReport] = []
    for title, members in found.items():
        deeper = {_start(each, depth + 1) for each in members}
        is_resource = any(each == title or each.endswith("}") for each in deeper)
        if (len(found) == 1 and not is_resource) or (len(members) > _MOST_IN_GROUP and deeper != {title}):
            groups += _groups(members, depth + 1)
        elif len(members) == 1:
            lone += members
        else:
            groups.append((title, members))
    return [*groups, (_start(lone[0], depth - 1) or "commands", lone)] if lone else groups


def _tile(item: OperationReport, group: str, anchor: str, is_dense: bool) -> Html:
    operation = item.operation
    rest = operation.name if group in ("/", "commands") else operation.name.removeprefix(group).strip()
    method = operation.method if operation.method != ANY_METHOD else ""
    label = None if is_dense else [" ", tag("b", method), " ", rest if rest or method else operation.name]
    said = f"{operation.title}: {item.state}, {counted(len(item.tests), 'test')}"
    return tag("a", _SIGNS[item.state], label, href=f"#{anchor}", title=said, aria_label=said, class_=item.state)


def _row(report: OperationReport, anchor: str) -> Html:
    operation = report.operation
    tests: list[Content] = [tag("div", test.name, " ", location(test.place)) for test in report.tests]
    shown: Content = tests
    if len(tests) > 3:
        shown = tag("details", tag("summary", counted(len(tests), "test")), tests)
    return row(
        [tag("code", operation.title), tag("div", location(operation.place))],
        badge(report.state),
        ", ".join(map(str, report.codes)),
        shown,
        data_item=item(state=[report.state], entrypoint=[operation.entrypoint]),
        id=anchor,
    )


def _unmatched(request: Unmatched) -> Html:
    names = [tag("div", test.name) for test in request.tests[:_MOST_TESTS_LISTED]]
    rest = len(request.tests) - len(names)
    tests: Content = [names, f"and {rest} more" if rest else None]
    return row(tag("code", f"{request.method} {request.url}"), location(request.place), tests, data_item=item())
