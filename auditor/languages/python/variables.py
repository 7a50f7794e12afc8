"""The lists of strings that a module gives pytest in variables, such as `pytest_plugins`."""

from __future__ import annotations

from auditor.languages.base import Files
from auditor.languages.python.surface import flatten
from auditor.model.facts import Assign, Attr, Call, Const, If, Items, Name, Node, Op

Strings = dict[str, bool]
"""In order, each with whether it is there on every machine."""


def listed(files: Files, path: str, variable: str) -> Strings | None:
    """None if the module does not set the variable. What is computed is left out."""
    if variable not in files.text(path):
        return None
    known: dict[str, Strings] = {}
    for statement in files.facts(path).body:
        for node in flatten([statement]):
            match node:
                case Assign(target=Name(id=name), value=Node() as value):
                    new = _strings(value, known)
                case Call(callee=Attr(target=Name(id=name), name="append" | "extend" | "insert"), args=[*_, value]):
                    new = known.get(name, {}) | _strings(value, known)
                case Call(callee=Attr(target=Name(id=name), name="remove"), args=[Const(value=removed)]):
                    new = {text: certain for text, certain in known.get(name, {}).items() if text != removed}
                case _:
                    continue
            known[name] = new if node is statement else _either(known.get(name, {}), new)
    return known.get(variable)


def _either(first: Strings, second: Strings) -> Strings:
    return {text: first.get(text, False) and second.get(text, False) for text in first | second}


def _strings(node: Node, known: dict[str, Strings]) -> Strings:
    match node:
        case Const(value=str(text)):
            return {text: True}
        case Name(id=name):
            return known.get(name, {})
        case If(then=[first], otherwise=[second]):
            return _either(_strings(first, known), _strings(second, known))
        case Items(items=parts) | Op(operator="+" | "spread", operands=parts):
            return {text: certain for part in parts for text, certain in _strings(part, known).items()}
    return {}
