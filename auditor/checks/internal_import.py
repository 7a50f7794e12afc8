"""An import that resolves into an entrypoint's scope."""

from collections.abc import Iterator
from posixpath import basename

from auditor.checks.context import Context, documented, listed
from auditor.model.documents import Entrypoint
from auditor.model.findings import Finding, Severity
from auditor.model.linked import Brought, LinkedFile
from auditor.model.symbols import Symbol


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    for statement in file.imports:
        if context.boundaries.is_trusted(statement.at.path):
            continue
        behind = [each for each in statement.brings if _is_internal(context, each)]
        if not behind:
            continue
        proven = [each for each in behind if not context.boundaries.is_in_doubt(each.symbol)]
        severity, remark = _weight(behind, proven)
        shown = sorted(behind if severity == "uncertain" else proven or behind, key=lambda each: each.is_inert)
        entry = context.boundaries.covering(shown[0].symbol.path)[0]
        names = listed([context.name_of(context.shown(each.symbol)) for each in shown])
        yield Finding(
            "internal-import",
            severity,
            context.place(statement.at),
            f"imports {names} from behind `{entry.name}`{remark}",
            _repair(context, entry, shown[0].symbol),
            subject="import",
            cause=statement.module,
            entrypoint=entry.name,
            ways_in=context.ways_in(shown[0].symbol),
            related=(*context.chain(statement.chain), documented(entry)),
            users=tuple(statement.users),
            names=tuple(each.symbol.name for each in shown if severity == "advisory" or not _are_inert([each])),
        )


def _repair(context: Context, entry: Entrypoint, symbol: Symbol) -> str:
    for target in entry.allow:
        if symbol.name and target.symbol == symbol.root and not context.boundaries.files_of(target):
            return f"`allow` has it in `{target.path}`, which is gone; if it has moved, write `{symbol.path}` there"
    return (
        f"reach it with `{entry.test_via}`; if tests only arrange and observe with it, add `{symbol.path}` to `allow`"
    )


def _weight(behind: list[Brought], proven: list[Brought]) -> tuple[Severity, str]:
    """The severity, and what the message says of it. Those that are not `proven` may be exported after all."""
    if _are_inert(behind):
        return "advisory", ", only as constants or types"
    if not proven or _are_inert(proven):
        return "uncertain", ", unless by an export which cannot be traced"
    return "blocking", ""


def _are_inert(brought: list[Brought]) -> bool:
    return any(each.used or each.symbol.kind == "type" for each in brought) and all(each.is_inert for each in brought)


def _is_internal(context: Context, brought: Brought) -> bool:
    boundaries, symbol = context.boundaries, brought.symbol
    if brought.type_only or not symbol.path or not boundaries.covering(symbol.path):
        return False
    if not symbol.name and _is_empty_package(context, symbol.path):
        return False
    is_excused = boundaries.is_handler_file(symbol.path) or context.layout.is_importable(symbol.path)
    return not is_excused and boundaries.is_guarded(symbol) and not boundaries.is_mockable(symbol)


def _is_empty_package(context: Context, path: str) -> bool:
    unit = context.index.unit(path)
    return not unit.body and basename(path).partition(".")[0] in unit.language.folder_files
