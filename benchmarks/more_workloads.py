"""Five more whole programs, of other kinds than those in workloads.py."""

import functools

import numpy as np

from .workloads import program

MORE_PROGRAMS = {}
another = functools.partial(program, table=MORE_PROGRAMS)


@another("48 steps of an LSTM by operators, batch 32, width 256", 1e-4)
def lstm(lib, rng, batch=32, width=256, steps=48):
    xp = lib.xp
    inputs = lib.put(rng.standard_normal((steps, batch, width), np.float32))
    weights = lib.put(rng.standard_normal((2 * width, 4 * width), np.float32) / (2 * width) ** 0.5)
    bias = lib.put(rng.standard_normal(4 * width, np.float32))

    def sigmoid(x):
        return 1 / (1 + xp.exp(-x))

    def run():
        hidden = cell = inputs[0] * 0
        outputs = []
        for x in inputs:
            gates = lib.concatenate([x, hidden], 1) @ weights + bias
            enter, forget, new, leave = (gates[:, k * width : (k + 1) * width] for k in range(4))
            cell = sigmoid(forget) * cell + sigmoid(enter) * xp.tanh(new)
            hidden = sigmoid(leave) * xp.tanh(cell)
            outputs.append(hidden)
        return [xp.stack(outputs)]

    return run


@another("50 spectral steps of Burgers' equation, 16 by 2,048 float64", 1e-9)
def burgers(lib, rng, rows=16, n=2048, steps=50):
    waves, dt = np.arange(n // 2 + 1), 1e-4
    places = np.linspace(0, 2 * np.pi, n, endpoint=False)
    start = lib.put(np.sin(places + rng.random((rows, 1))))
    slope, damping = lib.put(-0.5j * waves), lib.put(np.exp(-0.05 * dt * waves**2))

    def run():
        spectrum = lib.fft.rfft(start)

        def rate(spectrum):
            u = lib.fft.irfft(spectrum)
            return slope * lib.fft.rfft(u * u)

        for _ in range(steps):
            half = spectrum + dt / 2 * rate(spectrum)
            spectrum = damping * (spectrum + dt * rate(half))
        return [lib.fft.irfft(spectrum)]

    return run


@another("12 Newton steps of a logistic regression, 20,000 rows of 48 float64", 1e-8)
def newton(lib, rng, n=20_000, features=48, steps=12):
    host = rng.standard_normal((n, features))
    x, ridge = lib.put(host), lib.put(np.eye(features))
    y = lib.put(1.0 * (host @ rng.standard_normal(features) > rng.logistic(size=n)))

    def run():
        w = ridge[0] * 0
        for _ in range(steps):
            p = 1 / (1 + lib.xp.exp(-(x @ w)))
            curvature = x.T @ (x * (p * (1 - p))[:, None]) + ridge
            step = lib.solve(curvature, x.T @ (p - y) + w)
            w = w - step
            if float(abs(step).max()) < 1e-300:
                break
        return [w]

    return run


@another("60 generations of Life on a torus of 512 by 768 uint8", 0)
def life(lib, rng, shape=(512, 768), steps=60):
    start = lib.put(rng.integers(2, size=shape, dtype=np.uint8))

    def run():
        cells = start
        for _ in range(steps):
            tall = lib.concatenate([cells[-1:], cells, cells[:1]], 0)
            rows = tall[:-2] + tall[1:-1] + tall[2:]
            wide = lib.concatenate([rows[:, -1:], rows, rows[:, :1]], 1)
            near = wide[:, :-2] + wide[:, 1:-1] + wide[:, 2:]
            cells = lib.cast_like((near == 3) | ((near == 4) & (cells == 1)), start)
        return [cells]

    return run


@another("60 texts of new lengths: upload, embed, normalise, running means and pooling", 1e-4)
def ragged(lib, rng, words=30_000, width=128, longest=900, texts=60):
    table = lib.put(rng.standard_normal((words, width), np.float32))
    query = lib.put(rng.standard_normal(width, np.float32))
    counts = lib.put(np.arange(1, longest + 1, dtype=np.float32)[:, None])

    def run():
        pooled = []
        for n in rng.integers(2, longest, texts).tolist():
            x = lib.rows(table, lib.put(rng.integers(words, size=n)))
            x = (x - x.mean(axis=1, keepdims=True)) / lib.row_deviation(x)
            context = x.cumsum(0) / counts[:n]
            weight = lib.xp.exp(0.1 * (context @ query))
            pooled.append((weight[:, None] * x).sum(axis=0) / weight.sum())
        return [lib.xp.stack(pooled)]

    return run
