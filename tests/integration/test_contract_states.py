"""A field of a contract is `met` only if every part of it is shown, and `audit claims` says which is not."""

import html
import json

import pytest

MET, OPEN, BROKEN = "met", "not provable", "broken"
FILES = {
    "ARCHITECTURE.md": """
        ## Entrypoints

        | Name | Type | Handler | Test via | Scope |
        |---|---|---|---|---|
        | web | http | loom/web.py:app | a client | loom/** |
        | loom | cli | loom/cli.py:main | run it | loom/** |
        | site | http | site/app.js | supertest | site/** |
        """,
    "loom/__init__.py": "",
    "loom/web.py": "from fastapi import FastAPI\n\napp = FastAPI()\n",
    "loom/cli.py": "def main(words): ...\n",
    "loom/parts.py": "class Shuttle: ...\ndef dye(): ...\ndef mail(): ...\n",
    "loom/shuttle.py": "def paint(): ...\n",
    "loom/reed.py": "def comb(): ...\n",
    "package.json": "{}",
    "site/app.js": "module.exports = require('express')();\n",
}
HEAD = """
import atexit, json, pytest, responses, subprocess
from unittest.mock import Mock, patch
from fastapi.testclient import TestClient
from loom.cli import main
from loom.web import app

web = TestClient(app)
WORD = "weave"


def run(*words):
    return main(list(words))
"""
POST = 'r = web.post("/rugs")'
OK = f"{POST}; assert r.status_code == 201"
ROW = "assert web.post(path).status_code == code"
CREATED = "expect(r.status).toBe(201)"
GET = 'web.get("/rugs")'
SAME = "assert r.status_code == 201"
EACH_ROW = "for row in r.json()['rows']: assert row['rug_id']"

# Each has the field's text, the test's body, the state, and a part of the reason.
EXITS = [
    ("status 201", OK, MET, ""),
    ("`201 Created`, not 500", OK, MET, ""),
    ("status 200 or 201", f"{POST}; assert r.status_code in (200, 201)", MET, ""),
    ("status 201", f"{POST}; assert r.status_code in (200, 201)", OPEN, "also passes without status 201"),
    ("status 201", f"{POST}; assert r.status_code in (201, 500)", OPEN, "also passes without"),
    ("status 201", f"{POST}; assert r.status_code == 201 or r.status_code == 202", OPEN, "also passes without"),
    ("status 201", f"{POST}\n    if r.status_code < 300: assert r.status_code == 201", OPEN, "also passes without"),
    ("status 201", f"{POST}; assert r.text; return; assert r.status_code == 201", OPEN, "not seen to assert"),
    ("status 201", f"{POST}; assert r.json()['rows'] == 201", OPEN, "cannot be shown to be"),
    ("status 200", f"{POST}; assert {GET}.status_code == 200", OPEN, "other than the Entry"),
    ("status 200", f"{POST}; assert web.get('/rugs/' + r.text).status_code == 200", OPEN, "other than the Entry"),
    ("status 200", f"{OK}; assert {GET}.status_code == 200", BROKEN, "asserts status 201, not 200"),
    ('status 201; the body has "knots"', f"{OK}; assert 'knots' in r.text", MET, ""),
    ('status 201; the body has "knots"', f"{OK}; assert 'knots' not in r.text", OPEN, "`knots`"),
    ('status 201; the body has "knots"', f"{OK}; assert 'knots' in {GET}.text", OPEN, "other than the Entry"),
    ("status 201", f"{POST}; assert r.text; r.status_code = 201; assert r.status_code == 201", OPEN, "status 201"),
    ("status 201", f"{POST}; assert r.text\n    def last(): {SAME}\n    atexit.register(last)", OPEN, "also passes"),
    ("a `rug_id`", f"{OK}\n    {EACH_ROW}", OPEN, "may not run"),
    ("a `rug_id`", f"{OK}; assert len(r.json()['rows']) == 2\n    {EACH_ROW}", MET, ""),
    ("status 201", f"for r in [{POST[4:]} for _ in range(3)]: {SAME}", MET, ""),
    ("status 201 and the rug is woven", OK, OPEN, '"the rug is woven" is prose'),
    ("status 201 when there is wool", OK, OPEN, '"when there is wool" is prose'),
    ('status 201; the body never has "key"', OK, OPEN, "is prose"),
    ("status 201 with a `rug_id`", f"{OK}; assert r.json()['rug_id']", MET, ""),
    ("status 201 with a `rug_id`", f"{OK}; assert r.json()['rug_ids']", OPEN, "`rug_id`"),
    ("`is_dry` is true afterwards", f"{POST}; assert {GET}.json()['is_dry'] is True", MET, ""),
    ("`is_dry` is true", f"{POST}; assert r.json()['is_dry']", MET, ""),
    ("`is_dry` is false", f"{POST}; assert not r.json()['is_dry']", MET, ""),
    ("`is_dry` is true", f"{POST}; assert r.json()['is_dry'] is False", OPEN, "`is_dry`"),
    ("`knots` is 12", f"{POST}; assert r.json() == {{'knots': 12}}", MET, ""),
    ("`knots` is 1", f"{POST}; assert r.json() == {{'knots': 12}}", OPEN, "`knots`"),
    ("`knots` is large", f"{POST}; assert r.json()['knots']", OPEN, "is prose"),
    ("GET /rugs returns 200", f"{OK}; assert {GET}.status_code == 200", OPEN, "is prose"),
    ("status 400", f"{POST}\n    if r.status_code == 400: assert r.status_code == 400", OPEN, "status 400"),
    (
        "status 201",
        f"{POST}; assert r.text\n    if r.cookies: assert r.status_code == 201",
        OPEN,
        "also passes without",
    ),
    ("status 201", f"{POST}; assert r.cookies\n    if r.cookies: assert r.status_code == 201", MET, ""),
    ("status 201", f"try: {POST}\n    except OSError: assert r.status_code == 201", OPEN, "also passes without"),
    ("status 201", f"for path, code in [('/rugs', 201), ('/mats', 400)]: {ROW}", MET, ""),
    ("status 201", f"for path, code in [('/rugs', 400), ('/mats', 201)]: {ROW}", OPEN, "other than the Entry"),
    ("`is_dry` is false", f"{POST}; d = r.json(); assert d['is_dry'] and d['is_torn'] is False", OPEN, "`is_dry`"),
    ("status 201", f"{POST}; assert r.status_code == 201 or r.is_redirect", OPEN, "also passes without"),
    ('stderr has "torn"', "r = subprocess.run(['loom']); assert 'torn' in r.stdout", OPEN, "`torn`"),
    ('it has "knots"', f"{POST}; assert 'knots' in subprocess.run(['ls']).stdout", OPEN, "cannot be shown"),
    ("raises `KeyError`", f"with pytest.raises((KeyError, OSError)): {POST}", OPEN, "`KeyError`"),
    ('the body has "knots"', f"{POST}; self.assertNotContains(r, 'knots')", OPEN, "`knots`"),
    ("status 201", f"{POST}; assert r.text; r.cookies and self.assertEqual(r.status_code, 201)", OPEN, "also passes"),
    ("status 201", f"{POST}; assert r.text; r.cookies or self.assertEqual(r.status_code, 201)", OPEN, "also passes"),
    ("status 201", f"{POST}; r.status_code == 201 or pytest.fail('no')", MET, ""),
    ("status 201", f"{POST}; assert r.text; assert Mock().status_code == 201", OPEN, "cannot be shown"),
    ("status 201", f"{POST}; loop.call_later(1, lambda: self.assertEqual(r.status_code, 201))", OPEN, "also passes"),
    ('the body has "knots"', f"{OK}; sent = ['ten knots']; assert 'knots' in sent[0]", OPEN, "wrote itself"),
    ('the body has "knots"', f"{OK}; sent = {{'knots': 1}}; assert r.text and 'knots' in sent", OPEN, "wrote itself"),
    ('the body has "knots"', f"{OK}; assert 'knots' in json.dumps({{'knots': 1}})", OPEN, "wrote itself"),
    ('the body has "knots"', f"{OK}; sent = {{'a': 'knots'}}; assert sent['a'] in r.text", MET, ""),
    ("`knots` is 12", f"{OK}; sent = {{'knots': 12}}; assert sent == {{'knots': 12}}", OPEN, "wrote itself"),
    ('`dye` is "red"', f"{POST}; assert r.json()['dye'] == 'red'", MET, ""),
    ('`dye` is "red"', f"{POST}; assert r.json() == {{'dye': 'red', 'hem': 'blue'}}", MET, ""),
    ('`dye` is "red"', f"{POST}; assert r.json() == {{'dye': 'blue', 'hem': 'red'}}", OPEN, "`dye`"),
    ('`dye` is "red"', f"{POST}; d = r.json(); assert d['dye']; assert d['hem'] == 'red'", OPEN, "`dye`"),
    ('`dye` is "red"', f"{POST}; d = r.json(); assert d['dye'] and d['hem'] == 'red'", OPEN, "`dye`"),
    ('`dye` is "red"', f"{POST}; assert r.json()['dye']['hem'] == 'red'", OPEN, "`dye`"),
    ('`dye: "red"`', f"{POST}; d = r.json(); assert d['dye']; assert d['hem'] == 'red'", OPEN, "`dye`"),
    ('`dye` contains "red"', f"{POST}; d = r.json(); assert d['dye']; assert 'red' in d['hem']", OPEN, "`dye`"),
    ('`dye` contains "red"', f"{POST}; assert 'red' in r.json()['dye']", MET, ""),
]
THROUGHS = [
    ("`Shuttle` must NOT be mocked", "", MET, ""),
    ("the `Shuttle` service is real", "loom.shuttle.paint", MET, ""),
    ("`Reed` must NOT be mocked", "loom.reed.comb", OPEN, "may be `Reed`"),
    ("`reed` must NOT be mocked", "loom.reed.comb", BROKEN, "keeps that real"),
    ("`Shutle` must NOT be mocked", "", OPEN, "`Shutle` names nothing"),
    ("`Shuttle` and the dye works must NOT be mocked", "", OPEN, "the dye works"),
    ("the whole workshop", "loom.parts.dye", OPEN, "only in prose"),
    ("No mocks", "", MET, ""),
    ("the full stack; nothing may be mocked", "loom.parts.dye", BROKEN, "allows no such mock"),
    ("no mocks", "smtplib.SMTP", OPEN, "`smtplib.SMTP`"),
    ("no mocks except `mail`", "loom.parts.mail", MET, ""),
    ("only `mail` may be mocked", "loom.parts.dye", BROKEN, "`loom.parts.dye`"),
    ("`Shuttle`, no mocks", "loom.parts.dye", MET, ""),
    ("`mail` may be mocked", "", OPEN, "names nothing that must stay real"),
    ("everything is real except the mail", "loom.parts.mail", OPEN, "said in prose"),
]
ENTRIES = [
    ('`main(["weave"])`', 'assert main(["weave", "-q"]) == 0', MET, ""),
    ('`main(["weave"])`', "assert run(WORD) == 0", MET, ""),
    ('`main(["weave"])`', 'assert main(["spin"]) == 0', BROKEN, "other arguments"),
    ('`main(["weave"])`', "assert main(input().split()) == 0", OPEN, "cannot be shown"),
    ('`main(["weave", "<rug>"])`', 'assert main(["weave", "kilim"]) == 0', MET, ""),
    ("`loom weave --fast FILE`", 'assert run("weave", "--fast", "a") == 0', MET, ""),
    ("`loom weave`", 'assert run("spin") == 0', BROKEN, "other arguments"),
    ("`loom weave`", 'for words in [["spin", "-q"], ["weave"]]: assert main([*words]) == 0', MET, ""),
    ("`main(dry=True)`", "assert main(dry=False) == 0", BROKEN, "other arguments"),
    ("`main(dry=True)`", "assert main() == 0", OPEN, "cannot be shown"),
    ("`lom`", 'assert run("spin") == 0', OPEN, "`lom`, which is no entrypoint"),
]
SCRIPT_EXITS = [
    ("status 201", "await request(app).post('/rugs').expect(201)", MET, ""),
    ("status 201", "expect([201, 202]).toContain(r.status)", OPEN, "status 201"),
    ("`isDry` is true", "expect(r.body.isDry).toBe(true)", MET, ""),
    ("`isDry` is true", "expect(r.body).toMatchObject({ isDry: true })", MET, ""),
    ("`isDry` is true", "expect(r.body.isDry).not.toBe(true)", OPEN, "`isDry`"),
    ("the body has a `rugId`", "expect(r.body).toHaveProperty('rugId')", MET, ""),
    ('it contains "knots"', "expect(r.text).not.toContain('knots')", OPEN, "`knots`"),
    ("status 201", f"r.ok && {CREATED}", OPEN, "also passes"),
    ("status 201", f"process.env.CI && {CREATED}", OPEN, "also passes"),
    ("status 201", f"const strict = false; strict && {CREATED}", OPEN, "also passes"),
    ("status 201", f"r.body.error ?? {CREATED}", OPEN, "also passes"),
    ("status 201", f"expect(r.body.id).toBe(1); r.body.id && {CREATED}", MET, ""),
    ("status 201", f"setTimeout(() => {CREATED}, 9)", OPEN, "also passes"),
    ('it contains "knots"', "setImmediate(() => expect(r.text).toContain('knots'))", OPEN, "may not run"),
    ("status 201", f"await new Promise((end) => setTimeout(() => {{ {CREATED}; end(); }}))", MET, ""),
    ("status 201", f"expect.assertions(1); setTimeout(() => {CREATED})", MET, ""),
    ("status 201", f"jest.useFakeTimers(); setTimeout(() => {CREATED}); jest.runAllTimers()", MET, ""),
    ("status 201", f"new Promise((end) => setTimeout(() => {{ {CREATED}; end(); }}))", OPEN, "also passes"),
    ("status 201", f"void pause().then(() => {CREATED})", OPEN, "also passes"),
    ("status 201", f"const later = pause().then(() => {CREATED})", OPEN, "also passes"),
    ("status 201", f"const later = pause().then(() => {CREATED}); await later", MET, ""),
    ("status 201", "expect(new Response('', { status: 201 }).status).toBe(201)", OPEN, "cannot be shown"),
    ("status 201", f"pause().then(() => {CREATED})", OPEN, "also passes"),
    ("status 201", f"await pause().then(() => {CREATED})", MET, ""),
    ("status 201", f"const later = async () => {{ {CREATED}; }}; later()", OPEN, "also passes"),
    ("status 201", f"const later = async () => {{ {CREATED}; }}; await later()", MET, ""),
    ('it contains "knots"', "const sent = { a: 'knots' }; expect(sent.a).toBe('knots')", OPEN, "wrote itself"),
    ('`dye` is "red"', "expect(r.body.dye).toBeDefined(); expect(r.body.hem).toBe('red')", OPEN, "`dye`"),
    ('`dye` is "red"', "expect(r.body).toHaveProperty('dye', 'red')", MET, ""),
    ('`dye` is "red"', "expect(r.body).toMatchObject({ dye: 'blue', hem: 'red' })", OPEN, "`dye`"),
]


def rows():
    """The field that is judged, the contract, the test, and what is expected."""
    for text, body, *expected in EXITS:
        yield "exit", f"Entry: POST /rugs\n  Exit: {text}", body, expected
    for text, target, *expected in THROUGHS:
        yield "through", f"Through: {text}", f"with patch('{target}'): {OK}" if target else OK, expected
    for text, body, *expected in ENTRIES:
        yield "entry", f"Entry: {text}", body, expected
    for text, body, *expected in SCRIPT_EXITS:
        yield (
            "exit",
            f"Entry: POST /rugs\n  Exit: {text}",
            f"const r = await request(app).post('/rugs'); {body}",
            expected,
        )


@pytest.fixture
def loom(project):
    spec, python, script = "", HEAD, "const request = require('supertest');\nconst app = require('../../site/app');\n"
    for at, (_, contract, body, _) in enumerate(rows()):
        spec += f"- **R-{at:03}** [integration]: It holds\n  {contract}\n"
        if body.startswith("const"):
            script += f"test('R-{at:03}', async () => {{ {body}; }});\n"
        else:
            python += f"def test_r{at:03}():\n    {body}\n"
    tests = {"tests/integration/test_rugs.py": python, "tests/integration/rugs.test.js": script}
    return project.write({**FILES, "specs/rugs.md": spec, **tests})


def claims(project):
    return json.loads(project.audit("claims", "--format", "json").stdout)["claims"]


def test_states_and_their_reasons(loom):
    wrong = []
    for (field, contract, body, (state, reason)), claim in zip(rows(), claims(loom), strict=True):
        said = " ".join(claim["unproven"][field])
        if claim[field] != state or reason not in said or bool(said) != bool(reason):
            wrong.append((contract, body, claim[field], said))
    assert not wrong, "\n".join(map(str, wrong))


def test_an_exit_is_shown_by_the_entrys_own_call_in_a_test_that_must_pass(project):
    fails, raises = "Exit: exit code 2", "Exit: raises `ValueError`"
    cases = [
        (fails, "", 'assert main(["weave"]) == 2', MET),
        (fails, "", 'main(["weave"]); assert main(["spin"]) == 2', OPEN),
        (fails, "@pytest.mark.xfail\n", 'assert main(["weave"]) == 2', OPEN),
        (raises, "", 'with pytest.raises(ValueError): main(["weave"])', MET),
        (raises, "", 'main(["weave"])\n    with pytest.raises(ValueError): comb()', OPEN),
    ]
    spec, tests = "", f"from loom.reed import comb\n{HEAD}"
    for at, (outcome, mark, body, _) in enumerate(cases):
        spec += f'- **R-{at:03}** [integration]: It holds\n  Entry: `main(["weave"])`\n  {outcome}\n'
        tests += f"{mark}def test_r{at:03}():\n    {body}\n"
    project.write({**FILES, "specs/rugs.md": spec, "tests/integration/test_rugs.py": tests})
    assert [claim["exit"] for claim in claims(project)] == [case[-1] for case in cases]


@pytest.mark.parametrize(
    ("options", "hook", "state"),
    [
        ("addopts = -o usefixtures=undyed", "", BROKEN),
        ("usefixtures = undyed\naddopts = --override-ini=usefixtures=", "", MET),
        ("", "def pytest_generate_tests(metafunc): metafunc.fixturenames.extend(EXTRA)", OPEN),
        ("", "def pytest_configure(config): config.addinivalue_line('usefixtures', 'undyed')", OPEN),
        ("", "def pytest_runtest_setup(item): item.fixturenames.append('harmless')", MET),
    ],
)
def test_a_fixture_that_the_test_does_not_ask_for(project, options, hook, state):
    fixtures = "@pytest.fixture\ndef undyed(mocker): mocker.patch('loom.parts.dye')\n"
    fixtures += "@pytest.fixture\ndef harmless(): ...\n"
    files = {
        "pytest.ini": f"[pytest]\n{options}\n",
        "conftest.py": f"import pytest\nEXTRA = ['undyed']\n{fixtures}{hook}\n",
        "specs/rugs.md": "- **R-001** [integration]: It holds\n  Through: `dye` must NOT be mocked\n",
        "tests/integration/test_rugs.py": f"{HEAD}\ndef test_r001():\n    {OK}\n",
    }
    assert [claim["through"] for claim in claims(project.write(FILES | files))] == [state]


def test_a_plugin_that_another_test_file_names_may_be_loaded(project):
    undyed = "def undyed(mocker): mocker.patch('loom.parts.dye')\n"
    files = {
        "tests/kit.py": f"import pytest\n@pytest.fixture(autouse=True)\n{undyed}",
        "specs/rugs.md": "- **R-001** [integration]: It holds\n  Through: `dye` must NOT be mocked\n",
        "tests/integration/test_rugs.py": f"{HEAD}\ndef test_r001():\n    {OK}\n",
        "tests/test_mats.py": "def test_nothing(): ...\n",
    }
    assert claims(project.write(FILES | files))[0]["through"] == MET
    project.write({"tests/test_mats.py": "pytest_plugins = ['tests.kit']\n"})
    assert claims(project)[0]["through"] == OPEN


def test_a_library_that_answers_requests_is_a_mock(project):
    spec = "- **R-001** [integration]: It holds\n  Through: no mocks\n"
    tests = f"{HEAD}\ndef test_r001():\n    responses.get('https://dye.test/')\n    {OK}\n"
    project.write({**FILES, "specs/rugs.md": spec, "tests/integration/test_rugs.py": tests})
    assert [claim["through"] for claim in claims(project)] == [OPEN]


def test_the_table_and_the_report_say_what_is_unproven(loom):
    assert 'unproven: Exit of R-020: "the rug is woven" is prose' in loom.audit("claims").stdout
    loom.audit("report", "--output", "report.html")
    assert 'Unproven: "the rug is woven" is prose' in html.unescape(loom.read("report.html"))


def test_neither_a_baseline_nor_a_suppression_improves_a_state(loom):
    before = [[claim[field] for field in ("entry", "through", "exit")] for claim in claims(loom)]
    assert loom.audit("baseline").returncode == 0
    allowed = "# audit: ignore[exit-not-asserted, forbidden-mock, entry-not-used] agreed\ndef test_"
    path = "tests/integration/test_rugs.py"
    loom.write({path: loom.read(path).replace("def test_", allowed)})
    assert loom.check()["summary"]["suppressed"] > 10
    assert [[claim[field] for field in ("entry", "through", "exit")] for claim in claims(loom)] == before


def test_prose_does_not_make_the_other_tests_of_a_claim_block(project):
    spec = "- **R-001** [integration]: It holds\n  Exit: status 201; the rug is woven\n"
    tests = f"{HEAD}\ndef test_r001():\n    {OK}\ndef test_r001_refused():\n    {OK.replace('201', '400')}\n"
    project.write({**FILES, "specs/rugs.md": spec, "tests/integration/test_rugs.py": tests})
    found = project.check("--select", "exit-not-asserted")["findings"]
    assert [(each["severity"], each["test"]) for each in found] == [("advisory", "test_r001")]
