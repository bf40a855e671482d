"""Each piece of advice in a refusal is run here, and must give what NumPy gives."""

import operator
import re

import numpy as np
import pytest
from cuda_accel.core.advice import INSTEAD
from support import needs_nvrtc
from tensor_support import assert_same, random

pytestmark = needs_nvrtc


def advice(function, *args, **kwargs):
    with pytest.raises(TypeError, match="does not run on a device") as caught:
        function(*args, **kwargs)
    return re.search(r"see (.*), or call", str(caught.value))[1]


NORMS = [
    *(((3, 4), ord, None) for ord in (None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)),
    *(((3, 4), ord, 1) for ord in (None, 0, 1, 2, 3, -2, np.inf, -np.inf)),
    *(((2, 3, 4), ord, (2, 0)) for ord in (None, 1, 2, -np.inf)),
    ((2, 3, 4), None, None),
    ((5,), 1, None),
]


@pytest.mark.parametrize("dtype", ["int8", "complex64"])
@pytest.mark.parametrize(("shape", "ord", "axis"), NORMS)
def test_norm(dev, rng, shape, ord, axis, dtype):
    host = random(rng, shape, dtype)
    x = dev.upload(host)
    for keepdims in (False, True):
        code = advice(np.linalg.norm, x, ord, axis=axis, keepdims=keepdims)
        found = eval(code, {"np": np, "dev": dev, "x": x})
        assert_same(found, np.linalg.norm(host, ord, axis, keepdims), 64, note=code)


@pytest.mark.parametrize("dtype", ["int32", "float64"])
@pytest.mark.parametrize(
    "shapes", [((), (3,)), ((3,), (3,)), ((2, 3), (3,)), ((3,), (3, 4)), ((2, 5, 3), (2, 3, 4))]
)
def test_dot(dev, rng, shapes, dtype):
    hosts = [random(rng, shape, dtype) for shape in shapes]
    a, b = map(dev.upload, hosts)
    assert_same(eval(advice(np.dot, a, b), {"np": np, "a": a, "b": b}), np.dot(*hosts), atol=1e-12)


@pytest.mark.parametrize("name", ["zeros_like", "ones_like", "full_like", "empty_like"])
def test_an_array_like_another(dev, name):
    function, host, rest = getattr(np, name), np.ones((2, 3), "i2"), [7.5] * (name == "full_like")
    a = dev.upload(host)
    found = eval(advice(function, a, *rest), {"dev": dev, "a": a, "fill_value": 7.5})
    assert (found.shape, found.dtype) == (host.shape, host.dtype)
    if name != "empty_like":
        assert_same(found, function(host, *rest))


@pytest.mark.parametrize("name", INSTEAD)
def test_a_function_of_the_same_name(dev, rng, name):
    function, square = operator.attrgetter(name.removeprefix("numpy."))(np), rng.random((4, 6))
    hosts = [square @ square.T] * (2 if name.endswith(("solve", "lstsq")) else 1)
    buffers = [dev.upload(host) for host in hosts]
    found, expected = eval(advice(function, *buffers), {"dev": dev})(*buffers), function(*hosts)
    if not isinstance(expected, tuple):
        found, expected = [found], [expected]
    for ours, theirs in zip(found, expected, strict=True):
        # The signs of vectors are free.
        values = ours.numpy() if hasattr(ours, "numpy") else ours
        np.testing.assert_allclose(abs(values), abs(theirs), atol=1e-10)


@pytest.mark.parametrize(
    ("name", "args", "instead"),
    [
        ("zeros", (2,), "dev.zeros"),
        ("full", (2, 1.5), "dev.full"),
        ("arange", (3,), "dev.upload(np.arange(...))"),
        ("eye", (3,), "dev.upload(np.eye(...))"),
        ("asarray", ([1, 2],), "dev.upload(np.asarray(...))"),
    ],
)
def test_like(dev, name, args, instead):
    function = getattr(np, name)
    with pytest.raises(TypeError, match=f"like=: use {re.escape(instead)}$"):
        function(*args, like=dev.zeros(1))
    code = instead.replace("...", "*args") if "..." in instead else f"{instead}(*args)"
    assert_same(eval(code, {"np": np, "dev": dev, "args": args}), function(*args))


def test_masks_and_indices(dev, rng):
    host = rng.standard_normal((3, 4))
    x, indices = dev.upload(host), dev.upload([2, 0])
    names = {"np": np, "dev": dev, "x": x, "indices": indices, "value": 0}
    names["mask"] = names["condition"] = x > 0
    with pytest.raises(TypeError, match=r"only as np\.where\(condition, x, y\)") as caught:
        np.where(x > 0)
    found = eval(str(caught.value).rpartition("use ")[2], names)
    np.testing.assert_array_equal(found, np.where(host > 0))
    with pytest.raises(IndexError) as caught:
        x[x > 0]
    take, assign, select = re.search(
        r"use (.*)\. For .* use (.*), and for x\[mask\], (.*)", str(caught.value)
    ).groups()
    assert_same(eval(take, names), host[[2, 0]])
    np.testing.assert_array_equal(eval(select, names), host[host > 0])
    exec(assign, names)
    assert_same(x, np.minimum(host, 0))


def test_a_method_s_own_error_is_not_hidden_by_numpy(dev):
    with pytest.raises(TypeError, match="cannot have dtype bool"):
        np.cumsum(dev.zeros(3), dtype=bool)
