"""The file of findings that a team has accepted for now, kept by identity and never by line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from auditor.model.errors import AuditError
from auditor.model.findings import RANK, Finding, Severity

BASELINE = ".audit-baseline.json"
VERSION = 2
_REQUIRED = ("path", "rule", "subject", "cause", "severity")

Landmarks = tuple[str, ...] | str | None
"""What identifies a file after a rename: test names or checksums of lines. Version 1 has one name, or nothing."""


class Entry(NamedTuple):
    """One accepted finding.

    `names` are the other names that it covered, such as those of the same import. `tests` are the other tests that it
    concerned. Version 1 recorded neither, so its entries have `any_use` and accept all.
    """

    path: str
    rule: str
    subject: str
    cause: str
    severity: Severity
    names: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    any_use: bool = False

    @property
    def identity(self) -> tuple[str, ...]:
        return self[:4]

    def lacks(self, other: Entry) -> list[str]:
        """The names and tests of another entry that this one does not accept."""
        if self.any_use:
            return []
        return [*set(other.names).difference(self.names), *(Counter(other.tests) - Counter(self.tests))]

    def accepts(self, other: Entry) -> bool:
        return RANK[self.severity] >= RANK[other.severity] and not self.lacks(other)


class Baseline(NamedTuple):
    entries: Sequence[Entry] = ()
    landmarks: Mapping[str, Landmarks] = {}


def entry_of(finding: Finding) -> Entry:
    """The entry that would accept a finding. Its tests are named without their files, which may be renamed."""
    path, names = finding.place.path, set(finding.names) - {"", finding.cause}
    users = [user for user in finding.users if user != f"{path}::{finding.subject}"]
    if finding.subject == "import":
        # A test answers for the names that it uses in its own file, and not for all that its support imports.
        users = [user for user in users if names and user.startswith(f"{path}::")]
    tests = sorted(user.partition("::")[2] for user in users)
    identity = path, finding.rule, finding.subject, finding.cause
    return Entry(*identity, finding.severity, tuple(sorted(names)), tuple(tests))


def fingerprinted(findings: Sequence[Finding]) -> list[Finding]:
    """The findings with fingerprints, in the order given. Those with one identity are numbered from the file's top."""
    seen: Counter[tuple[str, ...]] = Counter()
    result = list(findings)
    for index, finding in sorted(enumerate(findings), key=lambda pair: pair[1].place):
        identity = finding.place.path, finding.rule, finding.subject, finding.cause
        text = "\0".join((*identity, str(seen[identity])))
        seen[identity] += 1
        digest = blake2b(text.encode("utf-8", "backslashreplace"), digest_size=16)
        result[index] = finding._replace(fingerprint=digest.hexdigest())
    return result


def load_baseline(read: Callable[[], bytes]) -> Baseline:
    import json

    def damaged(why: str, line: int | None = None) -> AuditError:
        remedy = "restore it from git, or delete it and run `audit baseline`"
        return AuditError(f"the baseline is damaged ({why})", remedy, BASELINE, line)

    try:
        document = json.loads(read())
    except OSError as error:
        raise AuditError(f"cannot be read ({error.strerror})", "fix it or pass `--no-baseline`", BASELINE) from None
    except json.JSONDecodeError as error:
        raise damaged("it is not JSON", error.lineno) from None
    except (ValueError, RecursionError):
        raise damaged("it is not JSON") from None
    if not isinstance(document, dict) or type(document.get("version")) is not int or document["version"] < 1:
        raise damaged("it has no `version`")
    if document["version"] > VERSION:
        cause = f"the baseline has version {document['version']}, and this `audit` reads version {VERSION}"
        raise AuditError(cause, "upgrade `audit`", BASELINE)
    try:
        entries = [_entry(item, document["version"]) for item in document["findings"]]
        landmarks = {
            path: marks if isinstance(marks, str) and marks else _texts(marks or [])
            for path, marks in dict(document.get("landmarks", {})).items()
        }
    except (KeyError, TypeError):
        raise damaged(f"`findings` must list entries with {', '.join(_REQUIRED)}") from None
    except ValueError:
        raise damaged("an entry has a value of the wrong kind") from None
    return Baseline(entries, landmarks)


def _entry(item: Any, version: int) -> Entry:
    path, rule, subject, cause, _ = _texts([item[key] for key in _REQUIRED])
    if item["severity"] not in RANK:
        raise ValueError(item["severity"])
    names, tests = (tuple(sorted(_texts(item.get(key, [])))) for key in ("names", "tests"))
    any_use = version == 1 or item.get("any_use") is True
    return Entry(path, rule, subject, cause, item["severity"], names, tests, any_use)


def _texts(values: object) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(values)
    return tuple(values)


def dump_baseline(baseline: Baseline) -> bytes:
    """One entry a line, so that a diff or a merge conflict is about whole findings."""
    import json

    def block(lines: Iterable[str]) -> str:
        return ",".join(f"\n    {line}" for line in lines) + "\n  "

    items = (
        {key: value for key, value in entry._asdict().items() if value or key in _REQUIRED}
        for entry in baseline.entries
    )
    findings = block(map(json.dumps, items))
    landmarks = block(f"{json.dumps(path)}: {json.dumps(each)}" for path, each in sorted(baseline.landmarks.items()))
    return f'{{\n  "version": {VERSION},\n  "findings": [{findings}],\n  "landmarks": {{{landmarks}}}\n}}\n'.encode()
