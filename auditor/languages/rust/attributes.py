"""What `#[…]` says about the item after it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from tree_sitter import Node as Syntax

from auditor.languages.rust.arguments import arguments
from auditor.languages.rust.grammar import COMMENTS
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.paths import reference
from auditor.languages.rust.tokens import inside, opener, split
from auditor.model import facts as f

_TESTS = frozenset({"test", "rstest", "test_case", "test_matrix", "quickcheck", "proptest", "parameterized", "gtest"})
_LINTS = frozenset({"allow", "warn", "deny", "forbid", "expect"})
_INERT = _LINTS | {"inline", "must_use", "repr", "serde", "deprecated", "track_caller", "skip", "test"}
_SKIPPED = COMMENTS | {"inner_attribute_item", "empty_statement", "shebang", "label"}
_COMMAND_LINES = frozenset({"Parser", "Subcommand", "Args", "StructOpt"})
_BUILT_IN_DERIVES = frozenset({"Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"})
_TOOLS = frozenset({"rustfmt", "clippy", "diagnostic"})
_FLAGS = frozenset({"macro_use", "macro_export", "automock", "template"})


@dataclass(slots=True)
class Attributes:
    """`flags` holds `test`, `quickcheck`, `cfg`, `cfg(test)`, `hidden`, `default`, `command line` and `_FLAGS`.

    It holds `off` for what no build has, and `cfg(not(test))` for what no test has. `start` is that of the first one.
    `conditions` are those by which only some builds run a test. `rewriters` name what may be attribute macros.
    """

    start: int | None = None
    flags: set[str] = field(default_factory=set)
    decorators: list[f.Node] = field(default_factory=list)
    rewriters: list[f.Node] = field(default_factory=list)
    derives: list[f.Node] = field(default_factory=list)
    conditions: list[f.Node] = field(default_factory=list)
    path: f.Name | None = None

    def add(self, cx: RustLowering, item: Syntax) -> None:
        if self.start is None:
            self.start = item.start_byte
        for attribute in cx.parts(item):
            if attribute.type == "attribute":
                self._read(cx, attribute.children, item.byte_range, conditional=False)

    def _read(self, cx: RustLowering, tokens: Sequence[Syntax], span: tuple[int, int], conditional: bool) -> None:
        cut = next((at for at, token in enumerate(tokens) if token.type == "=" or opener(token)), len(tokens))
        words = "".join(cx.text(token) for token in tokens[:cut]).split("::")
        name = "case" if words[0] == "case" else words[-1]
        given = tokens[cut + 1 :] if cut == len(tokens) or tokens[cut].type == "=" else inside(tokens[cut])
        if name in _TESTS or (name.endswith("_test") and not name.startswith("$")):
            self.flags.update(("test", "quickcheck") if name == "quickcheck" else ("test",))
        if name == "cfg_attr":
            predicate, *pieces = split(cx, given, {","}) or [()]
            applies = _holds(cx, predicate, in_tests=True)
            if applies is not False:
                for piece in pieces:
                    self._read(cx, piece, span, conditional or applies is None)
        elif name == "cfg":
            if not conditional and _holds(cx, given, in_tests=True) is False:
                self.flags.add("off" if _holds(cx, given, in_tests=False) is False else "cfg(not(test))")
            if not conditional and _holds(cx, given, in_tests=True) is None:
                self.conditions.append(f.Call(*span, f.Name(*span, "#cfg"), []))
            self.flags.add("cfg(test)" if needs_test(cx, given) else "cfg")
        elif name == "doc":
            if any(cx.raw(token) == b"hidden" for token in given):
                self.flags.add("hidden")
        elif name == "derive":
            paths = [[cx.name(token) for token in piece if token.type == "identifier"] for piece in split(cx, given)]
            self.derives += [reference(cx, path) for path in paths if path and path[-1].id not in _BUILT_IN_DERIVES]
            if any(cx.raw(token) == b"Default" for token in given):
                self.flags.add("default")
            if derived := [cx.name(token) for token in given if cx.text(token) in _COMMAND_LINES]:
                self.flags.add("command line")
                self.decorators.append(f.Call(*span, f.Name(*span, "#derive"), [*derived]))
        elif name == "path":
            value = cx.lower(given[0]) if given else None
            if isinstance(value, f.Const) and self.path is None:
                self.path = f.Name(value.start, value.end, str(value.value))
        elif name in _FLAGS:
            self.flags.add(name)
        elif conditional and name == "ignore":
            self.conditions.append(f.Call(*span, f.Name(*span, "#cfg_attr"), []))
        elif name not in _INERT:
            written = [cx.name(token) for token in _identifiers(tokens[:cut])]
            if written and "test" not in self.flags and written[0].id not in _TOOLS:
                self.rewriters.append(reference(cx, written))
            is_value = cut < len(tokens) and tokens[cut].type == "="
            args, keywords = ([cx.lower(given[0])], {}) if is_value and len(given) == 1 else arguments(cx, given)
            self.decorators.append(f.Call(*span, f.Name(*span, "#" + name), args, tuple(keywords.items())))


def _identifiers(tokens: Sequence[Syntax]) -> list[Syntax]:
    """The parts of a path, which is one node or a row of tokens."""
    parts = ([token] if token.type == "identifier" else _identifiers(token.children) for token in tokens)
    return [each for part in parts for each in part]


def _holds(cx: RustLowering, predicate: Sequence[Syntax], in_tests: bool) -> bool | None:
    """Whether a `cfg` predicate holds in every build for tests, or in every other. None if that varies."""
    word = cx.text(predicate[0]) if predicate else ""
    if len(predicate) == 1:
        return {"true": True, "false": False, "test": in_tests}.get(word)
    if len(predicate) != 2 or word not in ("all", "any", "not"):
        return None
    parts = [_holds(cx, piece, in_tests) for piece in split(cx, inside(predicate[1]))]
    if word == "not":
        return None if None in parts else not any(parts)
    deciding = word == "any"
    return deciding if deciding in parts else None if None in parts else not deciding


def needs_test(cx: RustLowering, predicate: Sequence[Syntax]) -> bool:
    if len(predicate) == 2 and cx.raw(predicate[0]) == b"all":
        return any(needs_test(cx, piece) for piece in split(cx, inside(predicate[1])))
    return len(predicate) == 1 and cx.raw(predicate[0]) == b"test"


def attributed(cx: RustLowering, node: Syntax) -> list[tuple[Syntax, Attributes]]:
    """The named children, each with the attributes before it. What no build has is left out, but for modules."""
    entries = []
    pending = Attributes()
    for child in node.named_children:
        kind = child.type
        if kind == "attribute_item":
            pending.add(cx, child)
        elif kind not in _SKIPPED:
            if "off" not in pending.flags or kind == "mod_item":
                entries.append((child, pending))
            pending = Attributes()
    return entries


def inner_flags(cx: RustLowering, body: Syntax) -> set[str]:
    """The flags of the `#![…]` at the head of a file or module."""
    found = Attributes()
    for child in body.named_children:
        if child.type == "inner_attribute_item":
            found.add(cx, child)
    return found.flags
