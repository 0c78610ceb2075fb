"""Commands are timed on any driver, and the program cannot tell."""

import itertools
import re

import pytest
from harness import run
from layer.tracing import DIRECTIONS, client, drivers, on, preloaded, trace

real_drivers = drivers("builtin", "pocl", "intel")


@real_drivers
def test_program_sees_no_difference(tmp_path, driver):
    untraced = run(client("observer"), env=on(driver))
    traced = run(client("observer"), env=preloaded(tmp_path, driver))
    assert "clGetEventProfilingInfo" in untraced.stdout
    allowed = {
        # Where perf_event_open is denied, sampling takes one real-time signal that nobody claims.
        "builtin": r"signal (3[4-9]|[4-6]\d): .*\n",
        # Intel's runtime leaves its own errno when it copies an empty CL_QUEUE_PROPERTIES_ARRAY.
        "intel": r"(?<=0x1098, room, room \? value : NU: 0), errno \d+",
    }.get(driver, "(?!)")
    seen, wanted = (re.sub(allowed, "", each.stdout).splitlines() for each in (traced, untraced))
    assert seen == wanted


@real_drivers
@pytest.mark.parametrize("kinds", ["buffers", "images", "svm"])
def test_every_kind_of_command(tmp_path, driver, kinds):
    def describe(command):
        kind = command["event"].removeprefix("enqueue_")
        if kind == "transfer":
            kind = f"{DIRECTIONS[command['direction']]} {command['bytes']}"
        return f"{command['call']['name']} {kind}"

    traced = trace(tmp_path, driver, "commands", kinds)
    assert [describe(command) for command in traced.commands()] == traced.printed.splitlines()
    traced.check_times()
    if kinds == "buffers":
        shapes = [
            (launch["global_offset"], launch["global_size"], launch["local_size"])
            for launch in traced.of("enqueue_kernel")
        ]
        assert shapes == [([4, 0], [32, 1], [8, 1]), ([], [1], [1])]


@drivers("pocl", "intel", "mock")
def test_durations_are_the_drivers_own(tmp_path, driver):
    traced = trace(tmp_path, driver, "behaviour", "own-profiling")
    ours = [times["ended"] - times["started"] for times in traced.of("command_times")]
    # The host's clock may be slewed against the driver's, by at most 500 parts in a million.
    assert ours == pytest.approx([int(line) for line in traced.printed.split()], rel=5e-4, abs=1)


@pytest.mark.parametrize("drift_ppm", [0, 300, -300, 20000, -20000])
def test_drifting_clock_on_another_epoch(tmp_path, drift_ppm):
    variables = {"MOCK_DRIFT_PPM": drift_ppm, "MOCK_COMMAND_NS": 200000}
    traced = trace(tmp_path, "mock", "behaviour", "bursts", **variables)
    traced.check_times()
    times = [command["times"] for command in traced.commands()]
    assert len(times) == 240
    # The mock spends 20 ms in its first enqueue before it queues anything.
    assert times[0]["queued"] - traced.commands()[0]["call"]["begin"] > 10e6
    assert all(a["ended"] <= b["started"] for a, b in itertools.pairwise(times))
    durations = sorted(each["ended"] - each["started"] for each in times)
    drift_ns = 200000 * abs(drift_ppm) / 1e6
    assert durations[len(durations) // 2] == pytest.approx(200000, abs=drift_ns + 2)


@real_drivers
@pytest.mark.parametrize(
    "scenario, launches", [("user-event", 1101), ("out-of-order", 102), ("abandoned-queues", 100)]
)
def test_layer_never_waits(tmp_path, driver, scenario, launches):
    traced = trace(tmp_path, driver, "behaviour", scenario)
    assert traced.launches() == {"increment": launches}
    traced.check_times()
    if scenario == "out-of-order":
        [wait] = [call for call in traced.of("call") if call["name"] == "clWaitForEvents"]
        before_wait_ended = traced.events[: traced.events.index(wait)]
        assert sum(event["event"] == "command_times" for event in before_wait_ended) == 2


@drivers("pocl")
def test_queues_released_while_blocked(tmp_path, driver):
    assert trace(tmp_path, driver, "behaviour", "blocked-queues").launches() == {"increment": 100}


def test_event_stored_over_its_own_wait_list(tmp_path):
    first, second = trace(tmp_path, "mock", "behaviour", "own-wait-list").commands()
    assert second["waits_for"] == [first["command"]]


@real_drivers
def test_calls_in_callbacks_are_the_programs(tmp_path, driver):
    traced = trace(tmp_path, driver, "behaviour", "callbacks")
    assert traced.printed == run(client("behaviour"), "callbacks", env=on(driver)).stdout
    calls = traced.calls()
    made_in_callbacks = ["clGetEventProfilingInfo", "clGetProgramInfo", "clGetPlatformInfo"]
    assert [calls[name] for name in made_in_callbacks] == [1, 1, 1]
    good, broken = traced.of("build")
    assert (good["ok"], good["options"]) == (1, "-DUNUSED=1")
    assert not broken["ok"] and "-DBROKEN" in broken["options"]
    assert "undeclared_name" in broken["log"]
    sources = {program["program"]: program["source"] for program in traced.of("program")}
    assert sources[broken["program"]] == "kernel void broken(void) { undeclared_name; }"


@pytest.mark.parametrize(
    "driver",
    [
        pytest.param("builtin", marks=pytest.mark.threads),
        pytest.param("mock", marks=pytest.mark.threads),
        pytest.param("pocl", marks=pytest.mark.uninstrumented),
    ],
)
def test_many_threads(tmp_path, driver):
    traced = trace(tmp_path, driver, "behaviour", "threads")
    assert traced.launches() == {"increment": 1200}
    assert traced.calls()["clReleaseEvent"] == 1200
    traced.check_times()


@pytest.mark.uninstrumented
def test_nothing_is_kept_of_released_objects(tmp_path):
    env = preloaded(tmp_path, "builtin", CLSCOPE_THREADS=1)
    before, after = map(int, run(client("behaviour"), "churn", env=env).stdout.split())
    assert after - before < 40_000


@pytest.mark.threads
def test_brief_threads_share_chunks(tmp_path):
    traced = trace(tmp_path, "mock", "behaviour", "brief-threads")
    assert len({call["thread"] for call in traced.of("call") if call["name"] == "clFlush"}) == 500
    assert sum(path.stat().st_size for path in tmp_path.glob("*.events")) < 100_000
