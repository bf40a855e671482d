"""Convolutions take PyTorch's positional arguments, and give its results and gradients."""

import numpy as np
import pytest
from convolution_support import DTYPES, assert_close, upload

torch = pytest.importorskip("torch")


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.__name__)
@pytest.mark.parametrize(
    ("name", "shapes", "window"),
    [
        ("conv1d", [(3, 8, 33), (6, 4, 4), (6,)], (1, "same", 3, 2)),
        ("conv2d", [(4, 32, 19, 14), (48, 32, 3, 3), (48,)], ((2, 1), 1)),
        ("conv2d", [(16, 9, 12), (32, 1, 5, 2), (32,)], (1, (2, 0), (1, 2), 16)),
        ("conv3d", [(2, 8, 5, 9, 7), (16, 8, 3, 2, 3), (16,)], ((1, 2, 2), "valid")),
        ("conv_transpose1d", [(2, 6, 11), (6, 2, 3), (6,)], (2, 1, 3, 3, 4)),
        ("conv_transpose2d", [(2, 16, 7, 5), (16, 8, 4, 3), (8,)], (2, 1, (0, 1))),
        ("conv_transpose3d", [(1, 4, 3, 4, 5), (4, 3, 2, 2, 3), (3,)], ()),
    ],
)
def test_against_torch(dev, rng, name, shapes, window, dtype):
    arrays = [rng.standard_normal(shape).astype(dtype) for shape in shapes]
    leaves = [torch.tensor(np.float64(array), requires_grad=True) for array in arrays]
    expected = getattr(torch.nn.functional, name)(*leaves, *window)
    dy = rng.standard_normal(expected.shape).astype(dtype)
    expected.backward(torch.tensor(np.float64(dy)))
    x, weight, bias = dev.upload(arrays[0]), upload(dev, arrays[1], True), dev.upload(arrays[2])
    assert_close(getattr(dev.dnn, name)(x, weight, bias, *window), expected.detach().numpy())
    found = getattr(dev.dnn, f"{name}_backward")(dev.upload(dy), x, weight, *window)
    for buffer, leaf in zip(found, leaves, strict=True):
        assert_close(buffer, leaf.grad.numpy())
