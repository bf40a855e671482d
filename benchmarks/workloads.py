"""Whole programs, written the ordinary way, with no `out=`, fusion or graph.

Each takes a dialect and a generator, uploads its inputs, and returns the function that is timed.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Program(NamedTuple):
    prepare: Callable
    about: str
    #: How far two libraries' results may differ, as a share of the largest magnitude.
    tolerance: float


PROGRAMS = {}


def program(about, tolerance, table=PROGRAMS):
    def register(prepare):
        table[prepare.__name__] = Program(prepare, about, tolerance)
        return prepare

    return register


def softmax(lib, x):
    e = lib.xp.exp(x - lib.row_max(x))
    return e / e.sum(axis=-1, keepdims=True)


@program("50 sweeps of 2048² float64, by slices", 1e-12)
def jacobi(lib, rng, n=2048, sweeps=50):
    start = lib.put(rng.random((n, n)))

    def run():
        u = lib.copy(start)
        for _ in range(sweeps):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        return [u]

    return run


@program("4 million options, float64", 1e-10)
def black_scholes(lib, rng, n=4_000_000):
    xp, rate, volatility = lib.xp, 0.03, 0.25
    ranges = (10, 50), (5, 90), (0.2, 5)
    spot, strike, years = (lib.put(rng.uniform(low, high, n)) for low, high in ranges)

    def cdf(z):
        """Abramowitz and Stegun, 26.2.16."""
        t = 1 / (1 + 0.33267 * abs(z))
        density = xp.exp(-0.5 * z**2) / math.sqrt(2 * math.pi)
        tail = density * t * (0.4361836 + t * (-0.1201676 + t * 0.937298))
        return xp.where(z < 0, tail, 1 - tail)

    def run():
        spread, present = volatility * xp.sqrt(years), strike * xp.exp(-rate * years)
        up = xp.log(spot / present) / spread + 0.5 * spread
        call = spot * cdf(up) - present * cdf(up - spread)
        return [call, call - spot + present]

    return run


@program("10 rounds, 200,000 points of 32, 64 centres", 1e-3)
def kmeans(lib, rng, n=200_000, features=32, k=64, rounds=10):
    truth = 4 * rng.standard_normal((k, features), np.float32)
    x = lib.put(truth[np.arange(n) % k] + rng.standard_normal((n, features), np.float32))
    ids = lib.put(np.arange(k))

    def run():
        centres, norms = x[:k], (x * x).sum(axis=1, keepdims=True)
        for _ in range(rounds):
            label = (norms - 2 * (x @ centres.T) + (centres * centres).sum(axis=1)).argmin(axis=1)
            member = lib.cast_like(label[:, None] == ids, x)
            centres = (member.T @ x) / member.sum(axis=0)[:, None]
        return [centres]

    return run


@program("200 conjugate gradient steps on 4,096 float64, each testing its residual", 1e-6)
def cg_small(lib, rng, n=4096, steps=200):
    b = lib.put(rng.standard_normal(n))

    def apply(v):
        w = 2.001 * v
        w[1:] -= v[:-1]
        w[:-1] -= v[1:]
        return w

    def run():
        x, r, p = b * 0, lib.copy(b), lib.copy(b)
        squares = r @ r
        for _ in range(steps):
            q = apply(p)
            step = squares / (p @ q)
            x += step * p
            r -= step * q
            squares, last = r @ r, squares
            if squares < 1e-30:
                break
            p = r + (squares / last) * p
        return [x]

    return run


@program("10 steps of 2,048 bodies, by broadcasting", 1e-3)
def nbody(lib, rng, n=2048, steps=10):
    start = lib.put(rng.standard_normal((n, 3), np.float32))
    mass = lib.put(rng.random(n, np.float32) / n)

    def run():
        x, v = lib.copy(start), start * 0
        for _ in range(steps):
            apart = x[None, :, :] - x[:, None, :]
            pull = mass * ((apart * apart).sum(axis=2) + 0.01) ** -1.5
            v += 0.01 * (apart * pull[:, :, None]).sum(axis=1)
            x += 0.01 * v
        return [x, v]

    return run


@program("20 steps of 784-512-512-10, batch 256, gradients by hand", 5e-3)
def mlp_train(lib, rng, batch=256, widths=(784, 512, 512, 10), steps=20):
    x = lib.put(rng.standard_normal((batch, widths[0]), np.float32))
    y = lib.put(np.eye(widths[-1], dtype=np.float32)[rng.integers(0, widths[-1], batch)])
    start = []
    for inputs, outputs in itertools.pairwise(widths):
        weight = rng.standard_normal((inputs, outputs), np.float32) / math.sqrt(inputs)
        start += [lib.put(weight), lib.put(np.zeros(outputs, np.float32))]

    def run():
        parameters, speeds = [lib.copy(p) for p in start], [p * 0 for p in start]
        w1, b1, w2, b2, w3, b3 = parameters
        for _ in range(steps):
            h1 = lib.relu(x @ w1 + b1)
            h2 = lib.relu(h1 @ w2 + b2)
            chances = softmax(lib, h2 @ w3 + b3)
            loss = -(y * lib.xp.log(chances)).sum(axis=1).mean()
            d3 = (chances - y) / batch
            d2 = (d3 @ w3.T) * (h2 > 0)
            d1 = (d2 @ w2.T) * (h1 > 0)
            grads = x.T @ d1, d1.sum(axis=0), h1.T @ d2, d2.sum(axis=0), h2.T @ d3, d3.sum(axis=0)
            for parameter, speed, grad in zip(parameters, speeds, grads, strict=True):
                speed *= 0.9
                speed += grad
                parameter -= 0.01 * speed
        return [loss, w1, w3]

    return run


@program("standardise, Gram matrix and softmax, on 100 new shapes a run", 1e-4)
def new_shapes(lib, rng, most=700, shapes=100):
    pool = lib.put(rng.standard_normal(most * most, np.float32))

    def run():
        total = 0
        for rows, columns in rng.integers(3, most, (shapes, 2)).tolist():
            x = pool[: rows * columns].reshape(rows, columns)
            x = x - x.mean(axis=0)
            x = x / lib.xp.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-5)
            total = total + (softmax(lib, x @ x.T / columns) ** 2).sum()
        return [total]

    return run


class Gpt2(NamedTuple):
    """The sizes of GPT-2 small, and of a run."""

    depth: int = 12
    width: int = 768
    heads: int = 12
    words: int = 50257
    places: int = 1024
    past: int = 128
    tokens: int = 8


def layers_by_operators(lib):
    xp = lib.xp

    def norm(x, gain, bias):
        x = x - x.mean(axis=-1, keepdims=True)
        return x / xp.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5) * gain + bias

    def gelu(x):
        return 0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x**3)))

    def attend(q, k, v):
        return softmax(lib, q @ lib.permute(k, 0, 1, 3, 2) / math.sqrt(q.shape[-1])) @ v

    return norm, gelu, attend


def decoder(lib, rng, dtype, layers, sizes):
    """Its cache of keys and values goes on growing from run to run."""
    (norm, gelu, attend), width, heads = layers, sizes.width, sizes.heads
    head = width // heads
    # Drawing every weight would take longer than all the runs.
    noise = rng.standard_normal(4_000_037, np.float32)
    small, near_one, large = (a.astype(dtype) for a in (0.02 * noise, 1 + 0.02 * noise, noise / 2))

    def some(pool, *shape):
        return lib.put(np.resize(pool[rng.integers(pool.size // 4) :][: math.prod(shape)], shape))

    def linear(inputs, outputs):
        return some(small, inputs, outputs), some(small, outputs)

    def gains():
        return some(near_one, width), some(small, width)

    def block():
        attention = gains(), linear(width, 3 * width), linear(width, width)
        return *attention, gains(), linear(width, 4 * width), linear(4 * width, width)

    words, places, last = some(small, sizes.words, width), some(small, sizes.places, width), gains()
    blocks = [block() for _ in range(sizes.depth)]
    cache = [[some(large, 1, heads, sizes.past, head) for _ in "kv"] for _ in blocks]

    def run():
        for _ in range(sizes.tokens):
            place = cache[0][0].shape[2]
            # Not the likeliest word, since a near tie would send the libraries apart.
            x = (words[place * 7919 % sizes.words] + places[place])[None]
            for (first, qkv, out, second, wide, narrow), kept in zip(blocks, cache, strict=True):
                q, k, v = (norm(x, *first) @ qkv[0] + qkv[1]).reshape(3, 1, heads, 1, head)
                kept[:] = lib.concatenate([kept[0], k], 2), lib.concatenate([kept[1], v], 2)
                x = x + (attend(q, *kept).reshape(1, width) @ out[0] + out[1])
                x = x + (gelu(norm(x, *second) @ wide[0] + wide[1]) @ narrow[0] + narrow[1])
            logits = norm(x, *last) @ words.T
            int(logits.argmax())
        return [logits]

    return run


@program("8 tokens of GPT-2 small, by operators, on a growing cache", 1e-3)
def gpt2(lib, rng, **sizes):
    return decoder(lib, rng, np.float32, layers_by_operators(lib), Gpt2(**sizes))


@program("the same in float16, with each library's own layers", 5e-2)
def gpt2_half(lib, rng, **sizes):
    return decoder(lib, rng, np.float16, lib.layers or layers_by_operators(lib), Gpt2(**sizes))
