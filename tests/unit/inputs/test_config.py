from pathlib import Path

import pytest

from auditor.engine.config import find_root, load_config
from auditor.engine.tree import DiskTree, MemoryTree
from auditor.model.config import Config
from auditor.model.errors import AuditError


def load(files):
    return load_config(MemoryTree({name: text.encode() for name, text in files.items()}), Path("project"))


def test_settings_are_read_and_cleaned():
    text = """
architecture = './docs\\design.md'
integration = "./e2e/**"
require-claims = true
red-patterns = ['^FAIL']
[rules]
no-assertion = "off"
[idioms.python]
mocks = "my.patch"
"""
    assert load({"audit.toml": text}) == Config(
        path="audit.toml",
        architecture="docs/design.md",
        integration=("e2e/**",),
        require_claims=True,
        red_patterns=("^FAIL",),
        rules={"no-assertion": "off"},
        idioms={"python": {"mocks": ("my.patch",)}},
    )


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("unit = []\nhelper = []", 2, "did you mean `helpers`"),
        ("fail_on = 'advisory'", 1, "did you mean `fail-on`"),
        ("\nexclude = 3", 2, "list of strings"),
        ("require-claims = 'yes'", 1, "true or false"),
        ("fail-on = 'blocker'", 1, "did you mean `blocking`"),
        ("max-rounds = true", 1, "whole number"),
        ("green-patterns = ['(']", 1, "regular expression"),
        ("rules = 1", 1, "table"),
        ("[rules]\n\nno-asertion = 'off'", 3, "did you mean `no-assertion`"),
        ("[rules]\nno-assertion = ['off']", 2, "must be one of"),
        ("[rules]\nexclude = []", 2, "move it above"),
        ("unit = []\n[idioms.ruby]\nmocks = []", 2, "unknown language"),
        ("unit = []\nexclude = [\u201ca\u201d]", 2, "typographic"),
        ("unit = [", 1, "invalid TOML"),
        pytest.param("a = " + "[" * 50_000, None, "nested", id="deep"),
        pytest.param("#" * 6_000_000, None, "5 MB", id="large"),
    ],
)
def test_a_bad_setting_is_located_and_explained(text, line, words):
    with pytest.raises(AuditError, match=words) as caught:
        load({"audit.toml": text})
    assert (caught.value.path, caught.value.line) == ("audit.toml", line)


def test_pyproject_counts_only_with_the_table():
    assert load({"pyproject.toml": "[tool.audit]\nunit = 'u'"}).unit == ("u",)
    assert load({"pyproject.toml": "[tool.audit]\nunit = 'u'", "audit.toml": ""}).unit == ()
    assert load({"pyproject.toml": "[tool.auditwheel]\nbroken ="}) == Config()
    with pytest.raises(AuditError, match=r"pyproject\.toml:2"):
        load({"pyproject.toml": "[tool.audit]\nbroken ="})
    with pytest.raises(AuditError, match=r"pyproject\.toml:4"):
        load({"pyproject.toml": "[tool.other]\nwrong = 1\n[tool.audit]\nwrong = 1"})


def test_workflow_helpers_match_at_any_depth_and_never_stop_a_run():
    path = ".correctless/config/workflow-config.json"
    assert load({path: '{"workflow": {"test_helpers": ["./kit/**"]}}'}).importable == ("**/kit/**",)
    assert path in load({path: "{"}).notes[0]


def test_an_explicit_config_may_lie_outside_the_root(tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    (tmp_path / "other.toml").write_text("unit = 'u'", encoding="utf-16")
    assert load_config(DiskTree(root), root, tmp_path / "other.toml").unit == ("u",)
    with pytest.raises(AuditError, match=r"absent\.toml"):
        load_config(DiskTree(root), root, root / "absent.toml")


def test_the_root_is_the_nearest_folder_with_settings(tmp_path):
    for name, text in {"audit.toml": "", "a/pyproject.toml": "", "a/.cargo/audit.toml": "", "b/c/d.py": ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "b/pyproject.toml").write_text("[tool.audit]")
    assert find_root(tmp_path / "a/.cargo") == tmp_path
    assert find_root(tmp_path / "b/c/d.py") == tmp_path / "b"
