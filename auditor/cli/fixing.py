"""`audit check --fix` and `--diff`."""

from __future__ import annotations

import difflib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from auditor.adoption.files import write_files
from auditor.adoption.fixes import fix_all
from auditor.model.report import Report, Request
from auditor.output.words import counted, printable

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def apply_fixes(engine: Engine, request: Request, report: Report) -> Report:
    """Save the fixes, and give the audit of what is left."""
    fixed = fix_all(engine, request, report)
    unsaved = write_files(engine.root, fixed.contents(), fixed.before)
    if saved := fixed.fixes - Counter({path: fixed.fixes[path] for path in unsaved}):
        print(f"fixed {_extent(saved)}", file=sys.stderr)
    skipped = sorted({*unsaved, *fixed.outdated})
    for path in skipped:
        print(f"{printable(path)} changed during the run, and was left alone; run `--fix` again", file=sys.stderr)
    return engine.run(request) if skipped else fixed.report


def show_fixes(engine: Engine, request: Request, report: Report) -> int:
    """Print the fixes as a patch. The status is 1 if there are any."""
    fixed = fix_all(engine, request, report)
    for path, text in sorted(fixed.after.items()):
        before = fixed.before[path]
        lines = _patch(printable(path), before.encode(before.text), before.encode(text))
        # A pipe gets the bytes as they are, so that the patch applies.
        shown = (
            (printable(line.rstrip("\r\n").expandtabs(4)) + "\n" for line in lines) if sys.stdout.isatty() else lines
        )
        sys.stdout.buffer.write("".join(shown).encode("utf-8", "surrogateescape"))
    print(f"would fix {_extent(fixed.fixes)}" if fixed.fixes else "nothing to fix", file=sys.stderr)
    return int(bool(fixed.fixes))


def _extent(fixes: Counter[str]) -> str:
    return f"{counted(fixes.total(), 'finding')} in {counted(len(fixes), 'file')}"


def _patch(path: str, old: bytes, new: bytes) -> Iterator[str]:
    before, after = (_LINE.findall(data.decode("utf-8", "surrogateescape")) for data in (old, new))
    for line in difflib.unified_diff(before, after, f"a/{path}", f"b/{path}"):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
