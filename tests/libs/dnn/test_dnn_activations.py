"""Activations, softmax and local response normalisation, and their gradients."""

import dnn_layers_support as reference
import numpy as np
import pytest
from dnn_layers_support import DTYPES, LAYOUTS, assert_close, every_dtype, place, sample
from scipy import special
from support import needs_nvrtc

import cuda_accel as ca
from cuda_accel.libs.dnn.prepare import softmax

pytestmark = needs_nvrtc

# Each name, its options, and a formula that also takes complex numbers.
ACTIVATIONS = [
    ("identity", (), lambda x: x),
    ("relu", (), lambda x: x * (x.real > 0)),
    ("sigmoid", (), lambda x: 1 / (1 + np.exp(-x))),
    ("tanh", (), np.tanh),
    ("gelu", (), lambda x: x * (1 + special.erf(x / 2**0.5)) / 2),
    (
        "gelu",
        ("tanh",),
        lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    ),
    ("silu", (), lambda x: x / (1 + np.exp(-x))),
    ("swish", (), lambda x: x / (1 + np.exp(-x))),
    ("elu", (0.7,), lambda x: np.where(x.real > 0, x, 0.7 * (np.exp(x) - 1))),
    ("softplus", (), lambda x: np.log(1 + np.exp(x))),
    ("softplus", (2, 3), lambda x: np.where(x.real > 1.5, x, np.log(1 + np.exp(2 * x)) / 2)),
]


def check_activation(dev, rng, case, dtype, layout="first", shape=(2, 3, 5, 7)):
    name, options, formula = case
    host, grad = sample(rng, shape, dtype, 2), sample(rng, shape, dtype)
    x, exact = place(dev, host, layout), host.astype(float)
    y = getattr(dev.dnn, name)(x, *options)
    dx = getattr(dev.dnn, f"{name}_backward")(dev.upload(grad), x, *options)
    assert y.dtype == dx.dtype == host.dtype
    assert_close(y, formula(exact))
    assert_close(dx, reference.slope(formula, exact, grad.astype(float)))


@pytest.mark.parametrize("number", range(len(ACTIVATIONS)))
def test_activations(dev, rng, number):
    for dtype in ("float64", DTYPES[number % 3]):
        check_activation(dev, rng, ACTIVATIONS[number], dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_activation_takes_any_layout(dev, rng, layout):
    check_activation(dev, rng, ACTIVATIONS[1], "float16", layout)


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_an_activation_takes_any_shape(dev, rng, shape):
    check_activation(dev, rng, ACTIVATIONS[1], "float16", shape=shape)


def test_an_activation_in_place_and_in_the_inputs_order(dev, rng):
    host = sample(rng, (2, 3, 5, 7), "float16")
    x = place(dev, host, "last")
    assert dev.dnn.relu(x).strides == x.strides
    assert dev.dnn.relu(x, out=x) is x
    assert_close(x, np.maximum(host.astype(float), 0))


@pytest.mark.parametrize(
    ("name", "options", "low", "high", "slope"),
    [
        ("relu", (), 0, 1e30, 1),
        ("sigmoid", (), 0, 1, 0),
        ("tanh", (), -1, 1, 0),
        ("gelu", (), 0, 1e30, 1),
        ("gelu", ("tanh",), 0, 1e30, 1),
        ("silu", (), 0, 1e30, 1),
        ("elu", (), -1, 1e30, 1),
        ("softplus", (1, np.inf), 0, 1e30, 1),
    ],
)
def test_extremes(dev, name, options, low, high, slope):
    x = dev.upload(np.float32([-1e30, 1e30, np.nan]))
    y = getattr(dev.dnn, name)(x, *options)
    np.testing.assert_array_equal(y.numpy(), np.float32([low, high, np.nan]))
    dx = getattr(dev.dnn, f"{name}_backward")(dev.full(3, 1, np.float32), x, *options)
    np.testing.assert_array_equal(dx.numpy()[:2], [0, slope])


def check_softmax(dev, rng, shape, axis, dtype="float32", layout="first"):
    host, grad = sample(rng, shape, dtype, 2), sample(rng, shape, dtype)
    x, exact = place(dev, host, layout), host.astype(float)
    for name, formula in [
        ("softmax", lambda x: reference.softmax(x, axis)),
        ("log_softmax", lambda x: np.log(reference.softmax(x, axis))),
    ]:
        y = getattr(dev.dnn, name)(x, axis)
        assert_close(y, formula(exact))
        dx = getattr(dev.dnn, f"{name}_backward")(dev.upload(grad), y, axis)
        assert_close(dx, reference.gradient(formula, exact, grad.astype(float)), 3)
    np.testing.assert_array_equal(x.numpy(), host)


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_softmax_on_any_axis(dev, rng, axis, layout):
    check_softmax(dev, rng, (2, 3, 5, 4), axis, layout=layout)


@every_dtype
@pytest.mark.parametrize(("shape", "axis"), [((3, 70), 1), ((40, 3), 0), ((3, 1, 2), 1), ((9,), 0)])
def test_softmax_in_every_dtype(dev, rng, dtype, shape, axis):
    check_softmax(dev, rng, shape, axis, dtype)


@pytest.mark.parametrize("shape", [(3, 1031), (2, 5000), (300, 8), (2, 50, 37)])
def test_softmax_of_long_and_many_rows(dev, rng, shape):
    host, grad = sample(rng, shape, "float32", 3), sample(rng, shape, "float32")
    expected = reference.softmax(host.astype(float), 1)
    y = dev.dnn.softmax(dev.upload(host), 1)
    assert_close(y, expected)
    dx = dev.dnn.softmax_backward(dev.upload(grad), y, 1)
    assert_close(dx, expected * (grad - (expected * grad).sum(1, keepdims=True)))


@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_of_extremes(dev, axis):
    inf, nan = np.inf, np.nan
    rows = np.float32(
        [[5, -inf, 5], [-inf, -inf, 3], [1e30, -1e30, 0], [-inf] * 3, [nan, 1, 2], [inf, 1, 2]]
    )
    x = dev.upload(np.ascontiguousarray(rows if axis else rows.T))
    y, logs = (f(x, axis).numpy() for f in (dev.dnn.softmax, dev.dnn.log_softmax))
    expected = [[0.5, 0, 0.5], [0, 0, 1], [1, 0, 0], *[[nan] * 3] * 3]
    np.testing.assert_allclose(y if axis else y.T, expected, 1e-6)
    expected = [
        [-np.log(2), -inf, -np.log(2)],
        [-inf, -inf, 0],
        [0, -2e30, -1e30],
        *[[nan] * 3] * 3,
    ]
    np.testing.assert_allclose(logs if axis else logs.T, expected, 1e-6)


@every_dtype
@pytest.mark.parametrize("shape", [(2, 3, 2), (2, 40, 64), (1, 1100, 3), (3, 8, 1)], ids=str)
def test_softmax_of_a_masked_line(dev, rng, dtype, shape):
    host = sample(rng, shape, dtype)
    host[0, :, -1] = -np.inf
    expected = np.broadcast_to(np.isneginf(host.astype(float)).all(1, keepdims=True), shape)
    for function in (dev.dnn.softmax, dev.dnn.log_softmax):
        y = function(dev.upload(host), 1).numpy().astype(float)
        np.testing.assert_array_equal(np.isnan(y), expected)


@pytest.mark.parametrize("layout", ["first", "last"])
@pytest.mark.parametrize("axes", [(1, 2, 3), (-1, -2), (1, 2), [3, 0], ()], ids=str)
def test_softmax_over_several_axes(dev, rng, axes, layout):
    host, grad = (sample(rng, (2, 3, 5, 4), "float32") for _ in range(2))
    expected = reference.softmax(host.astype(float), tuple(axes))
    y = dev.dnn.softmax(place(dev, host, layout), axes)
    assert_close(y, expected)
    dx = dev.dnn.softmax_backward(dev.upload(grad), y, axes)
    assert_close(dx, expected * (grad - (expected * grad).sum(tuple(axes), keepdims=True)))


def test_softmax_of_wrong_axes(dev):
    x = dev.zeros((2, 3), np.float32)
    with pytest.raises(TypeError, match="axis must be an int or a tuple of ints, not None"):
        dev.dnn.softmax(x, None)
    with pytest.raises(ValueError, match="repeated axis"):
        dev.dnn.softmax(x, (1, -1))


def test_softmax_of_scalars_broadcasts_and_nothing(dev):
    assert dev.dnn.softmax(dev.full((), 3, np.float32)).item() == 1
    assert (
        dev.dnn.softmax(dev.full(3, 2, np.float32).broadcast_to((4, 3)), 0).numpy() == 0.25
    ).all()
    for shape in [(0, 3), (3, 0)]:
        y = dev.dnn.log_softmax(dev.empty(shape, np.float32))
        assert y.shape == dev.dnn.log_softmax_backward(y, y).shape == shape


def test_softmax_in_place_and_in_the_inputs_order(dev, rng):
    host = sample(rng, (2, 3, 5, 4), "float32")
    x = place(dev, host, "last")
    assert dev.dnn.softmax(x, 1).strides == x.strides
    assert dev.dnn.softmax(x, 1, out=x) is x
    assert_close(x, reference.softmax(host.astype(float), 1))


def test_softmax_is_split_for_cudnn(dev, rng, monkeypatch):
    """As arrays of two billion elements are."""
    monkeypatch.setattr(softmax, "MOST_ELEMENTS", 30)
    softmax._plan.cache_clear()
    check_softmax(dev, rng, (5, 3, 4), 1)
    with pytest.raises(ca.NotSupported, match="split it"):
        dev.dnn.softmax(dev.zeros((5, 3, 4), np.float32), 0)
    softmax._plan.cache_clear()


def check_lrn(dev, rng, shape, law, dtype="float32", layout="first"):
    host, grad = sample(rng, shape, dtype), sample(rng, shape, dtype)
    x, exact = place(dev, host, layout), host.astype(float)

    def formula(x):
        return reference.local_response_norm(x, *law)

    assert_close(dev.dnn.local_response_norm(x, *law), formula(exact))
    dx = dev.dnn.local_response_norm_backward(dev.upload(grad), x, *law)
    assert_close(dx, reference.gradient(formula, exact, grad.astype(float)), 2)


@every_dtype
@pytest.mark.parametrize("size", [3, 4])
def test_lrn(dev, rng, dtype, size):
    check_lrn(dev, rng, (2, 6, 3, 2), (size, 0.9, 0.75, 2), dtype)


@pytest.mark.parametrize("layout", LAYOUTS[1:])
@pytest.mark.parametrize("size", [5, 2])
def test_lrn_takes_any_layout(dev, rng, layout, size):
    check_lrn(dev, rng, (2, 6, 3, 2), (size, 0.9, 0.75, 1), layout=layout)


@pytest.mark.parametrize(
    "law", [(1, 1, 1, 1), (15, 2, 0.5, 1), (17, 2, 0.5, 1), (1001, 99, 1, 1), (3, 1, -0.5, 0)]
)
def test_lrn_within_and_past_cudnns_limits(dev, rng, law):
    check_lrn(dev, rng, (2, 11, 3), law)


@pytest.mark.parametrize("size", [3, 4])
def test_lrn_in_place_and_of_nothing(dev, rng, size):
    host = sample(rng, (2, 6, 3, 2), "float32")
    x = dev.upload(host)
    assert dev.dnn.local_response_norm(x, size, out=x) is x
    assert_close(x, reference.local_response_norm(host.astype(float), size, 1e-4, 0.75, 1))
    assert dev.dnn.local_response_norm_backward(x[:0], x[:0], size).shape == (0, 6, 3, 2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda d, x: d.relu(x.astype("i4")), TypeError, "relu takes float16.* x is int32"),
        (lambda d, x: d.relu(1.0), TypeError, "x must be a GpuBuffer"),
        (lambda d, x: d.gelu(x, "erf"), ValueError, "'none', 'tanh'"),
        (lambda d, x: d.elu(x, "1"), TypeError, "alpha must be a real number"),
        (lambda d, x: d.softplus(x, 0), ValueError, "beta cannot be zero"),
        (lambda d, x: d.tanh_backward(x[0], x), ValueError, r"grad of shape \(2, 3, 4\)"),
        (lambda d, x: d.tanh_backward(x.astype("f2"), x), TypeError, "grad of float32"),
        (lambda d, x: d.softmax(x, 3), ValueError, "axis 3 is out of bounds"),
        (lambda d, x: d.softmax(x, 1.0), TypeError, "axis must be an int"),
        (lambda d, x: d.softmax(x.astype("c8")), TypeError, "x is complex64"),
        (lambda d, x: d.softmax_backward(x.T, x), ValueError, "grad of shape"),
        (lambda d, x: d.local_response_norm(x[0], 3), ValueError, "batch, channels"),
        (lambda d, x: d.local_response_norm(x, 0), ValueError, "size must be at least 1"),
        (lambda d, x: d.local_response_norm(x, 3, np.nan), ValueError, "alpha must be finite"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.dnn, dev.zeros((2, 3, 4), np.float32))
