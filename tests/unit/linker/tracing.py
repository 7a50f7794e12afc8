"""What the linker made of a file, in words: a line for each test, step and import."""

from collections import Counter

from auditor.languages.base import HOLE, ROOT
from auditor.model import timeline as t


def flags(**named):
    return "".join(f" +{name}" for name, is_set in named.items() if is_set)


def symbol(it):
    return f"{it.path.rpartition('/')[2]}:{it.name}:{it.kind}"


def plain(text):
    return text.replace(ROOT, "<root>").replace(HOLE, "…")


class Trace:
    """`lines` are pairs of a place and a text. Replies and runs are numbered in the order in which they are met."""

    def __init__(self, linked, extras=(), linker=None):
        self.lines = []
        self._extras, self._serials = extras, {}
        for test in linked.tests:
            self._test(test, is_alone=len(linked.tests) == 1)
        self.lines += [(each.at, self._import(each)) for each in linked.imports]
        if "files" in extras:
            needs = linker.index.needs([*linked.read, *linker.boundaries.consulted])
            named = {"reached": linked.reached, "loaded": linked.loaded, "needs": needs}
            self.lines += [(None, f"{name}: {' '.join(sorted(paths))}") for name, paths in named.items()]

    def _test(self, test, is_alone):
        said = f"test {test.id.partition('::')[2]}: {' '.join([test.verdict, *test.entrypoints])}"
        said += flags(
            unit=not test.reason,
            skipped=test.skipped,
            silenced=test.is_silenced,
            todo=test.is_todo,
            empty=test.is_empty,
            focused=test.focused,
            unreadable=not test.is_readable,
            idle=not test.acts,
            leaves=test.passage.way_out,
        )
        said += f" ({test.never_run.reason})" if test.never_run else ""
        said += "".join(f" @{label}" for label in test.labels)
        self.lines.append((test.at, said + "".join(f" cites {each.id}" for each in test.cited.citations)))
        found = Counter()
        for step in test.timeline.steps:
            if isinstance(step, t.Commanded | t.RanAlone | t.Excused):
                continue  # tests/unit/surface and tests/integration/history have these.
            if isinstance(step, t.ChangedFolder) and step.suspect:
                continue  # The fixtures of `source-read` have these.
            whose = "" if is_alone or test.extent.holds(step.at) else f"({test.name}) "
            when = {"set-up": "before: ", "body": "", "clean-up": "after: "}[step.phase]
            found[step.at, whose + when + self._step(step) + self._chain(step)] += 1
        self.lines += [(at, text + f" ({count} times)" * (count > 1)) for (at, text), count in found.items()]

    def _chain(self, step):
        """The helpers that were running, innermost first."""
        labels = [hop.label for hop in t.outward(step.chain) if hop.label]
        return "".join(f" <{label}" for label in labels[:3])

    def _step(self, step):
        match step:
            case t.Entered():
                return f"enters {step.tag.name}"
            case t.Called():
                return f"calls {symbol(step.symbol)}{flags(derived=step.derived)}"
            case t.Requested():
                said = f"requests {'|'.join(step.methods) or '?'} {'|'.join(step.urls) or '?'}"
                return said + f" for {self._named([step.reply])[-1]}" + flags(network=step.over_network)
            case t.Operated():
                return f"operates {step.name}, counting {step.counts}"
            case t.Served() | t.Dialled():
                return "has no entrypoint in sight"
            case t.Spawned():
                said = f"starts [{' '.join(step.words)}]" + "".join(f" building {name}" for name in step.builds)
                return said + flags(entry=step.is_entry, between=step.is_go_between)
            case t.Read():
                return f"reads {step.path}"
            case t.ChangedFolder():
                return "changes folder"
            case t.Private():
                return f"touches {symbol(step.owner) if step.owner else step.name}{flags(untraced=not step.traced)}"
            case t.Mocked():
                said = " ".join(filter(None, ["mocks", *map(symbol, step.symbols), step.name]))
                return said + flags(**{step.doubt: step.doubt}, handed=step.handed_over, idle=step.is_idle)
            case t.Restored():
                return f"restores {step.what}"
            case t.Skipped():
                return "skips"
            case t.Gap():
                return f"gives up on {' '.join(step.hides)}: {step.reason}"
        return self._check(step)

    def _check(self, check):
        demands = (
            " ".join([each.matcher, *each.subject, *("|".join(sorted(values)) for values in each.expected)])
            for each in check.wording.relations
        )
        said = f"checks {' and '.join(demands)}".replace("\\x00", "…").replace("/\\x01", "<root>")
        said += f" on {','.join(self._named(check.tags))}" if check.tags else ""
        said += flags(weak=check.weak, mock=check.on_mock, guard=check.is_guard)
        if check.raises is not None:
            said += f"; raises {' '.join(check.raises) or 'anything'}"
        for each in (*check.expectations, *check.wording.possible):
            said += f"; {each.facet} {each.operator} {'|'.join(map(str, each.values or '?'))}"
            said += flags(loose=each.is_loose)
        if "mentions" in self._extras:
            said += f"; mentions {' '.join(dict.fromkeys(map(str, check.wording.mentions)))}"
        return "; ".join(filter(None, [said, check.vacuous, check.loose]))

    def _named(self, tags):
        """The tag `acted` comes with most of the others, and is written only where it stands alone or is missing."""
        tags = [tag for tag in tags if not (tag.kind == "mock" and tag.name) and tag.kind != "holder"]
        names = set()
        for tag in sorted(tags, key=repr):
            if tag.kind == "outcome":
                names.add(tag.kind)
            elif tag.kind in ("reply", "run"):
                names.add(f"{tag.kind}{self._serials.setdefault(tag.name, len(self._serials) + 1) if tag.name else ''}")
            else:
                name = tag.symbol.name if tag.kind == "direct" else tag.name
                names.add(f"{tag.kind}:{name}" if name else tag.kind)
        if any(tag.kind in ("entry", "direct", "result", "reply", "run") for tag in tags):
            names ^= {"acted"} if "acted" in names else {"not-acted"}
        return sorted(names)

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
