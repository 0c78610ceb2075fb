"""Array arithmetic, a reduction and a scan through pyopencl, checked against numpy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as device_array
from pyopencl.scan import InclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
x, y = random.integers(-100, 100, (2, 100_003), dtype=np.int32)
device_x, device_y = device_array.to_device(queue, x), device_array.to_device(queue, y)

assert np.array_equal((device_x * device_y + device_x).get(), x * y + x)
assert device_array.sum(device_x).get() == x.sum()
InclusiveScanKernel(context, np.int32, "a+b", neutral="0")(device_y, queue=queue)
assert np.array_equal(device_y.get(), np.cumsum(y))
print("right")
