#!/usr/bin/python3
"""Sets what `clscope simulate` predicts, from a recording on equal cores, beside emulated runs.

usage: prediction.py CLSCOPE PROGRAM [ARGUMENT...]
"""

import json
import statistics
import subprocess
import sys
import tempfile

SPEEDS = "1,0.4"
ROUNDS = 5
SCHEDULERS = ["static", "dynamic", "guided", "steal", "p-only", "e-only", "hybrid"]


def clscope(*arguments: str) -> str:
    command = [sys.argv[1], *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def kernel_ns(subcommand: str, scheduler: str, *arguments: str) -> int:
    output = clscope(subcommand, "--format", "json", "--schedulers", scheduler, *arguments)
    return int(json.loads(output)["runs"][0]["kernel_ns"])


def error(scheduler: str, program: list[str]) -> float:
    """Each recording is made just before its emulated run, as the machine's speed drifts."""
    with tempfile.TemporaryDirectory() as scratch:
        equal, emulated = f"{scratch}/equal", f"{scratch}/emulated"
        clscope("run", "-o", equal, "--runtime", "builtin", "--", *program)
        options = ["-o", emulated, "--repeats", "1", "--emulate-cores", SPEEDS]
        measured = kernel_ns("compare", scheduler, *options, "--", *program)
        return kernel_ns("simulate", scheduler, equal, "--cores", SPEEDS) / measured - 1


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print(f"The simulated time over the emulated one, on speeds {SPEEDS}; target: within 5%")
    for scheduler in SCHEDULERS:
        errors = [error(scheduler, sys.argv[2:]) for _ in range(ROUNDS)]
        print(f"  {scheduler:8} {statistics.median(errors):+.1%}", flush=True)


if __name__ == "__main__":
    main()
