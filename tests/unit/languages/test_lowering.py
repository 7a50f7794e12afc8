import sys
from importlib import import_module

import pytest
import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Parser

from auditor import languages
from auditor.languages.lowering import Lowering, Table
from auditor.model import facts as f

GRAMMARS = {
    "python": [tree_sitter_python.language],
    "go": [tree_sitter_go.language],
    "rust": [tree_sitter_rust.language],
    "typescript": [
        tree_sitter_javascript.language,
        tree_sitter_typescript.language_tsx,
        tree_sitter_typescript.language_typescript,
    ],
}


def kinds_in(language):
    grammars = [Language(load()) for load in GRAMMARS[language]]
    return {grammar.node_kind_for_id(kind) for grammar in grammars for kind in range(grammar.node_kind_count)}


def table_of(language):
    module = import_module(f"auditor.languages.{language}.extract")
    return module.table_for(Language(tree_sitter_javascript.language())) if language == "typescript" else module.TABLE


@pytest.mark.parametrize("language", GRAMMARS)
def test_a_table_names_only_kinds_that_its_grammar_has(language):
    assert table_of(language).names - kinds_in(language) == {"ERROR"}


def test_every_kind_of_go_type_is_read_as_a_type():
    types = {kind for kind in kinds_in("go") if kind.endswith("_type") and not kind.startswith("_")}
    assert types <= table_of("go").names


def test_a_kind_without_a_handler_keeps_the_names_inside_it():
    source = b"if a:  # why\n    b(c)\n"
    grammar = Language(tree_sitter_python.language())
    root = Parser(grammar).parse(source).root_node
    lowered = Lowering(source, Table(grammar, {"identifier": Lowering.name}, {}, {"comment"})).lower(root)
    assert [node.id for node in f.walk(lowered) if isinstance(node, f.Name)] == ["a", "b", "c"]


DEEPEST = {
    "python": "x = " + "[" * 490 + "]" * 490,
    "go": "package a\nvar x = 1" + " + 1" * 490,
    "rust": "fn f() " + "{" * 245 + "}" * 245,
    "typescript": "x = 1" + " + 1" * 490,
}


@pytest.mark.parametrize("language", DEEPEST)
def test_the_deepest_nesting_allowed_is_lowered_under_the_default_recursion_limit(language):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    try:
        facts = languages.load(language).extract(DEEPEST[language].encode(), ".ts")
    finally:
        sys.setrecursionlimit(limit)
    assert facts.body and facts.problem is None
