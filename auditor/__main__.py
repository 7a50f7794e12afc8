"""`python -m auditor`, the same as the `audit` command."""

from auditor.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
