import harness
import pytest
from kernels.kernel_runner import DEVICES, device
from kernels.random_collectives import has_collectives
from kernels.random_kernels import differing_kernels

KERNELS = 4 if harness.SANITIZE else 12


@pytest.mark.parametrize("name, target", DEVICES)
def test_vectorised_kernels_agree_with_scalar_ones(tmp_path, name, target):
    first = 100 * DEVICES.index((name, target))
    assert differing_kernels(tmp_path, range(first, first + KERNELS), [device(name, target)]) == []


def test_generic_pointers_agree_with_and_without_inference(tmp_path):
    devices = [device("pthread"), {**device("pthread"), "CLSCOPE_DISABLE_PASSES": "infer-spaces"}]
    assert differing_kernels(tmp_path, range(25, 25 + KERNELS), devices) == []


def test_masked_stores_of_a_few_bytes_stay_in_their_lanes(tmp_path):
    """This kernel stores bytes from rows of 8 lanes, whose masks LLVM spills."""
    assert differing_kernels(tmp_path, [23754], [device("pthread")]) == []


@pytest.mark.uninstrumented
@pytest.mark.parametrize("peer", ["pocl", "intel"])
def test_scalar_kernels_agree_with_other_drivers(tmp_path, peer):
    """`basic` shares the front end, the builtins and the barriers with `pthread`."""
    seeds = [seed for seed in range(KERNELS) if not has_collectives(seed)]
    assert differing_kernels(tmp_path, seeds, [device(peer)]) == []
