#!/usr/bin/python3
"""Times a new process's first result, with an empty cache and with a full one, beside the peers
that CLSCOPE_BENCH_PEERS lists. Usage: first_result.py [BUILD [ROUNDS]]"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = {"cold": 0.5, "warm": 0.2}


def milliseconds(client: Path, driver: str, program: Path, cache: str) -> float:
    settings = {"OCL_ICD_VENDORS": driver, "CLSCOPE_CACHE_DIR": cache, "POCL_CACHE_DIR": cache}
    return float(subprocess.check_output([client, program], env={**os.environ, **settings}))


def main() -> None:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
    rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    peers = [peer for peer in os.environ.get("CLSCOPE_BENCH_PEERS", "").split(":") if peer]
    drivers = [str(build / "lib/libclscope-cpu.so"), *peers]
    names = ["clscope", *(Path(peer).stem for peer in peers)]
    print(f"{'median, ms':16}", *(f"{name:>14}" for name in names), "  ratio  target")

    for program in sorted(HERE.glob("programs/*.cl")):
        times: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        for driver in drivers * rounds:
            with tempfile.TemporaryDirectory() as cache:
                for state in TARGETS:
                    times[state, driver].append(
                        milliseconds(build / "bench/build/first_result", driver, program, cache)
                    )
        for state, target in TARGETS.items():
            ours, *others = (statistics.median(times[state, driver]) for driver in drivers)
            ratio = f"{ours / min(others):7.2f}" if others else " " * 7
            cells = (f"{time:14.1f}" for time in (ours, *others))
            print(f"{program.stem:11}{state:5}", *cells, ratio, f"{target:7.2f}", flush=True)


if __name__ == "__main__":
    main()
