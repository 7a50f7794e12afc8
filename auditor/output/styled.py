"""Lines of styled text, and their painting. No markup is parsed, so audited text can only be text."""

from collections.abc import Iterable, Sequence

from auditor.model.report import Report
from auditor.output import fails
from auditor.output.words import closing_lines, printable

Span = tuple[str, str]  # The text, and its style in rich's words.
Line = Sequence[Span]

STYLES = {
    "blocking": "bold red",
    "uncertain": "bold yellow",
    "advisory": "bold cyan",
    "through": "green",
    "bypass": "red",
    "unverified": "yellow",
    "met": "green",
    "broken": "red",
    "not provable": "yellow",
}
# One very long name should push its own row along, not every row.
_WIDEST_COLUMN = 72


def paint(lines: Iterable[Line], colour: bool) -> str:
    if not colour:
        return "".join(printable("".join(text for text, _ in line)).rstrip() + "\n" for line in lines)
    from rich.style import Style

    return "".join("".join(Style.parse(style).render(printable(text)) for text, style in line) + "\n" for line in lines)


def width(text: str) -> int:
    """The cells that the text fills once painted."""
    shown = printable(text)
    if shown.isascii():
        return len(shown)
    from rich.cells import cell_len

    return cell_len(shown)


def leading(text: str) -> str:
    """Text that is safe at the start of a line, where a CI runner takes `::` for a command."""
    return f"./{text}" if text.lstrip().startswith("::") else text


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Line]:
    """Aligned columns that never wrap or cut a cell, so that a row can be found with grep."""
    widths = [min(max(map(width, column)), _WIDEST_COLUMN) for column in zip(header, *rows, strict=True)]

    def padded(row: Sequence[str]) -> list[str]:
        gaps = [" " * (max(room - width(cell), 0) + 2) for cell, room in zip(row[:-1], widths, strict=False)]
        return [cell + gap for cell, gap in zip((leading(row[0]), *row[1:]), (*gaps, ""), strict=True)]

    body = [[(cell, STYLES.get(cell.rstrip(), "")) for cell in padded(row)] for row in rows]
    return [[(cell.upper(), "bold") for cell in padded(header)], *body]


def closing(report: Report, examined: str) -> list[Line]:
    *facts, outcome = closing_lines(report, examined)
    failed = any(fails(finding, report) for finding in report.findings)
    return [*([(fact, "")] for fact in facts), [(outcome, "bold red" if failed else "bold green")]]
