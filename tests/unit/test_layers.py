"""Imports point down the table of layers in ARCHITECTURE.md."""

import ast
import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def documented_layers():
    section = (CHECKOUT / "ARCHITECTURE.md").read_text(encoding="utf-8").split("## Layers")[1].split("\n## ")[0]
    rows = [re.findall(r"`(\w+)`", line.split("|")[1]) for line in section.splitlines() if line.startswith("| `")]
    return {name: depth for depth, row in enumerate(rows) for name in row}


def imports_between_packages():
    for file in (CHECKOUT / "auditor").glob("*/**/*.py"):
        package = file.relative_to(CHECKOUT / "auditor").parts[0]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                head, target, *_ = [*(prefix + alias.name).split("."), ""]
                if head == "auditor" and target not in (package, "__version__"):
                    yield package, target, f"{file.relative_to(CHECKOUT)}:{node.lineno}"


def test_every_package_is_documented():
    present = {path.stem for path in (CHECKOUT / "auditor").iterdir() if not path.name.startswith("_")}
    assert present == set(documented_layers())


def test_imports_point_down():
    depth = documented_layers()
    bottom = max(depth.values())
    found = list(imports_between_packages())
    assert found
    assert [place for source, target, place in found if depth[target] <= depth[source] < bottom] == []
    assert [place for source, target, place in found if depth[target] < depth[source]] == []
