"""Events that are well formed, but make no sense together."""

import json
import random

import pytest
from harness import clscope
from viewer.decoded_trace import Trace
from viewer.scripted import HOST_TO_DEVICE, US, Process

NUMBERS = [0, 1, 2, 3, 64, 2**31, 2**32 - 1, 2**40, 2**63 - 1, -1, -(2**63)]
REFUSED_BY_THE_READER = {"direction", "function", "event", "arguments"}


def sensible_run():
    process = Process(workers=["performance", "efficiency"])
    process.add("code", code=1, object=b"\x7fELF\x02\x01\x01" + bytes(100))
    process.kernel("work", "kernel void work() {}", code=1, remarks="gather\t1\tprogram.cl\tfar")
    for _ in range(40):
        command = process.launch_groups("work", [[US, 9 * US], [2 * US]])
        process.events.insert(-1, {"event": "sample", "command": command, "at": process.now})
        process.transfer(HOST_TO_DEVICE, 100, US)
        process.launch("other", US, size=(8, 8, 8), local=(2, 2, 2), waits_for=[command])
        process.add("range", begin=process.now - 20 * US, end=process.now, name="step")
    return process


def garble(events, generator):
    for _ in range(250):
        place = generator.randrange(1, len(events))
        event = events[place] = dict(events[place])
        key = generator.choice(list(event))
        if key in REFUSED_BY_THE_READER:
            moved = events.pop(place) if generator.random() < 0.5 else event
            events.insert(generator.randrange(1, len(events)), moved)
        elif isinstance(event[key], int):
            event[key] = generator.choice([*NUMBERS, event[key] + 1])
        elif not isinstance(event[key], str):
            event[key] = generator.choices(NUMBERS, k=generator.randrange(5))


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 11])
def test_every_output_is_still_well_formed(tmp_path, seed):
    process = sensible_run()
    garble(process.events, random.Random(seed))
    process.write(tmp_path, ended=seed % 2)
    for options in (["-f", "html"], ["-f", "csv"], ["-k", "work"], ["--baseline", tmp_path]):
        assert clscope("report", tmp_path, *options).stdout
    assert json.loads(clscope("report", tmp_path, "-f", "json").stdout)["kernels"]
    assert clscope("log", tmp_path).stdout
    assert "simulated" in clscope("simulate", tmp_path, "--cores", "1,0.5").stdout
    clscope("export", tmp_path)
    assert Trace(tmp_path / "trace.pftrace").of("kernel")
