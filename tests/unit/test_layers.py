"""The imports of the source keep to what ARCHITECTURE.md says."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
LARGEST_CYCLE = 12


def documented_layers(heading):
    section = (CHECKOUT / "ARCHITECTURE.md").read_text(encoding="utf-8").split(heading)[1].split("\n#")[0]
    rows = [re.findall(r"`(\w+)`", line.split("|")[1]) for line in section.splitlines() if line.startswith("| `")]
    return {name: depth for depth, row in enumerate(rows) for name in row}


@cache
def sources():
    """The syntax of each module, by its dotted name below `auditor`."""
    files = (CHECKOUT / "auditor").rglob("*.py")
    names = {".".join(file.relative_to(CHECKOUT / "auditor").with_suffix("").parts): file for file in files}
    return {name.removesuffix(".__init__"): ast.parse(file.read_text(encoding="utf-8")) for name, file in names.items()}


@cache
def imports():
    """What each module imports of the others, wherever in it, for types too."""
    found = {name: set() for name in sources()}
    for name, syntax in sources().items():
        for node in (node for node in ast.walk(syntax) if isinstance(node, ast.Import | ast.ImportFrom)):
            for alias in node.names:
                dotted = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                target = dotted.removeprefix("auditor.") if dotted.startswith("auditor.") else ""
                found[name] |= {each for each in [target if target in found else target.rpartition(".")[0]] if each}
    return found


def crossings(prefix, part_of):
    inside = {name: targets for name, targets in imports().items() if name.startswith(prefix) and name[0] != "_"}
    pairs = ((name, target) for name, targets in inside.items() for target in targets if target.startswith(prefix))
    return [(name, target) for name, target in pairs if part_of(name) != part_of(target)]


def test_every_package_is_documented():
    present = {name.partition(".")[0] for name in sources() if not name.startswith("_")}
    assert present == set(documented_layers("## Layers"))


def test_imports_point_down():
    depth = {name: -level for name, level in documented_layers("## Layers").items()}

    def height(module):
        return depth[module.partition(".")[0]]

    found = crossings("", lambda module: module.partition(".")[0])
    assert found
    assert [pair for pair in found if height(pair[1]) >= height(pair[0]) > min(depth.values())] == []
    assert [pair for pair in found if height(pair[1]) > height(pair[0])] == []


def test_imports_point_down_inside_the_linker():
    depth = documented_layers("## The linker")

    def level(module):
        return depth.get(module.split(".")[1], depth["link"])

    found = crossings("linker.", level)
    assert {name.split(".")[1] for name in sources() if name.count(".") > 1 and name.startswith("linker.")} < set(depth)
    assert found
    assert [(name, target) for name, target in found if level(target) < level(name)] == []


def test_a_model_never_sees_the_machine():
    models = [name for name in sources() if name.startswith("linker.models.")]
    assert models
    assert [name for name in models if "linker.interp.machine" in imports()[name]] == []


def test_other_packages_use_only_the_door_of_the_linker():
    outside = (targets for name, targets in imports().items() if not name.startswith("linker"))
    assert {target for targets in outside for target in targets if target.startswith("linker")} == {
        "linker",
        "linker.product",
    }


def test_no_cycle_of_imports_is_large():
    def reachable(start):
        found = set()
        pending = [start]
        for name in pending:
            pending += imports()[name] - found
            found |= imports()[name]
        return found

    reach = {name: reachable(name) for name in sources()}
    cycles = {frozenset(other for other in reach[name] if name in reach[other]) for name in reach}
    assert max(map(len, cycles)) > 1
    assert [sorted(cycle) for cycle in cycles if len(cycle) > LARGEST_CYCLE] == []


@pytest.mark.parametrize("package", ["linker", "index", "checks"])
def test_no_language_or_library_is_named_in_code(package):
    names = {"python", "typescript", "go", "rust", "pytest", "unittest", "jest", "vitest", "mocha", "sinon", "django"}
    names |= {"wraps", "autouse", "side_effect", "return_value", "msg_prefix", "status_code", "argvalues", "spec_set"}
    found = [
        f"{name}:{node.lineno}"
        for name, syntax in sources().items()
        for node in ast.walk(syntax)
        if name.startswith(package) and isinstance(node, ast.Constant) and node.value in names
    ]
    assert found == []
