"""The Rust front end."""

from __future__ import annotations

from auditor.languages.base import Language
from auditor.languages.rust.markers import MANIFEST_DIR
from auditor.languages.rust.resolve import RustResolver
from auditor.languages.specifiers import mentioned
from auditor.model.facts import FileFacts


def _extract(source: bytes, dialect: str) -> FileFacts:
    """The grammar loads at first need: a run that finds every file in the cache parses nothing."""
    from auditor.languages.rust.extract import extract

    return extract(source)


def _shipped(source: bytes) -> bytes:
    from auditor.languages.rust.shipping import shipped

    return shipped(source)


LANGUAGE = Language(
    name="rust",
    extract=_extract,
    resolver=RustResolver,
    looks_private=lambda name: False,
    specifiers=mentioned,
    manifests=("Cargo.toml",),
    methods_apart=True,
    generates_names=True,
    folder_files=("mod",),
    inline_tests=(b"#[test", b"::test", b"test]", b"#[rstest", b"#[quickcheck", b"cfg(test)"),
    shipped=_shipped,
    lazy_async=True,
    path_names={MANIFEST_DIR: "package"},
)
