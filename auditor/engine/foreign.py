"""Which folders hold other people's code."""

from __future__ import annotations

from auditor.project.naming import LEVEL_WORDS, TEST_WORDS, words_of

FOREIGN = frozenset({".git", "node_modules", "site-packages"})
ENVIRONMENT_MARK = "pyvenv.cfg"
_VENDOR = "vendor"
_GO_VENDOR_MARK = "modules.txt"
_TESTS = TEST_WORDS | LEVEL_WORDS


def is_foreign(path: str) -> bool:
    """Whether a folder on the path holds other people's code, as far as the path alone tells.

    A `vendor` folder that lies among tests, or has tests right inside it, is the project's own, as in a shop that has
    vendors.
    """
    names = path.split("/")
    if not FOREIGN.isdisjoint(names[:-1]):
        return True
    if _VENDOR not in names[:-1]:
        return False
    at = names.index(_VENDOR)
    if any(words_of(name) & _TESTS for name in names[:at]):
        return False
    inside, is_file = words_of(names[at + 1]), len(names) == at + 2
    # A folder such as `test-case` is a vendored package.
    return not (inside & _TESTS and (is_file or inside <= _TESTS))


def without_foreign(paths: set[str]) -> set[str]:
    # One search of all the names is far quicker than a test of each, and seldom finds anything.
    names = "/".join(["", *paths, ""])
    for name in FOREIGN:
        if f"/{name}/" in names:
            paths = {path for path in paths if f"/{name}/" not in f"/{path}"}
    folders: list[str] = []
    if f"/{ENVIRONMENT_MARK}/" in names:
        folders += (path.removesuffix(ENVIRONMENT_MARK) for path in paths if path.endswith(f"/{ENVIRONMENT_MARK}"))
    if f"/{_VENDOR}/" in names:
        folders += _vendored_folders(paths)
    prefixes = tuple(folders)
    return {path for path in paths if not path.startswith(prefixes)} if prefixes else paths


def _vendored_folders(paths: set[str]) -> set[str]:
    """A `vendor` folder with a test of the project's own is the project's as a whole."""
    named, own = set(), set()
    for path in paths:
        above, found, _ = f"/{path}".partition(f"/{_VENDOR}/")
        if found:
            folder = (above + found)[1:]
            named.add(folder)
            if not is_foreign(path) and folder + _GO_VENDOR_MARK not in paths:
                own.add(folder)
    return named - own
