"""Calls that cuda4py would let go wrong without an error."""

import numpy as np
import pytest
from compat_support import code_of, ctx, fetch  # noqa: F401

import cuda_accel.compat.cuda4py as cu
from cuda_accel.compat.cuda4py import cudnn

# ruff: noqa: F811

BAD_PARAM = 3


class Net:
    """Two layers over three steps, from 5 inputs to 4 outputs, in a batch of 2."""

    def __init__(self, ctx, rng, mode):
        self.lib, self.rnn, self.ctx = cudnn.CUDNN(ctx), cudnn.RNNDescriptor(), ctx
        self.lib.set_dropout_descriptor(dropout := cudnn.DropoutDescriptor(), 0.25)
        self.rnn.set(4, 2, dropout, mode=mode)
        self.xs, self.ys = [self.describe(2, 5, 1)] * 3, [self.describe(2, 4, 1)] * 3
        self.none = self.describe(2, 2, 4), None
        self.count = self.lib.get_rnn_params_size(self.rnn, self.xs[0]) // 4
        self.wdesc = cudnn.FilterDescriptor()
        self.wdesc.set_nd(cudnn.CUDNN_DATA_FLOAT, (self.count, 1, 1))
        self.w, self.x, self.y = (self.put(rng.uniform(-1, 1, n)) for n in (self.count, 30, 24))
        self.work, self.reserve = (
            (ctx.mem_alloc(size := get(self.rnn, self.xs)), size)
            for get in (self.lib.get_rnn_workspace_size, self.lib.get_rnn_training_reserve_size)
        )

    def describe(self, *dims):
        descriptor = cudnn.TensorDescriptor()
        descriptor.set_nd(cudnn.CUDNN_DATA_FLOAT, dims)
        return descriptor

    def put(self, values):
        return self.ctx.mem_alloc(values.astype(np.float32))

    def forward(self):
        states = 2 * self.none
        self.lib.rnn_forward_training(
            self.rnn, self.xs, self.x, *states, self.wdesc, self.w, self.ys, self.y, *states,
            *self.work, *self.reserve,
        )  # fmt: skip

    def data(self, dy):
        dx, dy, states = self.put(np.zeros(30)), self.put(dy), 2 * self.none
        self.lib.rnn_backward_data(
            self.rnn, self.ys, self.y, self.ys, dy, *states, self.wdesc, self.w, *states,
            self.xs, dx, *states, *self.work, *self.reserve,
        )  # fmt: skip
        return fetch(dx, 30, np.float32)

    def weights(self):
        dw = self.put(np.zeros(self.count))
        self.lib.rnn_backward_weights(
            self.rnn, self.xs, self.x, *self.none, self.ys, self.y, *self.work, self.wdesc, dw,
            *self.reserve,
        )  # fmt: skip
        return fetch(dw, self.count, np.float32)


@pytest.mark.parametrize("mode", range(4))
def test_backward_passes_can_be_repeated(ctx, rng, mode):
    net, dy = Net(ctx, rng, mode), rng.standard_normal(24)
    net.forward()
    dx, dw = net.data(dy), net.weights()
    assert dx.any() and dw.any()
    np.testing.assert_allclose(net.weights(), dw, atol=1e-5)
    net.data(rng.standard_normal(24))
    # A gradient is linear in what comes down.
    for factor in (1, -2):
        np.testing.assert_allclose(net.data(factor * dy), factor * dx, atol=1e-5)
        np.testing.assert_allclose(net.weights(), factor * dw, atol=1e-5)


def test_the_weights_gradient_is_never_an_earlier_one(ctx, rng):
    net = Net(ctx, rng, cudnn.CUDNN_GRU)
    for _ in range(2):
        net.forward()
        assert code_of(net.weights) == BAD_PARAM
        net.data(rng.standard_normal(24))
        assert net.weights().any()


def test_spaces_without_room_for_the_copies(ctx, rng):
    net = Net(ctx, rng, cudnn.CUDNN_LSTM)
    net.forward()
    net.data(rng.standard_normal(24))
    net.work = net.work[0], net.reserve[1] // 2 - 1
    assert code_of(net.weights) == BAD_PARAM
    net.reserve = net.reserve[0], net.reserve[1] - 1
    assert code_of(net.forward) == code_of(net.data, np.ones(24)) == BAD_PARAM


SOURCE = 'extern "C" __global__ void k(float* x, float v, long long n) { *x = v * n; }'


@pytest.mark.parametrize(
    ("v", "n"),
    [
        (2, 3),
        (2.5, 3),
        (np.array([2.5]), 3),
        (np.float16(2.5), 3),
        (np.float32(2.5), np.int32(3)),
        (np.float32(2.5), np.array([3], np.int32)),
    ],
)
def test_an_argument_that_would_be_misread(ctx, v, n):
    kernel, x = ctx.create_module(source=SOURCE).get_func("k"), ctx.mem_alloc(4)
    assert code_of(kernel, (1, 1, 1), (1, 1, 1), (x, v, n)) == cu.CUDA_ERROR_INVALID_VALUE
    # A view is a pointer into its array.
    kernel((1, 1, 1), (1, 1, 1), (x, np.float32(2.5), np.array([3, 0], np.int32)[:1]))
    assert fetch(x, 1, np.float32) == 7.5


def test_a_cubins_arguments_are_counted(ctx):
    cubin = ctx.create_module(source=SOURCE, nvcc_options2=["-cubin"]).ptx
    kernel, x = ctx.create_module(ptx=cubin).get_func("k"), ctx.mem_alloc(4)
    assert code_of(kernel, (1, 1, 1), (1, 1, 1), (x,)) == cu.CUDA_ERROR_INVALID_VALUE
    kernel((1, 1, 1), (1, 1, 1), (x, np.float32(2.5), 3))
    assert fetch(x, 1, np.float32) == 7.5


@pytest.mark.parametrize("kind", ["bytearray", "memmap", "page-locked"])
def test_a_copy_past_memory_that_numpy_does_not_own(ctx, tmp_path, kind):
    host = {
        "bytearray": lambda: np.frombuffer(bytearray(16), np.uint8),
        "memmap": lambda: np.memmap(tmp_path / "f", np.uint8, "w+", shape=16),
        "page-locked": lambda: np.frombuffer(ctx.mem_host_alloc(16).buffer, np.uint8),
    }[kind]()
    memory = ctx.mem_alloc(np.arange(32, dtype=np.uint8))
    memory.to_host(host[4:5], size=12)
    assert host[4:].tolist() == list(range(12))
    with pytest.raises(ValueError, match="ends after 12"):
        memory.to_host(host[4:5], size=13)
