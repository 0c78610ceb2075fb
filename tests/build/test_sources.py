"""Sources, options and logs."""

import harness
import pytest

BUILD_FAILURE, INVALID_BUILD_OPTIONS = -11, -43
BOM = b"\xef\xbb\xbf"


def test_error_has_its_line_and_cause(workshop):
    status, log = workshop.failure("build", workshop.kernel("nowhere", before="\n"))
    assert status == BUILD_FAILURE
    assert "program.cl:3:46: error: use of undeclared identifier 'nowhere'" in log


def test_warning_is_logged_also_from_the_cache_and_fails_only_on_request(workshop):
    source = workshop.kernel("1", before="#warning mind this")
    for _ in range(2):
        result = workshop.run("build", source, "run")
        assert result.stdout == "1\n" and "program.cl:1:2: warning: mind this" in result.stderr
    assert workshop.run("options", "-w", "build", source).stderr == ""
    assert workshop.failure("options", "-Werror", "build", source)[0] == BUILD_FAILURE


@pytest.mark.parametrize(
    "declaration, use, cause",
    [
        ("int getpid(void);", "getpid()", "function 'getpid'"),
        ("int __attribute__((overloadable)) mine(int);", "mine(1)", "mine"),
        ("extern constant int missing;", "missing", "variable 'missing'"),
    ],
)
def test_undefined_names_are_errors_with_a_line(workshop, declaration, use, cause):
    status, log = workshop.failure("build", workshop.kernel(use, before=declaration))
    assert status == BUILD_FAILURE and "program.cl:2:" in log and cause in log


def test_users_functions_may_be_inline_or_share_names_with_libc(workshop):
    helpers = """
        inline int twice(int x) { return 2 * x; }
        int memset(int x) { return x + 1; }
        int unused(void);
        int never_called(void) { return unused(); }
        kernel void memcpy(global int *out) { *out = 20; }"""
    workshop.kernel("(memcpy(out), twice(memset(*out)))", before=helpers)
    assert workshop.answer() == 42


def test_files_as_editors_save_them(workshop):
    workshop.write("für alle/a b.h", BOM + b"// caf\xe9\r\n#define A \\\r\n 40\r\n")
    first = BOM + b'#include "a b.h"\r\n/* \xa9 M\xfcller */\r\n'
    second = BOM + b"kernel void answer(global int *out)\r\n{ *out = A + __LINE__; }"
    workshop.write("answer.cl", first + second)
    for options in ['-I "für alle"', '"-Ifür alle"', "-I'für alle'", r"-I für\ alle"]:
        assert workshop.answer(options=options) == 44


def test_definitions(workshop):
    options = r"""-DA -D B=2 -DC="1 + 2" -DD='x' -DE=\"abc\" -DF(x)=(x*2) -DG=#;$`|"""
    workshop.kernel("A + B + C + (D == 'x') + sizeof(E) + F(10)")
    assert workshop.answer(options=options + "\t\r\n") == 1 + 2 + 3 + 1 + 4 + 20


@pytest.mark.parametrize(
    "options, value",
    [
        (r"-DX='\x2a'", 42),
        (r"-DX='\052' -DY='b'", 42),
        (r"-DX='\''+'\\'", 39 + 92),
        ("-DX='ab'", 0x6162),
        ("-DX=' '+'\"'", 32 + 34),
        ("-DX='40 + 2'", 42),
        ('-D "X=40 + 2"', 42),
        (r"-DX=sizeof(\"it's\") -DY=\"it's\"", 5),
    ],
)
def test_apostrophes_in_definitions(workshop, options, value):
    assert workshop.answer(workshop.kernel("X"), options) == value


def test_apostrophes_in_folders(workshop):
    workshop.write("o'clock/a/a.h", "#define A 40\n")
    workshop.write("o'clock/b/b.h", "#define B 2\n")
    workshop.kernel("A + B", before='#include "a.h"\n#include "b.h"')
    for options in ["-I o'clock/a -I o'clock/b", "-Io'clock/a -I \"o'clock/b\""]:
        assert workshop.answer(options=options) == 42


OVERLOADABLE = "__attribute__((overloadable))"


@pytest.mark.parametrize(
    "own, use, value",
    [
        ("int sign(int a) { return 7; }", "sign(*out + 0.5f) + sign(1)", 8),
        ("static inline int min(int a, int b, int c) { return min(a, min(b, c)); }", "min(5, 3, 4)", 3),
        (f"static {OVERLOADABLE} int fabs(int a) {{ return 7; }}", "fabs(-2.5f) * 2 + fabs(0)", 12),
        (f"{OVERLOADABLE} int barrier(int a, int b) {{ return a - b; }}", "(barrier(1), barrier(5, 1))", 4),
        (f"{OVERLOADABLE} int get_local_id(int a, int b) {{ return b; }}", "get_local_id(0, 9) + get_local_id(0)", 9),
        (f"{OVERLOADABLE} float fma(float a, float b, float c) {{ return 0; }}", "exp(*out + 3.0f) + fma(1.f, 1.f, 1.f)", 20),
        ("float sign(float a) { return 7; }", "sign(0.5f)", 7),
        ("int Sleef_sinf_u10(int a) { return a + 1; }", "Sleef_sinf_u10(*out)", 1),
    ],
)  # fmt: skip
def test_own_functions_named_like_builtins_take_part_in_overloading(workshop, own, use, value):
    workshop.kernel(f"(*out = 0, {use})", before=own)
    assert workshop.answer(options="-Dx=1 -Dimage=2 -Dp(q)=q") == value


def test_own_function_named_like_a_builtin_adds_nothing_to_the_log(workshop):
    own = "#warning once\nint sign(int a) { return 7; }"
    assert workshop.run("build", workshop.kernel("sign(.5f)", before=own)).stderr.count("warning:") == 1
    log = workshop.failure("build", workshop.kernel("sign((float2)1).x + nowhere", before=own))[1]
    assert log.count("error:") == 1 and "nowhere" in log


@pytest.mark.parametrize("name", ["atomic_load_mine", "barrier_of_mine", "get_local_mine"])
def test_undefined_overloads_that_resemble_builtins_are_errors(workshop, name):
    source = workshop.kernel(f"{name}(out)", before=f"{OVERLOADABLE} int {name}(global int *);")
    status, log = workshop.failure("build", source)
    assert status == BUILD_FAILURE and f"'{name}' is used but not defined" in log


def test_options_reach_no_shell_and_no_other_option_of_clang(workshop):
    source = workshop.kernel("1")
    assert workshop.answer(options='-DA="$(touch made)" -I "`touch made`" -I @made') == 1
    for options in ["-o made", "-cl-std=CL9.9", "-D", "@file", "-create-library"]:
        status, log = workshop.failure("options", options, "build", source)
        assert status == INVALID_BUILD_OPTIONS and options.split()[0] in log
    assert not (workshop.folder / "made").exists()


@pytest.mark.parametrize(
    "options, version", [("", 120), ("-cl-std=CL1.1", 110), ("-cl-std=CL2.0", 200), ("-cl-std=CL3.0", 300)]
)
def test_language_versions(workshop, options, version):
    check = """
        #if defined cl_khr_depth_images || defined cl_khr_gl_sharing || !defined cl_khr_fp64
        #error
        #endif
        #if defined __opencl_c_images != (__OPENCL_C_VERSION__ >= 200) || __OPENCL_VERSION__ != 300
        #error
        #endif"""
    workshop.kernel("__OPENCL_C_VERSION__", before=check)
    assert workshop.answer(options=options) == version


def test_denormals_are_flushed_only_on_request(workshop):
    workshop.kernel("as_int(as_float((int)get_global_size(0)) * 2.0f)")
    assert [workshop.answer(), workshop.answer(options="-cl-denorms-are-zero")] == [2, 0]


def test_program_without_kernels_builds(workshop):
    assert workshop.run("build", workshop.write("empty.cl", "\n")).stdout == ""


def test_compiler_by_hand_dumps_its_steps_and_keeps_the_sources(workshop):
    workshop.write("value.h", "#define VALUE 7 // in the header\n")
    source = workshop.kernel("VALUE", before='#include "value.h"')
    compiler = harness.BUILD / "lib/clscope/clscope-cc"
    harness.run(compiler, source, "-o", "out.so", "--dump", "steps", cwd=workshop.folder)
    dumps = sorted((workshop.folder / "steps").iterdir())
    assert dumps[0].name == "00-input.ll" and "@answer.kernel" in dumps[-1].read_text()
    code = (workshop.folder / "out.so").read_bytes()
    assert b"value.h\0#define VALUE 7 // in the header\n\0" in code
    assert b"program.cl\0" + (workshop.folder / source).read_bytes() + b"\0" in code
