"""The generic address space, program-scope variables, dot products, and OpenCL C 2.0."""

import harness
import numpy as np
import pytest
from kernels.kernel_runner import PRELUDE, Launch, device, input_words, run_kernels

COMPILER = harness.BUILD / "lib/clscope/clscope-cc"


@pytest.fixture(params=["basic -cl-std=CL2.0", "pthread -cl-std=CL3.0", "pthread -cl-std=CL3.0 -cl-opt-disable"])
def run(request, tmp_path):
    name, options = request.param.split(" ", 1)
    return lambda source, *launches: run_kernels(tmp_path, PRELUDE + source, launches, device(name), options)


def test_a_pointer_from_memory_tells_its_space(run):
    source = """
    __attribute__((noinline)) uint describe(uint *p)
    {
        return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p) + 8 * get_fence(p);
    }
    uint counter;
    KERNEL(k)
    {
        local uint shared[64];
        uint own[32], *all[] = {out, shared, own, shared + 64, own + 32, &counter, NULL};
        out[ID] = describe(all[ID % n]);
    }"""
    [found] = run(source, Launch("k", (448,), (64,), n=7))
    assert list(found) == [17, 10, 20, 10, 20, 17, 16] * 64


def test_generic_and_named_pointers_see_the_same_memory(run):
    source = """
    KERNEL(k)
    {
        local uint shared[64];
        local atomic_uint count;
        uint own[2] = {1, 1}, *all[] = {out + ID, shared + LID, own + m}, *p = all[ID % n];
        out[ID] = shared[LID] = 1;
        if (LID == 0) atomic_init(&count, 0);
        SYNC;
        *p = in[ID];
        atomic_fetch_add(&count, 1);
        atomic_fetch_add(m ? (atomic_uint *)out : &count, 1);
        SYNC;
        out[ID] = out[ID] + 2 * shared[LID] + 3 * own[0] + atomic_load(&count);
    }"""
    [found] = run(source, Launch("k", (192,), (64,), n=3))
    factor = np.arange(192, dtype=np.uint32) % 3 + 1
    assert (found == input_words(192) * factor + 6 - factor + 128).all()


def test_a_successful_exchange_leaves_the_expected_value_alone(run):
    source = "KERNEL(k) { atomic_compare_exchange_strong((atomic_uint *)out + ID, out + ID, 5); }"
    assert list(run(source, Launch("k", (64,)))[0]) == [5] * 64


def test_a_float_sum_by_exchange_is_not_taken_to_wait(tmp_path):
    (tmp_path / "k.cl").write_text("""kernel void k(global atomic_float *sum, global float *x)
    {
        float term = x[get_global_id(0)], seen = atomic_load(sum);
        while (!atomic_compare_exchange_weak(sum, &seen, seen + term));
    }""")
    arguments = "--options=-cl-std=CL3.0", "--stop-after", "kernel-table"
    code = harness.run(COMPILER, tmp_path / "k.cl", *arguments).stdout
    assert "cmpxchg" in code and "may wait" not in code


def test_kernels_share_the_variables_and_the_addresses_in_them(run):
    """There are kernels enough for each to get a shared object of its own."""
    source = """
    struct node { char tag; struct node *next; constant char *name; float3 place; };
    extern global struct node ring[2];
    global struct node ring[2] = {{1, ring + 1, "first", (float3)(1, 2, 3)}, {2, ring, "second" + 1}};
    global uint table[1 << 16], *global cursor = &table[5];
    global uint *constant fixed = table + 6;
    uint take(void) { static global uint taken = 10; return taken++; }
    KERNEL(fill) { table[ID] += in[ID]; }
    KERNEL(step) { out[0] = *cursor++; out[1] = *fixed; out[2] = take(); ring[0].next->tag++; }
    KERNEL(look) { out[0] = cursor - table; out[1] = take(); out[2] = ring[1].tag; }
    KERNEL(walk) { out[0] = ring[n].next->name[0]; out[1] = ring[1].next->place.z; out[2] = ring[1].next == ring; }"""
    step, look, walk = (Launch(name, (1,), outputs=3) for name in ("step", "look", "walk"))
    fills = [Launch("fill", (1 << 16,), (size,)) for size in (64, 8)]
    results = [list(each) for each in run(source, *fills, step, step, look, walk)[2:]]
    table = input_words(8) * np.uint32(2)
    assert results == [[table[5], table[6], 10], [table[6], table[6], 11], [7, 12, 4], [ord("e"), 3, 1]]


@pytest.mark.uninstrumented
def test_a_variable_may_keep_a_pointer_to_a_buffer():
    script = """
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue, words = cl.CommandQueue(context), np.zeros(65536, np.int32)
a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=words) for _ in range(2))
program = cl.Program(context, '''global int *kept;
kernel void keep(global int *a) { kept = a; }
kernel void use(global int *a, global int *b)
{ int i = get_global_id(0); a[i] = 1; kept[i] += b[i] + 1; a[i] += 1; }''').build("-cl-std=CL3.0")
program.keep(queue, (1,), None, a)
program.use(queue, (65536,), (64,), a, b)
cl.enqueue_copy(queue, words, a)
print(*set(words))
"""
    assert harness.run(harness.PYTHON, "-c", script, env=device("pthread")).stdout == "3\n"


@pytest.mark.uninstrumented
def test_each_build_and_device_has_variables_of_its_own():
    script = """
import numpy as np, pyopencl as cl
devices = cl.get_platforms()[0].get_devices()
context = cl.Context(devices)
out = cl.Buffer(context, 0, 4)
def step(program, device):
    queue, found = cl.CommandQueue(context, device), np.zeros(1, np.int32)
    program.step(queue, (1,), None, out)
    cl.enqueue_copy(queue, found, out)
    return found[0]
source = "int n = 5, *p = &n; kernel void step(global int *out) { *out = ++*p; }"
first, second = (cl.Program(context, source).build("-cl-std=CL3.0") for _ in range(2))
print(step(first, devices[0]), step(first, devices[0]), step(first, devices[1]), step(second, devices[0]))
for binaries in first.binaries, first.binaries[::-1]:
    again = cl.Program(context, devices, binaries).build()
    print(step(again, devices[0]), step(again, devices[0]), step(again, devices[1]))
print(first.get_build_info(devices[0], cl.program_build_info.GLOBAL_VARIABLE_TOTAL_SIZE))
"""
    env = {**harness.driver("builtin"), "CLSCOPE_DEVICES": "pthread,basic", "PYOPENCL_NO_CACHE": "1"}
    assert harness.run(harness.PYTHON, "-c", script, env=env).stdout.split() == "6 7 6 6 6 7 6 6 7 6 16".split()


@pytest.mark.parametrize("options", ["", "-cl-std=CL3.0"])
def test_integer_dot_products(tmp_path, options):
    source = """KERNEL(k)
    {
        uint a = in[ID], b = in[ID + 64];
        out[ID] = dot(as_char4(a), as_uchar4(b));
        out[ID + 64] = dot_acc_sat_4x8packed_ss_int(a, b, INT_MAX - 99);
    }"""
    launch = Launch("k", (64,), inputs=128, outputs=128)
    [found] = run_kernels(tmp_path, PRELUDE + source, [launch], device("pthread"), options)
    a, b = input_words(128).view(np.int8).reshape(2, 64, 4).astype(np.int64)
    wanted = [(a * (b & 255)).sum(1), np.minimum((a * b).sum(1) + 2**31 - 100, 2**31 - 1)]
    assert (found.view(np.int32) == np.concatenate(wanted)).all()


def test_blocks_may_be_called(tmp_path):
    source = """int (^const twice)(int) = ^(int x) { return 2 * x; };
    KERNEL(k) { int (^add)(int) = ^(int x) { return x + n; }; out[ID] = twice(add(ID)); }"""
    launch = Launch("k", (64,), n=3)
    [found] = run_kernels(tmp_path, PRELUDE + source, [launch], device("pthread"), "-cl-std=CL2.0")
    assert list(found) == [2 * (i + 3) for i in range(64)]


@pytest.mark.parametrize(
    "source, cause",
    [
        ("kernel void k(read_only pipe int p, global int *o) { read_pipe(p, o); }", "k.cl:1:54: error: the device does not support pipes"),
        ("kernel void k(write_only pipe int p) {}", "pipes, which argument 0 of 'k' needs"),
        ("kernel void k(global int *o) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *o = 1; }); }", "device-side enqueue"),
        ("kernel void k(queue_t q) {}", "device-side enqueue"),
        ("kernel void k(image2d_depth_t i, global float *o) { *o = read_imagef(i, (int2)0); }", "depth images"),
        ("char big[300 << 20]; kernel void k(void) { big[0] = 1; }", "'big' takes more than 256 MiB"),
        ("extern int x; int *p = &x; kernel void k(void) { *p = 1; }", "'x' is used but not defined"),
    ],
)  # fmt: skip
def test_what_is_absent_is_named(tmp_path, source, cause):
    (tmp_path / "k.cl").write_text(source)
    log = harness.run(COMPILER, tmp_path / "k.cl", "--options=-cl-std=CL2.0", status=1).stderr
    assert cause in log.replace("program.cl", "k.cl")
