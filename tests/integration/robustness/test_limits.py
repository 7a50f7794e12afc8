"""Input past the limits is refused or reported, within a cap on memory and on processor time."""

import json

import pytest

CAPS = "resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)\nresource.setrlimit(resource.RLIMIT_CPU, (20, 20))"
LARGE = 5 * 1024 * 1024 + 1
NESTED = "(" * 50_000 + "1" + ")" * 50_000
SOURCES = {
    "large": ("test_odd.py", "#" * LARGE),
    "python": ("test_odd.py", f"def test_odd():\n    assert {NESTED}\n"),
    "typescript": ("odd.test.ts", f"test('odd', () => {NESTED});\n"),
    "go": ("odd_test.go", f"package odd\n\nvar odd = {NESTED}\n"),
    "rust": ("odd_test.rs", f"#[test]\nfn odd() {{ {NESTED}; }}\n"),
    "binary": ("test_odd.py", bytes(range(256)) * 20),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_such_a_source_file_is_unparsed_and_the_rest_is_audited(lending, check_after, kind):
    name, text = SOURCES[kind]
    result = check_after(lending.write({f"tests/integration/{name}": text}), CAPS, "--format", "json")
    report = json.loads(result.stdout)
    assert [(f["rule"], f["path"]) for f in report["findings"]] == [("unparsed-file", f"tests/integration/{name}")]
    assert (result.returncode, report["summary"]["through"]) == (0, 1)


@pytest.mark.parametrize("path", ["ARCHITECTURE.md", "specs/large.md", "audit.toml"])
def test_a_large_document_is_status_2(lending, check_after, path):
    result = check_after(lending.write({path: b"#" * LARGE}), CAPS)
    assert result.returncode == 2 and result.stderr.startswith(f"error: {path}: the file is over the limit of 5 MB")


def test_aliases_that_multiply_are_status_2(lending, check_after):
    levels = "".join(f"  k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(12))
    text = lending.read("ARCHITECTURE.md").replace("  type: cli\n", f"  type: cli\n  k0: &k0 x\n{levels}")
    result = check_after(lending.write({"ARCHITECTURE.md": text.encode()}), CAPS)
    assert result.returncode == 2 and "ARCHITECTURE.md" in result.stderr and "aliases" in result.stderr
