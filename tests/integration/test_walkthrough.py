"""A reader follows docs/walkthrough.md, block by block, and sees what it shows."""

import re
import shlex
import sys

from markdown_it import MarkdownIt

TESTS = "tests/integration/test_returns.py"


def type_in(project, block):
    """Run each command. `…` in its output stands for any text, and only a blocking finding shown there may fail it."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(command)
        if program == "cd":
            project.root = (project.root / arguments[0]).resolve()
            continue
        result = project.audit(*arguments) if program == "audit" else project.run(program, *arguments)
        assert result.returncode == ("blocking[" in shown), command + result.stderr
        pattern = ".*".join(re.escape(part) for part in re.split("…\n?", shown))
        assert re.fullmatch(pattern, result.stdout, re.DOTALL), f"{command}\n{result.stdout}"


def edit(project, diff):
    text = project.read(TESTS)
    for hunk in diff.split("…\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] == sign) for sign in "-+")
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    project.write({TESTS: text.encode()})


def test_the_walkthrough_ends_with_a_clean_audit_of_tests_that_pass(make_project, checkout):
    project = make_project(git=False)
    project.git("--version")  # Skips the test if there is no git.
    start = project.root
    project.root = start / "clone/examples/lending"
    project.copy("examples/lending").root = start / "clone"

    for block in MarkdownIt().parse((checkout / "docs/walkthrough.md").read_text(encoding="utf-8")):
        if block.info == "console":
            type_in(project, block.content)
        elif block.info == "diff":
            edit(project, block.content)
        elif 'title="' in block.info:
            project.write({block.info.split('"')[1]: block.content})

    assert project.findings() == []
    assert "4 passed" in project.run(sys.executable, "-m", "pytest", "-q").stdout
