"""`audit init` finds every suite, keeps what is internal behind the entrypoints, and ends with what `check` finds."""

import json
import re
import tomllib

import yaml


def adopt(project, files):
    """What `audit init --write` prints, its entrypoints by name, and each test's verdict then."""
    result = project.write(files).audit("init", "--write")
    assert result.returncode == 0, result.stderr
    block = yaml.safe_load(project.read("ARCHITECTURE.md").split("```yaml")[1].split("```")[0])
    tests = json.loads(project.audit("tests", "--format", "json", "--allow-empty").stdout)["tests"]
    return result.stdout, {entry["name"]: entry for entry in block}, {test["name"]: test["verdict"] for test in tests}


def test_what_only_a_late_file_of_a_large_suite_shows_is_proposed_and_counted(project):
    head = "import os, subprocess\nfrom mill.models import Sack\n"
    padding = f"# {'-' * 2000}\n"
    usual = "def test_run_{0}():\n    Sack().save()\n    assert subprocess.check_output(['mill', '{0}'])\n"
    files = {f"tests/e2e/test_{number:02}.py": padding + head + usual.format(number) for number in range(40)}
    files["tests/e2e/test_01.py"] = """
        import os, subprocess
        from mill.config import DEPTH, reset
        def run_mill():
            return subprocess.run([os.environ["MILL_BIN"]])
        def test_by_runner():
            reset(DEPTH)
            assert run_mill().returncode == 0
        """
    files["tests/e2e/test_02.py"] = "from mill.stones import grind\ndef test_grind():\n    assert grind()\n"
    files["tests/test_help.py"] = head + usual.format("help") + "def test_sum():\n    assert sum([1]) == 1\n"
    files["tests/unit/test_run.py"] = head + usual.format("unit")
    files["tests/unit/test_names.py"] = "import mill.stones\ndef test_name():\n    assert mill.stones.grind()\n"
    files |= {
        "pyproject.toml": '[project]\nname = "mill"\n[project.scripts]\nmill = "mill.cli:main"\n',
        "mill/__init__.py": "",
        "mill/cli.py": "def main(): ...\n",
        "mill/config.py": "DEPTH = 1\ndef reset(depth): ...\n",
        "mill/models.py": "class Sack:\n    def save(self): ...\n",
        "mill/stones.py": "def grind(): ...\n",
    }
    printed, entries, verdicts = adopt(project, files)
    assert (entries["mill"]["allow"], entries["mill"]["via"]) == (["mill/config.py", "mill/models.py"], ["run_mill"])
    assert (verdicts["test_by_runner"], verdicts["test_run_help"]) == ("through", "through")
    summary = project.check()["summary"]
    counts = re.search(r"(\d+) integration tests: (\d+) through, (\d+) bypass, (\d+) unverified", printed).groups()
    assert list(map(int, counts)) == [summary[key] for key in ("tests", "through", "bypass", "unverified")]
    assert "not judged: 1 test driving an entrypoint, and the unit tests in 2 files\n1 finding would fail" in printed
    assert summary["blocking"] == 1


def test_a_librarys_specs_beside_its_source_are_judged_if_they_serve_it(project):
    files = {
        "package.json": '{"name": "gates", "exports": "./src/index.js"}',
        "src/index.js": "export function mount(app) {}\nexport function slug(text) {}\n",
        "src/slug.spec.js": 'import { slug } from "./index.js";\nit("slugs", () => expect(slug("A")).toBe("a"));\n',
        "src/mount.spec.js": """
            import express from "express";
            import request from "supertest";
            import { mount } from "./index.js";
            it("serves", async () => { const app = express(); mount(app); await request(app).get("/a").expect(200); });
            """,
    }
    assert adopt(project, files)[2] == {"serves": "through"}


def test_the_application_is_what_the_product_builds_and_none_of_its_parts(project):
    files = {
        "plugin/package.json": '{"private": true}',
        "plugin/app.js": "export default async function bakery(server) {}\n",
        "plugin/server.js": """
            import Fastify from "fastify";
            import bakery from "./app.js";
            const app = Fastify();
            app.register(bakery);
            """,
        "plugin/test/loaves.test.js": """
            import Fastify from "fastify";
            import bakery from "../app.js";
            test("plugin", async () => {
              const app = Fastify();
              app.register(bakery);
              expect((await app.inject({ method: "GET", url: "/loaves" })).statusCode).toBe(200);
            });
            """,
        "served/pyproject.toml": '[project]\nname = "mill"\n[project.scripts]\nmill = "mill.tool:cli"\n',
        "served/mill/__init__.py": "",
        "served/mill/site.py": "from flask import Flask\ndef create_app():\n    return Flask('mill')\n",
        "served/mill/tool.py": "import click\nfrom .site import create_app\n@click.group()\ndef cli(): create_app()\n",
        "served/tests/e2e/test_tool.py": "from mill.tool import cli\ndef test_tool():\n    assert cli([]) == 0\n",
        "factory/package.json": '{"private": true}',
        "factory/make.js": """
            import { Hono } from "hono";
            export function blankRouter() { return new Hono(); }
            export function createApp() { return blankRouter(); }
            """,
        "parts/go.mod": "module example.com/parts\n",
        "parts/cmd/parts/main.go": """
            package main
            import ("net/http"; "example.com/parts/internal/billing")
            func main() { m := http.NewServeMux(); m.Handle("/b", billing.NewRouter()); http.ListenAndServe("", m) }
            """,
        "parts/internal/billing/router.go": """
            package billing
            import "net/http"
            func NewRouter() http.Handler { return http.NewServeMux() }
            func Mount(mux *http.ServeMux) {}
            """,
        "parts/e2e/billing_test.go": """
            package e2e
            import ("net/http"; "net/http/httptest"; "testing"; "example.com/parts/internal/billing")
            func serve() *httptest.Server { m := http.NewServeMux(); billing.Mount(m); return httptest.NewServer(m) }
            func TestAssembled(t *testing.T) {
                if r, _ := http.Get(serve().URL + "/b"); r.StatusCode != 200 { t.Fail() }
            }
            func TestPart(t *testing.T) {
                part := httptest.NewServer(billing.NewRouter())
                if r, _ := http.Get(part.URL + "/b"); r.StatusCode != 200 { t.Fail() }
            }
            """,
    }
    _, entries, verdicts = adopt(project, files)
    assert {name: entry["handler"] for name, entry in entries.items()} == {
        "plugin-api": ["plugin/server.js:app", "plugin/app.js:bakery"],
        "served-api": "served/mill/site.py:create_app",
        "mill": "served/mill/tool.py:cli",
        "factory-api": "factory/make.js:createApp",
        "parts-api": "parts/cmd/parts/main.go:main",
    }
    assert (verdicts["plugin"], verdicts["TestAssembled"]) == ("through", "bypass")
    assert "allow" not in entries["parts-api"]
    (finding,) = (each for each in project.check()["findings"] if "TestAssembled" in each["message"])
    assert "a router that test code assembles" in finding["message"]
    assert "out of `main`" in finding["help"]


def test_what_lies_behind_a_command_is_no_way_in(project):
    files = {
        "py/pyproject.toml": '[project]\nname = "oven"\n',
        "py/oven/__init__.py": "",
        "py/oven/cli.py": 'def main(): ...\nif __name__ == "__main__":\n    main()\n',
        "py/oven/api/tokens.py": "from http.server import HTTPServer\ndef code():\n    HTTPServer().handle_request()\n",
        "py/tests/e2e/test_code.py": "from oven.api.tokens import code\ndef test_code():\n    assert code()\n",
        "js/package.json": '{"name": "tray", "bin": "cli.js"}',
        "js/cli.js": """
            #!/usr/bin/env node
            import { program } from "commander";
            import { fill, empty } from "./work.js";
            program.command("fill").action(() => fill());
            program.command("empty").action(() => empty());
            """,
        "js/work.js": "export function fill() {}\nexport function empty() {}\n",
        "js/e2e/fill.test.js": 'import { fill } from "../work.js";\ntest("fills", () => expect(fill()).toBe(1));\n',
        "rs/Cargo.toml": '[workspace]\nmembers = ["peel", "inner"]\n',
        "rs/peel/Cargo.toml": '[package]\nname = "peel"\n[dependencies]\ninner = { path = "../inner" }\n',
        "rs/peel/src/main.rs": "fn main() {}\n",
        "rs/peel/tests/slide.rs": "#[test]\nfn slides() { assert_eq!(inner::slide(), 1); }\n",
        "rs/peel/tests/run.rs": """
            use assert_cmd::prelude::*;
            use predicates::prelude::*;
            use std::process::Command;
            #[test]
            fn runs() { Command::cargo_bin("peel").unwrap().assert().stdout(predicate::str::contains("a")); }
            """,
        "rs/inner/Cargo.toml": '[package]\nname = "inner"\npublish = false\n',
        "rs/inner/src/lib.rs": "pub fn slide() -> u8 { 1 }\n",
    }
    _, entries, verdicts = adopt(project, files)
    assert {entry["type"] for entry in entries.values()} == {"cli"}
    assert verdicts == dict.fromkeys(["test_code", "fills", "slides"], "bypass") | {"runs": "through"}


def test_what_tests_only_configure_is_allowed_and_an_edge_needs_no_import(project):
    files = {
        "package.json": '{"private": true}',
        "src/app.js": 'module.exports = require("express")();\n',
        "src/mixer.js": "class Mixer { knead() {} }\nmodule.exports = new Mixer();\n",
        "src/users.js": "exports.userDb = require('knex')();\n",
        "src/clock.js": "exports.now = () => Date.now();\n",
        "src/flourApi.js": 'exports.price = () => fetch("https://flour.example/price");\n',
        "e2e/mixer.test.js": """
            const mixer = require("../src/mixer");
            test("kneads", () => expect(mixer.knead()).toBe(1));
            """,
        "src/views/list.js": "exports.Pager = class Pager {};\nexports.Page = class Page {};\n",
        "e2e/app.test.js": """
            const { Page, Pager } = require("../src/views/list");
            const { userDb } = require("../src/users");
            beforeEach(() => { Pager.options.size = 2; new Page(); jest.spyOn(userDb, "log"); });
            const request = require("supertest");
            const app = require("../src/app");
            const mixer = require("../src/mixer");
            test("lists", () => { mixer.knead(); return request(app).get("/dough").expect(200); });
            """,
    }
    entry = adopt(project, files)[1]["api"]
    assert entry["allow"] == ["src/users.js:userDb", "src/views/list.js:Pager"]
    assert entry["mockable"] == ["src/clock.js", "src/flourApi.js"]


def test_a_shell_suite_is_named_and_its_tools_need_not_be_checked_out(project, make_project):
    tools = make_project({"load.bash": ""})
    tools.commit()
    project.write({"Cargo.toml": '[package]\nname = "peel"\n', "src/main.rs": "fn main() {}\n", "test/run.bats": ""})
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(tools.root), "test/libs/bats-assert")
    project.commit()
    project.git("submodule", "deinit", "--all")
    result = project.audit("init", "--write")
    assert (result.returncode, "test/libs/bats-assert is a submodule" in result.stdout) == (0, True)
    assert "in Bats, which is not audited" in result.stdout
    assert project.findings() == [("unsupported-language", "advisory", "test/run.bats", 1)]


def test_the_direct_tests_of_a_file_that_also_drives_are_one_group(project):
    tests = "".join(f"def test_get_{n}():\n    assert app.test_client().get('/').text\n" for n in range(3))
    tests += "".join(f"def test_{name}():\n    assert {name}()\n" for name in ("rise", "bake"))
    files = {
        "shop/app.py": "from flask import Flask\napp = Flask('shop')\n",
        "shop/dough.py": "def rise(): ...\ndef bake(): ...\n",
        "tests/test_shop.py": f"from shop.app import app\nfrom shop.dough import bake, rise\n{tests}",
    }
    adopt(project, files)
    assert tomllib.loads(project.read("audit.toml")) == {"mixed": ["tests"]}
    (block,) = project.audit("check").stdout.split("blocking[")[1:]
    assert "2 tests in tests/test_shop.py call the product directly" in block
    assert "reach it with" in block
    assert "a file that `unit` lists" in block


def test_a_program_that_cannot_be_traced_is_named_and_the_way_on_is_by_hand(project):
    result = project.write({"package.json": '{"name": "tray", "bin": "out/tray.js"}', "src/tray.js": ""}).audit("init")
    assert result.returncode == 0
    assert "no build config or shebang leads to its source" in result.stdout
    assert result.stdout.endswith("Write the block by hand, as docs/entrypoints.md shows.\n")
    assert "`audit init`" not in result.stdout
