"""Code actions, each applied and then judged by the server, and the way from a citation to its claim."""

import pytest

pytestmark = pytest.mark.asyncio

FINE = "tests/integration/test_fine.py"
ARRANGES = """\
from lending.cli import main
from lending.fines import fine_for


def test_fine():
    assert main(["return", "--days-late", str(fine_for(0))]) == 0
"""
FIELDS = ("name: cli", "type: cli", "handler: src/lending/cli.py:main", "test_via: main()", "scope: src/lending/**")
RECORD = "- " + "\n  ".join(FIELDS)
ROW = "| cli | cli | src/lending/cli.py:main | main() | src/lending/** |"
HEADER = "| Name | Type | Handler | Test via | Scope |"


def fenced(block):
    return f"```yaml\n{block}\n```\n"


BLOCKS = {
    "absent": fenced(f"{RECORD}  # Kept."),
    "crlf": fenced(RECORD).replace("\n", "\r\n"),
    "indented": "".join(f"  {line}\n" for line in fenced(f"{RECORD}\n  via:\n    - run").splitlines()),
    "flow": fenced(f'{RECORD}\n  allow: ["\U0001f600.py",]'),
    "empty": fenced(f"{RECORD}\n  allow: []"),
    "null": fenced(f"{RECORD}\n  allow:"),
    "string": fenced(f"{RECORD}\n  allow: a.py"),
    "block": fenced(f"{RECORD}\n  allow:\n  - a.py  # Kept.\n  via: run"),
    "flow-record": fenced(f"- {{{', '.join(FIELDS)}}}"),
    "table": f"{HEADER}\n{'|---' * 5}|\n{ROW}\n",
    "column": f"{HEADER} Allow |\n{'|---' * 6}|\n{ROW} `a.py` |\n",
}


async def test_allow_is_extended_in_each_form_of_the_block(editor, lending):
    test, architecture = lending.root / FINE, lending.root / "ARCHITECTURE.md"
    editor.open(test, ARRANGES)
    editor.open(architecture)
    for form, block in BLOCKS.items():
        before = f"# Entrypoints{block[len(block.rstrip()) :] * 2}{block}"
        editor.change(architecture, before)
        assert await editor.found(test) == [("internal-import", 2)], form
        await editor.apply(test, 2, "Add src/lending/fines.py:fine_for to `allow` of `cli`")
        assert await editor.found(test) + await editor.found(architecture) == [], form
        after = editor.texts[architecture]
        remaining = iter(after)
        assert all(character in remaining for character in before), form
        assert after.count("\r") in (0, after.count("\n")), form


async def test_allow_is_not_offered_where_it_would_not_help(editor, lending, bypass):
    test = lending.root / FINE
    editor.open(test, bypass())
    assert [action.title for action in await editor.actions(test, 4)] == [
        "Suppress `entrypoint-bypass` here, with a reason"
    ]


@pytest.mark.parametrize("language", ["python", "typescript", "go", "rust"])
async def test_a_suppression_counts_once_its_reason_is_typed(start_editor, lay_out, checkout, language):
    editor = await start_editor()
    for rule in ("entrypoint-bypass", "vacuous-assertion", "unknown-claim", "stale-entrypoint", "untested-claim"):
        case = min((checkout / "fixtures" / language / "planted" / rule).iterdir())
        files = lay_out(language, case).files
        for file in files:
            editor.open(file)
        (file, line), *_ = [(file, line) for file in files for code, line in await editor.found(file) if code == rule]
        before = [code for code, _ in await editor.found(file)]
        await editor.apply(file, line, f"Suppress `{rule}`")
        assert sorted(code for code, _ in await editor.found(file)) == sorted([*before, "bad-suppression"])
        editor.replace(file, f"ignore[{rule}] ", f"ignore[{rule}] agreed in review")
        before.remove(rule)
        assert [code for code, _ in await editor.found(file)] == before


async def test_a_suppression_stays_out_of_a_docstring(editor, lending):
    test = lending.write({"specs/a.md": "- R-001: Fines are whole cents\n"}).root / FINE
    docstring = '    """Late.\n\n    Tests R-009\n    """\n'
    editor.open(test, f"from lending.cli import main\n\n\ndef test_a():\n{docstring}    assert main([]) == 0\n")
    await editor.apply(test, 7, "Suppress `unknown-claim`")
    editor.replace(test, "[unknown-claim] ", "[unknown-claim] not written yet")
    assert await editor.found(test) == []
    assert docstring in editor.texts[test]


async def test_a_private_import_is_rewritten_to_the_public_path(editor, lending):
    lending.write(
        {
            "src/lending/_money.py": "def cents():\n    return 1\n",
            "src/lending/__init__.py": "from ._money import cents\n",
        }
    )
    test = lending.root / FINE
    editor.open(test, ARRANGES.replace("fines", "_money").replace("fine_for", "cents"))
    assert await editor.found(test) == [("source-import", 2)]
    await editor.apply(test, 2, "Import from the public path")
    assert "from lending import cents\n" in editor.texts[test]


async def test_an_unused_suppression_is_removed(editor, lending):
    test = lending.root / "tests/integration/test_returns.py"
    editor.open(test)
    honest = editor.texts[test]
    editor.replace(test, "def ", "# audit: ignore[no-assertion] once true\ndef ")
    await editor.apply(test, 4, "Remove the unused suppression")
    assert editor.texts[test] == honest


async def test_a_citation_leads_to_its_contract(editor, lending):
    test, spec = (
        lending.copy("examples/lending").root / n for n in ("tests/integration/test_returns.py", "specs/returns.md")
    )
    editor.open(test)
    editor.open(spec)
    editor.replace(spec, "A fine never", "![x](y) <b> A fine never")
    hover, (target,) = await editor.at(test, "R-002")
    assert r"\!\[x\](y) \<b\> A fine never exceeds" in hover.contents.value
    assert "**Through** (broken): `lending.fines.fine_for` must NOT be mocked" in hover.contents.value
    assert "replaces `lending.fines.fine_for`" in hover.contents.value.partition("  - unproven: ")[2]
    assert (target.uri, target.range.start.line) == (spec.as_uri(), 7)
    assert await editor.at(test, "75 cents") == await editor.at(test, "patch") == (None, None)
