"""What must stay true of the schema from release to release."""

import ctypes
import json
import re
import struct

from harness import SOURCE, clscope, report
from layer.tracing import Trace, trace


def test_manual_lists_every_event_and_field(tmp_path):
    trace(tmp_path, "mock", "endings", "return")
    [file] = tmp_path.glob("*.events")
    schema = file.read_bytes()[96:].partition(b"\0")[0].decode()
    page = (SOURCE / "docs/events.md").read_text()
    for event, *fields in map(str.split, schema.splitlines()):
        [row] = re.findall(rf"^\| `{event}`.*", page, re.MULTILINE)
        shared = "`command` `queue` `waits_for`" if event.startswith("enqueue_") else ""
        assert [f for f in fields if f"`{f.partition(':')[0]}`" not in row + shared] == [], event


def number(value):
    size = max(1, -(-value.bit_length() // 7))
    return ((2 * value + 1) << (size - 1)).to_bytes(size, "little")


def text(value):
    return number(len(value) + 1) + value + b"\0"


def test_file_with_another_schema(tmp_path):
    """Written from the manual, with events and fields that are unknown, missing or reordered."""
    schema = b"future a:WORDS b:TEXT\nmark extra:BYTES name:TEXT at:TIME\nkernel kernel:U32\n\0"
    records = b"\1" + number(77)
    records += b"\2" + number(5) + number(2) + number(1 << 40) + number(3) + text(b"skipped")
    records += b"\3" + number(300) + number(2) + b"xy" + text(b"kept") + number(2 * 4)
    records += b"\4" + number(0) + number(9)
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    checksum = xxh3(schema, len(schema))
    header = struct.pack("<8sII5Q", b"clscope\n", 1, 70, len(schema), checksum, 8192, 6, 2000)
    chunk = struct.pack("<4sI3Q", b"chnk", 4096, 1000, 0, 0) + records
    pages = (part.ljust(4096, b"\0") for part in (header + schema, chunk))
    (tmp_path / "a.events").write_bytes(b"".join(pages))

    start, mark, kernel, lost, end = Trace(tmp_path).events
    assert (start["pid"], lost["events"], end["ended"]) == (70, 6, 2000)
    assert (mark["thread"], mark["name"], mark["at"]) == (77, "kept", 1000 + 5 + 300 - 4)
    assert (kernel["kernel"], kernel["program"], kernel["name"]) == (9, 0, "")


def test_first_releases_recording_opens_whole(tmp_path):
    """Made by the first release: `annotated` on its runtime, and `commands buffers` on PoCL.

    events.jsonl is what that release read from it. Neither may ever be made again.
    """
    recording = SOURCE / "tests/layer/version-1"
    then = [json.loads(line) for line in (recording / "events.jsonl").read_text().splitlines()]
    now = Trace(recording).events
    assert len(now) == len(then)
    assert [{field: new[field] for field in old} for old, new in zip(then, now)] == then

    summary = report(recording)
    assert summary["complete"]
    assert sorted(kernel["launches"] for kernel in summary["kernels"]) == [2, 10]
    clscope("export", recording, "-o", tmp_path / "trace.pftrace")
