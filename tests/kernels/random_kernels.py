"""Generates kernels that are free of races and of undefined behaviour, and compares drivers on them.

    PYTHONPATH=tests python3 -m kernels.random_kernels FIRST_SEED COUNT [DEVICE[:TARGET]...]

The device `each-pass` stands for `pthread` with each optional pass left out in turn.
"""

import multiprocessing
import random
import sys
import tempfile
from math import prod
from pathlib import Path

from kernels import random_collectives, random_pointers
from kernels.kernel_runner import Launch, compiler_passes, device, run_kernels

INPUT_WORDS = 1 << 17  # indices reach half of it either way from the middle
PLANES = 14  # of output, each with a word for every work-item
KERNELS_PER_PROGRAM = 25

# Functions of the program's own that take part in overloading with builtins.
HELPERS = """
#define OVERLOAD __attribute__((overloadable))
int sign(int a) { return a * 3 + 1; }
uint min(uint a, uint b, uint c) { return min(a, b) + c; }
OVERLOAD uint barrier(uint a, uint b) { return a - b; }
OVERLOAD uint get_local_id(uint a, uint b) { return a ^ b >> 3; }
OVERLOAD uint atomic_add(uint a) { return a * 5; }
typedef struct { uint a[4]; ushort b; ulong c; } record;
"""
# Ways to take a lock that is 0 when free, and to give it back.
LOCKS = [
    ("while (atomic_cmpxchg(LOCK, 0, 1));", "atomic_xchg(LOCK, 0);"),
    ("while (atomic_xchg(LOCK, 1));", "atomic_and(LOCK, 0);"),
    ("uint old; do old = atomic_or(LOCK, 4); while (old & 4);", "atomic_xchg(LOCK, old);"),
    ("uint old; do old = *LOCK & ~1; while (atomic_cmpxchg(LOCK, old, old | 1) != old);", "atomic_dec(LOCK);"),
    ("while (atomic_max(LOCK, 7) == 7);", "atomic_min(LOCK, 0);"),
    ("for (bool held = false; !held;) if (atomic_or(LOCK, 1) == 0) held = true;", "atomic_xor(LOCK, 1);"),
    ("uint seen[2] = {1, 1}; while (seen[n & 1]) seen[n & 1] = atomic_or(LOCK, 1);", "atomic_xchg(LOCK, 0);"),
]  # fmt: skip

SIGNATURE = "(global const uint *in, global uint *out, int n, int m)"
PROLOGUE = """
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int w = get_global_size(0), h = get_global_size(1), all = w * h * get_global_size(2);
    int px = x - get_global_offset(0), py = y - get_global_offset(1);
    int me = (z * h + py) * w + px;
    uint ux = x, v0 = in[me], v1 = x, v2 = y + 7, v3 = n, u0 = m, u1 = 3, p[8] = {1, 2};
    uint other[8] = {3};
    int a0 = x, a1 = y;
    ulong big = v0;
    float f = v0 & 255;
    uint4 q = (uint4)(v0, 1, x, n);
    global const uint *mid = in + 65536;
"""
LOCAL_IDS = """
    int lx = get_local_id(0), ly = get_local_id(1);
    int lid = (get_local_id(2) * get_local_size(1) + ly) * get_local_size(0) + lx;
"""
GROUP_PROLOGUE = LOCAL_IDS + """
    int items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    local uint tile[512], count;
    u1 = get_group_id(0);
"""
EPILOGUE = """out[me] += v0 + 3 * v1 + 5 * v2 + 7 * v3 + u0 + u1 + a0 + a1 + (uint)(big >> 20) +
    as_uint(f) + q.x + (q.y ^ q.z) + q.w;"""


def has_generic_pointers(seed):
    """Every other program has them, and so is built as OpenCL C 3.0."""
    return seed // KERNELS_PER_PROGRAM % 2 == 1


class Generator:
    """`together` says that the whole group reaches a statement, or none of it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.grouped = self.chance(0.5)
        self.store_rate = self.random.choice([0, 0, 1, 3])
        self.counters = []
        # Overloads, wrapping indices and locks. Two kernels in three may have them.
        self.hazards = seed % 3 != 0
        self.locks = self.hazards and self.chance(0.2)
        self.seed = seed
        self.calls = self.hazards and self.chance(0.3)
        self.collectives = random_collectives.has_collectives(seed)
        self.helpers = []
        self.pointers = None
        self.budget = self.random.choice([3, 6, 12, 24])

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def small(self):
        return self.pick(1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 63, 64)

    def uniform(self):
        return self.pick("n", "m", "(int)(u0 & 15)", "(int)(u1 & 7)", self.small, self.small)

    def index(self, depth=2):
        """A small int that is mostly a simple function of the ids."""
        ids = ["x", "x", "x", "y", "a0", "a1", *self.counters, *["lx", "ly", "lid"] * self.grouped]
        ids += random_collectives.IDS * self.collectives
        if not depth or self.chance(0.25):
            return self.pick(*ids)
        inner = self.index(depth - 1)
        return self.pick(
            lambda: f"({inner} {self.pick(*'+-+-&|^')} {self.uniform()})",
            lambda: f"({inner} {self.pick(*'+-')} {self.index(depth - 1)})",
            lambda: f"({inner} {self.pick(*'/%')} ({self.uniform()} + {self.pick(1, 1, 33)}))",
            lambda: f"({inner} {self.pick(*'/%')} {self.small()})",
            lambda: f"({inner} >> {self.pick(1, 3, 4, 6, '(m & 7)')})",
            lambda: f"({inner} * {self.pick(-1, 2, 3, -2)})",
            lambda: f"({inner} {self.pick('>> 3', '& 15', '>> 5')}) * {self.pick('2', '2 + 1', '4')}".join(
                "()"
            ),
            lambda: f"{self.pick('min', 'max')}({inner}, {self.uniform()})",
            lambda: f"clamp({inner}, 0, w - 1)",
            lambda: f"(int)abs({inner})",
            lambda: f"({self.condition(0)} ? {inner} : {self.index(0)})",
        )

    def wrapping_load(self):
        """The index crosses 2^32 or 2^31 within the tile, and lanes on one side of that load."""
        top = self.pick("(0xffffffffu - (uint)n)", "(0xffffffffu - (uint)(m & 15))", "0xfffffff5u")
        index = f"({top} + (uint){self.index(1)})"
        signed = f"(long)(int)({index} ^ 0x80000000u)"
        at = self.pick(
            f"(ulong){index}",
            f"((ulong){index} - {top})",
            f"((ulong){index} + -(long){top})",
            f"(({top} + (ulong){self.index(1)}) & 0xffffffffu)",
            f"(ulong)({signed} + 0x80000000L)",
            f"(ulong)({signed} - (int)({top} ^ 0x80000000u))",
            f"(0xffffffffL - {index})",
        )
        return self.pick(
            f"({at} < 9000 ? mid[{at}] : 3)",
            f"({at} < 9000 ? mid[2 * {at}] + mid[2 * {at} + 1] : 3)",
            f"({at} < 9000 ? ((global const uchar *)mid)[{at}] : 3)",
            f"({index} >= {top} ? (mid - (ulong){top})[{index}] : 4)",
            f"(uint)({at} < 40)",
        )

    def overloaded_call(self, left, right):
        return self.pick(
            f"(uint)(sign((int)({left} & 1023)) + (int)sign(({right} & 7) * 0.25f - 0.5f))",
            f"min((uint){left}, (uint){right}, 3u)",
            f"{self.pick('barrier', 'get_local_id')}((uint){left}, (uint){right})",
            f"atomic_add((uint){left})",
        )

    def wrapping_store(self):
        start = f"uint top = 0xffffffffu - n, at = top + me, t = {self.value(1)};"
        return self.pick(
            f"{{ {start} if (at >= top) out[all + ((ulong)at - top)] += t; }}",
            f"{{ {start} if (at < top) (out + all + n + 1)[at] += t; }}",
            f"{{ {start} global uint *o = out + all + n + 1 + (ulong)at; "
            f"if (at < top) for (int j = 0; j <= (m & 1); j++, o += m >> 8) *o += t; }}",
        )

    def locked(self):
        """A kernel keeps to one form of lock, since two forms on one word do not exclude each other."""
        take, release = LOCKS[self.seed // 3 % len(LOCKS)]
        section = f"{{ uint t = {self.value(1)}; {take} LOCK[all] += t; {release} }}"
        return section.replace("LOCK", "((volatile global uint *)out + 12 * all)")

    def turns(self):
        """Each work-item of the group waits for the one before it."""
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
        turn = "*(volatile local uint *)&count"
        wait = self.pick(
            f"while ({turn} != lid);",
            f"for (v3 = 0; {turn} != lid;) v3++;",
            "while (atomic_add(&count, 0) < lid);",
        )
        return (
            f"{{ if (lid == 0) count = tile[0] = 0; {barrier} {wait} "
            f"v2 += *(volatile local uint *)tile += {self.value(0)}; {turn} = lid + 1; {barrier} }}"
        )

    def helper(self):
        """Defines a function that is not inlined, and that may call the earlier ones."""
        name = f"helper_{self.seed}_{len(self.helpers)}"
        budget, self.budget = self.budget, 4
        body = self.block(False, False).replace("return;", "return given;")
        self.budget = budget
        change = self.pick(
            "own[v2 & 7] += v1;",
            "((uchar *)own)[v0 & 31] ^= v3;",
            "vstore2(q.zw, n & 3, own);",
            "for (uint *at = own; at != own + (m & 7); at++) *at ^= v2;",
        )
        self.helpers.append(
            f"__attribute__((noinline)) record {name}(global const uint *in, global uint *out, int n, "
            f"int m, uint *own, record given, int index)\n{{{PROLOGUE}{LOCAL_IDS * self.grouped}"
            f"a0 = index; v1 += own[index & 7]; v2 ^= given.a[n & 3] + given.b; given.a[v0 & 3] = n;\n"
            f"{body} {change} given.c += big + v0 + v1 + v2 + v3; return given;\n}}\n"
        )

    def call(self):
        name = f"helper_{self.seed}_{self.random.randrange(len(self.helpers))}"
        return (
            f"{{ record r = {{{{v0, v1, 5, u0}}, v2, big}}; "
            f"r = {name}(in, out, n, m, {self.pick('p', 'p', 'v1 & 1 ? p : other')}, r, {self.index(1)}); "
            f"big = r.c; v3 += r.a[{self.pick(0, 'v2 & 3')}] + p[m & 7] + other[n & 7]; }}"
        )

    def load(self):
        if self.hazards and self.chance(0.15):
            return self.wrapping_load()
        index = self.index()
        return self.pick(
            f"mid[{index}]",
            f"mid[y * w + {index}]",
            f"mid[x * {self.pick('m', '(m & 1)')} + n]",
            f"mid[(x & 63) * n + y]",
            f"in[(uint)({index} + 20000)]",
            f"(ux >= 3 ? in[ux - 3] : 9)",
            f"(me + 5 < all ? in[{INPUT_WORDS} - all + me + 5] : 1)",
            f"(mid[2 * {index}] - mid[2 * {index} + 1])",
            f"((global const uchar *)mid)[{index}]",
            f"((global const ushort *)mid)[{index}]",
            f"(uint)(((global const ulong *)mid)[{index}] >> 13)",
            f"(vload4(0, mid + {index}).w ^ vload4(0, mid + {index}).x)",
            f"vload3({index}, mid).{self.pick(*'xyz')}",
            f"in[v{self.random.randrange(4)} & 65535]",
            lambda: f"mid[{self.uniform()}]",
        )

    def value(self, depth=2):
        if not depth or self.chance(0.2):
            return self.pick(
                "v0",
                "v1",
                "v2",
                "v3",
                "u0",
                "q.z",
                self.load,
                self.load,
                lambda: f"(uint){self.index()}",
                lambda: f"{self.small()}u",
            )
        left, right = self.value(depth - 1), self.value(depth - 1)
        if self.hazards and self.chance(0.1):
            return self.overloaded_call(left, right)
        return self.pick(
            lambda: f"((uint){left} {self.pick(*'+-*&|^+^', '<<', '>>')} {right})",
            lambda: f"((uint){left} {self.pick(*'+-^')} {right})",
            lambda: f"((uint){left} {self.pick(*'/%')} ({right} | 1))",
            lambda: f"(uint)((int){left} {self.pick(*'/%')} (int)({right} & 0xfffffff0 | 2))",
            lambda: f"{self.pick('min', 'max', 'rotate', 'mul_hi', 'add_sat')}((uint){left}, (uint){right})",
            lambda: f"({self.condition(0)} ? {left} : {right})",
            lambda: f"p[{self.pick(left, self.uniform())} & 7]",
        )

    def condition(self, depth=1):
        if depth and self.chance(0.25):
            return f"({self.condition(0)} {self.pick('&&', '||')} {self.condition(0)})"
        compare = self.pick("<", "<", ">=", ">", "<=", "==", "!=")
        return self.pick(
            lambda: f"({self.index(depth)} {compare} {self.uniform()})",
            lambda: f"({self.index(depth)} {compare} {self.index(0)})",
            lambda: f"((uint){self.index(depth)} {compare} (uint){self.uniform()})",
            lambda: f"((size_t){self.index(depth)} {compare} get_global_size(0) - 2)",
            lambda: f"(v{self.random.randrange(4)} & {self.small()})",
            self.uniform_condition,
        )

    def uniform_condition(self):
        return f"({self.pick('u0', 'u1', 'n', 'm')} & {self.pick(1, 2, 3, 6)})"

    def assignment(self):
        variable = f"v{self.random.randrange(4)}"
        return self.pick(
            lambda: f"{variable} = {self.value()};",
            lambda: f"{variable} += {self.value()};",
            lambda: f"{variable} ^= {self.load()};",
            lambda: f"a{self.pick(0, 1)} = {self.pick('x', 'y')} {self.pick(*'+-')} {self.uniform()};",
            lambda: f"p[{self.pick(self.value(0), self.uniform())} & 7] = {self.value(1)};",
            lambda: f"big = big * 31 + {self.value(1)} + big / ({variable} | 1);",
            lambda: f"f = f * 0.5f + ({self.value(1)} & 1023);",
            lambda: f"q = q.{self.pick('xyzw', 'wzyx', 'xxzy')} + vload4({self.index(1)}, mid);",
            lambda: f"q.{self.pick(*'xyzw')} += any(q > {self.value(0)}) ? 1 : {self.value(1)};",
        )

    def store(self):
        value = self.value(1)
        return self.pick(
            f"out[all + me] += {value};",
            f"out[3 * all - 1 - me] = {value};",
            f"out[3 * all + (z * w + px) * h + py] = {value};",
            f"out[4 * all + 3 * me + {self.pick(0, 1, 2)}] = {value};",
            f"{{ uint t = {value}; out[4 * all + 3 * me] = t; out[4 * all + 3 * me + 1] = ~t; }}",
            f"{{ global uint *o = out + 4 * all + 3 * me; o[1] += {value}; o[{self.pick(0, 'v2 % 3')}] ^= v0; "
            f"o[2] -= o[0] + {self.load()}; o[0] += o[1]; }}",
            f"((global uchar *)(out + 7 * all))[me] = {value};",
            f"vstore2(q.xw, me, out + 8 * all);",
            f"atomic_add(out + 10 * all + {self.pick(0, 'v1 % all')}, {value});",
            f"atomic_max(out + 11 * all, (uint){value});",
        )

    def exchange(self):
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
        return self.pick(
            lambda: f"{{ tile[lid] = {self.value(1)}; {barrier} "
            f"v{self.pick(0, 1, 2)} += tile[(uint){self.index()} % items]; {barrier} }}",
            lambda: f"{{ if (lid == 0) count = u0; {barrier} if {self.condition()} atomic_inc(&count); "
            f"{barrier} u0 = count; {barrier} }}",
            barrier,
        )

    def loop(self, together, in_loop):
        name = f"i{len(self.counters)}"
        shared = together and self.chance(0.6)
        start, end, step = 0, f"({self.uniform()} & 3) + 1", 1
        if not shared:
            start, end, step = self.pick(
                (start, end, step), (-1, 2, 1), (0, "(int)(v0 & 3)", 1), ("x", "2 * w", "w"),
                ("(x & 3)", 5, 2), ("x - 1", "x + (m & 3)", 1), ("y", "y + 2", 1), (0, f"({self.index(1)} & 3)", 1),
            )  # fmt: skip
        self.counters.append(name)
        body = self.block(shared, in_loop=not shared)
        if self.chance(0.15):
            body = f"v1 += mid[(x & 63) * n + {name}];"
            end = self.pick(end, "m")
        self.counters.pop()
        return f"for (int {name} = {start}; {name} < {end}; {name} += {step}) {body}"

    def branch(self, together, in_loop):
        shared = self.chance(0.3)
        condition = self.uniform_condition() if shared else self.condition()
        text = f"if {condition} {self.block(together and shared, in_loop)}"
        return text + (f" else {self.block(together and shared, in_loop)}" * self.chance(0.4))

    def switch(self, together, in_loop):
        cases = "".join(
            f"case {case}: {self.assignment()} {self.pick('break;', '')} " for case in (0, 1, 3)
        )
        return f"switch ({self.value(0)} & 3) {{ {cases} }}"

    def leave(self, together, in_loop):
        if in_loop and self.chance(0.7):
            return (
                f"if {self.condition()} {{ {self.assignment()} {self.pick('break', 'continue')}; }}"
            )
        if self.grouped and not together:
            return self.assignment()
        condition = self.uniform_condition() if self.grouped else self.condition()
        return f"if {condition} {{ {self.pick('', EPILOGUE)} return; }}"

    def statement(self, together, in_loop):
        self.budget -= 1
        choices = [self.assignment] * 4 + [self.store] * self.store_rate
        choices += [self.wrapping_store] * self.hazards + [self.locked] * self.locks
        choices += [self.call] * 3 * bool(self.helpers)
        choices += [lambda: random_collectives.in_any_flow(self)] * 5 * self.collectives
        if together and self.grouped and self.collectives:
            choices += [lambda: random_collectives.in_whole_groups(self)] * 3
        if self.pointers:
            choices += [lambda: self.pointers.statement(together)] * 5
        if together:
            choices += [self.turns] * (self.locks and self.grouped)
            choices.append(lambda: f"u{self.pick(0, 1)} = u0 * 5 + u1 + mid[{self.uniform()}];")
            choices += [self.exchange] * 3 * self.grouped
        if self.budget > 0:
            compound = [self.branch] * 4 + [self.leave] * 2 + [self.switch]
            compound += [self.loop] * 3 * (len(self.counters) < 3)
            choices += [lambda make=make: make(together, in_loop) for make in compound]
        return self.pick(*choices)

    def block(self, together, in_loop):
        count = self.random.randint(1, 3)
        return "{\n" + "\n".join(self.statement(together, in_loop) for _ in range(count)) + "\n}"

    def launch(self, name):
        local = self.pick(
            (64,), (128,), (256,), (16, 16), (8, 8), (32, 4), (4, 16), (1, 32), (16, 4, 2), (1,),
            (self.random.randint(1, 100),), (self.random.randint(1, 40), self.random.randint(1, 9)),
        )  # fmt: skip
        size = tuple(min(s * self.random.randint(1, 4), s * max(256 // s, 1)) for s in local)
        offset = self.pick((), (), (self.small(),), (3, 1))
        return Launch(
            name,
            size,
            local,
            offset,
            self.random.randrange(130),
            self.pick(1, self.random.randrange(40), self.random.randrange(40)),
            INPUT_WORDS,
            PLANES * prod(size),
        )

    def kernel(self, name):
        launch = self.launch(name)
        sizes = ", ".join(map(str, (*launch.local, 1, 1)[:3]))
        required = f"__attribute__((reqd_work_group_size({sizes})))" * self.chance(0.6)
        if self.collectives:
            required += random_collectives.attribute(self)
        elif not required and not self.grouped and self.chance(0.3):
            launch.local = (0,)
        for _ in range(self.calls and self.random.randint(1, 2)):
            self.helper()
        statements = []
        if has_generic_pointers(self.seed):
            self.pointers = random_pointers.Pointers(self)
            statements += [random_pointers.GROUP_PROLOGUE] * self.grouped
        while self.budget > 0:
            statements.append(self.statement(True, False))
        body = PROLOGUE + GROUP_PROLOGUE * self.grouped + "\n".join(statements) + "\n" + EPILOGUE
        signature = SIGNATURE.replace("*", self.pick("*", "*restrict "))
        kernel = f"kernel {required} void {name}{signature}\n{{{body}\n}}\n"
        declarations = random_collectives.DECLARATIONS * self.collectives
        helpers = self.helpers + (self.pointers.helpers if self.pointers else [])
        return declarations + "".join(helpers) + kernel, launch


def describe(env):
    return " ".join(f"{name}={value}" for name, value in env.items())


def devices_named(name):
    if name != "each-pass":
        return [device(*name.split(":"))]
    optional = [each for each, is_optional in compiler_passes().items() if is_optional]
    return [{**device("pthread"), "CLSCOPE_DISABLE_PASSES": each} for each in optional]


def differing_kernels(folder, seeds, devices):
    """The names of the kernels on which one of `devices` differs from `basic`."""
    sources, launches = zip(*(Generator(seed).kernel(f"seed_{seed}") for seed in seeds))
    helpers, options = HELPERS, "-w"
    if any(map(has_generic_pointers, seeds)):
        helpers, options = HELPERS + random_pointers.HELPERS, "-w -cl-std=CL3.0"
    expected, *others = (
        run_kernels(folder, helpers + "".join(sources), launches, env, options)
        for env in (device("basic"), *devices)
    )
    return [
        f"{launch.name} on {describe(env)}"
        for env, results in zip(devices, others)
        for launch, wanted, result in zip(launches, expected, results)
        if (wanted != result).any()
    ]


def check_program(seeds):
    devices = [env for name in sys.argv[3:] or ["pthread"] for env in devices_named(name)]
    with tempfile.TemporaryDirectory() as folder:
        try:
            return differing_kernels(Path(folder), seeds, devices)
        except AssertionError as error:
            return [f"seeds {seeds.start} to {seeds.stop - 1}: {str(error)[:300]}"]


def main():
    first, count = map(int, sys.argv[1:3])
    seeds = range(first, first + count)
    programs = [seeds[i : i + KERNELS_PER_PROGRAM] for i in range(0, count, KERNELS_PER_PROGRAM)]
    failures = 0
    with multiprocessing.Pool() as pool:
        for differences in pool.imap(check_program, programs):
            failures += len(differences)
            for difference in differences:
                print(difference, flush=True)
    print(f"{count} kernels, {failures} differences")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
