"""Statements on sub-groups and work-group collectives, for random_kernels.py."""

# OpenCL C 1.2 does not declare these.
DECLARATIONS = "".join(
    f"__attribute__((overloadable)) {kind} work_group_{name}({kind});\n"
    for kind in ("int", "uint", "float")
    for name in ("reduce_add", "reduce_max", "scan_inclusive_add", "scan_exclusive_add")
)
LANE = "get_sub_group_local_id()"
IDS = [f"(int){LANE}", "(int)get_sub_group_id()"]


def has_collectives(seed):
    """Such kernels suit no other driver, whose sizes and order of rounding differ."""
    return seed % 4 == 1


def attribute(g):
    return g.pick("", *(f"__attribute__((intel_reqd_sub_group_size({s})))" for s in (8, 16, 32, 64)))


def shuffle(g):
    """The value counts only if its source takes part."""
    distance = f"(uint){g.pick(g.uniform, g.index)}"
    name, source = g.pick(
        ("shuffle", "d"),
        ("shuffle_xor", f"{LANE} ^ d"),
        ("shuffle_up", f"{LANE} - d"),
        ("shuffle_down", f"{LANE} + d"),
    )
    kind = g.pick("uint", "uint", "ulong", "uchar")
    return (
        f"{{ uint d = {distance} % get_max_sub_group_size(), from = {source}; "
        f"uint4 on = sub_group_ballot(1); {kind} t = sub_group_{name}(({kind})({g.value(1)} * big), d); "
        f"if (from < get_sub_group_size() && sub_group_ballot_bit_extract(on, from)) big += t; }}"
    )


def in_any_flow(g):
    """A statement for whichever work-items reach it."""
    kind = g.pick("reduce", "reduce", "scan_inclusive", "scan_exclusive")
    value = f"({g.pick('uint', 'uint', 'int', 'ushort', 'ulong')}){g.value(1)}"
    combiner = g.pick("add", "add", "min", "max", "xor", "mul")
    assign = f"v{g.pick(0, 1, 2, 3)} {g.pick('=', '+=')}"
    return g.pick(
        f"{assign} sub_group_non_uniform_{kind}_{combiner}({value});",
        f"f = sub_group_non_uniform_{kind}_{g.pick('add', 'max')}(f * 0.01f); f = fmax(f, 0.3f);",
        f"{assign} sub_group_clustered_reduce_add({value}, {g.pick(2, 4, 8)});",
        f"{assign} sub_group_broadcast_first({value}) + sub_group_elect();",
        f"a{g.pick(0, 1)} = sub_group_broadcast_first({g.index()}) % 64 + {g.pick(0, IDS[0])};",
        f"{assign} sub_group_non_uniform_{g.pick('any', 'all', 'all_equal')}({g.condition()} != 0);",
        f"q += sub_group_ballot({g.condition()} != 0);",
        f"{assign} get_sub_group_size() * get_num_sub_groups();",
        f"for (uint key = {g.value(1)} & 3;;) if (key == sub_group_broadcast_first(key)) "
        f"{{ {assign} sub_group_non_uniform_{kind}_{combiner}({value}); break; }}",
        lambda: shuffle(g),
        lambda: shuffle(g),
    )


def in_whole_groups(g):
    """A statement that the whole work-group reaches."""
    barrier = "sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
    return g.pick(
        f"u{g.pick(0, 1)} = work_group_reduce_{g.pick('add', 'max')}((uint){g.value(1)});",
        f"v1 += work_group_scan_{g.pick('in', 'ex')}clusive_add((uint){g.value(1)});",
        "f = work_group_scan_inclusive_add(f) * 0.001f;",
        f"if ({IDS[1]} & {g.pick(1, 2)}) v2 += sub_group_broadcast(v0, n % get_sub_group_size());",
        f"{{ if ({IDS[1]} != (m & 3)) {{ tile[lid] = {g.value(1)}; {barrier} "
        f"v3 += tile[lid - {LANE} + v0 % get_sub_group_size()]; }} barrier(CLK_LOCAL_MEM_FENCE); }}",
    )
