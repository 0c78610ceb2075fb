"""Long and mangled names, in every output."""

import json
import random
import shlex

import pytest
from harness import clscope, report
from viewer.decoded_trace import Trace
from viewer.scripted import MS, Process

SPACE = "a_rather_long_namespace_" * 5


def mangled(kind, number):
    return f"_ZTSN{len(SPACE)}{SPACE}6kernelI{kind}Li{number}EEE"


def record(directory, names):
    process = Process(workers=["uniform"])
    for place, name in enumerate(names):
        process.launch_groups(name, [[(len(names) - place) * MS]])
    return process.write(directory)


def first_column(text, title):
    _, *rows = text.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()
    return [row[2:].split("  ")[0] for row in rows]


def test_names_are_demangled_everywhere(tmp_path):
    names = [mangled("f", 1), mangled("d", 1), "_Z4scanIiEvPT_"]
    titles = [f"{SPACE}::kernel<float, 1>", f"{SPACE}::kernel<double, 1>", "scan<int>(int*)"]
    run = record(tmp_path, names)
    assert [(k["name"], k["label"]) for k in report(run)["kernels"]] == list(zip(names, titles))
    clscope("export", run)
    assert [each.name for each in Trace(run / "trace.pftrace").of("kernel")] == titles
    assert all(title in clscope("log", run).stdout for title in titles)
    simulated = json.loads(clscope("simulate", run, "--cores", "1", "--format", "json").stdout)
    assert [kernel["label"] for kernel in simulated["kernels"]] == titles
    assert {each.name for each in Trace(run / "simulated.pftrace").of("kernel")} == set(titles)

    text = clscope("report", run, "--baseline", run).stdout
    first, second, _ = first_column(text, "Kernels")
    assert "<float" in first and "<double" in second and "_Z" not in text
    for word, index in [(names[1], 1), (titles[0], 0), (second, 1), ("scan", 2)]:
        assert [k["name"] for k in report(run, "--kernel", word)["kernels"]] == [names[index]]
    hint = " ".join(text.split("add --kernel")[1].split(" to '")[0].split())
    assert len(report(run, "--kernel", *shlex.split(hint))["kernels"]) == 1


@pytest.mark.parametrize("seed", range(12))
def test_cut_names_differ_and_each_selects_its_kernel(tmp_path, seed):
    rng = random.Random(seed)
    letters = rng.choice(["a", "ab_", "abcdefgh<>,_", "aé語"])
    base = rng.choices(letters, k=rng.randrange(20, 300))
    names = set()
    while len(names) < 10:
        name = base[: rng.choice([len(base), rng.randrange(1, len(base))])]
        for _ in range(rng.randrange(4)):
            name[rng.randrange(len(name))] = rng.choice("XYZ")
        names.add("k" + "".join(name) + "E")
    run = record(tmp_path, names := sorted(names))
    text = clscope("report", run).stdout
    assert max(map(len, text.splitlines())) <= 80
    shown = first_column(text, "Kernels")
    assert len(set(shown)) == len(names)
    for name, word in zip(names, shown):
        assert [k["name"] for k in report(run, "--kernel", word)["kernels"]] == [name]


def test_names_that_differ_past_what_the_timeline_keeps_stay_apart(tmp_path):
    clscope("export", record(tmp_path, ["x" * 2000 + "1", "x" * 2000 + "2"]))
    assert len({each.name for each in Trace(tmp_path / "trace.pftrace").of("kernel")}) == 2


def test_a_name_that_is_broken_or_expands_without_end_stays_as_it_is(tmp_path):
    doubling = "_Z1f1AIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
    names = ["_Z", "_Z9oops", doubling, "_Z1f" + "P" * 8000 + "i", "_Z1f" + "P" * 100_000 + "i"]
    labels = [kernel["label"] for kernel in report(record(tmp_path, names))["kernels"]]
    assert labels[:3] + labels[4:] == names[:3] + names[4:]
