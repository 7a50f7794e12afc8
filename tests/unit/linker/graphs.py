"""All that following a test left behind, down to which values are the same object, in a form that can be compared."""

from auditor.linker import values as v
from auditor.linker.events import ClientCall, Event, Frame, ImportSite, Summary
from auditor.linker.units import Unit
from auditor.model.facts import Node

NUMBERED = (v.Value, v.Invocation, v.Store, Event, Frame)


def fields(thing):
    names = (name for kind in type(thing).__mro__ for name in vars(kind).get("__slots__", ()))
    found = {name: getattr(thing, name) for name in names}
    if isinstance(thing, v.Invocation):
        found["scope"] = thing.scope.unit
    if isinstance(thing, ClientCall):
        found["scopes"] = [thing.call.scope, *(frame.call and frame.call.scope for frame in thing.frame.outward())]
    return found


class Graph:
    """`rows` name the objects, the replies and the runs by the order in which they are met."""

    def __init__(self, run):
        self._run, self._things, self._numbers, self._serials = run, [], {}, {}
        self.rows = [self._named([run.events, run.writes, run.functions, list(run.uses), run.acted])]
        self.rows += ((type(thing).__name__, self._named(fields(thing))) for thing in self._things)

    def _named(self, it):
        match it:
            case v.Tag(kind="reply" | "run") if it.name:
                return it.kind, self._serials.setdefault(it.name, len(self._serials))
            case v.Tag() | v.At() | v.Symbol():
                return it
            case frozenset():
                return self._named(sorted(it, key=repr))
            case list() | tuple():
                return type(it).__name__, [self._named(each) for each in it]
            case dict():
                return self._named(list(it.items()))
            case Node():
                return type(it).__name__, it.start, it.end
            case ImportSite():
                return self._named([it.unit, it.node, it.binding])
            case Summary():
                return it is self._run, [event.at for event in it.events[:1]], len(it.writes)
            case Unit():
                return it.path
            case v.Scope(parent=None):
                return it.unit.path
            case v.ClassValue():
                return self._named([it.node, it.scope, it.tags])
            case v.Closure() | v.Opaque(link=None):  # These are told apart by their fields alone.
                return it is v.UNKNOWN, self._named(fields(it))
        if not isinstance(it, NUMBERED):
            return it
        if id(it) not in self._numbers:
            self._numbers[id(it)] = len(self._things)
            self._things.append(it)
        return self._numbers[id(it)]
