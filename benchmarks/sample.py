"""Where a command's processor time goes: `python benchmarks/sample.py check --root DIR --no-cache --jobs 1`.

It samples the stack, since `cProfile` inflates code that is made of many small calls. A function's share
includes what it calls. Workers are not sampled.
"""

import signal
import sys
from collections import Counter
from pathlib import Path
from traceback import walk_stack
from types import FrameType

from auditor import cli

_INTERVAL_SECONDS = 0.005
_SHOWN = 100


def main() -> None:
    seen: Counter[tuple[str, str]] = Counter()

    def sample(_: int, top: FrameType | None) -> None:
        seen.update({(frame.f_code.co_filename, frame.f_code.co_qualname) for frame, _ in walk_stack(top)})

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _INTERVAL_SECONDS, _INTERVAL_SECONDS)
    cli.main(sys.argv[1:])
    signal.setitimer(signal.ITIMER_PROF, 0)
    total = max(seen.values())
    for (file, function), count in seen.most_common(_SHOWN):
        print(f"{count / total:6.1%}  {'/'.join(Path(file).parts[-2:])}: {function}", file=sys.stderr)


if __name__ == "__main__":
    main()
