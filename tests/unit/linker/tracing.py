"""What the linker made of a file, in words: a line for each test, event and import."""

from collections import Counter

from auditor.languages.base import HOLE, ROOT
from auditor.linker import events as e
from auditor.linker import expectations
from auditor.linker import values as v

LONGEST_LIST = 12


def flags(**named):
    return "".join(f" +{name}" for name, is_set in named.items() if is_set)


def symbol(it):
    return f"{it.path.rpartition('/')[2]}:{it.name}:{it.kind}"


def plain(text):
    return text.replace(ROOT, "<root>").replace(HOLE, "…")


class Trace:
    """`lines` are pairs of a place and a text. Replies and runs are numbered in the order in which they are met."""

    def __init__(self, linker, linked, extras):
        self.lines = []
        self._linker, self._extras, self._serials = linker, extras, {}
        for test in linked.tests:
            self._test(test, is_alone=len(linked.tests) == 1)
        self.lines += [(each.at, self._import(each)) for each in linked.imports]
        if "files" in extras:
            named = {"reached": linked.reached, "loaded": linked.loaded, "needs": linked.needs}
            self.lines += [(None, f"{name}: {' '.join(sorted(paths))}") for name, paths in named.items()]

    def _test(self, test, is_alone):
        said = f"test {test.id.partition('::')[2]}: {' '.join([test.verdict, *test.entrypoints])}"
        said += flags(
            unit=not test.reason,
            skipped=test.skipped,
            empty=test.found.is_empty,
            focused=test.found.focused,
            unreadable=not test.is_readable,
            idle=not test.acts,
            leaves=test.way_out,
        )
        said += "".join(f" @{label}" for label in test.found.marks.labels)
        self.lines.append((test.at, said + "".join(f" cites {each.id}" for each in test.cited.citations)))
        found = Counter()
        for when, events in (("before: ", test.setup), ("", test.body)):
            for event in (each for each in events if not isinstance(each, e.Imported | e.Declared)):
                whose = "" if is_alone or test.extent.holds(event.at) else f"({test.name}) "
                told = self._shown(event) or [self._event(event, test) + self._chain(event)]
                found.update((event.at, whose + when + each) for each in told)
        self.lines += [(at, text + f" ({count} times)" * (count > 1)) for (at, text), count in found.items()]

    def _shown(self, event):
        if not (isinstance(event, e.Checked) and event.call and event.call.name.endswith("assertValues")):
            return []
        source, call = self._linker.project.source(event.at.path), event.call
        written = (source.text(node.start, node.end) for node in call.node.args)
        return [f"{text} is {self._value(value)}" for text, value in zip(written, call.args, strict=True)]

    def _chain(self, event):
        """The helpers that were running, innermost first. A star marks one whose result is built on."""
        frames = [each for each in event.frame.outward() if each.label] if event.frame else []
        return "".join(f" <{frame.label}{'*' * frame.builds}" for frame in frames[:3])

    def _event(self, event, test):
        match event:
            case e.Entered():
                return f"enters {event.tag.name}"
            case e.Called():
                return f"calls {symbol(event.symbol)}{flags(derived=event.derived)}"
            case e.Requested():
                said = f"requests {'|'.join(event.methods) or '?'} {'|'.join(event.urls) or '?'}"
                return said + f" for {self._named([event.reply])[-1]}" + flags(network=event.over_network)
            case e.ClientCall():
                return "has no entrypoint in sight"
            case e.Spawned():
                said = f"starts [{' '.join(event.words)}]" + "".join(f" building {name}" for name in event.builds)
                return said + flags(entry=event.is_entry, between=event.is_go_between)
            case e.Read():
                return f"reads {event.path}" if event.path else "changes folder"
            case e.Private():
                return f"touches {symbol(event.owner) if event.owner else event.name}{flags(untraced=not event.traced)}"
            case e.Mocked():
                said = " ".join(filter(None, ["mocks", *map(symbol, event.symbols), event.name]))
                return said + flags(**{event.doubt: event.doubt}, handed=event.handed_over)
            case e.Noted():
                return f"notes {event.what}"
        return self._check(event, test)

    def _check(self, check, test):
        """Tags after `on` are those of the check that its condition does not show."""
        idioms = self._linker.project.idioms(test.language)
        shown = self._value(check.condition)
        said = f"checks {shown}" + "".join(
            f" on {each}" for each in self._named(check.tags) if each not in shown + "not-acted"
        )
        is_guard = check in test.body and check not in test.checks
        said += flags(weak=check.weak, mock=check.on_mock, builder=check.in_builder, guard=is_guard)
        if check.raises is not None:
            said += f"; raises {' '.join(check.raises) or 'anything'}"
        for each in (*expectations.expectations(check, idioms), *expectations.possible(check, idioms)):
            said += f"; {each.facet} {each.operator} {'|'.join(map(str, each.values or '?'))}"
        if "mentions" in self._extras:
            said += f"; mentions {' '.join(dict.fromkeys(map(str, expectations.mentions(check))))}"
        return said + (f"; {check.vacuous}" if check.vacuous else "")

    def _named(self, tags):
        """The tag `acted` comes with most of the others, and is written only where it stands alone or is missing."""
        names = set()
        for tag in sorted(tags, key=repr):
            if tag.kind in ("reply", "run"):
                names.add(f"{tag.kind}{self._serials.setdefault(tag.name, len(self._serials) + 1) if tag.name else ''}")
            else:
                name = tag.symbol.name if tag.kind == "direct" else tag.name
                names.add(f"{tag.kind}:{name}" if name else tag.kind)
        if any(tag.kind in ("entry", "direct", "result", "reply", "run") for tag in tags):
            names ^= {"acted"} if "acted" in names else {"not-acted"}
        return sorted(names)

    def _tags(self, tags):
        return f"{{{','.join(self._named(tags))}}}" if tags else ""

    def _value(self, value, depth=4):
        def each(values, between=", "):
            values = list(values)
            shown = [self._value(one, depth - 1) if depth else "_" for one in values[:LONGEST_LIST]]
            return between.join(shown) if len(values) <= LONGEST_LIST else f"{len(values)} values"

        if isinstance(value, v.Many):
            return f"({each(value.options, ' | ')})"
        if isinstance(value, v.Cond):
            return f"{value.operator}({each(value.operands)})"
        if isinstance(value, v.Seq):
            return f"[{each(value.items)}{'' if value.exact else ' …'}]" + self._tags(value.tags - v.union(value.items))
        if isinstance(value, v.Obj):
            fields = ", ".join(f"{name}={each([field])}" for name, field in value.store.vars.items())
            said = f"{value.cls.name if value.cls else 'record'}({fields})"
        elif isinstance(value, v.Opaque):
            said = (
                value.name
                + (f"/{value.origin}" if value.origin else "")
                + (f"/{value.type.name}" if value.type else "")
            )
        elif isinstance(value, v.Closure):
            said = f"function {value.node.name.id if value.node.name else ''}".strip()
        elif isinstance(value, v.ClassValue):
            said = f"class {value.name}"
        elif isinstance(value, v.Mod):
            said = f"module {value.module.name}"
        else:
            said = repr(plain(value.value) if isinstance(value.value, str) else value.value)
        return said + (f"@{symbol(value.symbol)}" if value.symbol else "") + self._tags(value.tags)

    def _import(self, linked):
        said = " ".join(filter(None, ["imports", linked.module, linked.problem]))
        said += f" as {linked.written}" * (linked.written != linked.module)
        for each in linked.brings:
            said += f"; {symbol(each.symbol)}" + flags(
                type=each.type_only,
                unused=not each.used,
                annotation=each.used and not each.used_as_value,
                concealed=each.concealed,
                **{f"breach-{each.breach.severity}": True} if each.breach else {},
            )
        return said + flags(unclaimed=not linked.users)
