"""What `audit init` proposes for each kind of project, judged by what `audit check` then finds."""

import re
import tomllib

import pytest
import yaml


def adopt(project, files):
    """The proposed entrypoints by name, the config, and the (rule, test or path) of each blocking finding."""
    result = project.write(files).audit("init", "--write")
    assert result.returncode == 0, result.stderr
    block = yaml.safe_load(project.read("ARCHITECTURE.md").split("```yaml")[1].split("```")[0])
    config = tomllib.loads(project.read("audit.toml")) if (project.root / "audit.toml").exists() else {}
    report = project.check()
    assert report["summary"]["unverified"] == 0
    blocking = [each for each in report["findings"] if each["severity"] == "blocking"]
    return {e["name"]: e for e in block}, config, [(each["rule"], each["test"] or each["path"]) for each in blocking]


@pytest.mark.parametrize("language", ["python", "typescript", "go", "rust"])
def test_an_honest_project_passes_with_the_proposal_in_place_of_its_own_block(make_project, language):
    project = make_project({"ARCHITECTURE.md": None}, clean=language)
    if language == "rust":  # Beside a binary, a crate has an API only if it documents one.
        for path in (project.root / "src").glob("*.rs"):
            path.write_text(re.sub("^pub (?=fn|struct|trait)", "/// Documented.\npub ", path.read_text(), flags=re.M))
    assert project.audit("init", "--write").returncode == 0
    report = project.check()
    assert [each for each in report["findings"] if each["severity"] == "blocking"] == []
    assert report["summary"]["through"] == report["summary"]["tests"] > 0


def test_a_flask_factory_with_a_suite_that_no_name_gives_away(project):
    entries, config, blocking = adopt(
        project,
        {
            "shop/__init__.py": """
                from flask import Flask
                def create_app():
                    from shop import views
                    return Flask(__name__)
                """,
            "shop/views.py": "from shop import billing, models\n",
            "shop/models.py": "def add_order(): ...\n",
            "shop/billing.py": "def charge(): ...\n",
            "tests/conftest.py": """
                import pytest
                from shop import create_app
                @pytest.fixture
                def client():
                    return create_app().test_client()
                """,
            "tests/web/test_orders.py": """
                from shop.billing import charge
                from shop.models import add_order
                def test_listing(client):
                    add_order()
                    assert client.get("/orders").status_code == 200
                def test_charge():
                    add_order()
                    assert charge()
                """,
            "tests/test_billing.py": "from shop.billing import charge\ndef test_unit():\n    assert charge()\n",
        },
    )
    assert entries["api"]["handler"] == "shop/__init__.py:create_app"
    assert (entries["api"]["scope"], entries["api"]["allow"]) == (["shop/**"], ["shop/models.py"])
    assert config == {"mixed": ["tests"]}
    assert blocking == [("entrypoint-bypass", "test_charge")]


def test_django_scopes_apps_that_nothing_imports(project):
    entries, _, blocking = adopt(
        project,
        {
            "manage.py": """
                def main():
                    from django.core.management import execute_from_command_line
                    execute_from_command_line()
                if __name__ == "__main__":
                    main()
                """,
            "config/wsgi.py": "from django.core import wsgi\napplication = wsgi.get_wsgi_application()\n",
            "polls/__init__.py": "",
            "polls/models.py": "class Poll: ...\n",
            "polls/views.py": "def index(request): ...\n",
            "polls/tests.py": """
                from django.core.management import call_command
                from django.test import TestCase
                from polls import views
                from polls.models import Poll
                class Polls(TestCase):
                    def test_page(self):
                        Poll.objects.create()
                        self.assertEqual(self.client.get("/").status_code, 200)
                    def test_command(self):
                        call_command("close")
                        self.assertEqual(Poll.objects.count(), 0)
                    def test_view(self):
                        self.assertTrue(views.index(None))
                """,
        },
    )
    assert {name: entry["type"] for name, entry in entries.items()} == {"api": "http", "manage": "cli"}
    assert "polls/**" in entries["api"]["scope"]
    assert blocking == [("entrypoint-bypass", "test_view")]


def test_the_symbol_that_tests_enter_by_joins_the_declared_script(project):
    entries, _, blocking = adopt(
        project,
        {
            "pyproject.toml": '[project]\nname = "tally"\n[project.scripts]\ntally = "tally.launch:go"\n',
            "tally/__init__.py": "",
            "tally/launch.py": "from tally.commands import tool\ndef go():\n    print(tool())\n",
            "tally/commands.py": "import click\nfrom tally.sums import add\n@click.group()\ndef tool():\n    add()\n",
            "tally/sums.py": "def add(): ...\n",
            "tests/e2e/test_tally.py": """
                from click.testing import CliRunner
                from tally.commands import tool
                from tally.sums import add
                def test_command():
                    assert CliRunner().invoke(tool).exit_code == 0
                def test_add():
                    assert add()
                """,
        },
    )
    assert list(entries) == ["tally"]
    assert entries["tally"]["handler"] == ["tally/launch.py:go", "tally/commands.py:tool"]
    assert blocking == [("entrypoint-bypass", "test_add")]


def test_a_runner_in_a_harness_package(project):
    entries, config, blocking = adopt(
        project,
        {
            "pyproject.toml": '[project]\nname = "tally"\n[project.scripts]\ntally = "tally._cli:main"\n',
            "tally/__init__.py": "",
            "tally/_cli.py": "def main(): ...\n",
            "tally/_home.py": "def reset(): ...\n",
            "tests/lib/__init__.py": """
                from sandbox import Sandbox
                from tally._home import reset
                def run_tally(*words):
                    reset()
                    return Sandbox().go(words)
                """,
            "tests/functional/test_tally.py": """
                from tests.lib import run_tally
                def test_help():
                    assert run_tally("--help").code == 0
                """,
        },
    )
    assert (entries["tally"]["via"], config, blocking) == (["run_tally"], {"helpers": ["tests/lib/**"]}, [])


def test_a_fixture_that_starts_the_program_and_yields_an_address(project):
    entries, _, blocking = adopt(
        project,
        {
            "pyproject.toml": '[project]\nname = "tally"\n[project.scripts]\ntally = "tally:main"\n',
            "tally.py": "def main(): ...\n",
            "tests/e2e/test_tally.py": """
                import subprocess, pytest, requests
                @pytest.fixture
                def site():
                    with subprocess.Popen(["tally", "serve"]):
                        yield "http://localhost:8000"
                def test_home(site):
                    assert requests.get(site).ok
                """,
        },
    )
    assert (entries["tally"]["via"], blocking) == (["site"], [])


def test_a_crate_is_entered_by_all_that_it_publishes_and_not_by_its_examples(project):
    entries, _, blocking = adopt(
        project,
        {
            "Cargo.toml": '[package]\nname = "units"\nedition = "2021"\n',
            "src/lib.rs": "mod macros;\npub mod text;\npub mod short { pub fn cm() -> u8 { 1 } }\n",
            "src/macros.rs": "#[macro_export]\nmacro_rules! metres { () => { 1 } }\n",
            "src/text.rs": "pub fn parse() -> u8 { 1 }\n",
            "examples/show/Cargo.toml": '[package]\nname = "show"\n[dependencies]\nunits = { path = "../.." }\n',
            "examples/show/src/main.rs": "fn main() { units::text::parse(); }\n",
            "tests/units.rs": """
                #[macro_use]
                extern crate units;
                #[test]
                fn by_macro() { assert_eq!(metres!(), 1); }
                #[test]
                fn by_module() { assert_eq!(units::text::parse(), 1); }
                #[test]
                fn by_inline_module() { assert_eq!(units::short::cm(), 1); }
                """,
        },
    )
    assert (list(entries), blocking) == (["units"], [])


def test_an_application_on_an_unknown_framework_is_found_in_its_wsgi_module(project):
    entries, _, blocking = adopt(
        project,
        {
            "depot/wsgi.py": "from depot.config import configure\napplication = configure().make_wsgi_app()\n",
            "depot/config.py": "def configure(): ...\n",
            "tests/functional/test_pages.py": """
                from webtest import TestApp
                from depot.config import configure
                def test_home():
                    assert TestApp(configure().make_wsgi_app()).get("/").status_code == 200
                """,
        },
    )
    assert (entries["api"]["handler"], blocking) == (["depot/wsgi.py:application", "depot/config.py:configure"], [])


def test_a_wrapper_that_calls_the_product_is_not_trusted(project):
    _, config, blocking = adopt(
        project,
        {
            "package.json": '{"name": "tally", "bin": "cli.js"}',
            "cli.js": 'import { home } from "./lib/home.js";\nexport function main() { console.log(home()); }\n',
            "lib/home.js": "export function home() {}\nexport function add() {}\n",
            "e2e/support/wrap.js": """
                import { main } from "../../cli.js";
                import { home } from "../../lib/home.js";
                export const inHome = (body) => () => body({ folder: home(), run: () => main() });
                """,
            "e2e/tally.test.js": """
                import { add } from "../lib/home.js";
                import { inHome } from "./support/wrap.js";
                test("runs", inHome(({ run }) => expect(run()).toBe(0)));
                test("adds", inHome(() => expect(add()).toBe(1)));
                """,
        },
    )
    assert (config, blocking) == ({}, [("entrypoint-bypass", "adds")])


def test_a_library_is_entered_by_all_of_its_public_modules(project):
    entries, config, blocking = adopt(
        project,
        {
            "pyproject.toml": '[project]\nname = "units"\n',
            "docs/api.md": "Call `Length._replace()` for a copy.\n",
            "src/units/__init__.py": "from ._core import Length\n",
            "src/units/_core.py": "class Length:\n    def _replace(self): ...\ndef scale(): ...\n",
            "src/units/extra/text.py": "def parse(): ...\n",
            "examples/site.py": "from flask import Flask\napp = Flask(__name__)\n",
            "tests/integration/test_units.py": """
                from units import Length
                from units._core import scale
                from units.extra.text import parse
                def test_copy():
                    assert Length()._replace()
                def test_parse():
                    assert parse()
                def test_scale():
                    assert scale()
                """,
        },
    )
    assert [(name, entry["type"]) for name, entry in entries.items()] == [("units", "library")]
    assert config == {"allow-private": ["_replace"]}
    assert blocking == [("source-import", "tests/integration/test_units.py"), ("entrypoint-bypass", "test_scale")]


def test_a_workspace_with_nest_a_bin_and_a_library(project):
    entries, _, blocking = adopt(
        project,
        {
            "package.json": '{"private": true, "workspaces": ["apps/*", "packages/*"]}',
            "packages/sums/package.json": '{"name": "@acme/sums", "exports": "./dist/index.js", "bin": "dist/cli.js"}',
            "packages/sums/src/index.ts": "export function add() {}\n",
            "packages/sums/tsconfig.json": '{"compilerOptions": {"outDir": "dist"}}',
            "packages/sums/src/cli.ts": 'import { add } from "./index";\nconsole.log(add());\n',
            "apps/api/package.json": '{"name": "api"}',
            "apps/api/src/main.ts": """
                import { NestFactory } from "@nestjs/core";
                import { AppModule } from "./app.module";
                async function bootstrap() { (await NestFactory.create(AppModule)).listen(3000); }
                bootstrap();
                """,
            "apps/api/src/app.module.ts": 'import "./cats.service";\nexport class AppModule {}\n',
            "apps/api/src/cats.service.ts": "export class CatsService { all() {} }\n",
            "apps/api/test/cats.e2e-spec.ts": """
                import { Test } from "@nestjs/testing";
                import request from "supertest";
                import { add } from "@acme/sums";
                import { AppModule } from "../src/app.module";
                import { CatsService } from "../src/cats.service";
                it("lists", async () => {
                  const built = await Test.createTestingModule({ imports: [AppModule] }).compile();
                  const app = built.createNestApplication();
                  await request(app.getHttpServer()).get("/cats").expect(200);
                });
                it("adds", () => expect(add()).toBe(1));
                it("peeks", () => expect(new CatsService().all()).toEqual([add()]));
                """,
        },
    )
    assert {name: entry["handler"] for name, entry in entries.items()} == {
        "api": ["apps/api/src/main.ts:bootstrap", "apps/api/src/app.module.ts:AppModule"],
        "sums": "packages/sums/src/cli.ts",
        "@acme/sums": "packages/sums/package.json",
    }
    assert blocking == [("entrypoint-bypass", "peeks")]


def test_a_go_server_by_its_router_and_by_its_address(project):
    entries, _, blocking = adopt(
        project,
        {
            "go.mod": "module example.com/shop\n",
            "cmd/shopd/main.go": """
                package main
                import ("net/http"; "example.com/shop/internal/web")
                func main() { http.ListenAndServe(":8080", web.Routes()) }
                """,
            "tools/gen/main.go": "package main\nfunc main() {}\n",
            "internal/web/web.go": """
                package web
                import ("net/http"; "example.com/shop/internal/tax")
                func Routes() http.Handler { tax.Rate(); return http.NewServeMux() }
                """,
            "internal/tax/tax.go": "package tax\nfunc Rate() int { return 1 }\n",
            "e2e/shop_test.go": """
                package e2e
                import ("net/http"; "net/http/httptest"; "testing")
                import ("example.com/shop/internal/tax"; "example.com/shop/internal/web")
                const baseURL = "http://localhost:8080"
                const mailURL = "http://localhost:8025"
                func TestInProcess(t *testing.T) {
                    if _, err := http.Get(httptest.NewServer(web.Routes()).URL); err != nil { t.Fatal(err) }
                }
                func TestRemote(t *testing.T) {
                    http.Get(mailURL + "/reset")
                    if _, err := http.Get(baseURL + "/cart"); err != nil { t.Fatal(err) }
                }
                func TestRate(t *testing.T) {
                    if tax.Rate() != 1 { t.Fatal("wrong") }
                }
                """,
        },
    )
    assert list(entries) == ["api"]
    assert entries["api"]["handler"] == ["internal/web/web.go:Routes", "cmd/shopd/main.go:main"]
    assert entries["api"]["via"] == ["baseURL"]
    assert blocking == [("entrypoint-bypass", "TestRate")]


def test_the_library_half_of_an_axum_application_is_no_entrypoint(project):
    entries, _, blocking = adopt(
        project,
        {
            "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[dependencies]\naxum = "0.8"\n',
            "src/main.rs": "fn main() { serve(shop::app()); }\n",
            "src/lib.rs": "pub mod tax;\npub mod worker;\npub fn app() -> axum::Router { axum::Router::new() }\n",
            "src/tax.rs": "pub fn rate() -> u8 { 1 }\n",
            "src/worker.rs": "pub fn drain() {}\n",
            "tests/api.rs": """
                #[test]
                fn serves() {
                    let reply = shop::app().oneshot(http::Request::get("/cart").body(()));
                    shop::worker::drain();
                    assert_eq!(reply.status(), 200);
                }
                #[test]
                fn rate() { assert_eq!(shop::tax::rate(), 1); }
                """,
        },
    )
    assert [(name, entry["type"]) for name, entry in entries.items()] == [("api", "http")]
    assert blocking == [("internal-import", "tests/api.rs"), ("entrypoint-bypass", "rate")]


def test_settings_are_allowed_but_not_what_a_librarys_test_is_about(project):
    entries, _, blocking = adopt(
        project,
        {
            "package.json": '{"name": "menus", "exports": "./src/index.js"}',
            "src/index.js": 'export const dishes = ["soup"];\nexport function price(dish) { return 3; }\n',
            "src/env.js": "export const env = { get() { return process.env; } };\n",
            "src/printer.js": "export function printMenu(dishes, path) {}\n",
            "test/integration/menu.test.js": """
                import { existsSync } from "node:fs";
                import { env } from "../../src/env.js";
                import { dishes, price } from "../../src/index.js";
                import { printMenu } from "../../src/printer.js";
                it("prices in euros", () => {
                  jest.spyOn(env, "get").mockReturnValue({ CURRENCY: "EUR" });
                  expect(price("soup")).toBe(3);
                });
                it("prints", () => {
                  printMenu(dishes, "menu.txt");
                  expect(existsSync("menu.txt")).toBe(true);
                });
                """,
        },
    )
    assert entries["menus"]["allow"] == ["src/env.js"]
    assert blocking == [("source-import", "test/integration/menu.test.js"), ("entrypoint-bypass", "prints")]
