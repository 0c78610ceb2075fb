"""findings.py BUILD: runs each bad habit and its mended form on the built-in runtime, and prints
the findings that each gets and how much faster the mended one is by its own clock."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 3


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def trace(build: Path, habit: str, form: str) -> tuple[float, list[str]]:
    clscope = build / "bin/clscope"
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder) / "run"
        program: list[str | Path] = [build / "bench/viewer/habits", habit, form]
        seconds = output(clscope, "run", "--runtime", "builtin", "-o", recording, "--", *program)
        report = json.loads(output(clscope, "report", recording, "--format", "json"))
    return float(seconds), [finding["id"] for finding in report["findings"]]


def measure(build: Path, habit: str, form: str) -> tuple[float, list[str]]:
    """The median time, and the findings of that run. A first run fills the kernel cache."""
    runs = [trace(build, habit, form) for _ in range(1 + ROUNDS)][1:]
    median = statistics.median_low(seconds for seconds, _ in runs)
    return next(run for run in runs if run[0] == median)


def main() -> int:
    build = Path(sys.argv[1])
    print(f"{'habit':16} {'bad, ms':>8} {'mended':>8} {'speed-up':>8}  findings: bad; mended")
    wrong = 0
    for habit in sys.argv[2:] or output(build / "bench/viewer/habits").split():
        bad, found = measure(build, habit, "bad")
        mended, left = measure(build, habit, "mended")
        wrong += habit not in found or bool(left)
        times = f"{1e3 * bad:8.2f} {1e3 * mended:8.2f} {bad / mended:8.2f}"
        print(f"{habit:16} {times}  {' '.join(found) or 'none'}; {' '.join(left) or 'none'}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
