"""Attention and the norms in float64 NumPy, and what their tests share."""

import numpy as np

#: The error allowed, as a share of the largest expected magnitude.
TOLERANCE = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 2e-5, "float64": 1e-12}


def close(buffer, expected, dtype=None, least=1e-3):
    """`dtype` is that of the arithmetic's inputs. Magnitudes count as at least `least`."""
    assert buffer.shape == expected.shape
    size = np.abs(expected).max(initial=least)
    limit = TOLERANCE[dtype or buffer.dtype.name] * size
    np.testing.assert_allclose(buffer.numpy().astype(float), expected, 0, limit, equal_nan=False)


def draw(rng, shape, dtype, mean=0.0):
    return np.asarray(rng.standard_normal(shape) + mean).astype(dtype)


def permuted(dev, array, order):
    """The array on the device, with its axes in memory in this order."""
    return dev.upload(np.ascontiguousarray(array.transpose(order))).transpose(np.argsort(order))


def spaced(dev, array):
    """The array on the device, at an odd offset, with gaps and with its first axis reversed."""
    room = dev.zeros((*array.shape[:-1], 2 * array.shape[-1] + 1), array.dtype)
    view = room[..., 1::2][::-1]
    view[...] = array
    return view


def attention(q, k, v, grad, causal=False, attn_mask=None, window=None, scale=None, kept=1.0):
    """The output and the gradients of q, k and v. `kept` multiplies the softmax."""
    if q.ndim == 2:
        results = attention(*(x[None] for x in (q, k, v, grad)), causal, attn_mask, window, scale)
        return [x[0] for x in results]
    q, k, v, grad = (x.astype(float) for x in (q, k, v, grad))
    group = q.shape[-3] // k.shape[-3]
    keys, values = np.repeat(k, group, -3), np.repeat(v, group, -3)
    scale = max(q.shape[-1], 1) ** -0.5 if scale is None else scale
    scores = np.einsum("...ie,...je->...ij", q, keys, optimize=True) * scale
    i, j = np.ogrid[: q.shape[-2], : k.shape[-2]]
    visible = ((j <= i) | (not causal)) & (abs(i - j) < (window or np.inf))
    if attn_mask is not None and attn_mask.dtype == bool:
        visible = visible & attn_mask
    elif attn_mask is not None:
        scores = scores + attn_mask.astype(float)
    scores = np.where(visible, scores, -np.inf)
    powers = np.exp(scores - scores.max(-1, keepdims=True, initial=-1e300))
    weights = powers / np.maximum(powers.sum(-1, keepdims=True), 1e-300)
    d_weights = grad @ values.mT * kept
    d_scores = weights * (d_weights - (weights * d_weights).sum(-1, keepdims=True)) * scale

    def summed(x):
        return x.reshape(*k.shape[:-2], group, *x.shape[-2:]).sum(-3)

    used = weights * kept
    return used @ values, d_scores @ keys, summed(d_scores.mT @ q), summed(used.mT @ grad)


def norm(kind, x, grad, option=None, weight=None, bias=None, eps=1e-5, running=None):
    """The output and the gradients of x, weight and bias.

    `option` is normalized_shape or num_groups. `running` is a mean and a variance to use.
    """
    x, grad = x.astype(float), grad.astype(float)
    if kind in ("layer", "rms"):
        repeats = tuple(range(x.ndim - len(option)))
    else:
        repeats = (0, *range(2, x.ndim))

    def spread(parameter):
        return np.expand_dims(parameter.astype(float), repeats)

    def average(values):
        if kind == "group":
            means = values.reshape(len(x), option, -1).mean(-1)
            return np.expand_dims(np.repeat(means, x.shape[1] // option, 1), repeats[1:])
        others = tuple(range(len(repeats), x.ndim))
        return values.mean(
            {"batch": repeats, "instance": repeats[1:]}.get(kind, others), keepdims=True
        )

    centres = kind != "rms"
    mean = spread(running[0]) if running else average(x) * centres
    variance = spread(running[1]) if running else average((x - mean) ** 2)
    deviation = np.sqrt(variance + eps)
    unit = (x - mean) / deviation
    factor = 1 if weight is None else spread(weight)
    d_unit = grad * factor
    if not running:
        d_unit = d_unit - average(d_unit) * centres - unit * average(d_unit * unit)
    y = unit * factor + (0 if bias is None else spread(bias))
    return y, d_unit / deviation, (grad * unit).sum(repeats), grad.sum(repeats)


def check_slope(rng, function, x, grad, d_x):
    """Checks `d_x` against a finite difference of `function` in a random direction."""
    step = rng.standard_normal(x.shape) * 1e-6
    change = ((function(x + step) - function(x - step)) * grad).sum() / 2
    np.testing.assert_allclose(change, (d_x * step).sum(), 1e-5)
