"""Each finding, on a scripted run that has the fault and on one that has it mended. The times are
chosen, so a loaded machine changes nothing; bench/viewer does the same with real programs."""

import pytest
from harness import report
from viewer.scripted import CPU, DEVICE_TO_HOST, GPU, HOST_TO_DEVICE, MS, US, Process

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


def compile_bound(process, mended):
    for step in range(8):
        if step == 0 or not mended:
            process.build("source", f"-DSTEP={step}", ns=100 * MS)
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
    compile_bound,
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


def slow_kind_of_core(process):
    for number, kind in enumerate(["performance", "efficiency"]):
        process.add("worker", worker=number, cpu=number, speed_permille=1000, kind=kind)
    process.launch_groups("work", [[MS] * 4, [5 * MS] * 4])


def full_narrow_vectors(process):
    process.kernel("work", lanes=4, register_lanes=4)
    process.launch_groups("work", EVEN, local=4)


def launch_narrower_than_a_vector(process):
    process.launch_groups("work", EVEN, local=1)


def scalar_because_that_is_faster(process):
    remarks = "scattered\t3:9\tprogram.cl\tit is quicker\nindexed\t3:9\tprogram.cl\tfrom data\n"
    process.kernel("work", lanes=1, remarks=remarks)
    process.launch_groups("work", EVEN)


def single_groups_side_by_side(process):
    process.kernel("work")
    begin = process.now + MS
    for worker in range(2):
        command = process.begin_groups("work", 1)
        times = {"command": command, "worker": worker, "groups": 1}
        process.add("work_groups", begin=begin, end=begin + 8 * MS, **times)
        process.add("command_times", command=command, started=begin, ended=begin + 8 * MS)


def launches_enqueued_while_the_device_works(process):
    process.kernel("short")
    commands = [process.enqueue("long")]
    at = process.now
    for _ in range(300):
        commands.append(process.new_id())
        process.add("enqueue_kernel", command=commands[-1], queue=1, kernel=process.kernels["short"])
        process.call("clEnqueueNDRangeKernel", 10 * US)
    for command, ns in zip(commands, [5 * MS] + [2 * US] * 300):
        process.add("command_times", command=command, queued=at, started=at, ended=at + ns)
        at += ns


def small_reads_that_wait_for_a_kernel(process):
    for _ in range(200):
        kernel, begin, read = process.begin_groups("work", 2), process.now, process.new_id()
        process.add("enqueue_transfer", command=read, queue=1, direction=1, bytes=4, blocking=1)
        process.call("clEnqueueReadBuffer", MS + 2 * US)
        process.add("work_groups", command=kernel, groups=2, begin=begin, end=begin + MS)
        process.add("command_times", command=kernel, started=begin, ended=begin + MS)
        process.add("command_times", command=read, started=begin + MS, ended=begin + MS + US)


def kernels_left_out_by_a_filter(process):
    process.add("omitted", reason="CLSCOPE_KERNELS=work")
    transfer_bound(process, mended=False)


def gaps_made_by_pausing(process):
    process.add("omitted", reason="clscope_pause()", calls=1)
    idle_device(process, mended=False)


def pauses_far_from_the_work(process):
    for _ in range(20):
        process.launch("setup", 30 * US)
        process.now += 10 * MS
    process.launch("work", 200 * MS)
    process.call("clFinish", 200 * MS)


def probes(process):
    process.call("clGetKernelArgInfo", result=-19)
    process.call("clCreateProgramWithBinary", result=-42)


def an_object_kept_for_each_kernel(process):
    for number in range(1, 30):
        process.kernel(f"work{number}", f"source {number}")
        process.call("clCreateKernel", arguments=[number])


def a_cpu_chosen_from_all_devices(process):
    for kind in (CPU, GPU):
        process.call("clGetDeviceIDs", arguments=[1, kind])
    process.launch("work", MS)


@pytest.mark.parametrize(
    "innocent",
    [
        slow_kind_of_core,
        full_narrow_vectors,
        launch_narrower_than_a_vector,
        scalar_because_that_is_faster,
        single_groups_side_by_side,
        launches_enqueued_while_the_device_works,
        small_reads_that_wait_for_a_kernel,
        kernels_left_out_by_a_filter,
        gaps_made_by_pausing,
        pauses_far_from_the_work,
        probes,
        an_object_kept_for_each_kernel,
        a_cpu_chosen_from_all_devices,
    ],
)
def test_an_innocent_program_gets_no_finding(tmp_path, innocent):
    process = Process(workers=["uniform"] * 2)
    innocent(process)
    assert report(process.write(tmp_path))["findings"] == []


def test_a_remedy_fits_its_case(tmp_path):
    def remedy(name, script, **device):
        process = Process(**device)
        script(process)
        (finding,) = report(process.write(tmp_path / name))["findings"]
        return finding["remedy"]

    def one_pass(process):
        process.transfer(HOST_TO_DEVICE, 1 << 28, 50 * MS)
        process.launch("work", MS)

    def convergence_test(process):
        for _ in range(200):
            process.launch("work", 50 * US)
            process.transfer(DEVICE_TO_HOST, 4, 40 * US)

    def one_item(process):
        process.launch_groups("work", [[8 * MS]], local=1)

    assert "keep it on the device" not in remedy("cpu", one_pass)
    assert "CL_MEM_ALLOC_HOST_PTR" in remedy("gpu", one_pass, device_type=GPU)
    assert "every few steps" in remedy("solver", convergence_test)
    assert "local size" not in remedy("task", one_item, workers=["uniform"] * 2)
