"""Checks a call inside a graph, on inputs that change between launches."""

import numpy as np

N = 12


def inputs(rng):
    """A positive definite matrix, and a tall one."""
    root = rng.normal(size=(N, N))
    return root @ root.T / N + np.eye(N), rng.normal(size=(N, 5))


def check_replays(dev, rng, call, reference, tolerance=1e-4):
    """`call(dev, a, b)` must give `reference(a, b)` for each launch's `inputs`."""
    a, b = map(dev.upload, inputs(rng))
    with dev.capture() as graph:
        result = call(dev, a, b)
    for _ in range(2):
        hosts = inputs(rng)
        a[...], b[...] = hosts
        graph.launch()
        # The same call outside the graph uses the same handles and plans, at the same time.
        plain = call(dev, a, b)
        for each in (result, plain):
            np.testing.assert_allclose(each.numpy(), reference(*hosts), tolerance, tolerance)
