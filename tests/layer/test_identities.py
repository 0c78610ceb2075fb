"""Kernels and devices are one in a report just when they are the same."""

import pytest
from harness import PYTHON, by_name, clscope, report, run
from layer.tracing import client, drivers, preloaded, start
from viewer.scripted import MS, Process

real_drivers = drivers("builtin", "pocl", "intel")


def record(folder, driver, *scenarios, output="out", **variables):
    for scenario in scenarios:
        env = preloaded(folder / output, driver, **variables)
        run(client("identities"), scenario, env=env, cwd=folder)
    return report(folder / output)


def launches(summary, *keys):
    return sorted((kernel["launches"], *map(kernel.get, keys)) for kernel in summary["kernels"])


def findings(summary):
    return by_name(summary["findings"], "id")


def detail(recording, kernel="work"):
    return " ".join(clscope("report", recording, "--kernel", kernel).stdout.split())


@drivers("builtin", "intel")
@pytest.mark.parametrize("events", [None, "kernels"])
def test_compile_and_link_options(tmp_path, driver, events):
    assert launches(record(tmp_path, driver, "options", CLSCOPE_EVENTS=events), "options") == [
        (3, "-DSTEP=1"),
        (4, "-DSTEP=2"),
        (8, "-DSTEP=1 -cl-denorms-are-zero"),
    ]
    assert "*n += STEP" in detail(tmp_path / "out", "work#2")


@real_drivers
def test_embedded_and_included_headers(tmp_path, driver):
    assert launches(record(tmp_path, driver, "headers")) == [(2,), (5,), (16,), (40,)]


@drivers("builtin", "pocl")
def test_refused_build_changes_nothing(tmp_path, driver):
    summary = record(tmp_path, driver, "refused")
    assert launches(summary, "options") == [(1, "-DSTEP=1"), (2, "-DSTEP=3")]


def test_clone_of_a_released_programs_kernel(tmp_path):
    summary = record(tmp_path, "builtin", "cloned")
    assert launches(summary, "options", "no_source_reason") == [(1, "-DSTEP=1", None)]


@real_drivers
def test_binary_from_another_process(tmp_path, driver):
    summary = record(tmp_path, driver, "store", "load")
    assert launches(summary, "options", "no_source_reason") == [(7, "-DSTEP=1 -cl-mad-enable", None)]
    assert "*n += STEP" in detail(tmp_path / "out")

    alone = record(tmp_path, driver, "load", output="alone")
    assert all("built outside this recording" in k["no_source_reason"] for k in alone["kernels"])
    if driver != "builtin":
        assert "built outside this recording" in detail(tmp_path / "alone")
        assert "built outside" in clscope("report", tmp_path / "alone", "--format", "html").stdout


@drivers("builtin", "pocl")
def test_binary_from_a_process_that_started_later(tmp_path, driver):
    env = preloaded(tmp_path / "out", driver)
    with start(client("identities"), "load-later", env=env, cwd=tmp_path) as loader:
        record(tmp_path, driver, "store")
        loader.communicate("\n")
    assert loader.returncode == 0
    assert launches(report(tmp_path / "out"), "no_source_reason") == [(7, None)]
    assert "*n += STEP" in detail(tmp_path / "out")


@drivers("intel")
def test_pyopencl_cache(tmp_path, driver):
    script = """
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
for _ in range(2):
    program = cl.Program(context, "kernel void work(global int *n) { *n = 7; }").build()
    program.work(queue, (1,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)).wait()
"""
    env = preloaded(tmp_path / "out", driver, PYOPENCL_NO_CACHE=None, XDG_CACHE_HOME=tmp_path)
    for _ in range(2):
        run(PYTHON, "-c", script, env=env)
    summary = report(tmp_path / "out")
    assert by_name(summary["api"])["clCreateProgramWithBinary"]["calls"] == 3
    assert launches(summary) == [(4,)]


@drivers("pocl")
def test_identical_devices(tmp_path, driver):
    summary = record(tmp_path, driver, "twins", "twins", POCL_DEVICES=" ".join(["pthread"] * 6))
    rows = launches(summary, "device")
    assert [(count, name[-3:]) for count, name in rows] == [(2 * n, f" #{n}") for n in range(1, 7)]
    assert {name for _, name in rows} == set(by_name(summary["devices"]))
    assert "repeated_builds" not in findings(summary)


@drivers("pocl")
def test_sub_devices(tmp_path, driver):
    summary = record(tmp_path, driver, "sub-devices", POCL_MAX_PTHREAD_COUNT=8)
    rows = [(count, name.split(", ")[-1]) for count, name in launches(summary, "device")]
    assert rows == [(2 * n, f"sub-device {n}") for n in range(1, 6)]
    assert "repeated_builds" not in findings(summary)


@drivers("builtin", "pocl")
def test_builds_for_one_device_are_still_repeats(tmp_path, driver):
    assert "repeated_builds" in findings(record(tmp_path, driver, "rebuilds"))


def test_options_for_each_device(tmp_path):
    summary = record(tmp_path, "builtin", "per-device-options", CLSCOPE_DEVICES="basic pthread")
    assert launches(summary, "options") == [(1, "-DSTEP=1"), (2, "-DSTEP=2")]


def two_devices(directory, source, order, **described):
    """Device N runs a kernel for N times 10 ms."""
    process = Process()
    for number in (2, 3):
        fields = {key: values[number - 2] for key, values in described.items()}
        process.add("device", device=number, type=4, name="GPU", **fields)
        process.add("queue", queue=number, device=number)
    process.kernel("work", source)
    for number in order * 5:
        process.launch("work", number * 10 * MS, queue=number)
    return process.write(directory)


def test_uuid_comes_before_index(tmp_path):
    apart = report(two_devices(tmp_path / "a", "", [2, 3], uuid=["aa", "bb"]))
    assert sorted(by_name(apart["devices"])) == ["GPU", "GPU #2"]
    same = report(two_devices(tmp_path / "b", "", [2, 3], uuid=["aa", "aa"], index=[1, 2]))
    assert len(same["devices"]) == len(same["kernels"]) == 1


def test_baseline_matches_each_device_across_an_edit(tmp_path):
    before = two_devices(tmp_path / "a", "old", [2, 3], index=[1, 2])
    after = two_devices(tmp_path / "b", "new", [3, 2], index=[1, 2])
    rows = report(after, "--baseline", before, "--fail-above", 5)["baseline"]
    assert [row["change"] for row in rows] == [0, 0, 0]
