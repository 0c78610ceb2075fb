"""Every call is recorded once, by whichever route it comes."""

import re
import shutil

import harness
import pytest
from harness import LAYER, PYTHON, clscope, run
from layer.tracing import BUILT, LAUNCHES, MOCK, WHOLE, Trace, client, drivers, on, preloaded, trace

OTHER = BUILT / "liblayer_other_layer.so"
ROUTES = {
    "preload": {"LD_PRELOAD": LAYER},
    "layer": {"OPENCL_LAYERS": LAYER},
    "both": {"LD_PRELOAD": LAYER, "OPENCL_LAYERS": LAYER},
    "named twice": {"OPENCL_LAYERS": f"{LAYER}:{LAYER}"},
    "below another": {"OPENCL_LAYERS": f"{LAYER}:{OTHER}"},
    "above another": {"OPENCL_LAYERS": f"{OTHER}:{LAYER}"},
    "preload beside another": {"LD_PRELOAD": LAYER, "OPENCL_LAYERS": OTHER},
}
OPENER_CALLS = dict.fromkeys(
    """clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clCreateContext clCreateCommandQueue
    clCreateBuffer clEnqueueWriteBuffer clReleaseMemObject clReleaseCommandQueue
    clReleaseContext""".split(),
    1,
)


@pytest.mark.uninstrumented
def test_every_function_of_the_loader_is_wrapped():
    def functions(library):
        symbols = run("nm", "--dynamic", "--defined-only", library).stdout
        return set(re.findall(r" T (cl[A-Z]\w*)", symbols))

    [loader] = re.findall(r"libOpenCL.so.1 => (\S+)", run("ldd", client("endings")).stdout)
    assert len(functions(loader)) > 130
    assert functions(loader) <= functions(LAYER)


def check_whole(directory):
    traced = Trace(directory)
    assert traced.calls() == WHOLE
    assert traced.launches() == {"increment": LAUNCHES}
    assert traced.complete()
    traced.check_times()


@drivers("builtin", "pocl")
@pytest.mark.parametrize("route", ROUTES)
def test_linked(tmp_path, driver, route):
    env = {**ROUTES[route], **on(driver), "CLSCOPE_OUTPUT": tmp_path}
    result = run(client("endings"), "return", env=env)
    assert result.stdout.count("other layer") == (LAUNCHES if "another" in route else 0)
    check_whole(tmp_path)
    assert (tmp_path / "trace.pftrace").stat().st_size


@drivers("builtin", "pocl")
@pytest.mark.parametrize("route", ["preload", "layer"])
def test_dlopen(tmp_path, driver, route):
    run(client("opener"), env={**ROUTES[route], **on(driver), "CLSCOPE_OUTPUT": tmp_path})
    assert Trace(tmp_path).calls() == OPENER_CALLS


@drivers("builtin", "pocl")
def test_constructor_and_destructor(tmp_path, driver):
    traced = trace(tmp_path, driver, "eager", "return")
    assert traced.calls() == WHOLE + WHOLE + type(WHOLE)(clGetPlatformIDs=1)
    assert traced.launches() == {"increment": 2 * LAUNCHES}


@drivers("builtin", "pocl")
def test_exit_handler(tmp_path, driver):
    traced = trace(tmp_path, driver, "endings", "atexit")
    assert traced.launches() == {"increment": 2 * LAUNCHES}
    assert traced.complete()


@pytest.mark.uninstrumented
@drivers("builtin", "pocl")
@pytest.mark.parametrize("route", ["preload", "layer"])
def test_pyopencl(tmp_path, driver, route):
    script = """
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void one(global int *n) { *n = 1; }").build()
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
for _ in range(3):
    program.one(queue, (1,), None, buffer)
cl.enqueue_copy(queue, numpy.zeros(1, numpy.int32), buffer)
"""
    run(PYTHON, "-c", script, env={**ROUTES[route], **on(driver), "CLSCOPE_OUTPUT": tmp_path})
    traced = Trace(tmp_path)
    assert traced.launches() == {"one": 3}
    assert len(traced.of("kernel")) == 1
    assert traced.calls()["clEnqueueReadBuffer"] == 1


def vendors_folder(tmp_path, *libraries):
    folder = tmp_path / "vendors"
    folder.mkdir()
    for index, library in enumerate(libraries):
        (folder / f"{index}.icd").write_text(f"{library}\n")
    return folder


@pytest.mark.uninstrumented
@pytest.mark.parametrize("library", [harness.RUNTIME, "libpocl.so.2"], ids=["builtin", "pocl"])
@pytest.mark.parametrize("loader", ["CLSCOPE_TEST_KHRONOS_LOADER", "CLSCOPE_TEST_LAYERLESS_LOADER"])
def test_other_loaders(tmp_path, loader, library):
    env = {
        "LD_LIBRARY_PATH": harness.named_by(loader),
        "OCL_ICD_VENDORS": vendors_folder(tmp_path, library),
    }
    for route in ["preload", "both"] + ["layer"] * ("KHRONOS" in loader):
        output = {"CLSCOPE_OUTPUT": tmp_path / route}
        run(client("endings"), "return", env={**env, **ROUTES[route], **output})
        check_whole(tmp_path / route)
    run(client("opener"), env={**env, **ROUTES["preload"], "CLSCOPE_OUTPUT": tmp_path / "bare"})
    assert Trace(tmp_path / "bare").calls() == OPENER_CALLS
    clscope("run", "-o", tmp_path / "opened", "--", client("opener"), env=env)
    assert Trace(tmp_path / "opened").calls() == OPENER_CALLS


def test_builtin_steps_in_only_without_a_platform(tmp_path):
    empty = {"OCL_ICD_VENDORS": vendors_folder(tmp_path)}
    clscope("run", "-o", tmp_path / "linked", "--", client("endings"), "return", env=empty)
    check_whole(tmp_path / "linked")
    assert [device["builtin"] for device in Trace(tmp_path / "linked").of("device")] == [1]

    bare = {**empty, **ROUTES["preload"], "CLSCOPE_OUTPUT": tmp_path / "bare"}
    assert "clscope" in run(client("opener"), env=bare).stdout
    assert Trace(tmp_path / "bare").calls() == OPENER_CALLS

    def platform(*options, env, status=0):
        command = ["run", "-f", "-o", tmp_path / "out", *options, "--", client("opener")]
        return clscope(*command, env=env, status=status).stdout

    assert "clscope" in platform(env=empty)
    assert Trace(tmp_path / "out").calls() == OPENER_CALLS
    assert platform("--runtime", "system", env=empty, status=1) == ""
    assert platform(env=on("mock")) == "MOCK\n"
    assert "clscope" in platform("--runtime", "builtin", env=on("mock"))


@pytest.mark.parametrize("route", ["preload", "layer"])
def test_builtin_by_variable(tmp_path, route):
    env = {**ROUTES[route], **on("mock"), "CLSCOPE_OUTPUT": tmp_path, "CLSCOPE_RUNTIME": "builtin"}
    run(client("endings"), "return", env=env)
    check_whole(tmp_path)
    assert [device["builtin"] for device in Trace(tmp_path).of("device")] == [1]


def test_second_installation_stays_out(tmp_path):
    copy = shutil.copy(LAYER, tmp_path)
    traced = trace(tmp_path / "out", "mock", "endings", "return", OPENCL_LAYERS=copy)
    assert traced.calls() == WHOLE


@pytest.mark.parametrize("route", ["preload", "layer"])
def test_driver_that_calls_back(tmp_path, route):
    env = {**ROUTES[route], **on("mock"), "CLSCOPE_OUTPUT": tmp_path}
    run(client("behaviour"), "bursts", env=env)
    calls = Trace(tmp_path).calls()
    assert (calls["clFinish"], calls["clFlush"]) == (12, 0)


def test_extension_functions_of_two_drivers(tmp_path):
    second = shutil.copy(MOCK, tmp_path / "second.so")
    vendors = vendors_folder(tmp_path, MOCK, second)
    traced = trace(tmp_path / "out", "mock", "extensions", OCL_ICD_VENDORS=vendors)
    assert traced.printed.split() == ["2", "2"]
    commands = [(c["call"]["name"], c.get("direction"), c.get("bytes")) for c in traced.commands()]
    assert commands == 2 * [
        ("clEnqueueMemcpyINTEL", 0, 100),
        ("clEnqueueMemcpyINTEL", 1, 60),
        ("clEnqueueCommandBufferKHR", None, None),
    ]
    traced.check_times()
    assert len([call for call in traced.of("call") if call["result"]]) == 2 * 5


@pytest.mark.uninstrumented
def test_process_without_opencl_leaves_nothing(tmp_path):
    env = preloaded(tmp_path / "out", "mock")
    result = run("/bin/sh", "-c", "ls /proc/$$/task | wc -l", env=env)
    assert (result.stdout.strip(), result.stderr) == ("1", "")
    assert not list(tmp_path.iterdir())
