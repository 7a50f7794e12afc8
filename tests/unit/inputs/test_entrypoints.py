import pytest

from auditor.documents import load_documents
from auditor.engine.tree import MemoryTree
from auditor.model.config import Config
from auditor.model.errors import AuditError

WEB = "- name: web\n  type: http\n  handler: app/web.py:build\n  test_via: a client\n  scope: app/**\n"


def marked(yaml, tool="audit"):
    return f"<!-- {tool}:entrypoints:start -->\n```yaml\n{yaml}```\n<!-- {tool}:entrypoints:end -->\n"


def read(text, encoding="utf-8"):
    tree = MemoryTree({"ARCHITECTURE.md": text.encode(encoding), "my app/main.py": b""})
    return load_documents(tree, Config()).entrypoints


@pytest.mark.parametrize(
    "text",
    [
        marked(WEB),
        marked(WEB, "correctless"),
        marked(WEB).replace("```yaml", "~~~yml").replace("```", "~~~"),
        marked(WEB).replace("\n", "\r\n"),
        marked(
            WEB.replace("test_via", "Test Via").replace("http", "HTTP").replace("app/", ".\\app\\") + "  owner: {}\n"
        ),
        "Use `<!-- audit:entrypoints:start -->`.\n\n````\n" + marked("- wrong\n") + "````\n\n" + marked(WEB),
        f"```yaml\nother: 1\n```\n## 2. Entry Points\n```sh\nls\n```\n### List\n```yaml\n{WEB}```\n",
        "# Entrypoints\n| Name | Type | Handler | Test via | Scope |\n|-|-|-|-|-|\n"
        "| **web** | http | `app/web.py:build` (factory, async) | a client | `app/**` |\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_form_gives_the_same_entrypoint(text, encoding):
    (web,) = read(text, encoding)
    assert (web.name, web.type, web.test_via) == ("web", "http", "a client")
    assert [target[:2] for target in (*web.handlers, *web.scope)] == [("app/web.py", "build"), ("app/**", None)]
    assert web.can_plan == ("correctless" not in text)


@pytest.mark.parametrize(
    ("written", "path", "symbol"),
    [
        ("a/b.go:(*Server).Start", "a/b.go", "Server.Start"),
        ("a/b.rs:App::run() starts it", "a/b.rs", "App.run"),
        ("a/b.ts:Api#listen", "a/b.ts", "Api.listen"),
        ("a/b.py:main.", "a/b.py", "main"),
        ("a/b.js (see c.js:other)", "a/b.js", None),
        ("a/b.js:12", "a/b.js", None),
        ("a/{b, c}.js", "a/{b, c}.js", None),
        ("my app/main.py:run the loop", "my app/main.py", "run"),
        ("my app/main.py is the module", "my app/main.py", None),
    ],
)
def test_prose_after_a_handler_is_ignored(written, path, symbol):
    (web,) = read(marked(WEB.replace("app/web.py:build", written)))
    assert [target[:2] for target in web.handlers] == [(path, symbol)]


def test_each_item_has_its_own_place():
    (web,) = read(marked(WEB.replace("app/**", '\n    - a/**\n    - "b/**"') + "  via: [x]\n  planned: yes\n"))
    assert [target.place[1:3] for target in web.scope] == [(8, 7), (9, 8)]
    assert (web.via, web.planned) == (("x",), True)


BOMB = "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (marked(WEB.replace("  type: http\n", "")), 3, "`web` has no `type`"),
        (marked(WEB.replace("app/**", "[]")), 3, "no `scope`"),
        (marked(WEB.replace("http", "htp")), 4, "did you mean `http`"),
        (marked(WEB.replace("  scope", "\tscope")), 7, "tab"),
        (marked(WEB.replace("app/**", "[\u201capp/**\u201d]")), 7, "typographic"),
        (marked(WEB.replace("app/**", "**/app")), 7, "in quotes"),
        (marked(WEB.replace("app/**", "[a, {b: c}]")), 7, "only strings"),
        (marked(WEB.replace("app/**", '["a"')), 7, "invalid YAML"),
        (marked(WEB + "  planned: soon\n"), 8, "true or false"),
        (marked(WEB + WEB), 8, "duplicate"),
        (marked(WEB + WEB.replace("- ", "  ")), 8, "appears twice"),
        (marked("name: web\n"), 3, "not a YAML list"),
        (marked("- web\n"), 3, "not a mapping"),
        (marked(BOMB), 8, "100,000"),
        pytest.param(marked("[" * 50_000 + "\n"), 3, "flatten", id="deep"),
        ("\n" + marked(WEB).replace(":end", ":stop"), 2, "no end marker"),
        (marked(WEB).replace(":start", ":go"), 9, "no start marker"),
        (marked(WEB).replace("```yaml\n", "").replace("```\n", ""), 1, "no YAML fence"),
    ],
)
def test_a_bad_block_is_located_and_explained(text, line, words):
    with pytest.raises(AuditError, match=words) as caught:
        read(text)
    assert (caught.value.path, caught.value.line) == ("ARCHITECTURE.md", line)


def test_the_first_file_with_entrypoints_is_the_architecture():
    tree = MemoryTree({"ARCHITECTURE.md": b"# Entry points\nProse.", "docs/Architecture.md": marked(WEB).encode()})
    assert load_documents(tree, Config()).architecture == "docs/Architecture.md"
    with pytest.raises(AuditError, match="does not exist"):
        load_documents(tree, Config(architecture="design.md"))
