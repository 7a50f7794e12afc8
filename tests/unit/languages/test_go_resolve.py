import pytest

from auditor.languages.base import HOLE, ROOT, Launch
from auditor.languages.go import LANGUAGE

MAIN = "package main\nfunc main() {}\n"
PROJECT = {
    "go.mod": 'module "a.io/app/v2" // the product\nrequire (\n\ta.io/app/v2/plugin v1.0.0\n)\n'
    "replace b.io/fork v1.0.0 => ./forks/b\nreplace c.io/far => ../far\n",
    "go.work": "go 1.22\nuse (\n\t.\n\t./tools\n)\n",
    "main.go": MAIN,
    "store/store.go": "// Package store keeps things.\npackage store\n",
    "store/gen.go": "//go:build ignore\n\n" + MAIN,
    "store/export_test.go": "package store\n",
    "store/store_test.go": "package store_test\n",
    "cmd/ctl/flags.go": "package main\n// func main is next door.\n",
    "cmd/ctl/run.go": MAIN,
    "forks/b/go.mod": "module b.io/original\n",
    "forks/b/b.go": "package b\n",
    "tools/go.mod": "module tools\n",
    "tools/lint/lint.go": "package lint\n",
    "e2e/go.mod": "module a.io/e2e\nrequire a.io/app/v2 v2.0.0\n",
    "e2e/a_test.go": "package e2e\n",
}


class Project:
    def __init__(self, texts):
        self.texts = texts
        self.paths = texts.keys()
        self.notes = []

    def text(self, path):
        return self.texts.get(path, "")

    def facts(self, path):
        return LANGUAGE.extract(self.text(path).encode(), ".go")

    def note(self, message):
        self.notes.append(message)


@pytest.fixture
def resolver():
    return LANGUAGE.resolver(Project(PROJECT))


@pytest.mark.parametrize(
    ("importer", "specifier", "target"),
    [
        ("main.go", "a.io/app/v2/store", ("store/store.go",)),
        ("store/store_test.go", "a.io/app/v2/store", ("store/export_test.go", "store/store.go")),
        ("e2e/a_test.go", "a.io/app/v2/store", ("store/store.go",)),
        ("main.go", "./store", ("store/store.go",)),
        ("main.go", "b.io/fork", ("forks/b/b.go",)),
        ("main.go", "tools/lint", ("tools/lint/lint.go",)),
        ("main.go", "a.io/app/v2/plugin/x", "a.io/app/v2/plugin/x"),
        ("main.go", "a.io/app/store", "a.io/app/store"),
        ("main.go", "c.io/far", "c.io/far"),
        ("main.go", "math/rand/v2", "math/rand"),
        ("main.go", "a.io/app/v2/gone", ""),
        ("main.go", "a.io/app/v2/tools/lint", ""),
        ("main.go", "../outside", ""),
    ],
)
def test_resolve(resolver, importer, specifier, target):
    found = resolver.resolve(importer, specifier)
    assert (found.module.files if found.module else found.external) == target
    assert found.breach is None


def test_only_a_link_into_the_project_is_a_breach(resolver):
    assert "go:linkname" in resolver.resolve("e2e/a_test.go", "a.io/app/v2/store", "link").breach.reason
    assert resolver.resolve("e2e/a_test.go", "runtime", "link").breach is None


def test_keys_differ_where_files_differ(resolver):
    modules = {resolver.module_of(path) for path in PROJECT if path.startswith("store/")}
    modules |= {resolver.resolve(path, "a.io/app/v2/store").module for path in ("main.go", "store/store_test.go")}
    assert sorted(module.name for module in modules) == ["main", "store", "store", "store_test"]
    assert len({module.key for module in modules}) == 4


def test_roles_and_owners(resolver):
    assert [resolver.role(path) for path in ("e2e/a_test.go", "main.go")] == ["test", "source"]
    assert [resolver.package_of(path) for path in ("tools/lint/lint.go", "store/store.go")] == ["tools", ""]


@pytest.mark.parametrize("text", ["", "module", "module a.io/x\nrequire (\n", "module a.io/x\nreplace a =>\n"])
def test_a_broken_manifest_is_noted_once(text):
    project = Project({"go.mod": text, "a/a.go": "package a\n"})
    resolver = LANGUAGE.resolver(project)
    assert [resolver.resolve("a/a.go", name).external for name in ("fmt", "a.io/x/a")] == ["fmt", "a.io/x/a"]
    assert len(project.notes) == 1


@pytest.mark.parametrize(
    ("command", "paths", "builds"),
    [
        ("go run ../cmd/ctl serve .", ["cmd/ctl/run.go"], False),
        ("go run -tags x -race ./cmd/ctl", ["cmd/ctl/run.go"], False),
        ("go run a.io/app/v2/cmd/ctl", ["cmd/ctl/run.go"], False),
        ("go -C ../cmd/ctl run .", ["cmd/ctl/run.go"], False),
        ("go run ../store/gen.go now", ["store/gen.go"], False),
        ("go run .", ["main.go"], False),
        (f"go build -o {HOLE} {ROOT}/cmd/ctl", ["cmd/ctl/run.go"], True),
        (f"go build -o=x {HOLE}/cmd/ctl", ["cmd/ctl/run.go"], True),
        ("go install ./...", ["cmd/ctl/run.go", "main.go"], True),
        (f"{HOLE}/ctl.exe list", ["cmd/ctl/run.go"], False),
        ("app", ["main.go"], False),
        (f"go run {HOLE}", [], False),
        ("go run z.io/tool@latest", [], False),
        ("go vet ./cmd/ctl", [], False),
        ("store", [], False),
    ],
)
def test_launches(resolver, command, paths, builds):
    found = resolver.launches(command.split(" "), "e2e/a_test.go")
    assert sorted(found) == [Launch(path, "main", builds) for path in paths]
