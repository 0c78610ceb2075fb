"""Seeded inputs: a picture, and the same as a video and as a camera's raw file."""

import importlib
import struct
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")

# TIFF's field types, each with the struct format of one of its numbers.
BYTE, ASCII, SHORT, LONG, RATIONAL, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 10
FORMATS = {BYTE: "B", ASCII: "B", SHORT: "H", LONG: "I", RATIONAL: "I", SIGNED_RATIONAL: "i"}


def picture(width: int, height: int) -> Any:
    """RGB from 0 to 1. Like a photograph, it has smooth areas, edges, highlights and noise."""
    random = np.random.default_rng(3)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    waves = [np.sin(x * across + y * down) for across, down in random.random((3, 2)) / 50]
    pixels = 0.4 + 0.25 * np.stack(waves, axis=2)
    for left, top, across, down in random.integers(0, (width, height, 160, 160), (300, 4)):
        patch = pixels[top : top + down, left : left + across]
        patch[...] = 0.4 * patch + 0.85 * random.random(3) ** 2
    return np.clip(pixels + random.normal(0, 0.01, pixels.shape), 0, 1)


def write_picture(path: Path, width: int, height: int) -> None:
    np.save(path, (picture(width, height) * 255).astype(np.uint8))


def write_video(path: Path, width: int, height: int, frames: int) -> None:
    """Pans over the picture, in the YUV4MPEG2 format."""
    scene = (picture(width + 4 * frames, height) * 255).astype(np.uint8)
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 C420jpeg\n".encode())
        for frame in range(frames):
            view = scene[:, 4 * frame : 4 * frame + width]
            planes = view[..., 0], view[::2, ::2, 1], view[::2, ::2, 2]
            file.write(b"FRAME\n" + b"".join(plane.tobytes() for plane in planes))


def write_raw_photo(path: Path, width: int, height: int) -> None:
    """The picture behind a Bayer filter, as a DNG file of 14 bits."""
    pattern = [0, 1, 1, 2]
    colours = np.tile(np.reshape(pattern, (2, 2, 1)), (height // 2, width // 2, 1))
    scene = picture(width, height) ** 2.2
    # A sensor's filters overlap, so it never sees a pure colour.
    scene = (scene + scene.mean(axis=2, keepdims=True)) / 2
    light = np.take_along_axis(scene, colours, axis=2)
    samples = (light * 16383).astype("<u2").tobytes()
    xyz_to_camera = [3240, -1537, -499, -969, 1876, 42, 56, -204, 1057]
    fields = [
        (254, LONG, [0]),  # the main image
        (256, LONG, [width]),
        (257, LONG, [height]),
        (258, SHORT, [16]),  # bits in a sample
        (259, SHORT, [1]),  # not compressed
        (262, SHORT, [32803]),  # behind a colour filter array
        (271, ASCII, list(b"Generated\0")),  # make
        (272, ASCII, list(b"Bayer\0")),  # model
        (273, LONG, [8]),  # where the samples start
        (277, SHORT, [1]),  # samples in a pixel
        (278, LONG, [height]),  # rows in a strip
        (279, LONG, [len(samples)]),
        (33421, SHORT, [2, 2]),  # the pattern's size
        (33422, BYTE, pattern),
        (50706, BYTE, [1, 4, 0, 0]),  # DNG's version
        (50708, ASCII, list(b"Generated Bayer\0")),
        (50717, LONG, [16383]),  # white
        (50721, SIGNED_RATIONAL, [part for each in xyz_to_camera for part in (each, 1000)]),
        (50728, RATIONAL, [1, 1] * 3),  # the white balance
        (50778, SHORT, [21]),  # the matrix is for daylight
    ]
    body, directory = samples, struct.pack("<H", len(fields))
    for tag, kind, numbers in fields:
        value = struct.pack(f"<{len(numbers)}{FORMATS[kind]}", *numbers)
        if len(value) > 4:
            body, value = body + value, struct.pack("<I", 8 + len(body))
        count = len(numbers) // 2 if kind in (RATIONAL, SIGNED_RATIONAL) else len(numbers)
        directory += struct.pack("<HHI4s", tag, kind, count, value)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory + bytes(4))
