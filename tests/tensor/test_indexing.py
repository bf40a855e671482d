"""Gathers, scatters and dynamic slices, against NumPy and against XLA's definitions."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from structure_support import assert_equal, check, operand, scattered, seeds, values
from support import needs_in_process, needs_nvrtc

import cuda_accel as ca
from cuda_accel.tensor.structure import lookups

pytestmark = needs_nvrtc

shapes = st.lists(st.integers(1, 5), min_size=1, max_size=3).map(tuple)
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64, np.complex64, np.complex128]
ROWS = {
    "offset_dims": [1],
    "collapsed_slice_dims": [0],
    "start_index_map": [0],
    "slice_sizes": [1, 3],
}
ONTO_ROWS = {
    "update_window_dims": [1],
    "inserted_window_dims": [0],
    "scatter_dims_to_operand_dims": [0],
}


@settings(max_examples=20)
@given(shapes, st.sampled_from(["uint8", "float32", "V12"]), seeds)
def test_take_is_numpys(dev, shape, dtype, seed):
    rng, t = np.random.default_rng(seed), dev.tensor
    host, x = operand(dev, rng, shape, dtype)
    axis = int(rng.integers(-len(shape), len(shape)))
    n = shape[axis]
    indices = np.asarray(rng.integers(-n, n, rng.integers(0, 4, rng.integers(3))))
    for along in (axis, None):
        check(dev, rng, host.take(indices, along), t.take, x, scattered(dev, rng, indices), along)
    others = [rng.choice([1, m if m > 1 else 3]) for m in shape]
    others[axis] = rng.integers(4)
    indices = rng.integers(-n, n, others)
    expected = np.take_along_axis(host, indices, axis)
    check(dev, rng, expected, t.take_along_axis, x, scattered(dev, rng, indices), axis)


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint32", "uint64"])
def test_no_index_leaves_the_buffer(dev, dtype):
    limits, host = np.iinfo(dtype), np.arange(1, 6, dtype=np.int32)
    wanted = [i for i in (limits.min, -6, -5, -1, 0, 4, 5, limits.max) if i >= limits.min]
    x, indices = dev.upload(host), dev.upload(np.array(wanted, dtype))
    from_end = [i + 5 if i < 0 else i for i in wanted]
    places = {
        "clip": [min(max(i, 0), 4) for i in wanted],
        "wrap": [i % 5 for i in wanted],
        "fill": [i if 0 <= i < 5 else 5 for i in from_end],
    }
    for mode, place in places.items():
        expected = np.append(host, np.int32(-9))[place]
        assert_equal(dev.tensor.take(x, indices, mode=mode, fill_value=-9), expected)
    counts = np.bincount(places["fill"])[:5].astype(np.int32)
    assert_equal(dev.tensor.index_add(x, indices, 1, mode="drop"), host + counts)
    for call, left in (
        (dev.tensor.take, host[[min(max(i, 0), 4) for i in from_end]]),
        (lambda x, indices: dev.tensor.index_add(x, indices, 1), host + counts),
    ):
        result = call(x, indices)
        with pytest.raises(IndexError, match="out of bounds for an axis of size 5"):
            dev.synchronize()
        assert_equal(result, left)


@pytest.mark.parametrize("dtype", [None, "f4", "f8"], ids=["x itself", "alike", "wider"])
def test_a_bad_index_leaves_its_place_in_out_alone(dev, rng, dtype):
    host = rng.normal(size=3).astype("f4")
    before = rng.normal(size=3).astype(dtype) if dtype else host
    x = dev.upload(host)
    out = dev.upload(before) if dtype else x
    with pytest.raises(IndexError):
        dev.tensor.take(x, dev.upload([2, 9, 1]), mode="raise", out=out)
    assert out.numpy().tolist() == [host[2], before[1], host[1]]


def test_raising(dev):
    t, x = dev.tensor, dev.upload([1.0, 2, 3])
    assert_equal(t.take(x, dev.upload([-3, 2]), mode="raise"), [1.0, 3])
    with pytest.raises(IndexError, match=r"shape \(3,\)"):
        t.take(x, dev.upload([0, 3]), mode="raise")
    with pytest.raises(IndexError, match="out of bounds"):
        dev.submit(t.index_add, x, [-4], 1, mode="raise").result()
    with pytest.raises(IndexError, match="index 3 is out of bounds for axis 0 of size 3"):
        t.take(x, [0, 3])
    with pytest.raises(ca.CaptureError, match="mode='raise'"), dev.capture():
        t.take(x, [0], mode="raise")


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
def test_index_add_is_add_at(dev, rng, dtype):
    (host, x), (added, updates) = (operand(dev, rng, s, dtype) for s in ((3, 5), (3, 4, 6)))
    indices = rng.integers(-5, 5, (4, 6))
    expected = host.copy()
    np.add.at(expected, (slice(None), indices), added)
    assert_equal(dev.tensor.index_add(x, indices, updates, 1), expected)
    assert_equal(x, host)
    assert dev.tensor.index_add(x, indices, updates, 1, out=x) is x
    assert_equal(x, expected)


def test_halves_are_rounded_once_and_bytes_wrap(dev):
    indices = dev.zeros(3000, np.int32)
    assert dev.tensor.index_add(dev.zeros(1, np.float16), indices, 1).item() == 3000
    assert dev.tensor.index_add(dev.zeros(1, np.uint8), indices, 1).item() == 3000 % 256


class Xla:
    """A random configuration, and the place in the operand of each element of the dense side."""

    def __init__(self, rng, shape):
        rank = len(shape)
        roles = rng.choice(["window", "window", "collapsed", "batch"], rank)
        self.inner, self.collapsed, self.batch = (
            [axis for axis in range(rank) if roles[axis] == role]
            for role in ("window", "collapsed", "batch")
        )
        self.sizes = [
            int(rng.integers(1, n + 1)) if i in self.inner else 1 for i, n in enumerate(shape)
        ]
        self.mapped = rng.permutation(self.inner + self.collapsed).tolist()[
            : rng.integers(rank + 2)
        ]
        self.mapped = [int(axis) for axis in self.mapped]
        outer = [shape[axis] for axis in self.batch] + rng.integers(1, 4, rng.integers(3)).tolist()
        order = rng.permutation(len(outer)).tolist()
        self.paired = [order.index(i) for i in range(len(self.batch))]
        self.vectors = rng.integers(-1, 5, [outer[i] for i in order] + [len(self.mapped)], np.int32)
        self.vector_dim = int(rng.integers(len(outer) + 1))
        self.indices = np.moveaxis(self.vectors, -1, self.vector_dim)
        if len(self.mapped) == 1 and self.vector_dim == len(outer):
            self.indices = self.indices[..., 0]
        self.index_batch = [axis + (axis >= self.vector_dim) for axis in self.paired]
        total = len(outer) + len(self.inner)
        self.window = sorted(rng.permutation(total)[: len(self.inner)].tolist())
        lengths = iter([self.sizes[axis] for axis in self.inner]), iter(self.vectors.shape)
        self.shape = tuple(next(lengths[axis not in self.window]) for axis in range(total))
        self.last = np.subtract(shape, self.sizes)

    def places(self, clamp):
        for index in np.ndindex(self.shape):
            outer = [i for axis, i in enumerate(index) if axis not in self.window]
            place = np.zeros(len(self.last), int)
            place[self.mapped] = self.vectors[tuple(outer)]
            if clamp or np.array_equal(place, place.clip(0, self.last)):
                place = place.clip(0, self.last)
                place[self.batch] = [outer[axis] for axis in self.paired]
                place[self.inner] += np.array([index[axis] for axis in self.window], int)
                yield index, tuple(place)


@given(shapes, st.sampled_from(["clip", "fill"]), seeds)
def test_gather_is_xlas(dev, shape, mode, seed):
    rng = np.random.default_rng(seed)
    xla, host = Xla(rng, shape), rng.standard_normal(shape).astype(np.float32)
    expected = np.full(xla.shape, 77, np.float32)
    for index, place in xla.places(mode == "clip"):
        expected[index] = host[place]
    check(
        dev, rng, expected, dev.tensor.gather, scattered(dev, rng, host),
        scattered(dev, rng, xla.indices), offset_dims=xla.window,
        collapsed_slice_dims=xla.collapsed, start_index_map=xla.mapped, slice_sizes=xla.sizes,
        index_vector_dim=xla.vector_dim, operand_batching_dims=xla.batch,
        start_indices_batching_dims=xla.index_batch, mode=mode, fill_value=77,
    )  # fmt: skip


@given(shapes, st.sampled_from(["clip", "drop"]), seeds)
def test_scatter_add_is_xlas(dev, shape, mode, seed):
    rng = np.random.default_rng(seed)
    xla = Xla(rng, shape)
    (expected, x), (added, updates) = (operand(dev, rng, s, "float32") for s in (shape, xla.shape))
    for index, place in xla.places(mode == "clip"):
        expected[place] += added[index]
    check(
        dev, rng, expected, dev.tensor.scatter_add, x, scattered(dev, rng, xla.indices), updates,
        update_window_dims=xla.window, inserted_window_dims=xla.collapsed,
        scatter_dims_to_operand_dims=xla.mapped, index_vector_dim=xla.vector_dim,
        operand_batching_dims=xla.batch, scatter_indices_batching_dims=xla.index_batch, mode=mode,
    )  # fmt: skip


@settings(max_examples=25)
@given(shapes, st.sampled_from(["vector", "host", "mixed"]), seeds)
def test_dynamic_slices(dev, shape, form, seed):
    rng, t = np.random.default_rng(seed), dev.tensor
    host, x = operand(dev, rng, shape, "int64")
    sizes, wanted = rng.integers(0, np.add(shape, 1)), rng.integers(-2, 7, len(shape))
    starts = {
        "vector": scattered(dev, rng, wanted),
        "host": wanted.tolist(),
        "mixed": [dev.upload(wanted[0], np.int8), *wanted[1:]],
    }[form]
    first = wanted.clip(0, shape - sizes)
    window = tuple(map(slice, first, first + sizes))
    check(dev, rng, host[window], t.dynamic_slice, x, starts, sizes)
    host[window], update = operand(dev, rng, sizes, "int16")
    check(dev, rng, host, t.dynamic_update_slice, x, update, starts)
    assert_equal(t.dynamic_update_slice(x, update, starts, out=x), host)


def test_many_blocks_and_wide_items_at_any_alignment(dev, rng):
    host, indices = rng.standard_normal((50, 36)).astype(np.float32), rng.integers(0, 50, 333)
    x = dev.upload(host)
    for columns in (slice(0, 32), slice(1, 33), slice(2, 34)):
        assert_equal(dev.tensor.take(x[:, columns], indices, 0), host[indices, columns])
    start = dev.upload([3, 1])
    assert_equal(dev.tensor.dynamic_slice(x, start, (40, 32)), host[3:43, 1:33])


def test_out_may_be_an_input(dev, rng):
    order = rng.permutation(2000)
    x = dev.upload(order)
    dev.tensor.take(x, x, out=x)
    expected = order[order]
    assert_equal(x, expected)
    dev.tensor.index_add(x, x, x, out=x)
    assert_equal(x, expected + np.arange(2000))


def test_a_graph_reads_its_indices_afresh(dev, rng):
    host = values(rng, (6, 3), "float32")
    x, step, row = dev.upload(host), dev.zeros((), np.int32), dev.full((1, 3), 9, np.float32)
    with dev.capture() as graph:
        taken = dev.tensor.take(x, step, 0)
        dev.tensor.dynamic_update_slice(x, row, (step, 0), out=x)
    for index in (4, 1):
        step.fill(index)
        graph.launch()
        assert_equal(taken, host[index])
        host[index] = 9
    assert_equal(x, host)


@needs_in_process
def test_counting_in_64_bits(dev, rng, monkeypatch):
    monkeypatch.setattr(lookups, "WIDE", 0)
    host, indices = values(rng, (7, 11, 13), "int16"), rng.integers(0, 11, 17)
    assert_equal(dev.tensor.take(dev.upload(host), indices, 1), host[:, indices])


def test_an_index_beyond_32_bits(dev):
    x = dev.upload(np.arange(3, dtype=np.uint8)).reshape(3, 1).broadcast_to((3, 2**33))
    assert_equal(dev.tensor.dynamic_slice(x, dev.upload([1, 2**33]), (2, 1)), np.uint8([[1], [2]]))


@pytest.mark.huge
def test_more_than_2_to_the_32_elements(dev):
    t, n = dev.tensor, 65537
    x = dev.zeros((n, n), np.uint8)
    t.dynamic_update_slice(x, dev.upload(np.uint8([[1, 2], [3, 4]])), dev.upload([n, n]), out=x)
    assert_equal(t.take(x, [n * n - 1, n * n - 2, -n - 1]), np.uint8([4, 3, 2]))
    out = x.T.copy("C")
    assert_equal(out[-2:, -3:], np.uint8([[0, 1, 3], [0, 2, 4]]))
    assert_equal(t.tril(x, out=out)[-2:, -3:], np.uint8([[0, 1, 0], [0, 3, 4]]))
    t.take(x, np.arange(n)[::-1], 1, out=out)
    assert_equal(out[-2:, :3], np.uint8([[2, 1, 0], [4, 3, 0]]))


def gather(t, x, indices=((0,), (1,)), **changes):
    return t.gather(x, indices, **ROWS | changes)


def scatter(t, x, updates, **changes):
    return t.scatter_add(x, [[0], [1]], updates, **ONTO_ROWS | changes)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t, x: t.take(x, x), TypeError, "must be integers, not float64"),
        (lambda t, x: t.take(x, [True]), TypeError, "must be integers, not bool"),
        (lambda t, x: t.take(x, [0], 2), np.exceptions.AxisError, "axis 2"),
        (lambda t, x: t.take(x, [0], mode="drop"), ValueError, "mode must be one of None"),
        (lambda t, x: t.take(x[:0], [0], 0, mode="clip"), IndexError, "it is empty"),
        (lambda t, x: t.take_along_axis(x, [0], 0), ValueError, "as many axes"),
        (lambda t, x: t.take_along_axis(x, [[0, 1]], 0), ValueError, "broadcast on all but axis 0"),
        (lambda t, x: t.index_add(x, [0], 1j), TypeError, "complex128"),
        (lambda t, x: t.index_add(x, [0], x), ValueError, "cannot broadcast"),
        (lambda t, x: t.index_add(x.view("V8"), [0], x[0].view("V8")), TypeError, "cannot add"),
        (lambda t, x: gather(t, x, slice_sizes=[1, 4]), ValueError, "does not fit"),
        (lambda t, x: gather(t, x[:0]), ValueError, "does not fit"),
        (lambda t, x: gather(t, x, slice_sizes=[2, 3]), ValueError, "slice size is 1, not 2"),
        (lambda t, x: gather(t, x, offset_dims=[]), ValueError, "must list 1 axes"),
        (lambda t, x: gather(t, x, start_index_map=[0, 1]), ValueError, "has 1 components"),
        (lambda t, x: gather(t, x, [[0, 0]], start_index_map=[0, 0]), ValueError, "repeated"),
        (lambda t, x: gather(t, x, index_vector_dim=3), ValueError, "index_vector_dim"),
        (lambda t, x: gather(t, x, operand_batching_dims=[1]), ValueError, "must pair axes"),
        (lambda t, x: scatter(t, x, x[0]), ValueError, "must have 2 axes"),
        (lambda t, x: scatter(t, x, x[:1]), ValueError, r"call for \(2, 3\)"),
        (lambda t, x: scatter(t, x[:, :2], x), ValueError, "does not fit"),
        (lambda t, x: t.dynamic_slice(x, [0], (1, 1)), ValueError, "each of 2 axes"),
        (lambda t, x: t.dynamic_slice(x, [0, 0], (3, 1)), ValueError, "does not fit"),
        (lambda t, x: t.dynamic_slice(x, [0, x[0, 0]], (1, 1)), TypeError, "must be integers"),
        (lambda t, x: t.dynamic_update_slice(x, x.T, [0, 0]), ValueError, "does not fit"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.tensor, dev.zeros((2, 3)))


def test_float32_sums_keep_subnormal_numbers_and_signed_zeros(dev):
    tiny = np.finfo(np.float32).smallest_subnormal
    host = np.float32([0, 3 * tiny, -0.0, -0.0, 5 * tiny, 1e-38, 1])
    indices = np.array([0, 0, 0, 1, 2, 3, 4, 5, 6])
    values = np.float32([tiny, 2 * tiny, tiny, 0, 0, -0.0, -5 * tiny, -9e-39, np.nan])
    found = dev.tensor.index_add(dev.upload(host), dev.upload(indices), dev.upload(values)).numpy()
    np.add.at(host, indices, values)
    np.testing.assert_array_equal(found, host)
    np.testing.assert_array_equal(np.signbit(found[:-1]), np.signbit(host[:-1]))
