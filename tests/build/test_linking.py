"""Separate compiling, libraries and program binaries."""

COMPILE_FAILURE, LINK_FAILURE, INVALID_BINARY = -15, -17, -42
INVALID_COMPILER_OPTIONS, INVALID_LINKER_OPTIONS = -66, -67


def test_objects_and_a_saved_library_link(workshop):
    workshop.write("one.cl", "static int own(void) { return 1; } int one(void) { return own(); }")
    workshop.write("two.cl", "static int own(void) { return 2; } constant int two = 2;")
    workshop.kernel("10 * one() + two", before="int one(void); extern constant int two;")
    workshop.run("compile", "one.cl", "compile", "two.cl", "link", "-create-library", "save", "lib")
    result = workshop.run("load", "lib", "compile", "answer.cl", "link", "", "run")
    assert result.stdout == "12\n"


def test_embedded_headers_come_before_the_disk(workshop):
    workshop.write("disk/a/outer.h", "#error from the disk")
    workshop.write("disk/plain.h", "#define PLAIN 100")
    workshop.write("outer", '#include "./inner.h"\n#include <plain.h>')
    workshop.write("inner", "#define INNER 5")
    workshop.write("second", "#error the second of one name")
    workshop.kernel("INNER + PLAIN", before='#include "a/outer.h"')
    headers = ["header", "a/outer.h", "outer", "header", "a/inner.h", "inner"]
    headers += ["header", "a/inner.h", "second"]
    result = workshop.run(*headers, "options", "-Idisk", "compile", "answer.cl", "link", "", "run")
    assert result.stdout == "105\n", result.stderr


def test_failures_have_their_steps_status_and_a_log(workshop):
    source = workshop.kernel("absent()", before="int absent(void);")
    status, log = workshop.failure("compile", source, "link", "")
    assert status == LINK_FAILURE and ".cl:2:" in log and "'absent'" in log
    status, log = workshop.failure("compile", source, "compile", source, "link", "")
    assert status == LINK_FAILURE and "answer" in log
    assert workshop.failure("compile", source, "link", "-x")[0] == INVALID_LINKER_OPTIONS
    assert workshop.failure("options", "-x", "compile", source)[0] == INVALID_COMPILER_OPTIONS
    assert workshop.failure("compile", workshop.write("bad.cl", "}"))[0] == COMPILE_FAILURE


def test_binary_runs_with_no_cache_and_no_compiler(workshop):
    workshop.run("build", workshop.kernel("9"), "save", "binary")
    workshop.use_own_runtime()
    no_cache = {"CLSCOPE_CACHE_DIR": "/proc/none"}
    assert workshop.run("load", "binary", "build-loaded", "run", env=no_cache).stdout == "9\n"


def test_binary_is_compiled_again_for_another_driver(workshop):
    workshop.run("build", workshop.kernel("9"), "save", "vectorised")
    steps = ["load", "vectorised", "build-loaded", "run"]
    assert workshop.run(*steps, env={"CLSCOPE_DEVICES": "basic"}).stdout == "9\n"
    assert len(list(workshop.cache.glob("*.entry"))) == 2


def test_bad_binaries_are_invalid(workshop):
    workshop.run("build", workshop.kernel("9"), "save", "binary")
    good = (workshop.folder / "binary").read_bytes()
    middle = len(good) // 2
    changed = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :]
    bad = [b"x", good[:32], good[:-1], good + b"\0", changed, good[good.index(b"\x7fELF") :]]
    steps = [word for i, data in enumerate(bad) for word in ("load", workshop.write(str(i), data))]
    assert workshop.run(*steps).stdout == f"status {INVALID_BINARY}\n" * len(bad)


def test_each_target_has_its_own_code(workshop):
    compilations = workshop.count_compilations()
    workshop.kernel("1")
    for target in [None, workshop.lowest_target, workshop.lowest_target]:
        assert workshop.answer(env={"CLSCOPE_TARGET": target}) == 1
    assert compilations() == 2


def test_bad_target_lists_the_good_ones(workshop):
    _, log = workshop.failure("build", workshop.kernel("1"), env={"CLSCOPE_TARGET": "mmx"})
    good = "sse4, avx2 or avx512" if workshop.lowest_target == "sse4" else "neon"
    assert f"CLSCOPE_TARGET cannot be 'mmx'; use {good}" in log


def test_unit_whose_opaque_types_come_from_a_header_links(workshop):
    workshop.write("copy.h", "int width(read_only image2d_t i) { return get_image_width(i); }")
    before = '#include "copy.h"\nkernel void other(read_only image1d_t i, global int *p) { *p = 1; }'
    source = workshop.kernel("9", before=before)
    assert workshop.run("compile", source, "link", "", "run", "build", source, "run").stdout == "9\n9\n"
