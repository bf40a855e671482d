"""Running totals, rounding, and NumPy's own functions given buffers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs_nvrtc
from tensor_support import DTYPES, assert_same, placed, random

import cuda_accel as ca

pytestmark = needs_nvrtc


@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_running_totals_of_every_dtype(dev, rng, name, dtype):
    host = random(rng, (3, 11), dtype)
    wide = host if dtype.kind in "biu" else host.astype(complex if dtype.kind == "c" else float)
    expected = getattr(np, name)(wide, 1)
    found = getattr(np, name)(dev.upload(host), axis=1)
    assert_same(found, expected if wide is host else expected.astype(dtype), 2, 1e-13)


@settings(max_examples=15)
@given(st.data(), st.lists(st.integers(0, 9), max_size=3))
def test_a_running_sum_of_any_view(dev, rng, data, shape):
    host, x = placed(dev, rng, data, tuple(shape), np.int32)
    axis = data.draw(st.none() | st.integers(-max(len(shape), 1), max(len(shape) - 1, 0)))
    assert_same(x.cumsum(axis), host.cumsum(axis))


@pytest.mark.parametrize("shape", [(1, 70_001, 1), (2, 3001, 3), (1, 1500, 70), (2100, 1100, 1)])
def test_a_running_sum_over_several_tiles_and_chunks(dev, rng, shape):
    if dev.backend == "mock" and shape[0] > 2:
        shape = (1, 1100, 1)
    host = random(rng, shape, np.int16)
    assert_same(dev.upload(host).cumsum(1), host.cumsum(1))


def test_a_long_running_sum_of_floats_does_not_drift(dev, rng):
    host = rng.random(50_000, np.float32)
    assert_same(dev.upload(host).cumsum(), host.cumsum(dtype=float).astype(np.float32), 1)


def test_a_running_sum_takes_dtype_and_out(dev, rng):
    host = 10 * random(rng, (4, 6), np.float32)
    x, out = dev.upload(host), dev.empty((6, 4), np.float64)
    assert_same(x.cumsum(0, np.int8), host.cumsum(0, np.int8))
    dev.tensor.cumsum(x, 1, out=out.T)
    assert_same(out.T, host.cumsum(1, float), atol=1e-5)
    assert x.cumsum(1, out=x) is x
    assert_same(x, host.cumsum(1), atol=1e-4)
    with pytest.raises(ValueError, match="out has shape"):
        x.cumsum(out=x)
    with pytest.raises(np.exceptions.AxisError):
        x.cumsum(2)
    with pytest.raises(TypeError, match="cannot have dtype bool"):
        x.cumsum(dtype=bool)


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
@pytest.mark.parametrize("decimals", [0, 2, -1])
def test_round(dev, rng, dtype, decimals):
    host = np.append(100 * rng.standard_normal(40), [0.5, 1.5, -2.5, 25, 35]).astype(dtype)
    x = dev.upload(host)
    assert_same(np.round(x, decimals), host.round(decimals))
    assert_same(ca.fuse(lambda x: x.round(decimals))(x), host.round(decimals))
    assert_same(x.round(decimals, out=x), host.round(decimals))


CALLS = {
    "concatenate": lambda a, b, i: np.concatenate([a, b], axis=1),
    "stack": lambda a, b, i: np.stack((a, b), -1),
    "pad": lambda a, b, i: np.pad(a, ((1, 0), (2, 1)), constant_values=3),
    "tril": lambda a, b, i: np.tril(a, 1),
    "triu": lambda a, b, i: np.triu(a, k=-1),
    "diagonal": lambda a, b, i: np.diagonal(a, 1),
    "broadcast_to": lambda a, b, i: np.broadcast_to(a, (2, 3, 5)),
    "transpose": lambda a, b, i: np.transpose(a),
    "reshape": lambda a, b, i: np.reshape(a, (5, 3)),
    "flip": lambda a, b, i: np.flip(a, 1),
    "einsum": lambda a, b, i: np.einsum("ij,kj->ik", a, b),
    "tensordot": lambda a, b, i: np.tensordot(a, b, (0, 0)),
    "take": lambda a, b, i: np.take(a, i, axis=1),
    "take_along_axis": lambda a, b, i: np.take_along_axis(a, i, 1),
}


@pytest.mark.parametrize("name", CALLS)
def test_numpys_functions_stay_on_the_device(dev, rng, name):
    hosts = rng.random((3, 5)), rng.random((3, 5)), rng.integers(-5, 5, (3, 2))
    assert_same(CALLS[name](*map(dev.upload, hosts)), CALLS[name](*hosts), 8)


def test_numpys_take_raises_as_it_does_on_the_host(dev):
    with pytest.raises(IndexError):
        np.take(dev.zeros(4), dev.upload([4]))


def test_numpy_compares_buffers_by_value(dev):
    a, row = dev.upload([[1.0, np.nan]] * 2), dev.upload([1.0, 2.0])
    assert np.array_equal(row, row.copy()) and not np.array_equal(row, row[::-1])
    assert np.array_equal(a, a, equal_nan=True) and not np.array_equal(a, a)
    assert np.array_equiv(row, row.broadcast_to((3, 2))) and not np.array_equiv(row, dev.zeros(3))
    with pytest.raises(TypeError, match=r"dev\.upload"):
        np.array_equal(row, np.array([1.0, 2.0]))
