"""A tape gives the forward call's gradients, whatever has been written since."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import needs_nvrtc

pytestmark = needs_nvrtc


def attention(dev, rng, dtype, size=16):
    shapes = (2, 2, 5, size), (2, 1, 7, size), (2, 1, 7, size), (5, 7)
    q, k, v, mask = inputs = [dev.upload(rng.normal(size=shape), dtype) for shape in shapes]
    grad = dev.upload(rng.normal(size=q.shape), dtype)
    return (
        inputs,
        lambda **o: dev.dnn.attention(q, k, v, attn_mask=mask, return_tape=True, **o),
        lambda tape: dev.dnn.attention_backward(grad, q, k, v, attn_mask=mask, tape=tape),
    )


def padded_attention(dev, rng, dtype):
    return attention(dev, rng, dtype, 12)


def layer_norm(dev, rng, dtype):
    x, grad, weight = (dev.upload(rng.normal(size=s), dtype) for s in ((3, 16), (3, 16), 16))
    return (
        [x, weight],
        lambda **o: dev.dnn.layer_norm(x, 16, weight, return_tape=True, **o),
        lambda tape: dev.dnn.layer_norm_backward(grad, x, 16, weight, tape=tape)[:2],
    )


def frozen_batch_norm(dev, rng, dtype):
    x, grad = (dev.upload(rng.normal(size=(3, 4, 5)), dtype) for _ in range(2))
    rest = [dev.upload(rng.uniform(1, 2, 4), dtype) for _ in range(4)]
    return (
        [x, *rest],
        lambda **o: dev.dnn.batch_norm(x, *rest, return_tape=True, **o),
        lambda tape: dev.dnn.batch_norm_backward(grad, x, *rest, tape=tape),
    )


def lstm(dev, rng, dtype):
    shapes = {"weight_ih_l0": (16, 4), "weight_hh_l0": (16, 4)}
    weights = dev.dnn.rnn_weights({n: rng.uniform(-1, 1, s) for n, s in shapes.items()}, dtype)
    sizes = (2, 5, 4), (2, 5, 4), (1, 2, 4), (1, 2, 4)
    x, grad, h, c = (dev.upload(rng.normal(size=size), dtype) for size in sizes)

    def backward(tape):
        dx, (dh, dc), dweights = dev.dnn.lstm_backward(grad, tape)
        dweights.flat *= 2
        return dx, dh, dc, dweights.flat

    def forward(**options):
        return dev.dnn.lstm(x, weights, (h, c), batch_first=True, return_tape=True, **options)

    return [x, h, c, weights.flat], forward, backward


layers = pytest.mark.parametrize(
    "layer", [attention, padded_attention, layer_norm, frozen_batch_norm, lstm]
)
dtypes = pytest.mark.parametrize("dtype", ["float16", "float32"])


def on_host(gradients):
    return [each.numpy() for each in gradients]


def assert_all_close(found, expected):
    for each, wanted in zip(on_host(found), expected, strict=True):
        assert_allclose(each, wanted, rtol=5e-3, atol=5e-3)


def overwrite(buffers):
    for buffer in buffers:
        buffer *= 3


@layers
@dtypes
def test_inputs_and_output_may_be_written_before_the_backward_call(dev, rng, layer, dtype):
    inputs, forward, backward = layer(dev, rng, dtype)
    expected = on_host(backward(forward()[-1]))
    y, *_, tape = forward()
    for buffer in (y, *inputs):
        overwrite([buffer])
        assert_all_close(backward(tape), expected)


@layers
@dtypes
def test_the_output_may_replace_the_input(dev, rng, layer, dtype):
    inputs, forward, backward = layer(dev, rng, dtype)
    expected = on_host(backward(forward()[-1]))
    assert_all_close(backward(forward(out=inputs[0])[-1]), expected)


@layers
def test_a_graph_writes_between_the_two_calls(dev, rng, layer):
    inputs, forward, backward = layer(dev, rng, "float16")
    with dev.capture() as graph:
        y, *_, tape = forward()
        overwrite([y, inputs[0]])
        gradients = backward(tape)
    for _ in range(2):
        expected = on_host(backward(forward()[-1]))
        graph.launch()
        assert_all_close(gradients, expected)


@layers
def test_a_graph_of_the_backward_call_alone_keeps_to_its_tape(dev, rng, layer):
    inputs, forward, backward = layer(dev, rng, "float16")
    y, *_, tape = forward()
    expected = on_host(backward(tape))
    with dev.capture() as graph:
        gradients = backward(tape)
    overwrite([y, *inputs])
    graph.launch()
    assert_all_close(gradients, expected)


def test_a_norms_tape_is_refused_for_another_weight_or_shape(dev):
    x, weight = dev.ones((6, 8), np.float32), dev.ones(8, np.float32)
    _, tape = dev.dnn.layer_norm(x, 8, weight, return_tape=True)
    with pytest.raises(ValueError, match="the weight was float32, and is None"):
        dev.dnn.layer_norm_backward(x, x, 8, tape=tape)
    x = x.reshape(2, 3, 8)
    with pytest.raises(ValueError, match=r"the shape was \(6, 8\)"):
        dev.dnn.layer_norm_backward(x, x, 8, weight, tape=tape)
