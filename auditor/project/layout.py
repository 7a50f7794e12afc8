"""Which files are product, which are test-side, and which hold integration tests by their path."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from auditor import languages
from auditor.languages.samples import suite_folder
from auditor.model.facts import Import
from auditor.model.globs import Globs
from auditor.project.files import Project
from auditor.project.naming import (
    LEVEL_WORDS,
    SAMPLE_FOLDERS,
    SAMPLE_FOLDERS_AMONG_TESTS,
    TEST_WORDS,
    UNIT_FOLDER,
    words_of,
)

_SUPPORT_FOLDER = re.compile(r"_*test(ing)?[-_]?(utils?|helpers?|support|harness|kit|lib)_*", re.IGNORECASE)
_HARNESS_NAME = re.compile(r"test|mock|fake|harness|fixture|e2e|integration", re.IGNORECASE)
_TEST_AFFIX = re.compile(r"(?<=/)test_(?=[^/]*$)|[._](?:test|spec)(?=\.\w+$)")


def unit_folder(path: str) -> str:
    """The outermost folder above a path that is named for unit tests; empty if there is none."""
    return next((folder for folder in folders_of(path) if UNIT_FOLDER.fullmatch(base_name(folder))), "")


def _is_named_for_unit_tests(path: str) -> bool:
    """Like `tests/unit/sums.rs` or `tests/unit_tests.rs`. A file that is only called `unit` may be about units."""
    below = f"/{path}".partition("/tests/")[2]
    stem = base_name(path).partition(".")[0]
    return bool(unit_folder(below) or ("test" in stem and UNIT_FOLDER.fullmatch(stem)))


def folders_of(path: str) -> Iterator[str]:
    """The folders above a path, outermost first."""
    at = path.find("/")
    while at >= 0:
        yield path[:at]
        at = path.find("/", at + 1)


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


class Layout:
    def __init__(self, project: Project) -> None:
        config = project.config
        self.project = project
        self.excluded = Globs(config.exclude).match
        self.is_unit = Globs(config.unit).match
        self.is_helper = Globs(config.helpers).match
        self.is_probe = Globs(config.probes).match
        self.is_importable = Globs(config.importable).match
        self._mixed = Globs(config.mixed).match
        self._declared = Globs(config.integration or ()).match
        entrypoints = project.documents.entrypoints
        self._scoped = Globs(target.path for entry in entrypoints for target in entry.scope).match
        self._handler = Globs(target.path for entry in entrypoints for target in entry.handlers).match
        self._test_folders: dict[str, bool] = {}
        self._product: dict[str, bool] = {}
        self._outside: dict[str | None, list[str]] = {}
        self._holding: dict[tuple[str | None, str], list[str]] = {}
        self._running_suites: dict[str, bool] = {}

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.project.tree.paths)

    def below(self, folder: str) -> list[str]:
        paths = self._sorted_paths
        # "0" is the character after "/".
        return paths[bisect_left(paths, folder + "/") : bisect_left(paths, folder + "0")]

    def role(self, path: str) -> str:
        return self.project.resolver_for(path).role(path) if path in self.project.code else "source"

    def is_named_test(self, path: str) -> bool:
        """Runners' patterns also match product files (`testcases.py`); a whole word is surer."""
        named = words_of(base_name(path).rpartition(".")[0]) & TEST_WORDS
        return bool(named) and (path not in self.project.code or self.role(path) == "test")

    def _is_test_folder(self, folder: str) -> bool:
        if folder not in self._test_folders:
            self._test_folders[folder] = self._judge_folder(folder)
        return self._test_folders[folder]

    def _judge_folder(self, folder: str) -> bool:
        """A name is not enough: `django/test` and `src/integration` are product code."""
        parent, _, name = folder.rpartition("/")
        if parent and self._is_test_folder(parent):
            return True
        words = words_of(name)
        if not words & (TEST_WORDS | LEVEL_WORDS):
            return False
        if words == {"tests"}:
            return True
        files = self.below(folder)
        code = [path for path in files if path in self.project.code]
        tests = [path for path in code or files if self.is_named_test(path)]
        sources = [path for path in code if self.role(path) == "source" and not base_name(path).startswith("__")]
        at_top = not parent or any(self.project.resolver_for(path).package_of(path) == parent for path in code[:1])
        if sources and any(self._handler(path) for path in sources) and not words <= TEST_WORDS:
            return False
        if words <= TEST_WORDS | LEVEL_WORDS and words & (TEST_WORDS - {"e2e"}):
            return bool(tests) or at_top or not code or "tests" in words or self._holds_harness(code)
        stems = {words_of(base_name(path).rpartition(".")[0]) for path in sources}
        paired = sum(words_of(base_name(path).rpartition(".")[0]) - TEST_WORDS in stems for path in tests)
        is_in_scope = bool(sources) and all(self._scoped(path) for path in sources)
        if paired * 2 > len(tests) or (is_in_scope and (words != {"e2e"} or len(tests) <= len(sources))):
            return False
        if words & TEST_WORDS:
            return at_top or bool(tests)
        return bool(tests) and (at_top or len(tests) > len(sources))

    def _holds_harness(self, code: list[str]) -> bool:
        """Whether a runner loads one of some files, or one imports a test framework, and none is a way in."""
        if any(map(self._handler, code)):
            return False
        return any(self.role(path) == "support" or self._imports_framework(path) for path in code)

    def in_test_folder(self, path: str) -> bool:
        return "/" in path and self._is_test_folder(path.rpartition("/")[0])

    def is_sample(self, path: str) -> bool:
        """Whether the file is sample data, which counts only when imported. A test that its runner runs is not."""
        folder = self._sample_folder(path)
        return bool(folder) and not self._is_run(path, folder)

    def _sample_folder(self, path: str) -> str:
        """The outermost folder on the path that is named like one of sample data."""
        for folder in folders_of(path):
            name = base_name(folder)
            if name in SAMPLE_FOLDERS or (name in SAMPLE_FOLDERS_AMONG_TESTS and self._is_among_tests(folder)):
                return folder
        return ""

    def _is_among_tests(self, folder: str) -> bool:
        return self._is_test_folder(folder) or self._declared(folder.rpartition("/")[0] + "/x")

    @cached_property
    def _own_languages(self) -> set[str]:
        """A language that occurs only in sample data has no runner here."""
        return {language for path, language in self.project.code.items() if not self._sample_folder(path)}

    def _is_run(self, path: str, sample_folder: str) -> bool:
        if self.role(path) != "test" or self.project.code[path] not in self._own_languages:
            return False
        resolver = self.project.resolver_for(path)
        if f"{resolver.package_of(path)}/".startswith(f"{sample_folder}/"):
            return False  # It belongs to a sample project.
        if not resolver.is_passed_over(path):
            return True
        # Settings that pass over the whole suite around it are those of another suite.
        neighbour = sample_folder.removesuffix(base_name(sample_folder)) + base_name(path)
        return self._is_among_tests(sample_folder) and resolver.is_passed_over(neighbour)

    def is_product(self, path: str) -> bool:
        if path not in self._product:
            self._product[path] = not self._is_test_side(path)
        return self._product[path]

    def _is_test_side(self, path: str) -> bool:
        if self.is_helper(path) or self.is_probe(path) or self.in_test_folder(path):
            return True
        role = self.role(path)
        if role == "support" or (role == "test" and (self.is_named_test(path) or not self._is_shipped(path))):
            return True
        if self._handler(path):
            return False
        if self._declared(path) and not self._scoped(path):
            return True
        folders = path.split("/")[:-1]
        if any(_SUPPORT_FOLDER.fullmatch(name) or name in ("testdata", "__fixtures__") for name in folders):
            return True
        suggestive = any(_HARNESS_NAME.search(name) for name in folders[-2:])
        return (suggestive or not self._scoped(path)) and self._is_harness(path, suggestive)

    def _is_shipped(self, path: str) -> bool:
        """Whether a file that a runner's pattern happens to match lies among published ones."""
        folder = path[: path.rfind("/") + 1]
        near = (each for each in self.project.code if each.startswith(folder) and "/" not in each[len(folder) :])
        return base_name(path).startswith("test") and any(self.project.resolver_for(e).is_published(e) for e in near)

    def _is_harness(self, path: str, whole_module: bool) -> bool:
        """Whether code outside the test folders imports a test framework, as a Go harness package does."""
        if path not in self.project.code or self.project.resolver_for(path).is_published(path):
            return False
        if not whole_module and not self._imports_framework(path):
            return False
        module = self.project.resolver_for(path).module_of(path)
        importing = [self._imports_framework(file) for file in module.files if self.role(file) == "source"]
        if whole_module or _HARNESS_NAME.search(base_name(path)):
            return any(importing)
        # One file among many is the product's own, with a hook or two for tests.
        return 3 * sum(importing) >= len(importing) > 0

    def _imports_framework(self, path: str) -> bool:
        libraries = self.project.idioms(self.project.code[path]).words("test-library")
        data = self.project.source(path).data
        if not any(library.encode() in data for library in libraries):
            return False
        return any(
            isinstance(node, Import) and node.specifier.id in libraries for node in self.project.facts(path).body
        )

    def path_reason(self, path: str) -> str:
        """Why the path or the manifests make the file's tests integration tests; empty if they do not."""
        if self.is_unit(path) or self.is_sample(path):
            return ""
        if self._declared(path):
            if path not in self.project.code or not self.is_product(path):
                return "matches `integration`"
        elif self.project.config.integration is None and (word := self._level_word(path)):
            return f"`{word}` in its path"
        is_built_as_one = path in self.project.code and not _is_named_for_unit_tests(path)
        return self.project.resolver_for(path).integration_reason(path) if is_built_as_one else ""

    def _level_word(self, path: str) -> str:
        for folder in folders_of(path):
            words = words_of(base_name(folder)) & LEVEL_WORDS
            if words and self._is_test_folder(folder):
                return min(words)
        words = words_of(base_name(path)) & LEVEL_WORDS
        if not words or unit_folder(path):
            return ""
        if self.in_test_folder(path):
            return min(words)
        # `integration_test.go` beside `integration.go` is named after what it tests, not after how.
        subject = _TEST_AFFIX.sub("", path)
        is_paired = subject != path and subject in self.project.code and self.is_product(subject)
        return min(words) if self.is_named_test(path) and not is_paired else ""

    def is_mixed(self, path: str) -> bool:
        """Whether what the file's tests do decides which of them are integration tests."""
        return self._mixed(path) and not self.is_unit(path)

    def may_hold_tests(self, path: str) -> bool:
        if self.excluded(path) or self.is_sample(path):
            return False
        if self.role(path) == "test" or self.in_test_folder(path) or self.path_reason(path):
            return self.project.resolver_for(path).is_built(path) and not self._is_ignored_sample(path)
        markers = languages.load(self.project.code[path]).inline_tests
        return any(marker in self.project.source(path).data for marker in markers)

    def _is_ignored_sample(self, path: str) -> bool:
        """Whether the runner is told to ignore the file, and runs others of the folder that `integration` names."""
        if not self._declared(path) or suite_folder(path) or not self.project.resolver_for(path).is_ignored(path):
            return False
        suite = next((folder for folder in folders_of(path) if self._declared(f"{folder}/{base_name(path)}")), "")
        if suite not in self._running_suites:
            tests = (each for each in self.below(suite) if self.role(each) == "test" and self._declared(each))
            self._running_suites[suite] = any(not self.project.resolver_for(each).is_ignored(each) for each in tests)
        return self._running_suites[suite]

    def product_files(self, language: str | None = None, holding: str = "") -> Iterator[str]:
        """The product's files, or only those of one language whose text holds a word."""
        if not holding:
            return filter(self.is_product, self._outside_tests(language))
        if (language, holding) not in self._holding:
            needle, source = holding.encode(), self.project.source
            found = [path for path in self._outside_tests(language) if needle in source(path).data]
            self._holding[language, holding] = found
        return filter(self.is_product, self._holding[language, holding])

    def _outside_tests(self, language: str | None) -> list[str]:
        if language not in self._outside:
            paths = [path for path, its_language in self.project.code.items() if language in (None, its_language)]
            self._outside[language] = [path for path in paths if not (self.in_test_folder(path) or self.excluded(path))]
        return self._outside[language]
