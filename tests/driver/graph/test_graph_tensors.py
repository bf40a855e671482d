"""`dev.tensor` and `dev.dnn` in a graph, with their kernels compiled and plans made inside it."""

import numpy as np
import pytest
import scipy.signal
import scipy.special
from graph_support import N, check_replays
from support import needs_nvrtc

import cuda_accel as ca

pytestmark = needs_nvrtc

ROWS = np.array([3, 0, 3, 11])
formula = ca.fuse(lambda x, y: np.tanh(x * y + 1) * x - y / 2)


def index_added(a, b):
    result = b.copy()
    np.add.at(result, ROWS, a[:4, :5])
    return result


def normalised(x, axis):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 1e-5)


def image(x):
    return x.astype("f4").reshape(1, 1, *x.shape)


def heads(x):
    return x[:, :8].astype("f2").reshape(1, 1, N, 8)


def attended(a, b):
    q = a[:, :8].astype("f2").astype("f8")
    return scipy.special.softmax(q @ q.T / np.sqrt(8), axis=1) @ q


def recurrent(dev, a, b):
    weights = {"weight_ih_l0": a[:4, :5], "weight_hh_l0": a[4:8, :4]}
    return dev.dnn.rnn(b, weights)[0]


def recurrence(a, b):
    states = [np.zeros(4)]
    for x in b:
        states.append(np.tanh(a[:4, :5] @ x + a[4:8, :4] @ states[-1]))
    return states[1:]


#: On a square `a` and a tall `b`: the device's call, and NumPy's.
CALLS = {
    "operators": (lambda d, a, b: np.exp(b) * 2 - a[:, :1], lambda a, b: np.exp(b) * 2 - a[:, :1]),
    "fuse": (
        lambda d, a, b: formula(a[0], a),
        lambda a, b: np.tanh(a[0] * a + 1) * a[0] - a / 2,
    ),
    "sum": (lambda d, a, b: d.tensor.sum(b, 0), lambda a, b: b.sum(0)),
    "long sum": (
        lambda d, a, b: d.tensor.sum(b.broadcast_to((1200, N, 5))), lambda a, b: 1200 * b.sum(),
    ),
    "argmax": (lambda d, a, b: d.tensor.argmax(b, 1), lambda a, b: b.argmax(1)),
    "take": (lambda d, a, b: d.tensor.take(b, ROWS, 0), lambda a, b: b[ROWS]),
    "index_add": (lambda d, a, b: d.tensor.index_add(b, ROWS, a[:4, :5]), index_added),
    "pad and concatenate": (
        lambda d, a, b: d.tensor.pad(d.tensor.concatenate([d.tensor.tril(a), b], 1), 1),
        lambda a, b: np.pad(np.concatenate([np.tril(a), b], 1), 1),
    ),
    "einsum": (
        lambda d, a, b: d.tensor.einsum("ij,jk,il->lk", a, b, b), lambda a, b: b.T @ a @ b,
    ),
    "conv2d": (
        lambda d, a, b: d.dnn.conv2d(image(a), image(b[:3, :2]))[0, 0],
        lambda a, b: scipy.signal.correlate2d(a, b[:3, :2], "valid"),
    ),
    "max_pool2d": (
        lambda d, a, b: d.dnn.max_pool2d(image(a), (2, 3))[0, 0],
        lambda a, b: a.reshape(6, 2, 4, 3).max((1, 3)),
    ),
    "softmax": (lambda d, a, b: d.dnn.softmax(b, 1), lambda a, b: scipy.special.softmax(b, 1)),
    "layer_norm": (
        lambda d, a, b: d.dnn.layer_norm(a.astype("f4"), N), lambda a, b: normalised(a, 1),
    ),
    "batch_norm": (
        lambda d, a, b: d.dnn.batch_norm(b.astype("f4"), None, None, training=True),
        lambda a, b: normalised(b, 0),
    ),
    "attention": (lambda d, a, b: d.dnn.attention(*[heads(a)] * 3)[0, 0], attended, 1e-2),
    "rnn": (recurrent, recurrence),
}  # fmt: skip


@pytest.mark.parametrize("name", CALLS)
def test_a_launch_computes_with_the_present_inputs(dev, rng, name):
    check_replays(dev, rng, *CALLS[name])


def test_an_update_in_place_accumulates(dev, rng):
    x, step = dev.upload(host := rng.normal(size=(3, 5))), dev.full((), 1.0)
    for _ in range(3):  # By now it goes the short way.
        x += step
    with dev.capture() as graph:
        x += step
    for size in (10, 100):
        step.fill(size)
        graph.launch()
    np.testing.assert_allclose(x.numpy(), host + 113)


def stacked_rnn(dev, x):
    names = [f"weight_{kind}_l{layer}" for kind in ("ih", "hh") for layer in (0, 1)]
    return dev.dnn.rnn(x, dict.fromkeys(names, np.eye(N) / 2), dropout=0.5)[0]


DROPPING = {
    "dropout": lambda d, x: d.dnn.dropout(x),
    "attention": lambda d, x: d.dnn.attention(*[heads(x)] * 3, dropout_p=0.5),
    "rnn": stacked_rnn,
}


@pytest.mark.parametrize("name", DROPPING)
def test_dropout_never_repeats_its_mask_silently(dev, rng, name):
    x = dev.upload(rng.normal(size=(N, N)))
    with dev.capture() as graph:
        y = DROPPING[name](dev, x)
    graph.launch()
    first = y.numpy()
    graph.launch()
    assert not np.array_equal(first, y.numpy())
