"""cuDNN 5's calls for recurrent networks, as cuda4py has them."""

import numpy as np
import pytest
from compat_support import code_of, ctx, fetch  # noqa: F401
from scipy.special import expit

from cuda_accel.compat.cuda4py import cudnn

# ruff: noqa: F811

TYPES = {np.float32: 0, np.float64: 1, np.float16: 2}
INPUT, HIDDEN, LAYERS = 5, 6, 2
BAD_PARAM = 3


@pytest.fixture(scope="module")
def dnn(ctx):
    return cudnn.CUDNN(ctx)


def cell(mode, linear, x, h, c):
    """`linear` has a (matrix, bias) for each of the cell's linear layers."""
    half = len(linear) // 2
    a = [x @ matrix.T + bias for matrix, bias in linear[:half]]
    b = [h @ matrix.T + bias for matrix, bias in linear[half:]]
    if mode == cudnn.CUDNN_LSTM:
        c = expit(a[1] + b[1]) * c + expit(a[0] + b[0]) * np.tanh(a[2] + b[2])
        return expit(a[3] + b[3]) * np.tanh(c), c
    if mode == cudnn.CUDNN_GRU:
        z = expit(a[1] + b[1])
        return (1 - z) * np.tanh(a[2] + expit(a[0] + b[0]) * b[2]) + z * h, c
    return np.tanh(a[0] + b[0]) if mode else np.maximum(a[0] + b[0], 0), c


class Net:
    """A network with random weights and inputs, and the same in NumPy."""

    def __init__(self, dnn, rng, batches, dtype, mode=cudnn.CUDNN_LSTM, direction=0, dropout=0):
        self.dnn, self.batches, self.dtype, self.directions = dnn, batches, dtype, 1 + direction
        self.random = lambda *shape: rng.uniform(-0.6, 0.6, shape).astype(dtype)
        drop, self.rnn = cudnn.DropoutDescriptor(), cudnn.RNNDescriptor()
        dnn.set_dropout_descriptor(drop, dropout)
        self.rnn.set(HIDDEN, LAYERS, drop, direction=direction, mode=mode, data_type=TYPES[dtype])
        self.xdescs = [self.describe(n, INPUT, 1) for n in batches]
        self.ydescs = [self.describe(n, HIDDEN * self.directions, 1) for n in batches]
        self.hdesc = self.describe(LAYERS * self.directions, batches[0], HIDDEN)
        count = dnn.get_rnn_params_size(self.rnn, self.xdescs[0]) // np.dtype(dtype).itemsize
        self.wdesc = cudnn.FilterDescriptor()
        self.wdesc.set_nd(TYPES[dtype], (count, 1, 1))
        self.inputs = [self.random(sum(batches), INPUT), *self.random(2, *self.hdesc.dims)]
        self.inputs.append(self.random(count))
        self.x, self.hx, self.cx, self.w = map(dnn.context.mem_alloc, self.inputs)
        self.shapes = [(sum(batches), HIDDEN * self.directions), self.hdesc.dims, self.hdesc.dims]
        self.y, self.hy, self.cy = map(self.zeros, self.shapes)
        self.work, self.reserve = (
            (dnn.context.mem_alloc(size), size)
            for get in (dnn.get_rnn_workspace_size, dnn.get_rnn_training_reserve_size)
            for size in [get(self.rnn, iter(self.xdescs))]
        )
        self.places = [
            [self.place(layer, index) for index in range(self.rnn.num_linear_layers)]
            for layer in range(LAYERS * self.directions)
        ]

    def describe(self, *dims):
        descriptor = cudnn.TensorDescriptor()
        descriptor.set_nd(TYPES[self.dtype], dims)
        return descriptor

    def zeros(self, shape):
        return self.dnn.context.mem_alloc(np.zeros(shape, self.dtype))

    def place(self, layer, index):
        slices, out, itemsize = [], cudnn.FilterDescriptor(), np.dtype(self.dtype).itemsize
        for part in ("matrix", "bias"):
            get = getattr(self.dnn, f"get_rnn_lin_layer_{part}_params")
            found = get(self.rnn, layer, self.xdescs[0], self.wdesc, self.w, index, out)
            assert (out.dims, found.owner) == ((found.size // itemsize, 1, 1), self.w)
            start = (int(found) - int(self.w)) // itemsize
            slices.append(slice(start, start + out.dims[0]))
        return slices

    def arguments(self, **changes):
        h = self.hdesc
        names = "rnn_desc xdescs x hx_desc hx cx_desc cx wdesc w ydescs y hy_desc hy cy_desc cy"
        values = (
            self.rnn, iter(self.xdescs), self.x, h, self.hx, h, self.cx, self.wdesc, self.w,
            iter(self.ydescs), self.y, h, self.hy, h, self.cy, *self.work,
        )  # fmt: skip
        named = zip([*names.split(), "workspace", "workspace_size"], values, strict=True)
        return (dict(named) | changes).values()

    def results(self):
        outputs = zip((self.y, self.hy, self.cy), self.shapes, strict=True)
        return [fetch(memory, shape, self.dtype) for memory, shape in outputs]

    def reference(self, *inputs):
        x, h, c, w = (array.astype(float) for array in inputs)
        steps = np.split(x, np.cumsum(self.batches)[:-1])
        for layer in range(LAYERS):
            outputs = [[] for _ in steps]
            for back in range(self.directions):
                i = layer * self.directions + back
                linear = [(w[m].reshape(HIDDEN, -1), w[b]) for m, b in self.places[i]]
                for t in range(len(steps))[:: -1 if back else 1]:
                    n = self.batches[t]
                    h[i, :n], c[i, :n] = cell(self.rnn.mode, linear, steps[t], h[i, :n], c[i, :n])
                    outputs[t].append(h[i, :n].copy())
            steps = [np.hstack(parts) for parts in outputs]
        return np.vstack(steps), h, c * (self.rnn.mode == cudnn.CUDNN_LSTM)


def test_the_descriptor(dnn):
    rnn, drop = cudnn.RNNDescriptor(), cudnn.DropoutDescriptor()
    assert (rnn.hidden_size, rnn.dropout_desc, rnn.mode, rnn.num_linear_layers) == (0, None, -1, 0)
    dnn.set_dropout_descriptor(drop)
    rnn.set(7, 3, drop)
    assert (rnn.hidden_size, rnn.num_layers, rnn.dropout_desc) == (7, 3, drop)
    assert (rnn.input_mode, rnn.direction, rnn.mode, rnn.data_type) == (0, 0, 2, 0)
    assert code_of(rnn.set, 0, 3, drop) == code_of(rnn.set, 7, 3, drop, mode=9) == BAD_PARAM
    x = cudnn.TensorDescriptor()
    x.set_nd(cudnn.CUDNN_DATA_FLOAT, (2, 4, 1))
    count = 4 * 7 * (4 + 7 + 2) + 2 * 4 * 7 * (7 + 7 + 2)
    assert dnn.get_rnn_params_size(rnn, x) == 4 * count
    assert dnn.get_rnn_params_size(int(rnn), int(x), cudnn.CUDNN_DATA_DOUBLE) == 8 * count


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float16, 1e-2), (np.float32, 1e-5), (np.float64, 1e-12)]
)
def test_inference(dnn, rng, dtype, tolerance):
    # Inference drops nothing.
    net = Net(dnn, rng, [3] * 4, dtype, dropout=0.5)
    dnn.rnn_forward_inference(*net.arguments())
    for result, expected in zip(net.results(), net.reference(*net.inputs), strict=True):
        np.testing.assert_allclose(result, expected, atol=tolerance)
    dnn.rnn_forward_inference(*net.arguments(hx=None, cx=None, hy=None, cy=None, hy_desc=0))
    x, h, c, w = net.inputs
    expected = net.reference(x, 0 * h, 0 * c, w)[0]
    np.testing.assert_allclose(net.results()[0], expected, atol=tolerance)


@pytest.mark.parametrize("mode", range(4))
@pytest.mark.parametrize(("direction", "batches"), [(0, [3, 3, 3]), (1, [4, 4, 2, 1, 1])])
def test_training(dnn, rng, mode, direction, batches):
    net = Net(dnn, rng, batches, np.float64, mode, direction)
    dnn.rnn_forward_training(*net.arguments(), *net.reserve)
    for result, expected in zip(net.results(), net.reference(*net.inputs), strict=True):
        np.testing.assert_allclose(result, expected, atol=1e-12)

    slopes, h = [net.random(*shape) for shape in net.shapes], net.hdesc
    dy, dhy, dcy = map(dnn.context.mem_alloc, slopes)
    dx, dhx, dcx, dw = gradients = [net.zeros(array.shape) for array in net.inputs]
    dnn.rnn_backward_data(
        net.rnn, net.ydescs, net.y, net.ydescs, dy, h, dhy, h, dcy, net.wdesc, net.w,
        h, net.hx, h, net.cx, net.xdescs, dx, h, dhx, h, dcx, *net.work, *net.reserve,
    )  # fmt: skip
    dnn.rnn_backward_weights(
        net.rnn, net.xdescs, net.x, h, net.hx, net.ydescs, net.y, *net.work, net.wdesc, dw,
        *net.reserve,
    )  # fmt: skip

    def loss(index, step):
        inputs = [array + step if i == index else array for i, array in enumerate(net.inputs)]
        return sum(map(np.vdot, slopes, net.reference(*inputs)))

    for index, (gradient, array) in enumerate(zip(gradients, net.inputs, strict=True)):
        step = 1e-6 * net.random(*array.shape)
        change = (loss(index, step) - loss(index, -step)) / 2
        assert np.vdot(fetch(gradient, array), step) == pytest.approx(change, rel=1e-5, abs=1e-13)


def test_training_drops_even_if_no_states_were_given(dnn, rng):
    net = Net(dnn, rng, [3] * 4, np.float32, dropout=0.5)
    dnn.rnn_forward_training(*net.arguments(), *net.reserve)
    result, expected = net.results()[1], net.reference(*net.inputs)[1]
    np.testing.assert_allclose(result[0], expected[0], atol=1e-5)
    assert 1e-3 < abs(result[1] - expected[1]).max() < 2


def test_descriptors_that_do_not_fit(dnn, rng):
    net = Net(dnn, rng, [3, 2], np.float32)
    few = cudnn.FilterDescriptor()
    few.set_nd(cudnn.CUDNN_DATA_FLOAT, (10, 1, 1))
    with pytest.raises(ValueError, match="equally long"):
        dnn.rnn_forward_inference(*net.arguments(ydescs=net.ydescs[:1]))
    for changes in (
        {"xdescs": [], "ydescs": []},
        {"xdescs": net.xdescs[::-1], "ydescs": net.ydescs[::-1]},
        {"ydescs": net.ydescs[::-1]},
        {"ydescs": net.xdescs},
        {"hy_desc": net.describe(1, 3, HIDDEN)},
        {"wdesc": few},
        {"rnn_desc": cudnn.RNNDescriptor()},
    ):
        assert code_of(dnn.rnn_forward_inference, *net.arguments(**changes)) == BAD_PARAM, changes
    where = net.rnn, 0, net.xdescs[0], net.wdesc, net.w
    assert code_of(dnn.get_rnn_lin_layer_matrix_params, *where, 8, few) == BAD_PARAM
