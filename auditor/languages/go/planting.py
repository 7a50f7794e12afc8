"""Violations, as they are written in Go. It has no nested import, and `go:linkname` is its dynamic one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from auditor.languages.base import Resolver
from auditor.languages.go.layout import GoLayout
from auditor.languages.go.parsing import parse
from auditor.languages.planting import Body, Code, Form, Planter, ProductName, Reach, Span
from auditor.languages.planting_ranges import RangeBody, outermost, statements_of
from auditor.model.text import Source

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_HANDLE = re.compile(rb"^func (?:\((?P<suite>\w+) [^)]*\) )?\w+\((?P<own>[A-Za-z]\w*)?", re.MULTILINE)


class GoPlanter(Planter):
    def __init__(self, resolver: Resolver) -> None:
        super().__init__(resolver)
        self._layout = GoLayout(resolver.files)

    def body(self, source: Source, extent: Span) -> Body | None:
        root = parse(source.data).root
        function = next(outermost(root, extent, _FUNCTIONS), None)
        block = function.child_by_field_name("body") if function else None
        if block is None:
            return None
        block = next((child for child in block.children if child.type == "statement_list"), block)
        head = [node.end_byte for node in root.children if node.type in ("package_clause", "import_declaration")]
        return RangeBody(source, statements_of(block), max(head, default=None))

    def _import_path(self, body: Body, target: ProductName) -> str | None:
        """The path of the target's package, if Go lets the test import it."""
        folder, importer = posixpath.dirname(target.path), body.source.path
        home = self._layout.nearest(folder)
        path = "/".join(filter(None, (self._layout.manifest(home).module, folder[len(home) :].strip("/"))))
        owner, internal, _ = f"/{folder}/".rpartition("/internal/")
        if internal and not f"/{importer}".startswith(f"{owner}/"):
            return None
        found = self.resolver.resolve(importer, path).module
        if found is None or found.name == "main" or target.path not in found.files:
            return None
        return None if target.path in self.resolver.module_of(importer).files else path

    def reach(self, body: Body, target: ProductName, form: Form, name: str) -> Reach | None:
        path = self._import_path(body, target)
        package = self.resolver.module_of(target.path).name
        if path is None or form == "nested" or (form == "plain" and body.mentions(package)):
            return None
        plain = f'import "{path}"'
        if form == "plain":
            return Reach(Code((plain,), spot=plain), f"{package}.{target.name}", path)
        if form == "aliased":
            return Reach(Code((f'import {name} "{path}"',), spot=path), f"{name}.{target.name}", path)
        if form == "dynamic":
            link = ("", f"//go:linkname {name} {path}.{target.name}", f"func {name}()")
            return Reach(Code(('import _ "unsafe"',), (), link, "go:linkname"), name, path, "link")
        clause = f"package {self.resolver.module_of(body.source.path).name}"
        lines = (clause, "", plain, "", f"func {name}() any {{ return {package}.{target.name} }}")
        helper = posixpath.join(posixpath.dirname(body.source.path), f"{name}_test.go"), lines
        return Reach(Code(spot=plain, helper=helper), f"{name}()", path)

    def use(self, expression: str) -> str:
        return f"_ = {expression}"

    def check_equal(self, body: Body, left: str, right: str) -> Code | None:
        *_, handle = None, *_HANDLE.finditer(body.source.data, 0, body.statements[0][0])
        fail = "panic"  # A Ginkgo spec lies in no function, and has no `t`.
        is_inside = handle and b"\n}" not in body.source.data[handle.end() : body.statements[0][0]]
        if handle and is_inside and (handle["own"] or handle["suite"]):
            fail = f"{handle['own'].decode()}.Fatal" if handle["own"] else f"{handle['suite'].decode()}.T().Fatal"
        statement = f'if {left} != {right} {{ {fail}("planted") }}'
        return Code(statements=(statement,), spot=statement)

    def mock(self, body: Body, target: ProductName, takers: Sequence[ProductName], name: str) -> Code | None:
        if target.kind == "variable" and (reach := self.reach(body, target, "aliased", name)):
            statement = f"{reach.expression} = func() {{}}"
            return reach.code.then(Code(statements=(statement,), spot=statement))
        double = f"Fake{target.name}"
        if target.kind == "type" and not body.mentions(double):
            for taker in takers:
                if not taker.member and (reach := self.reach(body, taker, "aliased", name)):
                    statement = f"{reach.expression}({double}{{}})"
                    return reach.code.then(Code((), (statement,), ("", f"type {double} struct{{}}"), statement))
        return None

    def touch(self, body: Body, target: ProductName, name: str) -> Code | None:
        """Only a test inside a package can name what it does not export."""
        is_own = target.path in self.resolver.module_of(body.source.path).files
        if not is_own or target.member or target.name in ("init", "main", "_") or body.mentions(target.name):
            return None
        statement = self.use(f"new({target.name})" if target.kind in ("class", "type") else target.name)
        return Code(statements=(statement,), spot=statement)


PLANTER = GoPlanter
