"""How `audit init` learns the ways in from what tests do, and what it says when they prove little."""

import json

import pytest
import yaml


def adopt(project, files):
    """What `audit init --write` prints, its entrypoints, and each test's verdict then."""
    result = project.write(files).audit("init", "--write")
    assert result.returncode == 0, result.stderr
    block = yaml.safe_load(project.read("ARCHITECTURE.md").split("```yaml")[1].split("```")[0])
    tests = json.loads(project.audit("tests", "--format", "json").stdout)["tests"]
    return result.stdout, block, {test["name"]: test["verdict"] for test in tests}


PYTHON_CLIENTS = {
    "webtest": ("import webtest", "webtest.TestApp(assemble().make_wsgi_app()).get('/')"),
    "werkzeug": ("from werkzeug.test import Client", "Client(assemble()).get('/')"),
    "httpx": ("import httpx", "httpx.Client(transport=httpx.ASGITransport(app=assemble())).get('/')"),
    "aiohttp": ("from aiohttp.test_utils import TestClient, TestServer", "TestClient(TestServer(assemble())).get('/')"),
    "falcon": ("from falcon import testing", "testing.TestClient(assemble()).simulate_get('/')"),
    "sanic": ("", "assemble().test_client.get('/')"),
    "litestar": ("from litestar.testing import TestClient", "TestClient(app=assemble()).get('/')"),
    "starlette": ("from starlette.testclient import TestClient", "TestClient(assemble()).get('/')"),
    "flask": ("", "assemble().test_client().get('/')"),
}
NODE_CLIENTS = {
    "supertest": "request(assemble()).get('/')",
    "koa": "request(http.createServer(assemble().callback())).get('/')",
    "fastify": "assemble().inject({ url: '/' })",
    "hono": "testClient(assemble()).cart.$get()",
}


def test_what_a_python_client_is_given_is_an_application(project):
    files = {}
    for name, (imports, request) in PYTHON_CLIENTS.items():
        files[f"depot/{name}_site.py"] = "def assemble(): ...\n"
        files[f"tests/e2e/test_{name}.py"] = (
            f"{imports}\nfrom depot.{name}_site import assemble\ndef test_{name}():\n    assert {request}.text\n"
        )
    _, (entry,), verdicts = adopt(project, files)
    assert sorted(entry["handler"]) == sorted(f"depot/{name}_site.py:assemble" for name in PYTHON_CLIENTS)
    assert verdicts == {f"test_{name}": "through" for name in PYTHON_CLIENTS}


def test_what_a_node_client_is_given_is_an_application(project):
    files = {"package.json": "{}"}
    for name, request in NODE_CLIENTS.items():
        files[f"src/{name}.js"] = "export function assemble() {}\n"
        files[f"e2e/{name}.test.js"] = f"""
            import http from "node:http";
            import {{ testClient }} from "hono/testing";
            import request from "supertest";
            import {{ assemble }} from "../src/{name}.js";
            test("{name}", async () => expect((await {request}).status).toBe(200));
            """
    files["src/places.js"] = "export const shopUrl = process.env.SHOP;\n"
    files["e2e/remote.test.js"] = """
        import request from "supertest";
        import { shopUrl } from "../src/places.js";
        test("remote", () => request(shopUrl).get("/").expect(200));
        """
    _, (entry,), verdicts = adopt(project, files)
    assert sorted(entry["handler"]) == sorted(f"src/{name}.js:assemble" for name in NODE_CLIENTS)
    assert verdicts == dict.fromkeys(NODE_CLIENTS, "through") | {"remote": "unverified"}


def test_httptest_shows_the_application_but_one_route_by_itself_is_a_bypass(project):
    _, _, verdicts = adopt(
        project,
        {
            "go.mod": "module example.com/shop\n",
            "internal/front/front.go": """
                package front
                import ("net/http"; "example.com/shop/internal/handlers")
                type Shop struct{}
                func Open() *Shop { return &Shop{} }
                func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) { handlers.Cart().ServeHTTP(w, r) }
                """,
            "internal/handlers/cart.go": """
                package handlers
                import "net/http"
                func Cart() http.Handler { return nil }
                """,
            "e2e/shop_test.go": """
                package e2e
                import ("net/http/httptest"; "testing")
                import ("example.com/shop/internal/front"; "example.com/shop/internal/handlers")
                func TestServer(t *testing.T) {
                    server := httptest.NewServer(front.Open())
                    if _, err := server.Client().Get(server.URL + "/cart"); err != nil { t.Fatal(err) }
                }
                func TestRoute(t *testing.T) {
                    reply := httptest.NewRecorder()
                    handlers.Cart().ServeHTTP(reply, httptest.NewRequest("GET", "/cart", nil))
                    if reply.Code != 200 { t.Fatal(reply.Code) }
                }
                """,
        },
    )
    assert verdicts == {"TestServer": "through", "TestRoute": "bypass"}


def test_a_tower_service_that_tests_call_once(project):
    _, entries, verdicts = adopt(
        project,
        {
            "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n',
            "src/main.rs": 'fn main() { println!("{}", shop::tax()); }\n',
            "src/lib.rs": "pub fn assemble() -> Stack { todo!() }\npub fn tax() -> u8 { 1 }\n",
            "tests/api.rs": """
                use http::Request;
                #[test]
                fn serves() {
                    let reply = shop::assemble().oneshot(Request::builder().uri("/cart").body(()));
                    assert_eq!(reply.status(), 200);
                }
                """,
        },
    )
    assert [entry["handler"] for entry in entries if entry["type"] == "http"] == ["src/lib.rs:assemble"]
    assert verdicts == {"serves": "through"}


def test_the_names_that_send_to_a_server_which_a_hook_starts(project):
    _, (entry,), verdicts = adopt(
        project,
        {
            "package.json": '{"name": "routes"}',
            "src/index.js": 'import express from "express";\nexport function build() { return express(); }\n',
            "e2e/client.js": """
                import axios from "axios";
                export const api = axios.create({ baseURL: "http://localhost:3001" });
                export const mailbox = axios.create({ baseURL: "http://localhost:8025" });
                export const registry = axios.create({ baseURL: "https://example.com" });
                export const ask = (path) => fetch(`http://127.0.0.1:3001${path}`);
                """,
            "e2e/routes.test.js": """
                import { build } from "../src/index.js";
                import { api, ask, mailbox, registry } from "./client.js";
                describe("served", () => {
                  const origin = "http://localhost:3001";
                  beforeAll(() => build().listen(3001));
                  it("client", async () => expect((await api.get("/")).status).toBe(200));
                  it("helper", async () => expect((await ask("/")).status).toBe(200));
                  it("constant", async () => expect((await fetch(origin + "/")).status).toBe(200));
                  it("mail", async () => expect((await mailbox.get("/")).status).toBe(200));
                  it("remote", async () => expect((await registry.get("/")).status).toBe(200));
                });
                describe("another service", () => {
                  const lettersUrl = "http://localhost:9000";
                  beforeAll(() => build().listen(3001));
                  it("letters", async () => expect((await fetch(lettersUrl + "/all")).status).toBe(200));
                });
                """,
        },
    )
    assert entry["via"] == ["api", "ask", "origin"]
    assert [name for name, verdict in verdicts.items() if verdict != "through"] == ["mail", "remote", "letters"]


def test_the_address_of_a_listener_that_test_main_opens(project):
    _, (entry,), verdicts = adopt(
        project,
        {
            "go.mod": "module example.com/shop\n",
            "shop.go": 'package shop\nimport "net"\nfunc Serve(socket net.Listener) {}\n',
            "e2e/shop_test.go": """
                package e2e
                import ("net"; "net/http"; "testing"; "example.com/shop")
                var counterAddr string
                func TestMain(m *testing.M) {
                    socket, _ := net.Listen("tcp", ":0")
                    counterAddr = socket.Addr().String()
                    go shop.Serve(socket)
                    m.Run()
                }
                func TestHome(t *testing.T) {
                    if _, err := http.Get("http://" + counterAddr + "/home"); err != nil { t.Fatal(err) }
                }
                """,
        },
    )
    assert (entry["via"], verdicts) == (["counterAddr"], {"TestHome": "through"})


def test_what_a_test_only_arranges_with_is_allowed_but_not_the_view_that_it_calls(project):
    adopt(
        project,
        {
            "depot/config.py": "from pyramid.config import Configurator\ndef configure():\n    return Configurator()\n",
            "depot/models.py": "class User: ...\n",
            "depot/views.py": "def account(request): ...\n",
            "tests/functional/conftest.py": """
                import pytest
                from depot.config import configure
                from depot.models import User
                @pytest.fixture
                def signed_in():
                    return configure().registry, User()
                """,
            "tests/functional/test_account.py": """
                from depot.views import account
                def test_account(signed_in):
                    assert account(signed_in)
                """,
        },
    )
    blocking = [(rule, path) for rule, severity, path, _ in project.findings() if severity == "blocking"]
    assert blocking == [("internal-import", "tests/functional/test_account.py")]


def test_scripts_that_run_main_are_a_suite_even_inside_its_package(project):
    _, _, verdicts = adopt(
        project,
        {
            "go.mod": "module example.com/tally\n",
            "main.go": "package main\nfunc main() { print(add()) }\nfunc add() int { return 1 }\n",
            "add_test.go": 'package main\nimport "testing"\nfunc TestAdd(t *testing.T) { add() }\n',
            "main_test.go": """
                package main
                import ("testing"; "github.com/rogpeppe/go-internal/testscript")
                func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tally": main}) }
                func TestScripts(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }
                """,
        },
    )
    assert verdicts == {"TestScripts": "through"}


def test_borrowing_a_programs_packages_does_not_make_it_a_library(project):
    test = 'func Test%s(t *testing.T) { if _, err := http.Get(names.For("a")); err != nil { t.Fatal(err) } }\n'
    printed, entries, verdicts = adopt(
        project,
        {
            "go.mod": "module example.com/pilot\n",
            "cmd/pilot/main.go": """
                package main
                import "example.com/pilot/names"
                func main() { print(names.For("")) }
                """,
            "names/names.go": "package names\nfunc For(kind string) string { return kind }\n",
            "e2e/pilot_test.go": 'package e2e\nimport ("net/http"; "testing"; "example.com/pilot/names")\n'
            + "".join(test % name for name in "ABC"),
        },
    )
    assert ([entry["type"] for entry in entries], set(verdicts.values())) == (["cli"], {"unverified"})
    assert "a pass proves little" in printed
    assert project.audit("check").returncode == 0


@pytest.mark.parametrize(("prefix", "is_open"), [("", True), ("_", False)])
def test_a_library_that_hides_nothing_is_said_to_prove_little(project, prefix, is_open):
    files = {f"units/{prefix}part{number}.py": "def size(): ...\n" for number in range(12)}
    files["pyproject.toml"] = '[project]\nname = "units"\n'
    files["units/__init__.py"] = "from ._part0 import size\n" if prefix else "def size(): ...\n"
    files["tests/e2e/test_units.py"] = "from units import size\ndef test_size():\n    assert size()\n"
    printed, _, _ = adopt(project, files)
    caution = "`units` proves little: 13 of the 13 files"
    assert (caution in printed, caution in project.read("ARCHITECTURE.md")) == (is_open, is_open)


def test_a_large_suite_shows_ways_in_that_its_sample_does_not(project):
    test = """
        # {2}
        from webtest import TestApp
        from depot.{0} import build
        def test_{1}():
            assert TestApp(build()).get("/")
        """
    files = {f"tests/e2e/test_{n:02}.py": test.format("admin" if n == 1 else "shop", n, "x" * 3000) for n in range(40)}
    files |= dict.fromkeys(["depot/shop.py", "depot/admin.py"], "def build(): ...\n")
    files["tests/e2e/test_01.py"] += "\n"
    printed, (entry,), verdicts = adopt(project, files)
    assert entry["handler"] == ["depot/shop.py:build", "depot/admin.py:build"]
    assert list(verdicts.values()) == ["through"] * 40
    assert "40 integration tests: 40 through" in printed


def test_a_model_is_allowed_even_if_a_test_that_goes_in_checks_nothing_else(project):
    _, block, _ = adopt(
        project,
        {
            "depot/app.py": "from flask import Flask\nfrom depot import models\ndef make():\n    return Flask('d')\n",
            "depot/models.py": "class Crate: ...\n",
            "depot/units.py": "def grams(crate): ...\n",
            "tests/functional/test_crates.py": """
                from depot.app import make
                from depot.models import Crate
                from depot.units import grams
                def test_weight():
                    crate = Crate()
                    make().test_client().get("/")
                    assert grams(crate)
                """,
        },
    )
    assert block[0]["allow"] == ["depot/models.py"]


def test_a_go_type_is_named_where_it_is_declared(project):
    files = {
        "go.mod": "module example.com/depot\n",
        "site/site.go": "package site\n\ntype Site struct{}\n",
        "site/debug.go": 'package site\n\nimport "net/http"\n\nfunc (s *Site) Debug() { http.NewServeMux() }\n',
        "e2e/site_test.go": 'package e2e\n\nimport "testing"\n\nfunc TestSite(t *testing.T) { t.Fail() }\n',
    }
    _, (entry,), _ = adopt(project, files)
    assert entry["handler"] == "site/site.go:Site"
    assert project.audit("check", "--select", "stale-entrypoint").returncode == 0


def test_a_go_file_with_a_hook_for_tests_is_still_the_product(project):
    files = {
        "go.mod": "module example.com/depot\n",
        "site/site.go": 'package site\n\nimport "testing"\n\ntype Site struct{}\n\nfunc Pause(testing.TB) {}\n',
        "site/debug.go": 'package site\n\nimport "net/http"\n\nfunc (s *Site) Debug() { http.NewServeMux() }\n',
        "site/rates.go": "package site\n",
        "site/stock.go": "package site\n",
        "e2e/site_test.go": 'package e2e\n\nimport "testing"\n\nfunc TestSite(t *testing.T) { t.Fail() }\n',
    }
    _, block, _ = adopt(project, files)
    assert "site/site.go:Site" in str(block)
    assert project.audit("check", "--select", "stale-entrypoint").returncode == 0


@pytest.mark.parametrize(
    ("path", "text", "via"),
    [
        (
            "Makefile",
            'BIN ?= stock\nall:\n\t$(GO) build $(FLAGS) -tags "a b" \\\n\t\t-o out/$(BIN) .\n',
            ["stock"],
        ),
        ("README.md", "Build it with `go build -o stock main.go`.\r\n", ["stock"]),
        ("scripts/make.sh", 'NAME="stock"\ngo build -o "$OUT/${NAME}.exe" && echo done\n', ["stock"]),
        ("Makefile", "all:\n\tgo build -o stock example.org/other/tool\n", None),
    ],
)
def test_a_go_binary_is_known_by_the_name_that_its_build_gives_it(project, path, text, via):
    test = """
        package cli_test

        import (
            "os/exec"
            "testing"
        )

        func TestCount(t *testing.T) {
            if out, _ := exec.Command("../../out/stock", "count").Output(); string(out) != "0" {
                t.Fail()
            }
        }
        """
    files = {"go.mod": "module example.com/depot\n", "main.go": "package main\n\nfunc main() {}\n"}
    _, (entry,), verdicts = adopt(project, files | {path: text.encode(), "test/e2e/count_test.go": test})
    assert entry.get("via") == via
    assert verdicts == {"TestCount": "through" if via else "unverified"}
