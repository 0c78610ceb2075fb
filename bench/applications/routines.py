"""Calls of CLBlast, clFFT and pyopencl's algorithms, on seeded data in pyopencl's arrays."""

import ctypes
import functools
import importlib
from typing import Any, Callable, Iterator, NamedTuple

# These have no type information.
np: Any = importlib.import_module("numpy")
cl: Any = importlib.import_module("pyopencl")
for part in "array", "algorithm", "scan":
    importlib.import_module(f"pyopencl.{part}")

ROW_MAJOR, PLAIN, TRANSPOSED, UPPER = 101, 111, 112, 121
CLFFT_FORWARD, CLFFT_OUT_OF_PLACE, CLFFT_PLANAR = -1, 2, 2


class Routine(NamedTuple):
    name: str
    work: Callable[[], object]
    result: Callable[[], Any]
    # Checks the result of the first call against numpy's.
    is_right: Callable[[Any], bool]


@functools.cache
def shared_context() -> Any:
    """Kept for good: Intel's runtime invalidates a released context although its queue lives."""
    return cl.Context(cl.get_platforms()[0].get_devices())


def make_queue() -> Any:
    return cl.CommandQueue(shared_context())


def call(library: str, function: str, *arguments: Any) -> None:
    if status := ctypes.CDLL(library)[function](*arguments):
        raise RuntimeError(f"{function} failed with {status}")


def handle(wrapper: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(wrapper.int_ptr)


def call_clblast(queue: Any, name: str, *arguments: Any) -> None:
    """Passes an array as a buffer and an offset of 0."""
    converted: list[object] = []
    for argument in arguments:
        if isinstance(argument, cl.array.Array):
            converted += [handle(argument.data), ctypes.c_size_t(0)]
        else:
            kind = ctypes.c_float if isinstance(argument, float) else ctypes.c_size_t
            converted.append(kind(argument))
    call("libclblast.so.1", f"CLBlastS{name}", *converted, ctypes.byref(handle(queue)), None)


def clblast_routines(queue: Any) -> Iterator[Routine]:
    host = np.random.default_rng(1).random(1 << 20, dtype=np.float32)
    a, b, c = (cl.array.to_device(queue, host) for _ in range(3))
    square, small = host.reshape(1024, 1024), host[: 256 * 256].reshape(256, 256)

    def routine(title: str, expected: Any, name: str, *arguments: Any) -> Routine:
        return Routine(
            f"CLBlast {title}",
            lambda: call_clblast(queue, name, *arguments),
            lambda: c.get()[: expected.size],
            lambda result: bool(np.allclose(result, expected.ravel(), rtol=1e-3)),
        )

    for n, matrix in (1024, square), (256, small):
        form = ROW_MAJOR, PLAIN, PLAIN, n, n, n
        yield routine(f"SGEMM, {n}", matrix[:4] @ matrix, "gemm", *form, 1.0, a, n, b, n, 0.0, c, n)
    n, triangle = 256, (ROW_MAJOR, UPPER, PLAIN)
    yield routine("SSYRK, 256", small[0] @ small.T, "syrk", *triangle, n, n, 1.0, a, n, 0.0, c, n)
    n = 1024
    operands = n, n, 1.0, a, n, b, 1, 0.0, c, 1
    yield routine("SGEMV", square @ square[0], "gemv", ROW_MAJOR, PLAIN, *operands)
    flipped = ROW_MAJOR, TRANSPOSED
    yield routine("SGEMV, transposed", square[0] @ square, "gemv", *flipped, *operands)
    yield routine("SDOT", np.square(host).sum(), "dot", host.size, c, a, 1, b, 1)
    yield routine("SOMATCOPY", square.T, "omatcopy", *flipped, n, n, 1.0, a, n, c, n)
    yield routine("SAXPY", c.get() + host, "axpy", host.size, 1.0, a, 1, c, 1)


def clfft_routines(queue: Any) -> Iterator[Routine]:
    """The layout is planar, since Intel's compiler rejects clFFT's interleaved kernels."""
    host = np.random.default_rng(4).standard_normal((2, 1 << 20), dtype=np.float32)
    signal, spectrum = ([cl.array.to_device(queue, plane) for plane in host] for _ in range(2))
    source, target = (
        (ctypes.c_void_p * 2)(*(handle(plane.data) for plane in planes))
        for planes in (signal, spectrum)
    )
    queues = ctypes.byref(handle(queue))

    def clfft(name: str, *arguments: Any) -> None:
        call("libclFFT.so.2", f"clfft{name}", *arguments)

    def routine(*shape: int) -> Routine:
        """As many transforms of this shape as the signal holds."""
        size = int(np.prod(shape))
        plan, batch = ctypes.c_size_t(), host[0].size // size
        lengths = (ctypes.c_size_t * len(shape))(*reversed(shape))
        clfft("CreateDefaultPlan", ctypes.byref(plan), handle(queue.context), len(shape), lengths)
        clfft("SetLayout", plan, CLFFT_PLANAR, CLFFT_PLANAR)
        clfft("SetResultLocation", plan, CLFFT_OUT_OF_PLACE)
        clfft("SetPlanBatchSize", plan, ctypes.c_size_t(batch))
        arguments = plan, CLFFT_FORWARD, 1, queues, 0, None, None, source, target, None

        def is_right(result: Any) -> bool:
            given, got = (real[:size] + 1j * imaginary[:size] for real, imaginary in (host, result))
            expected = np.fft.fftn(given.reshape(shape)).ravel()
            return bool(np.allclose(got, expected, atol=1e-3 * size**0.5))

        return Routine(
            f"clFFT {' x '.join(map(str, shape))}",
            lambda: clfft("EnqueueTransform", *arguments),
            lambda: np.stack([plane.get()[: batch * size] for plane in spectrum]),
            is_right,
        )

    clfft("Setup", None)
    for shape in (1024,), (1000,), (65536,), (512, 512), (64, 64, 64):
        yield routine(*shape)
    clfft("Teardown")


def pyopencl_routines(queue: Any) -> Iterator[Routine]:
    host = np.random.default_rng(2).integers(0, 1000, 1 << 20, dtype=np.int32)
    values = cl.array.to_device(queue, host)
    sums = cl.array.empty_like(values)
    scan = cl.scan.InclusiveScanKernel(queue.context, np.int32, "a + b", neutral="0")
    sort = cl.algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])

    latest: Any = None

    def add_up() -> None:
        nonlocal latest
        latest = cl.array.sum(values).get()

    def put_in_order() -> None:
        nonlocal latest
        latest = sort(values, key_bits=10)[0][0]

    def same_as(expected: Callable[[Any], Any]) -> Callable[[Any], bool]:
        return lambda result: bool((result == expected(host)).all())

    yield Routine("pyopencl reduction", add_up, lambda: latest, same_as(np.sum))
    yield Routine("pyopencl scan", lambda: scan(values, sums), sums.get, same_as(np.cumsum))
    yield Routine("pyopencl sort", put_in_order, lambda: latest.get(), same_as(np.sort))
