"""Runs one application on one driver, in a folder that holds every cache of the two."""

import ctypes
import json
import os
import re
import resource
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from drivers import Driver

PR_SET_CHILD_SUBREAPER = 36


class RunFailed(Exception):
    pass


class Times(NamedTuple):
    wall: float
    cpu: float


@dataclass(frozen=True)
class Application:
    name: str
    packages: list[str]
    # It runs in an empty folder, finds its inputs in INPUTS, and leaves its results as result-*.
    command: list[str]
    # Writes the inputs, which all drivers share, into the given folder.
    make_inputs: Callable[[Path], object] = lambda folder: None
    # Changes the application's settings for one driver, before anything is timed.
    configure: Callable[["Runner"], None] = lambda runner: None
    environment: dict[str, str] = field(default_factory=dict)
    # A result is a header of this many bytes, then numbers of this numpy type.
    result_header: int = 0
    result_type: str = "float32"
    # The relative RMS difference that is allowed between the results of two runs.
    tolerance: float = 0
    # For a program that can do without OpenCL: a pattern of its output that shows that it did not.
    proof_of_opencl: str = ""


INPUTS = "../../inputs"


def children_cpu_seconds() -> float:
    """Waits for all descendants, so that a compiler that outlives its program is counted too."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Runner:
    def __init__(self, application: Application, driver: Driver, parent: Path) -> None:
        self.application, self.driver = application, driver
        self.folder = parent / driver.name
        self.cache = self.folder / "cache"
        self.output = self.folder / "output"
        self.folder.mkdir(exist_ok=True)
        self.environment = {
            **os.environ,
            "HOME": str(self.folder),
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "XDG_DATA_HOME": str(self.folder / "data"),
            "XDG_CACHE_HOME": str(self.cache / "application"),
            "CLSCOPE_CACHE_DIR": str(self.cache / "driver"),
            "POCL_CACHE_DIR": str(self.cache / "driver"),
            **driver.environment,
            **application.environment,
        }
        self.environment.pop("OCL_ICD_FILENAMES", None)
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))

    def failure(self, what: str) -> RunFailed:
        return RunFailed(f"on {self.driver.name}, {what}")

    def empty_caches(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)
        for owner in "application", "driver":
            (self.cache / owner).mkdir(mode=0o700, parents=True)

    def execute(self, command: Sequence[str], proof: str = "") -> Times:
        """Times a command, which must succeed and print something that matches `proof`."""
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        log = self.folder / "log"
        with log.open("w") as file:
            cpu, start = children_cpu_seconds(), time.perf_counter()
            status = subprocess.call(
                command,
                cwd=self.output,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
            times = Times(time.perf_counter() - start, children_cpu_seconds() - cpu)
        text = log.read_text(errors="replace")
        if status or not re.search(proof, text):
            cause = f"it ended with status {status}" if status else "it did not use OpenCL"
            raise self.failure("\n    ".join([f"{cause}:", *text.splitlines()[-10:]]))
        return times

    def run(self, launcher: Sequence[str] = ()) -> Times:
        command = [*launcher, *self.application.command]
        return self.execute(command, self.application.proof_of_opencl)

    def kernel_seconds(self, clscope: Path) -> dict[str, float]:
        """Traces a run, and gives the time of each kernel by its label in the report."""
        recording = str(self.folder / "recording")
        options = ["--runtime", "system", "--events", "kernels", "--force", "--output", recording]
        self.run([str(clscope), "run", *options, "--"])
        report = json.loads(subprocess.check_output([clscope, "report", "-f", "json", recording]))
        if report["lost_events"]:
            raise self.failure("the recording lost events")
        seconds = {row["label"]: (row["total_ns"] or 0) / 1e9 for row in report["kernels"]}
        if not any(seconds.values()):
            raise self.failure("it ran no kernel")
        return seconds
