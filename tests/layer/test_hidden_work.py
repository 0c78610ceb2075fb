"""Copies at an object's creation, and command buffers, are in the report."""

import pytest
from harness import by_name, clscope, perfetto_query, report
from layer.tracing import drivers, trace
from viewer.scripted import HOST_TO_DEVICE, MS, Process


@drivers("builtin", "pocl", "intel")
def test_copy_at_creation_is_a_transfer(tmp_path, driver):
    traced = trace(tmp_path, driver, "hidden_work", "creation")
    sizes = [int(line) for line in traced.printed.split()]
    assert [copy["bytes"] for copy in traced.of("creation_copy")] == sizes
    [row] = report(tmp_path)["transfers"]
    assert (row["direction"], row["count"]) == ("host_to_device", len(sizes))
    assert row["bytes"] == sum(sizes) and row["total_ns"] > 0


def test_copy_at_creation_is_in_the_timeline(tmp_path):
    traced = trace(tmp_path, "builtin", "hidden_work", "creation")
    clscope("export", tmp_path)
    sql = "select sum(extract_arg(arg_set_id, 'debug.bytes')) as n from slice where category = 'transfer'"
    rows = perfetto_query(tmp_path / "trace.pftrace", sql, 55)
    assert rows == [{"n": sum(map(int, traced.printed.split()))}]


def test_copy_at_creation_can_be_left_out(tmp_path):
    traced = trace(tmp_path, "builtin", "hidden_work", "creation", CLSCOPE_EVENTS="calls")
    assert not traced.of("creation_copy")


@drivers("pocl")
def test_command_buffers_are_counted(tmp_path, driver):
    trace(tmp_path, driver, "hidden_work", "command-buffer")
    assert [row["runs"] for row in report(tmp_path)["command_buffers"]] == [3]
    text = " ".join(clscope("report", tmp_path).stdout.split())
    assert "3 runs of command buffers took" in text and "No kernel was launched" not in text


def replays(directory, run_ns, timed_ns):
    """The driver's times cover only the last `timed_ns` of each run."""
    process = Process()
    process.launch("warm_up", MS)
    for _ in range(10):
        process.transfer(HOST_TO_DEVICE, 1 << 25, 5 * MS)
        command = process.new_id()
        process.add("enqueue_other", command=command, queue=1)
        process.call("clEnqueueCommandBufferKHR", arguments=[0, 1, 0, 0])
        process.finish(command, timed_ns, latency=run_ns - timed_ns)
    return process.write(directory)


@pytest.mark.parametrize(
    "run_ms, timed_ns, bound", [(10, 10 * MS, False), (10, 70, False), (1, MS, True), (1, 70, False)]
)
def test_command_buffers_weigh_against_transfers(tmp_path, run_ms, timed_ns, bound):
    summary = report(replays(tmp_path, run_ms * MS, timed_ns))
    [row] = summary["command_buffers"]
    assert row["total_ns"] == pytest.approx(10 * run_ms * MS, rel=0.01)
    assert row["estimated"] == (timed_ns == 70)
    assert ("transfer_bound" in by_name(summary["findings"], "id")) == bound


def test_command_buffer_that_runs_inside_its_call(tmp_path):
    process = Process()
    process.add("enqueue_other", command=1, queue=1)
    process.call("clEnqueueCommandBufferKHR", ns=10 * MS, arguments=[0, 1, 0, 0])
    process.finish(1, 70)
    [row] = report(process.write(tmp_path))["command_buffers"]
    assert row["total_ns"] == 10 * MS + 70


def test_slower_command_buffers_fail_the_baseline(tmp_path):
    before, after = replays(tmp_path / "a", 10 * MS, 70), replays(tmp_path / "b", 20 * MS, 70)
    result = clscope("report", after, "--baseline", before, "--fail-above", 10, status=3)
    assert "command buffers" in result.stderr
