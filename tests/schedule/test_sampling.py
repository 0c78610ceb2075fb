"""Sampling must find the kernel's line, and the program must not notice it."""

import pytest
from harness import BUILD, LAYER, by_name, clscope, driver, report, run

CLIENT = BUILD / "tests/schedule/client"
TGAMMA_LINE = 11


def trace(tmp_path, *steps, **settings):
    options = ["-o", tmp_path / "out", "--runtime", "builtin"]
    result = clscope("run", *options, CLIENT, *steps, env=settings)
    return result, by_name(report(tmp_path / "out")["kernels"])["wave"].get("lines")


@pytest.mark.parametrize("steps", [["waves"], ["deny-perf", "waves"]], ids=["perf", "timer"])
def test_time_in_a_maths_library_is_put_on_the_calling_line(tmp_path, steps):
    """The client also fails if one of its sleeps is interrupted."""
    _, lines = trace(tmp_path, *steps, "waves")
    assert lines[0]["line"] == TGAMMA_LINE and lines[0]["share"] > 0.6


@pytest.mark.parametrize("method", ["auto", "timer"])
def test_time_in_printf_is_put_on_the_calling_line(tmp_path, method):
    settings = {"CLSCOPE_SAMPLING": method, "CLSCOPE_THREADS": 1}
    clscope("run", "-o", tmp_path / "out", "--runtime", "builtin", CLIENT, "chatter", env=settings)
    (kernel,) = report(tmp_path / "out")["kernels"]
    assert "printf" in kernel["lines"][0]["text"] and kernel["lines"][0]["samples"] >= 30


@pytest.mark.threads
@pytest.mark.parametrize("method", ["auto", "timer"])
def test_sampling_loses_no_group(tmp_path, method):
    settings = {"OPENCL_LAYERS": LAYER, "CLSCOPE_OUTPUT": tmp_path / "out", **driver("builtin")}
    run(CLIENT, "waves", env={**settings, "CLSCOPE_SAMPLING": method})
    (kernel,) = report(tmp_path / "out")["kernels"]
    assert kernel["work_groups"] == 60 * kernel["launches"]


def test_sampling_stops_when_the_program_claims_its_signal(tmp_path):
    result, _ = trace(tmp_path, "deny-perf", "waves", "claim-signals", "waves", "signals-caught")
    assert result.stdout == "0 signals\n"
    assert "claimed the real-time signal" in " ".join(result.stderr.split())


def test_no_signal_is_taken_from_the_program(tmp_path):
    result, lines = trace(tmp_path, "deny-perf", "claim-signals", "waves", "signals-caught")
    assert result.stdout == "0 signals\n" and not lines
    assert "every real-time signal" in " ".join(result.stderr.split())


def test_a_program_that_waits_for_signals_gets_its_own_and_no_others(tmp_path):
    steps = ["deny-perf", "block-signals", "waves", "wait-for-own-signals", "checksum"]
    result, _ = trace(tmp_path, *steps)
    assert result.stdout.startswith("checksum")


def test_a_thread_that_blocks_signals_is_sampled_too(tmp_path):
    """With one worker and no pause before the wait, the program's thread runs the launches."""
    steps = ["deny-perf", "block-signals", "ripples", "wait-for-own-signals"]
    samples = 0
    # The sampling thread may seldom get a CPU on a busy machine.
    for attempt in range(10):
        _, lines = trace(tmp_path / str(attempt), *steps, CLSCOPE_THREADS=1)
        samples += sum(line["samples"] for line in lines or [] if line["line"] == TGAMMA_LINE)
        if samples >= 10:
            break
    assert samples >= 10


def test_sampling_can_be_turned_off(tmp_path):
    _, lines = trace(tmp_path, "waves", CLSCOPE_SAMPLING="off")
    assert not lines


@pytest.mark.uninstrumented
def test_code_that_is_built_again_is_not_recorded_again(tmp_path):
    clscope("run", "-o", tmp_path / "out", "--runtime", "builtin", CLIENT, "rebuild")
    files = [path for path in (tmp_path / "out").iterdir() if path.suffix != ".pftrace"]
    assert 1 <= sum(path.read_bytes().count(b"\x7fELF") for path in files) <= 10
