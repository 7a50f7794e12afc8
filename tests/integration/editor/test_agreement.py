"""The hook, the command and the server give the same findings."""

import json
import random
import shlex
import sys

import pytest
import yaml

pytestmark = pytest.mark.asyncio

LANGUAGES = ["python", "typescript", "go", "rust"]
EDITS, EDITS_PER_SAVE, ROUNDS = 1000, 3, 5
SCRAPS = ["(", ")", "{", "}", "[", '"', "'", "`", "\\", "\f", "\r\n", "\t", "\U0001f600", "def ", "import ", "/*", "#["]
DIRECTIVES = ["# audit: ignore[no-assertion]\n", "// audit: ignore-file[internal-import] because\n"]
IN_EACH = """
import json, os, sys
from auditor.cli import main

for root, output in json.load(sys.stdin):
    os.chdir(root)
    if main([*sys.argv[1:], "--output", output]) > 1:
        sys.exit(root)
"""


def by_uri(text):
    return {item["uri"]: item["diagnostics"] for item in json.loads(text)}


def run_in_each(projects, arguments, folder):
    """What a command finds in each project. One process runs them all, since start-up would be most of the time."""
    folder.mkdir()
    runs = [(str(project.root), str(folder / project.root.name)) for project in projects]
    command = sys.executable, "-P", "-c", IN_EACH, *arguments, "--format", "lsp"
    result = projects[0].run(*command, stdin=json.dumps(runs), env={"XDG_CACHE_HOME": str(folder)})
    assert result.returncode == 0, result.stderr[-1000:]
    return [by_uri((folder / project.root.name).read_text()) for project in projects]


@pytest.mark.parametrize("language", LANGUAGES)
async def test_they_agree_on_every_fixture(start_editor, lay_out, checkout, tmp_path, language):
    (hook,) = (
        hook for hook in yaml.safe_load((checkout / ".pre-commit-hooks.yaml").read_text()) if hook["id"] == "audit"
    )
    fixtures = checkout / "fixtures" / language
    cases = [fixtures / "clean", *sorted(fixtures.glob("allowed/*/*")), *sorted(fixtures.glob("planted/*/*"))]
    projects = [lay_out(language, case) for case in cases]
    by_hook = run_in_each(projects, shlex.split(hook["entry"])[1:], tmp_path / "hook")
    by_command = run_in_each(projects, ["check"], tmp_path / "command")
    editor = await start_editor()
    for case, project, hooked, checked in zip(cases, projects, by_hook, by_command, strict=True):
        for file in project.files:
            editor.open(file)
        await editor.settle(project.files[0])
        assert hooked == checked == editor.published(project.root), case
        for file in project.files:
            editor.close(file)
    rules = {found["code"] for checked in by_command for diagnostics in checked.values() for found in diagnostics}
    assert len(rules) >= 15, "too few rules fired for the agreement to mean much"


def edited(chance, text, donors):
    """One of the things that happen to a text while someone types."""
    start = chance.randint(0, len(text))
    lines, donor = text.splitlines(keepends=True), chance.choice(donors)
    line = chance.randint(0, len(lines))
    borrowed = chance.choice(donor.splitlines(keepends=True) or DIRECTIVES)
    return chance.choice(
        [
            donor,
            donor[: chance.randint(0, len(donor))],
            text[:start] + text[start + chance.randint(1, 12) :],
            text[:start] + chance.choice(SCRAPS) + text[start:],
            text[:start] + borrowed[: chance.randint(0, len(borrowed))] + text[start:],
            "".join([*lines[:line], chance.choice([borrowed, borrowed, *DIRECTIVES]), *lines[line:]]),
            "".join(lines[:line] + lines[line + 1 :]),
        ]
    )


async def test_the_server_agrees_after_a_thousand_random_edits(start_editor, lay_out, make_project, checkout):
    chance, editor = random.Random(1), await start_editor()
    projects = [lay_out(language, f"fixtures/{language}/clean") for language in LANGUAGES]
    planted = [file for file in sorted(checkout.glob("fixtures/*/planted/*/*/**/*")) if file.is_file()]
    originals, donors = {}, {}
    for file in (file for project in projects for file in project.files):
        editor.open(file)
        originals[file] = editor.texts[file]
    for file in planted:
        donors.setdefault(file.suffix, []).append(file.read_text(errors="replace"))

    async def mend(project):
        """A broken config or block hides all else, so it is undone once the server has reported it."""
        await editor.settle(project.files[0])
        while broken := [(file, said) for file in project.files for said in failures(editor, file)]:
            ((file, said),) = broken
            assert "internal error" not in said
            changed = [each for each in project.files if editor.texts[each] != originals[each]]
            # Claims that a spec or the config has lost are reported where a test cites one.
            causes = [file] if file in changed else [each for each in changed if each.suffix in (".md", ".toml")]
            assert causes, said
            for cause in causes:
                editor.change(cause, originals[cause])
            await editor.settle(file)

    for project in projects * ROUNDS:
        weights = [5 if "test" in str(file.relative_to(project.root)) else 1 for file in project.files]
        for number in range(EDITS // ROUNDS // len(projects)):
            (file,) = chance.choices(project.files, weights)
            editor.change(file, edited(chance, editor.texts[file], donors.get(file.suffix, [originals[file]])))
            if number % EDITS_PER_SAVE == 0:
                editor.save(file)  # A save is audited without the delay.
                await editor.actions(file, chance.randint(1, 12))
                await mend(project)
        await mend(project)
        saved = make_project({file.relative_to(project.root): editor.texts[file].encode() for file in project.files})
        checked = saved.audit("check", "--no-cache", "--allow-empty", "--format", "lsp")
        assert checked.returncode in (0, 1), checked.stderr
        fresh = by_uri(checked.stdout.replace(saved.root.as_uri(), project.root.as_uri()))
        assert editor.published(project.root) == fresh


def failures(editor, file):
    return [found.message for found in editor.client.diagnostics[file.as_uri()] if found.code == "cannot-audit"]
