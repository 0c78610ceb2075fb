"""Options and inline assembly that were written for other vendors' compilers."""

import pytest

BUILD_FAILURE, INVALID_BUILD_OPTIONS, INVALID_LINKER_OPTIONS = -11, -43, -67

WITHOUT_EFFECT = [
    "-cl-nv-verbose",
    "-cl-nv-maxrregcount=64",
    "-cl-nv-opt-level 3",
    "-cl-intel-greater-than-4GB-buffer-required",
    "-fno-bin-source",
    "-mllvm -amdgpu-early-inline-all",
    "-qcom-enable-large-buffer",
    "-O3",
    "-Wl,--no-undefined",
]


def test_vendors_options_are_noted_also_from_the_cache(workshop):
    steps = ["options", " ".join(WITHOUT_EFFECT) + " -Werror -DA=5", "build", workshop.kernel("A")]
    notes = [f"note: '{option}' has no effect on this device" for option in WITHOUT_EFFECT]
    for _ in range(2):
        result = workshop.run(*steps, "run")
        assert (result.stdout, result.stderr.splitlines()) == ("5\n", notes)


def test_warning_flags_take_effect(workshop):
    source = workshop.kernel("f()", before="int f(void) { int idle; return 3; }")
    assert workshop.run("options", "-O0", "build", source).stderr == ""
    assert "unused variable" in workshop.run("options", "-Wall", "build", source).stderr
    assert workshop.failure("options", "-Wall -Werror", "build", source)[0] == BUILD_FAILURE
    assert workshop.answer(options="-Wall -Wno-unused-variable -Werror -Wnone-of-clangs") == 3


def test_the_linker_notes_compile_options(workshop):
    given = ["-cl-std=CL1.2", "-D A=2", "-I .", "-cl-mad-enable", "-Werror"]
    source = workshop.kernel("A")
    result = workshop.run("options", "-DA=1", "compile", source, "link", " ".join(given), "run")
    assert result.stdout == "1\n"
    assert result.stderr.splitlines() == [f"note: '{each}' has no effect when linking" for each in given]


@pytest.mark.parametrize(
    "option", ["-cl-mad-enabled", "-cl-fast-relaxed-maths", "-cl-std=CL12", "-cl-nv", "-O9", "fast"]
)
def test_mistyped_options_are_refused(workshop, option):
    source = workshop.kernel("1")
    status, log = workshop.failure("options", f"-cl-nv-verbose {option}", "build", source)
    assert status == INVALID_BUILD_OPTIONS and f"error: '{option}'" in log
    assert workshop.failure("compile", source, "link", option)[0] == INVALID_LINKER_OPTIONS


def test_no_option_makes_clang_read_write_or_load_a_file(workshop):
    source = workshop.kernel("1")
    workshop.write("planted", "#error planted was read\n")
    ignored = [
        "-save-temps=made",
        "-Wp,-include,planted",
        "-Wf,-load,planted",
        "-mllvm -load=planted",
        "-mllvm -info-output-file=made",
        "-s planted",
        "'-cl-nv-x -include planted'",
    ]
    log = workshop.run("options", " ".join(ignored), "build", source, "run").stderr
    assert [line[:5] for line in log.splitlines()] == ["note:"] * len(ignored)
    for options in [
        "-Xclang -load -Xclang planted",
        "-fplugin=planted",
        "-include planted",
        "-cl-nv-arch -MFmade",
        "'-Wall -include planted'",
        "-W@planted",
    ]:
        assert workshop.failure("options", options, "build", source)[0] == INVALID_BUILD_OPTIONS
    assert not list(workshop.folder.glob("made*"))


@pytest.mark.parametrize(
    "statement",
    [
        'asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t));',
        'asm("bfe.u32 %0, %1, 8, 8;" : "=h"(t) : "f"(t), "n"(t));',
        '__asm__ __volatile__("v_add_u32 %0, %0, %0" : "+v"(t) :: "vcc");',
        '__asm("nop");',
        '__asm__("" : "+r"(t));',
        'asm volatile("" : "+l"(t));',
        '__asm__ goto("" :::: done); done: t++;',
        'return t; } __asm__(".incbin \\"answer.cl\\""); int g(int t) {',
    ],
)
def test_inline_assembly_is_an_error_at_its_line(workshop, statement):
    source = workshop.kernel("f(*out)", before=f"int f(long t) {{\n\n{statement}\nreturn t; }}")
    status, log = workshop.failure("build", source)
    first = next(line for line in log.splitlines() if "error" in line)
    assert status == BUILD_FAILURE and first.startswith("program.cl:3:")
    assert "inline assembly" in first or first.endswith("constraint '+l' in asm")


def test_a_compiler_barrier_and_a_variable_called_asm_build(workshop):
    workshop.kernel("f(4)", before='int f(int asm) { __asm__("" ::: "memory"); return asm; }')
    assert workshop.answer() == 4
