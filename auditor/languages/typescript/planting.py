"""Violations, as they are written in TypeScript and JavaScript."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Sequence

from auditor.languages.planting import Body, Code, Form, Planter, ProductName, Reach, Span
from auditor.languages.planting_ranges import RangeBody, outermost, statements_of
from auditor.languages.typescript.parsing import parse
from auditor.model.text import Source

_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_MODULE_SYNTAX = re.compile(rb"^(?:import|export)\b(?!\s*\()", re.MULTILINE)
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")


def _is_commonjs(body: Body) -> bool:
    return body.source.path.endswith((".js", ".cjs")) and not _MODULE_SYNTAX.search(body.source.data)


def _specifier(importer: str, path: str) -> str:
    """A relative path. TypeScript names a source file by what it compiles to."""
    relative = re.sub(r"\.([cm]?)tsx?$", r".\1js", posixpath.relpath(path, posixpath.dirname(importer) or "."))
    return relative if relative.startswith("../") else f"./{relative}"


def _import(body: Body, specifier: str, local: str, exported: str | None = None) -> str:
    """Bind one export or, without one, the whole module."""
    quoted = json.dumps(specifier)
    if _is_commonjs(body):
        return f"const {local if exported is None else _pattern(exported, local, ': ')} = require({quoted});"
    return f"import {f'* as {local}' if exported is None else _pattern(exported, local, ' as ')} from {quoted};"


def _import_target(body: Body, specifier: str, local: str, target: ProductName) -> str:
    """What a CommonJS module puts in its own place is the default export only for `import`."""
    return _import(body, specifier, local, None if target.is_whole and _is_commonjs(body) else target.name)


def _pattern(exported: str | None, local: str, separator: str) -> str:
    return f"{{ {local} }}" if exported == local else f"{{ {exported}{separator}{local} }}"


class TypeScriptPlanter(Planter):
    def body(self, source: Source, extent: Span) -> Body | None:
        root = parse(source.data, source.path).root_node
        functions = list(outermost(root, extent, _FUNCTIONS))
        block = functions[-1].child_by_field_name("body") if functions else None
        if block is None or block.type != "statement_block":
            return None
        above = (node for node in root.named_children if node.end_byte <= extent[0])
        imports = [
            node.end_byte
            for node in above
            if node.type == "import_statement"
            or (node.type == "lexical_declaration" and b"require(" in (node.text or b""))
        ]
        return RangeBody(source, statements_of(block), max(imports, default=None))

    def reach(self, body: Body, target: ProductName, form: Form, name: str) -> Reach | None:
        if not _IDENTIFIER.fullmatch(target.name) or ".d." in posixpath.basename(target.path):
            return None
        specifier = _specifier(body.source.path, target.path)
        quoted = json.dumps(specifier)
        if form == "plain" and (target.name == "default" or body.mentions(target.name)):
            return None
        if form in ("plain", "aliased"):
            local = target.name if form == "plain" else name
            return Reach(Code((_import_target(body, specifier, local, target),), spot=quoted), local, specifier)
        if form == "dynamic":
            statement = f"const {name} = import({quoted}).then((loaded) => loaded.{target.name});"
            return Reach(Code(statements=(statement,), spot=quoted), name, specifier)
        if form == "nested":
            statement = f"const {name} = async () => (await import({quoted})).{target.name};"
            if _is_commonjs(body):
                statement = _import_target(body, specifier, name, target)
                return Reach(Code(statements=(statement,), spot=quoted), name, specifier)
            return Reach(Code(statements=(statement,), spot=quoted), f"{name}()", specifier)
        folder, file = posixpath.split(body.source.path)
        path = posixpath.join(folder, name + posixpath.splitext(file)[1])
        export = f"exports.{name}" if _is_commonjs(body) else f"export const {name}"
        helper = path, (_import_target(body, specifier, "target", target), f"{export} = () => target;")
        imports = (_import(body, _specifier(body.source.path, path), name, name),)
        return Reach(Code(imports, spot=quoted, helper=helper), f"{name}()", specifier)

    def use(self, expression: str) -> str:
        return f"void {expression};"

    def call(self, expression: str, target: ProductName) -> str:
        return f"new {expression}()" if target.kind == "class" else f"{expression}()"

    def check_equal(self, body: Body, left: str, right: str) -> Code:
        if re.search(rb"\)\s*\.toBe\(", body.source.data):
            statement = f"expect({left}).toBe({right});"
            return Code(statements=(statement,), spot=statement)
        statement = f"plantedEqual({left}, {right});"
        return Code((_import(body, "node:assert", "plantedEqual", "strictEqual"),), (statement,), spot=statement)

    def mock(self, body: Body, target: ProductName, takers: Sequence[ProductName], name: str) -> Code | None:
        if target.kind == "type" or target.is_whole:
            return None
        specifier = _specifier(body.source.path, target.path)
        imports = [_import(body, specifier, name)]
        if target.kind == "class" and target.member:
            statement = f"{name}.{target.name}.prototype.{target.member} = () => undefined;"
        else:
            imports.append(_import(body, "node:test", f"{name}Mock", "mock"))
            statement = f'{name}Mock.method({name}, "{target.name}", () => undefined);'
        return Code(tuple(imports), (statement,), spot=statement)

    def touch(self, body: Body, target: ProductName, name: str) -> Code | None:
        # A `#name` cannot be written outside its class, and a module's own names cannot be reached at all.
        reach = self.reach(body, target, "aliased", name) if _IDENTIFIER.fullmatch(target.member) else None
        if reach is None:
            return None
        statement = self.use(f'new {name}()["{target.member}"]')
        return reach.code.then(Code(statements=(statement,), spot=statement))


PLANTER = TypeScriptPlanter
