"""--device-type gpu, with a program that insists on a GPU."""

import csv

import pytest
from harness import BUILD, clscope, driver, report, run
from viewer.decoded_trace import Trace

NEEDS_GPU = BUILD / "tests/api/needs_gpu"
AS_GPU = {"CLSCOPE_DEVICE_TYPE": "gpu"}
SEEN = "cpus -1\ntype 4\ngroup 1024\nmultiple 32\nlocal 65536\nlaunched 1024\nbeyond -54\n"


def traced(tmp_path, *options, env=None, **more):
    env = {**driver("pocl"), **(env or {})}
    return clscope("run", "-o", tmp_path / "run", *options, "--", NEEDS_GPU, env=env, **more)


def test_the_runtime_alone_is_a_gpu_only_on_request():
    assert run(NEEDS_GPU, env={**driver("builtin"), **AS_GPU}).stdout == SEEN
    run(NEEDS_GPU, env=driver("builtin"), status=1)
    bad = run(NEEDS_GPU, env={**driver("builtin"), "CLSCOPE_DEVICE_TYPE": "GPU!"}, status=1)
    assert "use cpu or gpu" in bad.stderr


@pytest.mark.parametrize("options, env", [(["--device-type", "gpu"], {}), ([], AS_GPU)])
def test_every_output_says_that_a_cpu_did_the_work(tmp_path, options, env):
    result = traced(tmp_path, *options, env=env)
    directory = tmp_path / "run"
    assert result.stdout == SEEN
    for text in (result.stderr, clscope("report", directory, "--format", "html").stdout):
        assert "A CPU did the work" in text
    found = report(directory)
    assert [(each["type"], each["presented_as_gpu"]) for each in found["devices"]] == [("CPU", True)]
    assert "gpu_not_used" not in [finding["id"] for finding in found["findings"]]
    rows = csv.DictReader(clscope("report", directory, "--format", "csv").stdout.splitlines())
    assert {row["type"] for row in rows} == {"", "CPU"}
    names = " ".join(each.track for each in Trace(directory / "trace.pftrace").slices)
    assert "Queue 1 (CPU" in names and "(GPU)" not in names


def test_the_list_of_devices_says_so_too():
    assert "CPU presented as a GPU" in " ".join(clscope("devices", env=AS_GPU).stdout.split())


@pytest.mark.parametrize("options", [[], ["--runtime", "builtin"], ["--device-type", "cpu"]])
def test_a_report_starts_with_the_missing_gpu(tmp_path, options):
    first = " ".join(traced(tmp_path, *options, status=1).stderr.split("\n\n")[0].split())
    assert first.startswith("! The program asked for a GPU and found none")
    assert "--device-type gpu" in first and "--device-type gpu" in report(tmp_path / "run")["warnings"][0]


def test_contradictions_and_bad_values_are_refused(tmp_path):
    assert "rules out" in traced(tmp_path, "--device-type=gpu", "--runtime=system", status=2).stderr
    assert "cpu or gpu" in traced(tmp_path, "--device-type=fpga", status=2).stderr
    assert "cpu or gpu" in traced(tmp_path, env={"CLSCOPE_DEVICE_TYPE": "fpga"}, status=2).stderr
    assert not (tmp_path / "run").exists()
