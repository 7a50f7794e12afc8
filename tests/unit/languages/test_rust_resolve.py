import pytest

from auditor.languages.base import HOLE, ROOT
from auditor.languages.rust import LANGUAGE

PROJECT = {
    "Cargo.toml": """
        workspace = { members = ["*"], dependencies = { store = { path = "store" } } }
        patch.crates-io.forked = { path = "forked" }
    """,
    "app/Cargo.toml": """
        package = { name = "my-app", edition = "2021" }
        dependencies = { store.workspace = true, log = "1", forked = "1", js = { package = "serde-json" } }
        target.'cfg(unix)'.dev-dependencies.db = { path = "../store", package = "store" }
        bin = [{ name = "tool", path = "cmd/tool.rs" }]
        test = [{ name = "smoke", path = "checks/smoke.rs" }]
    """,
    "app/src/lib.rs": "pub mod api; #[cfg(test)] mod tests;",
    "app/src/api.rs": "mod inner { mod deep; }",
    "app/src/api/inner/deep.rs": "",
    "app/src/tests.rs": "",
    "app/src/main.rs": "",
    "app/cmd/tool.rs": "",
    "app/checks/smoke.rs": '#[path = "../src/api.rs"] mod api; #[path = "aid.rs"] mod aid;',
    "app/checks/aid.rs": "",
    "app/tests/it/main.rs": "#[macro_use] extern crate storage; #[macro_use] mod macros; mod local; mod orders;",
    "app/tests/it/macros.rs": "macro_rules! m { () => {} }",
    "app/tests/it/local.rs": "macro_rules! n { () => {} }",
    "app/tests/it/orders.rs": "",
    "app/tests/ui/sample.rs": "",
    "store/Cargo.toml": 'package = { name = "store", autotests = false }\nlib = { name = "storage", path = "l.rs" }',
    "store/l.rs": "#[macro_export] macro_rules! o { () => {} }",
    "store/tests/off.rs": "",
    "log/Cargo.toml": 'package.name = "log"',
    "log/src/lib.rs": "",
    "forked/Cargo.toml": 'package.name = "forked"',
    "forked/src/lib.rs": "",
}
ORDERS = "app/tests/it/orders.rs"


class Project:
    def __init__(self, texts):
        self.texts, self.paths, self.notes = texts, texts.keys(), []
        self.note = self.notes.append

    def text(self, path):
        return self.texts.get(path, "")

    def facts(self, path):
        return LANGUAGE.extract(self.text(path).encode(), ".rs")


@pytest.fixture
def resolver():
    return LANGUAGE.resolver(Project(PROJECT))


@pytest.mark.parametrize(
    ("importer", "specifier", "kind", "expected"),
    [
        (ORDERS, "my_app", "module", "app/src/lib.rs"),
        (ORDERS, "storage", "module", "store/l.rs"),
        (ORDERS, "db", "module", "store/l.rs"),
        (ORDERS, "forked", "module", "forked/src/lib.rs"),
        (ORDERS, "log", "module", "log"),
        (ORDERS, "js", "module", "serde_json"),
        (ORDERS, "std", "module", "std"),
        (ORDERS, "crate", "module", "app/tests/it/main.rs"),
        (ORDERS, "local", "module", "app/tests/it/local.rs"),
        (ORDERS, "super::super", "module", ""),
        (ORDERS, "absent", "child", ""),
        (ORDERS, "CARGO_MANIFEST_DIR/src/api.rs", "path", "app/src/api.rs"),
        ("app/src/api.rs", "super", "module", "app/src/lib.rs"),
        ("app/src/api.rs", "inner/deep", "child", "app/src/api/inner/deep.rs"),
    ],
)
def test_resolution(resolver, importer, specifier, kind, expected):
    found = resolver.resolve(importer, specifier, kind)
    assert (found.module.key if found.module else found.external) == expected


def test_only_a_path_into_production_source_is_a_breach(resolver):
    assert resolver.resolve("app/checks/smoke.rs", "../src/api.rs", "path").breach.absolute
    assert resolver.resolve("app/checks/smoke.rs", "aid.rs", "path").breach is None
    assert resolver.resolve("app/src/lib.rs", "api.rs", "path").breach is None


@pytest.mark.parametrize(
    ("path", "role", "integration", "published"),
    [
        (ORDERS, "test", True, False),
        ("app/checks/aid.rs", "test", True, False),
        ("app/src/tests.rs", "test", False, False),
        ("app/tests/ui/sample.rs", "support", False, False),
        ("store/tests/off.rs", "support", False, False),
        ("app/src/api.rs", "source", False, True),
        ("app/src/main.rs", "source", False, False),
    ],
)
def test_roles(resolver, path, role, integration, published):
    assert resolver.role(path) == role
    assert (bool(resolver.integration_reason(path)), resolver.is_published(path)) == (integration, published)


def test_module_names(resolver):
    assert resolver.module_of("app/src/api/inner/deep.rs").name == "my_app::api::inner::deep"


def test_macros_in_scope(resolver):
    assert resolver.ambient(ORDERS) == ["app/tests/it/macros.rs", "store/l.rs"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["CARGO_BIN_EXE_tool", "x"], ["app/cmd/tool.rs"]),
        (["CARGO_PKG_NAME"], ["app/src/main.rs"]),
        ([f"{ROOT}/target/{HOLE}/tool{HOLE}.exe"], ["app/cmd/tool.rs"]),
        (["cargo", "-q", "run", "--bin=tool", "--", "--bin", "my-app"], ["app/cmd/tool.rs"]),
        (["cargo", "build", "-p", "my-app"], ["app/cmd/tool.rs", "app/src/main.rs"]),
        (["cargo", "run", "-p", "store"], []),
        (["git", "tool"], []),
        ([HOLE], []),
        ([], []),
    ],
)
def test_launches(resolver, words, expected):
    found = resolver.launches(words, ORDERS)
    assert [(launch.path, launch.builds) for launch in found] == [(path, "build" in words) for path in expected]


@pytest.mark.parametrize("manifest", ["[package", "package = 1", 'test = ["x"]\npackage.name = "a"'])
def test_a_bad_manifest_is_noted_and_the_default_layout_holds(manifest):
    project = Project({"Cargo.toml": manifest, "src/main.rs": "", "tests/a.rs": ""})
    resolver = LANGUAGE.resolver(project)
    assert resolver.role("tests/a.rs") == "test"
    assert [launch.path for launch in resolver.launches([], "tests/a.rs")] == ["src/main.rs"]
    assert len(project.notes) == 1
