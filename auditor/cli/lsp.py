"""`audit lsp`: the language server, on stdio."""

import argparse

EXAMPLES = """\
examples:
  audit lsp

An editor starts this command. It finds each open file's project, and that project's config, by itself."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some clients always pass it")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def run(args: argparse.Namespace) -> int:
    from auditor.lsp.server import serve

    return serve(cache=not args.no_cache)
