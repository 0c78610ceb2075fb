"""Code that is generated after the build: for one kernel of many, or for one local size."""

import pytest

BUILD_FAILURE, INVALID_EXECUTABLE = -11, -45

GROUP_SUM = """
kernel void answer(global int *out)
{
    local int sum;
    if (get_local_id(0) == 0)
        sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&sum);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sum;
}"""


def many_kernels(workshop, before=""):
    others = "".join(f"kernel void other{n}(global int *out) {{ *out = {n}; }}\n" for n in range(12))
    return workshop.kernel("77", before=others + before)


def test_only_kernels_in_use_get_code_also_from_a_binary(workshop):
    workshop.env["CLSCOPE_TARGET"] = None
    workshop.run("build", many_kernels(workshop), "save", "binary")
    assert not list(workshop.cache.glob("*.so"))
    result = workshop.run("load", "binary", "build-loaded", "run", env={"CLSCOPE_CLANG": "/none"})
    [code] = workshop.cache.glob("*.so")
    assert result.stdout == "77\n" and b"other0.kernel" not in code.read_bytes()


def test_named_target_makes_a_binary_with_all_its_code(workshop):
    target = {"CLSCOPE_TARGET": workshop.lowest_target}
    workshop.run("build", many_kernels(workshop), "save", "binary", env=target)
    workshop.use_own_runtime()
    assert workshop.run("load", "binary", "build-loaded", "run").stdout == "77\n"


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("int f(int n) { return n ? f(n - 1) : 0; }", "recursive"),
        ("int __attribute__((overloadable)) f(int n);", "not defined"),
        ('int f(int n) { __asm__("nop"); return n; }', "inline assembly"),
    ],
)
def test_fault_in_a_kernel_that_is_never_used_fails_the_build(workshop, fault, cause):
    source = many_kernels(workshop, fault + " kernel void bad(global int *p) { *p = f(*p); }")
    status, log = workshop.failure("build", source)
    assert status == BUILD_FAILURE and "program.cl:13:" in log and cause in log


def test_compiler_that_crashes_after_the_build_fails_it_with_a_log(workshop):
    workshop.env["CLSCOPE_TARGET"] = None
    workshop.run("build", many_kernels(workshop), "save", "binary")
    workshop.script(workshop.use_own_runtime(), "kill -SEGV $$")
    status, log = workshop.failure("load", "binary", "build-loaded", "create", "other3")
    assert status == INVALID_EXECUTABLE
    assert log.endswith("In kernel 'other3':\nerror: clscope-cc crashed: Segmentation fault\n")


def test_program_that_uses_many_kernels_gets_the_rest_at_once(workshop):
    workshop.env["CLSCOPE_TARGET"] = None
    creations = [word for n in range(12) for word in ("create", f"other{n}")]
    assert workshop.run("build", many_kernels(workshop), *creations, "run").stdout == "77\n"
    assert len(list(workshop.cache.glob("*.so"))) == 8 + 1


@pytest.mark.threads
def test_large_launches_get_code_for_their_local_size(workshop):
    launches = ["launch", 64, "launch", 128, "launch", 64]
    result = workshop.run("build", workshop.write("sum.cl", GROUP_SUM), *launches)
    assert result.stdout == "64\n128\n64\n"
    assert len(list(workshop.cache.glob("*.so"))) == 1 + 2


def test_generic_code_serves_when_there_is_no_compiler(workshop):
    workshop.run("build", workshop.write("sum.cl", GROUP_SUM))
    workshop.use_own_runtime()
    result = workshop.run("build", "sum.cl", "launch", 64)
    assert (result.stdout, result.stderr) == ("64\n", "")
