import pytest

from auditor.model.errors import AuditError
from auditor.model.globs import Globs


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("src", "src/a/b.py", "lib/src/b.py"),
        ("src/pay/**", "src/pay/a.go", "src/payments/a.go"),
        ("src/pay/", "src/pay/a.go", "src/pay"),
        ("./src/*.py", "src/a.py", "src/deep/a.py"),
        ("src\\store\\**", "src/store/a.py", "src/a.py"),
        ("*_test.go", "a/b/c_test.go", "a/b/c_test.gold"),
        ("/*.go", "main.go", "cmd/main.go"),
        ("./*.go", "main.go", "cmd/main.go"),
        ("main.go", "main.go", "cmd/main.go"),
        ("*.{ts,js}", "a/b.js", "a/b.rs"),
        ("{src,lib/{a,b}}", "lib/b/c.py", "lib/c/c.py"),
        ("pkg/*/client", "pkg/a/client/x.go", "pkg/a/b/client/x.go"),
        ("**/support/**", "support/a.py", "supported/a.py"),
        ("app/[id]/x.ts", "app/[id]/x.ts", "app/[id]/y.ts"),
        ("app/[...slug]/**", "app/[...slug]/y.ts", "app/slug/y.ts"),
        ("app/\\[id\\]/*.ts", "app/[id]/x.ts", "app/id/x.ts"),
        ("v[12]/a", "v1/a", "v3/a"),
        ("#notes/*.md", "#notes/a.md", "notes/a.md"),
        ("mes données/**", "mes données/a.py", "mes/a.py"),
    ],
)
def test_a_glob_matches_whole_segments_from_the_root(pattern, matching, other):
    assert Globs([pattern]).match(matching)
    assert not Globs([pattern]).match(other)


def test_the_last_matching_glob_decides():
    globs = Globs(["src/**", "!src/gen/**", "src/gen/keep.py"])
    assert [globs.match(path) for path in ("src/a.py", "src/gen/a.py", "src/gen/keep.py")] == [True, False, True]


def test_blank_globs_match_nothing_and_a_dot_matches_all():
    assert not Globs(["", " "])
    assert not Globs([]).match("a")
    assert Globs(["."]).match("a/b")


@pytest.mark.parametrize(
    ("pattern", "path"), [("*a" * 40 + "*b", "a" * 200), ("**/a/" * 40 + "b", "a/" * 100 + "a")], ids=["name", "path"]
)
def test_many_stars_cannot_hang(pattern, path):
    assert not Globs([pattern]).match(f"b/{path}")
    assert Globs([pattern]).match(path[:-1] + "b")


def test_braces_cannot_explode():
    with pytest.raises(AuditError, match="too many alternatives"):
        Globs(["{a,b}" * 40]).match("a")
