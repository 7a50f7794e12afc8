"""Violations, as they are written in Rust. `#[path]` is its dynamic import, and it has no private access."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Sequence

from tree_sitter import Node

from auditor.languages.planting import Body, Code, Form, Planter, ProductName, Reach, Span
from auditor.languages.planting_ranges import RangeBody, outermost, statements_of
from auditor.languages.rust.grammar import parse, parse_file
from auditor.model.text import Source

_SIGNATURE = b"fn f()"


class _Body(RangeBody):
    """In an inline module a `#[path]` starts from a folder that need not exist."""

    is_inline = False


def _block_of(item: Node) -> Node | None:
    """A function's body, or that of the closure which a macro is given."""
    if item.type == "function_item":
        return item.child_by_field_name("body")
    groups = (group for group in item.children[-1].children if (group.text or b"").startswith(b"{"))
    return next((group for group in groups if group.prev_sibling and group.prev_sibling.type in ("|", "||")), None)


class RustPlanter(Planter):
    def body(self, source: Source, extent: Span) -> Body | None:
        root, _ = parse_file(source.data)
        item = next(outermost(root, extent, ("function_item", "macro_invocation")), None)
        block = _block_of(item) if item else None
        if block is None:
            return None
        # Inside a macro the block is only tokens, so it is parsed again as a function's.
        again = parse(_SIGNATURE + (block.text or b""))
        statements = None if again.has_error else again.children[0].child_by_field_name("body")
        module = block
        while module.type not in ("source_file", "declaration_list") and module.parent:
            module = module.parent
        if statements is None:
            return None
        body = _Body(
            source,
            statements_of(statements, block.start_byte - len(_SIGNATURE)),
            max((node.end_byte for node in module.children if node.type == "use_declaration"), default=None),
            module.end_byte - 1 if module.parent else None,
        )
        body.is_inline = module.parent is not None
        return body

    def _public_path(self, body: Body, target: ProductName) -> str | None:
        """The target's path, if its crate is one that the test may name and makes it public."""
        crate, *names = self.resolver.module_of(target.path).name.split("::")
        root = self.resolver.resolve(body.source.path, crate).module
        if root is None or root != self.resolver.resolve(target.path, "crate").module:
            return None
        files, path = self.resolver.files, target.path
        for name in reversed(names):
            parent = self.resolver.resolve(path, "super").module
            if parent is None or not re.search(rf"\bpub\s+mod\s+{re.escape(name)}\s*;", files.text(parent.key)):
                return f"{crate}::{target.name}" if target.name in files.facts(root.key).exports else None
            path = parent.key
        return "::".join((crate, *names, target.name))

    def reach(self, body: Body, target: ProductName, form: Form, name: str) -> Reach | None:
        folder = posixpath.dirname(body.source.path)
        if form in ("dynamic", "helper") and isinstance(body, _Body) and body.is_inline:
            return None
        if form == "dynamic":
            relative = posixpath.relpath(target.path, folder or ".")
            line = f"#[path = {json.dumps(relative, ensure_ascii=False)}] mod {name};"
            return Reach(Code((line,), spot=line), f"{name}::{target.name}", relative, "path")
        path = self._public_path(body, target)
        if path is None or (form in ("plain", "nested") and body.mentions(target.name)):
            return None
        plain, crate = f"use {path};", path.partition("::")[0]
        if form == "plain":
            return Reach(Code((plain,), spot=plain), target.name, crate)
        if form == "nested":
            return Reach(Code(statements=(plain,), spot=plain), target.name, crate)
        if form == "aliased":
            return Reach(Code((f"use {path} as {name};",), spot=path), name, crate)
        helper = posixpath.join(folder, name, "mod.rs"), (plain, "", f"pub fn reach() {{ {self.use(target.name)} }}")
        code = Code((f'#[path = "{name}/mod.rs"] mod {name};',), spot=plain, helper=helper)
        return Reach(code, f"{name}::reach()", crate)

    def use(self, expression: str) -> str:
        return f"let _ = {expression};"

    def call(self, expression: str, target: ProductName) -> str:
        return f"{expression}::{target.member}()" if target.member else f"{expression}()"

    def check_equal(self, body: Body, left: str, right: str) -> Code:
        statement = f"assert_eq!({left}, {right});"
        return Code(statements=(statement,), spot=statement)

    def mock(self, body: Body, target: ProductName, takers: Sequence[ProductName], name: str) -> Code | None:
        double = f"Mock{target.name}"
        if target.kind == "type" and not body.mentions(double):
            for taker in takers:
                if reach := self.reach(body, taker, "aliased", name):
                    statement = f"{'::'.join(filter(None, (name, taker.member)))}(Box::new({double}));"
                    return reach.code.then(Code((), (statement,), (f"struct {double};",), statement))
        return None


PLANTER = RustPlanter
