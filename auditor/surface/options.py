"""How many values each of a program's options takes, which tells a value from the name of a command.

Declarations are read as text, by the patterns in a framework's `options`, so that none costs an evaluation. An option
that these do not explain is left out, and the word after it may then be either.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.project.files import Project
from auditor.surface.reading.values import Branch, Closure


def declare(branch: Branch, name: str, nodes: Sequence[f.Node], path: str) -> None:
    """A method of a command is called with these arguments, or a field of it is given this value."""
    if not nodes or not re.fullmatch(branch.framework.options.get("declared-by", ""), name):
        return
    first = nodes[0].body[-1] if isinstance(nodes[0], f.Block) and nodes[0].body else nodes[0]
    if isinstance(first, f.Items):
        spans = [(each.start, each.end) for each in first.items]
    elif isinstance(first, f.Record):
        spans = [(key.start, value.end) for key, value in first.fields if key]
    else:
        spans = [(min(each.start for each in nodes), max(each.end for each in nodes))]
    branch.options += [(name, At(path, *span)) for span in spans]


def declare_on(branch: Branch, function: Closure) -> None:
    """The function of a group declares options by its decorators, or by its parameters."""
    path = function.scope.unit.path
    for node in function.node.decorators:
        if isinstance(node, f.Call):
            declare(branch, f"@{spelling(node.callee)}", [node], path)
    for parameter in function.node.params:
        written = [each for each in (parameter, parameter.type, parameter.default) if each]
        declare(branch, "<parameter>", written, path)


def counts(project: Project, branch: Branch) -> dict[str, int]:
    """By the `key` of each spelling."""
    patterns, found = branch.framework.options, {}
    for name, at in branch.options:
        text = f"{name} {project.source(at.path).data[at.start : at.end].decode(errors='replace')}"
        if stated := re.search(patterns.get("count", "(?!)"), text):
            count = int(stated[1])
        elif re.search(patterns["flag"], text):
            count = 0
        elif re.search(patterns.get("unsure", "(?!)"), text):
            continue
        else:
            count = 1
        for names in (each for pattern in patterns["names"] for each in re.findall(pattern, text)):
            found.update({key(each): count for each in re.findall(r"\w[\w-]*", names)})
    return found


def key(option: str) -> str:
    return option.lstrip("-").replace("_", "-")
