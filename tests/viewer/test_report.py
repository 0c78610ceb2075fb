"""The numbers in `clscope report`, and what it says about them."""

import random
import statistics

import pytest
from harness import by_name, clscope, report
from viewer.scripted import DEVICE_TO_HOST, GPU, HOST_TO_DEVICE, MS, SECOND, US, Process


def words(directory, *options):
    return " ".join(clscope("report", directory, *options).stdout.split())


def test_totals_are_summed_over_processes(tmp_path):
    for pid in (1, 2):
        process = Process(pid=pid, device_type=GPU)
        process.launch("short", MS)
        process.launch("long", 3 * MS, size=(64, 8), local=(8, 8))
        process.transfer(HOST_TO_DEVICE, 8000, 2000)
        process.call("clFinish", 500, result=-36)
        process.write(tmp_path)
    result = report(tmp_path)
    assert (result["complete"], result["lost_events"], result["emulated"]) == (True, 0, False)
    assert [(each["name"], each["type"]) for each in result["devices"]] == [("Device", "GPU")]
    assert [
        (k["name"], k["launches"], k["total_ns"], k["work_groups"]) for k in result["kernels"]
    ] == [
        ("long", 2, 6 * MS, 16),
        ("short", 2, 2 * MS, 32),
    ]
    (transfer,) = result["transfers"]
    assert (transfer["direction"], transfer["bytes"], transfer["gb_per_s"]) == (
        "host_to_device",
        16000,
        4,
    )
    finish = by_name(result["api"])["clFinish"]
    assert (finish["calls"], finish["errors"], finish["total_ns"]) == (2, 2, 1000)
    assert [each["started"] for each in result["processes"]] == ["2023-11-14T22:13:20.000Z"] * 2
    assert words(tmp_path).startswith("Device: Device (GPU)")


@pytest.mark.parametrize(
    "count, low, high",
    [(1, 5, 500), (2, 5, 500), (501, US, MS), (40, 3600 * SECOND, 3600 * SECOND + 1000)],
)
def test_statistics_agree_with_pythons(tmp_path, count, low, high):
    generator = random.Random(count)
    times = [generator.randint(low, high) for _ in range(count)]
    process = Process()
    for ns in times:
        process.launch("work", ns)
    process.launch("work", 7, size=(64,))
    shape = by_name(report(process.write(tmp_path))["kernels"][0]["shapes"], "global_size")["1024"]
    assert (shape["launches"], shape["total_ns"]) == (count, sum(times))
    assert (shape["min_ns"], shape["max_ns"]) == (min(times), max(times))
    assert shape["mean_ns"] == pytest.approx(statistics.mean(times), rel=1e-14)
    assert shape["median_ns"] == statistics.median(times)
    if count == 1:
        assert (shape["p95_ns"], shape["deviation_ns"]) == (times[0], None)
        return
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    assert shape["p95_ns"] == pytest.approx(p95, rel=1e-14)
    assert shape["deviation_ns"] == pytest.approx(statistics.stdev(times), rel=1e-5)


def test_kernels_of_one_name_stay_apart(tmp_path):
    process = Process()
    for ns, source, options in [(4, "a", ""), (3, "a", "-DX"), (2, "b", ""), (1, "a", "")]:
        process.kernel("work", source, options)
        process.launch("work", ns * MS)
    kernels = report(process.write(tmp_path))["kernels"]
    assert [(each["name"], each["label"], each["total_ns"]) for each in kernels] == [
        ("work", "work#1", 5 * MS),
        ("work", "work#2", 3 * MS),
        ("work", "work#3", 2 * MS),
    ]
    assert len(report(tmp_path, "--kernel", "work")["kernels"]) == 3
    assert "built with -DX" in words(tmp_path, "--kernel", "work#2")
    assert "Did you mean 'work'?" in clscope("report", tmp_path, "-k", "wrok", status=1).stderr


def test_another_vendors_kernel_shows_its_source_and_what_is_missing(tmp_path):
    process = Process(device_type=GPU)
    process.kernel("second", "kernel void first() {\n}\nkernel void second() {\n  body();\n}\n")
    process.launch("second", MS, local=())
    text = words(process.write(tmp_path), "--kernel", "second")
    assert "4 | body();" in text and "first" not in text
    assert "1024/auto" in text and "--runtime builtin" in text


def test_workers_and_kinds_of_core(tmp_path):
    process = Process(workers=["performance", "efficiency", "efficiency"], emulated=True)
    process.launch_groups("work", [[MS] * 8, [2 * MS] * 4, [2 * MS] * 2])
    result = report(process.write(tmp_path))
    assert [
        (w["cpu"], w["work_groups"], w["busy_ns"], w["speed"], w["utilisation"])
        for w in result["workers"]
    ] == [
        (0, 8, 8 * MS, 1, 1),
        (1, 4, 8 * MS, 0.5, 1),
        (2, 2, 4 * MS, 0.5, 0.5),
    ]
    assert result["workers"][2]["imbalance"] == pytest.approx(-0.4)
    slow = by_name(result["core_kinds"], "kind")["efficiency"]
    assert (slow["workers"], slow["work_groups"], slow["speed"]) == (2, 6, 0.5)
    assert result["emulated"]
    assert "Kernels (emulated cores)" in words(tmp_path)
    assert "Workers (emulated cores)" in words(tmp_path, "--format", "html")


def test_a_scheduler_is_named_only_if_every_process_used_it(tmp_path):
    Process(workers=["uniform"]).write(tmp_path)
    assert "hybrid scheduler" in words(tmp_path)
    other = Process(pid=2)
    other.add("pool", scheduler="static")
    assert "scheduler" not in words(other.write(tmp_path))


def test_uneven_groups_say_nothing_of_speed(tmp_path):
    process = Process(workers=["uniform"] * 2)
    process.launch_groups("work", [[9 * MS, MS], [MS] * 10])
    assert [each["speed"] for each in report(process.write(tmp_path))["workers"]] == [None, None]


def test_slowest_groups_are_listed_once_each(tmp_path):
    process = Process(workers=["uniform"])
    for extra in range(3):
        process.launch_groups("work", [[US, 9 * US + extra, US, 5 * US]])
    (kernel,) = report(process.write(tmp_path))["kernels"]
    slowest = [(each["first_group"], each["mean_ns"]) for each in kernel["slowest_groups"]]
    assert slowest[:2] == [(1, 9 * US + 2), (3, 5 * US)] and len(slowest) == 4
    assert kernel["group_times"][0]["median_ns"] == 3 * US


def test_counters_are_scaled_to_all_groups(tmp_path):
    process = Process(workers=["uniform"])
    command = process.launch_groups("work", [[US] * 4])
    times = process.events.pop()
    process.add("counters", command=command, groups=1, cycles=100, instructions=250, cache_misses=3)
    process.events.append(times)
    (counters,) = report(process.write(tmp_path))["kernels"][0]["counters"]
    assert (counters["cycles"], counters["ipc"], counters["cache_misses"]) == (400, 2.5, 12)


@pytest.mark.parametrize("enqueue_returned", [True, False])
def test_a_crash_names_the_running_kernel(tmp_path, enqueue_returned):
    process = Process(workers=["uniform"])
    process.launch_groups("fine", [[US]])
    process.begin_groups("wild", 4)
    if not enqueue_returned:
        del process.events[-3:-1]
    result = report(process.write(tmp_path, ended=False))
    assert not result["complete"] and result["processes"][0]["running_kernel"] == "wild"
    assert "Kernel 'wild' was running" in words(tmp_path)


def test_losses_filters_and_stopped_sampling_are_said(tmp_path):
    process = Process()
    process.launch("work", MS)
    process.enqueue("work")
    process.add("lost", events=12)
    process.add("omitted", reason="CLSCOPE_DELAY=2")
    process.add("sampling", method="off", reason="the program took the signal")
    result = report(process.write(tmp_path))
    assert (result["complete"], result["lost_events"]) == (False, 12)
    assert (result["kernels"][0]["launches"], result["kernels"][0]["mean_ns"]) == (2, MS)
    text = words(tmp_path)
    for part in [
        "12 events were lost",
        "CLSCOPE_DELAY=2",
        "took the signal",
        "1 command was not seen",
    ]:
        assert part in text


def test_a_failed_build_shows_its_log(tmp_path):
    process = Process()
    process.build("x", "-DFAST", ok=0, log="program.cl:3:1: error: no such thing\r\nsecond line")
    assert "-DFAST program.cl:3:1: error: no such thing second line" in words(
        process.write(tmp_path)
    )
    assert [each["ok"] for each in report(tmp_path)["builds"]] == [False]


def test_a_long_log_still_shows_its_error(tmp_path):
    process = Process()
    process.build("x", ok=0, log="warning: unused\n" * 100 + "error: the cause\n")
    assert "error: the cause ... and 90 more lines" in words(process.write(tmp_path))


@pytest.mark.parametrize("ended", [True, False])
def test_objects_never_released(tmp_path, ended):
    process = Process()
    for handle in (0x10, 0x20, 0x30):
        process.call("clCreateBuffer", arguments=[handle])
    process.call("clRetainMemObject", arguments=[0x20])
    process.call("clReleaseMemObject", arguments=[0x20])
    # The driver reuses a handle before the call that released it has returned.
    process.call("clCreateBuffer", arguments=[0x10])
    process.call("clReleaseMemObject", arguments=[0x10])
    process.call("clReleaseMemObject", arguments=[0x10])
    process.call("clReleaseMemObject", arguments=[0x30], result=-38)
    process.call("clRetainDevice", arguments=[0x40])
    leaks = report(process.write(tmp_path, ended))["unreleased"]
    found = [(each["created_by"], sorted(each["handles"].split())) for each in leaks]
    assert found == [("clCreateBuffer", ["0x20", "0x30"])] * ended


def baseline_run(directory, source, **times):
    process = Process()
    for name, launches in times.items():
        process.kernel(name, source)
        for ns in launches:
            process.launch(name, ns)
    process.transfer(DEVICE_TO_HOST, 100, US)
    return process.write(directory)


def test_changes_from_a_baseline_stand_out_from_the_noise(tmp_path):
    steady, jumpy = [1000, 1010, 990] * 4, [100, 1900, 1000] * 2

    def scaled(times, factor):
        return [int(ns * factor) for ns in times]

    before = baseline_run(
        tmp_path / "a", "old", up=steady, down=steady, noisy=jumpy, once=[900], gone=[5]
    )
    after = baseline_run(
        tmp_path / "b",
        "new",
        up=scaled(steady, 1.3),
        down=scaled(steady, 0.5),
        noisy=[300, 600, 3000, 1700, 3200, 800],
        once=[1080],
        added=[5],
    )
    changes = by_name(report(after, "--baseline", before)["baseline"])
    assert {name: each["verdict"] for name, each in changes.items()} == {
        "all_kernels": "within noise",
        "up": "slower",
        "down": "faster",
        "noisy": "within noise",
        "once": "no repeats",
        "gone": "gone",
        "added": "new",
        "device_to_host": "within noise",
    }
    assert changes["up"]["change"] == pytest.approx(0.3)
    clscope("report", after, "--baseline", before, "--fail-above", 35, "--kernel", "up")
    failed = clscope("report", after, "--baseline", before, "--fail-above", 15, status=3)
    assert failed.stderr.endswith("up (+30.0%), once (+20.0%)\n")
    clscope("report", after, "--baseline", before, "--fail-above", 15, "--kernel", "down")


def test_a_limit_below_the_usual_noise_is_kept(tmp_path):
    before = baseline_run(tmp_path / "a", "", steady=[1000] * 4, jumpy=[900, 1100] * 2)
    after = baseline_run(tmp_path / "b", "", steady=[1030] * 4, jumpy=[1130, 930] * 2)
    arguments = [after, "--baseline", before]
    assert by_name(report(*arguments)["baseline"])["steady"]["verdict"] == "within noise"
    clscope("report", *arguments, "--fail-above", 4)
    failed = clscope("report", *arguments, "--fail-above", 2, status=3)
    assert failed.stderr.endswith("baseline: steady (+3.0%)\n")
    assert "+3.0% 2.0% slower" in " ".join(failed.stdout.split())


def test_one_of_several_kernels_is_compared_with_its_own_baseline(tmp_path):
    for run, options in [("a", ["-DSLOW", "-DFAST"]), ("b", ["-DFAST", "-DSLOW"])]:
        process = Process()
        for option in options:
            process.kernel("work", "source", option)
            process.launch("work", 9 * MS if option == "-DSLOW" else MS)
        process.write(tmp_path / run)
    (row,) = report(tmp_path / "b", "--baseline", tmp_path / "a", "-k", "work#2")["baseline"]
    assert (row["label"], row["baseline_ns"], row["total_ns"]) == ("work#2", 9 * MS, 9 * MS)


def test_groups_are_counted_however_many_sizes_there_are(tmp_path):
    process = Process(device_type=GPU)
    for groups in range(1, 1003):
        process.launch("work", US, size=(64 * groups,))
    process.launch("free", 1)
    process.launch("free", 1, local=())
    kernels = report(process.write(tmp_path))["kernels"]
    assert [each["work_groups"] for each in kernels] == [sum(range(1003)), 0]


def test_launches_that_overlap_offer_their_time_once(tmp_path):
    process = Process(workers=["uniform"] * 2)
    process.kernel("short")
    start = process.now + MS
    spans = [("short", 0, start + 2 * i * US, US) for i in range(400)]
    for name, worker, begin, ns in [*spans, ("long", 1, start, 800 * US)]:
        command = process.begin_groups(name, 1)
        where = {"command": command, "worker": worker, "cpu": worker}
        process.add("work_groups", groups=1, begin=begin, end=begin + ns, **where)
        process.add("command_times", command=command, started=begin, ended=begin + ns)
    workers = report(process.write(tmp_path))["workers"]
    assert [each["utilisation"] for each in workers] == [0.5, 1]
