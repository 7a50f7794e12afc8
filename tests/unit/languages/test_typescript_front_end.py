import json
from types import SimpleNamespace

import pytest

from auditor.languages.base import HOLE, ROOT
from auditor.languages.typescript import LANGUAGE
from auditor.model.facts import Const, Import, walk

CORE = {"name": "core", "bin": "dist/b.js", "exports": {".": "./dist/a.js", "./x/*": "./dist/*.js", "./x/b": None}}
FILES = {
    "package.json": '{"workspaces": ["p/*"]}',
    "tsconfig.json": '{"compilerOptions": {"paths": {"@c/*": ["p/c/src/*"],}}} // aliases',
    "p/c/package.json": json.dumps(CORE),
    "p/c/src/a.ts": "",
    "p/c/src/b.ts": "",
}


def resolver():
    return LANGUAGE.resolver(SimpleNamespace(paths=FILES.keys(), text=FILES.get))


@pytest.mark.parametrize(
    ("source", "steps", "type_only", "exports"),
    [
        ('import a from "m"', ["default"], False, []),
        ('const {a: b} = await import("m")', ["a"], False, []),
        ('exports.x = require("m").a', ["a"], False, ["x"]),
        ('export type * as n from "m"', [], True, ["n"]),
        ('export {a as b} from "m" with {type: "json"}', ["a"], False, ["b"]),
        ('let a: import("m").T[] = []', ["T"], True, []),
        ('f<typeof import("m")>(1)', [], True, []),
    ],
)
def test_imports(source, steps, type_only, exports):
    facts = LANGUAGE.extract(source.encode(), ".ts")
    [[binding]] = [node.bindings for node in walk(*facts.body) if isinstance(node, Import)]
    assert ([step.id for step in binding.steps], binding.type_only) == (steps, type_only)
    assert (list(facts.exports), facts.problem) == (exports, None)


@pytest.mark.parametrize("dialect", [".ts", ".js"])
@pytest.mark.parametrize("path", [r"C:\Users\user", r"D:\xml\u00e9", r"\\unit\unit"])
def test_a_raw_template_may_hold_any_escape(path, dialect):
    facts = LANGUAGE.extract(f"open(String.raw`{path}`);".encode(), dialect)
    assert ([node.value for node in walk(*facts.body) if isinstance(node, Const)], facts.problem) == ([path], None)


def test_a_file_cut_anywhere_keeps_its_import():
    rest = b"export class A { constructor(private a: B) {} }\nit(`a${b}`, async ({c = 1}) => <T>f(c as D));"
    for end in range(len(rest)):
        body = LANGUAGE.extract(b'import "m";\n' + rest[:end], ".ts").body
        assert any(isinstance(node, Import) for node in walk(*body))


@pytest.mark.parametrize(
    ("importer", "specifier", "name", "breach"),
    [
        ("e2e/t.ts", "core", "a", False),
        ("e2e/t.ts", "core/x/a", "a", False),
        ("e2e/t.ts", "core/src/b", "b", True),
        ("e2e/t.ts", "@c/a", "a", True),
        ("p/c/test/t.ts", "../dist/a.js", "a", False),
        ("p/c/test/t.ts", "../src/b.js", "b", True),
    ],
)
def test_resolution(importer, specifier, name, breach):
    found = resolver().resolve(importer, specifier)
    assert (found.module.key, bool(found.breach)) == (f"p/c/src/{name}.ts", breach)


@pytest.mark.parametrize("words", [["npx", "core"], [HOLE, ROOT + "/p/c/dist/b.js"]])
def test_launches(words):
    assert [launch.path for launch in resolver().launches(words, "e2e/t.ts")] == ["p/c/src/b.ts"]
