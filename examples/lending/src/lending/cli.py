import argparse

from .fines import fine_for


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="lending")
    parser.add_argument("action", choices=["return"])
    parser.add_argument("--days-late", type=int, default=0)
    args = parser.parse_args(argv)
    print(f"the member owes {fine_for(args.days_late)} cents")
    return 0
