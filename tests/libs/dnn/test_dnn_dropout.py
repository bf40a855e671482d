"""Dropout: its masks, their seeds, and its gradient."""

import numpy as np
import pytest
from dnn_layers_support import LAYOUTS, assert_close, every_dtype, place, sample
from scipy import stats
from support import needs_nvrtc

pytestmark = needs_nvrtc


def mask_of(dev, x, *args, **options):
    return dev.dnn.dropout(x, *args, return_mask=True, **options)[1].numpy()


def check(dev, rng, shape, dtype="float32", layout="first"):
    host, grad = sample(rng, shape, dtype), sample(rng, shape, dtype)
    x = place(dev, host, layout)
    y, mask = dev.dnn.dropout(x, 0.3, return_mask=True)
    kept = mask.numpy()
    assert (y.dtype, kept.dtype) == (host.dtype, bool)
    assert_close(y, host.astype(float) * kept / 0.7)
    assert_close(
        dev.dnn.dropout_backward(dev.upload(grad), mask, 0.3), grad.astype(float) * kept / 0.7
    )
    np.testing.assert_array_equal(x.numpy(), host)
    return kept


@every_dtype
def test_dtypes(dev, rng, dtype):
    dev.rng.seed(0)
    assert 0.6 < check(dev, rng, (3, 7, 109), dtype).mean() < 0.8


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(dev, rng, layout):
    dev.rng.seed(0)
    assert 0.5 < check(dev, rng, (2, 3, 5, 7), layout=layout).mean() < 0.9


@pytest.mark.parametrize("shape", [(), (0, 2), (3,), (9,)])
def test_small_shapes(dev, rng, shape):
    dev.rng.seed(0)
    assert check(dev, rng, shape, "float16").shape == shape


@pytest.mark.parametrize("p", [0.01, 0.5, 0.9])
def test_elements_and_calls_are_independent(dev, p):
    dev.rng.seed(0)
    x = dev.zeros(40_000, np.float32)
    first, second, seeded = mask_of(dev, x, p), mask_of(dev, x, p), mask_of(dev, x, p, seed=1)
    assert stats.binomtest(first.sum(), first.size, 1 - p).pvalue > 1e-4
    for other in (second, seeded, np.roll(first, 1), np.roll(first, 4), np.roll(second, -4)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.025


def test_a_seed_repeats_in_any_dtype_and_leaves_the_generator_alone(dev):
    x, before = dev.zeros(999, np.float32), dev.rng.state
    mask = mask_of(dev, x, seed=2**64 - 1)
    np.testing.assert_array_equal(mask_of(dev, x.astype("f2"), seed=2**64 - 1), mask)
    assert (mask_of(dev, x, seed=7) != mask).any()
    assert dev.rng.state == before


def test_the_generators_state_repeats_masks(dev):
    x = dev.zeros(999, np.float32)
    dev.rng.seed(5)
    first, state, second = mask_of(dev, x), dev.rng.state, mask_of(dev, x)
    dev.rng.seed(**state)
    np.testing.assert_array_equal(mask_of(dev, x), second)
    dev.rng.seed(5)
    np.testing.assert_array_equal(mask_of(dev, x), first)


def test_each_launch_of_a_graph_draws_as_a_call_would(dev):
    x = dev.full(999, 1, np.float32)
    with dev.capture() as graph:
        fresh, fixed = dev.dnn.dropout(x), dev.dnn.dropout(x, seed=3)
    dev.rng.seed(5)
    expected = [mask_of(dev, x), mask_of(dev, x)]
    dev.rng.seed(5)
    for mask in expected:
        graph.launch()
        np.testing.assert_array_equal(fresh.numpy(), 2 * mask)
        np.testing.assert_array_equal(fixed.numpy(), 2 * mask_of(dev, x, seed=3))


def test_all_or_nothing(dev, rng):
    host = sample(rng, (5, 7), "float32")
    x = dev.upload(host)
    assert_close(dev.dnn.dropout(x, 0), host, 0)
    assert_close(dev.dnn.dropout(x, 0.9, training=False), host, 0)
    y, mask = dev.dnn.dropout(x, 1, return_mask=True)
    assert not (y.numpy().any() or mask.numpy().any())
    assert not dev.dnn.dropout_backward(x, mask, 1).numpy().any()


def test_a_nan_is_not_hidden(dev):
    dev.rng.seed(0)
    assert np.isnan(dev.dnn.dropout(dev.full(50, np.nan, np.float32)).numpy()).all()


def test_in_place(dev):
    x = dev.full(99, 1, np.float32)
    assert dev.dnn.dropout(x, seed=1, out=x) is x
    np.testing.assert_array_equal(x.numpy(), 2 * mask_of(dev, x, seed=1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda d, x: d.dropout(x, 1.5), ValueError, "from 0 to 1, not 1.5"),
        (lambda d, x: d.dropout(x, np.nan, False), ValueError, "from 0 to 1, not nan"),
        (lambda d, x: d.dropout(x, seed=-1), ValueError, "seed must be from 0"),
        (lambda d, x: d.dropout(x, seed=0.5), TypeError, "seed must be an int"),
        (lambda d, x: d.dropout(x.astype("i4")), TypeError, "x is int32"),
        (lambda d, x: d.dropout_backward(x, x), TypeError, "mask of bool"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.dnn, dev.zeros((2, 3), np.float32))
