"""The OpenCL drivers that a benchmark compares, and how a program is given one of them."""

import os
from dataclasses import dataclass
from pathlib import Path

# A driver in PREFIX/etc/OpenCL/vendors may need its own copies of these, from PREFIX/lib. Unless
# they are preloaded, a program that uses them too has loaded the system's older ones by then.
NEWER_LIBRARIES = "libstdc++.so.6", "libtbb.so.12"


@dataclass(frozen=True)
class Driver:
    name: str
    environment: dict[str, str]


def peer(icd: Path) -> Driver:
    environment = {"OCL_ICD_VENDORS": str(icd)}
    paths = [(icd.parent / "../../../lib" / name).resolve() for name in NEWER_LIBRARIES]
    if preloaded := [str(path) for path in paths if path.exists()]:
        environment["LD_PRELOAD"] = ":".join(preloaded)
    return Driver(icd.stem, environment)


def find_drivers(runtime: Path) -> list[Driver]:
    """Our runtime, then the .icd files in CLSCOPE_BENCH_PEERS. No two have the same name."""
    drivers = [Driver("clscope", {"OCL_ICD_VENDORS": str(runtime.resolve())})]
    for path in filter(None, os.environ.get("CLSCOPE_BENCH_PEERS", "").split(":")):
        driver = peer(Path(path).absolute())
        if any(driver.name == other.name for other in drivers):
            driver = Driver(f"{driver.name}-{len(drivers)}", driver.environment)
        drivers.append(driver)
    return drivers
