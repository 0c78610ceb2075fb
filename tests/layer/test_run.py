"""`clscope run` as a command."""

import shutil

import pytest
from harness import BUILD, clscope, report, run
from layer.tracing import LAUNCHES, WHOLE, Trace, client, on

MOCK = on("mock")
WORK = [client("endings"), "return"]


def only_message(result):
    [line] = result.stderr.splitlines()
    assert line.startswith("clscope: ") and not result.stdout
    return line


def test_default_directories(tmp_path):
    for number in (1, 2):
        result = clscope("run", "--", *WORK, env=MOCK, cwd=tmp_path)
        assert "mock GPU" in result.stderr and not result.stdout
        assert (tmp_path / f"clscope-{number}/trace.pftrace").exists()
    assert "increment" in clscope("report", cwd=tmp_path).stdout


@pytest.mark.uninstrumented
def test_streams_and_status_are_the_programs(tmp_path):
    result = clscope("run", "--", "sh", "-c", "cat; exit 7", input="é\n", status=7, cwd=tmp_path)
    assert result.stdout == "é\n"
    assert report(tmp_path / "clscope-1")["api"] == []


def test_existing_directory(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    assert "already exists" in only_message(clscope("run", "-o", out, "--", *WORK, status=1))
    refusal = clscope("run", "--force", "-o", out, "--", *WORK, status=1)
    assert "not a clscope recording" in only_message(refusal)
    assert [path.name for path in out.iterdir()] == ["notes.txt"]


def test_force_replaces_only_the_recording(tmp_path):
    out = tmp_path / "a/b"
    clscope("run", "-o", out, "--", *WORK, env=MOCK)
    (out / "notes.txt").write_text("mine")
    assert "--force" in only_message(clscope("run", "-o", out, "--", *WORK, status=1))
    mistyped = clscope("run", "--force", "-o", out, "--", "absent", status=127)
    assert "no such program" in only_message(mistyped)
    assert Trace(out).calls() == WHOLE
    clscope("run", "--force", "-o", out, "--", *WORK, env=MOCK)
    assert Trace(out).calls() == WHOLE
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "options, hint",
    [
        ("--runtime gpu", "auto, builtin or system"),
        ("--scheduler fast", "hybrid"),
        ("--emulate-cores 1,x", "--emulate-cores"),
        ("--detail all", "groups"),
        ("--events launches", "kernels, transfers"),
        ("--max-size big", "such as 500M"),
        ("--delay 1s", "number of seconds"),
        ("--runtime system --scheduler static", "needs the built-in runtime"),
    ],
)
def test_bad_option(tmp_path, options, hint):
    result = clscope("run", *options.split(), "--", *WORK, status=2, cwd=tmp_path)
    assert hint in only_message(result)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "variable, value, hint",
    [
        ("CLSCOPE_DEVICES", "basic, gpu", "basic or pthread"),
        ("CLSCOPE_THREADS", "many", "a number from 1"),
        ("CLSCOPE_TARGET", "mmx", "'mmx'; use "),
        ("CLSCOPE_SAMPLING", "on", "auto, timer or off"),
    ],
)
def test_bad_variable(tmp_path, variable, value, hint):
    line = only_message(clscope("run", "--", *WORK, env={variable: value}, status=2, cwd=tmp_path))
    assert variable in line and hint in line
    assert not list(tmp_path.iterdir())


def test_file_that_cannot_be_run(tmp_path):
    (tmp_path / "text").touch()
    result = clscope("run", "--", "./text", status=126, cwd=tmp_path)
    assert "not executable" in only_message(result)


@pytest.fixture
def moved(tmp_path):
    """The program, the layer and nothing of the runtime, at an awkward path."""
    tree = tmp_path / "my tree é"
    for file in ["bin/clscope", "lib/libclscope.so", "lib/clscope/libclscope-dlsym.so"]:
        (tree / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / file, tree / file)
    return tree / "bin/clscope"


@pytest.mark.parametrize("program", [WORK, [client("opener")]], ids=["linked", "dlopen"])
def test_tree_with_spaces(tmp_path, moved, program):
    result = run(moved, "run", "-o", tmp_path / "out put", "--", *program, env=MOCK)
    assert "ld.so" not in result.stderr
    traced = Trace(tmp_path / "out put")
    assert traced.calls()["clEnqueueWriteBuffer"] == 1
    assert len(traced.of("enqueue_kernel")) == (LAUNCHES if program is WORK else 0)


def test_without_the_runtime(tmp_path, moved):
    result = run(moved, "run", "--runtime", "builtin", "--", *WORK, status=2, cwd=tmp_path)
    assert "built without" in only_message(result)
