"""Which files `go test` and Cargo compile into a test binary."""

import pytest
from in_memory import resolver_of

from auditor.languages import go, rust
from auditor.languages.base import Hook

MAIN = "func TestMain(m *testing.M) {}\n"


def go_file(constraint="", package="e2e", body=""):
    return f"{constraint}\n\npackage {package}\n{body}"


def go_project(files):
    return resolver_of(go.LANGUAGE, {"go.mod": "module m\n"} | files)


@pytest.mark.parametrize(
    ("own", "name", "other", "expected"),
    [
        ("//go:build live", "main_test.go", "", "certain"),
        ("//go:build live && linux", "main_test.go", "//go:build (live || slow) && unix", "certain"),
        ("//go:build android", "main_linux_test.go", "", "certain"),
        ("", "main_test.go", "//go:build !live", "doubtful"),
        ("//go:build live", "main_test.go", "//go:build !live", "absent"),
        ("// +build live,slow", "main_test.go", "// +build !live !slow", "absent"),
        ("//go:build linux", "main_windows_amd64_test.go", "", "absent"),
        ("", "main_test.go", "//go:build ignore", "absent"),
        ("//go:build live", "main_test.go", "//go:build ignore || live", "certain"),
    ],
)
def test_build_constraints_decide_whether_test_main_applies(own, name, other, expected):
    test, main = "e2e/a_test.go", f"e2e/{name}"
    project = go_project({test: go_file(own), main: go_file(other, body=MAIN), "e2e/b_test.go": go_file()})
    assert project.companions(test) == [main] * (expected != "absent")
    assert (main in project.module_of(test).files) == (expected != "absent")
    assert project.doubtful_support(test) == [main] * (expected == "doubtful")


def test_one_binary_has_both_packages_and_the_support_that_they_import():
    project = go_project(
        {
            "e2e/a_test.go": go_file(package="e2e_test"),
            "e2e/main_test.go": go_file(body='import (\n\t_ "m/e2e/kit"\n\t// "m/e2e/old"\n\t"m/store"\n)\n' + MAIN),
            "e2e/kit/kit.go": go_file(package="kit", body="func init() {}"),
            "e2e/old/old.go": go_file(package="old", body="func init() {}"),
            "store/store.go": go_file(package="store", body="func init() {}"),
        }
    )
    assert project.ambient("e2e/a_test.go") == ["e2e/main_test.go", "e2e/kit/kit.go"]
    assert project.hooks("e2e/a_test.go") == [
        Hook("e2e/kit/kit.go", ("init",)),
        Hook("e2e/main_test.go", ("TestMain",)),
    ]


CARGO = '[package]\nname = "app"\n'
MODERN = CARGO + 'edition = "2021"\n'
ONE_TARGET = '[[test]]\nname = "a"'
STRAY = "tests/flows/pay.rs"


@pytest.mark.parametrize(
    ("files", "is_proven"),
    [
        ({"tests/flows/mod.rs": "mod pay;"}, True),
        ({"tests/flows/main.rs": "// mod pay;"}, True),
        ({"tests/flows/main.rs": "mod pay;", "Cargo.toml": CARGO + "autotests = false"}, True),
        ({"tests/flows/main.rs": "mod pay;", "tests/a.rs": "", "Cargo.toml": CARGO + ONE_TARGET}, True),
        ({"tests/flows/main.rs": "mod pay;", "tests/a.rs": "", "Cargo.toml": MODERN + ONE_TARGET}, False),
        ({"tests/flows/main.rs": "mod pay;"}, False),
        ({"tests/flows/mod.rs": "mod pay;", "tests/all.rs": "mod flows;"}, False),
        ({"Cargo.toml": CARGO + f'[[test]]\nname = "pay"\npath = "{STRAY}"'}, False),
        ({"tests/flows/main.rs": "only_on_unix! { mod pay; }"}, False),
        ({"tests/flows/main.rs": "macro_rules! all { ($m:ident) => { mod $m; } }"}, False),
        ({"tests/ui.rs": 'fn ui() { cases.pass("tests/flows/*.rs"); }'}, False),
        ({"Cargo.toml": "[package"}, False),
    ],
)
def test_a_file_that_no_target_compiles(files, is_proven):
    project = resolver_of(rust.LANGUAGE, {"Cargo.toml": CARGO, "src/lib.rs": "", STRAY: ""} | files)
    assert bool(project.never_compiled(STRAY)) == is_proven


def test_cargo_reads_an_inline_table_over_several_lines():
    manifest = CARGO + '[dependencies]\nlog = {\n  package = "logger",\n}\n'
    project = resolver_of(rust.LANGUAGE, {"Cargo.toml": manifest, "src/lib.rs": ""})
    assert project.resolve("src/lib.rs", "log").external == "logger"
