"""Times CLBlast's routines and pyopencl's algorithms on our runtime and its peers.

    libraries.py PATH/libclscope-cpu.so [PART OF A NAME...]

The peers are the .icd files in CLSCOPE_BENCH_PEERS, parted by colons.
"""

import ctypes
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from typing import Any, Callable, Iterator

ROW_MAJOR, PLAIN, TRANSPOSED, UPPER = 101, 111, 112, 121
SECONDS_FOR_EACH = 0.15

# A name, the work, and a check of its result.
Case = tuple[str, Callable[[], object], Callable[[], bool]]

# These have no type information.
np: Any = importlib.import_module("numpy")
cl: Any = importlib.import_module("pyopencl")
for part in "array", "algorithm", "scan":
    importlib.import_module(f"pyopencl.{part}")


def call_clblast(queue: Any, name: str, *arguments: Any) -> None:
    """Passes an array as a buffer and an offset of 0."""
    converted: list[object] = []
    for argument in arguments:
        if isinstance(argument, cl.array.Array):
            converted += [ctypes.c_void_p(argument.data.int_ptr), ctypes.c_size_t(0)]
        else:
            kind = ctypes.c_float if isinstance(argument, float) else ctypes.c_size_t
            converted.append(kind(argument))
    routine = ctypes.CDLL("libclblast.so.1")[f"CLBlastS{name}"]
    if routine(*converted, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None):
        raise RuntimeError(f"CLBlast's {name} failed")


def clblast_cases(queue: Any) -> Iterator[Case]:
    host = np.random.default_rng(1).random(1 << 20, dtype=np.float32)
    a, b, c = (cl.array.to_device(queue, host) for _ in range(3))
    square, small = host.reshape(1024, 1024), host[: 256 * 256].reshape(256, 256)

    def case(title: str, expected: Any, name: str, *arguments: Any) -> Case:
        def check() -> bool:
            return bool(np.allclose(c.get()[: expected.size], expected.ravel(), rtol=1e-3))

        return f"CLBlast {title}", lambda: call_clblast(queue, name, *arguments), check

    for n, matrix in (1024, square), (256, small):
        yield case(
            f"SGEMM, {n}",
            matrix[:4] @ matrix,
            "gemm",
            ROW_MAJOR,
            PLAIN,
            PLAIN,
            n,
            n,
            n,
            1.0,
            a,
            n,
            b,
            n,
            0.0,
            c,
            n,
        )
    yield case(
        "SSYRK, 256",
        small[0] @ small.T,
        "syrk",
        ROW_MAJOR,
        UPPER,
        PLAIN,
        256,
        256,
        1.0,
        a,
        256,
        0.0,
        c,
        256,
    )
    for title, form, matrix in ("SGEMV", PLAIN, square), (
        "SGEMV, transposed",
        TRANSPOSED,
        square.T,
    ):
        yield case(
            title,
            matrix @ square[0],
            "gemv",
            ROW_MAJOR,
            form,
            1024,
            1024,
            1.0,
            a,
            1024,
            b,
            1,
            0.0,
            c,
            1,
        )
    yield case("SDOT", np.square(host).sum(), "dot", host.size, c, a, 1, b, 1)
    yield case(
        "SOMATCOPY", square.T, "omatcopy", ROW_MAJOR, TRANSPOSED, 1024, 1024, 1.0, a, 1024, c, 1024
    )
    yield case("SAXPY", c.get() + host, "axpy", host.size, 1.0, a, 1, c, 1)


def pyopencl_cases(queue: Any) -> Iterator[Case]:
    host = np.random.default_rng(2).integers(0, 1000, 1 << 20, dtype=np.int32)
    values = cl.array.to_device(queue, host)
    sums = cl.array.empty_like(values)
    scan = cl.scan.InclusiveScanKernel(queue.context, np.int32, "a + b", neutral="0")
    sort = cl.algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])

    def total() -> Any:
        return cl.array.sum(values).get()

    def ordered() -> Any:
        return sort(values, key_bits=10)[0][0]

    def same(array: Any, expected: Any) -> bool:
        return bool((array.get() == expected).all())

    yield "pyopencl reduction", total, lambda: bool(total() == host.sum())
    yield "pyopencl scan", lambda: scan(values, sums), lambda: same(sums, host.cumsum())
    yield "pyopencl sort", ordered, lambda: same(ordered(), np.sort(host))


def measure(wanted: list[str]) -> dict[str, float]:
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    medians = {}
    for cases in clblast_cases, pyopencl_cases:
        for name, work, check in cases(queue):
            if wanted and not any(part in name for part in wanted):
                continue
            work()
            if not check():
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
    peers = filter(None, os.environ.get("CLSCOPE_BENCH_PEERS", "").split(":"))
    drivers = [os.path.abspath(sys.argv[1]), *peers]
    command = [sys.executable, "-W", "ignore", __file__, "--measure", *sys.argv[2:]]
    ours, *others = (
        json.loads(subprocess.check_output(command, env={**os.environ, "OCL_ICD_VENDORS": driver}))
        for driver in drivers
    )
    print(" " * 28, *(f"{os.path.basename(driver):>18}" for driver in drivers), " speed-up")
    for name, seconds in ours.items():
        theirs = [other[name] for other in others]
        print(
            f"{name:28}",
            *(f"{each * 1e3:15.3f} ms" for each in (seconds, *theirs)),
            f"{min(theirs) / seconds:9.2f}" if theirs else "",
        )


if __name__ == "__main__":
    main()
