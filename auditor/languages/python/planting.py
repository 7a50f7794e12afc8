"""Violations, as they are written in Python."""

from __future__ import annotations

import keyword
import posixpath
from collections.abc import Sequence

from auditor.languages.planting import Body, Code, Form, Planter, ProductName, Reach, Span
from auditor.languages.python.planting_body import find_body
from auditor.model.text import Source


class PythonPlanter(Planter):
    comment = "#"
    true = "True"

    def body(self, source: Source, extent: Span) -> Body | None:
        return find_body(source, self.resolver.files.facts(source.path), extent)

    def _module(self, body: Body, target: ProductName) -> str | None:
        """The dotted name by which the test can import the target's file. A loose script has none."""
        name = self.resolver.module_of(target.path).name
        if not all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split(".")):
            return None
        found = self.resolver.resolve(body.source.path, name).module
        return name if found is not None and target.path in found.files else None

    def namesake(self, test: str) -> Code | None:
        return Code(declarations=(f"def {test}(*planted):", "    assert planted"))

    def reach(self, body: Body, target: ProductName, form: Form, name: str) -> Reach | None:
        module = self._module(body, target)
        if module is None or (form in ("plain", "nested") and body.mentions(target.name)):
            return None
        plain = f"from {module} import {target.name}"
        if form == "plain":
            return Reach(Code((plain,), spot=plain), target.name, module)
        if form == "nested":
            return Reach(Code(statements=(plain,), spot=plain), target.name, module)
        if form == "aliased":
            return Reach(Code((f"import {module} as {name}",), spot=module), f"{name}.{target.name}", module)
        if form == "dynamic":
            code = Code(("import importlib",), (f'{name} = importlib.import_module("{module}")',), spot=f'"{module}"')
            return Reach(code, f"{name}.{target.name}", module)
        folder = posixpath.dirname(body.source.path)
        dot = "." if posixpath.join(folder, "__init__.py") in self.resolver.files.paths else ""
        helper = posixpath.join(folder, f"{name}.py"), (plain, "", "", f"def {name}():", f"    return {target.name}")
        return Reach(Code((f"from {dot}{name} import {name}",), spot=plain, helper=helper), f"{name}()", module)

    def use(self, expression: str) -> str:
        return f"_ = {expression}"

    def check_equal(self, body: Body, left: str, right: str) -> Code:
        statement = f"assert {left} == {right}"
        return Code(statements=(statement,), spot=statement)

    def mock(self, body: Body, target: ProductName, takers: Sequence[ProductName], name: str) -> Code | None:
        module = self._module(body, target)
        if module is None:
            return None
        dotted = ".".join(filter(None, (module, target.name, target.member)))
        patch = f'{name}.patch("{dotted}").start()'
        return Code((f"from unittest import mock as {name}",), (patch,), spot=patch)

    def touch(self, body: Body, target: ProductName, name: str) -> Code | None:
        reach = self.reach(body, target, "aliased", name)
        if reach is None:
            return None
        statement = self.use(f"{reach.expression}().{target.member}" if target.member else reach.expression)
        return reach.code.then(Code(statements=(statement,), spot=statement))


PLANTER = PythonPlanter
