"""Random programs give the same plain, captured and jitted.

Their values are small whole numbers or eighths, so sums and products are exact in any order, and
everything can be compared bit for bit.
"""

import math
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs_nvrtc

import cuda_accel as ca
from cuda_accel.driver.graph import recorder
from cuda_accel.tensor import schedule
from cuda_accel.tensor.merging import temporaries

pytestmark = [needs_nvrtc, pytest.mark.filterwarnings("error")]

SHAPES = [(6, 4), (6, 4), (4, 6), (4,), (2, 6, 2)]
EXAMPLES = int(os.environ.get("CUDA_ACCEL_TEST_PROGRAMS", "40"))


def fitted(values, start, shape):
    """The first value from `start` on that has enough elements, as that shape."""
    for k in range(len(values)):
        value = values[(start + k) % len(values)]
        if value.shape == shape or (k == 0 and _broadcasts(value.shape, shape)):
            return value
        if value.size >= math.prod(shape) > 1 and k == 1:
            return value.reshape(-1)[-math.prod(shape) :].reshape(shape)
    return values[0][0, 0]


def _broadcasts(shape, to):
    return len(shape) <= len(to) and all(
        n in (1, m) for n, m in zip(shape[::-1], to[::-1], strict=False)
    )


def view(a, b, k, number):
    keys = slice(1, None), slice(None, -1), slice(None, None, -1), slice(None, None, 2), None, 0
    if not a.ndim or a.shape[0] < 2:
        return a[...]
    return [a.T, a.reshape(-1), a[..., :1], *(a[key] for key in keys)][k % 9]


def bounded(x):
    return np.clip(x, -8, 8)


def binary(a, b, k, number):
    a = a.astype(np.float32) if a.dtype.kind == "b" else a
    return bounded([np.add, np.subtract, np.maximum][k % 3](a, b))


def with_number(a, b, k, number):
    return bounded(np.floor([a * number, number - a * 1.0, a + (2 * number + 1)][k % 3]))


def choose(a, b, k, number):
    return a > b if k % 2 else np.where(a < number, b, a)


def smooth(a, b, k, number):
    """Steps that round, and whose bits must not depend on merging."""
    a = a.astype(np.float32)
    return np.floor(8 * np.tanh(a * 0.37 + np.exp(-abs(a)) / 1.7 * b.astype(np.float32))) / 8


def cast(a, b, k, number):
    return a.astype(["float32", "float64", "float16", "int32"][k % 4])


def reduce(a, b, k, number):
    axis = k // 3 % a.ndim if a.ndim and k % 5 else None
    result = [np.sum, np.max, np.argmin][k % 3](a.astype(np.float32), axis, keepdims=bool(k & 8))
    return bounded(result.astype(np.float32))


def product(a, b, k, number):
    if a.ndim != 2:
        return a.copy()
    a = np.floor(a.astype(np.float32))
    return bounded(a.T @ a if k % 2 else a @ a.T)


def running(a, b, k, number):
    return bounded(np.cumsum(a.astype(np.float32), -1)) if a.ndim else a


def around(a, b, k, number):
    """A call that cannot be merged, among temporaries that are dropped as soon as they are used."""
    if not a.ndim:
        return a
    calls = (
        lambda x: np.roll(x, 1, -1),
        lambda x: np.cumsum(x, -1),
        lambda x: x @ np.ones((x.shape[-1],) * 2, x.dtype, like=x),
        np.sort,
    )
    a = calls[k % 4](np.floor(a.astype(np.float32)))
    for _ in range(k // 4 % 4):
        a = b - a
    return a if k > 30 else bounded(a)


def assign(a, b, k, number):
    if not a.readonly and a.ndim:
        a[...] = number if k % 4 == 0 else b
    return a


def update(a, b, k, number):
    if not a.readonly and a.ndim and a.dtype.kind == "f":
        a -= b
        np.clip(a, -8, 8, out=a)
    return a


def shift(a, b, k, number):
    if not a.readonly and a.ndim and len(a) > 1:
        a[1:] = np.maximum(a[:-1], a[1:]) if k % 2 else a[:-1]
    return a


def zeros(a, b, k, number):
    return np.zeros_like(a)


STEPS = [
    view, view, binary, binary, with_number, choose, smooth, cast, reduce, reduce, product, running,
    around, around, assign, update, shift, zeros,
]  # fmt: skip
small = st.integers(0, 40)
programs = st.lists(st.tuples(st.sampled_from(STEPS), small, small, small), min_size=2, max_size=14)


def run(program, wanted, arrays, number):
    values = list(arrays)
    for step, first, second, k in program:
        a = values[-1 - first % len(values) if first > 20 else -1 - first % 2]
        values.append(step(a, fitted(values, second, a.shape), k, number))
        if second % 2 and len(values) > len(arrays) + 1:
            del values[-2]
    return [values[-1], *(values[k % len(values)] for k in wanted)]


def arguments(dev, seed, sharing):
    """Views of one buffer, at any alignment. Some may overlap, or be the same."""
    rng = np.random.default_rng(seed)
    whole, start, arrays = dev.upload(rng.integers(-8, 9, 200).astype(np.float32)), 0, []
    for shape in SHAPES:
        start += int(rng.integers(3))
        part = whole[start : start + math.prod(shape)].reshape(shape)
        arrays.append(part if sharing else part.copy())
        start += math.prod(shape) if sharing != "overlap" else 5
    return whole, arrays


def on_host(whole, arrays, results):
    return [(each.dtype, each.shape, each.numpy().tobytes()) for each in (whole, *arrays, *results)]


def check(dev, program, wanted, sharing):
    def function(arrays, number):
        return run(program, wanted, arrays, number)

    jitted, kept = ca.jit(function), []
    for seed, (number, shares) in enumerate(
        [(2.0, sharing), (-3.0, None), (1.0, sharing), (2.0, "apart")]
    ):
        whole, arrays = arguments(dev, seed, shares)
        expected = on_host(whole, arrays, function(arrays, number))
        whole, arrays = arguments(dev, seed, shares)
        kept.append((whole, arrays, jitted(arrays, number), expected))
        if not seed:
            whole, arrays = arguments(dev, seed, shares)
            with dev.capture() as graph:
                results = function(arrays, number)
            graph.launch()
            assert on_host(whole, arrays, results) == expected
    for *found, expected in kept:
        assert on_host(*found) == expected


@pytest.mark.slow
def test_a_large_result_that_takes_a_temporarys_memory(dev, rng):
    def layer(x, w, b):
        return np.tanh(x @ w + b)

    jitted = ca.jit(layer)
    for _ in range(2):
        hosts = [rng.standard_normal(shape, np.float32) for shape in ((513, 8), (8, 512), 512)]
        found = jitted(*map(dev.upload, hosts)).numpy()
        np.testing.assert_allclose(found, layer(*hosts), atol=1e-5)


cases = given(programs, st.lists(small, max_size=3), st.sampled_from([None, "apart", "overlap"]))


@settings(max_examples=4)
@cases
def test_a_few(dev, program, wanted, sharing):
    check(dev, program, wanted, sharing)


@pytest.mark.slow
@pytest.mark.parametrize("large", [False, True], ids=["as small", "as large"])
@settings(max_examples=EXAMPLES)
@cases
def test_many(dev, monkeypatch, large, program, wanted, sharing):
    if large:
        # Large arrays have other kernels, and take each other's memory at once.
        monkeypatch.setattr(schedule, "SMALL", 8)
        monkeypatch.setattr(recorder, "SMALL_BYTES", 0)
        monkeypatch.setattr(temporaries, "SMALL_BYTES", 0)
    check(dev, program, wanted, sharing)
