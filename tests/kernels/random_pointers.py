"""Statements on generic pointers, for random_kernels.py. They need OpenCL C 3.0.

Each pointer leads to a run of three words that belong to its work-item alone."""

HELPERS = """
typedef struct { uint *pointer; uint extra; } holder;
typedef struct { uint words[3]; } triple;
uint space_of(const uint *pointer)
{
    return (to_global(pointer) != NULL) + 2 * (to_local(pointer) != NULL) + 4 * (to_private(pointer) != NULL) +
           8 * (pointer && to_private(pointer) == NULL && get_fence(pointer) == CLK_LOCAL_MEM_FENCE);
}
uint *either(bool first, uint *a, uint *b) { return first ? a : b; }
"""
GROUP_PROLOGUE = """
    local uint triples[3 * 512];
    triples[3 * lid] = triples[3 * lid + 1] = triples[3 * lid + 2] = v0;
"""


class Pointers:
    def __init__(self, generator):
        self.generator = generator
        self.pick = generator.pick
        self.helpers = []

    def named(self):
        places = ["p + (n & 3)", "other + (v1 & 3)", "out + 4 * all + 3 * me"]
        return f"(uint *)({self.pick(*places, *['triples + 3 * lid'] * 2 * self.generator.grouped)})"

    def pointer(self):
        first, second, condition = self.named(), self.named(), self.generator.condition(0)
        return self.pick(
            first,
            first,
            f"({condition} ? {first} : {second})",
            f"either({condition}, {first}, {second})",
            f"((uint *[]){{{first}, {second}}})[{self.pick('n', 'v2')} & 1]",
            f"(uint *)((uintptr_t){first} + (m >> 8))",
        )

    def use(self):
        """Works on `g`, with the value `t`."""
        return self.pick(
            "t += g[0]; g[2] ^= t;",
            "g[t % 3] += t; t = g[m % 3];",
            "for (uint *at = g; at != g + t % 4; at++) *at = *at * 3 + 1;",
            "vstore2(vload2(0, g + 1) + t, 0, g);",
            "((uchar *)g)[t % 12] ^= 5;",
            "triple copy = *(triple *)g; copy.words[t % 3]++; *(triple *)g = copy;",
            "t += space_of(g + (t & 3));",
            "if (to_global(g)) *to_global(g) += 7; else if (to_private(g)) to_private(g)[1] ^= t;",
            "if (!to_private(g)) t += atomic_fetch_add((atomic_uint *)g, t);",
            "t += (uint)(8 * fract((t & 63) * 0.125f, (float *)g));",
        )

    def call(self):
        """Calls a function that is not inlined: a new one, or one that has had other pointers."""
        if not self.helpers or self.generator.chance(0.5):
            self.helpers.append(
                f"__attribute__((noinline)) uint {self.helper_name(len(self.helpers))}(uint *g, uint t, int m)\n"
                f"{{ {{ {self.use()} }} {{ {self.use()} }} return t; }}\n"
            )
        return f"t = {self.helper_name(self.pick(*range(len(self.helpers))))}(g, t, m);"

    def helper_name(self, number):
        return f"through_{self.generator.seed}_{number}"

    def statement(self, together):
        change = self.pick(
            "",
            "",
            f"if {self.generator.condition(0)} g = {self.pointer()};",
            f"for (int j = 0; j < (m & 3); j++) {{ g[1] += j; g = {self.pointer()}; }}",
            "holder h[2] = {{g, 1}, {NULL, 2}}; h[1].pointer = h[0].pointer; g = h[v0 & 1].pointer;",
            "barrier(CLK_LOCAL_MEM_FENCE);" * (together and self.generator.grouped),
        )
        return (
            f"{{ uint *g = {self.pointer()}, t = {self.generator.value(1)}; {change} "
            f"{self.pick(self.use, self.use, self.call)} v{self.pick(0, 1, 2, 3)} += t + g[1] + p[m & 7]; }}"
        )
