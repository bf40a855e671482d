"""Each public call, jitted, gives on new buffers what it gives plain. Or it is refused by name."""

import contextlib
import re

import numpy as np
import pytest
from call_support import Caller, assert_same, seen
from public_calls import CALLS, TYPICAL, spelled
from support import needs_nvrtc

import cuda_accel as ca

pytestmark = [needs_nvrtc, pytest.mark.filterwarnings("ignore::cuda_accel.JitWarning")]

QUICK = {"blas.gemm", "dnn.conv2d", "fft.fft", "sparse.matmul", "tensor.take", "rng.normal"}
assert spelled(TYPICAL) >= QUICK


def is_plain(call):
    """Not those that are awaited, nor a graph, whose next launch overwrites its results."""
    return call.buffers and not re.search(r"_async|\.ask|graph\.launch", call.name)


def case(call):
    return pytest.param(call, id=call.name, marks=() if call.name in QUICK else pytest.mark.slow)


def misaligned(dev, buffer):
    if not isinstance(buffer, ca.GpuBuffer) or not buffer.c_contiguous:
        return buffer
    moved = dev.empty(buffer.size + 1, buffer.dtype)[1:].reshape(buffer.shape)
    moved[...] = buffer
    return moved


@ca.jit
def apply(function, args, kwargs):
    return function(*args, **kwargs)


@pytest.mark.parametrize("call", [case(call) for call in CALLS if is_plain(call)])
def test_a_call(dev, call):
    try:
        caller = Caller(call, dev)
    except ca.NotSupported as error:
        pytest.skip(str(error))
    kept = []
    for seed in range(3):
        inputs = call.draw(seed)
        dev.rng.seed(seed)
        try:
            expected = caller.outcome(caller.put(inputs))
        except ca.NotSupported as error:
            pytest.skip(str(error))
        arguments = caller.put(inputs)
        if seed == 2 and "kernel" not in call.name:
            arguments = {key: misaligned(dev, each) for key, each in arguments.items()}
        given = caller.made | arguments
        args = [given.get(place, each) for place, each in enumerate(call.args)]
        kwargs = {key: given.get(key, each) for key, each in call.kwargs.items()}
        dev.rng.seed(seed)
        with contextlib.suppress(ca.CaptureError):
            result = apply(given.get("function", call.function), args, kwargs)
            kept.append((result, arguments, expected))
    assert len(kept) == 3 or call.name not in QUICK
    for result, arguments, expected in kept:
        found = {"result": seen(result), "arguments": caller.get(arguments)}
        with np.errstate(all="ignore"):
            assert_same(found, expected, call.name)
