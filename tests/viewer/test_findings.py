"""Each finding, on a scripted run that has the fault and on one that has it mended. The times are
chosen, so a loaded machine changes nothing; bench/viewer does the same with real programs."""

import pytest
from harness import report
from viewer.scripted import DEVICE_TO_HOST, GPU, HOST_TO_DEVICE, MS, US, Process

EVEN = [[MS] * 4] * 2


def too_few_groups(process, mended):
    process.launch_groups("work", EVEN if mended else [[8 * MS]])


def uneven_groups(process, mended):
    process.launch_groups("work", EVEN if mended else [[MS] * 3, [9 * MS]])


def wasted_lanes(process, mended):
    process.launch_groups("work", EVEN, local=64 if mended else 3)


def scalar_kernel(process, mended):
    if not mended:
        process.kernel("work", lanes=1, remarks="scalar\t3\tprogram.cl\tit is too tangled\n")
    process.launch_groups("work", EVEN)


def launch_bound(process, mended):
    for _ in range(1 if mended else 300):
        process.launch("work", 600 * US if mended else 2 * US, latency=10 * US)


def transfer_bound(process, mended):
    for step in range(10):
        if step == 0 or not mended:
            process.transfer(HOST_TO_DEVICE, 1 << 26, 8 * MS)
        process.launch("work", MS)


def small_transfers(process, mended):
    process.launch("work", 5 * MS)
    for _ in range(1 if mended else 200):
        process.transfer(DEVICE_TO_HOST, 800 if mended else 4, 20 * US)


def idle_device(process, mended):
    for _ in range(8):
        process.launch("work", 5 * MS)
        if not mended:
            process.now -= 5 * MS
            process.call("clFinish", 5 * MS)
        process.now += 5 * MS


def repeated_builds(process, mended):
    for step in range(4):
        process.kernel("work", "source", f"-DSTEP={step}" if mended else "")
        process.launch("work", MS)


def failed_calls(process, mended):
    process.call("clGetDeviceIDs", result=-1)
    process.call("clSetKernelArg", result=0 if mended else -49)


def leaked_objects(process, mended):
    process.call("clCreateContext", arguments=[1000])
    for handle in range(1, 20):
        process.call("clCreateBuffer", arguments=[handle])
        if mended:
            process.call("clReleaseMemObject", arguments=[handle])


def gpu_not_used(process, mended):
    process.call("clGetDeviceIDs", result=-1, arguments=[1, 0xFFFFFFFF if mended else GPU])
    process.launch("work", MS)


FAULTS = [
    too_few_groups,
    uneven_groups,
    wasted_lanes,
    scalar_kernel,
    launch_bound,
    transfer_bound,
    small_transfers,
    idle_device,
    repeated_builds,
    failed_calls,
    leaked_objects,
    gpu_not_used,
]


def findings(directory, faults, mended):
    process = Process(workers=["uniform"] * 2)
    for fault in faults:
        fault(process, mended)
    return [each["id"] for each in report(process.write(directory))["findings"]]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_until_it_is_mended(tmp_path, fault):
    assert findings(tmp_path / "faulty", [fault], mended=False) == [fault.__name__]
    assert findings(tmp_path / "mended", [fault], mended=True) == []


def test_a_group_that_lost_its_cpu_once_is_not_uneven(tmp_path):
    process = Process(workers=["uniform"] * 2)
    for shares in ([[MS] * 3 + [40 * MS], [MS] * 4], EVEN, EVEN):
        process.launch_groups("work", shares)
    assert report(process.write(tmp_path))["findings"] == []


def test_the_most_time_at_stake_comes_first(tmp_path):
    found = findings(tmp_path, [failed_calls, idle_device, transfer_bound, gpu_not_used], False)
    assert found == ["transfer_bound", "gpu_not_used", "failed_calls"]


def test_a_kernel_whose_loop_is_vectorised_instead_is_healthy(tmp_path):
    def vectorised_loop(process, mended):
        process.kernel("work", lanes=1, remarks="loop\t3\tprogram.cl\tit walks a stretch\n")
        process.launch_groups("work", EVEN)

    assert findings(tmp_path, [vectorised_loop], mended=False) == []


def test_a_device_that_another_queue_keeps_busy_is_not_idle(tmp_path):
    process = Process()
    process.add("queue", queue=2, device=1)
    process.kernel("short")
    long, started = process.enqueue("long", queue=2), process.now
    for _ in range(10):
        process.launch("short", MS)
        process.call("clFinish", MS)
        process.now += 2 * MS
    process.add("command_times", command=long, queued=started, started=started, ended=process.now)
    assert report(process.write(tmp_path))["findings"] == []
