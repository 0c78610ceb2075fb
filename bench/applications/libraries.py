"""Times single calls of libraries on our runtime and its peers.

    libraries.py PATH/libclscope-cpu.so [PART OF A NAME...]

The peers are the .icd files in CLSCOPE_BENCH_PEERS, parted by colons.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from drivers import find_drivers
from routines import clblast_routines, make_queue, pyopencl_routines

SECONDS_FOR_EACH = 0.15


def measure(wanted: list[str]) -> dict[str, float]:
    queue = make_queue()
    medians = {}
    for routines in clblast_routines, pyopencl_routines:
        for name, work, result, is_right in routines(queue):
            if wanted and not any(part in name for part in wanted):
                continue
            work()
            if not is_right(result()):
                raise RuntimeError(f"{name} gave a wrong result")
            times: list[float] = []
            while len(times) < 3 or sum(times) < SECONDS_FOR_EACH:
                start = time.perf_counter()
                work()
                queue.finish()
                times.append(time.perf_counter() - start)
            medians[name] = statistics.median(times)
    return medians


def main() -> None:
    if sys.argv[1] == "--measure":
        print(json.dumps(measure(sys.argv[2:])))
        return
    drivers = find_drivers(Path(sys.argv[1]))
    command = [sys.executable, "-W", "ignore", __file__, "--measure", *sys.argv[2:]]
    ours, *others = (
        json.loads(subprocess.check_output(command, env={**os.environ, **driver.environment}))
        for driver in drivers
    )
    print(" " * 28, *(f"{driver.name:>18}" for driver in drivers), " speed-up")
    for name, seconds in ours.items():
        theirs = [other[name] for other in others]
        print(
            f"{name:28}",
            *(f"{each * 1e3:15.3f} ms" for each in (seconds, *theirs)),
            f"{min(theirs) / seconds:9.2f}" if theirs else "",
        )


if __name__ == "__main__":
    main()
