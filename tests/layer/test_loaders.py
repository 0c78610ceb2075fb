"""Loaders come and go, and there may be several. Each call reaches the one that it would have
reached untraced, and is traced."""

import random
import re
import shutil
from pathlib import Path

import harness
import pytest
from harness import LAYER, run
from layer.tracing import BUILT, MOCK, Trace, client

LOADERS = {"khronos": "CLSCOPE_TEST_KHRONOS_LOADER", "layerless": "CLSCOPE_TEST_LAYERLESS_LOADER"}
WAYS = [("system", "preload"), ("system", "layer"), ("system", "run")]
WAYS += [("khronos", "preload"), ("khronos", "layer"), ("layerless", "preload")]


class Stage:
    """Has loaders LA, LB and LC, which differ in their sonames. Plug-ins PA, PB and PC are linked
    to those, as are the lazily bound ZA, ZB and ZC. VA, VB and VC each name a driver of their own.
    """

    def __init__(self, folder, loader, route):
        self.folder, self.route = folder, route
        if loader == "system":
            [path] = re.findall(r"libOpenCL.so.1 => (\S+)", run("ldd", client("endings")).stdout)
        else:
            path = Path(harness.named_by(LOADERS[loader])) / "libOpenCL.so.1"
        self.paths = {"COPY": shutil.copy(path, folder / "copy.so")}
        for letter in "ABC":
            soname = f"libOpenC{letter}.so.1"
            for key, source, name in [
                ("L", Path(path), soname),
                ("P", BUILT / "liblayer_plug_in_now.so", f"now_{letter}.so"),
                ("Z", BUILT / "liblayer_plug_in_lazy.so", f"lazy_{letter}.so"),
            ]:
                self.paths[key + letter] = folder / name
                renamed = source.read_bytes().replace(b"libOpenCL.so.1", soname.encode())
                (folder / name).write_bytes(renamed)
            vendors = self.paths["V" + letter] = folder / f"vendors_{letter}"
            vendors.mkdir()
            (vendors / "mock.icd").write_text(f"{shutil.copy(MOCK, folder / letter)}\n")

    def check(self, script, expected=None, **variables):
        command = [client("loaders"), *(self.paths.get(word, word) for word in script.split())]
        output = self.folder / "out"
        shutil.rmtree(output, ignore_errors=True)
        # A loader that is unloaded leaves its memory behind.
        env = {"LD_LIBRARY_PATH": self.folder, "LSAN_OPTIONS": "detect_leaks=0", **variables}
        untraced = run(*command, env=env).stdout.split()
        assert expected is None or untraced == expected.split()
        if self.route == "run":
            traced = harness.clscope("run", "-o", output, "--", *command, env=env)
        else:
            way_in = {"preload": "LD_PRELOAD", "layer": "OPENCL_LAYERS"}[self.route]
            traced = run(*command, env={**env, way_in: LAYER, "CLSCOPE_OUTPUT": output})
        assert traced.stdout.split() == untraced, script
        recorded = Trace(output)
        writes = len(re.findall("write|leave", script))
        assert recorded.calls()["clCreateBuffer"] == writes, script
        assert [bool(command["times"]) for command in recorded.commands()] == [True] * writes
        assert recorded.complete()


@pytest.fixture(params=WAYS, ids="-".join)
def stage(request, tmp_path):
    return Stage(tmp_path, *request.param)


def test_closed_loader_is_unloaded_and_starts_afresh(stage):
    stage.check(
        "vendors VA local LA probe LA close LA loaded LA "
        "vendors VB local LA write LA close LA loaded LA vendors VC local LA write LA",
        "A gone B gone C",
    )


def test_more_reloads_than_routes(stage):
    stage.check("vendors VA" + " local LA write LA close LA local PB write PB close PB" * 20)


def test_loader_closed_with_a_command_pending(stage):
    stage.check("vendors VA local LA leave LA close LA sleep 300", "A", MOCK_COMMAND_NS=30_000_000)


def test_two_loaders(stage):
    stage.check(
        "vendors VA local LA probe LA vendors VB local COPY write COPY write LA write COPY",
        "A B A B",
    )


def test_more_loaders_than_wrappers_make_the_run_incomplete(tmp_path):
    stage = Stage(tmp_path, "system", "run")
    steps = ["vendors", stage.paths["VA"]]
    for number in range(17):
        copy = shutil.copy(stage.paths["COPY"], tmp_path / f"copy{number}.so")
        steps += ["local", copy, "probe", copy]
    result = harness.clscope("run", "-o", tmp_path / "out", "--", client("loaders"), *steps)
    assert result.stdout.split() == ["A"] * 17 and "is not traced" in result.stderr
    assert not harness.report(tmp_path / "out")["complete"]


@pytest.mark.parametrize("early", [None, 1], ids=["later", "in a constructor"])
def test_plug_ins_keep_their_own_loaders(stage, early):
    stage.check(
        "vendors VA local LA probe LA vendors VB local PB probe PB vendors VC lazy ZC write ZC "
        "write PB write LA write ZC",
        "A B C B A C",
        PLUG_IN_STARTS_EARLY=early,
    )


def test_global_loader_serves_only_what_is_bound_after_it(stage):
    stage.check(
        "local PB lazy ZB vendors VA global LA probe LA local PC vendors VB "
        "write PB write PC write ZB close LA write PC",
        "A B A A A",
    )


@pytest.mark.uninstrumented
def test_deep_binding(stage):
    stage.check(
        "vendors VA global LA probe LA vendors VB deep PB write PB vendors VC deep LC write LC "
        "write LA",
        "A B C A",
    )


@pytest.mark.uninstrumented
def test_random_orders(stage):
    chance = random.Random(1)
    for _ in range(10):
        steps, opened = [], []
        for _ in range(6):
            name = chance.choice("LP") + chance.choice("ABC")
            mode = chance.choice(["local", "local", "global", "deep"])
            opened.append(name)
            steps += [f"vendors V{chance.choice('ABC')} {mode} {name}"]
            steps += [f"write {chance.choice(opened)}"]
        stage.check(" ".join(steps))
