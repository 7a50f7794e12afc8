import pytest

from auditor.documents.contracts import read_entry, read_exit, read_through
from auditor.model.documents import Claim, Clause, Entrypoint, ExitTerms, Target
from auditor.model.findings import Place

HERE = Place("specs/a.md", 1)
ENTRYPOINTS = [
    Entrypoint(name, kind, (Target(f"{name}.py", "main", HERE),), via, (), (), (), False, True, HERE)
    for name, kind, via in [
        ("web", "http", "httptest.NewServer(router)"),
        ("tool", "cli", "run the lend command"),
        ("mail-worker", "queue", "publish"),
    ]
]


def claim(**clauses):
    return Claim("L-1", "a", "", None, HERE, **{name: Clause(text, HERE) for name, text in clauses.items()})


@pytest.mark.parametrize(
    ("text", "entrypoints", "terms", "routes"),
    [
        ("`web`, POST /loans/{id}.", ["web"], [], [("POST", "/loans/{id}")]),
        ("web: `GET https://a.test/b/:id?x=1`", ["web"], [], [("GET", "/b/:id")]),
        ("GET `/a` via the Web entrypoint, not GET /b", ["web"], [], [("GET", "/a")]),
        ("**tool**", ["tool"], [], []),
        ("`tool --help`", ["tool"], [], []),
        ("`web.py:main`", ["web"], [], []),
        ("`web` or `tool`", ["web", "tool"], [], []),
        ("`web`, never `tool`", ["web"], [], []),
        ("hand a job to mail-worker", ["mail-worker"], [], []),
        ("httptest.NewServer(router) \u2014 all of it real", ["web"], [], []),
        ("run the lend command with two books", ["tool"], [], []),
        ("`Shelf.open()` and books.lend(x)", [], ["Shelf.open", "books.lend"], []),
        ("`open_shelf` with `debug`", [], ["open_shelf"], []),
        ("whatever tool a reader would publish on the web today", [], [], []),
        ("a Node.js script, e.g. `run`, that reads `books.json`", [], [], []),
        ("POST /a or PUT /a", [], [], []),
        ("GET /not-found, not GET /b", [], [], [("GET", "/not-found")]),
        ("GET /books/none?cover=no", [], [], [("GET", "/books/none")]),
        ("GET /books/1,2,POST /loans", [], [], [("GET", "/books/1,2"), ("POST", "/loans")]),
        ("with --no-color, `tool`", ["tool"], [], []),
    ],
)
def test_entry(text, entrypoints, terms, routes):
    assert [list(part) for part in read_entry(claim(entry=text), ENTRYPOINTS)[:3]] == [entrypoints, terms, routes]


@pytest.mark.parametrize(
    ("text", "real", "mockable"),
    [
        ("`A`, `b.c()` and src/d.ts", "A b.c src/d.ts", ""),
        ("Shelf \u2192 books::lend", "books.lend Shelf", ""),
        ("`A` and `B` must **NOT** be mocked or stubbed; `C` may be mocked", "A B", "C"),
        ("`A` must not be mocked, `B` and `C` may be", "A", "B C"),
        ("`A` may be mocked but `B` must not", "B", "A"),
        ("Do not mock `A` or `B`. Mock `C`.", "A B", "C"),
        ("none of `A`, `B`, or `C` may be mocked, stubbed, or replaced", "A B C", ""),
        ("neither `A` nor `B` is faked", "A B", ""),
        ("everything except `A` and `B` may be mocked", "A B", ""),
        ("no mocks except `A`", "", "A"),
        ("everything is real except `A`", "", "A"),
        ("`A` (only `B` may be mocked)", "A", "B"),
        ("`A`, `B` (mocked), `C` (real)", "A C", "B"),
        ("`A` and `B` mocked", "", "A B"),
        ("the real `A` with a fake `B`", "A", "B"),
        ("real `A`, `B` may be replaced with `FakeB`", "A", "B"),
        ("`A` (not under test) may be mocked as it sends no mail", "", "A"),
        ("`A` \u2014 the gateway \u2014 may be stubbed", "", "A"),
        ("`A` is remote; it may be mocked", "", "A"),
        ("`A` to `B`; `B` can be faked", "A", "B"),
        ("Must not be mocked: `A`, `B`; May be mocked: `C`, `D`", "A B", "C D"),
        ("mocking `A` is forbidden", "A", ""),
        ("the real `A`; NOT `B`", "A", ""),
        ("`A`, not a mock", "A", ""),
    ],
)
def test_through(text, real, mockable):
    assert [" ".join(part.code + part.capitalised) for part in read_through(claim(through=text))[:2]] == [
        real,
        mockable,
    ]


def test_plain_words_are_phrases():
    terms = read_through(claim(through="the request passes through auth middleware and the real cache, not mocked"))
    assert terms.real == ((), (), (("auth", "middleware"), ("cache",)))


def test_exit_adds_only_what_it_forbids_to_mock():
    terms = read_through(claim(exit="`Receipt` has the real total; no mock of Shelf or `b.c`, and `D` is empty"))
    assert terms.real == (("b.c",), ("Shelf",), ())


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ('status 201; the body has "loan_id"', {"statuses": (201,), "texts": ("loan_id",)}),
        ("201 Created within 200 ms", {"statuses": (201,)}),
        ("`404 Not Found`, not 500", {"statuses": (404,)}),
        ("a 403 response", {"statuses": (403,)}),
        ("`HTTPStatus.CREATED`", {"statuses": (201,)}),
        ("http.StatusNoContent or StatusCode::OK", {"statuses": (204, 200)}),
        ("`response.status_code == 409`", {"statuses": (409,)}),
        ("responds with 401 or 403", {"statuses": (401, 403)}),
        ("status 502 when the upstream returns 500", {"statuses": (502,)}),
        ("status 200 if it is on the shelf and 404 otherwise", {"statuses": (200, 404)}),
        ("returns 201 for a new loan, 409 for a second", {"statuses": (201, 409)}),
        ("exits with status 2", {"exit_codes": (2,)}),
        ("exit code 0 on success, 3 on a clash", {"exit_codes": (0, 3)}),
        ("a non-zero exit code", {"fails": True}),
        ("the exit code is not 0", {"fails": True}),
        ("raises `books.Overdue` or KeyError", {"exceptions": ("books.Overdue", "KeyError")}),
        ("a TypeError is thrown", {"exceptions": ("TypeError",)}),
        ("the reader's page contains `due` and \u201cnot found\u201d", {"texts": ("due", "not found")}),
        ("never status 500 or 503 on a retry", {}),
        ("the status is not 500", {}),
        ("status 500 is never returned", {}),
        ("status 400 or above", {}),
        ("status 200-299", {}),
        ("returns 200 books", {}),
        ("a non-zero balance", {}),
        ('does not raise KeyError; "secret" is not in the log', {}),
    ],
)
def test_exit(text, terms):
    assert read_exit(claim(exit=text)) == ExitTerms(**terms)
