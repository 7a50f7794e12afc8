import pytest

from conformance.runners import MissingRunner, versions


@pytest.fixture
def need_runners(tmp_path, monkeypatch):
    """`need_runners(language)` skips the test without them. Nothing that they observed before is reused."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def need(language):
        try:
            versions(language)
        except MissingRunner as missing:
            pytest.skip(str(missing))

    return need
