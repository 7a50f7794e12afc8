"""Answering the interpreter's questions about libraries, by handing each to its model."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.linker.interp.events import Check, Event
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import deep_tags, is_test_handle, may_hold_code, tagged
from auditor.linker.interp.values import ClassValue, Closure, Cond, Invocation, Lit, Obj, Opaque, Scope, Value, place
from auditor.linker.models import (
    assertions,
    codes,
    commands,
    declarations,
    detached,
    doubles,
    folders,
    launchers,
    operating,
    overrides,
    programs,
    replacing,
    requests,
    strings,
    undoing,
    unfinished,
)
from auditor.linker.models.meanings import Meaning
from auditor.model import facts as f
from auditor.model.symbols import ACTED, NO_TAGS, At, Tags, has, only, without
from auditor.project.idioms import Idioms

_MAY_KEEP_ARGUMENTS = frozenset({"pure", "calls-argument", "takes-handler", "prepares", "subtest"})


class Models:
    """The interpreter's `Library`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._launchers = launchers.Launchers(host)
        self._meanings: dict[tuple[Idioms, str], Meaning] = {}

    def call(self, callee: Opaque, call: Invocation) -> Value:
        host, values, key = self._host, call.values, (call.scope.unit.idioms, callee.name)
        meaning = self._meanings.get(key)
        if meaning is None:
            meaning = self._meanings[key] = Meaning(*key)
        call.name, call.earlier, call.callee_tags = callee.name, callee.call, callee.tags
        kinds = call.kinds = meaning.kinds
        quiet = host.quiet
        given = deep_tags(values) if values else NO_TAGS
        if "takes-handler" in kinds:
            given |= requests.handlers_given(host, call)
        tags = call.tags = callee.tags | given if given else callee.tags
        if not quiet and not host.in_test and (declared := declarations.declare(host, call)) is not None:
            return declared
        has_entry = bool(tags) and has(tags, "entry")
        if has_entry and call.args and not quiet and meaning.may_hide_request:
            requests.possible_request(host, call)
        if callee.origin != "product" or "unwrap" in kinds or "fallback" in kinds:
            for shortcut in meaning.plan.shortcuts:
                if (known := shortcut(host, call)) is not None:
                    return known
        result = Opaque(meaning.result, call.tags, callee.origin, call)
        if quiet:
            return result
        if given:
            host.take(given, call.at)
            if has(given, "mock"):
                undoing.escape(host, call)
        self._weigh(meaning, call, result, has_entry)
        self._run_effects(meaning, call, result, has_entry)
        self._run_checks(meaning, call, result)
        if result.tags:
            self._leave_traces(call, given, result)
            if meaning.starts:
                programs.notice_start(host, call, meaning.starts)
        inner = ("container" in kinds and self._from_container(call)) or result.inner
        return tagged(inner, ACTED & result.tags) if inner else result

    def _weigh(self, meaning: Meaning, call: Invocation, result: Opaque, has_entry: bool) -> None:
        """Note what follows from where the callee comes from, whatever it does."""
        host, origin = self._host, result.origin
        if meaning.is_unknown:
            host.call_unknown()
        if origin == "missing":
            host.give_up(call.at, "the code that it calls was not found", "action", "check")
        if meaning.may_move and (meaning.names_folder or origin in ("library", "missing")):
            folders.notice_call(host, call, meaning.names_folder)
        if (origin == "library" and meaning.may_act) or "outside" in meaning.kinds:
            host.act()
            result.tags = result.tags | ACTED if result.tags else ACTED
        if has_entry and origin != "product" and not meaning.is_assertion:
            result.tags = without(result.tags, "direct")

    def _run_effects(self, meaning: Meaning, call: Invocation, result: Opaque, has_entry: bool) -> None:
        host, plan = self._host, meaning.plan
        if meaning.names_double:
            result.tags |= doubles.tags_of("", Opaque(call.name), call.at)
        for effect in plan.early:
            effect(host, call, result)
        if meaning.serves or has_entry or plan.early or (result.origin == "product" and call.callee_tags):
            requests.notice_traffic(host, call, result)
        if call.values and meaning.may_start:
            programs.notice_command(host, call, result)
        for effect in plan.late:
            effect(host, call, result)
        if has(call.tags, "entry") if plan.early or plan.late else has_entry:
            operating.notice(host, call, result)
        elif result.origin != "product" and (not call.kinds or call.callee_tags or "finds-program" in call.kinds):
            operating.notice_unknown_client(host, call, result)

    def _run_checks(self, meaning: Meaning, call: Invocation, result: Opaque) -> None:
        """Run the functions that the call is given, since a check may be about them, and then its own check."""
        host, kinds, plan = self._host, call.kinds, meaning.plan
        before = len(host.events) if meaning.is_assertion or call.earlier is not None else 0
        if meaning.runs_functions and ("calls-argument" in kinds or may_hold_code(call.values)):
            passes_owner = "subtest" in kinds or ("continues" in kinds and len(call.values) == 1)
            tags = host.run_callbacks(call.values, result.tags, call, call.receiver if passes_owner else None)
            if "calls-argument" in kinds:
                tags |= self._call_product_argument(call)
            if "calls-argument" in kinds or "runs-on" in kinds:
                unfinished.kept(host, call)
            if tags:
                result.tags |= tags
                call.tags |= tags
        if plan.check is not None:
            plan.check(host, call, result)
        elif (meaning.is_assertion or call.earlier is not None) and assertions.is_assertion(call):
            assertions.assertion(host, call, host.events[before:])
            if "takes-done" in kinds and len(call.args) > 1:
                detached.handed_error(host, call)
        elif plan.other_check is not None:
            plan.other_check(host, call, result)
        elif call.values and meaning.may_check:
            assertions.unfamiliar(host, call, result)

    def _call_product_argument(self, call: Invocation) -> Tags:
        for position, value in enumerate(call.values):
            if value.symbol is not None and value.symbol.kind == "function" and not self._only_looks(call):
                return self._host.invoke(value, call.args[position + 1 :], call).tags
        return NO_TAGS

    def _only_looks(self, call: Invocation) -> bool:
        """Whether a function is the subject of a matcher that does not call it, as in `expect(main).toBeDefined()`."""
        statement = self._host.statement
        if "expect" not in call.kinds or statement is None:
            return False
        matchers = [node.name for node in f.walk(statement) if type(node) is f.Attr and node.start == call.node.start]
        return bool(matchers) and not any(
            "calls-subject" in call.unit.idioms.kinds(f"<name>.{each}") for each in matchers
        )

    def _leave_traces(self, call: Invocation, given: Tags, result: Opaque) -> None:
        """A library may keep its arguments in its receiver, and leave its outcome in them."""
        host, kinds, written = self._host, call.kinds, call.node.callee
        may_keep = given and kinds <= _MAY_KEEP_ARGUMENTS and has(given, "entry", "double", "outlet")
        if may_keep and call.receiver is not None and isinstance(written, f.Attr):
            host.absorb(written.target, call.receiver, Opaque("?", given), call.scope)
        if host.is_discarded(call) or "fills-arguments" in kinds or "serves-on" in kinds:
            self._fill(call, only(result.tags, "reply", "run", "entry"))

    def _fill(self, call: Invocation, outcome: Tags) -> None:
        """A call that gives nothing back leaves its outcome in a connection, a recorder or a buffer."""
        kinds, written = call.kinds, call.node.callee
        only_checks = not kinds.isdisjoint(assertions.KINDS) and "fills-arguments" not in kinds
        has_outcome = has(outcome, "reply", "run") or (outcome and "serves-on" in kinds)
        if not has_outcome or only_checks or len(call.args) != len(call.node.args):
            return
        holders = list(zip(call.node.args, call.args, strict=True))
        if isinstance(written, f.Attr) and call.receiver is not None and "request" in kinds:
            holders.append((written.target, call.receiver))
        for node, value in holders:
            is_kept = isinstance(node, f.Name) or (isinstance(node, f.Attr) and "serves-on" in kinds)
            if is_kept and isinstance(value, Opaque) and value.symbol is None and not is_test_handle(value, call.unit):
                filled = value.twin()
                filled.tags = without(value.tags, "reply") | outcome
                self._host.rebind(node, filled, call.scope)

    def _from_container(self, call: Invocation) -> Value | None:
        """What a container hands out when it is asked for a product class is that class's, not its own."""
        if isinstance(cls := call.arg(0), ClassValue) and cls.symbol:
            return tagged(self._host.instance(cls), self._host.boundaries.entry_tags(cls.symbol))
        return None

    def text_member(self, text: Lit, name: str, unit: Unit) -> Value:
        return strings.member(text, name, unit)

    def declares(self, callee: Value, written: f.Node, unit: Unit) -> bool:
        return declarations.is_declarer(self._host, callee, written, unit)

    def declared_by_name(self, call: Invocation) -> bool:
        return declarations.by_config(self._host, call)

    def expanded(self, function: Closure) -> None:
        declarations.by_macro(self._host, function)

    def helper_returned(self, name: str, helper: Closure, call: Invocation, result: Value) -> Value:
        host = self._host
        if name in host.config.assertions:
            host.check(call.at, Cond("holds", call.values))
        elif helper.tags and has(helper.tags, "mock") and "assert-mock" in call.unit.idioms.kinds(f"?.{name}"):
            # A generated mock checks itself when the test ends.
            host.check(call.at, Cond("holds", call.values)).on_mock = True
        if helper.tags:
            operating.helper_called(host, name, helper, call)
        return doubles.built_by(name, helper, result, call.at)

    def product_called(self, callee: Value, call: Invocation, result: Opaque, derived: bool) -> None:
        if isinstance(callee, Closure) and not derived and self._launchers.is_launcher(callee):
            programs.launch(self._host, call, result, callee.scope.unit.path)
        if callee.symbol is not None and folders.is_named_for_it(callee.symbol.name, call.unit.idioms):
            folders.notice_call(self._host, call, True)
        commands.handler_called(self._host, call, result)
        doubles.passed(self._host, callee, call, result)

    def made_by(self, name: str, maker: Value, at: At, is_literal: bool = False) -> Tags:
        return doubles.of_literal(self._host, name, maker, at) if is_literal else doubles.tags_of(name, maker, at)

    def filled(self, kind: ClassValue, record: Obj, at: At) -> Tags:
        return doubles.filled(self._host, kind, record, at)

    def opened(self, manager: Value, at: At) -> None:
        folders.notice_wrappers(self._host, [manager], at)
        undoing.opened(self._host, manager, at)

    def closed(self, manager: Value, opening: list[Event], at: At) -> None:
        undoing.closed(self._host, manager, opening, at)

    def begun(self, decorators: list[Value], args: list[Value], at: At) -> list[Value]:
        folders.notice_wrappers(self._host, decorators, at)
        return undoing.begin(self._host, decorators, args, at)

    def ended(self, decorators: list[Value], at: At) -> None:
        undoing.end(self._host, decorators, at)

    def replaced(self, old: Value, new: Value, at: At) -> None:
        replacing.replace(self._host, old, replacing.Double(new), at)

    def assigned(self, owner: Value, name: str, value: Value, node: f.Node, scope: Scope) -> None:
        replacing.assigned(self._host, owner, name, value, node, scope)
        if isinstance(owner, Opaque) and isinstance(value, ClassValue | Closure):
            overrides.assigned(self._host, owner, name, value, scope.unit.idioms)
        if isinstance(owner, Opaque) and owner.call is None:
            commands.assigned(self._host, f"{owner.name}.{name}", value, scope.unit)
        if isinstance(owner, Opaque) and owner.call is not None and has(owner.tags, "reply", "run"):
            kinds, at = scope.unit.idioms.kinds(f"{owner.name}.{name}"), place(node, scope)
            requests.amend(self._host, owner, kinds, value, at)
            programs.amend(self._host, owner.call, kinds, value, at)
            if isinstance(node, f.Attr) and not kinds.isdisjoint(("status", "exit-code", "process-status")):
                self._host.rebind(node.target, _overwritten(self._host, owner, name, value), scope)

    def assigned_item(self, owner: Opaque, key: Value, value: Value, node: f.Node, scope: Scope) -> bool:
        return replacing.assigned_item(self._host, owner, key, value, node, scope)

    def deleted_item(self, owner: Opaque, key: Value, node: f.Node, scope: Scope) -> None:
        replacing.deleted_item(self._host, owner, key, node, scope)

    def dropped(self, value: Value, node: f.Call, scope: Scope) -> None:
        unfinished.dropped(self._host, value, node, scope)

    def ignored(self, value: Value, node: f.Node, scope: Scope) -> None:
        unfinished.ignored(self._host, value, node, scope)

    def left_uncalled(self, value: Opaque, node: f.Attr, scope: Scope, returned: bool) -> None:
        unfinished.left_uncalled(self._host, value, node, scope, returned)

    def expects_code(self, check: Check, unit: Unit) -> bool:
        return bool(codes.expectations(check, unit.idioms))


def _overwritten(host: Host, outcome: Opaque, name: str, value: Value) -> Opaque:
    """A reply or a run in which the test has put a code of its own."""
    twin, fields = outcome.twin(), host.record()
    fields.store.vars[name] = value
    twin.inner = fields
    return twin
