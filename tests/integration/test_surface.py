"""`audit surface`, the rule `untested-operation`, and what both keep in the cache."""

import codecs
import json

import pytest

ARCHITECTURE = """
    ## Entrypoints

    ```yaml
    - name: api
      type: http
      handler: zoo/web.py:app
      test_via: TestClient
      scope: ["zoo/**"]
    ```
    """
WEB = """
    from fastapi import APIRouter, FastAPI

    from zoo.paths import BASE

    pens = APIRouter(prefix=BASE)


    @pens.get("/{pen}")
    def show(pen): ...


    @pens.delete("/{pen}")
    def remove(pen): ...


    app = FastAPI()
    app.include_router(pens)
    """
TEST = """
    from fastapi.testclient import TestClient

    from zoo.web import app


    # Tests Z-001
    def test_show():
        assert TestClient(app).get("/pens/north").status_code == 200
    """
OPENAPI = """\
openapi: 3.1.0
servers: [{url: "https://zoo.example/{base}", variables: {base: {default: pens}}}]
paths:
  /{pen}:
    parameters: []
    get: {}
  /häuser:
    $ref: "#/components/pathItems/houses"
  /far:
    $ref: "other.yaml"
components: {pathItems: {houses: {post: {}}}}
"""


@pytest.fixture
def zoo(project):
    return project.write(
        {
            "ARCHITECTURE.md": ARCHITECTURE,
            "specs/pens.md": "- **Z-001** [integration]: Shown\n  Entry: GET /pens/{pen}\n  Exit: status 200\n",
            "zoo/__init__.py": "",
            "zoo/paths.py": 'BASE = "/pens"\n',
            "zoo/web.py": WEB,
            "tests/integration/test_pens.py": TEST,
        }
    )


def surface(project, *arguments):
    result = project.audit("surface", "--format", "json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def states(project, *arguments):
    return {f"{each['method']} {each['name']}": each["state"] for each in surface(project, *arguments)["operations"]}


def replace(project, path, old, new):
    assert old in project.read(path)
    project.write({path: project.read(path).replace(old, new)})


def test_each_format_tells_the_same(zoo):
    zoo.write({"tests/integration/test_stale.py": zoo.read("tests/integration/test_pens.py").replace("pens/", "a|b/")})
    found = surface(zoo)
    shown = {"entrypoint": "api", "kind": "route", "method": "GET", "name": "/pens/{pen}", "path": "zoo/web.py"}
    tests = json.loads(zoo.audit("tests", "--format", "json").stdout)["tests"]
    assert found["operations"][1] == shown | {"line": 8, "state": "tested", "statuses": [200], "tests": tests[:1]}
    assert [(each["name"], each["line"], each["tests"]) for each in found["unmatched"]] == [
        ("/a|b/north", 8, tests[1:])
    ]
    counts = {"operations": 2, "tested": 1, "touched": 0, "unknown": 0, "untested": 1}
    assert found["summary"] == counts | {"unmatched": 1, "entrypoints": {"api": counts}}

    lines = [" ".join(line.split()) for line in zoo.audit("surface", "--state", "untested").stdout.splitlines()]
    assert lines[1:3] == ["DELETE /pens/{pen} untested - 0 zoo/web.py:12", "`api` has 2 routes: 1 tested, 1 untested"]
    assert "GET /a|b/north api tests/integration/test_stale.py:8 test_show" in lines
    markdown = zoo.audit("surface", "--format", "markdown").stdout
    assert "| `GET /pens/{pen}` | tested | 200 | 1 | `zoo/web.py:8` |" in markdown
    assert r"| GET /a\|b/north |" in markdown
    assert states(zoo, "zoo/paths.py") == {}
    assert zoo.audit("surface", "--state", "tried").returncode == 2


def test_the_rule_is_a_ratchet(zoo):
    assert "untested-operation" not in [rule for rule, *_ in zoo.findings()]
    zoo.write({"audit.toml": '[rules]\nuntested-operation = "blocking"\n'})
    assert ("untested-operation", "blocking", "zoo/web.py", 12) in zoo.findings()
    zoo.audit("baseline").check_returncode()
    zoo.commit()
    added = '@pens.put("/{pen}")\n@pens.patch("/{pen}")  # audit: ignore[untested-operation] going away\n@pens.get'
    replace(zoo, "zoo/web.py", "@pens.get", added)
    assert zoo.findings() == [("untested-operation", "blocking", "zoo/web.py", 8)]
    zoo.git("checkout", "zoo/web.py")
    replace(zoo, "tests/integration/test_pens.py", ".get(", ".delete(")
    assert ("untested-operation", "blocking", "zoo/web.py", 8) in zoo.findings("--changed-since", "HEAD")


def test_warm_parallel_and_cold_runs_agree_as_the_product_changes(zoo):
    test = zoo.read("tests/integration/test_pens.py")
    zoo.write({f"tests/integration/test_{number}.py": test for number in range(32)})

    def agreed():
        severities = {severity for _, severity, *_ in zoo.findings("--select", "entry-not-used", "--jobs", "2")}
        warm = surface(zoo)
        assert warm == surface(zoo, "--no-cache", "--jobs", "1")
        return severities, [(each["name"], each["state"]) for each in warm["operations"] if each["method"] == "GET"]

    assert agreed() == (set(), [("/pens/{pen}", "tested")])
    zoo.write({"zoo/north.py": 'from zoo.web import first\n\n\n@first.get("/north")\ndef north(): ...\n'})
    replace(
        zoo,
        "zoo/web.py",
        "app = FastAPI()",
        "first = APIRouter(prefix=BASE)\napp = FastAPI()\napp.include_router(first)",
    )
    assert agreed() == ({"blocking"}, [("/pens/north", "tested"), ("/pens/{pen}", "untested")])
    zoo.write({"zoo/north.py": zoo.read("zoo/north.py").replace("/north", "/south")})
    assert agreed() == (set(), [("/pens/south", "untested"), ("/pens/{pen}", "tested")])


def test_an_openapi_document_supplies_the_routes(zoo):
    replace(zoo, "ARCHITECTURE.md", "  scope:", "  openapi: ./api.yaml\n  scope:")
    for data in (OPENAPI.encode(), codecs.BOM_UTF8 + OPENAPI.replace("\n", "\r\n").encode(), OPENAPI.encode("utf-16")):
        found = surface(zoo.write({"api.yaml": data}))
        listed = [(each["method"], each["name"], each["line"], each["state"]) for each in found["operations"]]
        assert listed == [("POST", "/pens/häuser", 7, "untested"), ("GET", "/pens/{pen}", 6, "tested")]
        assert found["notes"] == ["api.yaml:9: the operations of `/far` are not in this document"]
    for data, said in ((b"paths: [", "api.yaml:1: invalid YAML"), (b"[]", "no `paths`"), (None, "not in the project")):
        result = zoo.write({"api.yaml": data}).audit("surface")
        assert (result.returncode, said in result.stderr) == (2, True), result.stderr
    replace(zoo, "ARCHITECTURE.md", "api.yaml", "api.json")
    zoo.write({"api.json": '{\n\t"swagger": "2.0", "basePath": "/pens", "paths": {"/{id}": {"get": {}}}}'})
    assert states(zoo) == {"GET /pens/{id}": "tested"}


def test_mutate_plants_routes_only_while_the_rule_is_on(zoo):
    def operators():
        result = json.loads(zoo.audit("mutate", "--seed", "1", "--count", "20", "--format", "json").stdout)
        return {each["operator"]: each["kind"] for each in result["survived"]}

    assert "add-route" not in operators()
    zoo.write({"audit.toml": '[rules]\nuntested-operation = "advisory"\n'})
    assert "add-route" not in operators()
    zoo.write({"zoo/web.py": "# audit: ignore-file[untested-operation] later\n" + zoo.read("zoo/web.py")})
    assert operators()["add-route"] == "suppression"
