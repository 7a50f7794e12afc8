"""Layouts in which a first `audit init --write` must still lead to an audit of the right tests."""

import json

import pytest

NODE_TEST = """
    import { execFileSync } from "node:child_process";
    import { expect, test } from "vitest";
    test("by its launcher", () => expect(execFileSync("node", ["bin/tally"])).toBe("1"));
    test("by its source", () => expect(execFileSync("tsx", ["src/main.ts"])).toBe("1"));
    """
TALLY = {
    "package.json": '{"name": "tally", "bin": {"tally": "bin/tally"}}',
    "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "rootDir": "src"}}',
    "bin/tally": '#!/usr/bin/env node\n// Not src/sums.ts.\nspawn("node", [resolve(home, "dist/main.js")]);\n',
    "src/main.ts": "console.log(1);\n",
    "src/sums.ts": "export const add = () => 1;\n",
    "test/tally.test.ts": NODE_TEST,
}


def verdicts(project):
    listed = json.loads(project.audit("tests", "--format", "json").stdout)["tests"]
    return {test["name"]: test["verdict"] for test in listed}


@pytest.mark.parametrize("git", [True, False])
def test_new_files_that_git_would_ignore_are_still_read(make_project, git):
    project = make_project(TALLY | {".gitignore": b"*.md\r\n*.toml"}, git=git)
    assert "ARCHITECTURE.md and audit.toml and .gitignore" in project.audit("init", "--write").stdout
    assert (project.root / ".gitignore").read_bytes() == b"*.md\r\n*.toml\r\n!/ARCHITECTURE.md\r\n!/audit.toml\r\n"
    assert len(verdicts(project)) == 2


@pytest.mark.parametrize("launcher", [TALLY["bin/tally"], '#!/bin/sh\nexec node "$HERE/../dist/main.js" "$@"\n'])
def test_a_bin_with_no_ending_leads_to_the_source_that_it_launches(project, launcher):
    printed = project.write(TALLY | {"bin/tally": launcher}).audit("init", "--write").stdout
    assert "handler: src/main.ts\n" in printed
    assert verdicts(project)["by its source"] == "through"
    assert verdicts(project)["by its launcher"] == ("through" if "env node" in launcher else "unverified")
    assert not (project.root / ".gitignore").exists()


def test_a_launcher_that_cannot_be_traced_is_named(project):
    printed = project.write(TALLY | {"bin/tally": "#!/bin/sh\nexec other\n"}).audit("init").stdout
    assert "the `bin` `tally`, but" in printed


def test_a_macro_library_with_a_private_crate_and_unit_targets(project):
    plain = "#[test]\nfn {}() {{ assert_eq!(memo::size(), 1); }}\n"
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["memo", "macros"]\n',
        "macros/Cargo.toml": '[package]\nname = "macros"\ndescription = "An implementation detail of memo"\n',
        "macros/src/lib.rs": "#[proc_macro_attribute]\npub fn cached(_: Tokens, item: Tokens) -> Tokens { item }\n",
        "memo/Cargo.toml": '[package]\nname = "memo"\nedition = "2021"\n[dependencies]\nmacros.path = "../macros"\n',
        "memo/src/lib.rs": "pub use macros::cached;\npub fn size() -> u8 { 1 }\n",
        "memo/tests/unit_tests.rs": plain.format("in_a_unit_file"),
        "memo/tests/all/unit/mod.rs": plain.format("in_a_unit_folder"),
        "memo/tests/all/main.rs": "mod unit;\n",
        "memo/tests/unit.rs": plain.format("about_units"),
        "memo/tests/caching.rs": """
            use memo::cached;
            #[memo::cached]
            fn outer() -> u8 { 1 }
            #[test]
            fn by_path() { assert_eq!(outer(), 1); }
            #[test]
            fn local() {
                #[cached(size = 2)]
                fn inner() -> u8 { 1 }
                assert_eq!(inner(), 1);
            }
            #[test]
            fn on_a_block() {
                struct Shelf;
                #[cached]
                impl Shelf { fn count() -> u8 { 1 } }
                assert_eq!(Shelf::count_uncached(), 1);
            }
            #[test]
            fn foreign() {
                #[other::cached]
                fn inner() -> u8 { 1 }
                assert_eq!(inner(), 1);
            }
            """,
    }
    printed = project.write(files).audit("init", "--write").stdout
    assert "macros/src" not in printed
    through = dict.fromkeys(("about_units", "by_path", "local", "on_a_block"), "through")
    assert verdicts(project) == through | {"foreign": "unverified"}
