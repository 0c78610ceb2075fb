"""Prints the applications' figures as Markdown tables."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Sequence

from runs import Times

# A kernel is listed if it has this much of its application's kernel time on any driver.
LISTED_SHARE = 0.03

# A label, and a time on each driver, ours first. What a driver did not run has 0.
Row = tuple[str, Sequence[float]]


@dataclass
class Figures:
    """Each list has an item for each driver, or is empty if it was not measured."""

    name: str
    cold: list[Times] = field(default_factory=list)
    warm: list[Times] = field(default_factory=list)
    kernels: list[dict[str, float]] = field(default_factory=list)


def speed_up(times: Sequence[float]) -> float | None:
    ours, *peers = times
    return min(filter(None, peers)) / ours if ours and any(peers) else None


def number(value: float | None) -> str:
    if not value:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def print_table(title: str, drivers: list[str], rows: list[Row], mean: bool = True) -> None:
    rows = [row for row in rows if row[1]]
    if not rows:
        return
    lines = [[title, *drivers, "speed-up"], ["---", *["---:"] * (len(drivers) + 1)]]
    lines += [[label, *map(number, times), number(speed_up(times))] for label, times in rows]
    ratios = [ratio for _, times in rows if (ratio := speed_up(times))]
    if mean and len(ratios) > 1:
        overall = number(statistics.geometric_mean(ratios))
        lines.append(["geometric mean", *[""] * len(drivers), f"**{overall}**"])
    print(*(f"| {' | '.join(cells)} |" for cells in lines), sep="\n", end="\n\n")


def comparable(drivers: list[dict[str, float]]) -> list[dict[str, float]]:
    """Sums NAME#1, NAME#2 and so on where the drivers were given different numbers of them."""
    counts = Counter(label for kernels in drivers for label in kernels)
    measured = sum(map(bool, drivers))
    uneven = {label.partition("#")[0] for label, count in counts.items() if count < measured}
    merged: list[dict[str, float]] = [defaultdict(float) for _ in drivers]
    for kernels, sums in zip(drivers, merged):
        for label, seconds in kernels.items():
            name = label.partition("#")[0]
            sums[name if name in uneven else label] += seconds
    return merged


def main_kernels(figures: Figures) -> list[Row]:
    drivers = comparable(figures.kernels)
    names = {
        name
        for kernels in drivers
        for name, seconds in kernels.items()
        if seconds >= LISTED_SHARE * sum(kernels.values())
    }
    return [
        (f"{figures.name} `{name}`", [1e3 * kernels.get(name, 0) for kernels in drivers])
        for name in sorted(names)
    ]


def print_tables(drivers: list[str], measured: list[Figures]) -> None:
    tables: dict[str, list[Row]] = {
        "cold run, s": [(each.name, [run.wall for run in each.cold]) for each in measured],
        "cold run, s of CPU": [(each.name, [run.cpu for run in each.cold]) for each in measured],
        "warm run, s": [(each.name, [run.wall for run in each.warm]) for each in measured],
        "all kernels, ms": [
            (each.name, [1e3 * sum(kernels.values()) for kernels in each.kernels])
            for each in measured
        ],
    }
    for title, rows in tables.items():
        print_table(title, drivers, rows)
    rows = [row for figures in measured for row in main_kernels(figures)]
    rows.sort(key=lambda row: speed_up(row[1]) or float("inf"))
    print_table("kernel, ms", drivers, rows, mean=False)
