"""Views, joins, padding, diagonals and triangles against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from structure_support import assert_equal, check, operand, seeds, values
from support import needs_nvrtc

dtypes = st.sampled_from(["bool", "int16", "float32", "float64", "complex128", "V3"])


def shapes(least=0):
    return st.lists(st.integers(0, 5), min_size=least, max_size=4).map(tuple)


@given(shapes(), dtypes, seeds)
def test_views(dev, shape, dtype, seed):
    rng, t = np.random.default_rng(seed), dev.tensor
    host, x = operand(dev, rng, shape, dtype)
    axes = rng.permutation(len(shape)).tolist()
    check(dev, rng, host.transpose(axes), t.transpose, x, axes)
    check(dev, rng, host.T, t.transpose, x)
    check(dev, rng, np.flip(host, axes[:2]), t.reverse, x, axes[:2])
    check(dev, rng, np.flip(host), t.flip, x)
    check(dev, rng, np.broadcast_to(host, (2, *shape)), t.broadcast_to, x, (2, *shape))
    for order in "CF":
        check(dev, rng, host.reshape(shape[::-1], order=order), t.reshape, x, shape[::-1], order)
    bounds = [sorted(rng.integers(0, n + 1, 2).tolist()) for n in shape]
    starts, limits = [b[0] for b in bounds], [b[1] for b in bounds]
    strides = rng.integers(1, 4, len(shape)).tolist()
    expected = host[(..., *map(slice, starts, limits, strides))]
    check(dev, rng, expected, t.slice, x, starts, limits, strides)


def test_a_view_shares_memory(dev):
    x = dev.zeros((2, 3), np.int32)
    dev.tensor.diagonal(dev.tensor.flip(dev.tensor.transpose(x), 0)).fill(7)
    assert_equal(x, np.int32([[0, 0, 7], [0, 7, 0]]))


def test_broadcast_in_dim(dev, rng):
    host, x = operand(dev, rng, (3, 1, 2), "float32")
    expected = np.broadcast_to(host.transpose(2, 1, 0)[:, None], (2, 4, 5, 3))
    check(dev, rng, expected, dev.tensor.broadcast_in_dim, x, (2, 4, 5, 3), (3, 2, 0))


@given(shapes(2), dtypes, st.integers(-6, 6), seeds)
def test_diagonals(dev, shape, dtype, offset, seed):
    rng, t = np.random.default_rng(seed), dev.tensor
    host, x = operand(dev, rng, shape, dtype)
    a, b = rng.permutation(len(shape))[:2].tolist()
    check(dev, rng, np.diagonal(host, offset, a, b), t.diagonal, x, offset, a, b)
    expected = np.moveaxis(np.diagonal(host, 0, a, b), -1, a - (b < a))
    check(dev, rng, expected, t.extract_diagonal, x, a, b)

    b = int(rng.integers(len(shape) + 1))
    expected = np.zeros((*shape[:b], shape[a], *shape[b:]), dtype)
    for index in np.ndindex(shape):
        expected[(*index[:b], index[a], *index[b:])] = host[index]
    check(dev, rng, expected, t.embed_diagonal, x, a, b)


@needs_nvrtc
@settings(max_examples=20)
@given(shapes(1), st.sampled_from(["int8", "complex64"]), st.integers(-6, 6), seeds)
def test_triangles(dev, shape, dtype, k, seed):
    rng = np.random.default_rng(seed)
    host, x = operand(dev, rng, shape, dtype)
    check(dev, rng, np.tril(host, k), dev.tensor.tril, x, k)
    check(dev, rng, np.triu(host, k), dev.tensor.triu, x, k)


@needs_nvrtc
def test_a_triangle_on_other_axes_in_place_and_far_away(dev, rng):
    host = rng.standard_normal((40, 37, 4)).astype(np.float32)
    host[0, 5] = np.nan
    x = dev.upload(host)
    assert np.isnan(dev.tensor.tril(x, 10**30).numpy()).sum() == 4
    dev.tensor.tril(x, 2, axes=(0, 1), out=x)
    assert_equal(x, np.tril(host.transpose(2, 0, 1), 2).transpose(1, 2, 0))


@given(shapes(), dtypes, seeds)
def test_pad_is_xlas(dev, shape, dtype, seed):
    rng = np.random.default_rng(seed)
    (host, x), (value, constant) = operand(dev, rng, shape, dtype), operand(dev, rng, (), dtype)
    gaps, widths = rng.integers(0, 3, len(shape)), rng.integers(-4, 4, (len(shape), 2))
    spread = [n + max(n - 1, 0) * gap for n, gap in zip(shape, gaps, strict=True)]
    widths[:, 1] = np.maximum(widths[:, 1], -widths[:, 0] - spread)
    expected = np.full((spread + widths.sum(1)).astype(int), value)
    for index in np.ndindex(shape):
        place = (widths[:, 0] + index * (gaps + 1)).astype(int)
        if np.all((place >= 0) & (place < expected.shape)):
            expected[tuple(place)] = host[index]
    check(dev, rng, expected, dev.tensor.pad, x, widths, interior=gaps, constant_values=constant)


@pytest.mark.parametrize("width", [2, (1, 2), [(1, 0), (2, 3)], [(1,), (2,)]])
def test_pad_takes_numpys_widths(dev, rng, width):
    host, x = operand(dev, rng, (2, 3), "float32")
    expected = np.pad(host, width, constant_values=1.5)
    assert_equal(dev.tensor.pad(x, width, constant_values=1.5), expected)


@given(shapes(1), st.lists(st.sampled_from(["int8", "uint8", "float32"]), min_size=1), seeds)
def test_joins(dev, shape, kinds, seed):
    rng, t = np.random.default_rng(seed), dev.tensor
    axis = int(rng.integers(-len(shape), len(shape)))
    hosts, parts = zip(*(operand(dev, rng, shape, kind) for kind in kinds[:3]), strict=True)
    check(dev, rng, np.stack(hosts, axis), t.stack, parts, axis)
    longer = np.add(shape, np.eye(len(shape), dtype=int)[axis]).tolist()
    host, part = operand(dev, rng, longer, "int16")
    for along in (axis, None):
        expected = np.concatenate([host, *hosts], along)
        check(dev, rng, expected, t.concatenate, [part, *parts], along)


def test_out_may_overlap_the_inputs(dev, rng):
    host = values(rng, (6, 6), "float32")
    x = dev.upload(host)
    dev.tensor.concatenate([x[3:], x[:3]], out=x)
    dev.tensor.transpose(x, out=x)
    dev.tensor.pad(x[:4, 2:], 1, out=x)
    assert_equal(x, np.pad(np.roll(host, 3, 0).T[:4, 2:], 1))


def test_submitted_and_captured(dev, rng):
    host, x = operand(dev, rng, (3, 4), "float32")
    assert_equal(dev.submit(dev.tensor.stack, [x, x], 1).result(), np.stack([host, host], 1))
    with dev.capture() as graph:
        padded = dev.tensor.pad(x, 1, constant_values=9)
    x.copy_from(-host)
    graph.launch()
    assert_equal(padded, np.pad(-host, 1, constant_values=9))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t, x: t.transpose(x.numpy()), TypeError, "dev.upload"),
        (lambda t, x: t.transpose(x, out=x), ValueError, r"out has shape \(2, 3\)"),
        (lambda t, x: t.flip(x, out=x.astype(int)), TypeError, "does not fit in int64"),
        (lambda t, x: t.flip(x, (0, 0)), ValueError, "repeated"),
        (lambda t, x: t.broadcast_to(x, (-1, 2, 3)), ValueError, "negative"),
        (lambda t, x: t.broadcast_in_dim(x, (2, 3), (0,)), ValueError, "each of 2 axes"),
        (lambda t, x: t.broadcast_in_dim(x, (2, 3), (1, 0)), ValueError, "cannot broadcast"),
        (lambda t, x: t.slice(x, (0, 0), (2, 4)), ValueError, "axis 1, of size 3, from 0 to 4"),
        (lambda t, x: t.slice(x, (0, 0.5), (2, 3)), TypeError, "starts must be"),
        (lambda t, x: t.pad(x, -2), ValueError, "axis 0, of size 2, by -2 and -2"),
        (lambda t, x: t.pad(x, 1, interior=-1), ValueError, "-1 between"),
        (lambda t, x: t.pad(x, 1.5), TypeError, "must hold ints"),
        (lambda t, x: t.pad(x, [1, 2, 3]), ValueError, "does not broadcast"),
        (lambda t, x: t.pad(x, 1, constant_values=(1, 2)), ValueError, "one constant"),
        (lambda t, x: t.concatenate([]), ValueError, "at least one"),
        (lambda t, x: t.concatenate([x, x.T]), ValueError, r"array 1 has \(3, 2\)"),
        (lambda t, x: t.concatenate([x], dtype=int), TypeError, "array 0 is float64"),
        (lambda t, x: t.stack([x, x[0]]), ValueError, "one shape"),
        (lambda t, x: t.tril(x[0, 0]), ValueError, "out of bounds"),
        (lambda t, x: t.diagonal(x, 0, 1, -1), ValueError, "repeated"),
        (lambda t, x: t.pad(x, 1, "edge"), ValueError, "only the mode 'constant'"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.tensor, dev.zeros((2, 3)))


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "c16", "u1,u2"])
@pytest.mark.parametrize("lengths", [(3,), (4, 0, 8), (1, 2, 3, 1, 2, 3, 1, 2), (2,) * 9], ids=str)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_small_parts_are_joined_wherever_they_lie(dev, rng, dtype, lengths, axis):
    size = np.dtype(dtype).itemsize
    host = rng.integers(60, size=400 * size, dtype=np.uint8).view(dtype)
    for first in (0, 0, 1, 0):

        def parts(line, first=first):
            shapes = [np.insert([2, 4], axis % 3, n) for n in lengths]
            starts = [first + 16 * k for k in range(len(shapes))]
            return [line[i : i + s.prod()].reshape(s) for i, s in zip(starts, shapes, strict=True)]

        found = np.concatenate(parts(dev.upload(host)), axis).numpy()
        np.testing.assert_array_equal(found, np.concatenate(parts(host), axis), strict=True)
