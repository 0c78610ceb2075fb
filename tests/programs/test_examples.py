import subprocess

import pytest

from harness import BUILD, SOURCE, by_name, clscope, report

MEBIBYTE = 1 << 20


@pytest.fixture
def trace(tmp_path):
    """Runs an example on the built-in runtime, and gives its output and its report."""

    def run_example(name):
        output = tmp_path / "out"
        command = BUILD / "examples" / name
        result = clscope("run", "--runtime", "builtin", "-o", output, "--", command)
        return result.stdout, report(output)

    return run_example


def test_platforms(trace):
    output, _ = trace("platforms")
    heading, *lines = output.splitlines()
    fields = dict(line.split(maxsplit=1) for line in lines)
    assert heading == "platform 0"
    assert list(fields) == ["id", "name", "vendor", "profile", "version", "extensions", "devices"]
    assert (fields["name"], fields["profile"], fields["devices"]) == ("clscope", "FULL_PROFILE", "1")
    assert "cl_khr_icd" in fields["extensions"].split()


def test_transfers(trace):
    output, summary = trace("transfers")
    assert output.count("GB/s") == 4 and output.endswith("intact\n")
    assert {row["direction"]: (row["count"], row["bytes"]) for row in summary["transfers"]} == {
        direction: (8, 8 * 32 * MEBIBYTE)
        for direction in ("host_to_device", "device_to_device", "device_to_host")
    }


def test_byte_swap(trace):
    output, _ = trace("byte_swap")
    assert "device  efcdab8967452301" in output and output.endswith("agree\n")


@pytest.mark.parametrize("language", ["c11", "cxx11"])
def test_vector_types(trace, language):
    output, _ = trace(f"vector_types_{language}")
    assert [line.split()[1:] for line in output.splitlines()[1:]] == [
        [value, value] for value in ("11", "23", "10000000004", "10000000015")
    ]


@pytest.mark.uninstrumented
def test_strict_cxx_hides_the_vector_names_as_the_manual_says():
    command = ["g++", "-std=c++11", "-fsyntax-only", "-I", SOURCE, "-x", "c++"]
    result = subprocess.run(
        [*command, SOURCE / "examples/vector_types.c"], capture_output=True, env={"PATH": "/usr/bin"}
    )
    assert result.returncode != 0 and b"has no member named 'x'" in result.stderr


def test_demo(trace):
    output, summary = trace("demo")
    assert "frame 0: brightness 0.170 on the device, 0.170 on the host" in output
    kernels = by_name(summary["kernels"])
    assert {name: (row["launches"], row["work_groups"]) for name, row in kernels.items()} == {
        name: (4, 4 * 4096) for name in ("mandelbrot", "blur", "brightness")
    }
