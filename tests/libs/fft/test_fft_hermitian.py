"""Like NumPy, an inverse real plan ignores the part of a spectrum that no real signal has."""

import numpy as np
import pytest
from blas_support import random
from fft_support import KINDS, assert_close
from numpy.lib.stride_tricks import as_strided


def spectra(rng, kind, shape, batch=3):
    return random(rng, (batch, *shape[:-1], shape[-1] // 2 + 1), KINDS[kind][0])


def inverse(values, shape):
    return np.fft.irfftn(values.astype(complex), shape, range(-len(shape), 0), norm="forward")


@pytest.mark.parametrize("shape", [(2,), (7,), (64,), (5, 8), (6, 7), (1, 4), (4, 3, 6)])
@pytest.mark.parametrize("kind", ["C2R", "Z2D"])
def test_packed(dev, rng, kind, shape):
    host = spectra(rng, kind, shape)
    plan, x = dev.fft.plan(shape, kind, 3), dev.upload(host)
    assert_close(plan.execute(x), inverse(host, shape))
    assert_close(dev.submit(plan.execute, x).result(60), inverse(host, shape))
    np.testing.assert_array_equal(x.numpy(), host)


@pytest.mark.parametrize(("embed", "stride", "dist"), [((5, 8), 2, 90), ((4, 4), 1, 3)])
def test_with_gaps_and_with_overlaps(dev, rng, embed, stride, dist):
    flat = random(rng, 270, "complex64")
    steps = [step * flat.itemsize for step in (dist, embed[1] * stride, stride)]
    plan = dev.fft.plan((4, 6), "C2R", 3, inembed=embed, istride=stride, idist=dist)
    x = dev.upload(flat)
    assert_close(plan.execute(x), inverse(as_strided(flat, (3, 4, 4), steps), (4, 6)))
    np.testing.assert_array_equal(x.numpy(), flat)


@pytest.mark.parametrize("width", [4, 6])
def test_in_place(dev, rng, width):
    host, x = spectra(rng, "Z2D", (5, 6)), dev.zeros((3, 5, width), "complex128")
    x[..., :4] = host
    plan = dev.fft.plan((5, 6), "Z2D", 3, inembed=(5, width), onembed=(5, 2 * width))
    assert_close(plan.execute(x, x.view("float64"))[..., :6], inverse(host, (5, 6)))


def test_a_graph_follows_its_input(dev, rng):
    plan, x = dev.fft.plan((3, 8), "C2R", 3), dev.zeros((3, 3, 5), "complex64")
    with dev.capture() as graph:
        y = plan.execute(x)
    for _ in range(2):
        x[...] = host = spectra(rng, "C2R", (3, 8))
        graph.launch()
        assert_close(y, inverse(host, (3, 8)))
