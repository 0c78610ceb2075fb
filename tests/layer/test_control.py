"""Filters, the delay and duration, and clscope.h."""

import time

import pytest
from harness import LAYER, SOURCE, clscope, run
from layer.tracing import LAUNCHES, WHOLE, Trace, client, drivers, on, preloaded, start, trace


def run_filtered(tmp_path, driver, *options):
    program = [client("endings"), "return"]
    clscope("run", "-o", tmp_path / "out", *options, "--", *program, env=on(driver))
    return Trace(tmp_path / "out")


@drivers("builtin", "mock")
@pytest.mark.parametrize("patterns, launches", [("scan,incr*", LAUNCHES), ("decrement", 0)])
def test_kernel_filter(tmp_path, driver, patterns, launches):
    traced = run_filtered(tmp_path, driver, "--kernels", patterns)
    assert len(traced.of("enqueue_kernel")) == launches
    assert len(traced.of("command_times")) == launches + 2
    assert bool(traced.of("work_groups")) == bool(launches and driver == "builtin")
    assert traced.calls() == WHOLE
    omitted = [] if launches else [f"CLSCOPE_KERNELS={patterns}"]
    assert [event["reason"] for event in traced.of("omitted")] == omitted


@drivers("builtin", "mock")
def test_kind_filter(tmp_path, driver):
    traced = run_filtered(tmp_path, driver, "--events", "kernels")
    assert traced.calls() == {"clEnqueueNDRangeKernel": LAUNCHES}
    assert traced.launches() == {"increment": LAUNCHES}
    assert not traced.of("enqueue_transfer", "build", "work_groups", "sample")
    assert [event["calls"] for event in traced.of("omitted")] == [1]


def test_delay(tmp_path):
    env = preloaded(tmp_path, "mock", CLSCOPE_DELAY="1.5")
    with start(client("behaviour"), "on-demand", env=env) as process:
        time.sleep(1.5)
        process.communicate("2\n")
    traced = Trace(tmp_path)
    assert traced.launches() == {"increment": 2 * LAUNCHES}
    assert not trace(tmp_path / "never", "mock", "endings", "return", CLSCOPE_DELAY=9999).calls()


def test_duration(tmp_path):
    env = preloaded(tmp_path, "mock", CLSCOPE_DURATION=".2")
    with start(client("behaviour"), "on-demand", env=env) as process:
        time.sleep(0.2)
        process.communicate("2\n")
    traced = Trace(tmp_path)
    assert not traced.launches() and traced.complete()
    assert [event["reason"] for event in traced.of("omitted")] == ["CLSCOPE_DURATION=.2"]
    unhurried = trace(tmp_path / "all", "mock", "endings", "return", CLSCOPE_DURATION=9999)
    assert unhurried.calls() == WHOLE


@pytest.mark.parametrize("route", ["LD_PRELOAD", "OPENCL_LAYERS"])
def test_annotations(tmp_path, route):
    run(client("annotated"), env={route: LAYER, "CLSCOPE_OUTPUT": tmp_path, **on("mock")})
    traced = Trace(tmp_path)
    assert [mark["name"] for mark in traced.of("mark")] == ["before OpenCL"]
    inner, outer = traced.of("range")
    assert (inner["name"], outer["name"]) == ("inner", "outer")
    first = traced.commands()[0]["call"]
    assert outer["begin"] <= inner["begin"] <= first["begin"] <= inner["end"] <= outer["end"]
    assert traced.launches() == {"increment": 2 * LAUNCHES}


def test_annotated_program_runs_without_clscope(tmp_path):
    assert run(client("annotated"), env=on("mock"), cwd=tmp_path).stderr == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.uninstrumented
@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++ -std=c++11 -Wold-style-cast"])
def test_header_is_strict(language):
    strict = "-pedantic-errors -Wall -Wextra -Wconversion -Werror -fsyntax-only"
    source = "#include <clscope.h>\nint main(void) { clscope_pause(); return 0; }\n"
    run("gcc", *language.split(), *strict.split(), "-I", SOURCE / "include", "-", input=source)
