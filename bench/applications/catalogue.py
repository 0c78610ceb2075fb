"""The applications. To add one, add an entry to APPLICATIONS."""

import hashlib
import re
import struct
import subprocess
import sys
from pathlib import Path

import inputs
from runs import INPUTS, Application, Runner

HERE = Path(__file__).resolve().parent

# Beside darktable's defaults for a raw file: a module's name, version and parameters.
DARKTABLE_MODULES = [
    ("nlmeans", 2, struct.pack("<4f", 2, 50, 0.5, 1)),
    ("shadhi", 5, struct.pack("<i8fIfi", 0, 100, 50, 0, -50, 0, 50, 100, 50, 127, 1e-6, 1)),
    ("sharpen", 1, struct.pack("<3f", 2, 0.5, 0.5)),
    ("bilat", 3, struct.pack("<i4f", 1, 0.5, 0.5, 0.25, 0.5)),
]
# Without opencl_checksum=OFF, darktable turns OpenCL off when it finds a new device slow.
DARKTABLE = (
    f"darktable-cli {INPUTS}/photo.dng {INPUTS}/edit.xmp result-photo.ppm"
    " --core -d opencl --conf opencl_checksum=OFF"
).split()

# Each runs on the whole input, between an upload and a download in the given pixel format.
FFMPEG_FILTERS = [
    ("yuv420p", "avgblur_opencl=3"),
    ("yuv420p", "boxblur_opencl"),
    ("yuv420p", "convolution_opencl=0m='0 -1 0 -1 5 -1 0 -1 0'"),
    ("yuv420p", "dilation_opencl"),
    ("yuv420p", "erosion_opencl"),
    ("yuv420p", "nlmeans_opencl=r=3"),
    ("yuv420p", "prewitt_opencl"),
    ("yuv420p", "roberts_opencl"),
    ("yuv420p", "sobel_opencl"),
    ("yuv420p", "transpose_opencl"),
    ("yuv420p", "unsharp_opencl"),
    ("yuv420p", "split[a][b];[a][b]overlay_opencl=64:64"),
    ("yuv420p", "split[a][b];[a][b]xfade_opencl=duration=1"),
    ("rgba", "colorkey_opencl=gray:0.2:0.1"),
    ("rgba", "pad_opencl=iw+64:ih+64:32:32"),
]

# The last candidate of the mask, so that every driver tries them all.
HASHCAT_MASK, HASHCAT_WORD = "?l?l?l?l?l?l", b"zzzzzz"


def darktable_inputs(folder: Path) -> None:
    inputs.write_raw_photo(folder / "photo.dng", 900, 600)
    history = "".join(
        f'<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1"'
        f' darktable:modversion="{version}" darktable:params="{parameters.hex()}"'
        ' darktable:multi_name="" darktable:multi_priority="0"/>'
        for number, (name, version, parameters) in enumerate(DARKTABLE_MODULES)
    )
    (folder / "edit.xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/"'
        ' darktable:xmp_version="4" darktable:auto_presets_applied="0"'
        f' darktable:iop_order_version="2" darktable:history_end="{len(DARKTABLE_MODULES)}">'
        f"<darktable:history><rdf:Seq>{history}</rdf:Seq></darktable:history>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def darktable_enable_device(runner: Runner) -> None:
    """darktable lists a new CPU device in its settings as disabled, for the user to enable."""
    settings = runner.folder / "config/darktable/darktablerc"
    settings.unlink(missing_ok=True)
    runner.execute(DARKTABLE)
    disabled = re.compile(r"^(cldevice_v4_\w+=(?:\S+ ){7})1", re.MULTILINE)
    settings.write_text(disabled.sub(r"\g<1>0", settings.read_text()))


def ffmpeg_command() -> list[str]:
    command = f"ffmpeg -v error -init_hw_device opencl=cl:0.0 -i {INPUTS}/video.y4m".split()
    for pixels, graph in FFMPEG_FILTERS:
        name = re.findall(r"(\w+)_opencl", graph)[0]
        command += ["-vf", f"format={pixels},hwupload,{graph},hwdownload,format={pixels}"]
        command += ["-f", "rawvideo", f"result-{name}"]
    return command


def hashcat_command() -> list[str]:
    # hashcat would choose -n and -u by timing, which adds launches that differ from run to run.
    options = "-m 0 -a 3 -O -D 1 -n 512 -u 1024 --force --quiet --potfile-disable --restore-disable"
    digest = hashlib.md5(HASHCAT_WORD).hexdigest()
    return f"hashcat {options} --markov-disable -o result-word {digest} {HASHCAT_MASK}".split()


def compile_boost_client(folder: Path) -> None:
    compiler = ["c++", "-O1", "-DCL_TARGET_OPENCL_VERSION=120", str(HERE / "boost_client.cpp")]
    subprocess.check_call([*compiler, "-o", "boost_client", "-lOpenCL"], cwd=folder)


def client(argument: str, script: str = "routines_client.py") -> list[str]:
    return [sys.executable, "-W", "ignore", str(HERE / script), argument]


APPLICATIONS = [
    Application(
        "darktable",
        ["darktable"],
        DARKTABLE,
        make_inputs=darktable_inputs,
        configure=darktable_enable_device,
        result_header=len("P6 900 600 65535 "),
        result_type=">u2",
        tolerance=1e-3,
        proof_of_opencl=r"(?s)\A(?!.*fall(ing)? back).* [1-9]\d* out of \d+ events were successful",
    ),
    Application(
        "ffmpeg",
        ["ffmpeg"],
        ffmpeg_command(),
        make_inputs=lambda folder: inputs.write_video(folder / "video.y4m", 1280, 720, 4),
        result_type="uint8",
        tolerance=0.01,
    ),
    Application("hashcat", ["hashcat"], hashcat_command(), result_type="uint8"),
    Application(
        "opencv",
        ["python3-opencv"],
        client(f"{INPUTS}/picture.npy", "opencv_client.py"),
        make_inputs=lambda folder: inputs.write_picture(folder / "picture.npy", 1280, 720),
        environment={"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_OPENCL_RAISE_ERROR": "1"},
        tolerance=0.01,
    ),
    Application("clblast", ["libclblast1", "python3-pyopencl"], client("clblast"), tolerance=1e-4),
    Application("clfft", ["libclfft2", "python3-pyopencl"], client("clfft"), tolerance=1e-4),
    Application("pyopencl", ["python3-pyopencl"], client("pyopencl"), result_type="int32"),
    Application(
        "boost-compute",
        ["libboost-dev", "g++"],
        [f"{INPUTS}/boost_client"],
        make_inputs=compile_boost_client,
        result_type="int32",
    ),
    Application(
        "silx",
        ["python3-silx", "python3-pyopencl"],
        client(f"{INPUTS}/picture.npy", "silx_client.py"),
        make_inputs=lambda folder: inputs.write_picture(folder / "picture.npy", 512, 512),
        tolerance=1e-3,
    ),
    Application(
        "openmm",
        ["python3-simtk", "libopenmm-plugins"],
        client("water", "openmm_client.py"),
        tolerance=0.01,
    ),
]
