"""How kernels are vectorised, as the report tells it."""

import re

import harness
import pytest
from kernels.kernel_runner import PRELUDE, Launch, device, start_kernels

FIRST_LINE = PRELUDE.count("\n") + 1


def described(folder, source, launch, options=""):
    """The kernel's report, and its remarks as pairs of a kind and a line of `source`, from 0."""
    wrapper = (harness.CLSCOPE, "run", "--runtime", "builtin", "-o", folder / "run", "--")
    start_kernels(folder, PRELUDE + source, [launch], device("pthread"), options, wrapper)
    (kernel,) = harness.report(folder / "run")["kernels"]
    remarks = {(each["access"], each["line"] - FIRST_LINE) for each in kernel["remarks"]}
    return kernel, remarks


@pytest.mark.parametrize(
    "body",
    [
        "int i = ID; if (i < n) out[i] = in[i];",
        "uint i = ID; if (i > 0 && i < n) out[i] = in[i - 1] + in[n - i];",
        "int x = ID % m, y = ID / m; out[ID] = in[y * m + clamp(x + 1, 0, m - 1)];",
        "int x = ID; uint sum = 0; for (int i = x - m; i <= x + m; i++) sum += in[min(i + m, n)];"
        "out[x] = sum;",
        "uint seen = 0, old; SYNC; do { old = seen; seen = atomic_cmpxchg(out, old, old + in[ID]); }"
        "while (seen != old);",
        "for (uint i; (i = atomic_inc(out)) < n;) ;",
        "for (int i = ID; i < n; i += m) if (atomic_inc(out) == m) atomic_inc(out + 1);",
        "for (uint i = 0; i < (uint)((global const uchar *)in)[0]; i++) if (in[ID] == i) out[1] = atomic_inc(out);",
        "uint own[64]; for (int i = 0; i < m; i++) own[i] = in[ID] + i; out[ID] = own[m - 1];",
        "local uint tile[64]; int i = LID; for (; i < n; i += 64) { tile[LID] = in[i]; SYNC;"
        "out[ID] += tile[63 - LID]; SYNC; }",
    ],
)
def test_plain_indices_need_no_gather(tmp_path, body):
    launch = Launch("plain", (32768,), (64,), n=32704, m=64)
    kernel, remarks = described(tmp_path, f"KERNEL(plain) {{ {body} }}", launch)
    assert kernel["lanes"] > 1
    assert {kind for kind, _ in remarks} <= {"masked"}


def test_remarks_name_the_lines_that_gather_scatter_and_mask(tmp_path):
    source = """uint look_up(global const uint *in, uint i) {
        return in[i & 1023]; }
    KERNEL(mixed) {
        uint value = look_up(in, in[ID]);
        SYNC;
        while (value % 7 != 3)
            value = value * value * 5 + rotate(value, 9u) + (value >> 3) + 1;
        out[ID * 97 % n] = value;
    }"""
    kernel, remarks = described(tmp_path, source, Launch("mixed", (1024,), (64,), n=1024))
    assert kernel["lanes"] > 1
    assert remarks == {("gather", 1), ("masked", 5), ("scatter", 7)}


def test_a_kernel_that_stays_scalar_says_why(tmp_path):
    source = """KERNEL(locked) {
        while (atomic_cmpxchg(out, 0, 1)) continue;
        atomic_xchg(out, 0); }"""
    kernel, _ = described(tmp_path, source, Launch("locked", (64,)))
    assert kernel["lanes"] == 1
    assert "wait for each other" in kernel["scalar_reason"]


def test_lanes_that_are_off_print_nothing(tmp_path):
    source = PRELUDE + 'KERNEL(talk) { if (ID % 20 == 3) printf("%d ", (int)ID); }'
    result = start_kernels(tmp_path, source, [Launch("talk", (70,), (70,))], device("pthread"))
    assert result.stdout == "3 23 43 63 "


@pytest.mark.parametrize("filtering", ["NEAREST", "LINEAR"])
def test_image_kernels_are_vectorised(tmp_path, filtering):
    (tmp_path / "image.cl").write_text(
        f"""
    kernel void shrink(read_only image2d_t from, write_only image2d_t to) {{
        const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_{filtering};
        int2 place = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, place, read_imagef(from, sampler, convert_float2(place) * 1.5f));
    }}"""
    )
    compiler = harness.BUILD / "lib/clscope/clscope-cc"
    harness.run(compiler, tmp_path / "image.cl", "--dump", tmp_path / "steps")
    (final,) = (tmp_path / "steps").glob("*-kernel-table.ll")
    assert re.search(r"fmul <(4|8|16|32|64) x float>.*\n", final.read_text())
    assert "scalar\\09" not in final.read_text()


def test_a_stretch_for_each_work_item_is_vectorised_along_its_loop(tmp_path):
    source = "KERNEL(copy) { for (int i = 0; i < n; i++) out[ID * n + i] = in[ID * n + i] * 3; }"
    launch = Launch("copy", (64,), n=100, inputs=6400, outputs=6400)
    kernel, _ = described(tmp_path, source, launch)
    assert "its loop is vectorised instead" in kernel["scalar_reason"]
