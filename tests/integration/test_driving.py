"""What counts as driving an entrypoint. Each test of these projects is named after the verdict that it must get."""

import json
import re
import textwrap

import pytest


def architecture(*entries):
    rows = "".join(f"- {{{entry}}}\n" for entry in entries)
    return f"## Entrypoints\n\n```yaml\n{rows}```\n"


PYTHON = {
    "ARCHITECTURE.md": architecture(
        "name: cli, type: cli, handler: 'shop/cli.py:main', test_via: call main, scope: [shop]",
        "name: web, type: http, handler: 'shop/web.py:create_app', test_via: a client, scope: [shop]",
    ),
    "shop/__init__.py": "",
    "shop/cli.py": "def main(argv):\n    return 0\n",
    "shop/web.py": "def create_app():\n    return object()\n",
    "shop/models.py": "class Fine:\n    def cents(self):\n        return 0\n",
    "shop/fees.py": "def fee(days):\n    return days\n",
    "tests/integration/test_shop.py": """
        import pathlib
        import shlex
        import subprocess
        import unittest

        import acme
        import factory
        import pytest
        import requests
        from fastapi.testclient import TestClient

        from shop.cli import main
        from shop.fees import fee
        from shop.web import create_app

        @pytest.fixture
        def client():
            return TestClient(create_app())

        @pytest.fixture
        def placed(client):
            return client.post("/orders")

        def test_through_by_a_request(client):
            assert client.get("/fees").status_code == 200

        def test_through_by_a_fixtures_reply(placed):
            assert placed.status_code == 201

        def test_through_by_a_checked_method():
            assert acme.Browser(create_app()).fees() == [1]

        def test_unverified_by_an_unchecked_method():
            acme.Browser(create_app()).wander()
            assert fee(1) == 1

        def test_unverified_by_a_start_that_fails():
            days = fee(-1)
            with pytest.raises(ValueError):
                create_app(days)

        def test_unverified_by_reading_config():
            assert create_app().config.get("DEBUG") is False

        def test_unverified_by_a_plugins_client(acme_browser):
            assert acme_browser.fees() == [fee(1)]

        def test_bypass_beside_a_known_fixture(tmp_path):
            tmp_path.joinpath("a").write_text("")
            assert fee(1) == 1

        def test_bypass_with_an_unused_reply(placed):
            assert fee(1) == 1

        def test_bypass_after_setting_headers(client):
            client.headers.update({"a": "b"})
            assert fee(1) == 1

        def test_bypass_with_a_request_in_finally(client):
            try:
                assert fee(1) == 1
            finally:
                client.delete("/orders")

        def test_unverified_by_an_unknown_client_with_a_route():
            assert acme.Browser().visit("/fees").total == fee(1)

        @pytest.mark.parametrize("line", ["python -m shop.cli open", "python -m shop.cli close now"])
        def test_through_by_a_split_line(line):
            assert subprocess.run(shlex.split(line)).returncode == 0

        class FineFactory(factory.django.DjangoModelFactory):
            class Meta:
                model = "shop.Fine"

        class LateFineFactory(FineFactory):
            days = 9

        def test_bypass_on_a_factorys_object():
            assert LateFineFactory().cents() == 9

        def test_bypass_on_a_factorys_batch():
            assert [fine.cents() for fine in FineFactory.create_batch(2)] == [0, 0]

        def test_through_with_a_factorys_object(client):
            assert client.get("/fees").json() == FineFactory.create().cents()

        class Desk(unittest.TestCase):
            def setUp(self):
                main(["open"])

            def test_through_by_its_hook(self):
                assert pathlib.Path("open").exists()

            def test_unverified_by_a_request_to_another_host(self):
                self.assertEqual(requests.get("https://example.com/").status_code, 200)

            def test_bypass_in_spite_of_its_hook(self):
                self.addCleanup(main, ["close"])
                assert fee(1) == 1
        """,
}
TYPESCRIPT = {
    "ARCHITECTURE.md": architecture(
        "name: web, type: http, handler: src/app.js, test_via: supertest, scope: [src]",
        "name: cli, type: cli, handler: src/cli.js, test_via: run it, scope: [src]",
        "name: kiosk, type: cli, handler: bin/kiosk.js, test_via: run it, scope: [bin]",
    ),
    "package.json": "{}",
    "src/cli.js": "console.log(process.argv);\n",
    "bin/kiosk.js": 'await import("../src/kiosk.js");\n',
    "src/kiosk.js": "console.log(process.argv);\n",
    "src/desk.js": "export class DeskModule {}\nexport class DeskController {}\n",
    "src/app.js": "export function makeApp() {}\n",
    "src/till.js": "export function makeTill() { return { ring() {} }; }\n",
    "tests/integration/shop.test.js": """
        import { execSync } from "node:child_process";
        import path from "node:path";
        import { Test } from "@nestjs/testing";
        import express from "express";
        import request from "supertest";
        import { makeApp } from "../../src/app.js";
        import { DeskController, DeskModule } from "../../src/desk.js";
        import { makeTill } from "../../src/till.js";

        it("through by gathered clients", async () => {
          const clients = await Promise.all([1, 2].map(async () => ({ ask: () => request(makeApp()).get("/") })));
          expect((await clients[0].ask()).status).toBe(200);
        });
        it("unverified by building", () => { expect(makeApp()).toBeDefined(); });
        it("unverified and idle with its own application", async () => {
          expect((await request(express()).get("/")).status).toBe(404);
        });
        it("through by a quoted path", () => {
          expect(execSync(`node ${JSON.stringify(path.resolve("src/cli.js"))} open`)).toContain("open");
        });
        it("through by all that a launcher loads", () => { expect(execSync("node src/kiosk.js")).toBe("1"); });
        async function askDesk(parts) {
          const app = (await Test.createTestingModule(parts).compile()).createNestApplication();
          await request(app.getHttpServer()).get("/desk").expect(200);
        }
        it("through by the product's module", () => askDesk({ imports: [DeskModule] }));
        it("unverified with its own choice of controllers", () => askDesk({ controllers: [DeskController] }));
        describe("a till", () => {
          const till = makeTill();
          it("bypass by its groups object", () => { expect(till.ring()).toBe(1); });
        });
        """,
}
GO = {
    "ARCHITECTURE.md": architecture(
        "name: cli, type: cli, handler: 'cmd/main.go:main', test_via: run, scope: [cmd, fee]"
    ),
    "go.mod": "module shop.test/shop\n",
    "cmd/main.go": 'package main\nimport "shop.test/shop/fee"\nfunc main() { fee.InitRates(); fee.SetRate(2) }\n',
    "fee/reprice/main.go": "package main\nfunc main() {}\n",
    "fee/rates.go": "package fee\nfunc InitRates() {}\n",
    "fee/fee.go": "package fee\nfunc Of(days int) int { return days }\nfunc SetRate(rate int) {}\n",
    "e2e/shop_test.go": """
        package e2e
        import ("os/exec"; "strings"; "testing"; "github.com/creack/pty"; "shop.test/shop/fee")
        func shop(t *testing.T) { if exec.Command("go", "run", "../cmd").Run() != nil { t.Fatal() } }
        func TestThroughByItsCommand(t *testing.T) { shop(t) }
        func TestBypassWithADeferredCommand(t *testing.T) { defer shop(t); if fee.Of(1) != 1 { t.Fatal() } }
        func TestBypassAfterASetterOfMain(t *testing.T) { fee.SetRate(1); if fee.Of(1) != 1 { t.Fatal() } }
        func TestBypassAfterSetUpOfMain(t *testing.T) { fee.InitRates(); if fee.Of(1) != 1 { t.Fatal() } }
        func TestUnverifiedByAnotherProgramInScope(t *testing.T) {
            exec.Command("go", "run", "../fee/reprice").Run()
            if fee.Of(1) != 1 { t.Fatal() }
        }
        func TestThroughByATableOfLines(t *testing.T) {
            for _, line := range []string{"go build -o ./shop ../cmd", "./shop open"} {
                words := strings.Split(line, " ")
                if exec.Command(words[0], words[1:]...).Run() != nil { t.Fatal() }
            }
        }
        func built() *exec.Cmd { return exec.Command("go", "run", "../cmd") }
        func TestUnverifiedByAnUnstartedCommand(t *testing.T) {
            command := built()
            command.Dir = "."
            if _, err := command.StdoutPipe(); err != nil || len(command.Args) != 3 { t.Fatal(command.String()) }
        }
        func TestThroughByStartingItLater(t *testing.T) { command := built(); if command.Start() != nil { t.Fatal() } }
        func TestThroughByHandingItOn(t *testing.T) { if _, err := pty.Start(built()); err != nil { t.Fatal() } }
        func TestBypassWithACleanUp(t *testing.T) { t.Cleanup(func() { shop(t) }); if fee.Of(1) != 1 { t.Fatal() } }
        """,
}
COBRA = {
    "ARCHITECTURE.md": architecture(
        "name: cli, type: cli, handler: ['line/line.go:Root', 'line/line.go:New'], test_via: run, scope: [line]"
    ),
    "go.mod": "module shop.test/shop\n",
    "line/line.go": """
        package line
        import "github.com/spf13/cobra"
        var Root = &cobra.Command{Use: "shop"}
        func New() *cobra.Command { return &cobra.Command{Use: "shop"} }
        func Fee(days int) int { return days }
        func Manual(root *cobra.Command) string { return root.Use }
        """,
    "e2e/shop_test.go": """
        package e2e
        import ("testing"; "shop.test/shop/line")
        func TestThroughByExecuting(t *testing.T) { if line.Root.Execute() != nil { t.Fatal() } }
        func TestThroughFromTheRoot(t *testing.T) { if line.New().Root().Execute() != nil { t.Fatal() } }
        func TestBypassAfterSettingAContext(t *testing.T) {
            for _, each := range line.Root.Commands() { each.SetContext(t.Context()) }
            if line.Fee(1) != 1 { t.Fatal() }
        }
        func TestUnverifiedByHandingItOn(t *testing.T) { if line.Manual(line.Root) == "" { t.Fatal() } }
        func TestUnverifiedByASubcommandsFunction(t *testing.T) {
            found, _, _ := line.Root.Find([]string{"open"})
            if found.RunE(found, nil) != nil { t.Fatal() }
        }
        func TestBypassBesideAFlag(t *testing.T) {
            if line.New().PersistentFlags().Lookup("days") == nil || line.Fee(1) != 1 { t.Fatal() }
        }
        """,
}
RUST = {
    "ARCHITECTURE.md": architecture("name: cli, type: cli, handler: 'src/main.rs:main', test_via: run, scope: [src]"),
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n',
    "src/main.rs": "fn main() { shop::greet(); if let Err(e) = shop::work() { panic!() } }\n",
    "src/lib.rs": "pub fn fee(days: u8) -> u8 { days }\npub fn greet() -> u8 { 1 }\npub fn work() {}\n",
    "tests/shop.rs": """
        #[test]
        fn through_by_a_copy() {
            let copy = std::env::temp_dir().join("copy");
            std::fs::copy(env!("CARGO_BIN_EXE_shop"), &copy).unwrap();
            assert!(std::process::Command::new(copy).status().unwrap().success());
        }
        fn built() -> std::process::Command { std::process::Command::new(env!("CARGO_BIN_EXE_shop")) }
        #[test]
        fn unverified_by_an_unstarted_command() {
            let mut command = built();
            command.arg("fee").env("A", "b");
            assert_eq!(command.get_args().count(), 1);
        }
        #[test]
        fn through_by_starting_it_later() { let mut command = built(); command.arg("fee"); command.spawn().unwrap(); }
        #[test]
        fn through_by_unwrapping_it() { assert_cmd::Command::cargo_bin("shop").unwrap().arg("fee").unwrap(); }
        #[test]
        fn through_by_unwrapping_it_later() { let c = assert_cmd::Command::cargo_bin("shop").unwrap(); c.unwrap(); }
        #[test]
        fn unverified_by_looking_it_up() { assert_cmd::Command::cargo_bin("shop").unwrap(); }
        #[test]
        fn through_by_a_snapshot() { insta_cmd::assert_cmd_snapshot!(built().arg("fee")); }
        #[test]
        fn bypass_by_what_main_calls_first() { assert_eq!(shop::greet(), 1); }
        macro_rules! runs {
            ($($name:ident),*) => { paste::paste! {
                $(#[test] fn [<runs_ $name>]() { shop::work().unwrap(); })*
            } };
        }
        runs!(through_once, through_twice);
        paste::paste! { #[test] fn [<through _ pasted>]() { shop::work().unwrap(); } }
        #[test]
        fn unverified_by_a_macro() { assert_eq!(acme::run!("fee"), shop::fee(1)); }
        #[test]
        fn bypass_beside_a_known_macro() { println!("a"); assert_eq!(shop::fee(1), 1); }
        """,
}
LIBRARY = {
    "ARCHITECTURE.md": architecture(
        "name: lib, type: library, handler: fees/__init__.py, test_via: use, scope: [fees]"
    ),
    "fees/__init__.py": """
        RATES = [1, 2]
        HOME = "FEES_HOME"
        class Unpaid(Exception): ...
        class Tariff:
            def load(self): ...
        def of(days): ...
        """,
    "fees/inner.py": "def highest(rates): ...\nclass Till:\n    def total(self): ...\n",
    "tests/integration/test_fees.py": """
        import os

        import pytest

        import fees
        from fees.inner import Till, highest

        def till():
            tariff = fees.Tariff()
            tariff.load()
            return Till(tariff)

        def home():
            return os.environ[fees.HOME]

        def test_through_by_checking_a_constant():
            assert fees.RATES == [1, 2]

        def test_through_by_handing_a_result_on():
            assert highest([fees.of(1)]) == 1

        def test_unverified_by_a_helpers_constant():
            assert os.path.isdir(home())

        def test_unverified_by_an_export_as_an_ingredient():
            assert till().total() == 0

        def test_through_by_an_export_beside_an_ingredient():
            watching = till()
            fees.of(1)
            assert watching.total() == 1

        def test_bypass_by_handing_a_list_on():
            assert highest(fees.RATES) == 2

        def test_bypass_in_spite_of_an_exception():
            with pytest.raises(fees.Unpaid):
                highest([])
        """,
}
DRAFTS = {
    "ARCHITECTURE.md": architecture("name: web, type: http, handler: 'web/web.go:New', test_via: serve, scope: [web]"),
    "go.mod": "module shop.test/shop\n",
    "web/web.go": """
        package web
        import "net/http"
        func New() http.Handler { return http.HandlerFunc(Fees) }
        func Fees(w http.ResponseWriter, r *http.Request) {}
        """,
    "e2e/shop_test.go": """
        package e2e
        import ("net/http"; "net/http/httptest"; "testing"; "shop.test/shop/web")
        func ask(t *testing.T, send func(http.Handler, http.ResponseWriter, *http.Request)) {
            reply := httptest.NewRecorder()
            send(web.New(), reply, httptest.NewRequest("GET", "/fees", nil))
            if reply.Code != 200 { t.Fatal() }
        }
        func TestThroughByServing(t *testing.T) {
            ask(t, func(h http.Handler, w http.ResponseWriter, r *http.Request) { h.ServeHTTP(w, r) })
        }
        func TestBypassByGivingTheRequestToARoute(t *testing.T) {
            ask(t, func(_ http.Handler, w http.ResponseWriter, r *http.Request) { web.Fees(w, r) })
        }
        func TestThroughByAClient(t *testing.T) {
            request, _ := http.NewRequest("GET", httptest.NewServer(web.New()).URL, nil)
            if _, err := http.DefaultClient.Do(request); err != nil { t.Fatal() }
        }
        func TestUnverifiedByAnUnsentRequest(t *testing.T) {
            request, _ := http.NewRequest("GET", httptest.NewServer(web.New()).URL, nil)
            if request.Method != "GET" { t.Fatal() }
        }
        """,
}
REQWEST = {
    "ARCHITECTURE.md": architecture("name: web, type: http, handler: 'src/lib.rs:serve', test_via: it, scope: [src]"),
    "Cargo.toml": RUST["Cargo.toml"],
    "src/lib.rs": "pub fn serve() -> String { String::new() }\n",
    "tests/shop.rs": """
        fn ask() -> reqwest::RequestBuilder { reqwest::Client::new().get(format!("{}/fees", shop::serve())) }
        #[tokio::test]
        async fn through_by_sending() { assert_eq!(ask().header("a", "b").send().await.unwrap().status(), 200); }
        #[tokio::test]
        async fn through_by_executing() { reqwest::Client::new().execute(ask().build().unwrap()).await.unwrap(); }
        #[tokio::test]
        async fn unverified_by_an_unsent_request() { assert!(ask().header("a", "b").build().is_ok()); }
        """,
}
SCRIPTS = {
    "ARCHITECTURE.md": architecture("name: lib, type: library, handler: package.json, test_via: use, scope: [src]"),
    "package.json": '{"name": "fees", "main": "src/index.js", "scripts": {"build": "node build.js"}}',
    "build.js": "console.log('built');\n",
    "demo.js": "console.log(require('./src/index.js').of(1));\n",
    "src/index.js": "exports.of = (days) => days;\n",
    "tests/integration/fees.test.js": """
        const { execSync } = require('child_process');
        test('unverified by a build', () => { expect(execSync('pnpm run build')).toContain('built'); });
        test('through by a demo', () => { expect(execSync('node demo.js')).toContain('1'); });
        test('through by a call', () => { expect(require('fees').of(1)).toBe(1); });
        """,
}


UNKNOWN_LIBRARIES = {
    "ARCHITECTURE.md": architecture("name: cli, type: cli, handler: 'shop/cli.py:main', test_via: run, scope: [shop]"),
    "pyproject.toml": """
        [project]
        name = "shop"
        scripts = { shop = "shop.cli:main", git-shelf = "shop.cli:main" }
        """,
    "shop/__init__.py": "",
    "shop/cli.py": "def main():\n    return 0\n",
    "shop/fees.py": "def fee(days):\n    return days\n",
    "shop/tools.py": "import acme\ntool_server = acme.Server()\n",
    "tests/integration/test_shop.py": """
        import os
        import subprocess

        import acme
        import pytest

        from shop.fees import fee
        from shop.tools import tool_server

        @pytest.fixture
        def remote():
            return acme.DataStore(base="http://127.0.0.1:8000")

        def test_through_by_a_spawner():
            assert acme.terminals.spawn("shop", ["fees"]).read() == fee(1)

        def test_through_by_a_stated_command():
            with acme.connect(acme.Server(command="uv", args=["run", "shop"])) as session:
                assert session.fees() == fee(1)

        def test_through_as_a_plugin_of_git():
            assert subprocess.check_output(["git", "shelf", "fees"]) == fee(1)

        def test_unverified_by_a_client_of_an_address(remote):
            assert remote.fees.list() == fee(1)

        def test_unverified_by_a_client_of_another_server():
            assert acme.Client(tool_server).call("fee") == fee(1)

        def test_unverified_by_a_command_builder():
            assert acme.CommandBuilder("shop").start().read() == fee(1)

        def test_unverified_by_a_member_that_names_the_command():
            import sh
            assert sh.shop("fees") == fee(1)

        def test_unverified_by_a_key_that_names_the_command():
            from plumbum import local
            assert local["shop"]() == fee(1)

        def test_unverified_by_a_wrapper():
            assert subprocess.check_output(["timeout", "5", "shop"]) == fee(1)

        def test_unverified_by_an_unknown_script():
            assert subprocess.check_output(["python", os.environ["SCRIPT"]]) == fee(1)

        def test_unverified_by_a_built_file():
            assert subprocess.check_output(["./dist/packed"]) == fee(1)

        def test_bypass_beside_a_folder_named_alike(tmp_path):
            subprocess.run(["git", "init", "shop"])
            acme.folders.make(tmp_path / "shop")
            assert acme.connect("postgres://localhost/shop").fees() == fee(1)
        """,
}

SCRIPT = {
    "ARCHITECTURE.md": architecture("name: cli, type: cli, handler: src/cli.ts, test_via: run it, scope: [src]"),
    "package.json": '{"name": "shop", "bin": "src/cli.ts"}',
    "src/cli.ts": """
        import { colour, forward, list } from './fees'
        export { fee } from './fees'
        export const parseFlags = (words) => words
        export function runCli(words) { return 0 }
        ;(async () => {
          colour(true)
          process.onmessage = (text) => { void forward(text).catch(() => {}) }
          list(process.argv)
        })()
        """,
    "src/fees.ts": """
        export const fee = (days) => days
        export function colour(on) {}
        export function list(words) {}
        export async function forward(text) {}
        """,
    "tests/e2e/shop.test.ts": """
        import { Client, InMemoryTransport, Transport } from '@acme/context-protocol'
        import { expect, it } from '@acme/runner'
        import { fee, parseFlags, runCli } from '../../src/cli'
        import { colour, forward, list } from '../../src/fees'

        it('through by an export that runs it', () => expect(runCli([])).toBe(fee(0)))
        it('through by what the script hands over to', () => expect(list([])).toBe(fee(0)))
        it('through by a transport', async () => {
          const client = new Client()
          await client.connect(new Transport({ command: 'node', args: ['src/cli.ts'] }))
          expect(await client.callTool('fee')).toBe(fee(1))
        })
        it('unverified by a link in memory', async () => {
          const [near] = InMemoryTransport.createLinkedPair()
          const client = new Client()
          await client.connect(near)
          expect(await client.callTool('fee')).toBe(fee(1))
        })
        it('unverified by loading the script', async () => {
          await import('../../src/cli')
          expect(process.exitCode).toBe(fee(0))
        })
        it('unverified by looking at it', () => expect(runCli).toBeDefined())
        it('through by a matcher that calls it', () => expect(runCli).not.toThrow())
        it('bypass by a re-export', () => expect(fee(1)).toBe(1))
        it('bypass by a helper of the script', () => expect(parseFlags([])).toEqual([]))
        it('bypass by a listener', async () => expect(await forward('a')).toBe('a'))
        it('bypass by a step of its set-up', () => expect(colour(true)).toBe(true))
        """,
}

PRELUDE = {
    "ARCHITECTURE.md": architecture("name: cli, type: cli, handler: 'src/main.rs:main', test_via: run, scope: [src]"),
    "Cargo.toml": '[package]\nname = "shop"\n',
    "src/main.rs": "fn main() {}\n",
    "tests/cli.rs": """
        mod cases;
        mod prelude {
            pub(crate) use super::shop;
        }
        fn shop() -> std::process::Command {
            std::process::Command::new(env!("CARGO_BIN_EXE_shop"))
        }
        #[test]
        fn through_with_a_fluent_check() {
            assert_that!(shop().output()).is_ok();
        }
        #[test]
        fn through_in_a_pipe() {
            let line = std::process::Command::new("sh").args(["-c", "cd /tmp && echo 1 | shop"]).output().unwrap();
            assert!(line.status.success());
        }
        """,
    "tests/cases/mod.rs": """
        use crate::prelude::*;
        #[test]
        fn through_by_a_prelude() {
            assert!(shop().output().unwrap().status.success());
        }
        """,
}

PROJECTS = {
    "python": PYTHON, "typescript": TYPESCRIPT, "go": GO, "cobra": COBRA, "rust": RUST, "library": LIBRARY,
    "drafts": DRAFTS, "reqwest": REQWEST, "scripts": SCRIPTS, "unknown-libraries": UNKNOWN_LIBRARIES, "script": SCRIPT,
    "prelude": PRELUDE,
}  # fmt: skip


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_each_test_gets_the_verdict_of_its_name(make_project, files):
    project = make_project(files)
    tests = json.loads(project.audit("tests", "--format", "json").stdout)["tests"]
    findings = project.check()["findings"]

    def named(rule, severity):
        return {each["test"] for each in findings if (each["rule"], each["severity"]) == (rule, severity)}

    wanted = {test["name"]: re.search("through|bypass|unverified", test["name"].lower())[0] for test in tests}
    assert len(wanted) > 2
    assert {test["name"]: test["verdict"] for test in tests} == wanted
    assert named("entrypoint-bypass", "blocking") == {name for name in wanted if wanted[name] == "bypass"}
    assert named("no-action", "advisory") == {name for name in wanted if "idle" in name}
    assert not [each for each in findings if each["rule"] == "vacuous-assertion"]


def test_help_recommends_the_entrypoint_of_the_nearest_tests(make_project):
    bypass = "from shop.fees import fee\n\ndef test_fee():\n    assert fee(1) == 1\n"
    by_command = "from shop.cli import main\n\ndef test_it():\n    assert main([]) == 0\n"
    by_request = textwrap.dedent(PYTHON["tests/integration/test_shop.py"]).partition("def test_through_by_a_fix")[0]
    project = make_project(
        PYTHON
        | {"tests/integration/test_shop.py": by_command}
        | {"tests/integration/api/test_web.py": by_request.replace("from shop.fees import fee", "")}
        | dict.fromkeys(["tests/integration/api/test_fee.py", "tests/integration/cli/test_fee.py"], bypass)
        | {"tests/integration/cli/test_main.py": by_command}
    )

    found = [each for each in project.check()["findings"] if each["rule"] == "entrypoint-bypass"]
    assert [(each["entrypoint"], each["help"]) for each in found] == [
        ("web", "reach it with `a client`"),
        ("cli", "reach it with `call main`"),
    ]
