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
from runs import Application, RunFailed, Runner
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
            raise runner.failure(f"{name} differs from the first run's by {error / norm:.2%}")


def median_of_each(runs: list[dict[str, float]]) -> dict[str, float]:
    labels = {label for run in runs for label in run}
    return {label: statistics.median(run.get(label, 0) for run in runs) for label in labels}


def measure(
    application: Application, drivers: list[Driver], folder: Path, options: argparse.Namespace
) -> Figures:
    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    application.make_inputs(folder / "inputs")
    runners = [Runner(application, driver, folder) for driver in drivers]
    clscope = options.build.resolve() / "bin/clscope"
    expected: dict[str, Any] = {}

    def take_turns(action: Callable[[Runner], Value], rounds: int = 1) -> list[list[Value]]:
        """Gives each driver's values. The results of every run must agree with the first's."""
        values: list[list[Value]] = [[] for _ in runners]
        for _ in range(rounds):
            for runner, own in zip(runners, values):
                own.append(action(runner))
                expected.update(expected or read_results(runner))
                check_results(runner, expected)
        return values

    for runner in runners:
        if "cold" in options.figures or not runner.cache.exists():
            application.configure(runner)
            runner.empty_caches()
    figures = Figures(application.name)
    first = take_turns(Runner.run)
    if "cold" in options.figures:
        figures.cold = [times for (times,) in first]
    if "warm" in options.figures:
        warm = take_turns(Runner.run, options.rounds)
        figures.warm = [statistics.median_low(runs) for runs in warm]
    # Whichever figures are wanted, one traced run shows that the command launches kernels.
    rounds = options.rounds if "kernels" in options.figures else 1
    traced = take_turns(lambda runner: runner.kernel_seconds(clscope), rounds)
    if "kernels" in options.figures:
        figures.kernels = list(map(median_of_each, traced))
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
