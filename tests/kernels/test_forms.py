"""Every form of a kernel gives the same bits, and helpers keep the code in line with the source."""

import harness
import numpy as np
import pytest
from kernels.kernel_runner import COMPILER, DEVICES, PRELUDE, Launch, device, input_words, run_kernels, start_kernels

REALS = """
float helper(float x, float y) { return x * y + x / 3; }
KERNEL(reals) {
    float x = (int)in[ID] * 0x1p-28f, size = SIZE * 0.37f, shared = n * 1e5f, sum = 0;
    for (int i = 0; i < m; i++)
        sum += in[ID + i] * 0x1p-30f;
    /* Some lanes take SLEEF's slow way for large angles, and some calls are the same in all. */
    float waves = sin(x * (ID % 5 ? 1 : 1e7f)) + cos(shared) + tan(x) + lgamma(size + x * x);
    float powers = pow(fabs(x), size * 0.01f) + exp(x) / log(size + 2) + cbrt((double)x) + rsqrt(size);
    out[ID] = as_uint(helper(size, size) * x + sum / size) ^ 3 * as_uint(waves) ^ 5 * as_uint(powers);
}"""


@pytest.mark.parametrize("options", ["", "-cl-fast-relaxed-math"])
@pytest.mark.parametrize("name, target", DEVICES)
def test_scalar_generic_and_specialised_code_round_alike(tmp_path, name, target, options):
    launch = Launch("reals", (32768,), (64,), n=77, m=37, inputs=33000)
    forms = [
        device("basic", target),
        {**device(name, target), "CLSCOPE_SPECIALISE": "never"},
        device(name, target),
    ]
    first, *others = (run_kernels(tmp_path, PRELUDE + REALS, [launch], env, options)[0] for env in forms)
    assert len(set(first)) > 30000
    assert all((first == other).all() for other in others)


def test_long_sums_are_reordered_only_where_the_options_allow(tmp_path):
    source = PRELUDE + """KERNEL(sums) {
        float sum = 0;
        for (int i = 0; i < n; i++)
            sum += in[ID * n + i] >> 8;
        out[ID] = as_uint(sum);
    }"""
    rows = (input_words(4 * 9001) >> 8).astype(np.float32).reshape(4, -1)
    in_order = rows.cumsum(axis=1, dtype=np.float32)[:, -1]
    launch = Launch("sums", (4,), (1,), n=9001, inputs=rows.size)
    strict, relaxed = (
        run_kernels(tmp_path, source, [launch], device("pthread"), options)[0].view(np.float32)
        for options in ("", "-cl-unsafe-math-optimizations")
    )
    assert (strict == in_order).all()
    assert (relaxed != in_order).any() and np.allclose(relaxed, rows.sum(axis=1, dtype=float), rtol=1e-5)


def doubling_helpers(depth):
    """Inlining them all would give 2 ** depth copies of the first."""
    steps = "".join(f"s[{i % 4}] = s[{(i + 1) % 4}] * s[{(i + 2) % 4}] + {i};" for i in range(12))
    helpers = [f"void step0(uint *s) {{ {steps} }}"]
    helpers += [f"void step{i + 1}(uint *s) {{ step{i}(s); s[1] ^= {i}; step{i}(s); }}" for i in range(depth)]
    kernel = f"KERNEL(k) {{ uint s[4] = {{in[ID], n, 3, ID}}; if (ID % 3) step{depth}(s); out[ID] = s[0] + s[3]; }}"
    return PRELUDE + "\n".join(helpers) + kernel


def test_code_grows_in_line_with_the_source(tmp_path):
    sizes = []
    for depth in (12, 24):
        (tmp_path / "k.cl").write_text(doubling_helpers(depth))
        sizes.append(len(harness.run(COMPILER, tmp_path / "k.cl", "--stop-after", "inline").stdout))
    assert sizes[1] < 3 * sizes[0]


def test_nested_helpers_compute_what_inlined_ones_do(tmp_path):
    inlined = {**device("basic"), "CLSCOPE_DISABLE_PASSES": "keep-helpers"}
    expected, result = (
        run_kernels(tmp_path, doubling_helpers(7), [Launch("k", (70,), n=5)], env)[0]
        for env in (inlined, device("pthread"))
    )
    assert (expected == result).all()


@pytest.mark.uninstrumented
def test_a_helpers_samples_go_to_its_own_lines_in_each_kernel_that_calls_it(tmp_path):
    source = """__attribute__((noinline)) uint stir(uint x, int rounds) {
        for (int i = 0; i < rounds; i++) x = x * x + i;
        return x; }
    KERNEL(one) { out[ID] = stir(in[ID], n); }
    KERNEL(two) { out[ID] = stir(in[ID] + 1, n); }"""
    wrapper = (harness.CLSCOPE, "run", "--runtime", "builtin", "-o", tmp_path / "run", "--")
    launches = [Launch(name, (256,), n=5000000) for name in ("one", "two")]
    start_kernels(tmp_path, PRELUDE + source, launches, device("pthread"), wrapper=wrapper)
    hottest = [kernel["lines"][0]["line"] for kernel in harness.report(tmp_path / "run")["kernels"]]
    assert hottest == [PRELUDE.count("\n") + 2] * 2


IMAGES = """
import hashlib, numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, '''kernel void shift(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
    int2 place = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, place, read_imagef(from, how, convert_float2(place) - 1.25f)); }''').build().shift
O, T, A, F = cl.channel_order, cl.channel_type, cl.addressing_mode, cl.filter_mode
noise = np.random.default_rng(1).random(256 * 128 * 4, np.float32)
out = cl.Image(context, 0, cl.ImageFormat(O.RGBA, T.FLOAT), (256, 128))
for order, kind, edge, filtering in [
    (O.RGBA, T.FLOAT, A.CLAMP, F.NEAREST), (O.R, T.FLOAT, A.CLAMP, F.NEAREST),
    (O.RGBA, T.UNORM_INT8, A.CLAMP, F.NEAREST), (O.BGRA, T.UNORM_INT8, A.CLAMP, F.NEAREST),
    (O.RGBA, T.FLOAT, A.CLAMP_TO_EDGE, F.LINEAR), (O.RGBA, T.FLOAT, A.CLAMP, F.NEAREST),
]:
    image = cl.Image(context, cl.mem_flags.COPY_HOST_PTR, cl.ImageFormat(order, kind), (256, 128), hostbuf=noise)
    kernel(queue, (256, 128), None, image, cl.Sampler(context, False, edge, filtering), out)
    pixels = np.empty_like(noise)
    cl.enqueue_copy(queue, pixels, out, origin=(0, 0), region=(256, 128))
    print(hashlib.sha1(pixels).hexdigest())
"""


@pytest.mark.uninstrumented
def test_code_for_one_image_format_serves_no_other(tmp_path):
    generic, specialised = (
        harness.clscope(
            "run", "--runtime", "builtin", "--force", "-o", tmp_path / "run", "--", harness.PYTHON, "-c", IMAGES,
            env={"CLSCOPE_SPECIALISE": when},
        ).stdout.split()
        for when in ("never", "always")
    )  # fmt: skip
    assert specialised == generic and len(set(generic)) == 5
    assert harness.report(tmp_path / "run")["kernels"][0]["specialised_launches"] == 6
