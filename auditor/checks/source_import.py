"""An import that goes past a package's published surface."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import RANK, Finding, Severity
from auditor.model.linked import Brought, LinkedFile, LinkedImport


def check(context: Context, file: LinkedFile) -> Iterator[Finding]:
    for statement in file.imports:
        if context.boundaries.is_trusted(statement.at.path):
            continue
        past = [each for each in statement.brings if each.breach and not _is_excused(context, statement, each)]
        worst = max(past, key=lambda each: RANK[_severity(context, each)], default=None)
        if worst is not None and worst.breach is not None:
            severity = _severity(context, worst)
            yield Finding(
                "source-import",
                severity,
                context.place(statement.at),
                f"`{worst.concealed or statement.written}` {worst.breach.reason}",
                worst.breach.help,
                subject="import",
                cause=statement.module,
                related=context.chain(statement.chain),
                users=tuple(statement.users),
                names=tuple(
                    each.concealed or each.symbol.name for each in past if _severity(context, each) == severity
                ),
            )


def _severity(context: Context, brought: Brought) -> Severity:
    breach, symbol, boundaries = brought.breach, brought.symbol, context.boundaries
    if brought.type_only or breach is None:
        return "advisory"
    if breach.by_path and symbol.path and not boundaries.covering(symbol.path):
        is_loose_script = not context.project.resolver_for(symbol.path).is_published(symbol.path)
        return "advisory" if is_loose_script else breach.severity
    return breach.severity


def _is_excused(context: Context, statement: LinkedImport, brought: Brought) -> bool:
    boundaries, symbol, file = context.boundaries, brought.symbol, statement.file
    if not symbol.path:
        return False
    if brought.breach is not None and brought.breach.absolute:
        return False
    if file and not context.layout.is_product(file):
        return True
    if (
        boundaries.is_allowed(symbol._replace(path=file or symbol.path))
        or boundaries.is_allowed_by_name(symbol)
        or boundaries.is_mockable(symbol)
        or context.layout.is_importable(symbol.path)
        or context.layout.excluded(symbol.path)
    ):
        return True
    package_of = context.project.resolver_for(symbol.path).package_of
    own, its = package_of(statement.at.path), package_of(symbol.path)
    is_own_package = own == its or own.startswith(its + "/") or not its
    in_handler_file = not brought.concealed and boundaries.is_handler_file(file)
    if brought.breach is not None and brought.breach.by_path:
        in_handler_file &= any(path == file and entry.type != "library" for entry, path, _ in boundaries.handlers)
    is_passed_on = bool(file) and context.index.unit(file).language.keeps_imports and boundaries.is_allowed(symbol)
    return is_own_package and (in_handler_file or is_passed_on or boundaries.is_named_handler(symbol))
