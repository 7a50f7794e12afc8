"""`python -m auditor`, the same as the `audit` command."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the current folder first on the path, where an audited project's `yaml.py` would be run as ours.
    if not sys.flags.safe_path and sys.path[0] != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]

    from auditor.cli import main

    sys.exit(main())
