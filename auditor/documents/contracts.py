"""What a claim's contract holds a test to. Wording that could be read two ways yields no term."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from auditor.documents.entry import entry_terms
from auditor.documents.outcome import exit_terms
from auditor.documents.through import through_terms
from auditor.model.documents import Claim, Clause, Entrypoint, EntryTerms, ExitTerms, ThroughTerms

# Bounded, because the language server reads every edit of a spec.
_entry = lru_cache(maxsize=4096)(entry_terms)
_through = lru_cache(maxsize=4096)(through_terms)
_exit = lru_cache(maxsize=4096)(exit_terms)


def _text(clause: Clause | None) -> str:
    return clause.text if clause else ""


def read_entry(claim: Claim, entrypoints: Sequence[Entrypoint]) -> EntryTerms:
    return _entry(_text(claim.entry), tuple(entrypoints))


def read_through(claim: Claim) -> ThroughTerms:
    return _through(_text(claim.through), _text(claim.exit))


def read_exit(claim: Claim) -> ExitTerms:
    return _exit(_text(claim.exit))
