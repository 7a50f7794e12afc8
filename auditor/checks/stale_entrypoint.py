"""An entrypoint that names code which is not there."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.index.exports import why_unshown
from auditor.model.documents import Entrypoint, Target
from auditor.model.findings import Finding, Severity
from auditor.model.globs import Globs, start_of
from auditor.model.symbols import Symbol


def check(context: Context) -> Iterator[Finding]:
    for entry in (each for each in context.boundaries.entrypoints if not each.planned):
        scope = [target for target in entry.scope if not target.path.startswith("!")]
        empty = [target for target in scope if not _exists(context, target)]
        absent = [target for target in entry.handlers if not _exists(context, target)]
        if not entry.can_plan and len(empty) == len(scope) and len(absent) == len(entry.handlers):
            # These markers have no `planned`, and code that is wholly absent is most likely yet to come.
            yield _finding(entry, absent[0], "advisory", "is not written yet: neither its handler nor its scope exists")
            continue
        for target in entry.handlers:
            if target in absent:
                yield _finding(entry, target, "blocking", f"has the handler `{target.path}`, which does not exist")
            elif target.symbol and _lacks_symbol(context, target, target.symbol):
                yield _missing_symbol(context, entry, target, target.symbol)
        for target in empty:
            yield _finding(entry, target, "blocking", f"has the scope `{target.path}`, which matches no file")


def _exists(context: Context, target: Target) -> bool:
    paths, folder = context.project.tree.paths, start_of(target.path)
    return target.path in paths or any(
        map(Globs([target.path]).match, context.layout.below(folder) if folder else paths)
    )


def _lacks_symbol(context: Context, target: Target, symbol: str) -> bool:
    files = context.boundaries.files_of(target)
    return bool(files) and not any(context.product.has_symbol(path, symbol) for path in files)


def _missing_symbol(context: Context, entry: Entrypoint, target: Target, name: str) -> Finding:
    symbols = [Symbol(path, name, "unshown") for path in context.boundaries.files_of(target)]
    reasons = [why_unshown(context.index, symbol) for symbol in symbols]
    if reason := next(filter(None, reasons), ""):
        fault = f"names `{name}`, which cannot be found in `{target.path}`, since {reason}"
        return _finding(entry, target, "uncertain", fault)
    return _finding(entry, target, "blocking", f"names `{name}`, which `{target.path}` does not define")


def _finding(entry: Entrypoint, target: Target, severity: Severity, fault: str) -> Finding:
    cause = f"{target.path}:{target.symbol}" if target.symbol else target.path
    message = f"`{entry.name}` {fault}"
    return Finding("stale-entrypoint", severity, target.place, message, "", entry.name, cause, entrypoint=entry.name)
