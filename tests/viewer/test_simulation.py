"""What `clscope simulate` does with more than it can show."""

import json

from harness import clscope
from viewer.decoded_trace import Trace
from viewer.scripted import SECOND, Process


def record(directory, launches, groups):
    """Each launch takes a second, and its groups are timed together."""
    process = Process(workers=["uniform"])
    for _ in range(launches):
        command = process.begin_groups("work", groups)
        begin = process.now
        process.add("work_groups", command=command, groups=groups, begin=begin, end=begin + SECOND)
        process.finish(command, SECOND)
    return process.write(directory)


def simulate(directory):
    options = ["--cores", "2x1", "--schedulers", "static,dynamic:1", "--format", "json"]
    return json.loads(clscope("simulate", directory, *options).stdout)


def test_the_timeline_ends_when_any_scheduler_has_filled_it(tmp_path):
    result = simulate(record(tmp_path, launches=4, groups=200_000))
    assert [run["launches"] for run in result["runs"]] == [4, 4]
    assert "timeline of the first 2 launches" in result["notes"][-1]


def test_a_launch_of_too_many_slices_is_timed_but_drawn_without_them(tmp_path):
    result = simulate(record(tmp_path, launches=1, groups=1_250_000))
    assert result["runs"][1]["ideal_ns"] > 0.99 * SECOND / 2
    assert "without their work-groups" in result["notes"][0]
    trace = Trace(tmp_path / "simulated.pftrace")
    assert len(trace.of("kernel")) == 2
    assert {each.process for each in trace.of("work_group")} == {"static (simulated)"}


def test_text_and_html_say_which_kernels_they_leave_out(tmp_path):
    process = Process(workers=["uniform"])
    for number in range(101):
        process.launch_groups(f"work{number}", [[1000]])
    arguments = ["simulate", process.write(tmp_path), "--cores", "1", "--format"]
    assert "longest 5 of 101 kernels" in clscope(*arguments, "text").stdout
    assert "longest 100 of 101 kernels" in clscope(*arguments, "html").stdout


def test_a_topology_that_cannot_be_read_is_not_a_mistake_in_the_command(tmp_path):
    missing = clscope("simulate", tmp_path, "--topology", tmp_path / "none.xml", status=1)
    assert "none.xml" in missing.stderr
