"""`audit` agrees with the real runners on a short series. `make conformance` runs a long one."""

import subprocess
import sys

from conformance.recipes import LANGUAGES


def test_audit_agrees_with_the_runners(need_runners, tmp_path):
    for language in LANGUAGES:
        need_runners(language)
    options = ["--seed", "1", "--count", "60", "--jobs", "1", "--no-shrink", "--keep", tmp_path / "kept"]
    result = subprocess.run([sys.executable, "-m", "conformance", *options], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
