"""Repeated queries are folded, and every output still has their exact totals."""

import re

import pytest
from harness import by_name, clscope, report
from layer.tracing import trace
from viewer.decoded_trace import Trace as Timeline

ROUNDS = 20000
NO_LEAKS = {"LSAN_OPTIONS": "detect_leaks=0"}


def poll(directory, events, rounds, ending):
    status = -9 if ending == "kill" else 0
    return trace(directory, "builtin", "polling", events, rounds, ending, status=status, **NO_LEAKS)


@pytest.mark.parametrize(
    "events, ending", [(1, "return"), (3, "flush"), (50, "return"), (2, "kill"), (2, "thread")]
)
def test_totals_are_exact(tmp_path, events, ending):
    traced = poll(tmp_path, events, ROUNDS, ending)
    assert sum(path.stat().st_size for path in tmp_path.glob("*.events")) < 100000
    summary = report(tmp_path)
    assert summary["complete"] == (ending != "kill")
    row = by_name(summary["api"])["clGetEventInfo"]
    assert row["calls"] == events * ROUNDS
    assert traced.calls()["clFlush"] == (ROUNDS if ending == "flush" else 0)
    folded = [e for e in traced.of("repeated_calls") if e["name"] == "clGetEventInfo"]
    assert all(0 < e["max_ns"] <= e["total_ns"] <= e["end"] - e["begin"] for e in folded)

    log = clscope("log", tmp_path, "--name", "clGetEventInfo").stdout
    lines = re.findall(r"<(\d+) ns(?: in (\d+) calls)?>", log)
    assert sum(int(count or 1) for _, count in lines) == row["calls"]
    assert sum(int(ns) for ns, _ in lines) == row["total_ns"]

    clscope("export", tmp_path)
    slices = [s for s in Timeline(tmp_path / "trace.pftrace").of("api") if s.name == row["name"]]
    assert len(slices) < 10 + 3 * events
    assert sum(s.args.get("merged", 1) for s in slices) == row["calls"]
    assert sum(s.args.get("busy_ns", s.duration) for s in slices) == row["total_ns"]


def test_more_events_than_can_be_folded(tmp_path):
    assert poll(tmp_path, 1000, 5, "return").calls()["clGetEventInfo"] == 5000


@pytest.mark.threads
@pytest.mark.parametrize("attempt", range(5))
def test_exit_while_another_thread_polls(tmp_path, attempt):
    traced = poll(tmp_path, 2, 1000, "leave-thread")
    assert traced.complete() and traced.calls()["clGetEventInfo"] >= 2000
