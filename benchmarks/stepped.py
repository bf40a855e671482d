"""The programs of `workloads` that have fixed shapes, with a step that a compiler can decorate.

Each gives its state's first values, its step, and how often that is taken. A step takes the state,
changes it in place where the library can, and returns it. The last array of `cg_small`'s is read
after each step.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .workloads import softmax

STEPPED = {}


class Stepped(NamedTuple):
    #: Host arrays: those that the step only reads, and those that it changes.
    data: list
    state: list
    step: Callable
    steps: int
    tolerance: float
    #: Which of the state's arrays are the program's results.
    results: tuple = (0,)
    is_tested: bool = False


def stepped(prepare):
    STEPPED[prepare.__name__] = prepare
    return prepare


@stepped
def jacobi(lib, rng, n=2048, sweeps=50):
    def step(data, state):
        (u,), inner = state, (slice(1, -1), slice(1, -1))
        return [lib.set(u, inner, 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]))]

    return Stepped([], [rng.random((n, n))], step, sweeps, 1e-12)


@stepped
def black_scholes(lib, rng, n=4_000_000):
    xp, rate, volatility = lib.xp, 0.03, 0.25

    def cdf(z):
        t = 1 / (1 + 0.33267 * abs(z))
        density = xp.exp(-0.5 * z**2) / math.sqrt(2 * math.pi)
        tail = density * t * (0.4361836 + t * (-0.1201676 + t * 0.937298))
        return xp.where(z < 0, tail, 1 - tail)

    def step(data, state):
        spot, strike, years = data
        spread, present = volatility * xp.sqrt(years), strike * xp.exp(-rate * years)
        up = xp.log(spot / present) / spread + 0.5 * spread
        call = spot * cdf(up) - present * cdf(up - spread)
        return [call, call - spot + present]

    data = [rng.uniform(low, high, n) for low, high in ((10, 50), (5, 90), (0.2, 5))]
    return Stepped(data, [], step, 1, 1e-10, (0, 1))


@stepped
def kmeans(lib, rng, n=200_000, features=32, k=64, rounds=10):
    truth = 4 * rng.standard_normal((k, features), np.float32)
    points = truth[np.arange(n) % k] + rng.standard_normal((n, features), np.float32)

    def step(data, state):
        (x, norms, ids), (centres,) = data, state
        label = (norms - 2 * (x @ centres.T) + (centres * centres).sum(axis=1)).argmin(axis=1)
        member = lib.cast_like(label[:, None] == ids, x)
        return [lib.set(centres, ..., (member.T @ x) / member.sum(axis=0)[:, None])]

    data = [points, (points * points).sum(axis=1, keepdims=True), np.arange(k)]
    return Stepped(data, [points[:k]], step, rounds, 1e-3)


@stepped
def cg_small(lib, rng, n=4096, steps=200):
    b = rng.standard_normal(n)

    def step(data, state):
        x, r, p, last = state
        q = 2.001 * p
        q = lib.subtract(q, slice(1, None), p[:-1])
        q = lib.subtract(q, slice(None, -1), p[1:])
        length = last / (p @ q)
        x += length * p
        r -= length * q
        squares = r @ r
        p = lib.set(p, ..., r + (squares / last) * p)
        return [x, r, p, lib.set(last, ..., squares)]

    return Stepped([], [b * 0, b, b, np.array(b @ b)], step, steps, 1e-6, is_tested=True)


@stepped
def nbody(lib, rng, n=2048, steps=10):
    start = rng.standard_normal((n, 3), np.float32)

    def step(data, state):
        (mass,), (x, v) = data, state
        apart = x[None, :, :] - x[:, None, :]
        pull = mass * ((apart * apart).sum(axis=2) + 0.01) ** -1.5
        v += 0.01 * (apart * pull[:, :, None]).sum(axis=1)
        x += 0.01 * v
        return [x, v]

    return Stepped([rng.random(n, np.float32) / n], [start, start * 0], step, steps, 1e-3, (0, 1))


@stepped
def mlp_train(lib, rng, batch=256, widths=(784, 512, 512, 10), steps=20):
    data = [
        rng.standard_normal((batch, widths[0]), np.float32),
        np.eye(widths[-1], dtype=np.float32)[rng.integers(0, widths[-1], batch)],
    ]
    start = []
    for inputs, outputs in itertools.pairwise(widths):
        weight = rng.standard_normal((inputs, outputs), np.float32) / math.sqrt(inputs)
        start += [weight, np.zeros(outputs, np.float32)]

    def step(data, state):
        (x, y), (w1, b1, w2, b2, w3, b3) = data, state[:6]
        h1 = lib.relu(x @ w1 + b1)
        h2 = lib.relu(h1 @ w2 + b2)
        chances = softmax(lib, h2 @ w3 + b3)
        loss = lib.set(state[12], ..., -(y * lib.xp.log(chances)).sum(axis=1).mean())
        d3 = (chances - y) / batch
        d2 = (d3 @ w3.T) * (h2 > 0)
        d1 = (d2 @ w2.T) * (h1 > 0)
        grads = x.T @ d1, d1.sum(axis=0), h1.T @ d2, d2.sum(axis=0), h2.T @ d3, d3.sum(axis=0)
        parameters, speeds = [], []
        for k, grad in enumerate(grads):
            parameter, speed = state[k], state[6 + k]
            speed *= 0.9
            speed += grad
            parameter -= 0.01 * speed
            parameters.append(parameter)
            speeds.append(speed)
        return [*parameters, *speeds, loss]

    state = [*start, *(each * 0 for each in start), np.zeros((), np.float32)]
    return Stepped(data, state, step, steps, 5e-3, (12, 0, 4))
