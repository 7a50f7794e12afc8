"""The names that a module gets only when it runs: from its `__getattr__`, or by writing to its own namespace."""

from __future__ import annotations

import re

from auditor.languages.lowering import last_name
from auditor.languages.python.surface import bound_names, flatten, strings_in
from auditor.model import facts as f
from auditor.model.nodes import spelling

_HOOK = "__getattr__"
_LOADERS = frozenset({"import_module", "__import__"})


def unshown_names(source: bytes, body: list[f.Node]) -> tuple[f.Unshown, ...]:
    if b"__getattr__" not in source and b"globals()" not in source and b"modules[" not in source:
        return ()
    found = []
    for node in flatten(body):
        if isinstance(node, f.Function) and node.name and node.name.id == _HOOK:
            found.append(_by_hook(node, body))
        elif _binds_hook(node):
            found.append(f.Unshown(node.start, node.end, f"it has a `{_HOOK}`", None, _words(node, body) or None))
        elif not isinstance(node, f.Class) and _writes_namespace(node):
            mentions = None if _loads_computed(*body) else _words(node, body) | _loop_words(node, body)
            found.append(f.Unshown(node.start, node.end, "it defines names at run time", None, mentions))
    return tuple(found)


def _binds_hook(node: f.Node) -> bool:
    if isinstance(node, f.Import):
        return any(binding.local == _HOOK for binding in node.bindings)
    return isinstance(node, f.Assign) and _HOOK in bound_names(node.target)


def _is_namespace(node: f.Node) -> bool:
    """`globals()` or `sys.modules[__name__]`."""
    if isinstance(node, f.Index):
        return spelling(node.target) == "modules" and spelling(node.key) == "__name__"
    return isinstance(node, f.Call) and spelling(node.callee) == "globals"


def _writes_namespace(statement: f.Node) -> bool:
    if isinstance(statement, f.Function):
        writes = [node for node in flatten(statement.body) if isinstance(node, f.Assign | f.Call)]
        return any(_writes_namespace(node.callee if isinstance(node, f.Call) else node) for node in writes)
    written = statement.target if isinstance(statement, f.Assign) else statement
    return any(_is_namespace(node) for node in f.walk(written))


def _by_hook(hook: f.Function, body: list[f.Node]) -> f.Unshown:
    names = _names_accepted(hook, body)
    mentions = None if names is None and _loads_computed(hook) else _words(hook, body)
    return f.Unshown(hook.start, hook.end, f"it has a `{_HOOK}`", names, mentions)


def _names_accepted(hook: f.Function, body: list[f.Node]) -> frozenset[str] | None:
    """The names that a hook compares its argument with, or looks it up among. None if it may accept any."""
    asked = spelling(hook.params[0].target) if hook.params else ""
    names: set[str] = set()
    for statement in hook.body:
        tables = [table for node in f.walk(statement) for table in _tables(node, asked)]
        for table in tables:
            keys = _keys(table, body)
            if keys is None:
                return None
            names.update(keys)
        if tables and _turns_others_away(statement):
            break
        if not tables and any(_passes_on(node, asked) for node in f.walk(statement)):
            return None
    return frozenset(names)


def _tables(node: f.Node, asked: str) -> list[f.Node]:
    """What an expression compares a name with, or looks it up in."""
    if isinstance(node, f.Op) and node.operator in ("==", "!=", "in", "not in") and spelling(node.operands[0]) == asked:
        return node.operands[1:]
    if isinstance(node, f.Index) and spelling(node.key) == asked and not _is_namespace(node.target):
        return [node.target]
    if isinstance(node, f.Call) and isinstance(node.callee, f.Attr) and node.callee.name == "get":
        return [node.callee.target] if node.args and spelling(node.args[0]) == asked else []
    return []


def _turns_others_away(statement: f.Node) -> bool:
    """Whether a statement that tests the name lets only those go on which pass. A lookup is taken to."""
    if not isinstance(statement, f.If):
        return True
    is_denial = isinstance(statement.test, f.Op) and statement.test.operator in ("!=", "not in", "not")
    return any(isinstance(node, f.Raise) for node in (statement.then if is_denial else statement.otherwise))


def _passes_on(node: f.Node, asked: str) -> bool:
    """Whether a statement makes a value of the name."""
    value = node.value if isinstance(node, f.Return | f.Assign) else None
    return value is not None and not isinstance(value, f.Text) and asked in map(spelling, f.walk(value))


def _keys(table: f.Node, body: list[f.Node]) -> list[str] | None:
    """None unless the table is written out, in one place."""
    if isinstance(table, f.Name):
        statements = _statements_about(table.id, body)
        only = statements[0] if len(statements) == 1 else None
        if not isinstance(only, f.Assign) or only.value is None or isinstance(only.value, f.Name):
            return None
        table = only.value
    if isinstance(table, f.Call) and len(table.args) == 1 and last_name(table.callee) in ("set", "frozenset"):
        table = table.args[0]
    keys = [key for key, _ in table.fields] if isinstance(table, f.Record) else [table]
    written = list(table.items) if isinstance(table, f.Items) else [key for key in keys if key is not None]
    is_plain = None not in keys and all(isinstance(key, f.Const) for key in written)
    return strings_in(*written) if is_plain else None


def _statements_about(name: str, body: list[f.Node]) -> list[f.Node]:
    """The top-level statements that bind a name or change its value."""
    found: list[f.Node] = []
    for node in flatten(body):
        if isinstance(node, f.Import):
            is_about = any(binding.local == name for binding in node.bindings)
        else:
            changed = node.target if isinstance(node, f.Assign) else node.callee if isinstance(node, f.Call) else None
            is_about = changed is not None and name in map(spelling, f.walk(changed))
        if is_about:
            found.append(node)
    return found


def _loads_computed(*roots: f.Node) -> bool:
    calls = [node for node in f.walk(*roots) if isinstance(node, f.Call) and last_name(node.callee) in _LOADERS]
    return any(not call.args or not isinstance(call.args[0], f.Const) for call in calls)


def _loop_words(statement: f.Node, body: list[f.Node]) -> frozenset[str]:
    loops = [node for node in body if isinstance(node, f.Loop) and node.start <= statement.start < node.end]
    return _words(loops[0], body) if loops else frozenset()


def _words(root: f.Node, body: list[f.Node]) -> frozenset[str]:
    """The words of a statement's strings and imports, and of those of the top-level names that it uses."""
    pending, seen = [root], {root}
    words: set[str] = set()
    for statement in pending:
        for node in f.walk(statement):
            if isinstance(node, f.Import):
                words.update(re.findall(r"\w+", " ".join(map(spelling, f.walk(node)))))
            elif isinstance(node, f.Const) and isinstance(node.value, str) and " " not in node.value:
                words.update(re.findall(r"\w+", node.value))
            elif isinstance(node, f.Name) and not isinstance(statement, f.Import):
                fresh = [other for other in _statements_about(node.id, body) if other not in seen]
                seen.update(fresh)
                pending += fresh
    return frozenset(words)
