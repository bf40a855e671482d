"""Sorts, masks, gathers and counts beside PyTorch and CuPy."""

import cupy
import torch

from .harness import OURS, row
from .peers import FRAMEWORKS, compare, draw, group, release, to_cupy, to_ours, to_torch

LARGE, SMALL = 1 << 26, 1000
SIZES = [(LARGE,), (SMALL,)]


def everywhere(dev, tensor):
    return to_ours(dev, tensor), tensor, to_cupy(tensor)


def timed(work, size, calls, large=(FRAMEWORKS, 1.1), same=torch.equal, dtype="float32"):
    """`calls` is ours, PyTorch's and CuPy's, if it has one. `large` is the target at that size."""
    contenders = dict(zip((OURS, "PyTorch", "CuPy"), calls, strict=False))
    expected = calls[1]()
    for name, call in contenders.items():
        assert same(to_torch(call()), expected), f"{name} is wrong in {work}"
    peers, limit = large if size == LARGE else (FRAMEWORKS, 1.25)
    spelled = "2²⁶" if size == LARGE else f"{size:,}"
    peers = [name for name in peers if name in contenders]
    return row(f"{work}, {spelled} {dtype}", compare(contenders), (peers, limit))


@group(SIZES)
def sort(dev, size):
    release(dev)
    x, t, c = everywhere(dev, draw([size]))
    calls = lambda: dev.tensor.sort(x), lambda: t.sort(stable=True)[0], lambda: cupy.sort(c)
    yield timed("`sort`", size, calls, (["CuPy"], 1.25))
    calls = lambda: dev.tensor.argsort(x), lambda: t.argsort(stable=True), lambda: cupy.argsort(c)
    yield timed("`argsort`", size, calls, (FRAMEWORKS, 1.25))


@group([(16,), (128,), (1024,), (4096,), (32768,)])
def rows(dev, length):
    release(dev)
    x, t, _ = everywhere(dev, draw([LARGE // length, length]))
    calls = lambda: dev.tensor.sort(x), lambda: t.sort(stable=True)[0]
    yield timed(f"`sort` of rows of {length:,}", LARGE, calls, (FRAMEWORKS, 1.25))
    calls = lambda: dev.tensor.topk(x, 8)[0], lambda: t.topk(8)[0]
    yield timed(f"`topk` 8 of rows of {length:,}", LARGE, calls)


@group(SIZES)
def topk(dev, size):
    release(dev)
    x, t, _ = everywhere(dev, draw([size]))
    for k in (10, 1000, 1 << 20) if size == LARGE else (10,):
        calls = lambda k=k: dev.tensor.topk(x, k)[0], lambda k=k: t.topk(k)[0]
        yield timed(f"`topk` {k:,}", size, calls)


def assigning(x, key, value):
    def assign():
        x[key] = value
        return x

    return assign


@group(SIZES)
def masks(dev, size):
    release(dev)
    arrays = everywhere(dev, draw([size]))
    for share in (0.5, 0.01) if size == LARGE else (0.5,):
        chosen = m, t, c = everywhere(dev, torch.rand(size, device="cuda") < share)
        pairs = list(zip(arrays, chosen, strict=True))
        calls = [lambda x=x, mask=mask: x[mask] for x, mask in pairs]
        yield timed(f"`x[mask]`, {share:.0%} true", size, calls)
        calls = [assigning(x, mask, 2.0) for x, mask in pairs]
        yield timed(f"`x[mask] = 2`, {share:.0%} true", size, calls)
        calls = (
            lambda m=m: dev.tensor.nonzero(m)[0],
            lambda t=t: t.nonzero(as_tuple=True)[0],
            lambda c=c: c.nonzero()[0],
        )
        yield timed(f"`nonzero`, {share:.0%} true", size, calls)


@group(SIZES)
def indices(dev, size):
    release(dev)
    arrays, order = everywhere(dev, draw([size])), torch.randperm(size, device="cuda")
    pairs = list(zip(arrays, everywhere(dev, order), strict=True))
    yield timed("`x[i]`", size, [lambda x=x, i=i: x[i] for x, i in pairs])
    matrices = [x.reshape(8, -1) for x in arrays]
    keys = zip(everywhere(dev, order % 8), everywhere(dev, order // 8), strict=True)
    calls = [lambda x=x, key=key: x[key] for x, key in zip(matrices, keys, strict=True)]
    yield timed("`x[i, j]`", size, calls)
    # Neither peer lets the last of equal indices win, or is sure to change nothing for a bad one.
    values = everywhere(dev, draw([size]))
    calls = [assigning(*pair, new) for pair, new in zip(pairs, values, strict=True)]
    yield timed("`x[i] = y`", size, calls, (FRAMEWORKS, None))


def nearly(found, expected):
    """PyTorch's `histc` counts in float32, and rounds otherwise at the edges."""
    return (found - expected).abs().max() <= 2 + 1e-4 * expected.max()


@group(SIZES)
def counts(dev, size):
    release(dev)
    ours, (x, t, c) = dev.tensor, everywhere(dev, draw([size]))
    yield timed("`unique`", size, (lambda: ours.unique(x), t.unique, lambda: cupy.unique(c)))
    for name, ends in ("`histogram` of 256 bins", None), ("`histogram` with a range", (-4, 4)):
        calls = (
            lambda ends=ends: ours.histogram(x, 256, ends)[0],
            lambda ends=ends: t.histc(256, *ends or ()),
            lambda ends=ends: cupy.histogram(c, 256, ends)[0],
        )
        yield timed(name, size, calls, same=nearly)
    i, j, k = everywhere(dev, torch.randint(1000, (size,), device="cuda"))
    calls = lambda: ours.bincount(i), j.bincount, lambda: cupy.bincount(k)
    yield timed("`bincount` of 1,000 bins", size, calls, dtype="int64")
    a, b, d = everywhere(dev, draw([min(size, 1 << 20)]).sort()[0])
    calls = (
        lambda: ours.searchsorted(a, x),
        lambda: torch.searchsorted(b, t),
        lambda: cupy.searchsorted(d, c),
    )
    yield timed("`searchsorted`", size, calls, (FRAMEWORKS, None))
