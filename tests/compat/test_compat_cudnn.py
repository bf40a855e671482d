"""cuda4py's cuDNN: descriptors, convolutions, pooling, softmax and dropout."""

import numpy as np
import pytest
from compat_support import code_of, ctx, fetch  # noqa: F401
from numpy.lib.stride_tricks import sliding_window_view

from cuda_accel.compat.cuda4py import cudnn

# ruff: noqa: F811

TYPES = {np.float32: 0, np.float64: 1, np.float16: 2}
# TF32 would miss the one for float32.
TOLERANCE = {np.float32: 5e-5, np.float64: 1e-11, np.float16: 5e-2}
ONE, ZERO = np.ones(1, np.float32), np.zeros(1, np.float32)
BAD_PARAM, NOT_SUPPORTED = 3, 9


@pytest.fixture(scope="module")
def dnn(ctx):
    return cudnn.CUDNN(ctx)


def tensor(shape, dtype=np.float32, fmt=cudnn.CUDNN_TENSOR_NCHW):
    descriptor = cudnn.TensorDescriptor()
    descriptor.set_4d(fmt, TYPES[dtype], *shape)
    return descriptor


def weights(shape, dtype=np.float32):
    descriptor = cudnn.FilterDescriptor()
    descriptor.set_4d(TYPES[dtype], *shape)
    return descriptor


def convolution(*args, **keywords):
    descriptor = cudnn.ConvolutionDescriptor()
    descriptor.set_2d(*args, **keywords)
    return descriptor


def pair(ctx, array, describe=tensor):
    return describe(array.shape, array.dtype.type), ctx.mem_alloc(array)


def windows(x, size, padding, stride, fill=0):
    padded = np.pad(x, [(p, p) for p in (0, 0, *padding)], constant_values=fill)
    return sliding_window_view(padded, size, (2, 3))[:, :, :: stride[0], :: stride[1]]


def scattered(shares, shape, padding, stride):
    """The transpose of `windows`."""
    size = np.prod(shape)
    index = windows(np.arange(size).reshape(shape), shares.shape[4:], padding, stride, size)
    return np.bincount(index.ravel(), shares.ravel(), size + 1)[:size].reshape(shape)


def test_tensor_descriptors(dnn):
    t = cudnn.TensorDescriptor()
    assert (t.data_type, t.fmt, t.dims, t.strides, t.n, t.w) == (-1, -1, (), (), 0, 0)
    t.set_4d(cudnn.CUDNN_TENSOR_NHWC, cudnn.CUDNN_DATA_DOUBLE, 2, 3, 4, 5)
    assert (t.fmt, t.data_type, t.n, t.c, t.h, t.w, t.dims) == (1, 1, 2, 3, 4, 5, ())
    t.get_nd(4)
    assert (t.dims, t.strides) == ((2, 3, 4, 5), (60, 1, 15, 3))
    t.set_nd(cudnn.CUDNN_DATA_HALF, np.array([6, 7, 8, 9]))
    assert (t.dims, t.strides, t.n) == ((6, 7, 8, 9), (504, 72, 9, 1), 2)
    t.get_4d()
    assert (t.data_type, t.n, t.c, t.h, t.w) == (2, 6, 7, 8, 9)
    with pytest.raises(ValueError, match="differ in length"):
        t.set_nd(0, (1, 2, 3), (1, 1))
    assert code_of(t.set_4d, 0, 0, 1, 0, 1, 1) == BAD_PARAM
    assert code_of(t.set_nd, 0, (1,) * 9) == NOT_SUPPORTED
    assert dnn.version >= 90000


def test_filter_descriptors(dnn):
    f = cudnn.FilterDescriptor()
    assert (f.data_type, f.fmt, f.k, f.dims) == (-1, -1, 0, ())
    f.set_4d(cudnn.CUDNN_DATA_DOUBLE, 2, 3, 4, 5, cudnn.CUDNN_TENSOR_NHWC)
    f.get_nd(5)
    assert (f.data_type, f.fmt, f.k, f.w, f.dims) == (1, 1, 2, 5, (2, 3, 4, 5, 0))
    f.set_nd(cudnn.CUDNN_DATA_FLOAT, (6, 7, 8, 9))
    f.get_4d()
    assert (f.data_type, f.fmt, f.k, f.c, f.h, f.w) == (0, 0, 6, 7, 8, 9)
    assert code_of(f.set_nd, 0, (3, 3)) == BAD_PARAM


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("size", "padding", "stride", "mode"),
    [
        ((3, 3), (1, 1), (1, 1), cudnn.CUDNN_CROSS_CORRELATION),
        ((2, 4), (0, 2), (2, 3), cudnn.CUDNN_CONVOLUTION),
    ],
)
def test_convolutions_and_their_gradients(ctx, dnn, rng, dtype, size, padding, stride, mode):
    x, w = (rng.uniform(-1, 1, s).astype(dtype) for s in ((2, 8, 9, 11), (16, 8, *size)))
    flip = np.s_[..., ::-1, ::-1] if mode == cudnn.CUDNN_CONVOLUTION else ...
    patches = windows(x.astype(float), size, padding, stride)
    y = np.einsum("nchwij,kcij->nkhw", patches, w[flip])
    dy = rng.uniform(-1, 1, y.shape).astype(dtype)
    dw = np.einsum("nchwij,nkhw->kcij", patches, dy)[flip]
    shares = np.einsum("nkhw,kcij->nchwij", dy.astype(float), w[flip])
    dx = scattered(shares, x.shape, padding, stride)

    conv = convolution(*padding, *stride, mode=mode)
    xs, ws, dys = pair(ctx, x), pair(ctx, w, weights), pair(ctx, dy)
    alpha, beta = (np.array([v], np.promote_types(dtype, np.float32)) for v in (0.5, 2))
    assert cudnn.CUDNN.get_convolution_2d_forward_output_dim(conv, xs[0], ws[0]) == y.shape

    def check(out, before, expected):
        result = fetch(out[1], before)
        np.testing.assert_allclose(result, 0.5 * expected + 2.0 * before, atol=TOLERANCE[dtype])

    for name, a, b, before, describe, expected in (
        ("forward", xs, ws, dy, tensor, y),
        ("backward_filter", xs, dys, w, weights, dw),
        ("backward_data", ws, dys, x, tensor, dx),
    ):
        run = getattr(dnn, f"convolution_{name}")
        for preference, most in ((0, 0), (1, np.inf), (2, 2000)):
            out = pair(ctx, before, describe)
            problem = a[0], b[0], conv, out[0]
            algo = getattr(dnn, f"get_convolution_{name}_algorithm")(*problem, preference, 2000)
            needed = getattr(dnn, f"get_convolution_{name}_workspace_size")(*problem, algo)
            assert needed <= most
            assert algo <= (5 if name == "forward" else 3)
            work = algo, ctx.mem_alloc(needed), needed
            if name == "forward":
                assert run(alpha, *a, *b, int(conv), *work, beta, *out) == 0
            else:
                run(alpha, *a, *b, conv, beta, *out, *work * bool(preference))
            check(out, before, expected)

    bias = np.ones((1, 16, 1, 1), dtype)
    out = pair(ctx, bias)
    dnn.convolution_backward_bias(alpha, *dys, beta, *out)
    check(out, bias, dy.sum((0, 2, 3), float, keepdims=True))


def test_convolutions_fail_with_the_old_codes(ctx, dnn):
    x, w, y = tensor((1, 2, 5, 5)), weights((3, 2, 3, 3)), tensor((1, 3, 3, 3))
    conv, size = convolution(0, 0, 1, 1), dnn.get_convolution_forward_workspace_size
    assert code_of(convolution, 0, 0, 0, 1) == BAD_PARAM
    assert code_of(convolution, 0, 0, 1, 1, upscalex=2) == NOT_SUPPORTED
    assert code_of(size, x, w, conv, y, cudnn.CUDNN_CONVOLUTION_FWD_ALGO_DIRECT) == NOT_SUPPORTED
    assert code_of(size, x, w, x, y, 0) == BAD_PARAM
    assert code_of(dnn.get_convolution_forward_algorithm, x, w, conv, y, 5) == BAD_PARAM
    with pytest.raises(RuntimeError, match=r"CUDNN_STATUS_BAD_PARAM.* \(3\)"):
        dnn.get_convolution_2d_forward_output_dim(conv, y, w)


@pytest.mark.parametrize("mode", [0, 1, 2])
def test_pooling(ctx, dnn, rng, mode):
    x, geometry = rng.random((2, 3, 7, 10), np.float32), ((3, 2), (1, 0), (2, 3))
    patches, inside = windows(x, *geometry), windows(np.ones_like(x), *geometry)
    parts = [patches == patches.max((4, 5), keepdims=True), np.ones_like(inside), inside][mode]
    parts = parts / parts.sum((4, 5), keepdims=True)
    y = (patches * parts).sum((4, 5)).astype(np.float32)
    dy = rng.random(y.shape, np.float32)

    pooling = cudnn.PoolingDescriptor()
    pooling.set_2d(*geometry, mode)
    xs, ys, dxs = pair(ctx, x), pair(ctx, 0 * y), pair(ctx, x)
    assert cudnn.CUDNN.get_pooling_2d_forward_output_dim(pooling, xs[0]) == y.shape
    dnn.pooling_forward(pooling, ONE, *xs, ZERO, *ys)
    np.testing.assert_allclose(fetch(ys[1], y.shape, np.float32), y, rtol=1e-5)
    dnn.pooling_backward(pooling, ONE, *ys, *pair(ctx, dy), *xs, ZERO, *dxs)
    dx = scattered(parts * dy[..., None, None], x.shape, *geometry[1:])
    np.testing.assert_allclose(fetch(dxs[1], x), dx, atol=1e-6)


def test_transform_tensor(ctx, dnn, rng):
    x = rng.random((2, 3, 4, 5), np.float32)
    out = ctx.mem_alloc(x.nbytes)
    interleaved = tensor(x.shape, fmt=cudnn.CUDNN_TENSOR_NHWC)
    dnn.transform_tensor(np.float32(2), *pair(ctx, x), np.float32(0), interleaved, out)
    np.testing.assert_array_equal(fetch(out, (2, 4, 5, 3), np.float32), 2 * np.moveaxis(x, 1, 3))


@pytest.mark.parametrize(("keywords", "axes"), [({}, (1, 2, 3)), ({"mode": 1}, 1)])
def test_softmax(ctx, dnn, rng, keywords, axes):
    x, dy = rng.random((2, 2, 5, 3, 4), np.float32)
    y = np.exp(x) / np.exp(x).sum(axes, keepdims=True)
    ys, dxs = pair(ctx, x), pair(ctx, x)
    dnn.softmax_forward(ONE, *pair(ctx, x), ZERO, *ys, **keywords)
    np.testing.assert_allclose(fetch(ys[1], x), y, rtol=1e-5)
    dnn.softmax_backward(ONE, *ys, *pair(ctx, dy), ZERO, *dxs, **keywords)
    dx = y * (dy - (y * dy).sum(axes, keepdims=True))
    np.testing.assert_allclose(fetch(dxs[1], x), dx, atol=1e-6)


@pytest.mark.parametrize("own_states", [True, False])
def test_dropout(ctx, dnn, rng, own_states):
    x, dy = 1 + rng.random((2, 4, 5, 16, 25), np.float32)
    xs, ys, dxs, dropout = pair(ctx, x), pair(ctx, x), pair(ctx, x), cudnn.DropoutDescriptor()
    reserve = ctx.mem_alloc(xs[0].dropout_reserve_space_size)
    states = ctx.mem_alloc(dnn.dropout_states_size) if own_states else None
    dnn.set_dropout_descriptor(dropout, 0.5, states, states.size if states else 0, 12)
    assert (dnn.dropout_desc, dnn.dropout_states) == (dropout, states)
    del states
    for p in (0.5, 0.25):
        dnn.dropout_forward(dropout, *xs, *ys, reserve, reserve.size)
        dnn.dropout_backward(dropout, *pair(ctx, dy), *dxs, reserve, reserve.size)
        kept = fetch(ys[1], x) != 0
        assert kept.mean() == pytest.approx(1 - p, abs=0.03)
        np.testing.assert_allclose(fetch(ys[1], x), kept * x / (1 - p), rtol=1e-6)
        np.testing.assert_allclose(fetch(dxs[1], x), kept * dy / (1 - p), rtol=1e-6)
        dnn.set_dropout_descriptor(dropout, np.float32(0.25))
        assert dnn.dropout_states is None
