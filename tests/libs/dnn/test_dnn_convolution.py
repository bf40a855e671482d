"""Convolutions and their gradients, against NumPy."""

import numpy as np
import pytest
from convolution_support import (
    ACTIVATIONS,
    DTYPES,
    Transposed,
    assert_close,
    channel_sums,
    convolve,
    gradients,
    has_channels_last,
    per_channel,
    upload,
)
from hypothesis import given
from hypothesis import strategies as st

#: The shapes of x and weight, and the window.
CASES = {
    "1d": ((2, 3, 11), (5, 3, 3), {"stride": 2, "padding": 1}),
    "1d causal": ((2, 8, 9), (8, 1, 3), {"padding": [(4, 0)], "dilation": 2, "groups": 8}),
    "2d": ((2, 8, 7, 9), (16, 8, 3, 2), {"stride": (1, 2), "padding": (1, 0)}),
    "2d groups": ((3, 6, 9, 8), (4, 3, 2, 3), {"dilation": (3, 1), "groups": 2, "padding": 4}),
    "2d uneven": ((1, 3, 8, 5), (7, 3, 3, 3), {"stride": 2, "padding": ((0, 1), (3, 1))}),
    "3d": ((2, 4, 4, 6, 5), (6, 2, 2, 3, 1), {"stride": (1, 2, 3), "padding": 1, "groups": 2}),
}
TRANSPOSED = {
    "1d": ((2, 3, 5), (3, 4, 3), {"stride": 3, "padding": 1, "output_padding": 2}),
    "2d": ((2, 8, 4, 5), (8, 3, 4, 3), {"stride": 2, "padding": (1, 0), "groups": 2}),
    "2d past the filter": ((2, 2, 4, 3), (2, 3, 2, 3), {"dilation": 3, "output_padding": (2, 1)}),
    "2d uneven": ((1, 4, 3, 5), (4, 2, 3, 3), {"stride": 2, "padding": ((0, 1), (2, 0))}),
    "3d": ((1, 4, 2, 3, 4), (4, 5, 2, 1, 3), {"stride": (2, 1, 2), "output_padding": (1, 0, 0)}),
}

every_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.__name__)
both_orders = pytest.mark.parametrize("last", [False, True], ids=["nchw", "nhwc"])


def normal(rng, *shapes, dtype=np.float32):
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


def check_plain(dev, rng, x_shape, w_shape, window, dtype, last):
    x, w, b = normal(rng, x_shape, w_shape, w_shape[:1], dtype=dtype)
    gx, gw, name = upload(dev, x, last), upload(dev, w, last), f"conv{x.ndim - 2}d"
    y = getattr(dev.dnn, name)(gx, gw, dev.upload(b), **window)
    assert_close(y, convolve(x, w, b, **window), dtype)
    (dy,) = normal(rng, y.shape, dtype=dtype)
    found = getattr(dev.dnn, f"{name}_backward")(upload(dev, dy, last), gx, gw, **window)
    for buffer, expected in zip(found, gradients(dy, x, w, **window), strict=True):
        assert_close(buffer, expected, dtype)
    return y, *found[:2]


def check_transposed(dev, rng, x_shape, w_shape, window, dtype, last):
    channels = w_shape[1] * window.get("groups", 1)
    x, w, b = normal(rng, x_shape, w_shape, channels, dtype=dtype)
    gx, gw, name = upload(dev, x, last), upload(dev, w, last), f"conv_transpose{x.ndim - 2}d"
    reference = Transposed(x, w, **window)
    y = getattr(dev.dnn, name)(gx, gw, dev.upload(b), **window)
    assert_close(y, reference.forward() + per_channel(b, x), dtype)
    (dy,) = normal(rng, y.shape, dtype=dtype)
    found = getattr(dev.dnn, f"{name}_backward")(upload(dev, dy, last), gx, gw, **window)
    for buffer, expected in zip(found, reference.gradients(dy), strict=True):
        assert_close(buffer, expected, dtype)
    return y, *found[:2]


@every_dtype
@both_orders
@pytest.mark.parametrize("case", CASES)
def test_convolution_and_its_gradients(dev, rng, case, dtype, last):
    for buffer in check_plain(dev, rng, *CASES[case], dtype, last):
        assert has_channels_last(buffer) if last else buffer.c_contiguous


@every_dtype
@both_orders
@pytest.mark.parametrize("case", TRANSPOSED)
def test_transposed_convolution_and_its_gradients(dev, rng, case, dtype, last):
    for buffer in check_transposed(dev, rng, *TRANSPOSED[case], dtype, last):
        assert has_channels_last(buffer) if last else buffer.c_contiguous


@given(st.data())
def test_any_window(dev, rng, data):
    rank, groups = data.draw(st.integers(1, 3)), data.draw(st.integers(1, 3))

    def sizes(least, most, count=rank):
        return data.draw(st.lists(st.integers(least, most), min_size=count, max_size=count))

    (batch, inward, outward), kernel = sizes(1, 3, 3), sizes(1, 3)
    stride, dilation = sizes(1, 3), sizes(1, 2)
    padding = list(zip(sizes(0, 3), sizes(0, 3), strict=True))
    window = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    how = data.draw(st.sampled_from(DTYPES)), data.draw(st.booleans())
    x_shape = (batch, inward * groups, *sizes(7, 8))
    if data.draw(st.booleans()):
        check_plain(dev, rng, x_shape, (outward * groups, inward, *kernel), window, *how)
    else:
        limits = map(max, stride, dilation)
        window["output_padding"] = [data.draw(st.integers(0, limit - 1)) for limit in limits]
        check_transposed(dev, rng, x_shape, (inward * groups, outward, *kernel), window, *how)


def test_padding_by_name(dev, rng):
    x, w = normal(rng, (2, 3, 6, 7), (4, 3, 4, 3))
    gx, gw = dev.upload(x), dev.upload(w)
    same = convolve(x, w, padding=((1, 2), 2), dilation=(1, 2))
    assert same.shape[2:] == x.shape[2:]
    assert_close(dev.dnn.conv2d(gx, gw, padding="same", dilation=(1, 2)), same)
    assert_close(dev.dnn.conv2d(gx, gw, padding="valid"), convolve(x, w))


@every_dtype
@both_orders
def test_bias_residual_and_activation(dev, rng, dtype, last):
    x, w, b, r = normal(rng, (2, 8, 5, 7), (16, 8, 3, 3), 16, (2, 16, 5, 7), dtype=dtype)
    w = (w / 8).astype(dtype)
    gx, gw, gr = (upload(dev, each, last) for each in (x, w, r))
    gb, plain = dev.upload(b), convolve(x, w, padding=1)
    for name, activation in ACTIVATIONS.items():
        y = dev.dnn.conv2d(gx, gw, gb, padding=1, residual=gr, activation=name)
        assert_close(y, activation(plain + per_channel(b, x) + np.float64(r)), dtype)
    for name in (None, "relu"):
        activation = ACTIVATIONS[name or "identity"]
        conv = dev.dnn.conv2d
        assert_close(conv(gx, gw, padding=1, activation=name), activation(plain))
        y = conv(gx, gw, gb, padding=1, activation=name)
        assert_close(y, activation(plain + per_channel(b, x)))
        y = conv(gx, gw, padding=1, residual=gr, activation=name)
        assert_close(y, activation(plain + np.float64(r)))


@every_dtype
@both_orders
def test_relu_keeps_nan(dev, rng, dtype, last):
    x, w, b = normal(rng, (1, 16, 6, 5), (8, 16, 1, 1), 8, dtype=dtype)
    x[0, 3, 2, 1] = np.nan
    y = dev.dnn.conv2d(upload(dev, x, last), dev.upload(w), dev.upload(b), activation="relu")
    expected = np.zeros(y.shape, bool)
    expected[0, :, 2, 1] = True
    np.testing.assert_array_equal(np.isnan(np.float32(y.numpy())), expected)


def test_a_transposed_convolution_has_an_epilogue_too(dev, rng):
    x, w, b, r = normal(rng, (2, 3, 4), (3, 5, 2), 5, (2, 5, 8))
    gx, gw, gb, gr = map(dev.upload, (x, w, b, r))
    y = dev.dnn.conv_transpose1d(gx, gw, gb, 2, residual=gr, activation="tanh", out=gr)
    assert y is gr
    assert_close(y, np.tanh(Transposed(x, w, 2).forward() + per_channel(b, x) + r))


def test_tf32_is_opt_in(dev, rng):
    x, w = normal(rng, (4, 64, 12, 10), (32, 64, 3, 3))
    gx, gw, expected = upload(dev, x, True), upload(dev, w, True), convolve(x, w)
    assert_close(dev.dnn.conv2d(gx, gw), expected)
    error = abs(dev.dnn.conv2d(gx, gw, tf32=True).numpy() - expected).max() / abs(expected).max()
    assert 2e-5 < error < 2e-3 or dev.properties.compute_capability < (8, 0)
    assert_close(dev.dnn.conv2d(gx, gw, autotune=True), expected)


@pytest.mark.parametrize("shape", [(3, 5, 37, 11), (1, 1, 3, 1), (40, 300, 1, 2), (2, 2, 90, 70)])
@both_orders
def test_the_bias_gradient_sums_any_image(dev, rng, shape, last):
    (dy,) = normal(rng, shape, dtype=np.float16)
    grad, weight = upload(dev, dy, last), dev.zeros((shape[1], shape[1], 1, 1), dy.dtype)
    dx, dw, db = dev.dnn.conv2d_backward(grad, grad, weight, wanted=["bias"])
    assert dx is dw is None
    assert_close(db, channel_sums(dy))


def test_no_batch_axis(dev, rng):
    x, w, r = normal(rng, (3, 6, 7), (4, 3, 2, 3), (4, 5, 5))
    gx, gw, gr = map(dev.upload, (x, w, r))
    assert_close(dev.dnn.conv2d(gx, gw, residual=gr), convolve(x[None], w)[0] + r)
    out = dev.empty(r.shape, r.dtype)
    assert dev.dnn.conv2d(gx, gw, out=out) is out
    assert_close(out, convolve(x[None], w)[0])
    dx, dw, db = gradients(r[None], x[None], w)
    for found, expected in zip(dev.dnn.conv2d_backward(gr, gx, gw), (dx[0], dw, db), strict=True):
        assert_close(found, expected)


def test_views_as_inputs(dev, rng):
    x, w, b = normal(rng, (3, 6, 9, 8), (4, 3, 3, 2), 8)
    gx, gw, gb = map(dev.upload, (x, w, b))
    for index in (np.s_[:, ::2], np.s_[::-1, 1:4, ::-1], np.s_[1:, 3:, 2:, 1::2]):
        y = dev.dnn.conv2d(gx[index], gw[..., ::-1], gb[1::2])
        assert_close(y, convolve(x[index], w[..., ::-1], b[1::2]))
    odd = dev.upload(np.append(0, x[:, :3]).astype(x.dtype))[1:].reshape(3, 3, 9, 8)
    assert_close(dev.dnn.conv2d(odd, gw, gb[1:5]), convolve(x[:, :3], w, b[1:5]))
    fortran = dev.upload(np.asfortranarray(x[:, :3]))
    assert_close(dev.dnn.conv2d(fortran, gw), convolve(x[:, :3], w))
    for buffer, array in ((gx, x), (gw, w), (gb, b)):
        np.testing.assert_array_equal(buffer.numpy(), array)


def test_either_operand_puts_channels_last(dev, rng):
    x, grey, w = normal(rng, (2, 3, 5, 6), (2, 1, 5, 6), (4, 3, 2, 2))
    for y in (
        dev.dnn.conv2d(upload(dev, x, True), dev.upload(w)),
        dev.dnn.conv2d(dev.upload(x), upload(dev, w, True)),
    ):
        assert has_channels_last(y)
        assert_close(y, convolve(x, w))
    assert has_channels_last(dev.dnn.conv2d(upload(dev, grey, True), dev.upload(w[:, :1])))
    assert dev.dnn.conv2d(dev.upload(grey), dev.upload(w[:, :1])).c_contiguous


def test_out_may_be_a_view_an_input_or_of_another_dtype(dev, rng):
    x, w, r = normal(rng, (2, 4, 6, 5), (4, 4, 3, 3), (2, 4, 6, 5))
    gx, gw, gr = map(dev.upload, (x, w, r))
    expected, wide = convolve(x, w, padding=1), dev.full((2, 7, 6, 5), 9, np.float32)
    dev.dnn.conv2d(gx, gw, padding=1, out=wide[:, 1:5])
    assert_close(wide, np.pad(expected, [(0, 0), (1, 2), (0, 0), (0, 0)], constant_values=9))
    assert_close(dev.dnn.conv2d(gx, gw, padding=1, out=dev.empty(x.shape, np.float16)), expected)
    assert dev.dnn.conv2d(gx, gw, padding=1, residual=gr, out=gr) is gr
    assert_close(gr, expected + r)
    assert_close(dev.dnn.conv2d(gx, gw, padding=1, out=gx), expected)


@pytest.mark.parametrize("padding", [1, ((2, 0), 1)])
def test_gradients_go_to_out(dev, rng, padding):
    x, w, dy = normal(rng, (2, 3, 6, 5), (4, 3, 3, 3), (2, 4, 6, 5))
    flat = dev.zeros(w.size + 4, np.float32)
    out = upload(dev, x * 0, True), flat[:-4].reshape(w.shape), flat[-4:]
    found = dev.dnn.conv2d_backward(*map(dev.upload, (dy, x, w)), padding=padding, out=out)
    for given_, buffer, expected in zip(
        out, found, gradients(dy, x, w, padding=padding), strict=True
    ):
        assert buffer is given_
        assert_close(buffer, expected)


@pytest.mark.parametrize(("batch", "inward", "outward"), [(0, 3, 4), (2, 0, 4), (2, 3, 0)])
def test_empty_axes(dev, rng, batch, inward, outward):
    x, w, b = normal(rng, (batch, inward, 5, 6), (outward, inward, 3, 2), outward)
    (dy,) = normal(rng, (batch, outward, 3, 5))
    gx, gw, gb, grad = map(dev.upload, (x, w, b, dy))
    y = dev.dnn.conv2d(gx, gw, gb, activation="relu")
    assert_close(y, np.maximum(np.zeros(dy.shape) + b[:, None, None], 0))
    assert_close(dev.dnn.conv2d(gx, gw), np.zeros(dy.shape))
    assert_close(dev.dnn.conv_transpose2d(grad, gw), np.zeros(x.shape))
    expected = np.zeros(x.shape), np.zeros(w.shape), channel_sums(dy)
    for found, each in zip(dev.dnn.conv2d_backward(grad, gx, gw), expected, strict=True):
        assert_close(found, each)


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"x": (2, 3)}, ValueError, r"4 axes, or 3 without a batch, not shape \(2, 3\)"),
        ({"weight": (6, 4, 3)}, ValueError, "a weight of 4 axes"),
        ({"x": (2, 7, 8, 4)}, ValueError, "takes 4 channels, but x has 7"),
        ({"weight": (6, 4, 8, 3)}, ValueError, r"spans \(8, 3\), more than .* \(7, 8\)"),
        ({"weight": (6, 4, 0, 3)}, ValueError, "the filter is empty"),
        ({"weight": (6, 1, 3, 3), "groups": 4}, ValueError, "groups=4 does not divide"),
        ({"bias": (4,)}, ValueError, r"bias must have shape \(6,\)"),
        ({"residual": (2, 6, 5, 1)}, ValueError, r"residual must have shape \(2, 6, 5, 6\)"),
        ({"out": (2, 6, 6, 5)}, ValueError, "out has shape"),
        ({"stride": 0}, ValueError, "stride must be at least 1"),
        ({"stride": 1.0}, TypeError, "are ints, not 1.0"),
        ({"stride": [1, 1, 1]}, ValueError, "one for each of 2 axes"),
        ({"stride": 1 << 31}, OverflowError, "stride has 2,147,483,648"),
        ({"padding": 1 << 30}, OverflowError, "the padded image"),
        ({"padding": -1}, ValueError, "padding must be at least 0"),
        ({"padding": [[1, 2, 3], 1]}, ValueError, r"\(before, after\)"),
        ({"padding": "full"}, ValueError, '"same" or "valid"'),
        ({"padding": "same", "stride": 2}, ValueError, "needs a stride of 1"),
        ({"activation": "step"}, ValueError, "activation must be one of"),
        ({"strides": 2}, TypeError, r"conv2d\(\) got an unexpected keyword argument 'strides'"),
        ({"bias": np.zeros(6, np.float32)}, TypeError, "bias must be a GpuBuffer"),
    ],
)
def test_bad_arguments(dev, changes, error, words):
    arguments = {"x": (2, 4, 7, 8), "weight": (6, 4, 3, 3), **changes}
    for name, value in arguments.items():
        if isinstance(value, tuple):
            arguments[name] = dev.zeros(value, np.float32)
    with pytest.raises(error, match=words):
        dev.dnn.conv2d(**arguments)


def test_bad_dtypes(dev):
    x, w = dev.zeros((1, 2, 5), np.float32), dev.zeros((3, 2, 2), np.float32)
    with pytest.raises(TypeError, match="x is float32 and weight is float16"):
        dev.dnn.conv1d(x, w.astype(np.float16))
    with pytest.raises(TypeError, match="x is float32, but bias is float64"):
        dev.dnn.conv1d(x, w, dev.zeros(3, np.float64))
    with pytest.raises(TypeError, match="but x is int32: use astype"):
        dev.dnn.conv1d(x.astype(np.int32), w.astype(np.int32))


def test_bad_arguments_for_gradients_and_transposing(dev):
    grad, x, w = (dev.zeros(shape, np.float32) for shape in ((1, 3, 4), (1, 2, 5), (3, 2, 2)))
    backward, transposed = dev.dnn.conv1d_backward, dev.dnn.conv_transpose1d
    for error, words, call in [
        (ValueError, r"grad must have shape \(1, 3, 2\)", lambda: backward(grad, x, w, 2)),
        (ValueError, "wanted must be", lambda: backward(grad, x, w, wanted=("input",))),
        (ValueError, "wanted must be", lambda: backward(grad, x, w, wanted=iter(["x"]))),
        (TypeError, "takes no bias", lambda: backward(grad, x, w, None)),
        (TypeError, "out must be a tuple", lambda: backward(grad, x, w, out=x)),
        (ValueError, "overlaps x", lambda: backward(grad, x, w, out=(x, None, None))),
        (ValueError, "not wanted", lambda: backward(grad, x, w, wanted=(), out=(x, None, None))),
        (ValueError, "takes 3 channels, but x has 2", lambda: transposed(x, w)),
        (ValueError, "must be less than stride", lambda: transposed(grad, w, output_padding=1)),
        (ValueError, r"output of size \(-1,\)", lambda: transposed(grad, w, padding=3)),
        (ValueError, "padding is numbers", lambda: transposed(grad, w, padding="same")),
    ]:
        with pytest.raises(error, match=words):
            call()
