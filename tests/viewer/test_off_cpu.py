"""Time for which a worker had no CPU is recorded, and is no part of a group's cost."""

import json
import os
import signal
import subprocess
import time

import pytest
from harness import BUILD, CLSCOPE, by_name, clscope, environment, report
from viewer.decoded_trace import Trace
from viewer.scripted import MS, Process

SOURCE = """kernel void work(global float *data) {
    float x = data[get_global_id(0)] + get_local_id(0);
    for (int i = 0; i < 2000; i++) x = x * x * 0.5f + 0.1f;
    data[get_global_id(0)] = x; }"""


def test_a_scripted_loss_is_kept_out_of_costs_findings_and_simulations(tmp_path):
    process = Process(workers=["uniform"] * 2)
    for _ in range(5):
        process.launch_groups("work", [[MS] * 3 + [(41 * MS, 40 * MS)], [MS] * 4])
    result = report(process.write(tmp_path))
    (kernel,) = result["kernels"]
    assert (kernel["total_ns"], kernel["off_cpu_ns"]) == (220 * MS, 200 * MS)
    assert kernel["group_times"][0]["max_ns"] == MS
    assert [(w["busy_ns"], w["off_cpu_ns"]) for w in result["workers"]] == [
        (20 * MS, 200 * MS),
        (20 * MS, 0),
    ]
    assert result["findings"] == []
    assert "off their CPUs for 83.3%" in result["warnings"][0]
    simulated = json.loads(clscope("simulate", tmp_path, "--cores", "2x1", "--format", "json").stdout)
    hybrid = by_name(simulated["runs"], "scheduler")["hybrid"]
    assert hybrid["kernel_ns"] == pytest.approx(20 * MS, rel=0.02)


def test_a_real_fault_is_still_found_on_a_busy_machine(tmp_path):
    process = Process(workers=["uniform"] * 2)
    process.launch_groups("work", [[(80 * MS, 76 * MS)] * 2] * 2, local=4)
    (finding,) = report(process.write(tmp_path))["findings"]
    assert (finding["id"], finding["stake_ns"]) == ("wasted_lanes", pytest.approx(6 * MS))


def test_a_worker_that_took_over_from_a_late_one_is_not_uneven(tmp_path):
    process = Process(workers=["uniform"] * 2)
    for _ in range(5):
        process.launch_groups("work", [[MS] * 19 + [2 * MS], [MS]])
    assert report(process.write(tmp_path))["findings"] == []


@pytest.mark.uninstrumented
@pytest.mark.parametrize("cores", [[], ["--emulate-cores", "0.25"]])
def test_a_process_that_is_stopped_has_no_costly_groups(tmp_path, cores):
    """Stopping takes the CPU away as preemption and throttling do, but for a known time."""
    stop_seconds, stops = 0.15, 4
    (tmp_path / "work.cl").write_text(SOURCE)
    program = [BUILD / "tests/viewer/run_kernel", tmp_path / "work.cl", "", 1 << 18, 64]
    options = ["run", "--runtime", "builtin", *cores, "-o"]
    clscope(*options, tmp_path / "warm", "--", *program, 50)
    command = map(str, [CLSCOPE, *options, tmp_path / "run", "--", *program, 1500])
    with subprocess.Popen(command, env=environment(), start_new_session=True) as run:
        for _ in range(stops):
            time.sleep(0.15)
            os.killpg(run.pid, signal.SIGSTOP)
            time.sleep(stop_seconds)
            os.killpg(run.pid, signal.SIGCONT)
    assert run.returncode == 0

    slices = Trace(tmp_path / "run/trace.pftrace").of("work_group")
    stopped = [each for each in slices if each.duration > 0.9e9 * stop_seconds]
    assert stopped
    for each in stopped:
        assert 0.9 * each.duration < each.args["off_cpu_ns"] <= 1.01 * each.duration
    (kernel,) = report(tmp_path / "run")["kernels"]
    assert kernel["group_times"][0]["max_ns"] < 0.5e9 * stop_seconds
