"""Masks and arrays of integers select, and are assigned through, as in NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from selection_support import assert_identical, each_dtype
from structure_support import scattered, seeds, values
from support import BACKEND, needs_nvrtc
from tensor_support import DTYPES, INTEGERS, assert_same

import cuda_accel as ca
from cuda_accel import testing

pytestmark = needs_nvrtc
slow = pytest.mark.slow
RECORD = np.dtype([("a", "u1"), ("b", "i2")])
EXAMPLES = 400 if BACKEND == "cuda" else 60
shapes = array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)


def any_key(rng, shape):
    """Mostly one that NumPy takes."""
    items, axis = [], 0
    common = tuple(rng.choice([0, 1, 2, 2, 3, 3, 3], rng.integers(0, 3)))
    kinds = ["int", "slice", "None", "...", "bool", "mask", "mask", "array", "array", "array"]
    while axis < len(shape) or rng.random() < 0.25:
        kind, n = rng.choice(kinds), shape[axis] if axis < len(shape) else 0
        if kind == "None":
            items.append(None)
        elif kind == "bool":
            items.append(bool(rng.random() < 0.8))
        elif kind == "..." and not any(item is ... for item in items):
            items.append(...)
            axis = rng.integers(axis, len(shape) + 1)
        elif axis == len(shape) or (items and rng.random() < 0.15):
            break
        elif kind == "mask":
            stop = rng.integers(axis, len(shape)) + 1
            items.append(rng.random(shape[axis:stop]) < 0.6)
            axis = stop
        else:
            axis += 1
            if kind == "array":
                own = [rng.choice([m, m, 1]) for m in common[rng.integers(0, 2) :]]
                items.append(np.asarray(rng.integers(-n, max(n, 1), own)))
            elif kind == "int" and n:
                items.append(int(rng.integers(-n, n)))
            else:
                items.append(slice(rng.choice([None, 1]), None, rng.choice([None, 2, -1])))
    return tuple(items)


def placed(dev, rng, key):
    """Each array on the device, on the host or as a list."""

    def place(item):
        if not isinstance(item, np.ndarray | bool) or (where := rng.random()) < 0.15:
            return item
        if where < 0.3 and np.ndim(item) and item.size:
            return item.tolist()
        return scattered(dev, rng, np.asarray(item))

    items = tuple(map(place, key))
    return items[0] if len(items) == 1 and rng.random() < 0.7 else items


def case(dev, shape, seed):
    """It gives None for the selection if NumPy refuses the key, once we have done so too."""
    rng = np.random.default_rng(seed)
    host, key = rng.standard_normal(shape, np.float32), any_key(rng, shape)
    x, ours = scattered(dev, rng, host), placed(dev, rng, key)
    try:
        return rng, host, key, x, ours, np.asarray(host[key])
    except IndexError:
        with pytest.raises(IndexError):
            x[ours].numpy()
        return rng, host, key, x, ours, None


def broadcasting(rng, shape):
    own = [rng.choice([n, n, n, 1]) for n in shape[rng.choice([0, 0, 1, len(shape)]) :]]
    return values(rng, own, "f4")


@slow
@settings(max_examples=EXAMPLES)
@given(shapes, seeds)
def test_any_key_gets_and_sets(dev, shape, seed):
    rng, host, key, x, ours, selected = case(dev, shape, seed)
    if selected is not None:
        assert_identical(x[ours], selected)
        host[key] = value = broadcasting(rng, selected.shape)
        x[ours] = scattered(dev, rng, value) if rng.random() < 0.7 else value
        assert_identical(x, host)
        host[key] += 1
        x[ours] += 1
        assert_identical(x, host)


@slow
@settings(max_examples=EXAMPLES // 2)
@given(shapes, seeds, st.sampled_from([np.add, np.multiply]))
def test_any_key_serves_at(dev, shape, seed, ufunc):
    rng, host, key, x, ours, selected = case(dev, shape, seed)
    if selected is not None:
        value = broadcasting(rng, selected.shape)
        ufunc.at(host, key, np.broadcast_to(value, selected.shape).copy())
        dev.tensor.at(ufunc, x, ours, scattered(dev, rng, value))
        assert_same(x, host, atol=1e-4 * (ufunc is np.add))


@each_dtype("float32", among=[*DTYPES[:2], *DTYPES[-6:], RECORD, np.dtype("S20")])
def test_each_dtype(dev, rng, dtype):
    host, value = values(rng, (2, 5, 6), f"V{dtype.itemsize}").view(dtype)
    x, mask, rows = dev.upload(host), rng.random(host.shape) < 0.5, np.array([4, 0, -1])
    for key in (mask,), (rows,), (rows, rows):
        ours = tuple(map(dev.upload, key))
        assert_identical(x[ours], host[key])
        for new in value[key], value[0, 0]:
            host[key] = x[ours] = new
            assert_identical(x, host)


@each_dtype(among=INTEGERS)
def test_each_dtype_of_index(dev, rng, dtype):
    host, rows = rng.random((200, 3)), np.array([199 if dtype.kind == "u" else -128, 5], dtype)
    x, columns = dev.upload(host), np.array([2, 0])
    assert_identical(x[dev.upload(rows), dev.upload(columns)], host[rows, columns])


@pytest.mark.parametrize(
    ("size", "count"), [(9, 50), (5000, 300), (4096, 2048), (900, 3000), (90000, 3000)]
)
def test_the_last_write_wins(dev, rng, size, count):
    count *= 1000 if BACKEND == "cuda" and count > 1000 else 1
    at = rng.choice(rng.integers(-size, size, count // 3), count)
    host, new = np.zeros(size, np.float32), np.arange(count, dtype=np.float32)
    x = dev.upload(host)
    with testing.schedule(dev, size):
        host[at], x[dev.upload(at)] = new, dev.upload(new)
        assert_identical(x, host)
        host[at[::2]] = x[dev.upload(at[::2].copy())] = 7
        assert_identical(x, host)


@slow
def test_values_and_indices_may_overlap_the_target(dev, rng):
    host, flags = rng.permutation(3000), rng.random(3000) < 0.5
    x, mask = dev.upload(host), dev.upload(flags)
    host[host.copy()], x[x] = host[::-1].copy(), x[::-1]
    assert_identical(x, host)
    host[flags], x[mask] = host[: flags.sum()].copy(), x[: flags.sum()]
    assert_identical(x, host)
    host[flags], x[mask] = host[0], x[:1]
    assert_identical(x, host)
    flags[flags[::-1].copy()] = mask[mask[::-1]] = False
    assert_identical(mask, flags)


UPDATES = {
    "a number": lambda t, x, i: x.__setitem__(i, 1),
    "a buffer": lambda t, x, i: x.__setitem__(i, x[:1].broadcast_to(i.shape) + 1),
    "+=": lambda t, x, i: x.__setitem__(i, x[i] + 1),
    "add.at": lambda t, x, i: t.at(np.add, x, i, 1),
    "maximum.at": pytest.param(lambda t, x, i: t.at(np.maximum, x, i, 1), marks=slow),
}


@pytest.mark.parametrize("count", [3, 2500])
@pytest.mark.parametrize("update", UPDATES.values(), ids=UPDATES)
def test_a_failed_update_changes_nothing(dev, update, count):
    x, at = dev.zeros(5, np.float32), np.arange(count) % 5
    at[-2] = -6
    update(dev.tensor, x, dev.upload(at))
    with pytest.raises(IndexError, match="index -6 is out of bounds for an axis of size 5"):
        dev.synchronize()
    with pytest.raises(IndexError, match="index -6"):
        update(dev.tensor, x, at)
    assert_identical(x, np.zeros(5, np.float32))


@slow
def test_a_list_may_hold_buffers(dev, rng):
    host = rng.random((4, 2))
    x = dev.upload(host)
    for a in host, x:
        pivot = a[:, 0].argmax()
        a[[0, pivot]] = a[[pivot, 0]]
        a[[3, 2]] = [[a[0, 1], 7], a[1]]
    assert_identical(x, host)
    assert_identical(x[dev.zeros(0, bool)], host[np.zeros(0, bool)])


def test_a_result_with_no_axes_is_a_scalar(dev):
    x, i = dev.upload(np.float32([1, 2])), dev.upload(1)
    scalar = kept = x[i]
    array = same = x[i, ...]
    scalar += 1
    array += 1
    assert (kept.item(), scalar.item(), same.item(), x[1].item()) == (2, 3, 3, 2)


def test_what_needs_no_wait_is_captured(dev, rng):
    x, at = dev.zeros((6, 3), np.float32), dev.zeros(4, np.int64)
    with dev.capture() as graph:
        x[x < 0] = 0
        x[at] += 1
        picked = x[at, at % 3]
    for _ in range(2):
        x[...] = host = rng.standard_normal(x.shape, np.float32)
        at[...] = rows = rng.integers(0, 6, 4)
        graph.launch()
        host[host < 0] = 0
        host[rows] += 1
        assert_identical(x, host)
        assert_identical(picked, host[rows, rows % 3])


def test_a_mask_that_needs_a_wait_says_so_in_a_capture(dev):
    x, mask = dev.zeros(2, np.float32), dev.ones(2, bool)
    for use in lambda: x[mask], lambda: x.__setitem__(mask, x):
        with pytest.raises(ca.CaptureError, match=r"mask, which waits.*np\.where"), dev.capture():
            use()


def test_a_mask_fills_memory_that_was_never_written(dev):
    x, mask = dev.empty(3, np.float32), dev.upload([True, False, True])
    x[mask], x[~mask] = 1, 2
    assert x.sum().item() == 4


@slow
@pytest.mark.parametrize(
    ("ufunc", "dtype", "given"),
    [
        (np.add, "i4", "i8"), (np.add, "i1", "i1"), (np.add, "f2", "f2"), (np.add, "i4", "f8"),
        (np.add, "?", "?"), (np.subtract, "u8", "u1"), (np.subtract, "c8", "f4"),
        (np.multiply, "c16", "c16"), (np.maximum, "f4", "f8"), (np.minimum, "i8", "i8"),
        (np.bitwise_xor, "u1", "u1"), (np.copysign, "f8", "f8"), (np.logical_or, "?", "i4"),
        (np.negative, "i4", None), (np.sqrt, "f4", None),
    ],
)  # fmt: skip
def test_at(dev, rng, ufunc, dtype, given):
    host, at = abs(values(rng, (700, 2), "f4")).astype(dtype), rng.integers(-700, 700, 2500)
    b = [] if given is None else [(values(rng, (2500, 2), given) * 1.5).astype(given)]
    x = scattered(dev, rng, host)
    ufunc.at(host, at, *b)
    dev.tensor.at(ufunc, x, dev.upload(at), *map(dev.upload, b))
    assert_same(x, host)


@slow
@pytest.mark.parametrize(("ufunc", "dtype"), [(np.maximum, "f4"), (np.add, "u1"), (np.add, "f2")])
def test_at_with_thousands_of_equal_indices(dev, rng, ufunc, dtype):
    host, at = np.zeros((3, 2), dtype), rng.choice(3, 3500, p=[0.05, 0.9, 0.05])
    x, b = dev.upload(host), rng.uniform(0, 9, (3500, 2)).astype(dtype)
    ufunc.at(host, at, b)
    dev.tensor.at(ufunc, x, at, b)
    assert_identical(x, host)


@slow
def test_at_with_enough_indices_for_a_radix_sort(dev, rng):
    host, at, b = (
        np.zeros(70000, np.int32),
        rng.integers(0, 70000, 9000),
        values(rng, (9000,), "i4"),
    )
    x = dev.upload(host)
    np.maximum.at(host, at, b)
    dev.tensor.at(np.maximum, x, at, b)
    assert_identical(x, host)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t, x: x[x], IndexError, "integers or bools, not float32"),
        (lambda t, x: x[[0.5]], IndexError, "not float64"),
        (lambda t, x: x[1.0], IndexError, "not by float"),
        (lambda t, x: x["a"], IndexError, "not by str"),
        (lambda t, x: x[[0], [0], [0]], IndexError, "too many indices"),
        (lambda t, x: x[..., [0], ...], IndexError, "only one ellipsis"),
        (lambda t, x: x[[0, 1], [0, 1, 2]], IndexError, "do not broadcast"),
        (lambda t, x: x[x[0] > 0], IndexError, r"mask of shape \(3,\)"),
        (lambda t, x: x[:, [3]], IndexError, "index 3 is out of bounds"),
        (lambda t, x: x[[0], 3], IndexError, "index 3 is out of bounds"),
        (lambda t, x: x.__setitem__([0, 1], x.T), ValueError, r"shape \(3, 2\) do not fit"),
        (lambda t, x: x.__setitem__(x == 0, [1, 2]), ValueError, r"of shape \(6,\)"),
        (lambda t, x: x.broadcast_to((2, 3)).__setitem__([0], 1), ValueError, "read-only"),
        (lambda t, x: x.view("u1").__setitem__([0], 256), OverflowError, "256"),
        (lambda t, x: t.at(np.add, x, [0]), ValueError, "needs b"),
        (lambda t, x: t.at(np.exp, x, [0], 1), ValueError, "takes no b"),
        (lambda t, x: t.at(np.divmod, x, [0], 1), TypeError, "one result"),
        (lambda t, x: t.at(np.bitwise_or, x, [0], 1), TypeError, "not defined for float32"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.tensor, x := dev.zeros((2, 3), np.float32))
    assert not x.numpy().any()


def test_repeated_calls_take_their_own_operands(dev, rng):
    x = dev.upload(host := np.zeros((6, 5), np.float32))
    for number in range(4):
        mask, rows, columns = rng.random(host.shape) < 0.3, *rng.integers(0, 5, (2, 7))
        ours, new = (dev.upload(rows), dev.upload(columns)), rng.random(7, np.float32)
        host[mask] = x[dev.upload(mask)] = number
        host[rows, columns], x[ours] = new, dev.upload(new)
        host[columns] = x[ours[1]] = -number
        host[rows, rows] = x[ours[0], ours[0]] = number / 2
        assert_identical(x[dev.upload(~mask)], host[~mask])
        assert_identical(x[ours[::-1]], host[columns, rows])
    with pytest.raises(IndexError, match="index 5 is out of bounds for an axis of size 5"):
        x[ours[0], ours[1] * 0 + 5].numpy()
