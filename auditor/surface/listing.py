"""Turning a tree of branches into operations."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.surface import ANY_METHOD, Gap, Holder, Operation, Shape
from auditor.model.symbols import At
from auditor.project.files import Project
from auditor.surface import guards, options, shapes
from auditor.surface.reading.registering import VERBS
from auditor.surface.reading.values import Branch

_MOST_BRANCHES = 50_000
_METHOD_AND_PATH = re.compile(rf"(?:(?:([A-Z]+)|{HOLE})\s+)?(?:[\w.-]+(?=/))?(.*)", re.DOTALL)
_DEFAULT_COMMANDS = ("$0", "*")


@dataclass(slots=True)
class Listing:
    """What lies below some roots. `places` are those of every branch that was met."""

    project: Project
    entrypoint: str
    operations: list[Operation] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    places: set[At] = field(default_factory=set)
    _open: list[Branch] = field(default_factory=list)
    _declared: list[tuple[int, dict[str, int]]] = field(default_factory=list)
    _met: int = 0

    def add(self, root: Branch) -> None:
        if root.framework.kind == "route":
            self._add_routes(root, [("/",)], [""], False)
        else:
            self._add_program(root)

    def note(self, at: At, reason: str, prefix: str = "") -> None:
        self.gaps.append(Gap(self.entrypoint, prefix, self.project.place(at), reason))

    def _enter(self, branch: Branch) -> bool:
        """Whether to go below a branch: not if it is mounted inside itself, nor past the limit."""
        self._met += 1
        if self._met == _MOST_BRANCHES:
            self.note(branch.at, f"the list stops here, after {_MOST_BRANCHES:,} registrations")
        self.places.add(branch.at)
        return self._met < _MOST_BRANCHES and branch not in self._open

    def _add_routes(self, branch: Branch, above: list[Shape], spaces: list[str], is_replaced: bool) -> None:
        if not self._enter(branch):
            return
        framework = branch.framework
        if branch.namespace:
            names = [branch.namespace, *branch.aliases]
            spaces = [f"{outer}{name}{framework.separator}" for outer in spaces for name in names][:4]
        self._open.append(branch)
        for path in [""] if is_replaced or not branch.paths else branch.paths:
            methods = branch.methods
            is_subtree = "open-ended" in branch.syntax and not path.endswith(("$", "\\Z"))
            if "method-first" in branch.syntax and (found := _METHOD_AND_PATH.fullmatch(path)):
                methods, path = [found[1]] if found[1] and methods else methods, found[2]
                is_subtree = path.endswith("/") and framework.joins != "bare"
            # A literal regular expression reaches us as its text, which no path starts like.
            is_regex = "regex-literal" in branch.syntax and path[:1] in ("^", "\\", ".", "(")
            parsed = shapes.parse(path, ("regex",) if is_regex else branch.syntax)
            here = [shapes.below(prefix, each, framework.joins) for prefix in above for each in parsed]
            here = list(dict.fromkeys([*here, *above] if branch.is_optional else here))[:32]
            if branch.also_below:
                for extra in shapes.parse(branch.also_below, branch.syntax):
                    here += [shapes.below(each, extra, framework.joins) for each in here]
            prefix = shapes.spelt(here[0]).partition("{")[0].partition("…")[0]
            if branch.gap:
                self.note(branch.at, branch.gap, prefix)
            elif HOLE in path and (methods or branch.children):
                self.note(branch.at, "the path that is registered here is computed", prefix)
            if methods and not (HOLE in path and not path.strip(HOLE + "/")):
                self._add_route(branch, methods, here, spaces, is_subtree)
            for child in branch.children:
                self._add_routes(child, here, spaces, branch.replaces_path)
        self._open.pop()

    def _add_route(
        self, branch: Branch, methods: list[str], here: list[Shape], spaces: list[str], is_subtree: bool
    ) -> None:
        framework = branch.framework
        name = shapes.spelt(here[0])
        if is_subtree:
            here = [*here, *(shapes.below(each, (shapes.REST,), framework.joins) for each in here)]
        if any(each.registration and each.registration.adds_suffix for each in self._open):
            here = [*here, *map(shapes.with_suffix, here)]
        if framework.ignores_case:
            here = list(dict.fromkeys([*here, *map(shapes.lowered, here)]))
        is_lenient = any(each.settings.get(framework.strict_slash) is False for each in self._open)
        label = branch.name or branch.function
        passage = guards.through(self._open)
        if passage.may != frozenset(VERBS):
            methods = [each for each in VERBS if each in passage.may and {each, ANY_METHOD}.intersection(methods)]
        for method in dict.fromkeys(methods):
            self.operations.append(
                Operation(
                    self.entrypoint,
                    "route",
                    method,
                    name,
                    self.project.place(branch.at),
                    tuple(here),
                    tuple(space + label for space in spaces if label),
                    framework.order,
                    framework.forgives_slash or is_lenient,
                    framework.ignores_case,
                    is_guarded=method not in passage.must if method in VERBS else passage.must != passage.may,
                )
            )

    def _add_program(self, root: Branch) -> None:
        self.places.add(root.at)
        children = root.children
        is_lone = len(children) == 1 and not root.keeps_commands and bool(children[0].function)
        if children and not (is_lone and root.framework.lone_command_is_program):
            self._open.append(root)
            self._declared = [(0, options.counts(self.project, root))]
            for child in children:
                self._add_commands(child, (), (), False, _is_default(root, child))
            self._open.pop()
        elif root.is_group:
            self.note(root.at, "the commands of this group cannot be read")
        else:
            self.places.update(child.at for child in children)
            self.add_bare_program(children[0].at if children else root.at, _spellings(root, False))

    def _options(self) -> tuple[tuple[tuple[str, int], ...], ...]:
        """Those of the open groups, by the number of words that lead to each."""
        return tuple(
            tuple(pair for its_depth, counts in self._declared if its_depth == depth for pair in counts.items())
            for depth in range(self._declared[-1][0] + 1)
        )

    def add_bare_program(self, at: At, names: list[str]) -> None:
        name = names[0] if names and names[0] and HOLE not in names[0] else self.entrypoint
        self.operations.append(Operation(self.entrypoint, "command", "", name, self.project.place(at)))

    def _add_commands(
        self,
        branch: Branch,
        above: tuple[tuple[str, ...], ...],
        holders: tuple[tuple[Holder, int], ...],
        is_replaced: bool,
        is_default: bool,
    ) -> None:
        if not self._enter(branch):
            return
        spellings = [] if is_replaced else _spellings(branch, True)
        is_default = is_default or branch.is_default or any(each in _DEFAULT_COMMANDS for each in spellings)
        spellings = [each for each in spellings if each not in _DEFAULT_COMMANDS]
        words = (*above, tuple(spellings)) if spellings else above
        name = " ".join(each[0] for each in words)
        holders = (*holders, *[(each, len(words)) for each in self._holders_of(branch)])
        if branch.gap or HOLE in name:
            self.note(branch.at, branch.gap or "the name that is registered here is computed", name.partition(HOLE)[0])
        elif branch.children:
            is_passed_on = is_default and not spellings
            self._open.append(branch)
            self._declared.append((len(words), options.counts(self.project, branch)))
            for child in branch.children:
                self._add_commands(
                    child, words, holders, branch.replaces_path, _is_default(branch, child) or is_passed_on
                )
            self._declared.pop()
            self._open.pop()
        elif branch.is_group:
            self.note(branch.at, "the commands of this group cannot be read", name)
        elif spellings or is_default or is_replaced:
            place = self.project.place(branch.at)
            operation = Operation(self.entrypoint, "command", "", name or self.entrypoint, place, words=words)
            operation = operation._replace(options=self._options(), holders=holders)
            self.operations.append(operation._replace(is_default=is_default and bool(spellings)))
        elif branch.registration is not None and branch.registration.path and not branch.registration.replaces_path:
            self.note(branch.at, "the name of this command cannot be read", name)

    def _holders_of(self, branch: Branch) -> list[Holder]:
        """The top-level function that a command's call decorates, or the variable that it is assigned to."""
        path, start = branch.at.path, branch.at.start
        nodes = [node for node in self.project.facts(path).body if node.start <= start < node.end] if path else []
        names: list[f.Node | None] = [node.target for node in nodes if isinstance(node, f.Assign)]
        names += [node.name for node in nodes if isinstance(node, f.Function)]
        return [(path, name.id) for name in names if isinstance(name, f.Name)]


def _is_default(group: Branch, command: Branch) -> bool:
    return group.default_child in _spellings(command, True)


def _spellings(branch: Branch, may_be_function: bool) -> list[str]:
    """A command's name, then its aliases. What follows the first word of a name describes its arguments."""
    names = [*branch.paths]
    if not names and branch.function and may_be_function:
        name = branch.function.lower().replace("_", "-")
        stem, _, suffix = name.rpartition("-")
        names = [stem if stem and suffix in branch.framework.dropped_suffixes else name]
    return [word for each in [*names, *branch.aliases] for word in each.split()[:1]] if names else []
