"""The graph builder's pointwise operations, which also holds the mock's to the real library's."""

import numpy as np
import pytest
import scipy.special
from convolution_support import ACTIVATIONS

from cuda_accel.libs.dnn.actor import DnnActor
from cuda_accel.libs.dnn.actor.convolution import ACTIVATIONS as MODES
from cuda_accel.libs.dnn.actor.graph import GraphBuilder, Typed, data_type, described, node
from cuda_accel.libs.dnn.prepare.call import Call, dense

SHAPE = 2, 8, 3, 5


def assert_computes(dev, build, arrays, expected):
    """`build(builder, *inputs)` gives the tensor that should hold `expected`."""
    layout, builder = dense(SHAPE, np.dtype(np.float32), True), GraphBuilder()
    result = build(builder, *(builder.input(*described(layout)) for _ in arrays))
    builder.pointwise("IDENTITY", result, out=builder.output(*described(layout)))
    call = Call(dev._port, "pointwise")
    addresses = [call.read(dev.upload(array), "x", layout) for array in arrays]
    y, at = call.write(None, layout)
    call.run(DnnActor.execute, builder.build(), (*addresses, at))
    np.testing.assert_allclose(y.numpy(), expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("name", [name for name, mode in MODES.items() if mode])
def test_an_activation_and_its_gradient(dev, rng, name):
    def build(builder, x, grad):
        mode = Typed("POINTWISE_MODE", f"POINTWISE_{MODES[name].replace('FWD', 'BWD')}")
        how = node("POINTWISE", MODE=mode, MATH_PREC=data_type("float32"))
        gradient = builder.virtual("float32", x.shape, x.strides)
        builder.add("POINTWISE", PW_DESCRIPTOR=how, XDESC=x, DYDESC=grad, DXDESC=gradient)
        return builder.pointwise("ADD", builder.pointwise(MODES[name], x), gradient)

    (x, grad), f = rng.standard_normal((2, *SHAPE)), ACTIVATIONS[name]
    assert_computes(dev, build, (x, grad), f(x) + grad * (f(x + 1e-6) - f(x - 1e-6)) / 2e-6)


def test_arithmetic(dev, rng):
    def build(builder, x, y):
        for mode in ("LOG", "ERF", "SIN", "EXP", "SQRT", "RSQRT", "NEG", "COS"):
            x = builder.pointwise(mode, x)
        for mode in ("DIV", "POW", "MAX", "ADD_SQUARE", "MUL", "SUB"):
            x = builder.pointwise(mode, x, y)
        return x

    x, y = rng.uniform(0.5, 2, (2, *SHAPE))
    z = np.cos(np.exp(np.sin(scipy.special.erf(np.log(x)))) ** -0.25)
    assert_computes(dev, build, (x, y), (np.maximum((z / y) ** y, y) + y * y) * y - y)


def test_selecting_by_index(dev, rng):
    def build(builder, x, y):
        rows, columns = (builder.pointwise("GEN_INDEX", x, AXIS=axis) for axis in (2, 3))
        below = builder.virtual("bool", x.shape, x.strides)
        builder.pointwise("CMP_GE", rows, columns, out=below)
        return builder.pointwise("BINARY_SELECT", x, y, below)

    x, y = rng.standard_normal((2, *SHAPE))
    assert_computes(dev, build, (x, y), np.tril(x) + np.triu(y, 1))
