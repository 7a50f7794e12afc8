"""From the bytes of a Python file to its facts."""

from __future__ import annotations

import re

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Table, last_name
from auditor.languages.python import declarations, expressions, statements
from auditor.languages.python.grammar import GRAMMAR, import_lines, interpreter_accepts, mend, parse, sections
from auditor.languages.python.lazy import unshown_names
from auditor.languages.python.lowering import PythonLowering
from auditor.languages.python.surface import describe, flatten
from auditor.languages.syntax import find_comments, syntax_problem, too_deep
from auditor.model import facts as f

TABLE = Table(
    GRAMMAR,
    expressions.VALUES | statements.VALUES | declarations.VALUES,
    statements.STATEMENTS | declarations.STATEMENTS,
    {"comment", "line_continuation"},
)

_BARE_RETURN = re.compile(rb"\r(?!\n)")


def extract(source: bytes, dialect: str) -> f.FileFacts:
    """The dialect is `__init__.py` for the file of a package, whose imports are also its exports."""
    if b"\r" in source:
        source = _BARE_RETURN.sub(b"\n", source)
    written = root = parse(source)
    if root.has_error and not (mended := parse(mend(source))).has_error:
        root = mended
    if problem := too_deep(root):
        return f.FileFacts(problem=problem)
    cx = PythonLowering(source, TABLE, is_package=dialect == "__init__.py")
    facts = f.FileFacts()
    if root.has_error:
        _recover(facts, cx, root)
    else:
        facts.body = cx.suite(root, documented=True)
    facts.body += _lazy_imports(facts.body)
    if facts.problem is None and cx.obsolete is not None:
        facts.problem = f.Problem(cx.obsolete, cx.obsolete, "its syntax is that of Python 2")
    if facts.problem is None and cx.misplaced is not None and not interpreter_accepts(source):
        facts.problem = f.Problem(cx.misplaced, cx.misplaced, "its indentation is not valid")
    comments = find_comments(written, source, (b"#",), ("comment",), ("decorator",))
    facts.comments = sorted(comments + cx.docstrings, key=lambda comment: comment.start)
    facts.private = frozenset(cx.private)
    describe(facts, cx.is_package, cx.republished, source)
    facts.unshown += unshown_names(source, facts.body)
    return facts


def _lazy_imports(body: list[f.Node]) -> list[f.Import]:
    """What a module's `__getattr__` imports is as good as imported at the top."""
    hooks = (node for node in body if type(node) is f.Function and node.name and node.name.id == "__getattr__")
    return [
        node
        for hook in hooks
        for node in flatten(hook.body)
        if isinstance(node, f.Import) and _is_handed_out(node, hook)
    ]


def _is_handed_out(statement: f.Import, hook: f.Function) -> bool:
    returned = {last_name(node.value) for node in flatten(hook.body) if isinstance(node, f.Return)}
    return any(binding.local in returned for binding in statement.bindings)


def _recover(facts: f.FileFacts, cx: PythonLowering, root: Syntax) -> None:
    """Lower a file with syntax errors one declaration at a time, then fetch the imports that errors swallowed."""
    source = cx.source
    mended = mend(source)
    for span in sections(source):
        section = parse(source, span)
        if section.has_error and not (retried := parse(mended, span)).has_error:
            section = retried
        if too_deep(section):
            continue
        facts.body += cx.suite(section, documented=span[0] == 0)
        facts.problem = facts.problem or syntax_problem(section)
    seen = {node.start for node in f.walk(*facts.body) if isinstance(node, f.Import)}
    for span in import_lines(source):
        if span[0] not in seen and not (line := parse(source, span)).has_error and not too_deep(line):
            facts.body += cx.suite(line)
    facts.problem = None if interpreter_accepts(source) else facts.problem or syntax_problem(root)
