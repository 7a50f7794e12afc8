"""Whether a mock replaces what a contract's Through names."""

import pytest

from auditor.checks import components
from auditor.checks.context import Context
from auditor.documents.contracts import read_through
from auditor.model.symbols import At, Symbol, replaces
from auditor.model.timeline import Mocked, When

WHEN = When("body", None, True)
AT = At("tests/test_a.py", 0, 0)
FILES = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "src/shop/__init__.py": "from shop.billing.cards import Ledger as Books, charge as take\n",
    "src/shop/billing/__init__.py": "",
    "src/shop/billing/cards.py": "def charge(): pass\nclass Ledger:\n    def post(self): pass\n"
    "class Twin: pass\nclass Far: pass\n",
    "src/shop/billing/vault.py": "class Twin: pass\n",
    "src/shop/auth_middleware.py": "def verify(): pass\n",
    "src/other/far.py": "class Far: pass\n",
    AT.path: "",
}
CARDS = "src/shop/billing/cards.py"
MODULE, CHARGE, LEDGER, POST = (Symbol(CARDS, name, "function") for name in ("", "charge", "Ledger", "Ledger.post"))
EVERY = {"module": MODULE, "charge": CHARGE, "Ledger": LEDGER, "post": POST}

# Each term, and which of those four it is surely replaced with.
TERMS = {
    "`charge`": "module charge",
    "`charge()`": "module charge",
    "`cards.charge`": "module charge",
    "`shop.billing.cards.charge`": "module charge",
    "`crate::billing::cards::charge`": "module charge",
    "`billing.charge`": "module charge",
    "`cards.billing.charge`": "",
    "`other.charge`": "",
    "`refund`": "",
    "Ledger": "module Ledger post",
    "`Ledger.post`": "module Ledger post",
    "`Ledger.void`": "module Ledger",
    "`Ledger.add`": "module Ledger",
    "`post`": "post",
    "`shop.take`": "module charge",
    "`shop.Books`": "module Ledger post",
    "`shop.Books.post`": "module Ledger post",
    "`cards`": "module charge Ledger post",
    "`billing`": "module charge Ledger post",
    "`shop.billing`": "module charge Ledger post",
    "`shop`": "",
    "`other.cards`": "",
    "`cards.py`": "module charge Ledger post",
    "`vault.py`": "",
    "`src/shop/billing/cards.py`": "module charge Ledger post",
    "`billing/cards`": "module charge Ledger post",
    "`./src/shop/**`": "module charge Ledger post",
    "`billing/vault`": "",
    "`other/cards.py`": "",
    "`billing/cards.py:charge`": "module charge",
    "`billing/cards.py:Ledger.post`": "module Ledger post",
    "`billing/vault.py:charge`": "",
    "`example.com/shop/cards.charge`": "module charge",
}


@pytest.fixture
def match(link):
    def matcher(throughs):
        """For each Through, a function that tells how a mock matches it."""
        spec = "".join(
            f"- **R-{at:03}** [integration]: it\n  Through: {each} must NOT be mocked\n"
            for at, each in enumerate(throughs)
        )
        linker = link({**FILES, "specs/a.md": spec}, "type: http, handler: a.py, scope: [src/shop]")
        real = dict(zip(throughs, (read_through(claim).real for claim in linker.project.documents.claims), strict=True))
        return lambda through, mock, **more: components.match(Context(linker), mock, real[through], **more)

    return matcher


def test_terms_that_name_symbols(match):
    found = match(TERMS)

    def surely(term):
        matches = {name: found(term, Mocked(AT, WHEN, (symbol,))) for name, symbol in EVERY.items()}
        return " ".join(name for name, each in matches.items() if each and each[0] == "symbol")

    assert {term: surely(term) for term in TERMS} == TERMS
    assert found("`charge`", Mocked(AT, WHEN, (MODULE,)), whole=False) is None


def test_a_bare_name_is_ambiguous_behind_the_same_entrypoints(match):
    expected = {"`Twin`": "ambiguous", "`cards.Twin`": "symbol", "`Far`": "symbol"}
    found = match(expected)

    mocks = {term: Mocked(AT, WHEN, (Symbol(CARDS, term.strip("`").rpartition(".")[2], "class"),)) for term in expected}

    assert {term: found(term, mock)[0] for term, mock in mocks.items()} == expected
    assert found("`Twin`", Mocked(AT, WHEN, (Symbol("src/shop/billing/vault.py", "Twin", "class"),)))[0] == "ambiguous"


def test_terms_that_name_a_library_or_what_a_double_stands_for(match):
    term = "`stripe.api.Charge`"
    found = match([term])
    libraries = ["stripe", "stripe.api", "stripe.api.Charge().create", "vendor.stripe.api.Charge"]
    others = ["redis", "zope", "stripe.api.Refund", "stripe.api.Account", "api.Charge", "vendor.stripe.zip"]
    doubles = ["Charge", "api", "fakes.Charge", "stripe", "Refund", "Charge.id"]

    assert [name for name in libraries + others if found(term, Mocked(AT, WHEN, (), name))] == libraries
    assert [name for name in doubles if found(term, Mocked(AT, WHEN, (), name, handed_over=AT))] == doubles[:3]
    assert [name for name in doubles if found(term, Mocked(AT, WHEN, (), name, "indirect"))] == doubles[:3]


def test_plain_words_match_when_half_of_them_do(match):
    mock = Mocked(AT, WHEN, (Symbol("src/shop/auth_middleware.py", "verify", "function"),))
    expected = {
        "auth middleware": "auth middleware",
        "authentication": "authentication",
        "token verify": "token verify",
        "token expiry verify": None,
        "token expiry auth verify": "token expiry auth verify",
        "shop": "shop",
        "src": None,
        "ver": None,
        "veri": "veri",
        "Middleware": "middleware",
        "Ledger": None,
    }
    found = match(expected)

    assert {words: found(words, mock) for words in expected} == {
        words: term and ("words", term) for words, term in expected.items()
    }
    assert found("ver", Mocked(AT, WHEN, (), "ver")) == ("words", "ver")
    assert found("Ledger", Mocked(AT, WHEN, (), "my_ledger")) is None


def test_what_goes_with_a_replaced_symbol():
    others = [Symbol(CARDS, "Ledgers", "class"), *(LEDGER._replace(path=path) for path in ("a.py", "z.py"))]

    assert [each for each in (*EVERY.values(), *others) if replaces(LEDGER, each)] == [LEDGER, POST]
    assert [each for each in (*EVERY.values(), *others) if replaces(MODULE, each)] == [*EVERY.values(), others[0]]
