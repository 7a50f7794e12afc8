"""An ordinary change that hides entrypoints, claims or tests from the audit must not let it pass."""

import os
import shutil

import pytest

SPEC = "- **R-001** [integration]: A book can be returned\n"


def refusal(project, *arguments, **options):
    result = project.audit("check", *arguments, **options)
    assert result.returncode == 2, result.stdout
    return result.stderr.removeprefix("error: ")


def add_submodule(project, source, path):
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(source.root), path)


def test_a_block_that_is_not_read(lending):
    block = "```yaml" + lending.read("ARCHITECTURE.md").split("```yaml")[1].split("```")[0] + "```\n"
    marked = f"<!-- audit:entrypoints:start -->\n{block}<!-- audit:entrypoints:end -->\n"
    misspelt = marked.replace("entrypoints", "entrypionts")
    table = "| Name | Type | Handler | Test via | Scope |\n|-|-|-|-|-|\n| a | cli | a.py | run it | a.py |\n"
    for text, line in [
        (misspelt, 3),
        ("".join(f"    {line}\n" for line in marked.splitlines()), 3),
        (marked.replace("start -->", "start ->").replace("entrypoints:end", "entrypoint:end"), 3),
        (f"# Ways in\n{table}", 2),
        (misspelt.replace("  test_via:", "  how:").replace("  scope:", "  code:"), 3),
        (f"<!--\n{block}-->\n", 3),
        (marked.replace("\n- ", "\n#- ").replace("\n  ", "\n#  "), 3),
        (marked + misspelt, marked.count("\n") + 3),
    ]:
        lending.write({"ARCHITECTURE.md": text.encode()})
        assert refusal(lending).startswith(f"ARCHITECTURE.md:{line}: this looks like an entrypoints block"), text
    lending.write({"ARCHITECTURE.md": f"{marked}\n````markdown\n{marked}````\n\n<!--\n{block}-->\n"})
    assert lending.findings() == []
    others = "```yaml\nname: resize\ntype: http\nhandler: resize.main\nscope: global\n```\n"
    for text in (marked + others, others, f"<!--\n{block.replace('lending', 'example')}-->\n"):
        assert lending.write({"ARCHITECTURE.md": text}).findings() == []


def test_a_block_that_has_moved_to_an_unlikely_file_or_lost_a_marker_too(lending):
    text = lending.read("ARCHITECTURE.md")
    lending.write({"ARCHITECTURE.md": None, "CHANGELOG.md": text})
    assert lending.findings() == []
    for path, moved in [
        ("ARCHITECTURE.txt", text),
        ("docs/history/design.md", text),
        ("DESIGN.md", text.replace("entrypoints:", "entrypoint:").replace("Entrypoints", "Ways in")),
        ("DESIGN.md", text.replace("<!-- audit:entrypoints:end -->", "")),
    ]:
        assert f'set `architecture = "{path}"`' in refusal(lending.write({path: moved})), moved
        lending.write({path: None})


def test_a_block_in_another_file_of_this_project_but_not_of_a_nested_one(lending):
    text = lending.read("ARCHITECTURE.md")
    lending.write({"ARCHITECTURE.md": None, "demo/ARCHITECTURE.md": text, "demo/src/lending/cli.py": ""})
    assert lending.findings() == []
    lending.write({"manual/design.md": text, "manual/package.json": "{}"})
    assert 'set `architecture = "manual/design.md"`' in refusal(lending)


def test_settings_that_name_nothing_or_are_hidden(lending):
    lending.write({"audit.toml": 'integration = [\n  "tests/integration",\n  "tests/api",\n  "!tests/old",\n]\n'})
    assert refusal(lending).startswith("audit.toml:3: `tests/api` in `integration` matches no file")
    assert lending.findings("--allow-empty") == []
    lending.write({"audit.toml": 'integration = ["tests/integration/*.{py,pyi}", "tests/{integration,api}"]\n'})
    assert refusal(lending).startswith("audit.toml:1: `tests/api` in `integration` matches no file")
    lending.write({"audit.toml": "", "pyproject.toml": '[project]\nname = "lending"\n[tool.audit]\nunit = "u"\n'})
    assert refusal(lending).startswith("pyproject.toml:3: `[tool.audit]` is hidden by audit.toml")
    lending.write({"audit.toml": 'unit = "u"\n[tool.audit]\n', "pyproject.toml": '[project]\nname = "lending"\n'})
    assert refusal(lending).startswith("audit.toml:1: `unit` is hidden")


@pytest.mark.parametrize(
    ("path", "head"),
    [
        ("tests/integration/test_a.py", "# Tests R-001\n"),
        ("tests/test_a.py", "# Tests R-001\n"),
        ("tests/test_a.py", ""),
    ],
)
def test_a_cited_claim_in_a_document_that_is_not_read(lending, path, head):
    lending.write({"requirements/returns.md": SPEC})
    assert lending.findings() == []
    lending.write({path: f"{head}def test_{'a' if head else 'r001'}(run):\n    assert run()\n"})
    assert refusal(lending).startswith(f"{path}:1: `R-001` is cited here, and only requirements/returns.md:1 defines")
    lending.write({"audit.toml": "specs = []\n"})
    assert lending.audit("check").returncode == 0


def test_only_a_submodule_that_may_hold_tests_must_be_checked_out(lending, make_project, bypass):
    shared = make_project({"test_shared.py": bypass()})
    shared.commit()
    for path in ("third_party/zlib", "tests/integration/data/corpus", "tests/integration/shared"):
        add_submodule(lending, shared, path)
    lending.commit()
    lending.git("submodule", "deinit", "--all")
    assert refusal(lending).startswith("tests/integration/shared: is a submodule that is not checked out")
    assert lending.findings("tests/integration/test_returns.py") == []
    lending.write({"audit.toml": 'exclude = ["tests/integration/shared"]\n'})
    note = "not audited: tests/integration/data/corpus is a submodule that is not checked out (and 1 more)"
    assert lending.check()["notes"] == [note]
    add_submodule(lending, shared, "tests/more")
    lending.commit()
    lending.git("submodule", "deinit", "tests/more")
    assert refusal(lending).startswith("tests/more: is a submodule")


def test_a_submodule_that_nobody_can_check_out_is_only_noted(lending):
    head = lending.commit()
    (lending.root / "test-repo").mkdir()
    lending.git("update-index", "--add", "--cacheinfo", f"160000,{head},test-repo")
    base = lending.commit()
    note = "not audited: test-repo is a submodule that .gitmodules does not list"
    assert lending.check()["notes"] == [note]
    lending.write({".gitmodules": '[submodule "other"]\npath = other\nurl = ../other\n'}).commit()
    assert lending.check()["notes"] == [note]
    lending.git("rm", "-q", "test-repo")
    lending.write({"tests/integration/test_returns.py": lending.read("tests/integration/test_returns.py") + "\n"})
    lending.commit()
    assert lending.audit("review", base).returncode == 0


def test_only_a_sparse_checkout_without_tests_is_refused(lending, bypass):
    lending.write({"tests/e2e/test_a.py": bypass(), "tools/release.py": "", "tests/unit/test_a.py": ""}).commit()
    lending.git("sparse-checkout", "set", "src", "tests/integration", "tests/e2e")
    assert lending.check()["notes"] == ["not audited: tests/unit/test_a.py is outside the sparse checkout (and 1 more)"]
    lending.git("sparse-checkout", "set", "src", "tests/integration")
    assert refusal(lending, "--tracked-only").startswith("tests/e2e/test_a.py: is outside the sparse checkout")


def test_a_link_to_tests_that_are_not_judged(lending, bypass):
    lending.write({"common/test_a.py": bypass(), "static/app.js": ""})
    (lending.root / "tests/integration/static").symlink_to("../../static")
    (lending.root / "tests/integration/common").symlink_to("../../common")
    assert refusal(lending).startswith("tests/integration/common: is a link that is not followed")
    lending.write({"audit.toml": 'integration = ["tests/integration", "common"]\n'})
    assert lending.findings() == [("entrypoint-bypass", "blocking", "common/test_a.py", 4)]


def test_a_link_to_tests_or_specs_that_are_not_there(lending):
    (lending.root / "tests/integration/bin").symlink_to("../../build/bin")
    (lending.root / "tests/integration/.#test_returns.py").symlink_to("editor.1")
    (lending.root / "docs").symlink_to("../manual")
    assert lending.check()["notes"] == []
    (lending.root / "tests/integration/shared").symlink_to("../../../other/tests")
    assert refusal(lending).startswith("tests/integration/shared: is a link that leads nowhere")
    lending.write({"tests/integration/shared": None, "tests/e2e/test_a.py": "# Tests R-001\ndef test_a(): ...\n"})
    assert refusal(lending).startswith("docs: is a link that leads nowhere, and it may hold the claims")


@pytest.mark.parametrize("state", ["tracked", "untracked", "no git"])
def test_a_test_folder_that_cannot_be_opened(lending, bypass, state):
    lending.write({"tests/e2e/test_a.py": bypass()})
    if state == "tracked":
        lending.commit()
    elif state == "no git":
        shutil.rmtree(lending.root / ".git")
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("permissions do not bind root")
        lending.wrapper = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")
    (lending.root / "tests/e2e").chmod(0)
    try:
        assert "cannot be read, and it may hold integration tests" in refusal(lending)
    finally:
        (lending.root / "tests/e2e").chmod(0o700)


def test_a_repository_that_git_refuses(lending):
    assert "safe.directory" in refusal(lending, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})


def test_tracked_only_obeys_no_untracked_config_or_document(lending, bypass):
    lending.write({"tests/integration/test_a.py": bypass(), ".gitignore": "/audit.toml\n"}).commit()
    lending.write({"audit.toml": 'exclude = ["tests/integration/test_a.py"]\n'})
    assert lending.findings() == []
    lending.write({"tests/audit.toml": ""})
    assert lending.audit("check", "--tracked-only", cwd="tests").returncode == 1
    assert lending.audit("check", "--tracked-only", "--config", "audit.toml").returncode == 0
    lending.write({"audit.toml": 'architecture = "design.md"\n', "design.md": lending.read("ARCHITECTURE.md")})
    lending.git("add", "-f", "audit.toml")
    assert "git must track" in refusal(lending, "--tracked-only")


def test_another_work_tree_inside_the_repository_is_not_audited(lending):
    lending.commit()
    before = lending.check()
    lending.git("worktree", "add", ".worktrees/feature")
    assert lending.check() == before
    lending.commit()
    assert lending.check() == before


def test_a_note_goes_when_no_test_needs_the_broken_manifest(project):
    test = "tests/e2e/sub/a.test.ts"
    body = 'test("a", () => { expect(x()).toBe(1) });\n'
    project.write({"tests/e2e/sub/tsconfig.json": "{oops", test: f'import {{x}} from "@/x";\n{body}'})
    assert "tsconfig.json" in project.check()["notes"][0]
    project.write({test: body})
    assert project.check() == project.check("--no-cache")


def test_a_coding_line_means_nothing_outside_python(project):
    project.write({"tests/e2e/a.test.js": '#!/usr/bin/env node --encoding=utf-16\ntest("a", () => {});\n'})
    assert [rule for rule, *_ in project.findings()] == ["no-assertion"]
