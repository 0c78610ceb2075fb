"""The cache: what makes an entry stale, and what may go wrong with its folder."""

import os
import random
import stat

import harness
import pytest


def cached_files(workshop):
    return [path for path in workshop.cache.iterdir() if path.name != "usage"]


def test_warm_start_runs_no_compiler(workshop):
    compilations = workshop.count_compilations()
    workshop.write("value.h", "#define VALUE 3")
    workshop.kernel("VALUE", before='#include "value.h"')
    assert [workshop.answer(), workshop.answer(), compilations()] == [3, 3, 1]


def test_cache_serves_a_machine_with_no_compiler(workshop):
    workshop.kernel("3")
    workshop.answer()
    workshop.env["CLSCOPE_CACHE_DIR"] = workshop.cache.rename(workshop.folder / "moved")
    assert workshop.answer(env={"CLSCOPE_CLANG": "/no/clang"}) == 3
    workshop.use_own_runtime()
    assert workshop.answer() == 3


def test_key_covers_options_and_the_compiler(workshop):
    workshop.kernel("VALUE")
    assert [workshop.answer(options=f"-DVALUE={value}") for value in (1, 2)] == [1, 2]
    workshop.kernel("VALUE")
    for value in (3, 44):
        workshop.use_clang(f'set -- "$@" -DVALUE={value}')
        assert workshop.answer() == value


def test_key_covers_included_files_within_one_process(workshop):
    workshop.write("outer.h", '#include "deep/inner.h"')
    workshop.write("deep/inner.h", "#define VALUE 1")
    source = workshop.kernel("VALUE", before='#include "outer.h"')
    with workshop.start("build", source, "run", "pause", "build", source, "run") as builder:
        assert [builder.stdout.readline() for _ in range(2)] == ["1\n", "waiting\n"]
        inner = workshop.folder / "deep/inner.h"
        times = inner.stat()
        inner.write_text("#define VALUE 2")
        os.utime(inner, ns=(times.st_atime_ns, times.st_mtime_ns))
        assert builder.communicate("\n")[0] == "2\n"


def test_key_covers_a_header_that_comes_to_hide_another(workshop):
    workshop.write("late/outer.h", '#include "value.h"')
    workshop.kernel("VALUE", before="#include <outer.h>")
    for value, folder in enumerate([".", "last", "early", "late"]):
        workshop.write(f"{folder}/value.h", f"#define VALUE {value}")
        assert workshop.answer(options="-I early -I late -I last/") == value


def test_key_covers_the_working_directory_and_a_header_that_appears(workshop):
    source = workshop.folder / workshop.kernel("VALUE", before='#include "value.h"')
    workshop.write("a/value.h", "#define VALUE 1")
    workshop.write("b/value.h", "#define VALUE 2")
    result = workshop.run("cd", "a", "build", source, "run", "cd", "../b", "build", source, "run")
    assert result.stdout == "1\n2\n"

    optional = '#if __has_include("new.h")\n#undef VALUE\n#define VALUE 2\n#endif'
    workshop.kernel("VALUE", before=optional)
    assert workshop.answer(options="-DVALUE=1") == 1
    workshop.write("new.h", "")
    assert workshop.answer(options="-DVALUE=1") == 2


@pytest.mark.parametrize("suffix", [".entry", ".so"])
def test_damaged_files_are_rebuilt(workshop, suffix):
    workshop.kernel("5")
    workshop.answer()
    [path] = workshop.cache.glob("*" + suffix)
    good = path.read_bytes()
    noise = random.Random(1).randbytes(len(good))
    for damaged in [b"", good[: len(good) // 2], good[:100] + noise[100:]]:
        path.write_bytes(damaged)
        assert workshop.answer() == 5
        assert path.read_bytes() == good


def test_many_processes_build_one_program(workshop):
    source = workshop.kernel("6")
    builders = [workshop.start("build", source, "run") for _ in range(6)]
    assert [builder.communicate()[0] for builder in builders] == ["6\n"] * 6
    assert sorted(path.suffix for path in cached_files(workshop)) == [".entry", ".so"]


@pytest.mark.threads
def test_many_threads_build_one_program(workshop):
    assert workshop.run("race", workshop.kernel("6")).stdout == "6\n" * 4


def test_cache_is_private(workshop):
    workshop.kernel("1")
    workshop.answer(umask=0)
    assert stat.S_IMODE(workshop.cache.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in workshop.cache.iterdir()} == {0o600}


def test_folder_that_others_can_change_is_not_used(workshop):
    workshop.cache.mkdir()
    workshop.cache.chmod(0o777)
    result = workshop.run("build", workshop.kernel("1"), "run")
    assert result.stdout == "1\n" and "another user can change" in result.stderr
    assert not cached_files(workshop)


def test_cache_is_bounded_and_keeps_what_is_in_use(workshop):
    workshop.env["CLSCOPE_CACHE_MEGABYTES"] = 1
    workshop.write("cache/notes.txt", "not ours")
    workshop.run("build", workshop.kernel("0", name="kept.cl"))
    kept = set(cached_files(workshop))
    for value in range(1, 9):
        source = workshop.kernel(value, before=f"// {random.Random(value).randbytes(80_000).hex()}")
        workshop.run("build", source, "build", "kept.cl")
        assert sum(path.stat().st_size for path in cached_files(workshop)) <= 1 << 20
        assert kept <= set(cached_files(workshop))


def test_code_and_source_take_little_room(workshop):
    workshop.env["CLSCOPE_TARGET"] = None
    unused = "".join(f"int unused{n}(int x) {{ return x * {n} + 1; }}\n" for n in range(5000))
    kernels = "".join(f"kernel void k{n}(global int *out) {{ *out = {n}; }}" for n in range(4))
    source = workshop.kernel("1", before=unused + kernels)
    workshop.run("build", source, "enqueue", "k1", "finish")
    size = sum(path.stat().st_size for path in cached_files(workshop))
    assert size < (workshop.folder / source).stat().st_size


def test_without_a_folder_programs_stay_apart(workshop):
    workshop.env["CLSCOPE_CACHE_DIR"] = workshop.write("a file", "")
    steps = [["build", workshop.kernel(n, name=f"{n}.cl"), "run"] for n in range(3)]
    assert workshop.run(*sum(steps, [])).stdout == "0\n1\n2\n"


@pytest.mark.parametrize("mount_options", ["ro", "size=4k", "noexec"])
def test_read_only_full_or_noexec_disk_stops_no_build(workshop, mount_options):
    workshop.cache.mkdir()
    mount = f"mount -t tmpfs -o mode=700,{mount_options} none cache"
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if harness.run(*unshare, mount, cwd=workshop.folder, status=None).returncode:
        pytest.skip("this user cannot mount in a namespace")
    builder = harness.BUILD / "tests/build/builder"
    script = f'{mount} && "{builder}" build {workshop.kernel("8")} run && ls cache'
    result = harness.run(*unshare, script, env=workshop.env, cwd=workshop.folder)
    answer, *files = result.stdout.split()
    assert answer == "8" and all(name.count(".") <= 1 for name in files)


LAUNCH_ONCE = """
import sys, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
body = "float x = a[get_global_id(0)]; %s; a[get_global_id(0)] = x;" % sys.argv[1]
program = cl.Program(context, "kernel void f(global float *a) { %s }" % body).build()
program.f(queue, (8192,), None, cl.Buffer(context, 0, 4 * 8192)).wait()
"""


@pytest.mark.uninstrumented
def test_a_builtins_rare_loop_earns_a_small_launch_no_second_compilation(workshop):
    work = "x = sin(x) * cos(x) * exp(x) / pow(x, x)"
    workshop.env["CLSCOPE_SPECIALISE"] = "always"
    harness.run(harness.PYTHON, "-c", LAUNCH_ONCE, work, env=workshop.env)
    assert len(list(workshop.cache.glob("*.entry"))) == 1
