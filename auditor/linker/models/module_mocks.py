"""Libraries that replace a whole module, and those that only sound as if they replaced something."""

from __future__ import annotations

from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import external, options
from auditor.linker.interp.texts import text, texts
from auditor.linker.interp.values import BASE, Closure, Invocation, Lit, Mod, Obj, Opaque, Value, union
from auditor.linker.models import changes, forwarding, senders
from auditor.linker.models.changes import THROUGH, Behaviour, Grip
from auditor.linker.models.forwarding import symbols_of
from auditor.linker.models.replacing import Double, along, replace, replace_unknown
from auditor.model import facts as f
from auditor.model.nodes import spelling, written_as
from auditor.model.symbols import NO_TAGS, At, has
from auditor.model.timeline import Mocked


def replace_module(host: Host, call: Invocation, result: Opaque) -> None:
    if call.given("replace-module.module") is None:
        return
    module = _module(host, call)
    if module is None:
        replace_unknown(host, (), Grip(), call.at)
        return
    grip, spies = _grip(call, module), call.given("replace-module.spy")
    changes.record(host, changes.Undone(call.at, host.when(), changes.setting(host, grip), frozenset([grip.module])))
    factory = call.given("replace-module.factory")
    if isinstance(spies, Lit) and spies.value:
        if isinstance(module, Mod):
            for export in host.exports(module):
                replace(host, export, Double(None, grip, THROUGH), call.at)
    elif isinstance(factory, Closure) and factory.symbol is None and isinstance(module, Mod):
        made = host.enter(factory, [Opaque("<original>", call=call)], call, NO_TAGS)
        for option in options(made):
            if isinstance(option, Obj) or _is_itself(host, option, module) or not _loads_original(factory):
                _replace_with(host, module, option, grip, call)
            else:
                replace_unknown(host, symbols_of(host, module), grip, call.at)
    elif factory is None and _has_partial_stand_in(host, call):
        replace_unknown(host, symbols_of(host, module), grip, call.at)
    elif isinstance(module, Opaque):
        _replace_library(host, module, grip, call)
    else:
        _replace_whole(host, module, {}, grip, call.at)


def _replace_library(host: Host, module: Opaque, grip: Grip, call: Invocation) -> None:
    """Its double is made up unless the factory, or a file that stands in for it, may bring in real code."""
    factory = call.given("replace-module.factory")
    if isinstance(factory, Closure):
        is_made_up = not _loads_original(factory) and senders.is_made_up(host, [factory], call.unit)
    else:
        above = [f"./{'../' * depth}" for depth in range(call.unit.path.count("/") + 1)]
        files = [f"{up}{word}/{module.name}" for up in above for word in call.unit.idioms.words("stand-in-folder")]
        is_made_up = factory is None and not any(call.unit.resolve(file).module for file in files)
    replace(host, module, Double(None, grip, Behaviour(is_made_up=is_made_up)), call.at)


def _has_partial_stand_in(host: Host, call: Invocation) -> bool:
    """Whether the file that the runner loads in a module's place loads the original too."""
    idioms = call.unit.idioms
    folder, _, name = texts(call.args[0])[0].rpartition("/") if call.args else ("", "", "")
    modules = [
        call.unit.resolve(f"{folder}/{word}/{name}").module for word in idioms.words("stand-in-folder") if folder
    ]
    nodes = f.walk(
        *[node for module in modules if module for path in module.files for node in host.index.unit(path).body]
    )
    return any(spelling(node) in idioms.words("loads-original") for node in nodes)


def _module(host: Host, call: Invocation) -> Value | None:
    named = call.given("replace-module.module")
    return named if named is None or isinstance(named, Mod) else _specified(host, texts(named)[0], call.unit)


def original(host: Host, call: Invocation) -> Value | None:
    """The function that a factory is given loads the real module."""
    return _module(host, call.earlier) if call.earlier else None


def _key(module: Value) -> str:
    return module.space.module.key if isinstance(module, Mod) else module.name if isinstance(module, Opaque) else "?"


def _grip(call: Invocation, module: Value) -> Grip:
    library = written_as(call.node.callee).partition(".")[0]
    if "hoisted" not in call.kinds:
        return Grip(module=_key(module), timing="later" if "for-later-imports" in call.kinds else "")
    return Grip(module=_key(module), timing="always" if library in call.unit.idioms.words("hoists-all") else "hoisted")


def _is_itself(host: Host, value: Value, real: Value) -> bool:
    """A module that has put a value in its own place is loaded as that value."""
    if isinstance(real, Mod) and value.symbol is not None:
        return value.symbol.path in real.files
    return bool(symbols_of(host, value)) and symbols_of(host, value) == symbols_of(host, real)


def _loads_original(factory: Closure) -> bool:
    called = {spelling(node.callee) for node in f.walk(*factory.node.body) if isinstance(node, f.Call)}
    given = {spelling(param.target) for param in factory.node.params}
    return bool(called & given) or any("import" in factory.scope.unit.idioms.kinds(f"?.{name}") for name in called)


def _replace_with(host: Host, real: Value, made: Value, grip: Grip, call: Invocation) -> None:
    """A record that spreads in the real thing replaces only the members that follow the spread."""
    if _is_itself(host, made, real):
        return
    fields = made.store.vars if isinstance(made, Obj) else {}
    base = fields.get(BASE)
    if base is None or not _is_itself(host, base, real):
        factory = call.given("replace-module.factory")
        if base is not None and isinstance(factory, Closure) and _loads_original(factory):
            replace_unknown(host, symbols_of(host, real), grip, call.at)
        else:
            _replace_whole(host, real, {name: fields[name] for name in fields if name != BASE}, grip, call.at)
        return
    names = list(fields)
    for name in names[names.index(BASE) + 1 :]:
        old, new = host.find(real, name, call.unit), fields[name]
        if isinstance(new, Obj) and BASE in new.store.vars:
            _replace_with(host, old, new, grip, call)
        else:
            replace(host, old, Double(new, grip), call.at, real, name)


def _replace_whole(host: Host, module: Value, fields: dict[str, Value], grip: Grip, at: At) -> None:
    """`fields` are what the double is known to have, which may be real parts or spies on them."""
    replace(host, module, Double(None, grip), at)
    if not isinstance(module, Mod):
        return
    unit = host.index.unit(at.path)
    given = {forwarding.keys_of(host, host.find(module, name, unit)): value for name, value in fields.items()}
    for export in host.exports(module):
        if not isinstance(export, Lit):
            new = given.get(forwarding.keys_of(host, export))
            is_real = new is not None and new.symbol is not None and new.symbol == export.symbol
            made = Double(None, grip, THROUGH) if is_real else Double(None if isinstance(new, Lit) else new, grip)
            replace(host, export, made, at)


def keep_module(host: Host, call: Invocation, result: Opaque) -> None:
    """Unless it is hoisted, it comes too late for what has been imported, which may be all that the test uses."""
    if (module := _module(host, call)) is not None:
        setting = changes.setting(host, _grip(call, module))
        if "hoisted" not in call.kinds or not setting.loads:
            setting = setting._replace(is_sure=False)
        changes.record(host, changes.Undone(call.at, host.when(), setting, frozenset([_key(module)])))


def replace_all_modules(host: Host, call: Invocation, result: Opaque) -> None:
    replace_unknown(host, (), Grip(keeper=changes.AUTOMOCK), call.at)


def keep_all_modules(host: Host, call: Invocation, result: Opaque) -> None:
    changes.undo(host, call.at, frozenset([changes.AUTOMOCK]))


def _specified(host: Host, specifier: str, unit: Unit) -> Value | None:
    """The module, or the member of one, that a text names."""
    if not specifier or HOLE in specifier or " " in specifier:
        return None
    resolution = unit.resolve(specifier)
    if resolution.module is not None:
        return Mod(Space(resolution.module))
    if specifier[0] != "." and unit.resolve(specifier.partition(".")[0]).module:
        return along(host, specifier, unit)[-1]
    return external(unit, resolution.external or "?")


def unfamiliar(host: Host, call: Invocation, result: Opaque) -> None:
    if not call.values or has(call.tags - union(call.values), "entry", "mock"):
        return
    first, stubs = call.values[0], call.arg(1)
    target = _specified(host, text(first) or "", call.unit) if isinstance(first, Lit) else first
    only_loads = "import" in call.kinds and isinstance(stubs, Obj)
    if target is not None and not only_loads:
        _may_be_replaced(host, target, call)
    if isinstance(first, Lit) and isinstance(target, Mod) and target.files and isinstance(stubs, Obj):
        # `load("./app", {"./mail": double})`: a key is a specifier, as the loaded module or the test spells it.
        for key in stubs.store.vars:
            if module := host.index.unit(target.files[0]).resolve(key).module or call.unit.resolve(key).module:
                _may_be_replaced(host, Mod(Space(module)), call)


def intercept(host: Host, call: Invocation, result: Opaque) -> None:
    """A library answers requests in the place of a server."""
    name = call.name.removeprefix("<fixture>.").removeprefix("?.").partition(".")[0].removesuffix("()")
    if call.earlier is None:
        host.emit(Mocked(call.at, host.when(), (), name, doubt="unfamiliar"))


def _may_be_replaced(host: Host, target: Value, call: Invocation) -> None:
    if symbols := symbols_of(host, target):
        host.emit(Mocked(call.at, host.when(), symbols, doubt="unfamiliar"))
