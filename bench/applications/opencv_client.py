"""Runs common OpenCV functions on a UMat, and writes each result to a file result-NAME.

    opencv_client.py PICTURE.npy
"""

import importlib
import sys
from typing import Any, Callable

np: Any = importlib.import_module("numpy")
cv: Any = importlib.import_module("cv2")

CALLS_OF_EACH = 3


def main() -> None:
    if not cv.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device")
    pixels = np.load(sys.argv[1])
    height, width, _ = pixels.shape
    colour = cv.UMat(pixels)
    grey = cv.cvtColor(colour, cv.COLOR_RGB2GRAY)
    small = cv.pyrDown(grey)
    moved = cv.warpAffine(small, np.float32([[1, 0, 2], [0, 1, 1]]), (width // 2, height // 2))
    rotation = cv.getRotationMatrix2D((width / 2, height / 2), 10, 1)
    flow_settings = 0.5, 3, 15, 3, 5, 1.2, 0
    functions: dict[str, Callable[[], Any]] = {
        "cvtColor": lambda: cv.cvtColor(colour, cv.COLOR_RGB2HSV),
        "resize": lambda: cv.resize(colour, (width * 3 // 4, height * 3 // 4)),
        "warpAffine": lambda: cv.warpAffine(colour, rotation, (width, height)),
        "GaussianBlur": lambda: cv.GaussianBlur(colour, (7, 7), 1.5),
        "medianBlur": lambda: cv.medianBlur(grey, 5),
        "bilateralFilter": lambda: cv.bilateralFilter(grey, 5, 30, 3),
        "dilate": lambda: cv.dilate(grey, np.ones((5, 5), np.uint8)),
        "Sobel": lambda: cv.Sobel(grey, cv.CV_16S, 1, 0),
        "Canny": lambda: cv.Canny(grey, 50, 150),
        "cornerHarris": lambda: cv.cornerHarris(grey, 3, 3, 0.04),
        "equalizeHist": lambda: cv.equalizeHist(grey),
        "integral": lambda: cv.integral(grey),
        "Farneback": lambda: cv.calcOpticalFlowFarneback(small, moved, None, *flow_settings),
    }
    for name, function in functions.items():
        for _ in range(CALLS_OF_EACH):
            result = function()
        result.get().astype(np.float32).tofile(f"result-{name}")


if __name__ == "__main__":
    main()
