"""A command line that is derived from types: each variant of an enum is a command."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.surface import options
from auditor.surface.frameworks import Framework
from auditor.surface.reading import registering
from auditor.surface.reading.values import UNKNOWN, Branch, ClassValue, Scope, Value, flattened, text

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader

_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z][A-Z0-9]*(?![a-z])")


def program(reader: Reader, framework: Framework, cls: ClassValue) -> Value:
    derives = [each for each in cls.node.decorators if isinstance(each, f.Call) and spelling(each.callee) == "#derive"]
    if not any(spelling(trait) in framework.data["derives"] for each in derives for trait in each.args):
        return UNKNOWN
    if cls.node not in reader.remembered:
        branch = reader.remembered[cls.node] = reader.branch(framework, cls.scope.unit.at(cls.node.name or cls.node))
        branch.is_application = True
        name = _settings(reader, framework, cls.node.decorators, cls.scope).get("name")
        branch.paths = [name] if isinstance(name, str) else []
        add_type(reader, branch, cls, ())
    return reader.remembered[cls.node]


def _settings(reader: Reader, framework: Framework, decorators: Sequence[f.Node], scope: Scope) -> dict[str, Value]:
    """What the attributes say. A flag is True, and the aliases are gathered under `aliases`."""
    found: dict[str, Value] = {}
    aliases: list[Value] = []
    for node in decorators:
        if isinstance(node, f.Call) and spelling(node.callee) in framework.data["attributes"]:
            pairs: list[tuple[str, f.Node | None]] = list(node.keywords)
            pairs += [(spelling(each.target), each.value) for each in node.args if isinstance(each, f.Assign)]
            pairs += [
                (spelling(each.callee), each.args[0]) for each in node.args if isinstance(each, f.Call) and each.args
            ]
            found.update({each.id: True for each in node.args if isinstance(each, f.Name)})
            for key, value in pairs:
                if key in framework.data["aliases"]:
                    aliases += flattened(reader.evaluate(value, scope))
                elif key in ("name", "rename_all"):
                    found[key] = reader.evaluate(value, scope)
    return found | {"aliases": aliases}


def add_type(reader: Reader, parent: Branch, cls: ClassValue, above: tuple[f.Class, ...]) -> None:
    if cls.node in above:
        return
    above = (*above, cls.node)
    declared = [node for node in cls.node.body if isinstance(node, f.Assign)]
    if cls.node.kind != "enum":
        _add_fields(reader, parent, declared, cls.scope, above)
        return
    style = text(_settings(reader, parent.framework, cls.node.decorators, cls.scope).get("rename_all", "kebab-case"))
    for variant in declared:
        settings = _settings(reader, parent.framework, variant.decorators, cls.scope)
        if "skip" in settings or "external_subcommand" in settings:
            continue
        branch = parent
        if "flatten" not in settings:
            branch = reader.branch(parent.framework, cls.scope.unit.at(variant.target), parent)
            branch.paths = [text(settings.get("name", _renamed(spelling(variant.target), style)))]
            branch.aliases = [text(each) for each in flattened(settings["aliases"])]
        if [spelling(each.target) for each in variant.fields] == ["0"]:
            _add_field(
                reader, branch, variant.fields[0], cls.scope, above, "subcommand" in settings or branch is parent
            )
        else:
            _add_fields(reader, branch, variant.fields, cls.scope, above)


def _add_fields(
    reader: Reader, parent: Branch, fields: Sequence[f.Assign], scope: Scope, above: tuple[f.Class, ...]
) -> None:
    for field in fields:
        settings = _settings(reader, parent.framework, field.decorators, scope)
        if "subcommand" in settings or "flatten" in settings:
            _add_field(reader, parent, field, scope, above, "subcommand" in settings)
        elif field.decorators and field.type:
            options.declare(parent, "<field>", [*field.decorators, field, field.type], scope.unit.path)


def _add_field(
    reader: Reader, parent: Branch, field: f.Assign, scope: Scope, above: tuple[f.Class, ...], holds_commands: bool
) -> None:
    kind = reader.evaluate(field.type.main if field.type else None, scope)
    if isinstance(kind, ClassValue):
        add_type(reader, parent, kind, above)
    elif holds_commands:
        registering.note_foreign(reader, parent, kind, scope.unit.at(field))


def _renamed(name: str, style: str) -> str:
    words = [word.lower() for word in _WORD.findall(name)]
    styles = {
        "kebab": "-".join(words),
        "snake": "_".join(words),
        "screamingsnake": "_".join(words).upper(),
        "lower": "".join(words),
        "upper": "".join(words).upper(),
        "pascal": "".join(map(str.capitalize, words)),
        "camel": "".join([*words[:1], *map(str.capitalize, words[1:])]),
    }
    return styles.get(re.sub("[-_]", "", style.lower()).removesuffix("case"), name)
