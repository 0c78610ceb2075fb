"""What `--baseline` takes for noise, and when `--fail-above` refuses to pass."""

import random

import pytest
from harness import by_name, clscope, report
from viewer.scripted import HOST_TO_DEVICE, MS, US, Process


def record(directory, ended=True, size=1024, **times):
    process = Process()
    for name, launches in times.items():
        for ns in launches:
            process.launch(name, int(ns), size=(size,))
    return process.write(directory, ended)


def gate(run, baseline, status=3):
    return clscope("report", run, "--baseline", baseline, "--fail-above", 10, status=status).stderr


def verdict(tmp_path, before, after):
    runs = [record(tmp_path / "b", work=after), "--baseline", record(tmp_path / "a", work=before)]
    return report(*runs)["baseline"][0]["verdict"]


def jittered(costs, rng, factor=1.0):
    return [cost * factor * rng.gauss(1, 0.03) for cost in costs]


COSTS = {
    "alternating": [100 * US, 20 * MS] * 10,
    "shrinking": [20 * MS * 0.8**step for step in range(20)],
    "one costly": [100 * US] * 30 + [200 * MS],
    "long and rarely costly": ([10 * US] * 499 + [50 * MS]) * 10,
}


@pytest.mark.parametrize("factor", [0.6, 1.0, 1.5])
@pytest.mark.parametrize("pattern", COSTS)
def test_costs_that_differ_by_design_are_no_noise(tmp_path, pattern, factor):
    rng = random.Random(1)
    before, after = jittered(COSTS[pattern], rng), jittered(COSTS[pattern], rng, factor)
    expected = {0.6: "faster", 1.0: "within noise", 1.5: "slower"}[factor]
    assert verdict(tmp_path, before, after) == expected


def test_launches_find_their_like_in_another_order(tmp_path):
    rng = random.Random(2)
    after = jittered(COSTS["alternating"], rng, 1.3)
    rng.shuffle(after)
    assert verdict(tmp_path, jittered(COSTS["alternating"], rng), after) == "slower"


def test_one_disturbed_launch_is_noise(tmp_path):
    assert verdict(tmp_path, [MS] * 20, [MS] * 19 + [9 * MS]) == "within noise"


def test_runs_that_differ_by_chance_are_seldom_told_apart(tmp_path):
    rng = random.Random(3)
    a, b = (
        record(
            tmp_path / run,
            **{f"k{i}": [MS * rng.lognormvariate(0, 0.4) for _ in range(12)] for i in range(200)},
        )
        for run in "ab"
    )
    verdicts = [row["verdict"] for row in report(b, "--baseline", a)["baseline"]]
    assert verdicts.count("within noise") > 0.9 * len(verdicts)


def test_a_run_or_baseline_that_cannot_be_judged_fails(tmp_path):
    whole = record(tmp_path / "whole", blur=[MS] * 9, scan=[MS] * 9)
    assert gate(whole, whole, status=0) == ""
    killed = record(tmp_path / "killed", ended=False, blur=[MS] * 2, scan=[MS] * 2)
    assert "this run is incomplete" in gate(killed, whole)
    assert "the baseline is incomplete" in gate(whole, killed)
    assert {row["verdict"] for row in report(killed, "-b", whole)["baseline"]} == {"incomplete"}
    empty = record(tmp_path / "empty")
    assert "this run is empty" in gate(empty, whole)
    assert "the baseline is empty" in gate(whole, empty)
    assert "is empty" in gate(empty, empty)
    part = record(tmp_path / "part", blur=[MS] * 9)
    assert "scan (not in this run)" in gate(part, whole)
    assert "scan (not in the baseline)" in gate(whole, part)
    clscope("report", part, "--baseline", whole)


def test_launches_that_never_ended_or_were_filtered_out_do_not_make_a_run_faster(tmp_path):
    whole = record(tmp_path / "whole", blur=[MS] * 9)
    process = Process()
    process.launch("blur", MS)
    process.add("omitted", reason="CLSCOPE_DURATION=1")
    assert "only this run leaves events out" in gate(process.write(tmp_path / "cut"), whole)
    gate(tmp_path / "cut", tmp_path / "cut", status=0)
    process.enqueue("blur")
    assert "1 launch failed or did not finish" in gate(process.write(tmp_path / "open"), whole)


def test_different_work_is_named(tmp_path):
    before = record(tmp_path / "a", blur=[MS] * 9, scan=[MS] * 9)
    result = report(record(tmp_path / "b", blur=[MS] * 4, scan=[MS] * 9), "--baseline", before)
    rows = by_name(result["baseline"])
    assert (rows["blur"]["same_work"], rows["scan"]["same_work"]) == (False, True)
    (warning,) = result["warnings"]
    assert "different work" in warning and "blur (9 launches before, 4 now)" in warning
    smaller = record(tmp_path / "c", size=512, blur=[MS] * 9, scan=[MS] * 9)
    assert "blur (-50.0% work-items)" in report(smaller, "--baseline", before)["warnings"][0]


def test_a_run_of_transfers_alone_is_judged(tmp_path):
    for run, ns in [("a", MS), ("b", 2 * MS)]:
        process = Process()
        for _ in range(5):
            process.transfer(HOST_TO_DEVICE, 1 << 20, ns)
        process.write(tmp_path / run)
    gate(tmp_path / "a", tmp_path / "b", status=0)
    assert "host to device (+100.0%)" in gate(tmp_path / "b", tmp_path / "a")
