"""Unseeded generators differ, and parameters in buffers are checked."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import BACKEND, ISOLATE, needs_nvrtc

import cuda_accel as ca


def uniform(dev):
    return dev.rng.random(8)


def dropout(dev):
    return dev.dnn.dropout(dev.ones(256, np.float32))


def attention(dev):
    x = dev.upload(np.random.default_rng(0).normal(size=(1, 2, 9, 8)), np.float32)
    return dev.dnn.attention(x, x, x, dropout_p=0.5)


def recurrent(dev):
    random, names = np.random.default_rng(0), ("ih_l0", "hh_l0", "ih_l1", "hh_l1")
    weights = {f"weight_{name}": random.uniform(-1, 1, (8, 8)) for name in names}
    return dev.dnn.rnn(dev.ones((5, 3, 8), np.float64), weights, dropout=0.5)[0]


@needs_nvrtc
@pytest.mark.parametrize("draw", [uniform, dropout, attention, recurrent])
def test_unseeded_devices_differ_and_state_repeats_a_run(dev, draw):
    with ca.open_device(backend=BACKEND, isolate=ISOLATE, standby=False) as other:
        assert not np.array_equal(draw(dev).numpy(), draw(other).numpy())
        state = dev.rng.state
        run = [draw(dev).numpy() for _ in range(2)]
        assert not np.array_equal(*run)
        other.rng.seed(**state)
        for expected in run:
            assert_array_equal(draw(other).numpy(), expected)


BAD = [
    ("uniform", (1, 2), 0, 3), ("uniform", (1, 2), 1, 0), ("uniform", (1, 2), 1, np.inf),
    ("normal", (0, 1), 0, np.nan), ("normal", (0, 1), 1, -1), ("lognormal", (0, 1), 1, -2),
    ("cauchy", (0, 1), 0, -np.inf), ("exponential", (1,), 0, -1), ("gamma", (1, 1), 0, -1),
    ("gamma", (1, 1), 1, np.nan), ("beta", (1, 1), 0, 0), ("beta", (1, 1), 1, -1),
    ("poisson", (1,), 0, -1), ("poisson", (1,), 0, 1e16),
]  # fmt: skip


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "good", "position", "bad"), BAD)
def test_a_bad_parameter_in_a_buffer_is_raised_by_the_next_wait(
    dev, name, good, position, bad, dtype
):
    draw, args, values = getattr(dev.rng, name), list(good), np.full((3, 50), good[position], float)
    args[position] = dev.upload(values)
    assert np.isfinite(draw(*args, dtype=dtype).numpy()).all()
    values[2, 7] = bad
    args[position].copy_from(values)
    with pytest.raises(ValueError, match=f"{name} needs .* but got") as caught:
        draw(*args, dtype=dtype).numpy()
    assert f"={float(bad)}" in str(caught.value)
    assert np.isfinite(draw(*good, dtype=dtype).item())


def test_values_at_the_edge_are_allowed_in_a_buffer(dev):
    zero = dev.zeros(3, np.float32)
    for name in ("uniform", "normal", "cauchy", "gamma"):
        assert_array_equal(getattr(dev.rng, name)(zero, zero).numpy(), 0)
    for name in ("exponential", "poisson"):
        assert_array_equal(getattr(dev.rng, name)(zero).numpy(), 0)


def test_a_parameter_in_a_buffer_must_suit_the_dtype(dev):
    assert dev.rng.poisson(dev.upload([40]), dtype=np.int8).item() > 0
    with pytest.raises(ValueError, match=r"well within the dtype, but got lam=300\.0"):
        dev.rng.poisson(dev.upload([300]), dtype=np.int8).numpy()
    with pytest.raises(ValueError, match="loc=inf"):
        dev.rng.normal(dev.upload([1e300]), dtype=np.float32).numpy()


def test_each_launch_of_a_graph_checks_its_parameters(dev):
    scale = dev.ones(4, np.float64)
    with dev.capture() as graph:
        values = dev.rng.exponential(scale)
    graph.launch()
    assert (values.numpy() >= 0).all()
    scale.copy_from(np.array([1.0, 1.0, -2.0, 1.0]))
    with pytest.raises(ValueError, match=r"scale=-2\.0"):
        graph.launch()
        values.numpy()
