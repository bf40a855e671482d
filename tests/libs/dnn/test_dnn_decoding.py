"""Attention for one query at a time, over a cache that grows."""

import attention_reference as reference
import ml_dtypes  # noqa: F401  It teaches NumPy the name bfloat16.
import numpy as np
import pytest
from attention_reference import close, draw
from support import needs_nvrtc

from cuda_accel import testing

pytestmark = needs_nvrtc


def operands(rng, dtype, keys, sizes=(16, 24), batch=(2,), heads=(4, 2)):
    shapes = (heads[0], 1, sizes[0]), (heads[1], keys, sizes[0]), (heads[1], keys, sizes[1])
    return [draw(rng, (*batch, *shape), dtype) for shape in shapes]


def expected(q, k, v, **options):
    return reference.attention(q, k, v, np.zeros((*q.shape[:-1], v.shape[-1])), **options)[0]


@pytest.mark.parametrize(
    ("dtype", "keys", "sizes", "batch"),
    [
        ("float16", 1, (8, 8), (2,)),
        ("float16", 131, (64, 64), ()),
        ("bfloat16", 37, (40, 16), (2, 1)),
        ("float32", 300, (16, 24), (2,)),
        ("float16", 70, (128, 256), (1,)),
    ],
)
def test_against_numpy(dev, rng, dtype, keys, sizes, batch):
    arrays = operands(rng, dtype, keys, sizes, batch)
    buffers = [dev.upload(x) for x in arrays]
    for _ in range(3):
        result = dev.dnn.attention(*buffers, scale=0.3)
        assert result.dtype == dtype
        close(result, expected(*arrays, scale=0.3), least=1)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, :, :21, :16],
        lambda x: x[:, :, :21, 1:17],
        lambda x: x[::-1, :, 20::-1, 16:],
        lambda x: x[:, :, :21, ::2],
    ],
)
def test_views_of_a_longer_cache(dev, rng, view):
    q, k, v = operands(rng, "float16", 30, (32, 32))
    q, out = q[..., :16].copy(), dev.empty((2, 4, 1, 16), "float16")
    buffers = dev.upload(q), view(dev.upload(k)), view(dev.upload(v))
    for target in (None, None, out, out):
        close(dev.dnn.attention(*buffers, out=target), expected(q, view(k), view(v)), least=1)


def test_extreme_scores(dev, rng):
    q, k, v = operands(rng, "float32", 50, batch=(), heads=(4, 4))
    q[...], k[1, :40, 0], k[2, :, 0], k[3, 7, 0] = abs(q) + 1, -np.inf, -np.inf, np.nan
    k[0] *= 300
    result = dev.dnn.attention(*map(dev.upload, (q, k, v))).numpy()
    np.testing.assert_allclose(result[:1], expected(q[:1], k[:1], v[:1]), atol=1e-3)
    np.testing.assert_allclose(result[1:2], expected(q[1:2], k[1:2, 40:], v[1:2, 40:]), atol=1e-5)
    assert not result[2].any() and np.isnan(result[3]).all()


def test_a_new_length_takes_one_launch_and_no_plan(mock, rng):
    arrays = operands(rng, "float16", 9)
    q, k, v = map(mock.upload, arrays)
    mock.dnn.attention(q, k, v)
    for keys in (7, 8):
        with testing.call_log(mock) as log:
            result = mock.dnn.attention(q, k[:, :, :keys], v[:, :, :keys])
        made = [name for name in log.names() if name.startswith(("cudnn", "cuLaunch", "cuModule"))]
        assert made == ["cuLaunchKernelEx"]
        close(result, expected(arrays[0], *(x[:, :, :keys] for x in arrays[1:])), least=1)
