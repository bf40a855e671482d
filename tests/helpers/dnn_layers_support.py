"""NumPy references for the layers, written for plainness, and ways to lay their inputs out."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

#: How far a result may be from the reference, relative to the largest value.
TOLERANCES = {"float16": 2e-3, "bfloat16": 1.6e-2, "float32": 1e-5, "float64": 1e-12}
DTYPES = list(TOLERANCES)
LAYOUTS = ["first", "last", "fortran", "strided", "offset"]

every_dtype = pytest.mark.parametrize("dtype", DTYPES)


def sample(rng, shape, dtype="float64", scale=1.0):
    dtype = ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype
    return np.asarray(scale * rng.standard_normal(shape)).astype(dtype)


def place(dev, host, layout="first"):
    """The array on the device. "first" and "last" say where axis 1 is in memory."""
    if layout == "last":
        back = 0, host.ndim - 1, *range(1, host.ndim - 1)
        return dev.upload(np.ascontiguousarray(np.moveaxis(host, 1, -1))).transpose(back)
    if layout == "fortran":
        return dev.upload(np.asfortranarray(host))
    if layout == "strided":
        return dev.upload(np.repeat(host[..., ::-1], 2, -1))[..., ::-2]
    if layout == "offset":
        return dev.upload(np.append(host.ravel()[:1], host))[1:].reshape(host.shape)
    return dev.upload(host)


def assert_close(buffer, expected, slack=1):
    assert buffer.shape == np.shape(expected)
    tolerance = slack * TOLERANCES[buffer.dtype.name]
    largest = np.abs(expected, where=np.isfinite(expected), out=np.zeros(buffer.shape)).max(
        initial=0
    )
    np.testing.assert_allclose(buffer.numpy().astype(float), expected, 0, tolerance * largest)


def slope(function, x, direction):
    """The derivative along `direction`, exact to rounding: a step along the imaginary axis."""
    return np.imag(function(x + 1e-30j * direction)) / 1e-30


def gradient(function, x, grad):
    """Of sum(grad * function(x)), one element at a time."""
    units = np.eye(x.size).reshape(x.size, *x.shape)
    return np.reshape([np.sum(grad * slope(function, x, unit)) for unit in units], x.shape)


def sliding(n, kernel, stride, padding, dilation, ceil_mode):
    """Each window along one axis, as the positions that it has inside the padded input."""
    windows, start = [], -padding
    while True:
        taps = range(start, start + dilation * (kernel - 1) + 1, dilation)
        over = taps[-1] - (n + padding - 1)
        if over > 0 and not (ceil_mode and over < stride and start < n):
            return windows
        windows.append([i for i in taps if i < n + padding])
        start += stride


def adaptive(n, parts):
    return [list(range(i * n // parts, math.ceil((i + 1) * n / parts))) for i in range(parts)]


def _windows(space, axes):
    """Each output's position, the input positions in its window, and their number with padding."""
    for output in np.ndindex(*map(len, axes)):
        taps = list(itertools.product(*(axis[o] for axis, o in zip(axes, output, strict=True))))
        inside = [tap for tap in taps if all(0 <= i < n for i, n in zip(tap, space, strict=True))]
        yield output, inside, len(taps)


def max_pool(x, axes):
    """The maxima, their flat positions, and a function from their gradient to x's."""
    leading, space = x.shape[: -len(axes)], x.shape[-len(axes) :]
    flat = x.astype(float).reshape(*leading, -1)
    indices = np.zeros((*leading, *map(len, axes)), np.int64)
    for output, inside, _ in _windows(space, axes):
        places = np.ravel_multi_index(np.transpose(inside), space)
        indices[..., *output] = places[flat[..., places].argmax(-1)]
    chosen = indices.reshape(*leading, -1)

    def backward(grad):
        won = chosen[..., None] == np.arange(flat.shape[-1])
        return (won * grad.astype(float).reshape(*chosen.shape, 1)).sum(-2).reshape(x.shape)

    return np.take_along_axis(flat, chosen, -1).reshape(indices.shape), indices, backward


def avg_pool(x, axes, count_include_pad=False, divisor=None):
    """The means, and a function from their gradient to x's."""
    leading, space, pooled = x.shape[: -len(axes)], x.shape[-len(axes) :], tuple(map(len, axes))
    matrix = np.zeros(pooled + space)
    for output, inside, padded in _windows(space, axes):
        for tap in inside:
            matrix[output + tap] = 1 / (divisor or (padded if count_include_pad else len(inside)))
    matrix = matrix.reshape(math.prod(pooled), -1)
    y = (x.astype(float).reshape(*leading, -1) @ matrix.T).reshape(leading + pooled)
    return y, lambda grad: (grad.astype(float).reshape(*leading, -1) @ matrix).reshape(x.shape)


def softmax(x, axis):
    powers = np.exp(x - x.real.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def local_response_norm(x, size, alpha, beta, k):
    near = (x[:, max(c - size // 2, 0) : c + (size + 1) // 2] for c in range(x.shape[1]))
    squares = np.stack([(part * part).sum(1) for part in near], 1)
    return x / (k + alpha / size * squares) ** beta


def state_dict(rng, kind, features, hidden, layers, directions, bias=True, projected=0):
    """Weights as torch.nn's recurrent modules name and order them."""
    rows, output, weights = {"lstm": 4, "gru": 3}.get(kind, 1) * hidden, projected or hidden, {}
    for layer, suffix in itertools.product(range(layers), ["", "_reverse"][:directions]):
        below = directions * output if layer else features
        shapes = {"weight_ih": (rows, below), "weight_hh": (rows, output)}
        shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)} if bias else {}
        shapes |= {"weight_hr": (projected, hidden)} if projected else {}
        for part, shape in shapes.items():
            weights[f"{part}_l{layer}{suffix}"] = rng.uniform(-0.5, 0.5, shape)
    return weights


def _step(kind, w, x, h, c):
    def sigmoid(z):
        return 1 / (1 + np.exp(-z))

    a = w["weight_ih"] @ x + w.get("bias_ih", 0)
    b = w["weight_hh"] @ h + w.get("bias_hh", 0)
    if kind == "lstm":
        i, f, g, o = (a + b).reshape(4, -1)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        return w["weight_hr"] @ h if "weight_hr" in w else h, c
    if kind == "gru":
        a, b = a.reshape(3, -1), b.reshape(3, -1)
        update = sigmoid(a[1] + b[1])
        return update * h + (1 - update) * np.tanh(a[2] + sigmoid(a[0] + b[0]) * b[2]), c
    return np.tanh(a + b) if kind == "tanh" else (a + b) * ((a + b).real > 0), c


def recurrent(kind, weights, x, h0, c0, lengths):
    """y, h and c, as complex numbers, a sequence at a time. `kind` may be "tanh" or "relu"."""
    suffixes = ["", "_reverse"][: 1 + ("weight_ih_l0_reverse" in weights)]
    y = np.zeros((*x.shape[:2], len(suffixes) * h0.shape[2]), complex)
    h, c = h0.astype(complex), c0.astype(complex)
    for b, length in enumerate(lengths):
        inputs = x[:length, b]
        for layer in range(len(h) // len(suffixes)):
            outputs = []
            for index, suffix in enumerate(suffixes, layer * len(suffixes)):
                ending = f"_l{layer}{suffix}"
                w = {k.removesuffix(ending): v for k, v in weights.items() if k.endswith(ending)}
                seen = []
                for row in inputs[::-1] if suffix else inputs:
                    h[index, b], c[index, b] = _step(kind, w, row, h[index, b], c[index, b])
                    seen.append(h[index, b].copy())
                outputs.append(seen[::-1] if suffix else seen)
            inputs = np.hstack(outputs)
        y[:length, b] = inputs
    return y, h, c
