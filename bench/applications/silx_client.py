"""Runs silx's OpenCL image processing, and writes each result to a file result-NAME.

    silx_client.py PICTURE.npy
"""

import importlib
import sys
from typing import Any, Callable

np: Any = importlib.import_module("numpy")
cl: Any = importlib.import_module("pyopencl")

CALLS_OF_EACH = 3
ANGLES = 180


def part(name: str) -> Any:
    return importlib.import_module(f"silx.opencl.{name}")


def main() -> None:
    image = np.load(sys.argv[1]).mean(axis=2, dtype=np.float32)
    context = cl.create_some_context(interactive=False)
    angles = np.linspace(0, np.pi, ANGLES, endpoint=False, dtype=np.float32)
    sinogram = np.ascontiguousarray(image[:ANGLES])
    weights = np.hanning(15).astype(np.float32)

    median = part("medfilt").MedianFilter2D(image.shape, (5, 5), ctx=context)
    convolution = part("convolution").Convolution(image.shape, weights, ctx=context)
    statistics = part("statistics").Statistics(template=image, ctx=context)
    projection = part("projection").Projection(image.shape, angles, ctx=context)
    back = part("backprojection").Backprojection(sinogram.shape, angles=angles, ctx=context)
    functions: dict[str, Callable[[], Any]] = {
        "median": lambda: median.medfilt2d(image),
        "convolution": lambda: convolution(image),
        "statistics": lambda: statistics(image),
        "projection": lambda: projection.projection(image),
        "backprojection": lambda: back.backprojection(sinogram),
    }
    for name, function in functions.items():
        for _ in range(CALLS_OF_EACH):
            result = function()
        np.asarray(result, np.float32).tofile(f"result-{name}")


if __name__ == "__main__":
    main()
