"""Times applications that others wrote on our runtime and its peers, and prints Markdown tables.

The peers are the .icd files in CLSCOPE_BENCH_PEERS, parted by colons.
"""

import argparse
import importlib
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, TypeVar

from catalogue import APPLICATIONS
from drivers import Driver, find_drivers
from runs import Application, RunFailed, Runner, Times
from tables import Figures, print_tables

np: Any = importlib.import_module("numpy")

Value = TypeVar("Value")

FIGURES = "cold", "warm", "kernels"


def is_installed(package: str) -> bool:
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, check=False).stdout == b"installed"


def read_results(runner: Runner) -> dict[str, Any]:
    kind, header = runner.application.result_type, runner.application.result_header
    paths = runner.output.glob("result-*")
    return {path.name: np.fromfile(path, kind, offset=header) for path in paths}


def check_results(runner: Runner, expected: dict[str, Any]) -> None:
    results = read_results(runner)
    if not results or results.keys() != expected.keys():
        raise runner.failure(f"the results are {sorted(results)}, and not {sorted(expected)}")
    for name, reference in expected.items():
        if not reference.size or results[name].size != reference.size:
            raise runner.failure(f"{name} is empty or has another size")
        reference = reference.astype(np.float64)
        error, norm = np.linalg.norm(results[name] - reference), np.linalg.norm(reference)
        if not error <= runner.application.tolerance * norm:
            raise runner.failure(f"{name} differs from our first run's by {error / norm:.2%}")


def median_of_each(runs: list[dict[str, float]]) -> dict[str, float]:
    labels = {label for run in runs for label in run}
    return {label: statistics.median(run.get(label, 0) for run in runs) for label in labels}


class Contest:
    """The drivers' runs of one application. Each run's results must agree with our first run's.

    A peer that fails or disagrees is left out, as long as another peer remains to confirm ours.
    """

    def __init__(self, runners: list[Runner]) -> None:
        self.runners, self.remaining = runners, list(runners)
        self.expected: dict[str, Any] = {}

    def take_turns(self, run: Callable[[Runner], Value], rounds: int) -> dict[str, list[Value]]:
        """Gives the values of `run` by the driver's name."""
        values: dict[str, list[Value]] = {}
        for _ in range(rounds):
            for runner in list(self.remaining):
                try:
                    values.setdefault(runner.driver.name, []).append(run(runner))
                    self.expected = self.expected or read_results(runner)
                    check_results(runner, self.expected)
                except RunFailed as failure:
                    if runner is self.runners[0] or len(self.remaining) <= 2:
                        raise
                    self.remaining.remove(runner)
                    print(f"A peer is left out of {runner.application.name}: {failure}\n")
        return values

    def summarise(
        self, values: dict[str, list[Value]], median: Callable[[list[Value]], Value], absent: Value
    ) -> list[Value]:
        return [
            median(values[runner.driver.name]) if runner in self.remaining else absent
            for runner in self.runners
        ]


def measure(
    application: Application, drivers: list[Driver], folder: Path, options: argparse.Namespace
) -> Figures:
    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    application.make_inputs(folder / "inputs")
    runners = [Runner(application, driver, folder) for driver in drivers]
    for runner in runners:
        if "cold" in options.figures or not runner.cache.exists():
            application.configure(runner)
            runner.empty_caches()

    # Whichever figures are wanted, the first run fills the caches and a traced one proves that the
    # command launches kernels.
    contest, wanted = Contest(runners), options.figures
    clscope = options.build.resolve() / "bin/clscope"
    first = contest.take_turns(Runner.run, 1)
    warm = contest.take_turns(Runner.run, options.rounds if "warm" in wanted else 0)
    traced = contest.take_turns(
        lambda runner: runner.kernel_seconds(clscope), options.rounds if "kernels" in wanted else 1
    )
    figures = Figures(application.name)
    if "cold" in wanted:
        figures.cold = contest.summarise(first, statistics.median_low, Times(0, 0))
    if "warm" in wanted:
        figures.warm = contest.summarise(warm, statistics.median_low, Times(0, 0))
    if "kernels" in wanted:
        figures.kernels = contest.summarise(traced, median_of_each, {})
    return figures


def parse_arguments() -> argparse.Namespace:
    names = [application.name for application in APPLICATIONS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="clscope's build folder")
    parser.add_argument("names", nargs="*", help=f"only these of {', '.join(names)}")
    parser.add_argument(
        "--figures",
        type=lambda text: text.split(","),
        default=FIGURES,
        help=f"only these of {','.join(FIGURES)}",
    )
    parser.add_argument("--rounds", type=int, default=3, help="of warm runs and of traced runs")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="work here, and leave the caches, logs and recordings for the next time",
    )
    options = parser.parse_intermixed_args()
    for given, known in (options.names, names), (options.figures, FIGURES):
        for unknown in set(given) - set(known):
            parser.error(f"{unknown} is not one of {', '.join(known)}")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if not (options.build / "lib/libclscope-cpu.so").exists():
        parser.error(f"{options.build} has no lib/libclscope-cpu.so")
    return options


def main() -> int:
    options = parse_arguments()
    drivers = find_drivers(options.build / "lib/libclscope-cpu.so")
    measured, status = [], 0
    with tempfile.TemporaryDirectory(prefix="clscope-bench-") as temporary:
        root = (options.keep or Path(temporary)).resolve()
        for application in APPLICATIONS:
            name = application.name
            if options.names and name not in options.names:
                continue
            if missing := [each for each in application.packages if not is_installed(each)]:
                print(f"{name} is skipped: install {' and '.join(missing)}\n")
                continue
            print(f"running {name}", file=sys.stderr)
            try:
                measured.append(measure(application, drivers, root / name, options))
            except RunFailed as failure:
                print(f"{name} failed: {failure}\n")
                status = 1
    print_tables([driver.name for driver in drivers], measured)
    return status


if __name__ == "__main__":
    sys.exit(main())
