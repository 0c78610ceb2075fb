"""Specialised code for local sizes that the runtime chooses serves every one of them."""

import numpy as np
import pytest
from kernels.kernel_runner import DEVICES, PRELUDE, Launch, device, run_kernels

SOURCE = PRELUDE + """
#define Y get_global_id(1)
#define AT (Y * get_global_size(0) + ID)
#define MIX(v) for (int i = 0; i < n; i++) v = (v ^ v >> 7) * 0x9e3779b1u + i
KERNEL(ids) { uint v = in[AT] + LID * 3 + get_local_id(1) + get_group_id(0); MIX(v); out[AT] = v; }
KERNEL(transposed) { uint v = in[ID * get_global_size(1) + Y] + LID; MIX(v); out[AT] = v; }
KERNEL(columns) { uint v = Y; MIX(v); out[ID * get_global_size(1) + Y] = v; }
KERNEL(product) {
    uint sum = 0;
    for (int k = 0; k < n; k++)
        sum += in[Y * n + k] * in[k * get_global_size(0) + ID];
    out[AT] = sum;
}
KERNEL(reversed) {
    local uint shared[4096];
    uint own = get_local_id(1) * SIZE + LID, v = in[AT];
    MIX(v);
    shared[own] = v;
    SYNC;
    out[AT] = v + 5 * shared[SIZE * get_local_size(1) - 1 - own];
}
"""
NAMES = ["ids", "transposed", "columns", "product", "reversed"]
SIZES = [(256, 256), (331, 101), (656, 56), (90, 420), (3, 12000), (5003, 8)]


@pytest.mark.parametrize("name, target", DEVICES[:2])
def test_specialised_code_gives_what_generic_code_does(tmp_path, name, target):
    launches = [Launch(kernel, size, n=3) for kernel in NAMES for size in SIZES]
    generic, specialised = (
        run_kernels(tmp_path, SOURCE, launches, {**device(name, target), "CLSCOPE_SPECIALISE": when})
        for when in ("never", "always")
    )
    pairs = zip(launches, generic, specialised)
    assert [launch for launch, a, b in pairs if not np.array_equal(a, b)] == []
