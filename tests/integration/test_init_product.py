"""`audit init` describes what the product publishes, whatever its tests do. Each project holds many packages."""

import tomllib

import yaml


def propose(project, files):
    """What `audit init --write` prints, and its entrypoints by name."""
    result = project.write(files).audit("init", "--write")
    assert result.returncode == 0, result.stderr
    block = yaml.safe_load(project.read("ARCHITECTURE.md").split("```yaml")[1].split("```")[0])
    return result.stdout, {entry["name"]: entry for entry in block}


def handlers(entries, kind):
    listed = (entry["handler"] for entry in entries.values() if entry["type"] == kind)
    return sorted(each for handler in listed for each in ([handler] if isinstance(handler, str) else handler))


def python_tool(name, top):
    tests = "".join(f"def test_{n}():\n    assert add()\n" for n in range(4))
    return {
        f"{name}/pyproject.toml": f'[project]\nname = "{name}"\n[project.scripts]\n{name} = "{name}.cli:main"\n',
        f"{name}/{name}/__init__.py": top,
        f"{name}/{name}/cli.py": "def main(): ...\n",
        f"{name}/{name}/sums.py": "def add(): ...\n",
        f"{name}/{name}/plugins.py": "def register(): ...\n",
        f"{name}/tests/e2e/test_{name}.py": f"from {name}.sums import add\n{tests}",
    }


def crate(name, manifest, library):
    return {
        f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nedition = "2021"\n{manifest}',
        f"{name}/src/main.rs": "fn main() {}\n",
        f"{name}/src/lib.rs": library,
    }


def test_a_package_with_a_program_is_a_library_only_for_the_api_that_it_declares(project):
    documented = "//! Sums.\n/// Adds.\npub fn add() {}\n"
    files = python_tool("bare", "") | python_tool("open", "from .sums import add\n")
    files |= python_tool("plain", 'from .cli import main\n__version__ = "1"\n__all__ = ["main", "__version__"]\n')
    files |= python_tool("uses", "from .sums import add\nfrom . import plugins\nTOTAL = add()\n")
    files |= crate("shared", "", documented) | crate("kept", "publish = false\n", documented)
    files |= crate("mute", "", "pub fn add() {}\n") | crate("split", "", "//! Here for the tests.\n" + documented)
    files |= {
        "docs/plugins.md": "::: open.plugins\n::: bare.plugins\n```python\nfrom open.cli import main\n```\n",
        "tool/go.mod": "module example.com/tool\n",
        "tool/main.go": "package main\nfunc main() {}\n",
        "tool/pkg/sums/sums.go": "package sums\nfunc Add() {}\n",
        "node/package.json": '{"name": "node", "bin": "cli.js", "main": "index.js"}',
        "node/cli.js": "console.log(1);\n",
        "node/index.js": "export function main() {}\nexport const version = 1;\n",
    }
    printed, entries = propose(project, files)
    assert handlers(entries, "library") == ["open/open/__init__.py", "open/open/plugins.py", "shared/src/lib.rs"]
    assert "4 through, 12 bypass" in printed
    assert "`audit baseline`" in printed


def test_a_name_that_the_manual_imports_is_public_and_the_rest_of_its_module_is_not(project):
    test = "from open.parts import {0}\n\n\ndef test_it():\n    assert {0}().size == 1\n"
    files = python_tool("open", "from .sums import add\n") | {
        "open/open/parts.py": "class Event: ...\nclass Text: ...\nclass Store: ...\n",
        "docs/plugins.md": "```python\nfrom open.parts import (\n    Event,  # no, Store\n    Text as T,\n)\n```\n",
        **{f"open/tests/e2e/test_{name}.py": test.format(name) for name in ("Event", "Store")},
    }
    _, entries = propose(project, files)
    offered = ["open/open/__init__.py", "open/open/parts.py:Event", "open/open/parts.py:Text"]
    assert handlers(entries, "library") == offered
    project.audit("init", "--write")
    printed = project.audit("check").stdout
    assert "open.parts.Store" in printed
    assert "open.parts.Event" not in printed


def test_a_crate_that_only_serves_a_program_is_no_entrypoint(project):
    uses = '[dependencies]\nwords = { path = "../words" }\nsums = { path = "../sums" }\n'
    files = crate("count", uses, "") | {
        "words/Cargo.toml": '[package]\nname = "words"\n',
        "words/src/lib.rs": 'pub const HOME: &str = "HOME";\n',
        "sums/Cargo.toml": '[package]\nname = "sums"\ndescription = "Adds"\n',
        "sums/src/lib.rs": "pub fn add() -> u8 { 2 }\n",
        "sums/tests/add.rs": "#[test]\nfn adds() { assert_eq!(sums::add(), 2); }\n",
        "count/tests/cli.rs": "#[test]\nfn has_a_home() { assert!(std::env::var(words::HOME).is_ok()); }\n",
    }
    printed, entries = propose(project, files)
    assert handlers(entries, "library") == ["sums/src/lib.rs"]
    assert "1 through, 0 bypass, 1 unverified" in printed


def test_a_bin_is_traced_through_its_build_or_its_shebang(project):
    packages = {
        "named": {"tsup.config.ts": 'export default { entry: { cli: "src/boot.ts" } };\n', "src/boot.ts": ""},
        "rolled": {"rollup.config.js": 'export default { input: "src/boot.ts", output: { file: "dist/cli.js" } };\n'},
        "compiled": {"tsconfig.json": '{"compilerOptions": {"outDir": "dist", "rootDir": "app"}}', "app/cli.ts": ""},
        "marked": {"src/boot.ts": "#!/usr/bin/env node\n"},
        "lost": {},
    }
    files = {}
    for name, own in packages.items():
        common = {"package.json": f'{{"name": "{name}", "bin": "dist/cli.js", "main": "dist/cli.js"}}'}
        common |= {"src/cli.ts": "export function parse() {}\n", "src/boot.ts": ""}
        files |= {f"{name}/{path}": text for path, text in (common | own).items()}
    printed, entries = propose(project, files)
    assert handlers(entries, "cli") == [
        "compiled/app/cli.ts",
        *(f"{n}/src/boot.ts" for n in ("marked", "named", "rolled")),
    ]
    assert handlers(entries, "library") == []
    assert "lost/package.json declares the `bin` `lost`, but no build config or shebang" in printed


def test_a_commands_private_listener_is_no_way_in(project):
    files = {
        "pyproject.toml": '[project]\nname = "depot"\n[project.scripts]\ndepot = "depot.cli:go"\n',
        "depot/__init__.py": "",
        "depot/cli.py": "from depot import login\ndef go():\n    login.ask()\n",
        "depot/login.py": """
            from http.server import HTTPServer
            def _listen():
                return HTTPServer(("127.0.0.1", 0), None)
            def ask():
                _listen().handle_request()
            """,
    }
    _, entries = propose(project, files)
    assert (handlers(entries, "cli"), handlers(entries, "http")) == (["depot/cli.py:go"], [])


def test_what_surrounds_an_application_is_no_way_in(project):
    files = {
        "pyproject.toml": '[project]\nname = "depot"\n',
        "package.json": '{"name": "depot-styles", "main": "assets/index.js"}',
        "assets/index.js": "export const menu = () => {};\n",
        "docker/echo/server.py": "from http.server import HTTPServer\nserver = HTTPServer(('', 80), None)\n",
        "depot/__init__.py": "from .config import settings\nif settings.debug:\n    print('debugging')\n",
        "depot/config.py": "settings = object()\n",
        "depot/wsgi.py": """
            from django.core.wsgi import get_wsgi_application
            class Timed:
                def __init__(self, inner): ...
            application = Timed(get_wsgi_application())
            """,
    }
    _, entries = propose(project, files)
    assert (handlers(entries, "http"), handlers(entries, "library")) == (["depot/wsgi.py:application"], [])


def test_a_subcommand_that_serves_is_no_way_in_because_a_test_calls_it(project):
    files = {
        "go.mod": "module example.com/post\n",
        "cmd/post/main.go": 'package main\nimport "example.com/post/internal/cmd"\nfunc main() { cmd.Execute() }\n',
        "internal/cmd/root.go": """
            package cmd
            import "github.com/spf13/cobra"
            func Execute() { (&cobra.Command{Use: "post"}).Execute() }
            """,
        "internal/cmd/watch.go": """
            package cmd
            import "net/http"
            type ServeCmd struct{}
            func (c *ServeCmd) Run(port int) error { return (&http.Server{}).ListenAndServe() }
            """,
        "internal/cmd/watch_test.go": """
            package cmd
            import "testing"
            func TestPort(t *testing.T) { if (&ServeCmd{}).Run(-1) == nil { t.Fatal() } }
            """,
    }
    _, entries = propose(project, files)
    assert [entry["type"] for entry in entries.values()] == ["cli"]


def test_parts_and_doubles_are_no_ways_in_and_an_application_is_not_its_command(project):
    _, entries = propose(
        project,
        {
            "pyproject.toml": '[project]\nname = "depot"\n[project.scripts]\ndepot = "depot.cli:go"\n',
            "depot/__init__.py": "",
            "depot/cli.py": "from depot import engine, web\ndef go():\n    engine.run(web.app)\n",
            "depot/engine.py": "def run(app): ...\n",
            "depot/admin.py": "from fastapi import FastAPI\npanel = FastAPI()\n",
            "depot/web.py": """
                from fastapi import FastAPI
                from depot.admin import panel
                def create_app():
                    made = FastAPI()
                    made.mount("/admin", panel)
                    return made
                app = create_app()
                """,
            "depot/fake_bank.py": "from fastapi import FastAPI\napp = FastAPI()\n",
            "depot/middleware.py": "from fastapi import FastAPI\ndef cache():\n    return FastAPI()\n",
            "tests/e2e/test_depot.py": """
                from fastapi.testclient import TestClient
                from depot import admin, engine, fake_bank, middleware, web
                def test_home():
                    assert TestClient(web.app).get("/").text
                def test_parts():
                    assert TestClient(admin.panel).get("/").text == TestClient(fake_bank.app).get("/").text
                    assert TestClient(middleware.cache()).get("/").text == engine.run(None)
                """,
        },
    )
    assert handlers(entries, "cli") == ["depot/cli.py:go"]
    assert handlers(entries, "http") == ["depot/web.py:app", "depot/web.py:create_app"]


def test_what_is_allowed_mockable_and_public_in_spite_of_its_name(project):
    _, entries = propose(
        project,
        {
            "depot/app.py": "from flask import Flask\napp = Flask('depot')\n",
            "depot/models.py": "class Crate:\n    def _weigh(self): ...\n    def _seal(self): ...\n",
            "depot/tokens.py": "def issue(): ...\n",
            "depot/prices.py": "import requests\ndef total():\n    return requests.get('https://example.com')\n",
            "depot/jobs.py": "def sweep(): ...\n",
            "depot/mailer.py": "import smtplib\ndef deliver():\n    smtplib.SMTP()\n",
            "depot/clock.py": "import time\ndef now():\n    return time.time()\n",
            "depot/stripe_charges.py": "import stripe\ndef take():\n    stripe.Charge()\n",
            "README.md": "# Depot\n\nCall `_weigh()`.\n\n## Changelog\n\n### 1.1\n\n- `_seal()` is quicker.\n",
            "tests/api/test_crates.py": """
                from depot.app import app
                from depot.jobs import sweep
                from depot.models import Crate
                from depot.prices import total
                from depot.tokens import issue
                def test_listing():
                    Crate()._weigh(), Crate()._seal()
                    assert app.test_client().get("/crates", headers={"token": issue()}).status_code == 200
                    sweep()
                def test_total():
                    assert app.test_client().get("/").status_code == 200
                    assert total() == 3
                """,
            "tests/unit/test_app.py": "from depot.app import app\ndef test_a():\n    app.test_client().get('/')\n",
            "tests/e2e/notes.txt": "",
        },
    )
    assert entries["api"]["allow"] == ["depot/models.py", "depot/tokens.py:issue"]
    assert entries["api"]["mockable"] == ["depot/clock.py", "depot/mailer.py", "depot/stripe_charges.py"]
    assert tomllib.loads(project.read("audit.toml")) == {"mixed": ["tests", "!tests/unit"], "allow-private": ["_weigh"]}


def test_the_runner_is_the_helper_that_starts_the_product(project):
    _, entries = propose(
        project,
        {
            "go.mod": "module example.com/tally\n",
            "main.go": "package main\nfunc main() {}\n",
            "e2e/tally_test.go": """
                package e2e
                import ("os"; "os/exec"; "testing")
                func run(program string) error { return exec.Command(program).Run() }
                func count() error { return run(os.Getenv("TALLY_BIN")) }
                func TestCounts(t *testing.T) { if count() != nil { t.Fail() } }
                func TestGit(t *testing.T) { if run("git") != nil { t.Fail() } }
                """,
        },
    )
    assert entries["tally"]["via"] == ["count"]


def test_the_subcommands_that_main_chooses_among_are_behind_it(project):
    calls = "".join(f'    if sys.argv[1] == "{name}":\n        {name}()\n' for name in "abc")
    printed, _ = propose(
        project,
        {
            "pyproject.toml": '[project]\nname = "tally"\n[project.scripts]\ntally = "tally:main"\n',
            "tally.py": f"import sys\ndef a(): ...\ndef b(): ...\ndef c(): ...\ndef main():\n{calls}",
            "tests/e2e/test_tally.py": "from tally import a\ndef test_a():\n    assert a()\n",
        },
    )
    assert "0 through, 1 bypass" in printed


def test_an_application_that_its_launcher_passes_on_and_a_kit_that_ships_with_it(project):
    printed, entries = propose(
        project,
        {
            "package.json": '{"name": "depot", "main": "src/index.js"}',
            "src/app.js": 'const app = require("express")();\nmodule.exports = app;\n',
            "src/index.js": 'const app = require("./app");\nrequire("./mocks/demo");\nmodule.exports = app;\n',
            "src/mocks/demo.js": "",
            "src/testing/seed.js": "exports.seed = () => {};\n",
            "e2e/app.test.js": """
                const request = require("supertest");
                const app = require("../src");
                const { seed } = require("../src/testing/seed");
                test("home", () => { seed(); return request(app).get("/").expect(200); });
                """,
        },
    )
    assert (list(entries), tomllib.loads(project.read("audit.toml"))) == (["api"], {"helpers": ["src/testing/**"]})
    assert "1 through" in printed
    assert "Nothing blocks" in printed


def test_a_go_library_beside_a_program_has_the_packages_that_its_functions_take(project):
    _, entries = propose(
        project,
        {
            "go.mod": "module example.com/tally\n",
            "cmd/tally/main.go": 'package main\nimport "example.com/tally"\nfunc main() { tally.Count(nil) }\n',
            "tally.go": """
                // Package tally counts.
                package tally
                import (
                    "example.com/tally/digits"
                    kept "example.com/tally/store"
                )
                func Count(from kept.Store) int { return add(digits.Ten) }
                func add(base digits.Base) int { return 1 }
                """,
            "store/store.go": "package store\ntype Store interface{}\n",
            "digits/digits.go": "package digits\ntype Base int\nconst Ten Base = 10\n",
            "internal/rig/go.mod": "module example.com/tally/internal/rig\n",
            "internal/rig/disk/disk.go": "package disk\nfunc New() int { return 1 }\n",
            "internal/rig/e2e/disk_test.go": """
                package e2e
                import ("testing"; "example.com/tally/internal/rig/disk")
                func TestDisk(t *testing.T) { if disk.New() != 1 { t.Fail() } }
                """,
        },
    )
    assert list(entries) == ["tally", "tally-library"]
    assert entries["tally-library"]["handler"] == ["store/store.go", "tally.go"]


def test_the_tools_of_a_django_suite_and_the_scripts_that_are_its_manage_command(project):
    _, entries = propose(
        project,
        {
            "pyproject.toml": '[project]\nname = "depot"\n[project.scripts]\ndepot-admin = "depot.admin:main"\n',
            "depot/__init__.py": "",
            "depot/admin.py": """
                from django.core.management import execute_from_command_line
                def main():
                    execute_from_command_line()
                """,
            "depot/shell.py": "def run(words): ...\ndef atomic(): ...\ndef sweep(): ...\n",
            "docs/make_stubs.py": "def main(): ...\n",
            "tests/test_export.py": """
                from django.core.management import call_command
                from depot.shell import atomic, run, sweep
                def test_export():
                    run(["git", "init"])
                    sweep()
                    call_command("export")
                    with atomic():
                        sweep()
                    assert "export" in run(["git", "log"])
                """,
        },
    )
    assert list(entries) == ["manage"]
    assert entries["manage"]["allow"] == ["depot/shell.py:atomic", "depot/shell.py:run"]
    assert tomllib.loads(project.read("audit.toml")) == {"mixed": ["tests"]}


def test_what_only_reads_the_outcome_of_a_command_is_allowed(project):
    _, entries = propose(
        project,
        {
            "go.mod": "module example.com/tally\n",
            "main.go": 'package main\nimport "example.com/tally/internal/line"\nfunc main() { line.Execute() }\n',
            "internal/line/line.go": """
                package line
                import "example.com/tally/internal/fault"
                func Execute() error { return fault.Usage() }
                """,
            "internal/fault/fault.go": """
                package fault
                func Usage() error { return nil }
                func Blames(err error) bool { return true }
                """,
            "e2e/tally_test.go": """
                package e2e
                import ("testing"; "example.com/tally/internal/fault"; "example.com/tally/internal/line")
                func TestUsage(t *testing.T) { if err := line.Execute(); !fault.Blames(err) { t.Fail() } }
                """,
        },
    )
    assert entries["tally"]["allow"] == ["internal/fault/fault.go:Blames"]


def test_what_long_test_files_arrange_with_is_allowed(project):
    names = ["fill", "paint", "stack", "weigh"]
    test = """
        from depot.app import app
        from depot.tools import {0}
        def test_{0}():
            {0}()
            assert app.test_client().get("/").status_code == 200
        # {1}
        """
    files = {f"tests/e2e/test_{name}.py": test.format(name, "long " * 10_000) for name in names}
    files["depot/app.py"] = "from flask import Flask\napp = Flask('depot')\n"
    files["depot/tools.py"] = "".join(f"def {name}(): ...\n" for name in names)
    assert propose(project, files)[1]["api"]["allow"] == [f"depot/tools.py:{name}" for name in names]


def test_only_the_outermost_application_is_a_handler(project):
    files = {
        "web/package.json": '{"private": true}',
        "web/src/site.js": """
            import { Hono } from "hono";
            import { crates } from "./crates/index.js";
            import api from "./api.js";
            export const site = new Hono();
            site.route("/api", api);
            site.route("/crates", crates);
            """,
        "web/src/crates/index.js": 'import { Hono } from "hono";\nexport const crates = new Hono();\n',
        "web/src/routes/late.js": 'import { Hono } from "hono";\nexport const late = new Hono();\n',
        "web/src/api.js": 'import { Hono } from "hono";\nexport default new Hono();\n',
        "pages/package.json": '{"private": true}',
        "pages/main.js": 'import { createApp } from "vue";\nconst app = createApp({});\n',
        "go/go.mod": "module example.com/depot\n",
        "go/main.go": 'package main\nimport "example.com/depot/internal/depot"\nfunc main() { depot.Run() }\n',
        "go/internal/depot/depot.go": """
            package depot
            import "net/http"
            func NewRouter() http.Handler { return http.NewServeMux() }
            func showNotice() { http.NewServeMux() }
            func Run() { http.ListenAndServe("", NewRouter()) }
            """,
    }
    expected = ["go/internal/depot/depot.go:NewRouter", "go/main.go:main", "web/src/site.js:site"]
    assert handlers(propose(project, files)[1], "http") == expected


def test_a_parser_of_arguments_and_a_developers_tool_are_no_ways_in(project):
    main = "package main\nfunc main() {}\n"
    files = {
        "README.md": "Install `example.com/tally/cmd/abacus@latest`.\n",
        "go.mod": "module example.com/tally\n",
        **{f"cmd/{name}/main.go": main for name in ("tally", "abacus", "release")},
        "peel/Cargo.toml": '[package]\nname = "peel"\nedition = "2021"\n',
        "peel/src/bin/generate_docs.rs": "fn main() {}\n",
        "peel/src/main.rs": "mod args;\nfn main() { let given = args::build_cli().get_matches(); show(given); }\n",
        "peel/src/args.rs": """
            pub fn build_cli() -> clap::Command { clap::Command::new("peel") }
            #[test]
            fn is_named() { assert_eq!(build_cli().get_name(), "peel"); }
            """,
    }
    expected = ["cmd/abacus/main.go:main", "cmd/tally/main.go:main", "peel/src/main.rs:main"]
    assert handlers(propose(project, files)[1], "cli") == expected


def test_an_application_and_its_unpublished_parts_are_no_libraries(project):
    documented, server = "/// Adds.\npub fn add() {}\n", "fn main() { actix_web::App::new(); }\n"
    files = python_tool("lists", '__all__ = ["main", "sums"]\n') | python_tool("app", "from .sums import add\n")
    files |= crate("served", "", documented) | {"served/src/main.rs": server}
    files |= crate("offered", "", "pub fn add() {}\n") | {"offered/README.md": "```rust\nuse offered::add;\n```\n"}
    files |= crate("cargo", "", documented) | {"cargo/README.md": "Edits `[dependencies]`; see docs.rs/toml.\n"}
    files |= {
        "bot/package.json": '{"name": "bot", "main": "index.js", "scripts": {"start": "node index.js"}}',
        "bot/index.js": 'require("words").greet();\n',
        "stub/package.json": '{"name": "stub", "scripts": {"start": "node bot/index.js"}}',
        "words/package.json": '{"name": "words", "private": true, "exports": "./index.js"}',
        "words/index.js": "exports.greet = () => {};\n",
        "go/go.mod": "module example.com/tally\n",
        "go/version.go": 'package tally\nfunc Version() string { return "1" }\n',
        "go/cmd/tally/main.go": "package main\nfunc main() {}\n",
    }
    _, entries = propose(project, files)
    assert handlers(entries, "library") == ["offered/src/lib.rs"]
    assert (entries["bot"]["handler"], entries["bot"]["scope"]) == ("bot/index.js", ["bot/index.js", "words/**"])
    assert "stub" not in entries


def test_a_launcher_guards_the_source_and_the_support_of_its_suite_stays_apart(project):
    spec = 'import { run } from "./run.js";\ntest("runs", () => expect(run()).toBe("1"));\n'
    printed, entries = propose(
        project,
        {
            "package.json": '{"name": "tray", "bin": "bin/tray.js"}',
            "bin/tray.js": 'import "../out/bundle.js";\n',
            "src/sums.js": "export function add() {}\n",
            "src/e2e/run.js": """
                import { execFileSync } from "node:child_process";
                export const run = () => execFileSync("node", ["bin/tray.js"]);
                """,
            "src/e2e/one.spec.js": spec,
            "src/e2e/two.spec.js": spec,
        },
    )
    assert (entries["tray"]["scope"], "allow" in entries["tray"]) == (["bin/**", "src/**"], False)
    assert "2 through, 0 bypass" in printed


def test_a_subject_is_not_allowed_because_a_request_cleans_up_or_its_name_has_config(project):
    files = {
        "depot/app.py": "from flask import Flask\napp = Flask('depot')\n",
        "depot/tools.py": "def fill(): ...\ndef settle(into): ...\n",
        "depot/config_parser.py": "def parse(): ...\n",
        "tests/e2e/test_depot.py": """
            from depot.app import app
            from depot.config_parser import parse
            from depot.tools import fill, settle
            def test_listing():
                fill(), parse()
                assert app.test_client().get("/").status_code == 200
            def test_settling():
                books = []
                settle(books)
                assert len(books) == 1
                app.test_client().delete("/all")
            def test_parsing():
                assert parse()
            """,
    }
    assert propose(project, files)[1]["api"]["allow"] == ["depot/tools.py:fill"]


def test_a_helper_that_picks_a_port_is_no_address_and_an_unused_example_leaves_no_trace(project):
    printed, entries = propose(
        project,
        {
            "depot/app.py": "from flask import Flask\napp = Flask('depot')\n",
            "depot/sums.py": "def add(): ...\n",
            "examples/show.py": "from fastapi import FastAPI\nfrom depot import sums\napp = FastAPI()\n",
            "tests/e2e/test_depot.py": """
                import os, requests
                from depot.sums import add
                def get_port():
                    return os.getpid()
                def test_home():
                    assert requests.get(f"http://localhost:{get_port()}/").ok
                def test_add():
                    assert add()
                """,
        },
    )
    assert [(entry["handler"], entry.get("via")) for entry in entries.values()] == [("depot/app.py:app", None)]
    assert "0 through, 1 bypass, 1 unverified" in printed
