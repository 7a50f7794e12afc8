"""What a claim's contract holds a test to. Wording that could be read two ways yields no term.

The three readers are imported at first need, since most runs meet no contract.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from auditor.model.documents import Claim, Clause, Entrypoint, EntryTerms, ExitProse, ExitTerms, ThroughTerms

# Bounded, because the language server reads every edit of a spec.
_REMEMBERED = 4096


def _text(clause: Clause | None) -> str:
    return clause.text if clause else ""


def read_entry(claim: Claim, entrypoints: Sequence[Entrypoint]) -> EntryTerms:
    return _read_entry(claim, tuple(entrypoints))


@lru_cache(_REMEMBERED)
def _read_entry(claim: Claim, entrypoints: tuple[Entrypoint, ...]) -> EntryTerms:
    from auditor.documents.entry import entry_terms

    return entry_terms(_text(claim.entry), entrypoints)


@lru_cache(_REMEMBERED)
def read_through(claim: Claim) -> ThroughTerms:
    from auditor.documents.through import through_terms

    return through_terms(_text(claim.through), _text(claim.exit))


def read_exit(claim: Claim) -> ExitTerms:
    return _read_exit(claim)[0]


def read_exit_prose(claim: Claim) -> ExitProse:
    return _read_exit(claim)[1]


@lru_cache(_REMEMBERED)
def _read_exit(claim: Claim) -> tuple[ExitTerms, ExitProse]:
    from auditor.documents.outcome import read_outcome

    return read_outcome(_text(claim.exit))
