"""Strided copies that are large enough to go through tiles of shared memory."""

import contextlib
import hashlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BACKEND

import cuda_accel as ca
from cuda_accel.driver.memory import tiling
from cuda_accel.raw.resources import kernel_file

UNITS = ["uint8", "int16", "float32", "int64", "complex128"]


def numbered(shape, dtype):
    values = np.random.default_rng(0).integers(0, 256, math.prod(shape) * np.dtype(dtype).itemsize)
    return values.astype(np.uint8).view(dtype).reshape(shape)


def assert_same_bytes(buffer, expected):
    assert buffer.shape == expected.shape
    assert buffer.numpy().tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", UNITS)
@pytest.mark.parametrize("shape", [(256, 320), (301, 263), (1031, 70), (3, 30011), (30011, 3)])
def test_transposed_copy(dev, dtype, shape):
    host = numbered(shape, dtype)
    assert_same_bytes(dev.upload(host).T.copy("C"), host.T)


@st.composite
def large_views(draw):
    lengths = []
    while math.prod(lengths) < 1 << 16:
        lengths.append(draw(st.sampled_from([2, 3, 4, 7, 16, 33, 64, 100])))
    lengths[-1] = -(-(1 << 16) // math.prod(lengths[:-1]))
    directions = [slice(None, None, draw(st.sampled_from([1, 1, -1]))) for _ in lengths]
    return tuple(lengths), tuple(directions), draw(st.permutations(range(len(lengths))))


@settings(max_examples=25)
@given(large_views(), st.sampled_from(UNITS))
def test_any_permutation_writes_its_elements_and_no_others(dev, view, dtype):
    shape, directions, axes = view
    host = numbered(shape, dtype)
    permuted = host[directions].transpose(axes)
    expected = np.zeros((*permuted.shape[:-1], permuted.shape[-1] + 1), dtype)
    buffer = dev.upload(expected)
    expected[..., 1:] = permuted
    buffer[..., 1:] = dev.upload(host)[directions].transpose(axes)
    assert_same_bytes(buffer, expected)


@pytest.mark.parametrize("shape", [(2,) * 17, (3,) * 9, (2,) * 10])
def test_many_short_axes(dev, shape):
    host = numbered(shape, np.int16)
    axes = np.random.default_rng(0).permutation(len(shape))
    permuted = dev.upload(host).transpose(axes)
    assert_same_bytes(permuted.copy("C"), host.transpose(axes))
    assert_same_bytes(permuted.astype(np.int32, "F"), host.transpose(axes).astype(np.int32))


def test_the_ptx_matches_its_source():
    digest = hashlib.sha256(kernel_file("tiles.cu").read_text("utf-8").encode()).hexdigest()
    assert digest in kernel_file("generated/tiles.ptx").read_text(), "run kernels/generate.py"


@pytest.mark.skipif(BACKEND != "mock", reason="a mode of the mock")
def test_a_refusing_mock_still_copies():
    host = numbered((300, 301), np.uint8)
    with contextlib.closing(ca.System.open()) as system:
        dev = system.spawn_device(mock="refuse")
        assert_same_bytes(dev.upload(host).T.copy("C"), host.T)


@pytest.mark.parametrize("shape", [(300, 1), (1, 301), (1, 1)])
def test_broadcast(dev, shape):
    host = numbered(shape, np.float32)
    copy = dev.upload(host).broadcast_to((300, 301)).copy()
    assert_same_bytes(copy, np.broadcast_to(host, (300, 301)))


def test_items_of_several_units(dev):
    host = numbered((150, 170), "V12")
    assert_same_bytes(dev.upload(host).T.copy("C"), host.T)


@given(st.integers(1, 2**31 - 1), st.integers(0, 2**31 - 1))
def test_division_by_multiplying(divisor, n):
    magic, shift = tiling.divider(divisor)
    assert magic < 2**32
    for value in (n, n - n % divisor, max(n - n % divisor - 1, 0), 2**31 - 1):
        assert ((value * magic >> 32) + value) % 2**32 >> shift == value // divisor
