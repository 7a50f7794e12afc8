"""The example project gives its three findings however its files were saved, typed or placed."""

import os

import pytest

TEST = "tests/integration/test_returns.py"
EXPECTED = [
    ("forbidden-mock", "blocking", TEST, 15),
    ("entrypoint-bypass", "blocking", TEST, 20),
    ("vacuous-assertion", "blocking", TEST, 27),
]
DOCUMENTS = ("ARCHITECTURE.md", "specs/returns.md", "audit.toml")
EVERY_FILE = (*DOCUMENTS, TEST, "src/lending/cli.py", "src/lending/fines.py", "pyproject.toml")


@pytest.fixture
def example(project):
    return project.copy("examples/lending")


@pytest.mark.parametrize(
    ("paths", "encoding", "newline"),
    [(EVERY_FILE, "utf-8", "\r\n"), (EVERY_FILE, "utf-8-sig", "\n"), (DOCUMENTS, "utf-16", "\r\n")],
)
def test_encodings_and_line_endings(example, paths, encoding, newline):
    clean = example.check("--no-cache")
    example.write({path: example.read(path).replace("\n", newline).encode(encoding) for path in paths})
    assert example.check() == clean and len(clean["findings"]) == 3


def test_no_break_spaces_from_a_web_page(example):
    pasted = {path: example.read(path).replace(": ", ":\u00a0").replace("- ", "-\u00a0") for path in DOCUMENTS[:2]}
    assert example.write(pasted).findings() == EXPECTED


def test_a_document_in_a_legacy_encoding_is_refused_only_if_it_is_needed(example):
    assert example.write({"NOTES.md": "déjà vu".encode("cp1252")}).findings() == EXPECTED
    result = example.write({"specs/more.md": "# More\n\ndéjà vu\n".encode("cp1252")}).audit("check")
    assert (result.returncode, result.stderr) == (
        2,
        "error: specs/more.md:3: the file is not UTF-8 text; save it as UTF-8\n",
    )


def test_a_coding_line(example):
    text = "# coding: latin-1\n" + example.read(TEST).replace("\n\n\n", "\n\n", 1) + "# déjà vu\n"
    assert example.write({TEST: text.encode("latin-1")}).findings() == EXPECTED


@pytest.mark.parametrize(
    "spellings",
    [
        {"src/lending/cli.py": "src\\lending\\cli.py", '["src/lending/**"]': "['src\\lending\\**']"},
        {"src/lending": "./src/lending"},
        {"name:": "Name:", "type: cli": "TYPE: CLI", "test_via": "Test via"},
        {"```yaml": "~~~yml", "```": "~~~"},
    ],
    ids=["backslashes", "dot", "case", "fence"],
)
def test_spellings_of_the_entrypoints(example, spellings):
    text = example.read("ARCHITECTURE.md")
    for usual, other in spellings.items():
        assert usual in text
        text = text.replace(usual, other)
    assert example.write({"ARCHITECTURE.md": text}).findings() == EXPECTED


@pytest.mark.parametrize(
    ("usual", "other", "named"), [('"src/lending/**"', "“src/lending/**”", "typographic"), ("  type", "\ttype", "tab")]
)
def test_what_a_word_processor_did_is_named(example, usual, other, named):
    result = example.write({"ARCHITECTURE.md": example.read("ARCHITECTURE.md").replace(usual, other)}).audit("check")
    assert result.returncode == 2 and "ARCHITECTURE.md:" in result.stderr and named in result.stderr


@pytest.mark.parametrize("git", [True, False])
def test_accents_and_spaces_in_paths_in_the_c_locale(make_project, git):
    example, moved = make_project(git=git).copy("examples/lending"), "tests/integration/prêts dus/test_été.py"
    example.write({moved: example.read(TEST), TEST: None})
    expected = [(rule, severity, moved, line) for rule, severity, _, line in EXPECTED]
    assert example.findings(env={"LC_ALL": "C"}) == example.findings() == expected


@pytest.mark.parametrize("folder", ["build", "e2e", "node_modules/my project"])
def test_the_folders_above_the_root_mean_nothing(make_project, folder):
    project = make_project(git=False)
    project.root /= f"{folder}/lending"
    project.copy("examples/lending").write({"tests/test_unit.py": "def test_nothing():\n    pass\n"})
    assert project.findings() == EXPECTED


@pytest.mark.parametrize("git", [True, False])
def test_links_that_loop_or_leave_the_root_are_not_followed(make_project, bypass, tmp_path, git):
    example = make_project(git=git).copy("examples/lending")
    (tmp_path / "test_outside.py").write_text(bypass())
    links = {"up": "..", "test_self.py": "test_self.py", "out": tmp_path, "test_out.py": tmp_path / "test_outside.py"}
    for name, target in links.items():
        (example.root / "tests/integration" / name).symlink_to(target)
    assert "tests/integration/out: is a link that is not followed" in example.audit("check").stderr
    example.write({"audit.toml": 'exclude = ["*out", "*out.py"]\n'})
    assert example.findings() == EXPECTED


def test_without_the_git_program(example):
    assert example.findings(env={"PATH": os.devnull}) == EXPECTED


def test_an_unreadable_test_file_ends_a_run_that_reports_on_it(example, bypass):
    locked = "tests/integration/test_locked.py"
    example.write({locked: bypass()}).commit()
    (example.root / locked).unlink()
    os.mkfifo(example.root / locked)  # Permissions would not stop a test that runs as root.
    for _ in ("cold", "warm"):
        assert example.audit("check").stderr.startswith(f"error: {locked}: cannot be read, and it may hold integration")
    assert example.findings(TEST) == EXPECTED
