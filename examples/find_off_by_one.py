"""Hypothesis finds an off-by-one in a kernel, and shrinks it, with no GPU.

    pytest examples/find_off_by_one.py --cuda-accel-backend=mock

The test fails on purpose. The kernel is right whenever the grid has exactly one thread for each
element, and its results are right always: on a GPU, the extra thread's write lands silently in
whatever follows the buffer. The mock names the line and the thread, and Hypothesis shrinks the
launch to one element in a block of two threads.
"""

import numpy as np
import pytest
from hypothesis import given

from cuda_accel.testing.strategies import launch_sizes

SOURCE = """
extern "C" __global__ void twice(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n)
        x[i] *= 2;
}
"""


@pytest.fixture(scope="module")
def twice(device):
    return device.compile(SOURCE)["twice"]


@given(launch=launch_sizes())
def test_twice(device, twice, launch):
    values = np.arange(launch.n, dtype=np.float32)
    x = device.upload(values)
    twice(x, launch.n, grid=launch.grid, block=launch.block)
    np.testing.assert_array_equal(x.numpy(), 2 * values)
