"""Harmless rewrites never change a verdict: renaming an alias, moving a call into other helpers, reordering."""

import json
import random

import pytest


class Python:
    """The text of a suite. `{0}` and `{1}` are the aliases of the handler and of an internal."""

    imports = ("from lend.web import create_app as {0}", "from lend.loans import due_in as {1}")
    steps = (("through", "{0}(None)({{}}, print)"), ("bypass", "{1}(1)"), ("unverified", "len('')"))
    test = "def test_{name}():\n    assert {call}\n"
    helper = "def {name}():\n    return {call}\n"
    suite_path, support_path = "tests/integration/test_{0}.py", "tests/aid_{0}.py"
    suite_head, support_head = "from tests import aid_{0} as aid\n", ""
    remote = "aid.{0}"


class TypeScript:
    imports = ('import {{ openDesk as {0} }} from "lockers";', 'import {{ Rack as {1} }} from "../../src/rack.js";')
    steps = (("through", "{0}()"), ("bypass", "new {1}()"), ("unverified", "Date.now()"))
    test = 'test("{name}", () => {{ expect({call}).toBeTruthy(); }});\n'
    helper = "export function {name}() {{ return {call}; }}\n"
    suite_path, support_path = "tests/integration/{0}.test.ts", "tests/aid/{0}.ts"
    suite_head, support_head = 'import * as aid from "../aid/{0}";\n', ""
    remote = "aid.{0}"


class Go:
    imports = ('import {0} "example.com/lending/api"', 'import {1} "example.com/lending/internal/loans"')
    served = "{0}.NewHandler(nil, {0}.Options{{}}).ServeHTTP(nil, nil)"
    steps = (("through", served), ("bypass", "{1}.Fine(1)"), ("unverified", 'len("")'))
    test = "func Test{name}(t *testing.T) {{ if {call} == nil {{ t.Fail() }} }}\n"
    helper = "func {name}() any {{ return {call} }}\n"
    suite_path, support_path = "test/integration/{0}_test.go", "test/aid/{0}.go"
    suite_head, support_head = (
        'package integration\nimport "testing"\nimport "example.com/lending/test/aid"\n',
        "package aid\n",
    )
    remote = "aid.{0}"


class Rust:
    imports = ("use tally::Counter as {0};", "use tally::words::split as {1};")
    steps = (("through", "{0}::plain()"), ("bypass", '{1}("a")'), ("unverified", "String::new()"))
    test = "#[test]\nfn {name}() {{ assert!({call}.is_empty()); }}\n"
    helper = "pub fn {name}() -> impl Sized {{ {call} }}\n"
    suite_path, support_path = "tests/{0}.rs", "tests/aid_{0}/mod.rs"
    suite_head, support_head = "mod aid_{0};\nuse aid_{0} as aid;\n", ""
    remote = "aid::{0}"


def rewritten(style, stem, chance):
    """Two files of one test for each verdict, and the verdict of each test by name."""
    aliases = [[f"Alias{chance.randrange(10**6)}" for _ in range(2)] for _ in range(2)]
    parts, verdicts = [[], []], {}
    for verdict, step in style.steps:
        name = f"V{stem}{verdict}"
        remote = chance.randrange(3)
        call = step.format(*aliases[bool(remote)])
        for level in range(remote + chance.randrange(3)):
            parts[level < remote].append(style.helper.format(name=f"H{name}{level}", call=call))
            call = (style.remote if level == remote - 1 else "{0}").format(f"H{name}{level}") + "()"
        parts[0].append(style.test.format(name=name, call=call))
        verdicts[name] = verdict
    files = {}
    for side, (path, head) in enumerate(
        [(style.suite_path, style.suite_head), (style.support_path, style.support_head)]
    ):
        chance.shuffle(parts[side])
        imports = [line.format(*aliases[side]) for line in style.imports]
        files[path.format(stem)] = "\n".join([head.format(stem), *imports, *parts[side]]).encode()
    return files, verdicts


def verdicts_in(project):
    result = project.audit("tests", "--format", "json")
    assert result.returncode == 0, result.stderr
    tests = json.loads(result.stdout)["tests"]
    return {test["name"][test["name"].find("Vs") :]: test["verdict"] for test in tests if "Vs" in test["name"]}


@pytest.mark.parametrize("style", [Python, TypeScript, Go, Rust])
def test_rewrites_keep_every_verdict(make_project, style):
    chance, files, expected = random.Random(7), {}, {}
    for number in range(25):
        more, verdicts = rewritten(style, f"s{number}", chance)
        files |= more
        expected |= verdicts
    assert verdicts_in(make_project(files, clean=style.__name__.lower())) == expected


def test_helpers_are_followed_to_any_depth_without_doubling_the_work(make_project):
    diamonds = [f"def h{n}(x):\n    return h{n + 1}(x + 'a') or h{n + 1}(x + 'b') or h0(x)\n" for n in range(300)]
    ends = "def h300(x):\n    return due_in(x)\ndef test_Vsdeep():\n    assert h0('')\n"
    files = {"tests/integration/test_deep.py": "from lend.loans import due_in\n" + "".join(diamonds) + ends}
    assert verdicts_in(make_project(files, clean="python")) == {"Vsdeep": "bypass"}


def test_a_chain_of_helpers_that_is_too_long_is_refused_by_name(make_project):
    chain = "".join(f"def h{n}(x):\n    return h{n + 1}(x)\n" for n in range(4000))
    files = {"tests/integration/test_deep.py": chain + "def test_it():\n    assert h0('')\n"}
    result = make_project(files, clean="python").audit("check")
    assert result.returncode == 2
    assert "tests/integration/test_deep.py: its helpers or definitions lead to one another" in result.stderr
