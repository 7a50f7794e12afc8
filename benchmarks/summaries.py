"""What the summaries of helpers save on a project: `python benchmarks/summaries.py DIR`.

Two linkers take turns at each test file, and one of them follows every helper. The ratio is of their processor times.
"""

import gc
import sys
import time
from pathlib import Path

from auditor.engine.audits import audit_file
from auditor.engine.pipeline import Engine


def main() -> None:
    root = Path(sys.argv[1])
    linkers = [Engine(root, cache=False, jobs=1).link() for _ in range(2)]
    linkers[1].machine.shelf.call = lambda m, given, manner, follow: follow()
    seconds = [0.0, 0.0]
    gc.disable()
    for number, path in enumerate(filter(linkers[0].may_matter, linkers[0].project.code)):
        for side in (number % 2, 1 - number % 2):
            start = time.process_time()
            audit_file(linkers[side], path)
            gc.collect(0)
            seconds[side] += time.process_time() - start
    print(f"{root.name}: {seconds[0]:.1f} s with summaries, {seconds[1]:.1f} s without: {seconds[0] / seconds[1]:.2f}")


if __name__ == "__main__":
    main()
