"""NumPy's functions on buffers, beside CuPy's own under their own names."""

import functools

import cupy
import numpy as np

from .harness import OURS, row
from .peers import compare, group

# `x` and `y` are square, and `v` and `w` are vectors of as many elements.
SMALL = [
    "np.dot(x, y)", "np.dot(v, w)", "np.outer(x[0], y[0])", "np.sum(x, axis=0)", "np.mean(v)",
    "np.where(v > 0, v, w)", "np.clip(v, 0, 1)", "np.zeros_like(x)", "np.ones_like(x)",
    "np.arange(1024, like=v)", "np.eye(32, like=v)", "np.concatenate([v, w])", "np.stack([v, w])",
    "np.vstack([x, y])", "np.reshape(x, -1)", "np.expand_dims(v, 0)", "np.moveaxis(x, 0, 1)",
    "x.flatten()", "np.tile(v, 2)", "np.roll(v, 3)", "np.diag(x[0])", "np.trace(x)", "np.pad(x, 1)",
    "np.pad(x, 1, 'edge')", "np.diff(v)", "np.gradient(v)", "np.isclose(v, w)", "np.nansum(v)",
    "np.nanmean(v)", "np.count_nonzero(v)", "np.linalg.norm(v)", "np.cov(x)",
    "np.convolve(v, x[0])", "np.linalg.det(x)", "np.linalg.solve(x, y)", "np.fft.fft(v)",
    "np.sort(v)", "np.median(v)", "np.percentile(v, 30)", "np.isin(v, x[0])",
    "np.interp(v, rising, w)",
]  # fmt: skip
LARGE = [
    "np.arange(v.size, like=v)", "np.nanmean(v)", "np.isclose(v, w)", "np.diff(v)",
    "np.gradient(v)", "np.pad(x, 2, 'reflect')", "np.convolve(v, x[0, :9])", "np.median(v)",
]  # fmt: skip


def measure(dev, work, side):
    rng = np.random.default_rng(0)
    hosts = {name: rng.standard_normal((side, side), np.float32) for name in "xy"}
    hosts |= {"v": hosts["x"].ravel(), "w": hosts["y"].ravel()}
    hosts["rising"] = np.linspace(-3, 3, side * side)
    contenders = {}
    for name, module, upload in (OURS, np, dev.upload), ("CuPy", cupy, cupy.asarray):
        code = work if module is np else work.replace(", like=v", "")
        function = eval(f"lambda {', '.join(hosts)}: {code}", {"np": module})
        contenders[name] = functools.partial(function, *map(upload, hosts.values()))
    ours, theirs = contenders[OURS]().numpy(), cupy.asnumpy(contenders["CuPy"]())
    np.testing.assert_allclose(ours, theirs, rtol=1e-2, atol=1e-3)
    return compare(contenders)


@group([(work,) for work in SMALL], limit=90)
def small(dev, work):
    yield row(f"`{work}`, 1,024 elements", measure(dev, work, 32), ("CuPy", 1.25))


@group([(work,) for work in LARGE], limit=90)
def large(dev, work):
    yield row(f"`{work}`, 64 MiB", measure(dev, work, 4096), ("CuPy", None))
