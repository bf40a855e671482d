"""The layers take PyTorch's positional arguments, and give its results and gradients."""

import numpy as np
import pytest
from dnn_layers_support import assert_close, every_dtype, place, sample
from support import needs_nvrtc

torch = pytest.importorskip("torch")

pytestmark = needs_nvrtc


def leaf(host):
    return torch.tensor(host.astype(float), requires_grad=True)


@pytest.mark.parametrize("dtype", ["bfloat16", "float64"])
@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("max_pool1d", (3, 4, 20), (3, 2, 1, 2, True)),
        ("max_pool2d", (2, 16, 11, 14), (3, 2, 1)),
        ("max_pool2d", (5, 9, 7), ((2, 3), (2, 3), 1, 1, True)),
        ("max_pool3d", (2, 3, 5, 7, 6), (2,)),
        ("avg_pool1d", (3, 4, 20), (4, 3, 2, True, False)),
        ("avg_pool2d", (2, 16, 11, 14), (3, (2, 3), 1, True)),
        ("avg_pool3d", (2, 3, 5, 7, 6), ((2, 3, 2), None, 1, True, True, 5)),
        ("adaptive_avg_pool1d", (3, 4, 20), (7,)),
        ("adaptive_avg_pool2d", (2, 16, 11, 14), ((None, 17),)),
        ("adaptive_avg_pool3d", (2, 3, 5, 7, 6), (1,)),
        *((name, (3, 5, 7), ()) for name in ("relu", "sigmoid", "tanh", "gelu", "silu", "elu")),
        ("softplus", (3, 5, 7), (2, 1)),
        ("softmax", (3, 5, 7), (1,)),
        ("log_softmax", (3, 5, 7), (2,)),
        ("local_response_norm", (2, 9, 4, 3), (5, 0.5)),
        ("local_response_norm", (2, 9, 4), (4, 0.5, 0.6, 2)),
    ],
)
def test_functions(dev, rng, name, shape, options, dtype):
    # Rounded, so that maxima tie.
    host = sample(rng, shape).round(1).astype(dtype)
    x, source = place(dev, host, "last"), leaf(host)
    expected = getattr(torch.nn.functional, name)(source, *options)
    grad = sample(rng, tuple(expected.shape), dtype)
    expected.backward(leaf(grad))
    y = getattr(dev.dnn, name)(x, *options)
    assert_close(y, expected.detach().numpy())
    dx = getattr(dev.dnn, f"{name}_backward")(
        dev.upload(grad), y if "softmax" in name else x, *options
    )
    assert_close(dx, source.grad.numpy(), 2)


def test_the_indices_of_ties_and_nans(dev, rng):
    host = rng.choice([0, 1, np.nan, -np.inf], (2, 3, 9, 8), p=[0.2, 0.2, 0.1, 0.5])
    expected = torch.nn.functional.max_pool2d(torch.tensor(host), 3, 2, 1, return_indices=True)
    for found, each in zip(
        dev.dnn.max_pool2d(dev.upload(host), 3, 2, 1, 1, False, True), expected, strict=True
    ):
        np.testing.assert_array_equal(found.numpy(), each.numpy(), strict=True)


@every_dtype
@pytest.mark.parametrize("lengths", [None, [3, 7, 1, 7, 4]])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rnn", {"num_layers": 2}),
        ("gru", {"num_layers": 2, "bidirectional": True, "bias": False}),
        ("lstm", {"num_layers": 3, "bidirectional": True, "proj_size": 8}),
    ],
)
def test_recurrent_modules(dev, rng, name, options, lengths, dtype):
    torch.manual_seed(0)
    module = getattr(torch.nn, name.upper())(10, 16, batch_first=True, **options)
    module = module.to(getattr(torch, dtype)).double()
    host, tools = sample(rng, (5, 7, 10), dtype), torch.nn.utils.rnn
    source = leaf(host)
    if lengths:
        packed, final = module(tools.pack_padded_sequence(source, lengths, True, False))
        expected = tools.pad_packed_sequence(packed, True)[0]
    else:
        expected, final = module(source)
    grad = sample(rng, tuple(expected.shape), dtype)
    expected.backward(leaf(grad))

    weights = dev.dnn.rnn_weights(module.state_dict(), dtype)
    y, state, tape = getattr(dev.dnn, name)(
        dev.upload(host), weights, batch_first=True, lengths=lengths, return_tape=True
    )
    assert_close(y, expected.detach().numpy(), 3)
    for found, each in zip(state, final, strict=True):
        assert_close(found, each.detach().numpy(), 3)
    dx, _, dw = getattr(dev.dnn, f"{name}_backward")(dev.upload(grad), tape)
    assert_close(dx, source.grad.numpy(), 3)
    assert list(dw) == list(module.state_dict())
    for key, parameter in module.named_parameters():
        assert_close(dw[key], parameter.grad.numpy(), 3)
