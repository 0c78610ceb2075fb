import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
from kernel_runner import DEVICES, device  # noqa: E402
from random_kernels import differing_kernels  # noqa: E402

import harness  # noqa: E402

KERNELS = 4 if harness.SANITIZE else 12


@pytest.mark.parametrize("name, target", DEVICES)
def test_vectorised_kernels_agree_with_scalar_ones(tmp_path, name, target):
    first = 100 * DEVICES.index((name, target))
    assert differing_kernels(tmp_path, range(first, first + KERNELS), [device(name, target)]) == []


@pytest.mark.uninstrumented
def test_scalar_kernels_agree_with_intels_runtime(tmp_path):
    assert differing_kernels(tmp_path, range(KERNELS), [device("intel")]) == []
