"""A later call accepts, refuses and computes just what a first one does."""

import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import needs_nvrtc

pytestmark = needs_nvrtc

CALLS = {
    "window": lambda dnn, x, w, n: dnn.max_pool2d(x, (n, n)),
    "list": lambda dnn, x, w, n: dnn.avg_pool2d(x, 2, [1, n]),
    "output size": lambda dnn, x, w, n: dnn.adaptive_avg_pool2d(x, (None, n)),
    "number": lambda dnn, x, w, n: dnn.max_pool2d(x, n),
    "axes": lambda dnn, x, w, n: dnn.softmax(x, (n, 3)),
    "stride": lambda dnn, x, w, n: dnn.conv2d(x, w, stride=(n, 1)),
    "pairs": lambda dnn, x, w, n: dnn.conv2d(x, w, padding=((n, n), 0), tf32=True),
    "shape": lambda dnn, x, w, n: dnn.layer_norm(x, (n * 2, 8)),
    "attention": lambda dnn, x, w, n: dnn.attention(x, x, x, window=n),
}


class Count:
    """As a tensor of one element: an int that can change, with the same hash."""

    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


@pytest.fixture
def operands(dev, rng):
    return [dev.upload(rng.normal(size=s), np.float16) for s in ((1, 8, 4, 8), (8, 8, 1, 1))]


@pytest.mark.parametrize("name", CALLS)
def test_a_float_is_refused_before_and_after_the_equal_int(dev, operands, name):
    for _ in range(2):
        for two in (2.0, np.float32(2)):
            with pytest.raises(TypeError, match="int"):
                CALLS[name](dev.dnn, *operands, two)
        first, *later = (CALLS[name](dev.dnn, *operands, n).numpy() for n in (2, 2, np.int8(2), 2))
        for each in later:
            assert_array_equal(each, first)


@pytest.mark.parametrize("name", ["window", "list", "output size", "number", "axes", "attention"])
def test_a_mutable_option_is_neither_remembered_nor_kept(dev, operands, name):
    count = Count(2)
    for count.value in (2, 2, 2, 1):
        found = CALLS[name](dev.dnn, *operands, count).numpy()
        assert_array_equal(found, CALLS[name](dev.dnn, *operands, count.value).numpy())
    alive = weakref.ref(count)
    del count
    assert alive() is None
