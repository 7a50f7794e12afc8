"""The tests that are followed before the audit, so that it starts from a proposal that seldom has to change."""

from collections import defaultdict
from math import ceil
from posixpath import dirname

from auditor.adoption import knowledge
from auditor.project.layout import Layout, unit_folder

_SMALL_SUITE_BYTES = 40_000
_FILES = 16
_TESTS_OF_A_FILE = 3


def choose(layout: Layout, has_library: bool) -> dict[str, int | None]:
    """Test files, each with the most tests to follow: all of a small suite, or else a few from each likely folder."""
    project = layout.project
    paths = (path for path in project.code if layout.may_hold_tests(path) and not layout.is_unit(path))
    texts = {path: project.source(path).data for path in paths if layout.path_reason(path) or not unit_folder(path)}
    if sum(map(len, texts.values())) <= _SMALL_SUITE_BYTES:
        return dict.fromkeys(texts)
    groups: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for path in sorted(texts):
        # The audit does not follow a test that sends to a library, or to an address that it does not know.
        sends, folder = not layout.path_reason(path) and knowledge.may_send(texts[path]), dirname(path)
        if layout.role(path) == "test" and (layout.in_test_folder(path) or layout.path_reason(path)):
            groups[folder, sends].append(path)
        elif layout.role(path) == "test" and (sends or knowledge.is_central(folder)):
            groups[path if sends and has_library else folder, sends].append(path)
    each = _FILES // (len(groups) + 1) + 1
    return {path: _TESTS_OF_A_FILE for paths in groups.values() for path in paths[:: ceil(len(paths) / each)]}
