"""The layer's events keep nothing alive, even in a program that never waits."""

import pytest
from harness import run
from layer.tracing import client, drivers, on, trace


@drivers("builtin", "pocl", "intel")
@pytest.mark.parametrize("scenario", ["buffers", "among-blocked", "context", "counts"])
def test_objects_die_as_they_do_untraced(tmp_path, driver, scenario):
    untraced = run(client("lifetimes"), scenario, env=on(driver))
    traced = trace(tmp_path, driver, "lifetimes", scenario)
    assert traced.printed == untraced.stdout
    assert all(command["times"] for command in traced.commands())


@pytest.mark.threads
@drivers("mock", "pocl", "intel")
def test_releases_on_many_threads(tmp_path, driver):
    traced = trace(tmp_path, driver, "lifetimes", "threads", MOCK_COMMAND_NS=100_000)
    assert len(traced.commands()) == 400
    traced.check_times()
