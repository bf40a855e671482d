"""cuDNN's descriptor calls at the C level, where the mock must answer as the real library does."""

import contextlib

import dnn_layers_support as reference
import numpy as np
import pytest
from dnn_layers_support import assert_close, place, sample
from support import needs_in_process

import cuda_accel as ca

pytestmark = needs_in_process

TYPES = {"float32": 0, "float64": 1, "float16": 2, "bfloat16": 9}
SUCCESS, BAD_PARAM, NOT_SUPPORTED = 0, 2000, 3000


class Cudnn:
    def __init__(self, dev, owner):
        self.dev, self.owner, self.lib = dev, owner, dev.raw("cudnn")
        self.new = self.lib.ffi.new
        self.one, self.zero = self.new("float*", 1), self.new("float*", 0)
        self.handle = self.make("")

    def status(self, name, *args):
        """Buffers stand for their addresses."""
        buffers = [arg for arg in args if isinstance(arg, ca.GpuBuffer)]
        values = [arg.ptr if isinstance(arg, ca.GpuBuffer) else arg for arg in args]
        with self.dev.external(writes=buffers) as stream:
            if buffers:
                self.lib.cudnnSetStream(self.handle, stream.handle)
            try:
                return getattr(self.lib, f"cudnn{name}")(*values)
            except ca.LibraryError as error:
                return error.code

    def __call__(self, name, *args):
        assert self.status(name, *args) == SUCCESS

    def make(self, kind):
        out = self.new("uintptr_t*")
        self(f"Create{kind}", out)
        self.owner.callback(self, f"Destroy{kind}", out[0])
        return out[0]

    def pair(self, buffer):
        descriptor = self.make("TensorDescriptor")
        strides = [step // buffer.itemsize for step in buffer.strides]
        axes = buffer.ndim, list(buffer.shape), strides
        self("SetTensorNdDescriptor", descriptor, TYPES[buffer.dtype.name], *axes)
        return descriptor, buffer

    def axes(self, descriptor):
        rank, dims, strides = self.new("int*"), self.new("int[8]"), self.new("int[8]")
        self(
            "GetTensorNdDescriptor",
            descriptor,
            8,
            self.new("cudnnDataType_t*"),
            rank,
            dims,
            strides,
        )
        return list(dims[0 : rank[0]]), list(strides[0 : rank[0]])

    def size(self, name, *args):
        out = self.new("size_t*")
        self(name, *args, out)
        return out[0]


@pytest.fixture
def cudnn(dev):
    with contextlib.ExitStack() as owner:
        yield Cudnn(dev, owner)
        dev.synchronize()


def test_tensor_descriptors(cudnn):
    d, lib = cudnn.make("TensorDescriptor"), cudnn.lib
    assert cudnn.axes(d) == ([], [])
    cudnn("SetTensor4dDescriptor", d, lib.CUDNN_TENSOR_NHWC, lib.CUDNN_DATA_HALF, 2, 3, 4, 5)
    out, dtype = cudnn.new("int[8]"), cudnn.new("cudnnDataType_t*")
    cudnn("GetTensor4dDescriptor", d, dtype, *(out + i for i in range(8)))
    assert (dtype[0], list(out)) == (lib.CUDNN_DATA_HALF, [2, 3, 4, 5, 60, 1, 15, 3])
    assert cudnn.size("GetTensorSizeInBytes", d) == 240
    assert cudnn.size("DropoutGetReserveSpaceSize", d) == 16
    cudnn("SetTensor4dDescriptorEx", d, 0, 2, 3, 4, 5, 100, 20, 5, 1)
    assert cudnn.axes(d) == ([2, 3, 4, 5], [100, 20, 5, 1])
    for dims, strides, expected in [
        ([5, 3], [3, 1], SUCCESS),
        ([5], [1], BAD_PARAM),
        ([5, 0, 2], [6, 2, 1], BAD_PARAM),
        ([5, 3, 2], [0, 2, 1], BAD_PARAM),
        ([1] * 9, [1] * 9, NOT_SUPPORTED),
        ([1 << 16, 1 << 16, 1], [1 << 16, 1, 1], NOT_SUPPORTED),
    ]:
        assert cudnn.status("SetTensorNdDescriptor", d, 0, len(dims), dims, strides) == expected


def test_transform_and_add(dev, cudnn, rng):
    x, y = (sample(rng, (2, 3, 4, 5), "float32") for _ in range(2))
    source, target = dev.upload(x), place(dev, y.astype("f2"), "last")
    two, half = cudnn.new("float*", 2), cudnn.new("float*", 0.5)
    cudnn("TransformTensor", cudnn.handle, two, *cudnn.pair(source), half, *cudnn.pair(target))
    assert_close(target, 2 * x + y / 2)
    bias = y[:1, :, :1, :1].copy()
    cudnn("AddTensor", cudnn.handle, two, *cudnn.pair(dev.upload(bias)), half, *cudnn.pair(source))
    assert_close(source, 2 * bias + x / 2)


@pytest.mark.parametrize("mode", range(4))
def test_pooling(dev, cudnn, rng, mode):
    host, pooling = sample(rng, (2, 3, 7, 9), "float32"), cudnn.make("PoolingDescriptor")
    axes = [reference.sliding(7, 3, 2, 1, 1, False), reference.sliding(9, 2, 1, 0, 1, False)]
    average = mode in (1, 2)
    expected, *_, backward = (
        reference.avg_pool(host, axes, mode == 1) if average else reference.max_pool(host, axes)
    )
    cudnn("SetPooling2dDescriptor", pooling, mode, 0, 3, 2, 1, 0, 2, 1)
    x, dims = cudnn.pair(dev.upload(host)), cudnn.new("int[4]")
    cudnn("GetPooling2dForwardOutputDim", pooling, x[0], *(dims + i for i in range(4)))
    grad = sample(rng, tuple(dims), "float32")
    y, dy, dx = (cudnn.pair(dev.upload(like)) for like in (grad, grad, host))
    cudnn("PoolingForward", cudnn.handle, pooling, cudnn.one, *x, cudnn.zero, *y)
    cudnn("PoolingBackward", cudnn.handle, pooling, cudnn.one, *y, *dy, *x, cudnn.zero, *dx)
    assert_close(y[1], expected)
    assert_close(dx[1], backward(grad))


def test_softmax_of_whole_images(dev, cudnn, rng):
    host = sample(rng, (2, 3, 4, 5), "float32")
    x, y, last = (cudnn.pair(place(dev, host, order)) for order in ("first", "first", "last"))
    cudnn("SoftmaxForward", cudnn.handle, 1, 0, cudnn.one, *x, cudnn.zero, *y)
    assert_close(y[1], reference.softmax(host, (1, 2, 3)))
    # A GPU scrambles the result of this call, so the mock refuses it.
    status = cudnn.status("SoftmaxForward", cudnn.handle, 1, 0, cudnn.one, *x, cudnn.zero, *last)
    assert status == (NOT_SUPPORTED if dev.backend == "mock" else SUCCESS)
    mixed = cudnn.handle, 1, 0, cudnn.one, *last, *x, cudnn.zero, *x
    assert cudnn.status("SoftmaxBackward", *mixed) == BAD_PARAM


def test_an_even_lrn_window_reaches_ahead(dev, cudnn, rng):
    host, lrn = sample(rng, (2, 6, 3, 2), "float32"), cudnn.make("LRNDescriptor")
    assert cudnn.status("SetLRNDescriptor", lrn, 17, 1, 1, 1) == BAD_PARAM
    cudnn("SetLRNDescriptor", lrn, 4, 0.9, 0.75, 2)
    for dtype, expected in (("bfloat16", NOT_SUPPORTED), ("float32", SUCCESS)):
        x, y = (cudnn.pair(dev.upload(host.astype(dtype))) for _ in range(2))
        operands = cudnn.handle, lrn, 0, cudnn.one, *x, cudnn.zero, *y
        assert cudnn.status("LRNCrossChannelForward", *operands) == expected
    assert_close(y[1], reference.local_response_norm(host[:, ::-1], 4, 0.9, 0.75, 2)[:, ::-1])


def test_dropout_keeps_its_states_when_given_none(dev, cudnn):
    dropout, nbytes = (
        cudnn.make("DropoutDescriptor"),
        cudnn.size("DropoutGetStatesSize", cudnn.handle),
    )
    states, reserve = dev.empty(nbytes, np.uint8), dev.empty(500, np.uint8)
    assert (
        cudnn.status("RestoreDropoutDescriptor", dropout, cudnn.handle, 0.5, None, 0, 1)
        == BAD_PARAM
    )
    assert (
        cudnn.status("SetDropoutDescriptor", dropout, cudnn.handle, 0.5, states, 8, 1) == BAD_PARAM
    )
    cudnn("SetDropoutDescriptor", dropout, cudnn.handle, 0.5, states, nbytes, 1)
    cudnn("SetDropoutDescriptor", dropout, cudnn.handle, 0.25, None, 0, 1)
    x, y, dx = (cudnn.pair(dev.full((4, 10, 10, 10), 3, np.float32)) for _ in range(3))
    cudnn("DropoutForward", cudnn.handle, dropout, *x, *y, reserve, reserve.size)
    cudnn("DropoutBackward", cudnn.handle, dropout, *x, *dx, reserve, reserve.size)
    kept = y[1].numpy() != 0
    assert 0.7 < kept.mean() < 0.8
    assert_close(y[1], 4 * kept)
    assert_close(dx[1], 4 * kept)


def test_rnn_descriptors(cudnn):
    rnn, data, lib = cudnn.make("RNNDescriptor"), cudnn.make("RNNDataDescriptor"), cudnn.lib
    for cell, dtype, precision, projected, expected in [
        (lib.CUDNN_LSTM, 9, 9, 5, NOT_SUPPORTED),
        (lib.CUDNN_LSTM, 0, 0, 0, BAD_PARAM),
        (lib.CUDNN_GRU, 0, 0, 4, NOT_SUPPORTED),
        (lib.CUDNN_LSTM, 0, 0, 3, SUCCESS),
    ]:
        settings = 0, cell, 2, 1, 0, dtype, precision, 0, 3, 5, projected, 2, 0, 0
        assert cudnn.status("SetRNNDescriptor_v8", rnn, *settings) == expected
    nbytes = cudnn.size("GetRNNWeightSpaceSize", cudnn.handle, rnn)
    assert nbytes == 4 * (2 * 135 + 2 * 195 + 4 * 40)
    matrix, bias = cudnn.make("TensorDescriptor"), cudnn.make("TensorDescriptor")
    found = cudnn.new("void*[2]")
    cudnn(
        "GetRNNWeightParams", cudnn.handle, rnn, 1, nbytes, 4096, 8, matrix, found, bias, found + 1
    )
    assert [int(lib.ffi.cast("uintptr_t", each)) for each in found] == [4096 + 4 * 255, 0]
    assert (cudnn.axes(matrix)[0], cudnn.axes(bias)[0]) == ([1, 3, 5], [])
    for layout, lengths, expected in [
        (0, [2, 4, 0], SUCCESS), (0, [5, 1, 1], BAD_PARAM), (1, [4, 2, 1], SUCCESS),
        (1, [4, 2, 3], BAD_PARAM), (1, [3, 2, 2], BAD_PARAM),
    ]:  # fmt: skip
        assert (
            cudnn.status("SetRNNDataDescriptor", data, 0, layout, 4, 3, 5, lengths, None)
            == expected
        )


def test_packed_sequences(dev, cudnn, rng):
    made, lengths = reference.state_dict(rng, "gru", 3, 5, 1, 2), [4, 2, 1]
    host, zeros = sample(rng, (4, 3, 3), "float32"), np.zeros((2, 3, 5))
    live = np.arange(4)[:, None] < lengths
    weights, rnn = dev.dnn.rnn_weights(made, np.float32).flat, cudnn.make("RNNDescriptor")
    cudnn(
        "SetRNNDescriptor_v8", rnn, 0, 3, 2, 1, 0, 0, 0, cudnn.lib.CUDNN_FMA_MATH, 3, 5, 5, 1, 0, 0
    )
    x, y = cudnn.make("RNNDataDescriptor"), cudnn.make("RNNDataDescriptor")
    for data, width in ((x, 3), (y, 10)):
        cudnn("SetRNNDataDescriptor", data, 0, 1, 4, 3, width, lengths, None)
    sizes = cudnn.new("size_t[2]")
    cudnn("GetRNNTempSpaceSizes", cudnn.handle, rnn, 0, x, sizes, sizes + 1)
    result, (h, final) = (
        dev.empty((7, 10), np.float32),
        cudnn.pair(dev.empty(zeros.shape, np.float32)),
    )
    cudnn(
        "RNNForward", cudnn.handle, rnn, 0, None, x, dev.upload(host[live]), y, result, h, None,
        final, h, None, None, weights.nbytes, weights, sizes[0], dev.empty(sizes[0], np.uint8), 0,
        None,
    )  # fmt: skip
    expected = reference.recurrent("gru", made, host, zeros, zeros, lengths)
    assert_close(result, expected[0].real[live])
    assert_close(final, expected[1].real)
