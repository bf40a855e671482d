"""NumPy refuses an integer to a negative power. A kernel that meets one tells the next wait."""

import numpy as np
import pytest
from support import needs_nvrtc
from tensor_support import assert_same

import cuda_accel as ca

pytestmark = needs_nvrtc

CALLS = {
    "buffers": lambda x, e: x**e,
    "number": lambda x, e: 2**e,
    "narrower": lambda x, e: x ** e.astype("i1"),
    "scalar": lambda x, e: x ** np.int32(e[2].item()),
    "reduced": ca.fuse(lambda x, e: (3 * x**e).sum()),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_next_wait_raises(dev, name):
    x, e = np.int32([2, -3, 5, 1]), np.int32([3, 2, 0, 7])
    call, buffers = CALLS[name], (dev.upload(x), dev.upload(e))
    expected = getattr(call, "__wrapped__", call)(x, e)
    for _ in range(3):
        assert_same(call(*buffers), expected)
        buffers[1][2] = -4
        with pytest.raises(ValueError, match="negative integer power, -4"):
            call(*buffers).numpy()
        buffers[1][2] = 0


def test_submitted_and_captured(dev):
    x, e = dev.upload([2, 3]), dev.upload([1, 2])
    with dev.capture() as graph:
        y = x**e
    graph.launch()
    assert y.numpy().tolist() == [2, 9]
    e[0] = -1
    graph.launch()
    with pytest.raises(ValueError, match="negative integer power"):
        dev.synchronize()
    with pytest.raises(ValueError, match="negative integer power"):
        dev.submit(dev.tensor.power, x, e).result()


def test_a_masked_exponent_is_no_error(dev):
    x, e, out = dev.upload([2, 3]), dev.upload([-1, 2]), dev.zeros(2, int)
    assert np.power(x, e, out=out, where=e >= 0).numpy().tolist() == [0, 9]
