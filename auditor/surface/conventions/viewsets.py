"""Classes whose methods say which routes, or which HTTP methods of one route, they serve."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.surface.conventions import Site
from auditor.surface.frameworks import Framework
from auditor.surface.reading import calls, members, registering
from auditor.surface.reading.values import Branch, ClassValue, Closure, Library, Record, Value, flattened, held, text

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader


def methods_of(reader: Reader, framework: Framework, handler: Value) -> list[str]:
    data = framework.data
    if isinstance(handler, Closure):
        found = calls.marks(reader, handler.node.decorators, handler.scope, *data.get("view-decorators", ()))
        return [name for _, arguments in found for name in registering.method_names(arguments.all() or ["GET"])]
    cls = next((each for each in held(handler) if isinstance(each, ClassValue)), None)
    if cls is None or not any(base.startswith(tuple(data["view-bases"])) for base in _library_bases(reader, cls)):
        return []
    if isinstance(handler, Library):
        for mapping in handler.given:
            if isinstance(mapping, Record) and mapping.cls is None:
                return registering.method_names(list(mapping.fields))
    if isinstance(listed := members.member(reader, cls, data.get("listed-methods", "")), list):
        return registering.method_names(listed)
    handlers = _handlers(reader, framework, cls)
    return [verb for verb in _allowed(reader, framework, cls) if verb.lower() in handlers]


def _library_bases(reader: Reader, cls: ClassValue) -> list[str]:
    return [each.name for each in members.lineage(reader, cls) if isinstance(each, Library)]


def _handlers(reader: Reader, framework: Framework, cls: ClassValue) -> dict[str, Closure | None]:
    """The class's methods by name. Those that it has from the library, or by assignment, are None."""
    inherited = framework.data.get("inherited", {})
    found: dict[str, Closure | None] = {}
    for each in reversed(members.lineage(reader, cls)):
        if isinstance(each, Library):
            found.update(dict.fromkeys(inherited.get(each.name.rpartition(".")[2], ())))
        else:
            assigned = [spelling(node.target) for node in each.node.body if isinstance(node, f.Assign)]
            found.update(dict.fromkeys(assigned))
            found.update({method.node.name.id: method for method in members.methods(reader, each) if method.node.name})
    return found


def _allowed(reader: Reader, framework: Framework, cls: ClassValue) -> list[str]:
    listed = members.member(reader, cls, framework.data.get("allowed-methods", ""))
    return registering.method_names(listed) if isinstance(listed, list) else list(registering.VERBS)


def router(site: Site) -> Value:
    """A nested router's routes lie below one resource of its parent."""
    branch, arguments = site.branch(), site.arguments
    branch.registration = site.registration
    slash = registering.given(site.reader, arguments, site.registration.options)
    branch.settings["trailing_slash"] = "" if slash in ([False], [""]) else "/"
    if len(arguments.values) > 1 and isinstance(parent := arguments.values[0], Branch):
        lookup = text(arguments.keywords.get("lookup", "nested"))
        above = "".join(parent.paths)
        branch.paths = [f"{above}{text(arguments.values[1])}/(?P<{lookup}_pk>[^/.]+)/"]
        branch.syntax = ("regex",)
    return branch


def register(site: Site) -> Value:
    reader, data, receiver = site.reader, site.framework.data, site.receiver
    prefix = "".join(registering.texts(reader, site.arguments, site.registration.path))
    cls = next(iter(registering.given(reader, site.arguments, site.registration.handler)), None)
    holder = site.branch()
    holder.syntax = ("regex",)
    if not isinstance(cls, ClassValue) or receiver is None:
        holder.paths = [prefix]
        registering.note_foreign(reader, holder, cls, site.arguments.at)
        return holder
    basename = "".join(registering.texts(reader, site.arguments, site.registration.name)) or _model_name(reader, cls)
    slash = text(receiver.settings.get("trailing_slash", "/"))
    handlers, allowed = _handlers(reader, site.framework, cls), _allowed(reader, site.framework, cls)
    if any(not base.startswith(tuple(data["known-bases"])) for base in _library_bases(reader, cls) if "." in base):
        gap = reader.branch(site.framework, site.arguments.at, holder)
        gap.paths, gap.gap = [prefix], f"`{cls.name}` has a library's base class, which may add routes"

    def add(segments: list[str], verb: str, name: str, at: At) -> None:
        if verb in allowed:
            branch = reader.branch(site.framework, at, holder)
            path = "/".join(filter(None, segments))
            branch.paths, branch.syntax = [f"{path}{slash}" if path else ""], holder.syntax
            branch.methods, branch.name = [verb], f"{basename}-{name}"

    actions = _actions(reader, site.framework, handlers)
    for name, segments in (("list", [prefix]), ("detail", [prefix, _lookup(reader, cls)])):
        standard = [(verb, handlers[action]) for verb, action in data[name].items() if action in handlers]
        extra = [action for action in actions if action[0] == (name == "detail")]
        for verb, method in standard:
            add(segments, verb, name, _name_of(method) if method else site.arguments.at)
        for _, verb, path, label, at in extra:
            add([*segments, path], verb, label, at)
    return holder


def _name_of(method: Closure) -> At:
    return method.scope.unit.at(method.node.name or method.node)


def _lookup(reader: Reader, cls: ClassValue) -> str:
    def setting(name: str, default: str) -> str:
        value = members.member(reader, cls, name)
        return value if isinstance(value, str) else default

    name = setting("lookup_url_kwarg", setting("lookup_field", "pk"))
    return f"(?P<{name}>{setting('lookup_value_regex', '[^/.]+')})"


def _model_name(reader: Reader, cls: ClassValue) -> str:
    """The name of the model from which the class's query starts."""
    own = (each.node for each in members.lineage(reader, cls) if isinstance(each, ClassValue))
    for node in (node for each in own for node in each.body):
        if isinstance(node, f.Assign) and node.value is not None and spelling(node.target) == "queryset":
            managers = [each for each in f.walk(node.value) if isinstance(each, f.Attr)]
            models = [spelling(each.target) for each in managers if spelling(each.target)[:1].isupper()]
            return "".join(models[:1]).lower()
    return ""


def _actions(
    reader: Reader, framework: Framework, handlers: dict[str, Closure | None]
) -> list[tuple[bool, str, str, str, At]]:
    """For each extra route: whether it is of one resource, its method, its path, its name and its place."""
    found = []
    for name, method in sorted(handlers.items()):
        if method is None:
            continue
        for _, arguments in calls.marks(reader, method.node.decorators, method.scope, *framework.data["actions"]):
            is_detail = registering.given(reader, arguments, ("detail", 1)) == [True]
            path = "".join(registering.texts(reader, arguments, ("url_path", 2))) or name
            label = "".join(registering.texts(reader, arguments, ("url_name", 3))) or name.replace("_", "-")
            stated = flattened(registering.given(reader, arguments, ("methods", 0)))
            verbs = [(verb, arguments.at) for verb in registering.method_names(stated or ["GET"])]
            found += [(is_detail, verb, path, label, at) for verb, at in [*verbs, *_mapped(name, handlers)]]
    return found


def _mapped(action: str, handlers: dict[str, Closure | None]) -> list[tuple[str, At]]:
    """The further HTTP methods that others take on for an action, as by `@action.mapping.delete`."""
    found = []
    for method in filter(None, handlers.values()):
        for node in method.node.decorators:
            if isinstance(node, f.Attr) and isinstance(node.target, f.Attr) and spelling(node.target.target) == action:
                found.append((node.name.upper(), method.scope.unit.at(node)))
    return found
