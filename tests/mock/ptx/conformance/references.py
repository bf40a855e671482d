"""What each whole kernel computes, in NumPy and SciPy: a function of its input, under its name."""

import functools
import math
import zlib

import numpy as np
from scipy import special as sp


def _columns(*results):
    return np.stack(results, axis=1)


def _each(function, *arrays):
    """Map a function of Python ints, and wrap its results to 64 bits."""
    rows = [function(*values) for values in zip(*(a.tolist() for a in arrays), strict=True)]
    return (np.array(rows, object) % 2**64).astype(np.uint64)


def saxpy(x):
    return 1.7 * x[:1000].astype(float) + x[1000:]


def cluster_rotate(x):
    tiles = x.reshape(3, 4, 64)
    following = (np.arange(4, dtype=np.uint32)[:, None] + 1) % 4
    return (tiles[..., ::-1] ^ np.roll(tiles, 1, axis=1)) + following


def cluster_histogram(x):
    return [np.bincount(row % 128, minlength=128) for row in x.reshape(3, 128)]


def remote_arrival(x):
    return x.reshape(3, 128)[:, ::-1]


def barrier_phases(x):
    x = x.reshape(3, 64)
    for _ in range(3):
        x = x + np.roll(x, -37, axis=1)
    return x


def copies_arrive(x):
    halves = x.reshape(3, 2, 64)[..., ::-1]
    return halves[:, 1] - halves[:, 0]


def vector_swizzle(x):
    a, b, c, d = x.reshape(-1, 4).T
    return _columns(d, a + b, np.minimum(b, c), -a)


def grey_pixels(x):
    return x.reshape(-1, 4) @ np.array([77, 150, 29, 0]) >> 8


def index_3d(x):
    return x.reshape(8, 9, 10).T


def tiled_transpose(x):
    return x.reshape(21, 45).T


def tiled_matmul(x):
    return x[:800].reshape(20, 40).astype(float) @ x[800:].reshape(40, 33)


def laplace_stencil(x):
    x = x.reshape(19, 37)
    return np.pad(x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1] - 4 * x[1:-1, 1:-1], 1)


def constant_filter(x):
    return np.correlate(x.astype(int), [1, -4, 6, -3, 2])


def initialised_globals(x):
    return np.array([[2, 3, 5], [7, 11, 13]])[x & 1, x % 3] * np.array(list(b"conformance"))[x % 11]


def struct_parameter(x):
    return 0.375 * (x >> 5) + np.resize([1, -2, 300, -4], x.size)


def local_sort(x):
    return np.sort(x.reshape(-1, 12))


def divide_64(x):
    a, b = x[::2], x[1::2] >> np.arange(192) % 60 | 1

    def truncated(a, b):
        return (a - np.fmod(a, b)) // b

    unsigned = (a.view(np.uint64) // b.view(np.uint64)).view(np.int64)
    return _columns(truncated(a, b), np.fmod(a, b), unsigned, truncated(a, 1000003), np.fmod(a, 10))


def multiply_128(x):
    return _each(lambda a, b, c: (a * b + c >> 61, (a * b + c) % (c | 1)), *x.reshape(-1, 3).T)


def crc32_rows(x):
    return [zlib.crc32(row) for row in x.reshape(-1, 9)]


def collatz(x):
    def steps(n):
        return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    return _each(lambda n: steps(n + 1), x)


def binary_search(x):
    return _each(math.isqrt, x)


def mandelbrot(x):
    c = x.view(complex)
    z, count = np.zeros_like(c), 0
    for _ in range(40):
        inside = abs(z) < 2
        z, count = np.where(inside, z * z + c, z), count + inside
    return count


def recursion(x):
    return np.array([0, 1, 1, 2, 3, 5, 8, 13, 21])[x % 9]


def recursive_frames(x):
    return _each(lambda n: sum(math.comb(level + 1, n % 6) for level in range(n % 5 + 1)), x)


def function_pointers(x):
    i = np.arange(x.size)
    return np.choose(x % 3, [x + i, x * i, np.maximum(x, i)])


def virtual_calls(x):
    return x.astype(int) * np.where(x & 1, x, 3)


def struct_calls(x):
    a, b, c = x.astype(int).reshape(-1, 3).T
    return -(a >> 9) * (b + c) + b - 2 * a


def generic_pointers(x):
    return x * np.array([2, 3, 1])[x % 3]


def tree_reduce(x):
    return x.reshape(5, 128).sum(1)


def shuffle_scan(x):
    return x.reshape(-1, 32).cumsum(1)


def ballot_compact(x):
    return [np.pad(warp[warp > 0], (0, (warp <= 0).sum())) for warp in x.reshape(-1, 32)]


def match_groups(x):
    return [warp[warp % 5 == own % 5].sum() for warp in x.reshape(-1, 32) for own in warp]


def warp_softmax(x):
    return sp.softmax(x.astype(float).reshape(-1, 32), axis=1)


def bitonic_sort(x):
    return np.sort(x.reshape(-1, 128))


def barrier_votes(x):
    x = x.reshape(-1, 96)
    return 4 * (x < 100).sum(1) + 2 * (x == 7).any(1) + (x != 9).all(1)


def named_barrier(x):
    return x.reshape(-1, 32)[:, ::-1]


def histogram(x):
    return np.bincount(x // 4, minlength=64)


def contended_atomics(x):
    bits = np.bitwise_xor.reduce(x), np.bitwise_or.reduce(x & x >> 7 & 0xFF0F)
    return [x.sum(), x.min(), x.max(), *bits, x.size % 100, -x.size % 100]


def unique_tickets(x):
    return [192] + [1] * 192


def compare_and_swap(x):
    return (x | 1).reshape(-1, 4).prod(0, dtype=np.uint64) - 1


def spin_lock(x):
    return [0, int(x.sum())]


def last_block_sums(x):
    return [7, int(x.sum()), *x.reshape(7, 64).sum(1).tolist()]


def tile_reduce(x):
    return x.reshape(-1, 8).max(1).repeat(8)


def tile_scan(x):
    return x.reshape(-1, 16).cumsum(1)


def partition_ranks(x):
    x = x.reshape(-1, 32) % 3
    together = x[:, :, None] == x[:, None, :]
    return 100 * together.sum(2) + np.tril(together, -1).sum(2)


def grid_sync(x):
    return functools.reduce(lambda y, _: y + np.roll(y, -77), range(3), x)


def cub_reduce(x):
    return x.reshape(3, 96).sum(1)


def cub_scan(x):
    x = x.reshape(3, 256)
    return x.cumsum(1) - x


def cub_radix_sort(x):
    return np.sort(x.reshape(3, 192))


def cub_histogram(x):
    return [np.bincount(block, minlength=256) for block in x.reshape(3, 256)]


def half_arithmetic(x):
    a, b = x.astype(np.float16).astype(float).reshape(-1, 2).T
    others = abs(a), np.floor(a), np.where(a < b, -a, b), np.trunc(b)
    return _columns(a + b, a * b, a * b + a, np.maximum(a, b), *others).astype(np.float16)


def half_maths(x):
    a = x.astype(np.float16).astype(float)
    p = abs(a)
    return _columns(np.exp(a), np.log(p), p**0.5, p**-0.5, np.sin(a), np.cos(a), 1 / a, p / a)


def half_pairs(x):
    a = x.astype(np.float16).astype(float).reshape(-1, 4)
    b = a[:, ::-1]
    return np.maximum(a * b + (a > b), 0).astype(np.float16)


def half_atomics(x):
    return np.bincount(x % 6, x % 4)


def trigonometry(u):
    u = u.astype(float)
    x, huge = 16 * u, u * 2.0**40
    return _columns(
        *(np.sin(x), np.cos(x), np.tan(x), np.sin(huge), np.cos(huge)),
        *(np.sin(np.pi * x), np.cos(np.pi * x)),
        *(np.arcsin(u), np.arccos(u), np.arctan(x), np.arctan2(u, -0.25)),
    )


def exponentials(u):
    u = u.astype(float)
    x, p = 16 * u, 16 * abs(u)
    return _columns(
        *(np.exp(x), 2**x, 10**x, np.expm1(u), np.log(p), np.log2(p), np.log10(p), np.log1p(u)),
        *(p**u, np.sinh(x), np.cosh(x), np.tanh(x), np.arcsinh(x), np.arccosh(np.ceil(p))),
        *(np.arctanh(u), np.cbrt(x), p**-0.5, np.hypot(x, 3)),
    )


def special(u):
    u = u.astype(float)
    x, p = 4 * u, 16 * abs(u)
    return _columns(
        *(sp.erf(x), sp.erfc(x), sp.erfinv(u), sp.erfcx(x), sp.erfcinv(abs(u))),
        *(sp.ndtr(x), sp.ndtri(abs(u)), sp.gamma(p), sp.gammaln(p)),
        *(sp.j0(p), sp.j1(p), sp.y0(p), sp.y1(p), sp.i0(x), sp.i1(x)),
    )


def rounding(u):
    x = 1024 * u
    fraction, exponent = np.frexp(x)
    return _columns(
        *(np.floor(x), np.ceil(x), np.trunc(x), np.rint(x), np.trunc(x + np.copysign(0.5, x))),
        *(np.rint(x), np.fmod(x, 3), [math.remainder(value, 3) for value in x]),
        *(fraction, np.ldexp(u, exponent), np.modf(x)[0], np.nextafter(x, 0)),
        *(np.maximum(x - u, 0), exponent - 1, np.sqrt(abs(x)), 3 / x),
    )


def fast_intrinsics(u):
    u = u.astype(float)
    p = abs(u)
    others = np.exp(u), np.log(p), p**u, np.clip(u, 0, 1), p**-0.5
    return _columns(np.sin(u), np.cos(u), np.tan(u), *others)
