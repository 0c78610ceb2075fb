"""Recordings that are cut off, corrupt, newer, older, or from several hosts."""

import os
import struct

import pytest
from harness import SOURCE, clscope, report, run
from layer.tracing import LAUNCHES, Trace, client, preloaded, trace

FIRST_CHUNK = 4096


@pytest.fixture
def file(tmp_path):
    trace(tmp_path, "mock", "endings", "return")
    [path] = tmp_path.glob("*.events")
    return path


def overwrite(file, offset, data):
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(data)


def test_cut_off_file_gives_all_that_is_whole(file):
    whole = Trace(file.parent).events
    used = len(file.read_bytes().rstrip(b"\0"))
    lengths = []
    for size in [used + 9, used - 1, used - 300, FIRST_CHUNK + 40, FIRST_CHUNK, 100, 20, 0]:
        with file.open("r+b") as opened:
            opened.truncate(size)
        events = Trace(file.parent).events
        assert events[1:] == whole[1 : len(events)]
        lengths.append(len(events))
    assert lengths[:2] == [len(whole) - 1, len(whole) - 2] and lengths[-1] == 1
    assert report(file.parent)["complete"] is False


@pytest.mark.parametrize(
    "offset, data, cause",
    [
        (0, b"PK", "not the start of a clscope recording"),
        (8, struct.pack("<I", 99), "format version 99, newer"),
        (100, b"?", "a bad schema"),
        (FIRST_CHUNK, b"junk", "a bad chunk header at byte 4096"),
        (FIRST_CHUNK + 300, b"\xa5\x5a", "a wrong checksum"),
    ],
)
def test_damage_is_named(file, offset, data, cause):
    overwrite(file, offset, data)
    [message] = clscope("report", file.parent, status=1).stderr.splitlines()
    assert cause in message and file.name in message


def test_what_is_no_recording(tmp_path):
    (tmp_path / "text").touch()
    for path in (tmp_path, tmp_path / "text"):
        assert "is not a clscope recording" in clscope("report", path, status=1).stderr
    (tmp_path / "metadata").write_text("not CTF")
    assert "cannot read the LTTng trace" in clscope("report", tmp_path, status=1).stderr
    assert "No such file" in clscope("report", tmp_path / "absent", status=1).stderr


def test_hosts_with_other_clocks_merge(tmp_path):
    """The first host's monotonic clock is a day ahead of the second's."""
    other_host = ["unshare", "--map-root-user", "--uts", "--time", "--monotonic", "86400", "--fork"]
    if run(*other_host, "true", status=None).returncode:
        pytest.skip("another host is played by namespaces, which are not allowed here")
    variables = [f"{name}={value}" for name, value in preloaded(tmp_path / "far", "mock").items()]
    rename = ["sh", "-c", 'hostname far && exec env "$@"', "sh"]
    run(*other_host, *rename, *variables, client("endings"), "return")
    trace(tmp_path / "near", "mock", "endings", "return")

    merged = Trace(tmp_path)
    far, near = merged.of("process_start")
    assert far["host"] == "far" != near["host"]
    apart = near["wall_clock_ns"] - far["wall_clock_ns"]
    assert near["started"] - far["started"] == pytest.approx(apart, abs=1000)
    assert merged.launches() == {"increment": 2 * LAUNCHES}
    merged.check_times()


@pytest.mark.uninstrumented
def test_fuzzing_the_reader(tmp_path):
    """Set CLSCOPE_TEST_FUZZ_RUNS for a longer run."""
    trace(tmp_path / "corpus", "mock", "annotated")
    trace(tmp_path / "corpus", "builtin", "endings", "kill", status=-9)
    (tmp_path / "corpus/trace.pftrace").unlink()
    sources = [SOURCE / "tests/layer/fuzz_reader.c", *SOURCE.glob("viewer-export/read/*.c")]
    sources += [SOURCE / "tracepoints/schema.c", SOURCE / "tracepoints/entry_points.c"]
    libraries = run("pkg-config", "--cflags", "--libs", "glib-2.0", "babeltrace2").stdout.split()
    flags = "-g -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 -fno-sanitize-recover=all".split()
    fuzzer = tmp_path / "fuzzer"
    sanitizers = "-fsanitize=fuzzer,address,undefined"
    run("clang-19", sanitizers, *flags, "-I", SOURCE, *sources, *libraries, "-o", fuzzer)

    runs = os.environ.get("CLSCOPE_TEST_FUZZ_RUNS", 3000)
    options = ["-seed=1", f"-runs={runs}", "-malloc_limit_mb=64"]
    result = run(fuzzer, *options, "corpus", cwd=tmp_path, env={"TMPDIR": tmp_path}, timeout=None)
    assert f"Done {runs} runs" in result.stderr
