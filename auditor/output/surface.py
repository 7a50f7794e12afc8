"""The operations of a project, as a table, as Markdown and as JSON."""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.model.findings import Place
from auditor.model.report import OperationReport, Surface, Unmatched
from auditor.model.surface import STATES
from auditor.output.json import VERSION, dump
from auditor.output.listings import test_json
from auditor.output.markdown import MAX_TABLE_BYTES, code, prose
from auditor.output.styled import Line, table
from auditor.output.words import counted

_UNMATCHED = "Requests that match no operation and expect success"


def by_entrypoint(operations: Iterable[OperationReport]) -> dict[str, list[OperationReport]]:
    found: dict[str, list[OperationReport]] = {}
    for each in operations:
        found.setdefault(each.operation.entrypoint, []).append(each)
    return found


def total(operations: Sequence[OperationReport]) -> str:
    """As in `3 routes: 2 tested, 1 untested`."""
    kinds = {each.operation.kind for each in operations}
    counts = Counter(each.state for each in operations)
    states = ", ".join(f"{counts[state]} {state}" for state in STATES if counts[state])
    size = counted(len(operations), kinds.pop() if len(kinds) == 1 else "operation")
    return f"{size}: {states}" if states else size


def _header(operations: Sequence[OperationReport]) -> tuple[str, ...]:
    kind = operations[0].operation.kind
    return kind, "state", "statuses" if kind == "route" else "exit codes", "tests", "declared at"


def _cells(item: OperationReport) -> tuple[str, ...]:
    codes = ", ".join(map(str, item.codes))
    return item.operation.title, item.state, codes or "-", str(len(item.tests)), _line_of(item.operation.place)


def _unmatched_cells(item: Unmatched) -> tuple[str, ...]:
    more = f" and {len(item.tests) - 1} more" if len(item.tests) > 1 else ""
    return f"{item.method} {item.url}", item.entrypoint, _line_of(item.place), item.tests[0].name + more


def _line_of(place: Place) -> str:
    return f"{place.path}:{place.line}"


def text(surface: Surface, states: Sequence[str]) -> list[Line]:
    """Only operations in these `states` get a row. The totals count all."""
    lines: list[Line] = []
    for name, operations in by_entrypoint(surface.operations).items():
        rows = [_cells(each) for each in operations if each.state in states]
        if rows:
            lines += table(_header(operations), rows)
        lines += [[(f"`{name}` has {total(operations)}", "bold")], []]
    if surface.unmatched:
        rows = [_unmatched_cells(each) for each in surface.unmatched]
        lines += [[(f"{_UNMATCHED}:", "bold")], *table(("request", "entrypoint", "sent at", "test"), rows), []]
    return [*lines, *([(f"note: {note}", "")] for note in surface.notes), [(total(surface.operations), "bold")]]


def markdown(surface: Surface, states: Sequence[str]) -> str:
    lines = ["## audit surface", "", f"**{total(surface.operations)}**"]
    for name, operations in by_entrypoint(surface.operations).items():
        lines += ["", f"### {code(name)}", "", total(operations)]
        rows = [_cells(each) for each in operations if each.state in states]
        lines += _markdown_table(_header(operations), [(code(row[0]), *row[1:-1], code(row[-1])) for row in rows])
    if surface.unmatched:
        rows = [tuple(map(code, _unmatched_cells(each))) for each in surface.unmatched]
        lines += ["", f"### {_UNMATCHED}", *_markdown_table(("request", "entrypoint", "sent at", "test"), rows)]
    if surface.notes:
        lines += ["", *(f"- note: {prose(note)}" for note in surface.notes)]
    room = MAX_TABLE_BYTES
    for position, line in enumerate(lines):
        room -= len(line.encode()) + 1
        if room < 0:
            return "\n".join([*lines[:position], "", "The rest does not fit here; `audit surface` lists it.", ""])
    return "\n".join([*lines, ""])


def _markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    head = [[name.capitalize() for name in header], ["---"] * len(header)]
    return ["", *(f"| {' | '.join(cells)} |" for cells in (*head, *rows))] if rows else []


def as_json(surface: Surface, states: Sequence[str]) -> str:
    entrypoints = {name: _counts(operations) for name, operations in by_entrypoint(surface.operations).items()}
    return dump(
        {
            "version": VERSION,
            "operations": [operation_json(each) for each in surface.operations if each.state in states],
            "unmatched": [_unmatched_json(each) for each in surface.unmatched],
            "summary": {**_counts(surface.operations), "unmatched": len(surface.unmatched), "entrypoints": entrypoints},
            "notes": surface.notes,
        }
    )


def _counts(operations: Sequence[OperationReport]) -> dict[str, int]:
    counts = Counter(each.state for each in operations)
    return {"operations": len(operations), **{state: counts[state] for state in STATES}}


def operation_json(item: OperationReport) -> dict[str, object]:
    operation = item.operation
    return {
        "entrypoint": operation.entrypoint,
        "kind": operation.kind,
        **({"method": operation.method} if operation.kind == "route" else {}),
        "name": operation.name,
        "path": operation.place.path,
        "line": operation.place.line,
        "state": item.state,
        "statuses": list(item.codes),
        "tests": [test_json(test) for test in item.tests],
    }


def _unmatched_json(item: Unmatched) -> dict[str, object]:
    return {
        "entrypoint": item.entrypoint,
        "method": item.method,
        "name": item.url,
        "path": item.place.path,
        "line": item.place.line,
        "tests": [test_json(test) for test in item.tests],
    }
