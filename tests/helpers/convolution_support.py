"""Convolutions in NumPy and float64, by gathering each window of the image."""

import ml_dtypes
import numpy as np
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view

DTYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
ACTIVATIONS = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": scipy.special.expit,
    "tanh": np.tanh,
    "gelu": lambda x: x * scipy.special.ndtr(x),
    "gelu_tanh": lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "silu": lambda x: x * scipy.special.expit(x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "softplus": lambda x: np.logaddexp(0, x),
}


def each(value, rank):
    return [value] * rank if isinstance(value, int) else list(value)


def pairs(padding, rank):
    return [(p, p) if isinstance(p, int) else p for p in each(padding, rank)]


class Windows:
    """Which element of an image each tap meets at each output position. Padding is index -1."""

    def __init__(self, space, kernel, stride=1, padding=0, dilation=1, groups=1):
        rank = len(space)
        stride, dilation = each(stride, rank), each(dilation, rank)
        index = np.arange(np.prod(space)).reshape(space)
        index = np.pad(index, pairs(padding, rank), constant_values=-1)
        spans = [d * (k - 1) + 1 for k, d in zip(kernel, dilation, strict=True)]
        index = sliding_window_view(index, spans)[tuple(np.s_[::n] for n in stride + dilation)]
        self.space, self.positions, self.groups = tuple(space), index.shape[:rank], groups
        self.index = index.reshape(-1, np.prod(kernel))

    def grouped(self, image):
        return np.float64(image).reshape(len(image), self.groups, image.shape[1] // self.groups, -1)

    def gathered(self, x):
        return np.pad(self.grouped(x), [(0, 0)] * 3 + [(0, 1)])[..., self.index]

    def filters(self, w):
        return np.float64(w).reshape(self.groups, len(w) // self.groups, w.shape[1], -1)

    def forward(self, x, w):
        y = np.einsum("ngcpt,gkct->ngkp", self.gathered(x), self.filters(w), optimize=True)
        return y.reshape(len(x), len(w), *self.positions)

    def image_gradient(self, dy, w):
        terms = np.einsum("ngkp,gkct->ngcpt", self.grouped(dy), self.filters(w), optimize=True)
        dx = np.zeros((*terms.shape[:3], np.prod(self.space) + 1))
        np.add.at(dx, (..., self.index), terms)
        return dx[..., :-1].reshape(len(dy), -1, *self.space)

    def weight_gradient(self, dy, x, shape):
        dw = np.einsum("ngkp,ngcpt->gkct", self.grouped(dy), self.gathered(x), optimize=True)
        return dw.reshape(shape)


def per_channel(bias, like):
    return np.float64(bias).reshape(-1, *[1] * (like.ndim - 2))


def convolve(x, w, bias=None, **window):
    y = Windows(x.shape[2:], w.shape[2:], **window).forward(x, w)
    return y if bias is None else y + per_channel(bias, y)


def channel_sums(dy):
    return np.float64(dy).sum((0, *range(2, dy.ndim)))


def gradients(dy, x, w, **window):
    windows = Windows(x.shape[2:], w.shape[2:], **window)
    return windows.image_gradient(dy, w), windows.weight_gradient(dy, x, w.shape), channel_sums(dy)


class Transposed:
    """The whole spread of x, with `output_padding` zeros after it, and then `padding` cut off."""

    def __init__(self, x, w, stride=1, padding=0, output_padding=0, groups=1, dilation=1):
        rank = x.ndim - 2
        axes = zip(x.shape[2:], w.shape[2:], each(stride, rank), each(dilation, rank), strict=True)
        whole = [(n - 1) * s + d * (k - 1) + 1 for n, k, s, d in axes]
        self.x, self.w, self.whole = x, w, (..., *map(slice, whole))
        self.windows = Windows(whole, w.shape[2:], stride, 0, dilation, groups)
        self.extra = [(0, 0), (0, 0), *((0, n) for n in each(output_padding, rank))]
        self.cut = pairs(padding, rank)

    def forward(self):
        y = np.pad(self.windows.image_gradient(self.x, self.w), self.extra)
        return y[(..., *(slice(a, -b or None) for a, b in self.cut))]

    def gradients(self, dy):
        whole = np.pad(np.float64(dy), [(0, 0), (0, 0), *self.cut])[self.whole]
        dw = self.windows.weight_gradient(self.x, whole, self.w.shape)
        return self.windows.forward(whole, self.w), dw, channel_sums(dy)


def upload(dev, array, channels_last=False):
    if not channels_last:
        return dev.upload(array)
    buffer = dev.upload(np.ascontiguousarray(np.moveaxis(array, 1, -1)))
    return buffer.transpose(0, array.ndim - 1, *range(1, array.ndim - 1))


def has_channels_last(buffer):
    return buffer.transpose(0, *range(2, buffer.ndim), 1).c_contiguous


def assert_close(buffer, expected, dtype=None):
    """To a few roundings of the largest value. float32 by way of TF32 would fail."""
    assert buffer.shape == expected.shape
    assert dtype is None or buffer.dtype == dtype
    eps = float(ml_dtypes.finfo(buffer.dtype).eps) * (2 if buffer.itemsize == 2 else 100)
    atol = eps * max(np.abs(expected).max(initial=0), 1)
    np.testing.assert_allclose(np.float64(buffer.numpy()), expected, rtol=0, atol=atol)
