"""What a front end provides. The layers above know a language only through this."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Literal, NamedTuple, Protocol

from auditor.model.facts import FileFacts, ImportKind
from auditor.model.findings import Breach

HOLE = "\x00"
"""Stands in a string for a part that could not be worked out."""

ROOT = "/\x01"
"""Stands in a string for the absolute path of the project's root, as in `ROOT + "/src/app.py"`."""

HERE = "./."
"""Stands in a string for the absolute path of the working folder, in a spelling that no source uses."""

FileRole = Literal["test", "support", "source"]


class Files(Protocol):
    """A resolver's view of the project. Whatever it reads, every result then depends on."""

    @property
    def paths(self) -> Set[str]: ...

    def text(self, path: str) -> str:
        """The decoded text; empty if the file is absent or unreadable."""

    def own_text(self, path: str) -> str:
        """The same, for use only in answers about that very file. An edit to it then leaves other answers alone."""

    def facts(self, path: str) -> FileFacts: ...

    def note(self, message: str) -> None:
        """Tell the user of something that was skipped, such as a manifest that does not parse."""


class Module(NamedTuple):
    """Files that share one top-level scope. `key` is the file, or the folder of a package.

    `files` is empty for a folder that only holds other modules. `name` is what users call it
    (`shop.billing`, `billing`, `shop_core::billing`, `src/ledger.ts`).
    """

    key: str
    files: tuple[str, ...]
    name: str


class Resolution(NamedTuple):
    """Where a specifier leads: to a `module`, to an `external` library, or, with neither, nowhere.

    `external` is the library's canonical name, which idioms are written against. Data files and generated
    code that is known to be absent are external too, so that they are no finding. With `only_exports`, the
    importer cannot see what the module keeps private.
    """

    module: Module | None = None
    external: str = ""
    breach: Breach | None = None
    only_exports: bool = False


class Launch(NamedTuple):
    """A first-party program: the file where it starts and, if known, the function.

    `builds` says that the command only builds it, to be run later.
    """

    path: str
    symbol: str | None = None
    builds: bool = False


class Hook(NamedTuple):
    """A function of a support file that the runner calls because of its name.

    `names` lead to it: a top-level name, then members. A value on the way may be a function that returns the
    next, and the last may be a list of functions. With `after`, it runs when the test is over.
    """

    path: str
    names: tuple[str, ...]
    after: bool = False


class DoubleOption(NamedTuple):
    """What the runner does to doubles because `config` tells it to. It is `certain` if every way to run the test does.

    `automock` replaces each module that is imported, unless it is unmocked. The others act before each test, ahead
    of its per-test hooks but after all top-level code and once-only hooks. `restore` puts back what spies
    replaced, and leaves mocked modules. `blank` makes each mock function, spies too, return nothing. `unstub`
    gives each mock function its first behaviour again, which for a spy is the real one. `restore-globals` puts
    back stubbed globals.
    """

    effect: Literal["automock", "restore", "blank", "unstub", "restore-globals"]
    config: str
    certain: bool = True


class Swap(NamedTuple):
    """A runner's `config` gives the product a test-side file in the place of its own at `path`.

    `written` is a word by which to find the rule in the config.
    """

    path: str
    config: str
    written: str
    certain: bool = True


class Gate(NamedTuple):
    """A condition as it is written, and the bytes of a file that it governs."""

    text: str
    start: int = 0
    end: int = sys.maxsize


class Resolver(ABC):
    """Answers questions about one project from its manifests and layout. It must start up lazily."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @abstractmethod
    def resolve(self, importer: str, specifier: str, kind: ImportKind = "module") -> Resolution:
        """Follow an import. A `path` specifier is relative to the importer or starts with `ROOT`."""

    @abstractmethod
    def module_of(self, path: str) -> Module:
        """The module whose top-level names the file sees without an import."""

    @abstractmethod
    def role(self, path: str) -> FileRole:
        """By the language's own conventions: collected by a runner, there only for tests, or neither."""

    @abstractmethod
    def package_of(self, path: str) -> str:
        """The folder of the manifest that owns the file; empty for the root."""

    @abstractmethod
    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        """The first-party programs that a command line starts or builds.

        `words` may hold `HOLE` and `ROOT`. `caller` is the file that runs it, in any language.
        """

    def is_built(self, path: str) -> bool:
        """False for a file that the language's tools never build, or a sample that the runner is told to ignore."""
        return True

    def filters(self, path: str) -> tuple[str, ...]:
        """The runner's settings that choose among the tests of a file."""
        return ()

    def gates(self, path: str) -> list[Gate]:
        """The conditions that a build must meet to have a file, or a module in it."""
        return []

    def deselects(self, path: str, test_id: str, marks: tuple[str, ...]) -> bool:
        """Whether those leave a test out."""
        return False

    def is_passed_over(self, path: str) -> bool:
        """Whether the runner, by its nature or its settings, does not look for tests at a path."""
        return False

    def never_compiled(self, path: str) -> str:
        """Why no test of the file can start, as in "no Cargo target compiles its file". Empty without proof."""
        return ""

    def is_left_out(self, path: str) -> bool:
        """Whether the runner finds the other tests of a file's suite, while it neither finds nor is led to this one."""
        return False

    def is_ignored(self, path: str) -> bool:
        """Whether the runner is told not to look for tests at a path."""
        return False

    def submodule(self, module: Module, name: str) -> Module | None:
        """A module that is a member of another by the layout alone, with nothing declaring it."""
        return None

    def hoisted(self, path: str) -> dict[str, str]:
        """Names that other files export into this one's module, each with its file."""
        return {}

    def implementers(self, path: str) -> list[str]:
        """Files that may add methods to the types which this one uses."""
        return []

    def conceals(self, module: Module, name: str, hidden: bool) -> Breach | None:
        """Why importing this member goes past the surface. `hidden`: it is in `FileFacts.hidden`."""
        return None

    def ambient(self, path: str) -> list[str]:
        """Files whose fixtures, hooks or macros may apply to this one without an import, nearest first."""
        return []

    def fixture_files(self, path: str) -> list[str]:
        """The `ambient` files in which the runner looks for fixtures."""
        return self.ambient(path)

    def namers(self, path: str) -> tuple[str, ...]:
        """The files that can name what a test file declares, in any build."""
        return self.module_of(path).files

    def companions(self, path: str) -> list[str]:
        """The other files of a test file's module that run code at start-up, and so before its tests."""
        return []

    def doubtful_support(self, path: str) -> list[str]:
        """The `ambient` files and `companions` that only some ways to run the file load. They prove nothing."""
        return []

    def silencers(self, path: str) -> list[str]:
        """The other test files that may hold a focus which would silence this file in each of its runs."""
        return []

    def hooks(self, path: str) -> list[Hook]:
        """All that the runner calls by name in the `ambient` files and `companions`, in the order of the calls."""
        return []

    def used_fixtures(self, path: str) -> list[str]:
        """The fixtures that the runner's config requests for each test of the file."""
        return []

    def doubtful_fixtures(self, path: str) -> list[str]:
        """Names that may be those of fixtures which the runner's hooks request for some tests of the file."""
        return []

    def double_options(self, path: str) -> list[DoubleOption]:
        """What the runner does to the doubles of the file's tests, unasked by any code."""
        return []

    def swapped_files(self, path: str) -> list[Swap]:
        """The product files that the runner replaces for the file's tests."""
        return []

    def collects(self, path: str, name: str, is_class: bool) -> bool:
        """Whether the runner makes a test of a function, or a suite of a class, that the file has under this name."""
        return False

    def collects_imports(self, path: str) -> bool:
        """Whether it does so with those that are defined in other files."""
        return False

    def passes_over(self, path: str, name: str, is_class: bool) -> bool:
        """Whether that configuration leaves out a name which is a test's or a suite's by default.

        It says nothing of a class that is collected for its base class, nor of that class's methods.
        """
        return False

    def expect_throws(self, path: str) -> bool:
        """False where the runner's own `expect` only records a failure, so that no handler can catch it."""
        return True

    def integration_reason(self, path: str) -> str:
        """Why the manifests make the file's tests integration tests, as in "in a Cargo test target"."""
        return ""

    def is_published(self, path: str) -> bool:
        """Whether the file is source of a package that has a published surface."""
        return False

    def public_files(self, manifest: str) -> list[str]:
        """The source files that a manifest, named as a `library` handler, publishes."""
        return []

    def may_be_first_party(self, importer: str, pattern: str) -> bool:
        """Whether a computed specifier, with `HOLE` for its unknown parts, may name project code."""
        return False


class Language(NamedTuple):
    """A front end.

    `extract` takes UTF-8 text and the file's ending (the dialect). `looks_private` says whether a name
    is private by its spelling; with `private_to_package` such a name can only be the package's own.
    With `rebinds_names`, a later definition replaces an earlier one, and a runner takes whatever has the name last.
    With `methods_apart`, a method may share a field's name, and be written anywhere for any type.
    `inline_tests` are byte strings of which a source file holds one if it has tests inside it.
    `shipped` gives a text of the same length, blank where it is compiled only for tests.
    `path_names` maps the names of the file's own location (`__file__`, `import.meta.url`) to `file`,
    `folder` or `package`. `test_folder` is where a test's relative paths start. `manifests` are the
    patterns of the file names that the resolver reads. `folder_files` are the stems of the files that stand for their
    folder. With `generates_names`, the build may add names to any module, and refuses a test that uses a missing one.
    `specifiers` gives, from a text and a module's last name, at least every specifier by which the text imports that
    module, and None where it may do so by one that is not written out.
    With `keeps_imports`, what a module imports is none of its members unless it is exported.
    An import that holds one of `copying_imports` binds a name to its value, and so misses what later replaces that.
    With `properties`, reading a member may run code. With `lazy_async`, a coroutine does not start until it is awaited.
    With `checks_types`, a test can fail by not compiling.
    """

    name: str
    extract: Callable[[bytes, str], FileFacts]
    resolver: Callable[[Files], Resolver]
    looks_private: Callable[[str], bool]
    manifests: tuple[str, ...]
    specifiers: Callable[[bytes, bytes], Iterable[str | None]]
    private_to_package: bool = False
    rebinds_names: bool = False
    methods_apart: bool = False
    inline_tests: tuple[bytes, ...] = ()
    shipped: Callable[[bytes], bytes] = bytes
    path_names: Mapping[str, Literal["file", "folder", "package"]] = {}
    test_folder: Literal["folder", "package"] = "package"
    properties: bool = False
    lazy_async: bool = False
    checks_types: bool = True
    folder_files: tuple[str, ...] = ()
    generates_names: bool = False
    keeps_imports: bool = False
    copying_imports: tuple[bytes, ...] = ()
