"""The mutants that cannot change what the code does, as far as the types that mypy infers prove it.

Only a changed comparison is ever proven so. Whether two equal texts or numbers are one object is Python's to
decide, so `is` for `==` between those is not.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from itertools import product
from typing import Any

from mutants import FOLDERS, Mutant
from mypy import build, nodes, types
from mypy.find_sources import create_source_list
from mypy.options import Options
from mypy.server.subexpr import get_subexpressions

_ORDERINGS = {"Eq": "eq", "NotEq": "ne", "Lt": "lt", "LtE": "le", "Gt": "gt", "GtE": "ge"}
_IDENTITIES = {"Is": "eq", "IsNot": "ne"}
# Stands for every length, since lengths are only compared with numbers well within it.
_LENGTHS = range(1000)


def is_equivalent(mutant: Mutant) -> bool:
    """This imports the code under test, so it needs a process of its own."""
    kind, *operators = mutant.name.split("_")
    if kind != "ReplaceComparisonOperator":
        return False
    node = [each for each in mutant.around if isinstance(each, ast.Compare)][-1]
    operands = _operands().get((str(mutant.path), node.lineno, node.col_offset, node.end_col_offset), [])
    if len(operands) != 2:
        return False
    old, new = (getattr(operator, (_ORDERINGS | _IDENTITIES)[name]) for name in operators)
    if old is new:
        return all(_equals_only_itself(each) for _, its_type in operands for each in _options(its_type))
    left, right = (_values(*each) for each in operands)
    if not left or not right or left is right is _LENGTHS:
        return False
    if set(operators) & _IDENTITIES.keys() and not all(each is None or type(each) is bool for each in (*left, *right)):
        return False
    try:
        return all(old(*pair) == new(*pair) for pair in product(left, right))
    except TypeError:
        return False


@cache
def _operands() -> dict[tuple[object, ...], list[tuple[Any, Any]]]:
    """The operands of each comparison, with their types, by its file and place."""
    options = Options()
    options.export_types = options.preserve_asts = True
    options.incremental = False
    result = build.build(create_source_list(list(FOLDERS), options), options)
    return {
        (tree.path, node.line, node.column, node.end_column): [(each, result.types.get(each)) for each in node.operands]
        for tree in result.files.values()
        if tree.path.startswith(FOLDERS)
        for node in get_subexpressions(tree)
        if isinstance(node, nodes.ComparisonExpr)
    }


def _options(its_type: Any) -> list[Any]:
    proper = types.get_proper_type(its_type)
    if isinstance(proper, types.UnionType):
        return [each for item in proper.items for each in _options(item)]
    return [proper]


def _values(node: Any, its_type: Any) -> Sequence[object]:
    """All that an operand can be; empty if that is not known."""
    if isinstance(node, nodes.StrExpr) or (isinstance(node, nodes.IntExpr) and node.value < len(_LENGTHS) / 2):
        return [node.value]
    if isinstance(node, nodes.CallExpr) and getattr(node.callee, "fullname", "") == "builtins.len":
        return _LENGTHS
    found: list[object] = []
    for each in _options(its_type):
        if isinstance(each, types.LiteralType):
            found.append(each.value)
        elif isinstance(each, types.NoneType):
            found.append(None)
        elif isinstance(each, types.Instance) and each.type.fullname == "builtins.bool":
            found += [False, True]
        else:
            return []
    return found


def _equals_only_itself(its_type: Any) -> bool:
    """A class, `None`, or an instance of one of the auditor's classes that has no `==` of its own."""
    if isinstance(its_type, types.FunctionLike):
        return its_type.is_type_obj()
    if isinstance(its_type, types.Instance) and its_type.type.fullname.startswith("auditor."):
        return _has_plain_equality(getattr(import_module(its_type.type.module_name), its_type.type.name))
    return isinstance(its_type, types.TypeType | types.NoneType)


def _has_plain_equality(cls: type) -> bool:
    return cls.__eq__ is object.__eq__ and all(map(_has_plain_equality, cls.__subclasses__()))
